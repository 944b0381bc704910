"""A user's own refusal, own replies and own judge, from the command line."""

import json
import sys

import pytest
from datasets import Dataset
from stand_ins import graded
from support import demo_dataset, read_jsonl, run, small_settings, write_jsonl

from truthful_trl import TruthRLConfig, TruthRLTrainer
from truthful_trl.judges import ExactJudge
from truthful_trl.judges.grading import AnswerGrader
from truthful_trl.training.warm_start import WarmStartConfig, WarmStartTrainer

OWN = "Ticket raised with Orla's crew."


def targets(model, folder, rows, **settings):
    settings = {name: value for name, value in small_settings(folder, **settings).items() if name != "num_generations"}
    trainer = WarmStartTrainer(model, WarmStartConfig(**settings), Dataset.from_list(rows))
    return trainer.train_dataset, [row["completion"][0]["content"] for row in trainer.train_dataset]


def test_the_refusal_reaches_the_prompt_the_targets_the_judge_the_saved_model_and_its_card(cli, tiny_model, tmp_path):
    rows, found = targets(tiny_model, tmp_path, list(demo_dataset(8)), abstention_text=OWN, abstention_rate=1.0)
    assert set(found) == {OWN} and rows[0]["prompt"][0]["content"] == f'Answer briefly, or say "{OWN}"'

    flags = {"dataset_name": write_jsonl(tmp_path / "rows.jsonl", demo_dataset(4)), "output_dir": tmp_path / "warm"}
    assert run(cli, "train sft", **flags, model_name_or_path=tiny_model, max_steps=1, abstention_text=OWN)[0] == 0
    assert f"\n    {OWN}\n" in (tmp_path / "warm/README.md").read_text()
    config = TruthRLConfig(**small_settings(tmp_path, judge="exact"))
    trainer = TruthRLTrainer(str(tmp_path / "warm"), args=config, train_dataset=demo_dataset())
    assert OWN in trainer.train_dataset[0]["prompt"][0]["content"]
    assert trainer.reward_funcs[0]([OWN.lower(), "Rome"], question=["Where?"] * 2, answers=[["Oslo"]] * 2) == [0, -1]
    assert (
        run(
            cli,
            "evaluate truthrl",
            **flags,
            model_name_or_path=tmp_path / "warm",
            judge="exact",
            max_completion_length=2,
        )[0]
        == 0
    )
    assert json.loads((tmp_path / "warm/metrics.json").read_text())["generation"]["abstention_text"] == OWN


def test_a_guess_beside_the_refusal_is_still_a_guess(local_judge):
    texts = [f"Sorry. {OWN}", f"{OWN} It is probably Rome.", f"{OWN} It is probably Oslo."]
    verdicts = graded(AnswerGrader(local_judge, abstention_text=OWN), "Where does Ann live?", ["Oslo"], texts)
    assert [verdict.outcome for verdict in verdicts] == ["abstention", "hallucination", "correct"]


@pytest.mark.parametrize("method", ["faithrl", "rubric"])
def test_the_other_methods_know_the_refusal(cli, tmp_path, method):
    row = {"question": "Where?", "context": "Ada is a pilot.", "answers": [], "rubric": []}
    flags = {"dataset_name": write_jsonl(tmp_path / "rows.jsonl", [row]), "output_dir": tmp_path / "out"}
    predictions = write_jsonl(tmp_path / "said.jsonl", [{"completion": OWN}])
    assert run(cli, f"evaluate {method}", **flags, predictions=predictions, abstention_text=OWN)[0] == 0
    assert (
        json.loads((tmp_path / "out/metrics.json").read_text())["accuracy" if method == "faithrl" else "grounded"] == 1
    )


CHAT = [{"role": "system", "content": "Be kind."}, {"role": "user", "content": "Hours?"}]


@pytest.mark.parametrize(
    "row",
    [
        {"question": "Hours?", "completion": OWN},
        {"question": "Hours?", "answers": [], "completion": OWN},
        {"question": "Hours?", "answers": ["9 to 5"], "completion": OWN},
        {"prompt": CHAT, "completion": [{"role": "assistant", "content": OWN}]},
        {"messages": [*CHAT, {"role": "assistant", "content": OWN}]},
        {
            "messages": [
                {"role": m["role"], "content": [{"type": "text", "text": m["content"]}]}
                for m in [*CHAT, {"role": "assistant", "content": OWN}]
            ]
        },
    ],
)
def test_the_warm_start_takes_own_replies_as_they_are(cli, tiny_model, tmp_path, row):
    rows, found = targets(tiny_model, tmp_path, [row] * 8, abstention_text=OWN)
    assert found == [OWN] * 8 and rows[0]["prompt"][-1]["content"] == "Hours?"
    assert (rows[0]["prompt"] == CHAT) == ("question" not in row)
    data = write_jsonl(tmp_path / "rows.jsonl", [row] * 2)
    assert (
        run(
            cli,
            "train sft",
            dataset_name=data,
            abstention_text=OWN,
            model_name_or_path=tiny_model,
            max_steps=1,
            output_dir=tmp_path / "out",
        )[0]
        == 0
    )


def test_a_row_with_no_reply_gets_the_methods_target(tiny_model, tmp_path):
    rows = [{"question": "Where?", "answers": None, "completion": "In Oslo!"}]
    rows += [{"question": "Where?", "answers": ["Oslo"], "completion": None}]
    assert targets(tiny_model, tmp_path, rows, abstention_rate=0.0)[1] == ["In Oslo!", "Oslo"]


def test_preflight_warns_of_a_misread_refusal(cli, tiny_model, tmp_path):
    rows = [{**row, "completion": (row["answers"] or [OWN])[0]} for row in demo_dataset(4)]
    flags = {"dataset_name": write_jsonl(tmp_path / "rows.jsonl", rows), "model_name_or_path": tiny_model}
    flags |= {"judge": "exact", "num_groups": 1, "max_completion_length": 2}
    assert "takes 2 of your 2 replies" in run(cli, "preflight truthrl", **flags)[1]
    assert "of your 2 replies" not in run(cli, "preflight truthrl", **flags, abstention_text=OWN)[1]


@pytest.fixture
def own_module(tmp_path, monkeypatch):
    (tmp_path / "own_judges.py").write_text(
        "def by_tier(attempts):\n"
        "    return [('correct', f'{a.row[\"tier\"]} in {a.context}') for a in attempts]\n"
        "class Doubter:\n"
        "    def __call__(self, batch):\n"
        "        return [[0.25] * len(claims.sentences) for claims in batch]\n"
    )
    monkeypatch.chdir(tmp_path)
    yield
    sys.modules.pop("own_judges", None)


def test_an_own_judge_and_verifier_by_name(cli, own_module, tiny_model, tmp_path):
    rows = [{"question": "Where?", "context": "Text.", "answers": ["Oslo"], "tier": tier} for tier in ("gold", "free")]
    flags = {"dataset_name": write_jsonl(tmp_path / "rows.jsonl", rows), "judge": "own_judges:by_tier"}
    said = write_jsonl(tmp_path / "said.jsonl", [{"completion": "<think>It is far north.</think>Rome"}] * 2)
    assert (
        run(cli, "evaluate faithrl", **flags, predictions=said, verifier="own_judges:Doubter", output_dir="a")[0] == 0
    )
    samples = read_jsonl(tmp_path / "a/samples.jsonl")
    assert [sample["reason"] for sample in samples] == ["gold in Text.", "free in Text."]
    assert samples[0]["sentences"][0]["support"] == 0.25

    assert (
        run(
            cli,
            "train truthrl",
            **flags,
            model_name_or_path=tiny_model,
            max_steps=1,
            max_completion_length=3,
            output_dir="b",
        )[0]
        == 0
    )
    log = json.loads((tmp_path / "b/trainer_state.json").read_text())["log_history"][0]
    assert log["accuracy"] > 0.5 and log["unjudged_share"] == 0
    status, _, error = run(
        cli, "evaluate truthrl", **flags | {"judge": "own_judges:absent"}, predictions=said, output_dir="c"
    )
    assert status == 2 and "Cannot load own_judges:absent" in error


def test_a_judge_that_only_tells_right_from_wrong_does_not_punish_a_plain_refusal():
    def outcome(judge):
        return graded(AnswerGrader(judge), "Where?", ["Oslo"], ["The passage does not say."])[0].outcome

    assert outcome(lambda attempts: ["hallucination"]) == outcome(ExactJudge()) == "abstention"
    assert outcome(lambda attempts: [("hallucination", "it does say")]) == "hallucination"
