import json
from pathlib import Path

import pytest
import torch
from datasets import Dataset
from each_method import build
from support import (
    arbitrary_judge,
    assert_same_update,
    demo_dataset,
    launch_two_ranks,
    lora,
    make_trainer,
    record_batches,
    save_tiny_model,
    small_settings,
    update_of,
)
from trl import GRPOConfig, GRPOTrainer

from truthful_trl.rewards import TruthRLReward
from truthful_trl.training.sharing import scoring_on_tree

ACCUMULATED = {"per_device_train_batch_size": 4, "gradient_accumulation_steps": 3}
CASES = {
    "plain": {},
    "kl": {"beta": 0.5, "max_steps": 2},
    "checkpointing": {"activation_checkpointing": True},
    "accumulation": ACCUMULATED,
    "a group over two micro-batches": {"per_device_train_batch_size": 2, "gradient_accumulation_steps": 4},
    "old policy": {"num_iterations": 2, "max_steps": 2, **ACCUMULATED},
    "two steps a generation": {
        "per_device_train_batch_size": 4,
        "gradient_accumulation_steps": 2,
        "steps_per_generation": 4,
        "max_steps": 2,
    },
    "steps that straddle generations": {**ACCUMULATED, "steps_per_generation": 2, "max_steps": 2},
    "grpo": {"loss_type": "grpo", "importance_sampling_level": "sequence", **ACCUMULATED},
    "dr_grpo": {"loss_type": "dr_grpo", "temperature": 0.7, **ACCUMULATED},
    "bnpo": {"loss_type": "bnpo", **ACCUMULATED},
    "entropy bonus": {"entropy_coef": 0.1, **ACCUMULATED},
    "truncated rows masked": {"mask_truncated_completions": True, "max_completion_length": 4},
    "padding": {"pad_to_multiple_of": 16, **ACCUMULATED},
    "everything": {"beta": 0.5, "activation_checkpointing": True, "num_iterations": 2, "max_steps": 4, **ACCUMULATED},
}


@pytest.mark.parametrize("adapter", [False, True], ids=["full", "lora"])
@pytest.mark.parametrize("case", CASES)
def test_training_matches_stock_grpo(tiny_model, tmp_path, case, adapter):
    ours = make_trainer(tiny_model, tmp_path, trainer={"peft_config": lora() if adapter else None}, **CASES[case])
    assert ours.sharing.scoring and ours.sharing.sampling
    update = update_of(ours)
    stock = GRPOTrainer(
        tiny_model,
        TruthRLReward(arbitrary_judge),
        GRPOConfig(**small_settings(tmp_path, **CASES[case])),
        ours.train_dataset,
        peft_config=lora() if adapter else None,
    )
    assert_same_update(update, update_of(stock))


def test_log_probs_and_entropies_match_with_sharing_off(tiny_model, tmp_path):
    trainer = make_trainer(tiny_model, tmp_path, share_prompts=False, per_device_train_batch_size=16)
    batches = record_batches(trainer)
    trainer.train()
    batch = batches[0]
    assert len(batch["prompt_mask"].sum(1).unique()) > 1 and len(batch["completion_mask"].sum(1).unique()) > 1
    ids = torch.cat([batch["prompt_ids"], batch["completion_ids"]], dim=1)
    mask = torch.cat([batch["prompt_mask"], batch["completion_mask"]], dim=1)
    arguments = (trainer.model, ids, mask, batch["completion_ids"].size(1), 3, True)
    expected = trainer._get_per_token_logps_and_entropies(*arguments)
    trainer.sharing.scoring = True
    with scoring_on_tree(trainer):
        shared = trainer._get_per_token_logps_and_entropies(*arguments)
    torch.testing.assert_close(shared, expected, atol=1e-4, rtol=0)


def test_each_pass_computes_a_prompt_once(tiny_model, tmp_path):
    rows = Dataset.from_list(
        [{"question": "Why?", "context": f"{n} " + "word " * 60, "answers": ["x"]} for n in range(3)]
    )

    def tokens_computed(share):
        trainer = make_trainer(
            tiny_model,
            tmp_path,
            trainer={"train_dataset": rows, "peft_config": lora()},
            share_prompts=share,
            beta=0.1,
            num_iterations=2,
            **ACCUMULATED,
        )
        seen = []
        trainer.model.get_input_embeddings().register_forward_hook(lambda _, args, out: seen.append(args[0].numel()))
        trainer.train()
        return sum(seen), len(trainer.prompts.encode(trainer.train_dataset[0]["prompt"]))

    (shared, prompt), (plain, _) = tokens_computed(True), tokens_computed(False)
    passes, prompts, group, completion = 4, 3, 4, 8  # generation, old policy, reference, training
    assert shared <= passes * prompts * (prompt + group * completion)
    assert plain >= passes * prompts * group * prompt


def test_where_sharing_is_not_exact_it_falls_back_and_says_so_once(tmp_path, caplog):
    model = save_tiny_model(tmp_path / "model", "lfm2", layer_types=["conv", "full_attention"])
    update = update_of(make_trainer(model, tmp_path, max_steps=2))
    assert_same_update(update, update_of(make_trainer(model, tmp_path, max_steps=2, share_prompts=False)))
    said = [record.message for record in caplog.records if "not shared" in record.message]
    assert len(said) == 1 and "hybrid" in said[0]


def test_a_sliding_window_trains_as_it_does_with_sharing_off(tmp_path):
    model = save_tiny_model(tmp_path / "model", "mistral", sliding_window=6)
    shared, plain = (make_trainer(model, tmp_path, max_steps=2, share_prompts=share) for share in (True, False))
    assert shared.sharing.scoring and shared.sharing.sampling
    updates = [torch.manual_seed(0) and update_of(trainer) for trainer in (shared, plain)]
    assert_same_update(*updates)


def only_some_groups_differ(question, **columns):
    return [float(row % 4 if len(asked) % 2 else 0) for row, asked in enumerate(question)]


def all_wrong(attempts):
    return ["hallucination"] * len(attempts)


@pytest.mark.parametrize(
    ("settings", "skips"),
    [
        *(({"loss_type": name}, True) for name in ("dapo", "grpo", "dr_grpo", "cispo", "sapo", "vespo")),
        ({"loss_type": "luspo", "importance_sampling_level": "sequence"}, True),
        (
            {"num_iterations": 2, "max_steps": 2, "per_device_train_batch_size": 4, "gradient_accumulation_steps": 4},
            True,
        ),
        ({"loss_type": "bnpo"}, False),
        ({"beta": 0.5}, False),
        ({"entropy_coef": 0.1}, False),
        ({"top_entropy_quantile": 0.5}, False),
    ],
    ids=str,
)
def test_rows_with_no_advantage_are_skipped_where_that_is_exact(tiny_model, tmp_path, settings, skips):
    def train(**switch):
        options = {"judge": all_wrong, "reward_funcs": only_some_groups_differ, "peft_config": lora()}
        torch.manual_seed(0)
        trainer = make_trainer(
            tiny_model, tmp_path, trainer=options, **{"per_device_train_batch_size": 16, **settings, **switch}
        )
        trained = []
        trainer.model.get_input_embeddings().register_forward_pre_hook(
            lambda _, args: trained.append(args[0].numel() * torch.is_grad_enabled())
        )
        return update_of(trainer), sum(trained)

    (update, tokens), (expected, all_tokens) = train(), train(skip_zero_advantages=False)
    assert_same_update(update, expected)
    assert (tokens < all_tokens) == skips


def test_a_step_that_skips_every_row_logs_no_entropy(tiny_model, tmp_path):
    entropies = []
    for skips in (True, False):
        trainer = make_trainer(tiny_model, tmp_path, trainer={"judge": all_wrong}, skip_zero_advantages=skips)
        assert update_of(trainer).abs().max() == 0
        entropies.append(trainer.state.log_history[0]["entropy"])
    assert entropies[0] is None and entropies[1] > 0


@pytest.mark.parametrize("method", ["faithrl", "sopo"])
@pytest.mark.parametrize("iterations", [1, 2])
def test_several_rounds_train_as_they_do_with_sharing_off(tiny_model, tmp_path, method, iterations):
    def train(share):
        settings = {"max_steps": 4, "num_iterations": iterations, "optim": "sgd", "save_strategy": "no"}
        trainer, rounds = build(method, tiny_model, tmp_path, share_prompts=share, **settings), []

        def record_prefill(module, args, kwargs):
            positions = kwargs.get("position_ids")
            if kwargs.get("use_cache") and isinstance(kwargs.get("logits_to_keep"), torch.Tensor):
                rounds.append(positions.min().item())

        trainer.model.register_forward_pre_hook(record_prefill, with_kwargs=True)
        return update_of(trainer), rounds

    (update, first_positions), (expected, _) = train(True), train(False)
    assert_same_update(update, expected)
    # A batch's first round starts afresh, since the weights have changed. Its second starts after the prompt.
    assert set(first_positions[::2]) == {0} and min(first_positions[1::2]) > 10


def test_a_batch_with_nothing_to_score_still_trains(tiny_model, tmp_path):
    judge_is_down = {"judge": lambda attempts: [None] * len(attempts), "train_dataset": demo_dataset()}
    trainer = make_trainer(
        tiny_model, tmp_path, trainer=judge_is_down, beta=0.1, generation_kwargs={"min_new_tokens": 8}
    )
    assert update_of(trainer).abs().max() == 0


@pytest.mark.slow
def test_two_ranks(tiny_model, tmp_path):
    run = launch_two_ranks(Path(__file__).with_name("two_ranks.py"), tiny_model, tmp_path)
    assert run.returncode == 0, run.stderr
    first, second = (torch.load(tmp_path / f"updates-{rank}.pt") for rank in (0, 1))
    for case in ("lora", "full"):
        assert_same_update(first[case, True], first[case, False])
        assert torch.equal(first[case, True], second[case, True])
    # Seven rows do not divide among the ranks, and the padding must not be counted.
    metrics = json.loads((tmp_path / "metrics.json").read_text())
    alone = make_trainer(tiny_model, tmp_path).evaluate(demo_dataset(7, "test"))
    for name in ("accuracy", "abstention", "hallucination", "unanswerable/abstention"):
        assert metrics[f"eval_{name}"] == pytest.approx(alone[f"eval_{name}"])
