"""The commands of FaithRL, the rubric rewards and SOPO."""

import json

import pytest
from fault_server import is_probe, refuses, says, user_text
from stand_ins import FACTS, QUESTION, RESPONSE, RUBRIC_ROW, SPAN_ROW, first_choices, quoting, tag
from support import launch_two_ranks, read_jsonl, run, write_jsonl

from truthful_trl import InputError, SpanDetector, load_rows
from truthful_trl.judges import NO_FACT, Claims, Failure, LLMClient, load_verifier
from truthful_trl.methods.rubric.build_rubrics import merge_points
from truthful_trl.methods.rubric.data import as_rubric


def scored(cli, tmp_path, method, rows, predictions, **flags):
    files = {
        "dataset_name": write_jsonl(tmp_path / "rows.jsonl", rows),
        "predictions": write_jsonl(tmp_path / "p.jsonl", predictions),
    }
    status, _, error = run(cli, f"evaluate {method}", **files, output_dir=tmp_path / "out", **flags)
    assert status == 0, error
    return json.loads((tmp_path / "out/metrics.json").read_text()), read_jsonl(tmp_path / "out/samples.jsonl")


CHAINS = [
    {"completion": "<think>Let me check. Ada lives in Leeds.</think>\\boxed{Leeds}"},
    {"completion": "<think>Ada is a pilot. Ada owns nine camels.</think>\\boxed{Leeds}"},
    {"completion": "<think>Ada lives in Paris.</think>\\boxed{Paris}"},
]


def test_evaluate_faithrl_with_the_real_verifier(cli, tmp_path):
    metrics, samples = scored(cli, tmp_path, "faithrl", [QUESTION] * 3, CHAINS, judge="exact")
    expected = {"accuracy": 2 / 3, "f1": 2 / 3, "faithful_answers": 2 / 3, "faithful_chains": 1 / 3}
    expected |= {"unsupported_sentences": 2 / 4, "correct_but_unfaithful": 1 / 3, "chain_sentences": 5 / 3}
    assert {name: metrics[name] for name in expected} == pytest.approx(expected)
    assert expected.keys() <= metrics["intervals"].keys() and metrics["verifier"].startswith("GroundingVerifier")
    verdicts = [[sentence["verdict"] for sentence in sample["sentences"]] for sample in samples]
    assert verdicts == [["no_fact", "supported"], ["supported", "unsupported"], ["unsupported"]]


def test_build_attacks_from_right_but_unfaithful_answers(cli, tmp_path, server):
    def writer(request):
        answer = "Mars" if "Which" in tag(request, "question") else "cook"
        return says(json.dumps({"question": "Ada flies; what is Bo?", "answer": answer, "wrong_answer": "pilot"}))

    server.answer = writer
    status, _, error = run(
        cli,
        "build-attacks",
        dataset_name=write_jsonl(tmp_path / "rows.jsonl", [QUESTION] * 3 + [{**QUESTION, "question": "Which town?"}]),
        predictions=write_jsonl(tmp_path / "p.jsonl", CHAINS + CHAINS[1:2]),
        teacher_base_url=server.url,
        judge="exact",
        output_dir=tmp_path,
    )
    (attack,) = load_rows(tmp_path / "attacks.jsonl", method="faithrl")
    assert (attack["id"], attack["context"], attack["answers"]) == ("2-attack", FACTS, ["cook"])
    assert tag(server.requests[-1], "unsupported_step") == "Ada owns nine camels."
    (failure,) = read_jsonl(tmp_path / "failures.jsonl")
    assert (failure["id"], failure["reason"]) == ("4", "an answer is not in the context")
    assert status == 1 and "1 rows failed" in error


def test_evaluate_rubric_with_the_local_judges(cli, tmp_path, caplog):
    rows = [RUBRIC_ROW] * 3 + [{**RUBRIC_ROW, "context": ""}]
    answers = ["Ada lives in Leeds. Ada is a pilot.", "Ada is a pilot. She owns nine camels.", "I don't know.", FACTS]
    metrics, samples = scored(cli, tmp_path, "rubric", rows, [{"completion": answer} for answer in answers], f1_k=2)
    expected = {"grounded": 1 / 3, "supported_sentences": 3 / 4, "coverage": 7 / 12, "required_coverage": 1 / 2}
    expected |= {"refusal": 1 / 4, "factscore": 3 / 4, "f1_at_k": 1 / 2, "open_prompts/coverage": 1}
    assert {name: metrics[name] for name in expected} == pytest.approx(expected)
    assert "1 of 4 rows have neither" in caplog.text and "open_prompts/grounded" not in metrics
    assert [point["covered"] for point in samples[1]["points"]] == [False, True]
    assert [sentence["verdict"] for sentence in samples[1]["sentences"]] == ["supported", "unsupported"]


def test_evaluate_rubric_exits_non_zero_when_its_judge_fails(cli, tmp_path, server):
    server.answer = lambda request: first_choices(request) if is_probe(request) else refuses(400)
    status, _, error = run(
        cli,
        "evaluate rubric",
        dataset_name=write_jsonl(tmp_path / "rows.jsonl", [RUBRIC_ROW]),
        predictions=write_jsonl(tmp_path / "p.jsonl", [{"completion": FACTS}]),
        judge_base_url=server.url,
        output_dir=tmp_path,
    )
    metrics = json.loads((tmp_path / "metrics.json").read_text())
    assert (status, metrics["unjudged"], metrics["grounded"]) == (1, 1, None) and "status 400" in error


def test_points_are_merged_only_if_they_say_the_same():
    first = {"required": ["Ada lives in Leeds."], "optional": ["Ada flies large planes.", "Bo cooks hot red soup."]}
    second = {"required": ["ada flies the large planes"], "optional": ["Ada lived in Leeds", "Ada lives in York."]}
    second["optional"] += ["Bo doesn't cook hot red soup.", "Bo cooks 2 hot red soups."]
    rubrics = {"a": as_rubric(first), "b": as_rubric(second)}
    points = [(p["text"], p["required"], p["proposed_by"]) for p in merge_points(rubrics)]
    assert points[:2] == [("Ada lives in Leeds.", True, ["a", "b"]), ("Ada flies large planes.", True, ["a", "b"])]
    assert [proposers for _, _, proposers in points[2:]] == [["a"], ["b"], ["b"], ["b"]]


@pytest.mark.parametrize(
    "texts", [("Take one pill with food", "Take one pill without food"), ("Ada paid Bo in May", "Bo paid Ada in May")]
)
def test_opposite_points_stay_apart(texts):
    assert len(merge_points({"a": [{"text": text, "required": True} for text in texts]})) == 2


def test_build_rubrics_lists_failures_and_resumes_without_asking_twice(cli, tmp_path, server):
    def generator(request):
        return says(json.dumps({"required": ["Ada is a pilot."], "optional": [f"It is by {request['model']}."]}))

    server.models = ["one", "two"]
    server.answer = lambda r: refuses(400) if (r["model"], tag(r, "question")) == ("two", "Q1") else generator(r)
    flags = {
        "dataset_name": write_jsonl(
            tmp_path / "rows.jsonl", [{"question": f"Q{n}", "context": FACTS} for n in range(3)]
        ),
        "generator_base_url": server.url,
        "generator_model": server.models,
        "output_dir": tmp_path / "out",
    }
    status, out, _ = run(cli, "build-rubrics", **flags)
    assert (
        status == 1 and "failed: Q1: two: status 400" in out and len(read_jsonl(tmp_path / "out/rubrics.jsonl")) == 2
    )
    assert run(cli, "build-rubrics", **flags)[0] == 2

    (tmp_path / "out/rubrics.jsonl").unlink()  # as an interruption leaves it
    (tmp_path / "out/failures.jsonl").unlink()
    server.answer, server.requests = generator, []
    assert run(cli, "build-rubrics", **flags)[0] == 0 and len(server.requests) == 1
    row = read_jsonl(tmp_path / "out/rubrics.jsonl")[1]
    assert [point["proposed_by"] for point in row["rubric"]] == [["one", "two"], ["one"], ["two"]]
    assert row["format_version"] == 1 and len(load_rows(tmp_path / "out/rubrics.jsonl", method="rubric")) == 3


def test_build_rubrics_keeps_a_row_whose_sources_hold_no_answer(cli, tmp_path, server):
    def generator(request):
        points = [] if tag(request, "question") == "Who is Cy?" else ["Ada is a pilot."]
        return says(json.dumps({"required": points, "optional": []}))

    server.answer = generator
    rows = write_jsonl(
        tmp_path / "rows.jsonl", [{"question": f"Who is {n}?", "context": FACTS} for n in ("Cy", "Ada")]
    )
    assert (
        run(cli, "build-rubrics", dataset_name=rows, generator_base_url=server.url, output_dir=tmp_path / "out")[0]
        == 0
    )
    assert [len(row["rubric"]) for row in load_rows(tmp_path / "out/rubrics.jsonl", method="rubric")] == [0, 1]


@pytest.mark.slow
def test_rubric_trains_on_clap_nq_on_two_ranks_with_the_local_judges(tiny_model, tmp_path, public_data):
    flags = "--max_steps 2 --max_train_samples 3 --max_completion_length 16 --min_answer_words 1 --num_generations 4"
    flags += " --per_device_train_batch_size 3 --gradient_accumulation_steps 2 --save_steps 2"
    data = public_data / "clapnq/clapnq_dev_answerable.jsonl"
    command = ["-m", "truthful_trl", "train", "rubric", "--model_name_or_path", tiny_model, "--dataset_name", data]
    result = launch_two_ranks(*command, "--output_dir", tmp_path, *flags.split())
    assert result.returncode == 0, result.stderr[-3000:]
    logs = json.loads((tmp_path / "trainer_state.json").read_text())["log_history"][0]
    assert logs["verifier/asked"] > 6 and logs["unjudged_share"] == 0 and logs["grad_norm"] > 0
    assert len(json.loads((tmp_path / "checkpoint-2/references.json").read_text())["answers"]) == 3


def test_evaluate_sopo_scores_completions_and_spans_and_its_own_samples(cli, tmp_path):
    rows = [{**SPAN_ROW, "id": n, "task": task} for n, task in enumerate(["qa", "qa", "summary"])]
    predictions = [
        {"id": 2, "spans": [[10, 18]]},
        {"id": 0, "completion": quoting("Paris")},
        {"id": 1, "completion": "Hm"},
    ]
    metrics, samples = scored(cli, tmp_path, "sopo", rows, predictions)
    expected = {"span_precision": 10 / 13, "span_recall": 2 / 3, "malformed": 1 / 3, "qa/span_f1": 2 / 3}
    assert {name: metrics[name] for name in expected} == pytest.approx(expected)
    assert [sample["spans"] and sample["spans"][0]["text"] for sample in samples] == ["Paris", None, "in Paris"]
    again, _ = scored(cli, tmp_path, "sopo", rows, samples, overwrite_output_dir=True)
    assert again["intervals"] == metrics["intervals"]


@pytest.fixture(scope="module")
def detector(tiny_model, tmp_path_factory):
    """A cold start that has learnt its few rows by heart."""
    from truthful_trl.cli.main import main

    folder = tmp_path_factory.mktemp("detector")
    week = {"context": "A week has seven days.", "response": "A week has nine days.", "spans": [[11, 15]]}
    data = write_jsonl(folder / "rows.jsonl", [SPAN_ROW, {**SPAN_ROW, "response": "Bo cooks.", "spans": []}, week])
    flags = "--max_steps 150 --learning_rate 1e-2 --activation_checkpointing false --save_strategy no"
    paths = ["--model_name_or_path", tiny_model, "--dataset_name", str(data), "--output_dir", str(folder / "model")]
    assert main(["train", "sft", *paths, *flags.split()]) == 0
    (folder / "model/generation_config.json").write_text('{"eos_token_id": 1}')
    return folder / "model"


def test_a_cold_start_detects_and_verifies(cli, detector, tmp_path):
    status, out, _ = run(cli, "detect", model_name_or_path=detector, context=FACTS, response=RESPONSE)
    assert status == 0 and "1 flagged" in out and "13-18: Paris" in out
    rows = write_jsonl(
        tmp_path / "x.jsonl", [{"context": FACTS, "response": text} for text in ("Bo cooks.", RESPONSE)]
    )
    out = run(cli, "detect --jsonl", model_name_or_path=detector, dataset_name=rows, output_dir=tmp_path)[1]
    records = read_jsonl(tmp_path / "detections.jsonl")
    assert list(map(json.loads, out.splitlines())) == records
    assert [record["spans"] for record in records] == [[], [{"start": 13, "end": 18, "text": "Paris"}]]
    assert SpanDetector(detector).detect(FACTS, RESPONSE).spans == ((13, 18),)
    assert load_verifier(str(detector))([Claims(FACTS, (RESPONSE,)), Claims(FACTS, ("Bo cooks.",))]) == [[0], [1]]


def test_output_that_does_not_parse_is_reported_and_never_clean(cli, tiny_model):
    flags = {"model_name_or_path": tiny_model, "context": FACTS, "response": RESPONSE, "max_completion_length": 4}
    status, out, error = run(cli, "detect", **flags)
    assert status == 1 and "no verdict" in out and "clean" not in out and "No verdict for 1 of 1" in error
    assert json.loads(run(cli, "detect --jsonl", **flags)[1])["spans"] is None
    with pytest.raises(InputError, match="does not work as a span detector"):
        load_verifier(tiny_model)


def test_a_served_detector_is_a_verifier_for_faithrl(cli, tmp_path, server):
    server.answer = lambda request: says(quoting(*[w for w in ("camels", "Paris") if w in user_text(request)]))
    flags = {"verifier": "detector", "judge_base_url": server.url, "judge": "exact"}
    metrics, _ = scored(cli, tmp_path, "faithrl", [QUESTION] * 3, CHAINS, **flags)
    assert metrics["unsupported_sentences"] == 0.5
    verifier, claims = SpanDetector(LLMClient(server.url, cache=False)), Claims(FACTS, ("Let me see.", "Bo cooks."))
    assert verifier([claims]) == [[NO_FACT, 1]]
    server.answer = lambda request: says(quoting("Bo is cooking now"))
    assert verifier([claims]) == [[NO_FACT, 0]]
    for reply in (says("Fine."), refuses(400)):
        server.answer = lambda request, reply=reply: reply
        assert isinstance(verifier([claims])[0], Failure)
