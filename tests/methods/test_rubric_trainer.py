import json

import pytest
import torch
from stand_ins import FACTS, RUBRIC_ROW, Lookup, LookupJudge, dataset, first_choices
from support import scored_batch, script, small_settings, weights

from truthful_trl import InputError, RubricConfig, RubricTrainer

OPEN_ROW = {**RUBRIC_ROW, "context": ""}


def make(model, folder, rows=(RUBRIC_ROW,), trainer=None, **settings):
    options = {"verifier": Lookup(), "judge": LookupJudge()} if trainer is None else trainer
    defaults = {"per_device_train_batch_size": 4, "max_completion_length": 60}
    config = RubricConfig(**small_settings(folder, **defaults | settings))
    return RubricTrainer(model, args=config, train_dataset=dataset(*rows), **options)


def test_rewards_are_weighted_logged_and_dropped_whole(tiny_model, tmp_path):
    extra = {"verifier": Lookup(), "judge": LookupJudge(), "reward_funcs": lambda completions, **kwargs: [1.0] * 4}
    trainer = make(
        tiny_model, tmp_path, [{**RUBRIC_ROW, "reference": "Ada."}], extra, scale_rewards="none", copy_weight=0
    )
    answers = [FACTS, "Ada lives in Leeds. Ada is a nurse.", "I don't know.", f"{FACTS} BREAK it."]
    script(trainer, lambda text, row: answers[row])
    batch, rewards = scored_batch(trainer), torch.tensor([1, 0.4 * 2 / 3 + 0.1, -0.2])
    torch.testing.assert_close(batch["advantages"], torch.cat([rewards - rewards.mean(), torch.zeros(1)]))
    assert not batch["completion_mask"][3].any()
    expected = {"rewards/grounding/mean": 1 / 3, "rewards/coverage/mean": 5 / 9, "rewards/relevance/mean": 2 / 3}
    expected |= {"refusal": 1 / 3, "words": 23 / 3, "supported_sentences": 4 / 5, "unjudged_share": 1 / 4}
    assert {name: trainer._metrics["train"][name][0] for name in expected} == pytest.approx(expected)


def test_a_reference_that_never_stops_reasoning_is_made_to_answer(tiny_model, tmp_path):
    trainer = make(tiny_model, tmp_path)
    calls = script(trainer, lambda text, row: "A pilot." if "</think>" in text else "<think>" + "hmm " * 99)
    trainer._references.generate(trainer)
    assert list(trainer._references.answers.values()) == ["A pilot."] and len(calls) == 2


def test_references_come_from_the_starting_policy_and_are_kept_across_a_resume(tiny_model, tmp_path):
    rows = [
        {**RUBRIC_ROW, "question": f"Who is Ada {n}?", "reference": "Given." if n == 0 else None} for n in range(4)
    ]
    settings = {"max_steps": 3, "save_strategy": "steps", "save_steps": 1, "learning_rate": 1.0, "min_answer_words": 0}
    whole = make(tiny_model, tmp_path / "whole", rows, **settings)
    expected = []
    for row in whole.train_dataset.skip(1):
        ids = torch.tensor([whole.prompts.encode(row["prompt"])])
        greedy = whole.model.generate(ids, do_sample=False, max_new_tokens=60, eos_token_id=whole.eos_token_ids)
        expected.append(whole.processing_class.decode(greedy[0, ids.size(1) :], skip_special_tokens=True).strip())
    before = weights(whole)
    whole.train()
    checkpoint = tmp_path / "whole" / "checkpoint-1"
    saved = json.loads((checkpoint / "references.json").read_text())
    assert (saved["format_version"], list(saved["answers"].values())) == (1, expected)

    resumed = make(tiny_model, tmp_path / "resumed", rows, **settings)
    resumed.train(resume_from_checkpoint=str(checkpoint))
    assert resumed._references.answers == saved["answers"]
    assert torch.equal(weights(resumed), weights(whole)) and not torch.equal(weights(whole), before)

    with pytest.raises(InputError, match="no reference answer for 3 of the prompts"):
        make(tiny_model, tmp_path, rows, system_prompt="Other.").train(resume_from_checkpoint=str(checkpoint))
    (checkpoint / "references.json").unlink()
    with pytest.raises(InputError, match="Cannot read the reference answers"):
        make(tiny_model, tmp_path, rows).train(resume_from_checkpoint=str(checkpoint))


def test_mixed_prompts_train_and_evaluate_with_a_served_judge_which_alone_sees_the_evidence(
    tiny_model, tmp_path, server
):
    server.answer = first_choices
    rows = [{**RUBRIC_ROW, "evidence": ""}, {**OPEN_ROW, "evidence": "SECRET"}, {**OPEN_ROW, "evidence": ""}]
    trainer = make(tiny_model, tmp_path, rows, {}, judge_base_url=server.url, per_device_train_batch_size=12)
    calls = script(trainer, lambda text, row: FACTS if row % 2 else "No idea.")
    trainer.train()
    logs = trainer.state.log_history[0]
    assert logs["grounded_prompts/grounded"] == logs["open_prompts/coverage"] == logs["refusal"] == 0.5
    assert "SECRET" in str(server.requests) and "SECRET" not in str(calls)
    assert trainer.evaluate(dataset(*rows))["eval_required_coverage"] == pytest.approx(1 / 3)


@pytest.mark.parametrize(
    ("rows", "settings", "message"),
    [
        ([RUBRIC_ROW, OPEN_ROW], {}, "1 of 2 rows have neither `context` nor `evidence`"),
        ([{"question": "Who?", "context": FACTS}], {}, "build-rubrics"),
        ([RUBRIC_ROW], {"reward_preset": "best"}, "reward_preset"),
        ([RUBRIC_ROW], {"judge": "exact"}, "Long answers are judged"),
        ([RUBRIC_ROW], {"coverage_weight": -1}, "coverage_weight"),
    ],
)
def test_what_cannot_be_had_is_said_before_any_model_is_loaded(tmp_path, rows, settings, message):
    with pytest.raises(InputError, match=message):
        make("./no-such-model", tmp_path, rows, {}, **settings)


@pytest.mark.parametrize(
    ("began_with", "given", "weight"), [(0, None, 0), (1, None, 1), (None, None, 1), (0, 0.5, 0.5)]
)
def test_a_resumed_run_keeps_its_charge_for_pasting(tiny_model, tmp_path, caplog, began_with, given, weight):
    saving = {"save_strategy": "steps", "save_steps": 1, "reward_preset": "fact_rubric", "scale_rewards": "none"}
    rows = [RUBRIC_ROW | {"rubric": ["Bo is a cook."]}] * 2  # which the whole context goes far beyond
    for steps, copy_weight in enumerate((began_with, given, given), start=1):
        trainer = make(tiny_model, tmp_path, rows, max_steps=steps, copy_weight=copy_weight, **saving)
        config = trainer.args
        script(trainer, lambda text, row: FACTS)
        trainer.train(resume_from_checkpoint=steps > 1)
    logged = [log["reward"] for log in trainer.state.log_history if "reward" in log]
    assert logged[1:] == [1 - weight] * 2 and config.copy_weight == given
    assert ("`copy_weight`" in caplog.text) == ("`rewards`" in caplog.text) == (given is not None)
