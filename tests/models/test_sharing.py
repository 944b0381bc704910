"""Prompts are shared in the layouts of Qwen3.5, Gemma 3, Gemma 4 and gpt-oss, with the results of stock TRL."""

import pytest
import torch
from model_layouts import FAMILIES, random_family, save_family
from prefix_sharing.test_decoding import RAGGED, assert_scores_of_transformers_loop
from prefix_sharing.test_tree import long_groups, tree_logits
from support import arbitrary_judge, assert_same_update, demo_dataset, lora, make_trainer, small_settings, update_of
from trl import GRPOConfig, GRPOTrainer

from truthful_trl.generation.prefix_sharing.caches import PrefixCache
from truthful_trl.generation.prefix_sharing.dispatch import why_model_cannot_share
from truthful_trl.rewards import TruthRLReward
from truthful_trl.training.warm_start import WarmStartConfig, WarmStartTrainer
from truthful_trl.workflows.selfcheck import random_model, tiny_tokenizer

RECURRENT = {"head_dim": 8, "num_hidden_layers": 4, "linear_key_head_dim": 8, "linear_value_head_dim": 8}
RECURRENT |= {"linear_num_key_heads": 2, "linear_num_value_heads": 4, "num_experts": 4, "num_experts_per_tok": 2}
RECURRENT |= {"moe_intermediate_size": 16, "shared_expert_intermediate_size": 16}


@pytest.fixture(scope="module", params=[*FAMILIES, "qwen3_next", "qwen3_5_moe_text"])
def model(request):
    return random_family(request.param) if request.param in FAMILIES else random_model(request.param, **RECURRENT)


@pytest.fixture(scope="module", params=FAMILIES)
def checkpoint(request, tmp_path_factory):
    return save_family(request.param, tmp_path_factory.mktemp(request.param), tiny_tokenizer())


@pytest.mark.parametrize(
    "sequences", [long_groups(), [[5], [5, 6], [5, 6, 7, 8], [5, 7], [9]]], ids=["long", "nested"]
)
def test_the_tree_gives_each_rows_logits_and_gradients(model, sequences):
    assert why_model_cannot_share(model) is None
    logits = tree_logits(model, sequences), torch.cat([model(torch.tensor([ids])).logits[0] for ids in sequences])
    torch.testing.assert_close(*logits, atol=1e-3, rtol=1e-3)
    weights, losses = list(model.get_decoder().parameters()), (own.log_softmax(dim=1)[:, 7].mean() for own in logits)
    shared, plain = (torch.cat([part.flatten() for part in torch.autograd.grad(loss, weights)]) for loss in losses)
    assert (shared - plain).norm() < 1e-3 * plain.norm()


@pytest.mark.parametrize("prompts", [RAGGED, [[5]], [[5, 6], [7, 8, 9]]], ids=["ragged", "one token", "unshared"])
def test_sampling_gives_the_scores_of_transformers_own_loop(model, prompts):
    assert_scores_of_transformers_loop(model, prompts, PrefixCache(), atol=1e-3)


@pytest.mark.parametrize(
    ("adapter", "settings"),
    [(False, {"gradient_accumulation_steps": 2}), (True, {"activation_checkpointing": True, "beta": 0.5})],
    ids=["full", "lora"],
)
def test_training_matches_stock_grpo(checkpoint, tmp_path, adapter, settings):
    torch.manual_seed(0)
    ours = make_trainer(checkpoint, tmp_path, trainer={"peft_config": lora() if adapter else None}, **settings)
    assert ours.sharing.scoring and ours.sharing.sampling
    update = update_of(ours)
    torch.manual_seed(0)
    stock = GRPOTrainer(
        checkpoint,
        TruthRLReward(arbitrary_judge),
        GRPOConfig(**small_settings(tmp_path, **settings)),
        ours.train_dataset,
        processing_class=ours.processing_class,
        peft_config=lora() if adapter else None,
    )
    assert_same_update(update, update_of(stock))
    assert ours.state.log_history[0].get("aux_loss") == pytest.approx(stock.state.log_history[0].get("aux_loss"))


def test_the_warm_start_trains_as_it_does_with_sharing_off(checkpoint, tmp_path):
    settings = {name: value for name, value in small_settings(tmp_path).items() if name != "num_generations"}
    trainers = [
        WarmStartTrainer(checkpoint, WarmStartConfig(**settings, share_prompts=shares), demo_dataset())
        for shares in (True, False)
    ]
    assert trainers[0]._shares_prompts
    assert_same_update(*map(update_of, trainers))


def test_a_kernel_from_the_hub_turns_sharing_off(monkeypatch):
    model = random_family("qwen3_5")
    monkeypatch.setattr(model.get_decoder().layers[1].linear_attn, "forward", lambda hidden_states, **_: hidden_states)
    assert "recurrent" in why_model_cannot_share(model)
