import json
import shutil

import pytest
import torch
from fault_server import FAULTS, is_probe, says, user_text
from stand_ins import RESPONSE, SPAN_ROW, dataset, quoting
from support import record_batches, scored_batch, script, small_settings
from trl import GRPOConfig, GRPOTrainer
from vllm_stand_in import assert_sampling_logprobs_are_the_trainers, vllm_server

from truthful_trl import InputError, JudgeError, SOPOConfig, SOPOTrainer, SpanDetector
from truthful_trl.judges.teacher import Lesson
from truthful_trl.methods.sopo.hints import leaks, rule_made_hint
from truthful_trl.rewards import SOPOReward
from truthful_trl.text.quotes import Detection, read_detection
from truthful_trl.training.warm_start import WarmStartConfig, WarmStartTrainer
from truthful_trl.workflows.selfcheck import CHAT_TEMPLATE

RIGHT, WRONG = quoting("Paris"), quoting("pilot")
HINT = "Where does the context say that she lives?"


def make(model, folder, teacher=None, rows=(SPAN_ROW,), **settings):
    defaults = {"per_device_train_batch_size": 4, "max_completion_length": 80, "hint_probability": 1.0}
    config = SOPOConfig(**small_settings(folder, **defaults | {"system_prompt": ""} | settings))
    return SOPOTrainer(model, args=config, train_dataset=dataset(*rows), teacher=teacher)


def plays(trainer, *trajectories):
    """Each row says its turns in order, for as long as it is given hints."""

    def reply(text, row):
        turn = len(calls) - 1
        return [turns for turns in trajectories if len(turns) > turn][row][turn]

    calls = script(trainer, reply)
    return calls


def logs(trainer):
    return {name: values[-1] for name, values in trainer._metrics["train"].items()}


def test_the_scaling_example(tiny_model, tmp_path):
    trainer = make(tiny_model, tmp_path, reward_mode="last", max_completion_length=400)
    encode = trainer.processing_class.encode

    def of_equal_length(*turns):
        """Each "~" is one token."""
        return ["~" * (360 // len(turns) - len(encode(turn)) - 1) + turn for turn in turns]

    plays(trainer, *(of_equal_length(*turns) for turns in ([RIGHT], [WRONG, RIGHT], ["Hm."], [WRONG] * 6)))
    batch = scored_batch(trainer)
    assert (batch["completion_mask"] * batch["tool_mask"]).sum(dim=1).tolist() == [360] * 4
    assert batch["advantages"].tolist() == pytest.approx([1.102, 0.892, -0.997, -0.997], abs=5e-4)
    expected = {"first_turn_f1": 0.25, "final_f1": 0.5, "turns": 2.5, "hints": 1.5, "malformed": 0.25}
    assert {name: logs(trainer)[name] for name in expected} == expected


def test_a_longer_trajectory_weighs_more_and_equal_rewards_give_no_gradient(tiny_model, tmp_path):
    trainer = make(tiny_model, tmp_path)
    plays(trainer, [RIGHT], [WRONG, RIGHT], [WRONG, "Hm."], [RIGHT])
    batch = scored_batch(trainer)
    lengths = (batch["completion_mask"] * batch["tool_mask"]).sum(dim=1)
    tokens = torch.tensor([5.0, 0, -5, 5]).repeat_interleave(lengths)
    expected = (torch.tensor([5.0, 0, -5, 5]) - tokens.mean()) / tokens.std(correction=0)
    torch.testing.assert_close(batch["advantages"], expected)

    trainer = make(tiny_model, tmp_path, reward_mode="last")
    plays(trainer, [RIGHT], [WRONG, RIGHT], [WRONG, WRONG, RIGHT], [RIGHT])
    assert not scored_batch(trainer)["advantages"].any() and logs(trainer)["groups_with_signal"] == 0


@pytest.mark.parametrize(("algorithm", "factor"), [("grpo", 1.0), ("capo", 0.5)])
def test_capos_factor_survives_standardising(tiny_model, tmp_path, algorithm, factor):
    rows = [SPAN_ROW, {**SPAN_ROW, "spans": []}]
    trainer = make(tiny_model, tmp_path, rows=rows, algorithm=algorithm, per_device_train_batch_size=8)
    calls = plays(trainer, *[[RIGHT], [WRONG]] * 2, *[[quoting()], [WRONG]] * 2)
    size = 0.5 / (1 / 3) ** 0.5
    expected = [size, -size] * 2 + [factor * size, -factor * size] * 2
    assert scored_batch(trainer)["advantages"].tolist() == pytest.approx(expected, abs=1e-3) and len(calls) == 1


@pytest.mark.parametrize("share", [True, False])
def test_hint_tokens_get_exactly_zero_gradient(tiny_model, tmp_path, share):
    trainer = make(tiny_model, tmp_path, share_prompts=share, beta=0.1)
    plays(trainer, [RIGHT], [WRONG, RIGHT], [WRONG, WRONG, RIGHT], ["Hm."])
    batches, gradients, score = record_batches(trainer), [], trainer._get_per_token_logps_and_entropies

    def watched(*args, **kwargs):
        output = score(*args, **kwargs)
        if output[0].requires_grad:
            output[0].register_hook(gradients.append)
        return output

    trainer._get_per_token_logps_and_entropies = watched
    trainer.train()
    (batch,), (gradient,) = batches, gradients
    is_hint = batch["tool_mask"] == 0
    assert is_hint.sum() > 50 and not gradient[is_hint].any()
    assert gradient[batch["completion_mask"].bool() & ~is_hint].all()


@pytest.mark.parametrize("prefill", ["", "<think>\n"])
def test_training_sees_what_sampling_saw_though_the_template_drops_earlier_reasoning(tiny_model, tmp_path, prefill):
    folder = shutil.copytree(tiny_model, tmp_path / "model")
    template = CHAT_TEMPLATE.replace("m.content", "m.content.split('</think>')[-1]")
    (folder / "chat_template.jinja").write_text(template.replace("assistant\n", f"assistant\n{prefill}"))
    trainer = make(str(folder), tmp_path, lambda lessons: [f"{HINT}<|end|>"] * len(lessons))
    first, second = (f"{'' if prefill else '<think>'}Maybe.</think>{quotes}" for quotes in (WRONG, RIGHT))
    calls = plays(trainer, *[[first, second]] * 4)
    batch = scored_batch(trainer)
    seen = trainer.processing_class.decode(torch.cat([batch["prompt_ids"][0], batch["completion_ids"][0]]))
    assert seen == f"{calls[1][0]}{second}<|end|>"
    assert (
        calls[1][0] == f"{calls[0][0]}{first}<|end|><|start|>user\n{HINT}‹|end|›<|end|><|start|>assistant\n{prefill}"
    )


def test_a_turn_cut_off_after_its_verdict_is_closed_before_the_hint(tiny_model, tmp_path):
    trainer = make(tiny_model, tmp_path)
    calls = plays(trainer, *[[WRONG + "`" * 200, RIGHT]] * 4)
    scored_batch(trainer)
    assert "`<|end|><|start|>user\n" in calls[1][0]


def test_hints_are_drawn_for_once_and_stop_at_the_window(tiny_model, tmp_path):
    trainer = make(
        tiny_model, tmp_path, hint_probability=0.6, max_turns=3, per_device_train_batch_size=200, rows=[SPAN_ROW] * 50
    )
    script(trainer, lambda text, row: WRONG)
    scored_batch(trainer)
    turns = [len(rollout.turns) for rollout in trainer.latest_rollouts]
    assert set(turns) == {1, 3} and 100 < turns.count(3) < 140

    trainer = make(tiny_model, tmp_path, max_completion_length=1000)
    script(trainer, lambda text, row: "~" * 900 + WRONG)
    scored_batch(trainer)
    assert (logs(trainer)["turns"], logs(trainer)["hints_without_room"]) == (1, 1)


def test_a_leak_is_asked_for_again_and_then_replaced_by_a_rule_made_hint(tiny_model, tmp_path):
    def teacher(lessons):
        mends = [lesson.rejected_hint and "mend" in lesson.attempt.completion for lesson in lessons]
        return [HINT if mended else "Is PARIS right?" for mended in mends]

    trainer = make(tiny_model, tmp_path, teacher)
    calls = plays(trainer, [f"mend {WRONG}", RIGHT], [WRONG, RIGHT], [RIGHT], [RIGHT])
    scored_batch(trainer)
    assert HINT in calls[1][0] and "Check each quote again" in calls[1][1] and "PARIS" not in str(calls)
    assert logs(trainer)["leaks_caught"] == 3 / 4


@pytest.mark.parametrize(
    ("hint", "quote", "leaked"),
    [
        ("Is it  paris?", "Paris", True),
        ("Is that a comparison?", "Paris", False),
        ("Was it opened by the mayor, though?", "It was opened by the mayor in 1889", True),
        ("Who opened it?", "It was opened by the mayor in 1889", False),
        ("她真的住在巴黎吗？", "巴黎", True),
    ],
)
def test_what_counts_as_a_leak(hint, quote, leaked):
    assert leaks(hint, [quote]) is leaked


def test_rule_made_hints_tell_each_kind_of_mistake():
    attempts = [["Mars"], ["pilot"], [], ["Ada lives in Paris and"], ["P"]]
    lessons = [Lesson("", "", RESPONSE, ((13, 18),), read_detection(quoting(*q), RESPONSE)) for q in attempts]
    keys = ["not in the response", "everything that you quoted", "still missing", "after all", "reach further"]
    assert [key in rule_made_hint(lesson) for key, lesson in zip(keys, lessons, strict=True)] == [True] * 5


@pytest.mark.parametrize("fault", ["500", "html", "null content", "cut off", "unclosed thinking"])
def test_a_failed_teacher_ends_the_trajectory_and_the_student_never_sees_why(tiny_model, tmp_path, server, fault):
    server.answer = lambda request: (
        FAULTS[fault][0] if "fail" in user_text(request) else says(f"<think>Paris</think>{HINT}")
    )
    trainer = make(tiny_model, tmp_path, teacher_base_url=server.url, judge_retries=0)
    calls = plays(trainer, [WRONG, RIGHT], [f"fail {WRONG}"], [RIGHT], [RIGHT])
    batch = scored_batch(trainer)
    assert [len(rollout.turns) for rollout in trainer.latest_rollouts] == [2, 1, 1, 1] and batch["advantages"][1] < 0
    assert calls[1] == [f"{calls[0][0]}{WRONG}<|end|><|start|>user\n{HINT}<|end|><|start|>assistant\n"]
    assert (logs(trainer)["teacher/asked"], logs(trainer)["teacher/failed"]) == (2, 1)
    assert (
        "<right_part>Paris</right_part>" in user_text(server.requests[-1])
        and server.requests[-1]["temperature"] == 0.7
    )


def test_the_teacher_is_asked_concurrently_and_a_lasting_failure_stops_training(tiny_model, tmp_path, server):
    server.answer = lambda request: says(HINT if is_probe(request) else None, delay=0.3)
    trainer = make(tiny_model, tmp_path, teacher_base_url=server.url, max_steps=9, judge_failure_patience=2)
    script(trainer, lambda text, row: f"{row} {WRONG}")
    with pytest.raises(JudgeError, match="The teacher .* no content.*checkpoint-2"):
        trainer.train()
    assert server.most_in_flight == 4


def test_with_no_teacher_it_says_so(tiny_model, tmp_path, caplog):
    make(tiny_model, tmp_path)
    assert "hints are made by rule" in caplog.text


def test_log_probs_from_a_vllm_server_stay_aligned_across_hints(tiny_model, tmp_path):
    with vllm_server(tiny_model):
        settings = {"use_vllm": True, "vllm_mode": "server", "top_k": 5, "max_turns": 3, "max_completion_length": 5}
        trainer = make(tiny_model, tmp_path, **settings)
        trainer._reward.read = lambda turn, response: Detection(())  # a random model never writes JSON
        batch = scored_batch(trainer)
        assert_sampling_logprobs_are_the_trainers(trainer, batch)
        assert logs(trainer)["turns"] == 3 and not batch["sampling_per_token_logps"][batch["tool_mask"] == 0].any()
        assert trainer.compute_loss(trainer.model.eval(), batch).isfinite()


def test_evaluation_is_one_turn_with_no_teacher(tiny_model, tmp_path):
    trainer = make(tiny_model, tmp_path, teacher=lambda lessons: pytest.fail("the teacher was asked"))
    calls = plays(trainer, [RIGHT], [quoting("pilot", "Paris")], ["Hm."], [WRONG])
    metrics = trainer.evaluate(dataset(*[SPAN_ROW] * 4))
    assert len(calls) == 1 and (metrics["eval_span_f1"], metrics["eval_malformed"]) == (0.5, 0.25)


def test_classes_can_be_balanced(tiny_model, tmp_path):
    rows = [SPAN_ROW] + [{**SPAN_ROW, "spans": []}] * 7
    trainer = make(tiny_model, tmp_path, rows=rows, balance_classes=True, per_device_train_batch_size=8)
    assert list(trainer._get_train_sampler()).count(0) == 16
    with pytest.raises(InputError, match="no clean response"):
        make(tiny_model, tmp_path, balance_classes=True)


def test_the_reward_works_in_a_stock_trainer(tiny_model, tmp_path):
    rows = dataset(*[{**SPAN_ROW, "prompt": "Check."}] * 2)
    trainer = GRPOTrainer(
        tiny_model, SOPOReward(), GRPOConfig(**small_settings(tmp_path, max_completion_length=60)), rows
    )
    script(trainer, lambda text, row: json.dumps({"hallucination list": ["in Paris"]}))
    trainer.train()
    assert trainer.state.log_history[0]["reward"] == pytest.approx(10 / 13)


def test_a_checklist_is_taught_inherited_and_rewarded(tiny_model, tmp_path):
    row = {"context": "Ada lives in Leeds.", "response": "Ada lives in Leeds. She flies.", "spans": [[24, 29]]}
    right = "1. -, low supported\n2. flies, high unsupported"
    settings = {name: value for name, value in small_settings(tmp_path / "warm").items() if name != "num_generations"}
    warm = WarmStartTrainer(
        tiny_model, WarmStartConfig(method="sopo", answer_format="checklist", **settings), dataset(row)
    )
    assert warm.train_dataset[0]["completion"][0]["content"] == right
    warm.train()
    warm.save_model()
    warm.create_model_card()
    assert "print(SpanDetector(" in (tmp_path / "warm/README.md").read_text()
    assert SpanDetector(tmp_path / "warm").settings.answer_format == "checklist"

    trainer = make(str(tmp_path / "warm"), tmp_path / "rl", rows=(row, row), algorithm="grpo")
    calls = script(trainer, lambda text, number: right)
    scored_batch(trainer)
    assert "Checklist:\n1. -, low\n2. flies, high" in calls[0][0]
    assert logs(trainer)["first_turn_f1"] == pytest.approx(2 * 5 / (5 + len("She flies.")))
