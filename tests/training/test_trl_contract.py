"""What the trainers assume of TRL's private parts, checked on the stock trainer. A failure here names the seam."""

import inspect
import re
from pathlib import Path

import pytest
import torch
from datasets import Dataset
from support import record_batches, small_settings
from trl import GRPOConfig, GRPOTrainer
from trl.generation.vllm_generation import VLLMGeneration
from trl.trainer.utils import RepeatSampler

from truthful_trl.training.config import _CHOICES
from truthful_trl.training.scoring import _COMPLETION_IDS, _COMPLETIONS, _EXTRA_FIELDS, _SAMPLING_MASK, _TOOL_MASK

ROWS = [{"prompt": f"Question {n}", "number": n} for n in (1, 2) for _ in range(4)]


def by_position(completions, log_extra, log_metric, **kwargs):
    log_extra("place", list(range(len(completions))))
    for place in range(len(completions)):
        log_metric("place", place)
    return [float(place) for place in range(len(completions))]


def first_is_missing(completions, **kwargs):
    return [None] + [0.0] * (len(completions) - 1)


@pytest.fixture
def stock(tiny_model, tmp_path):
    config = GRPOConfig(**small_settings(tmp_path, per_device_train_batch_size=4, gradient_accumulation_steps=2))
    trainer = GRPOTrainer(tiny_model, [by_position, first_is_missing], config, Dataset.from_list(ROWS[::4]))
    trainer.model.train()
    return trainer


def test_calculate_rewards_returns_a_matrix_with_nan_for_none_and_leaves_the_extra_logs(stock):
    rewards = stock._calculate_rewards(ROWS, ["p"] * 8, ["c"] * 8, [[1]] * 8)
    assert rewards[:, 0].tolist() == list(range(8))
    assert rewards[:, 1].isnan().tolist() == [True] + [False] * 7
    assert stock._pending_extra_logs["place"] == list(range(8))


def test_scoring_keeps_input_order_and_drops_a_row_of_nan_from_the_baseline(stock):
    rewards = torch.tensor([[torch.nan] * 2, [1, 0], [2, 0], [3, 0]] + [[5, 0]] * 4)
    stock._calculate_rewards = lambda *args: rewards
    batch = stock._generate_and_score_completions(ROWS)
    assert batch["advantages"].tolist() == pytest.approx([0, -1, 0, 1, 0, 0, 0, 0], abs=1e-3)
    assert stock.processing_class.batch_decode(batch["prompt_ids"], skip_special_tokens=True) == [
        r["prompt"] for r in ROWS
    ]
    assert batch["num_items_in_batch"] == batch["completion_mask"].sum()
    assert list(stock._logs["advantages"]) == batch["advantages"].tolist()
    assert stock._metrics["train"]["frac_reward_zero_std"] == [0.5]


def test_log_metric_averages_over_its_calls(stock):
    stock._generate_and_score_completions(ROWS)
    assert stock._metrics["train"]["place"] == [3.5]


def test_prepare_inputs_buffers_micro_batches_with_any_extra_column(stock):
    score = stock._generate_and_score_completions
    stock._generate_and_score_completions = lambda rows: {**score(rows), "extra": torch.arange(8)}
    batches = record_batches(stock)
    stock.train()
    assert [id(batch) for batch in batches] == [id(batch) for batch in stock._buffered_inputs]
    assert sorted(torch.cat([batch["extra"] for batch in batches]).tolist()) == list(range(8))
    assert stock._step == 2


def test_log_probs_come_from_one_fused_call_a_chunk(stock):
    calls = []

    def forward(**kwargs):
        calls.append(kwargs)
        return stock.model(**kwargs)

    ids = torch.arange(3, 23).view(4, 5)
    logps, _, _ = stock._get_per_token_logps_and_entropies(forward, ids, torch.ones_like(ids), 2, batch_size=2)
    assert [set(call) for call in calls] == [{"input_ids", "attention_mask", "labels", "fused_lm_head"}] * 2
    assert calls[0]["labels"][0].tolist() == [-100, -100, -100, 6, 7]
    expected = stock.model(ids).logits.log_softmax(-1)[:, 2:4].gather(2, ids[:, 3:, None]).squeeze(2)
    torch.testing.assert_close(logps, expected)


def test_the_fused_head_scores_whatever_states_the_backbone_returns(stock):
    ids = torch.tensor([[3, 4, 5]])
    expected = stock.model(ids).logits.log_softmax(-1)[0, 1, [8, 9]]

    def second_state_twice(module, args, output):
        output.last_hidden_state = output.last_hidden_state[:, [1, 1]]

    stock.model.base_model.register_forward_hook(second_state_twice)
    output = stock.model(input_ids=ids, shift_labels=torch.tensor([[8, 9]]), fused_lm_head=True)
    torch.testing.assert_close(output.log_probs[0], expected)


def test_a_single_turn_calls_generate_once_with_the_trainers_generation_config(stock):
    calls, generate = [], stock.model.generate
    stock.model.generate = lambda **kwargs: calls.append(kwargs) or generate(**kwargs)
    stock._generate_single_turn([[3, 4], [5]], None, 1)
    (call,) = calls
    assert call["generation_config"] is stock.generation_config
    assert call["attention_mask"].tolist() == [[1, 1], [0, 1]]


def test_a_single_turn_reads_its_token_limit_at_each_call(stock):
    stock.generation_config.max_new_tokens = 1
    assert list(map(len, stock._generate_single_turn([[3, 4], [5]], None, 1)[0])) == [1, 1]


def test_a_rollout_func_gets_repeated_prompts_and_its_mask_and_fields_reach_the_loss_and_rewards(stock):
    seen = {}

    def rollout_func(prompts, trainer):
        seen["prompts"] = prompts
        rows = {"prompt_ids": [3], "completion_ids": [4, 5], "env_mask": [0, 1], "extra": "x"}
        return {name: [value] * 8 for name, value in rows.items()} | {"logprobs": None}

    stock.rollout_func = rollout_func
    stock.reward_funcs[1] = lambda extra, **kwargs: seen.update(extra=extra) or [0.0] * 8
    batch = stock._generate_and_score_completions([dict(row) for row in ROWS])
    assert seen == {"prompts": [row["prompt"] for row in ROWS], "extra": ["x"] * 8}
    assert batch["tool_mask"].tolist() == [[0, 1]] * 8 and batch["num_items_in_batch"] == 8


def test_generate_returns_the_sampling_mask_where_we_put_ours(stock):
    stock._generate_single_turn = lambda *args: ([[4]], None, "the mask")
    assert stock._generate(["p"])[_SAMPLING_MASK] == "the mask"


def test_generate_returns_a_rollout_funcs_tokens_mask_text_and_fields_where_we_read_them(stock):
    fields = {"prompt_ids": [[3]], "completion_ids": [[50, 51]], "logprobs": None, "env_mask": [[1, 0]], "x": [7]}
    stock.rollout_func = lambda prompts, trainer: fields
    output = stock._generate(["p"])
    expected = [[[50, 51]], [[1, 0]], [stock.processing_class.decode([50, 51])], {"x": [7]}]
    assert [output[place] for place in (_COMPLETION_IDS, _TOOL_MASK, _COMPLETIONS, _EXTRA_FIELDS)] == expected


def test_checkpoint_hooks_are_told_the_folder(tiny_model, tmp_path):
    config = GRPOConfig(**small_settings(tmp_path, save_strategy="steps", save_steps=1))
    trainer = GRPOTrainer(tiny_model, by_position, config, Dataset.from_list(ROWS))
    trainer.train()
    assert Path(trainer._get_output_dir(None), "checkpoint-1").is_dir()
    loaded = []
    trainer._load_optimizer_and_scheduler = loaded.append
    trainer.train(resume_from_checkpoint=True)
    assert loaded == [str(tmp_path / "checkpoint-1")]


def test_the_train_sampler_is_a_repeat_sampler(stock):
    sampler = stock._get_train_sampler()
    assert type(sampler) is RepeatSampler
    assert (sampler.mini_repeat_count, sampler.batch_size, sampler.repeat_count) == (4, 2, 2)


def test_flags_that_decide_on_sharing(stock):
    assert (stock.aux_loss_enabled, stock._entropy_bonus_enabled, stock._dist.is_zero3) == (False, False, False)


def test_vllm_reads_its_sampling_settings_at_each_call():
    source = inspect.getsource(VLLMGeneration.generate)
    assert all(f"self.{name}" in source for name in ("temperature", "return_sampling_mask", "max_completion_length"))


def test_every_loss_type_of_trl_is_accepted():
    comparisons = re.findall(r"self\.loss_type (?:==|in) (.*):", inspect.getsource(GRPOTrainer._compute_loss))
    assert set(re.findall(r'"(\w+)"', " ".join(comparisons))) == set(_CHOICES["loss_type"])
