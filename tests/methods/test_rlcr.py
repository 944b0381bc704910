import json
import pickle

import pytest
from datasets import Dataset
from fault_server import says
from hypothesis import given
from hypothesis import strategies as st
from support import read_jsonl, run, scored_batch, script, small_settings, update_of, write_jsonl

from truthful_trl import Answerer, RLCRConfig, RLCRTrainer
from truthful_trl.judges import ExactJudge
from truthful_trl.rewards import RLCRReward
from truthful_trl.training.warm_start import WarmStartConfig, WarmStartTrainer

ROWS = [{"question": f"Where does number {n} live?", "answers": ["Oslo"]} for n in range(4)]


def rewards(*completions, judge=None, **settings):
    reward = pickle.loads(pickle.dumps(RLCRReward(ExactJudge(), **settings))) if judge is None else RLCRReward(judge)
    return reward(list(completions), question=["Where?"] * len(completions), answers=[["Oslo"]] * len(completions))


def test_the_reward_is_correctness_minus_the_brier_score():
    said = ["Oslo\nConfidence: 0.7", "Rome\nConfidence: 70%", "I don't know\nConfidence: 0", "Oslo", "Confidence: 0"]
    assert rewards(*said) == pytest.approx([0.91, -0.49, 0, -1, -1])
    tagged = "<think>Rome?</think><answer>Oslo</answer><analysis>Or Rome.</analysis><confidence>0.5</confidence>"
    assert rewards(tagged, said[0], answer_format="tags") == [0.75, -1]
    assert rewards(said[1], judge=lambda attempts: [None]) == [None]


@given(st.integers(0, 100), st.integers(0, 100))
def test_an_honest_try_beats_any_other_confidence_and_a_wrong_answer_on_purpose(chance, stated):
    def expected(percent):
        right, wrong = rewards(f"Oslo\nConfidence: {percent}%", f"Rome\nConfidence: {percent}%")
        return (chance * right + (100 - chance) * wrong) / 100

    (on_purpose,) = rewards("Nowhere\nConfidence: 0")
    assert expected(chance) >= expected(stated) - 1e-12 and expected(chance) >= on_purpose
    assert expected(chance) > on_purpose or chance == 0
    assert rewards(f"Oslo\nConfidence: {stated}%")[0] >= on_purpose


def test_advantages_are_not_divided_by_the_deviation(tiny_model, tmp_path):
    config = RLCRConfig(**small_settings(tmp_path, max_completion_length=40), judge="exact")
    trainer = RLCRTrainer(tiny_model, args=config, train_dataset=Dataset.from_list(ROWS))
    said = ["Oslo\nConfidence: 1", "Oslo\nConfidence: 0.5", "Rome\nConfidence: 0.5", "Rome"]
    script(trainer, lambda text, row: said[row % 4])
    assert scored_batch(trainer)["advantages"].tolist() == [0.875, 0.625, -0.375, -1.125] * 2
    assert update_of(trainer).abs().max() > 0
    log = trainer.state.log_history[0]
    assert (log["accuracy"], log["brier"], log["malformed"]) == (0.5, 0.375, 0.25)


@pytest.mark.parametrize("answer_format", ["auto", "tags"])
def test_the_warm_starts_targets_earn_a_reward(tiny_model, tmp_path, answer_format):
    config = WarmStartConfig(output_dir=str(tmp_path), method="rlcr", answer_format=answer_format)
    trainer = WarmStartTrainer(tiny_model, config, Dataset.from_list(ROWS * 4))
    earned = rewards(*trainer.train_dataset["completion"], answer_format=answer_format)
    assert min(earned) >= 0 and len(set(earned)) > 3


def test_a_model_is_asked_for_its_confidence_and_evaluated_on_it(cli, tiny_model, tmp_path, server):
    data, folder = write_jsonl(tmp_path / "rows.jsonl", ROWS), tmp_path / "model"
    flags = {"dataset_name": data, "model_name_or_path": tiny_model, "max_steps": 1, "output_dir": folder}
    assert run(cli, "train sft --method rlcr", **flags)[0] == 0
    said = {"0": "Oslo\nConfidence: 0.9", "1": "Rome\nConfidence: 0.2", "2": "Oslo"}
    server.answer = lambda request: says(said.get(request["messages"][-1]["content"][-7:-6], said["0"]))
    served = {"model_name_or_path": folder, "policy_base_url": server.url, "judge": "exact", "dataset_name": data}
    for method in ("truthrl", "rlcr"):
        assert run(cli, f"evaluate {method}", **served, confidence_threshold=0.5, output_dir=tmp_path / method)[0] == 0
        assert "Confidence:" in server.requests[-1]["messages"][0]["content"] and "logprobs" not in server.requests[-1]
        assert [s["confidence"] for s in read_jsonl(tmp_path / method / "samples.jsonl")] == [0.9, 0.2, None, 0.9]
        metrics = json.loads((tmp_path / method / "metrics.json").read_text())
        assert (metrics["accuracy"], metrics["abstention"], metrics["without_confidence"]) == (0.5, 0.5, 1)
    replies = Answerer(folder, base_url=server.url, confidence_threshold=0.5).answer([r["question"] for r in ROWS[:2]])
    assert [(r.text, r.abstained, r.confidence) for r in replies] == [
        ("Oslo", False, 0.9),
        ("I don't know", True, 0.2),
    ]
