import statistics
from types import SimpleNamespace

import pytest
import torch
from datasets import Dataset
from peft import PeftModel
from support import (
    arbitrary_judge,
    demo_dataset,
    lora,
    make_trainer,
    record_batches,
    small_settings,
    update_of,
    weights,
)
from transformers import AutoModelForCausalLM, AutoTokenizer
from trl import GRPOConfig, GRPOTrainer

from truthful_trl import InputError, TruthRLConfig, TruthRLTrainer
from truthful_trl.training.model_setup import handing_over

# Full-length completions are distinct, and none is empty, so the judge sees each of them.
FULL_LENGTH = {"generation_kwargs": {"min_new_tokens": 8}}
ANSWERABLE = demo_dataset().filter(lambda row: row["answers"])


def scripted(*outcomes):
    return {"judge": lambda attempts: list(outcomes), "train_dataset": ANSWERABLE}


def constant(value):
    return lambda completions, **kwargs: [value] * len(completions)


def test_an_unjudged_sample_leaves_its_group_even_when_another_reward_scores_it(tiny_model, tmp_path):
    outcomes = scripted("correct", None, "hallucination", "hallucination", None, None, None, "correct")
    trainer = make_trainer(tiny_model, tmp_path, trainer={**outcomes, "reward_funcs": constant(5.0)}, **FULL_LENGTH)
    batches = record_batches(trainer)
    trainer.train()
    mean, deviation = statistics.mean([6, 4, 4]), statistics.stdev([6, 4, 4]) + 1e-4
    right, wrong = (6 - mean) / deviation, (4 - mean) / deviation
    assert batches[0]["advantages"].tolist() == pytest.approx([right, 0, wrong, wrong, 0, 0, 0, 0])
    assert batches[0]["completion_mask"].sum(dim=1).tolist() == [8, 0, 8, 8, 0, 0, 0, 8]
    assert batches[0]["num_items_in_batch"] == 32
    log = trainer.state.log_history[0]
    assert (log["unjudged_share"], log["accuracy"], log["hallucination"]) == (0.5, 0.5, 0.5)


@pytest.mark.parametrize("share_prompts", [True, False])
def test_an_unjudged_sample_gets_no_gradient_from_kl_or_entropy(tiny_model, tmp_path, share_prompts):
    def update(outcome):
        options = {**scripted(*[outcome] * 8), "peft_config": lora()}
        settings = {"beta": 1.0, "entropy_coef": 0.1, "share_prompts": share_prompts, **FULL_LENGTH}
        return update_of(make_trainer(tiny_model, tmp_path, trainer=options, **settings))

    assert update(None).abs().max() == 0
    assert update("correct").abs().max() > 0


@pytest.mark.parametrize("aggregation", ["sum_then_normalize", "normalize_then_sum"])
def test_equal_rewards_give_exactly_zero_advantage(tiny_model, tmp_path, aggregation):
    options = {**scripted(*["abstention"] * 7, *["correct"] * 6, "abstention"), "reward_funcs": constant(0.7)}
    sizes = {"num_generations": 7, "per_device_train_batch_size": 14}
    trainer = make_trainer(
        tiny_model, tmp_path, trainer=options, multi_objective_aggregation=aggregation, **sizes, **FULL_LENGTH
    )
    batches = record_batches(trainer)
    trainer.train()
    advantages = batches[0]["advantages"].tolist()
    assert advantages[:7] == [0.0] * 7 and 0.0 not in advantages[7:]
    assert list(trainer._logs["advantages"]) == advantages
    assert trainer.state.log_history[0]["frac_reward_zero_std"] == 0.5


@pytest.mark.parametrize(("given", "total"), [(None, 1 + 3), ([2.0], 1 + 6), ([0.5, 2.0], 0.5 + 6)])
def test_user_rewards_add_to_the_methods_own_and_see_other_columns(tiny_model, tmp_path, given, total):
    def bonus(points, **kwargs):
        return points

    options = {**scripted(*["correct"] * 8), "reward_funcs": [bonus]}
    options["train_dataset"] = ANSWERABLE.add_column("points", [3.0] * len(ANSWERABLE))
    trainer = make_trainer(tiny_model, tmp_path, trainer=options, reward_weights=given, **FULL_LENGTH)
    trainer.train()
    log = trainer.state.log_history[0]
    assert (log["reward"], log["rewards/truthrl/mean"], log["rewards/bonus/mean"]) == (total, 1, 3)
    assert trainer.args.reward_weights == given and options["reward_funcs"] == [bonus]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"loss_type": "nope"}, "loss_type"),
        ({"scale_rewards": "always"}, "scale_rewards"),
        ({"importance_sampling_level": "word"}, "importance_sampling_level"),
        ({"temperature": 0.0}, "temperature"),
        ({"top_p": 1.5}, "top_p"),
        ({"beta": -1.0}, "beta"),
        ({"learning_rate": float("nan")}, "learning_rate"),
        ({"num_generations": 0}, "num_generations"),
        ({"per_device_train_batch_size": 0}, "per_device_train_batch_size"),
        ({"max_steps": 0}, "max_steps"),
        ({"remove_unused_columns": True}, "remove_unused_columns"),
        ({"reward_type": "trinary"}, "reward_type"),
        ({"confidence_target": 1.0}, "confidence_target"),
        ({"confidence_target": 0.7, "reward_type": "binary"}, "binary"),
        ({"judge": "oracle"}, "judge"),
        ({"answer_format": "xml"}, "answer_format"),
        ({"prompt_template": "{context}"}, "{question}"),
    ],
)
def test_the_config_refuses_bad_settings(tmp_path, settings, message):
    with pytest.raises(InputError, match=message):
        TruthRLConfig(**small_settings(tmp_path, **settings))


@pytest.mark.parametrize(
    ("options", "settings", "message"),
    [
        ({"train_dataset": demo_dataset().remove_columns("answers")}, {}, "no 'answers' column"),
        ({"train_dataset": demo_dataset().select([])}, {}, "no rows"),
        ({"train_dataset": demo_dataset(1)}, {}, "one generation batch takes 2"),
        ({"train_dataset": ANSWERABLE}, {"balance_answerability": True}, "no unanswerable question"),
        ({"judge": "local"}, {}, "takes a callable"),
        ({}, {"reward_type": "knowledge"}, "out_of_knowledge"),
        ({}, {"eval_strategy": "epoch"}, "eval_dataset"),
        ({}, {"max_prompt_length": 5}, "max_prompt_length"),
        ({}, {"reward_weights": [1.0, 1.0]}, "reward_weights"),
    ],
)
def test_bad_data_is_refused_before_the_weights_load(tiny_model, tmp_path, options, settings, message):
    weightless = tmp_path / "weightless"
    AutoTokenizer.from_pretrained(tiny_model).save_pretrained(weightless)
    AutoModelForCausalLM.from_pretrained(tiny_model).config.save_pretrained(weightless)
    with pytest.raises(InputError, match=message):
        make_trainer(str(weightless), tmp_path, trainer=options, **settings)


def test_it_takes_grpo_trainers_arguments_by_position_and_a_plain_grpo_config(tiny_model, tmp_path):
    model = AutoModelForCausalLM.from_pretrained(tiny_model)
    trainer = TruthRLTrainer(
        model, None, GRPOConfig(**small_settings(tmp_path)), demo_dataset(), judge=arbitrary_judge
    )
    assert isinstance(trainer, GRPOTrainer) and isinstance(trainer.args, TruthRLConfig)
    assert update_of(trainer).abs().max() > 0


def test_a_stream_trains_like_a_data_set(tiny_model, tmp_path):
    rows = demo_dataset().rename_column("question", "query")
    updates = [
        update_of(make_trainer(tiny_model, tmp_path, trainer={"train_dataset": data}, shuffle_dataset=False))
        for data in (rows, rows.to_iterable_dataset())
    ]
    assert torch.equal(*updates) and updates[0].any()


def test_a_prompt_column_is_used_as_it_is(tiny_model, tmp_path):
    rows = Dataset.from_list([{"prompt": "Mine.", "question": "Why?", "context": "Unused", "answers": ["x"]}] * 2)
    trainer = make_trainer(tiny_model, tmp_path, trainer={"train_dataset": rows})
    trainer.train()
    assert set(trainer._logs["prompt"]) == {"Mine."}


def test_training_continues_in_a_saved_adapter(tiny_model, tmp_path):
    first = make_trainer(tiny_model, tmp_path / "first", trainer={"peft_config": lora()})
    first.train()
    first.save_model()
    second = make_trainer(str(tmp_path / "first"), tmp_path / "second", trainer={"peft_config": lora()}, beta=0.1)
    assert isinstance(second.model, PeftModel) and torch.equal(weights(second), weights(first))
    assert update_of(second).any()
    assert second.state.log_history[0]["kl"] == pytest.approx(0, abs=1e-9)  # the reference is the adapter as loaded


@pytest.mark.filterwarnings("ignore:`gradient_checkpointing_kwargs` is deprecated")
@pytest.mark.parametrize("name", ["activation_checkpointing_kwargs", "gradient_checkpointing_kwargs"])
@pytest.mark.parametrize(("is_reentrant", "finds_unused"), [(False, True), (True, None)])
def test_ddp_looks_for_an_unused_encoder_unless_checkpointing_is_reentrant(
    tiny_model, tmp_path, name, is_reentrant, finds_unused
):
    config = TruthRLConfig(**small_settings(tmp_path), **{name: {"use_reentrant": is_reentrant}})
    with handing_over(tiny_model, config, {}, SimpleNamespace(is_text_only=False)):
        assert config.ddp_find_unused_parameters is finds_unused
