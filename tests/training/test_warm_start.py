import shutil

import pytest
from datasets import Dataset
from fault_server import says, user_text
from stand_ins import QUESTION, RUBRIC_ROW, SPAN_ROW, dataset, quoting
from support import assert_same_update, demo_dataset, lora, small_settings, update_of

from truthful_trl.generation.greedy import GreedyModel, Prediction, Turn
from truthful_trl.training.warm_start import WarmStartConfig, WarmStartTrainer
from truthful_trl.workflows.selfcheck import CHAT_TEMPLATE

ABSTAIN = "I don't know"


def make(model, folder, peft_config=None, **overrides):
    settings = small_settings(folder, **overrides)
    del settings["num_generations"]
    return WarmStartTrainer(model, WarmStartConfig(**settings), demo_dataset(40), peft_config=peft_config)


def targets(trainer):
    return [row["completion"][0]["content"] for row in trainer.train_dataset]


@pytest.mark.parametrize("adapter", [False, True])
def test_sharing_does_not_change_the_update(tiny_model, tmp_path, adapter):
    settings = {"max_steps": 2, "gradient_accumulation_steps": 2, "activation_checkpointing": True}
    shared, plain = (
        make(tiny_model, tmp_path, lora() if adapter else None, share_prompts=share, **settings)
        for share in (True, False)
    )
    assert shared._shares_prompts
    assert_same_update(update_of(shared), update_of(plain))
    for name in ("loss", "mean_token_accuracy", "entropy"):
        assert shared.state.log_history[0][name] == pytest.approx(plain.state.log_history[0][name], rel=1e-4)


def test_the_warm_start_never_shows_which_questions_are_unanswerable(tiny_model, tmp_path):
    found = targets(make(tiny_model, tmp_path))
    golds = [answers[0] for answers in demo_dataset(40)["answers"] if answers]
    assert found.count("I don't know") == 6
    assert all(target in (gold, "I don't know") for target, gold in zip(found, golds, strict=True))


def test_the_labelled_baseline_abstains_exactly_on_unanswerable_rows(tiny_model, tmp_path):
    found = targets(make(tiny_model, tmp_path, abstention_rate=0.0, use_unanswerable=True, answer_format="boxed"))
    assert found == [f"\\boxed{{{(answers or [ABSTAIN])[0]}}}" for answers in demo_dataset(40)["answers"]]


def test_the_chat_templates_settings_reach_the_training_text(tiny_model, tmp_path):
    folder = shutil.copytree(tiny_model, tmp_path / "model")
    (folder / "chat_template.jinja").write_text("{{ greeting }}" + CHAT_TEMPLATE)
    trainer = make(str(folder), tmp_path, chat_template_kwargs='{"greeting": "Ahoy"}')
    assert trainer.processing_class.decode(trainer.train_dataset[0]["input_ids"]).startswith("Ahoy<|start|>")


def warm_start(model, folder, rows, **settings):
    settings = {name: value for name, value in small_settings(folder, **settings).items() if name != "num_generations"}
    return WarmStartTrainer(model, WarmStartConfig(**settings), dataset(*rows))


def test_each_methods_targets(tiny_model, tmp_path):
    chains = targets(warm_start(tiny_model, tmp_path, [QUESTION], method="faithrl"))
    assert chains == ["<think>\nAda lives in Leeds. Ada is a pilot.\n</think>\n\n\\boxed{Leeds}"]
    rows = [{**RUBRIC_ROW, "answer": answer} for answer in ("A pilot.", "")]
    assert targets(warm_start(tiny_model, tmp_path, rows, method="rubric")) == ["A pilot."]
    rows = [SPAN_ROW] + [{**SPAN_ROW, "spans": []}] * 3
    found = targets(warm_start(tiny_model, tmp_path, rows, method="sopo", balance_classes=True))
    assert found == [quoting("Paris"), quoting()]


def test_a_teachers_traces_are_filtered_by_f1_and_keep_their_reasoning(tiny_model, tmp_path, server):
    replies = {"Q0": quoting("Paris"), "Q1": quoting("lives in Paris"), "Q2": "Hm."}
    server.answer = lambda request: says(
        next((reply for name, reply in replies.items() if name in user_text(request)), "Seven."),
        reasoning="Not Leeds.",
    )
    rows = [{**SPAN_ROW, "question": name} for name in replies]
    found = targets(warm_start(tiny_model, tmp_path, rows, method="sopo", teacher_base_url=server.url))
    assert found == [f"<think>\nNot Leeds.\n</think>\n\n{quoting('Paris')}"]
    rows = [{**SPAN_ROW, "trace": reply} for reply in replies.values()]
    found = targets(warm_start(tiny_model, tmp_path, rows, method="sopo", min_trace_f1=0))
    assert found == [replies["Q0"], replies["Q1"]]


def test_replayed_questions_keep_the_models_own_whole_sentences(tiny_model, tmp_path, monkeypatch):
    said = Turn(Prediction("Bees make honey. They also", None), {})
    monkeypatch.setattr(GreedyModel, "turns", lambda self, prompts, *options, **named: [said] * len(prompts))
    config = WarmStartConfig(output_dir=str(tmp_path), abstention_rate=0.0)
    replay = Dataset.from_list([{"question": "What do bees make?"}])
    trainer = WarmStartTrainer(tiny_model, config, demo_dataset(4), replay_dataset=replay)
    texts = [trainer.processing_class.decode(row["input_ids"]) for row in trainer.train_dataset]
    assert len(texts) == 3 and texts[-1].endswith(
        "What do bees make?<|end|><|start|>assistant\nBees make honey.<|end|>"
    )
