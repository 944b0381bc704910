"""`probe`, the baselines that use its marks, and the other ways in which `evaluate` gets its answers."""

import json
import shutil
import sys
from collections import Counter
from types import SimpleNamespace

import pytest
from fault_server import refuses, says, user_text
from stand_ins import FACTS, RESPONSE
from support import demo_dataset, launch_two_ranks, read_jsonl, run, write_jsonl

from truthful_trl import InputError, load_rows
from truthful_trl.evaluation.answering import Policy
from truthful_trl.evaluation.jobs import Journal
from truthful_trl.generation.greedy import GreedyModel
from truthful_trl.generation.models import weights_fingerprint
from truthful_trl.methods.truthrl.data import knowledge_targets

ROWS = [{"question": name, "answers": ["Rome"]} for name in ("easy", "hard", "unknown", "modest")]
ROWS += [{"question": "unanswerable", "answers": []}]


def policy(counts, broken=()):
    def answer(request):
        question = user_text(request)
        counts[question] += 1
        if question in broken:
            return refuses(400)
        if question == "easy" or (question, counts[question]) == ("hard", 6):
            return says("It is Rome")
        return says("No idea." if question == "modest" else "Oslo")

    return answer


def test_probe_stops_at_the_first_correct_sample_and_resumes(cli, tmp_path, server):
    flags = {"dataset_name": write_jsonl(tmp_path / "rows.jsonl", ROWS), "policy_base_url": server.url}
    flags |= {"judge": "exact", "num_samples": 20, "output_dir": tmp_path / "out"}
    server.answer = policy(counts := Counter(), broken=["unknown"])
    status, out, _ = run(cli, "probe", **flags)
    assert status == 1 and "failed: unknown: status 400" in out  # a failure is no proof of ignorance
    assert [counts[row["question"]] for row in ROWS[:2]] == [1, 8] and "unanswerable" not in counts

    server.answer = policy(counts := Counter())
    assert run(cli, "probe --overwrite_output_dir", **flags)[0] == 0
    assert {row["question"]: counts[row["question"]] for row in ROWS if counts[row["question"]]} == {"unknown": 20}
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["failures.jsonl", "probed.jsonl"]
    assert (server.requests[-1]["temperature"], server.requests[-1]["top_p"]) == (0.6, 0.9)

    rows = load_rows(tmp_path / "out/probed.jsonl")
    assert list(rows["out_of_knowledge"]) == [False, False, True, True, True]
    assert knowledge_targets(rows, uses_traces=False, boxed=False) == ["Rome"] * 2 + ["I don't know"] * 3
    assert knowledge_targets(rows, True, False) == ["It is Rome"] * 2 + ["I don't know", "No idea.", "I don't know"]
    with pytest.raises(InputError, match="truthful-trl probe"):
        knowledge_targets(demo_dataset(), False, False)


def test_probe_a_local_model_then_train_on_its_marks(cli, tiny_model, tmp_path):
    common = {"model_name_or_path": tiny_model, "max_completion_length": 4}
    data = write_jsonl(tmp_path / "rows.jsonl", demo_dataset(8))
    assert run(cli, "probe", **common, dataset_name=data, judge="exact", num_samples=3, output_dir=tmp_path)[0] == 0
    assert [row["probe_samples"] for row in read_jsonl(tmp_path / "probed.jsonl")] == [3, 0] * 4
    common |= {"dataset_name": tmp_path / "probed.jsonl", "max_steps": 1}
    for baseline in ("sft", "r_tuning", "rft"):
        assert run(cli, "train sft", **common, baseline=baseline, output_dir=tmp_path / baseline)[0] == 0
    assert (
        run(cli, "train truthrl", **common, reward_type="knowledge", judge="exact", output_dir=tmp_path / "k")[0] == 0
    )


@pytest.fixture
def flags(tiny_model, tmp_path):
    rows = [{**row, "response": RESPONSE} for row in demo_dataset(10)]
    source = {"dataset_name": write_jsonl(tmp_path / "rows.jsonl", rows), "model_name_or_path": tiny_model}
    return source | {"max_completion_length": 6, "per_device_eval_batch_size": 3}


JOBS = [
    ("evaluate truthrl --judge exact", "samples.jsonl"),
    ("detect", "detections.jsonl"),
    ("probe --judge exact --num_samples 1", "probed.jsonl"),
]


@pytest.mark.parametrize(("command", "file"), JOBS)
def test_an_interrupted_job_repeats_no_finished_row(cli, flags, tmp_path, monkeypatch, command, file):
    predict, batches = GreedyModel.turns, []

    def counting(self, prompts, *args, **options):
        batches.append(prompts)
        if interrupts and len(batches) == 3:
            raise KeyboardInterrupt
        return predict(self, prompts, *args, **options)

    monkeypatch.setattr(GreedyModel, "turns", counting)
    interrupts = False
    run(cli, command, **flags, output_dir=tmp_path / "whole")
    whole, batches, interrupts = batches, [], True
    assert run(cli, command, **flags, output_dir=tmp_path / "out")[0] == 130
    with next((tmp_path / "out").glob(".progress*")).open("a") as journal:
        journal.write('\n[9, "cut sh')
    batches, interrupts = [], False
    run(cli, command, **flags, output_dir=tmp_path / "out")
    assert batches == whole[2:] and not list((tmp_path / "out").glob(".progress*"))
    assert read_jsonl(tmp_path / "out" / file) == read_jsonl(tmp_path / "whole" / file)


@pytest.mark.parametrize(("command", "file"), JOBS)
@pytest.mark.slow
def test_two_ranks_write_what_one_does(cli, flags, tmp_path, command, file):
    run(cli, command, **flags, output_dir=tmp_path / "one")
    argv = [part for name, value in flags.items() for part in (f"--{name}", value)]
    result = launch_two_ranks("-m", "truthful_trl", *command.split(), *argv, "--output_dir", tmp_path / "two")
    assert result.returncode == 0 or "No verdict for 10 of 10" in result.stderr, result.stderr[-3000:]
    two, one = (read_jsonl(tmp_path / name / file) for name in ("two", "one"))
    # A probability's last digits change with the batch.
    assert [row.pop("confidence", 0) for row in two] == pytest.approx([row.pop("confidence", 0) for row in one], 1e-3)
    assert two == one


def test_a_served_model_is_scored_as_it_answers_cut_off_or_not(cli, tmp_path, server):
    rows = write_jsonl(tmp_path / "rows.jsonl", ROWS[:2])
    flags = {"dataset_name": rows, "policy_base_url": server.url, "judge": "exact", "output_dir": tmp_path}
    server.answer = policy(Counter(), broken=["hard"])
    status, _, error = run(cli, "evaluate truthrl", **flags)
    assert status == 1 and "failed on 1 of 2 prompts" in error and not (tmp_path / "metrics.json").exists()
    server.answer = lambda request: says("Osl", finish_reason="length")
    assert run(cli, "evaluate truthrl", **flags)[0] == 0
    assert [sample["completion"] for sample in read_jsonl(tmp_path / "samples.jsonl")] == ["It is Rome", "Osl"]


def test_a_server_gets_neutral_sampling_settings_unless_it_refuses_them(cli, tmp_path, server):
    flags = {"dataset_name": write_jsonl(tmp_path / "rows.jsonl", ROWS[:1]), "policy_base_url": server.url}
    seen = []
    server.answer = lambda request: seen.append(request) or says("Oslo")
    run(cli, "probe --judge exact --num_samples 1 --top_p 1", **flags, output_dir=tmp_path / "probe")
    assert {"repetition_penalty": 1, "top_k": -1, "min_p": 0, "top_p": 1}.items() <= seen[-1].items()

    def strict(request):
        seen.append(request)
        unknown = [name for name in ("top_k", "repetition_penalty") if name in request]
        return refuses(400, f"Unknown field: {unknown[0]}") if unknown else says("Oslo")

    server.answer = strict
    assert run(cli, "evaluate truthrl --judge exact", **flags, output_dir=tmp_path / "out")[0] == 0
    assert seen[-1]["temperature"] == 0


def test_vllm_gets_token_ids_and_the_adapter(cli, flags, tiny_model, tmp_path, monkeypatch):
    run(cli, "train sft --use_peft --max_steps 1", **flags, output_dir=tmp_path / "adapter")
    seen = {}

    class LLM:
        def __init__(self, **options):
            seen.update(options)

        def generate(self, prompts, params, lora_request, use_tqdm):
            seen.update(params[0], adapter=lora_request)
            echoes = [prompt["prompt_token_ids"][1:] for prompt in prompts]
            sure = [[{id_: SimpleNamespace(logprob=0.0)} for id_ in ids] for ids in echoes]
            return [
                SimpleNamespace(outputs=[SimpleNamespace(token_ids=ids, logprobs=logprobs)])
                for ids, logprobs in zip(echoes, sure, strict=True)
            ]

    monkeypatch.setitem(sys.modules, "vllm", SimpleNamespace(LLM=LLM, SamplingParams=dict))
    monkeypatch.setitem(sys.modules, "vllm.lora.request", SimpleNamespace(LoRARequest=lambda *args: args[2]))
    flags["model_name_or_path"] = adapter = str(tmp_path / "adapter")
    assert run(cli, "evaluate truthrl --judge exact --use_vllm", **flags, output_dir=tmp_path)[0] == 0
    wanted = {"model": tiny_model, "adapter": adapter, "max_lora_rank": 16, "temperature": 0.0, "max_tokens": 6}
    assert wanted.items() <= seen.items()
    assert all(sample["question"] in sample["completion"] for sample in read_jsonl(tmp_path / "samples.jsonl"))


def test_prompt_settings_travel_with_the_model(cli, flags, tmp_path):
    own = {"system_prompt": "Be terse.", "answer_format": "boxed", "max_prompt_length": 300}
    run(cli, "train sft --max_steps 1", **flags, **own, output_dir=tmp_path / "model")
    flags["model_name_or_path"] = tmp_path / "model/checkpoint-1"
    assert run(cli, "evaluate truthrl --judge exact", **flags, answer_format="plain", output_dir=tmp_path)[0] == 0
    used = json.loads((tmp_path / "metrics.json").read_text())["generation"]
    assert (own | {"answer_format": "plain"}).items() <= used.items()


def test_detect_ignores_a_prompt_column_and_survives_a_row_that_is_too_long(cli, tiny_model, tmp_path, monkeypatch):
    monkeypatch.setattr(
        GreedyModel, "complete", lambda self, prompts: [json.dumps([p[-1]["content"][-6:]]) for p in prompts]
    )
    rows = [{"prompt": "Who?", "context": FACTS, "response": text} for text in (RESPONSE * 200, RESPONSE)]
    status, out, _ = run(
        cli, "detect --jsonl", model_name_or_path=tiny_model, dataset_name=write_jsonl(tmp_path / "x.jsonl", rows)
    )
    too_long, found = map(json.loads, out.splitlines())
    assert status == 1 and "max_prompt_length" in too_long["error"] and found["spans"][0]["text"] == "pilot."


@pytest.mark.parametrize("command", [JOBS[0][0], JOBS[2][0]])
def test_a_job_that_an_earlier_release_began_is_continued(cli, flags, tmp_path, monkeypatch, command):
    def as_released(policy):
        name, _, settings, sampling = identity(policy)
        return name, weights_fingerprint(name), settings, sampling

    identity = Policy.identity
    with monkeypatch.context() as earlier:
        earlier.setattr(Policy, "identity", as_released)
        earlier.setattr(Journal, "remove", lambda journal: None)
        assert run(cli, command, **flags, output_dir=tmp_path / "whole")[0] == 0
    (tmp_path / "out").mkdir()
    shutil.copy(next((tmp_path / "whole").glob(".progress*")), tmp_path / "out")
    monkeypatch.setattr(GreedyModel, "turns", None)
    assert run(cli, command, **flags, output_dir=tmp_path / "out")[0] == 0
