import json

import pytest
from datasets import Dataset
from stand_ins import RUBRIC_ROW, Lookup, LookupJudge, dataset
from support import demo_dataset, make_trainer, script, small_settings

from truthful_trl import CollapseError, FaithRLConfig, RubricConfig, RubricTrainer, SOPOConfig, TruthRLConfig
from truthful_trl.data.leakage import Leakage


def abstaining(model, folder, **settings):
    trainer = make_trainer(model, folder, max_steps=5, collapse_patience=3, max_completion_length=20, **settings)
    script(trainer, lambda text, row: "I don't know")
    return trainer


def test_a_collapse_is_announced_once_and_again_at_the_end(tiny_model, tmp_path, caplog):
    abstaining(tiny_model, tmp_path, balance_answerability=True).train()
    assert caplog.text.count("has collapsed at step 3. Always abstaining") == caplog.text.count("has collapsed") == 1
    assert "ended collapsed. Always abstaining" in caplog.text


def test_a_collapse_can_stop_the_run_with_a_checkpoint(tiny_model, tmp_path):
    with pytest.raises(CollapseError, match="Always abstaining.*checkpoint-3"):
        abstaining(tiny_model, tmp_path, on_collapse="stop", balance_answerability=True).train()
    assert json.loads((tmp_path / "checkpoint-3/trainer_state.json").read_text())["global_step"] == 3


@pytest.mark.parametrize("settings", [{"show_samples_steps": 1}, {"log_completions": True}])
def test_the_terminal_gets_rates_and_verdicts_and_no_escape_sequences(tiny_model, tmp_path, capsys, settings):
    trainer = make_trainer(tiny_model, tmp_path, max_completion_length=30, **settings)
    script(trainer, lambda text, row: "I don't know" if row % 2 else "\x1b]0;x\x07[b]Rome")
    trainer.train()
    out = capsys.readouterr().out
    assert "step 1/1: correct=" in out and "abstains=" in out and "grad_norm" not in out
    assert "\x1b]" not in out and "\ufffd" in out
    assert "log_completions" in settings or "I don't know (outcome: abstention, reason: declines)" in out


def test_long_answers_are_shown_with_their_verdicts(tiny_model, tmp_path, capsys):
    config = RubricConfig(**small_settings(tmp_path, show_samples_steps=1, max_completion_length=60))
    rows = dataset(*[{**RUBRIC_ROW, "reference": "A pilot."}] * 2)
    trainer = RubricTrainer(tiny_model, args=config, train_dataset=rows, verifier=Lookup(), judge=LookupJudge())
    script(trainer, lambda text, row: "Ada lives in Leeds. Ada is a nurse.")
    trainer.train()
    assert "(verdicts: 1 supported, 1 unsupported; 1 of 2 points)" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("config", "metric"),
    [
        (TruthRLConfig, "truthfulness"),
        (FaithRLConfig, "correct_and_faithful"),
        (RubricConfig, "reward"),
        (SOPOConfig, "span_f1"),
    ],
)
def test_the_best_checkpoint_goes_by_the_methods_own_metric(tmp_path, config, metric):
    settings = small_settings(tmp_path, load_best_model_at_end=True, eval_strategy="steps", save_strategy="steps")
    assert (config(**settings).metric_for_best_model, config(**settings).greater_is_better) == (metric, True)
    assert config(**settings, metric_for_best_model="eval_malformed").greater_is_better is False


def test_the_best_checkpoint_is_the_most_truthful(tiny_model, tmp_path):
    settings = {"eval_strategy": "steps", "eval_steps": 1, "save_strategy": "steps", "save_steps": 1, "max_steps": 3}
    options = {"eval_dataset": demo_dataset(4, "test"), "judge": lambda attempts: ["hallucination"] * len(attempts)}
    trainer = make_trainer(tiny_model, tmp_path, trainer=options, load_best_model_at_end=True, **settings)
    script(trainer, lambda text, row: "I don't know" if trainer.state.global_step == 2 else "Mars")
    trainer.train()
    assert (trainer.state.best_global_step, trainer.state.best_metric) == (2, 0.0)


def test_overlap_is_counted_and_announced(tiny_model, tmp_path, caplog):
    train = demo_dataset(16)
    first, second, third = train.to_list()[:3]
    rows = [
        first | {"question": first["question"].upper()},
        second | {"question": "Why?"},
        third | {"context": "New."},
    ]
    assert Leakage.of(train, Dataset.from_list(rows)) == Leakage(rows=3, same_example=1, same_context=1)
    make_trainer(tiny_model, tmp_path, trainer={"eval_dataset": demo_dataset(4, "test")})
    assert "evaluation rows" not in caplog.text
    make_trainer(tiny_model, tmp_path, trainer={"eval_dataset": Dataset.from_list(rows)})
    assert "Of 3 evaluation rows, 1 are also training rows and 1 share a context" in caplog.text
