"""What only a GPU can show: its attention kernels, and that each tensor is on the right device."""

from contextlib import nullcontext

import pytest
import torch
from each_method import NAMES, build
from model_layouts import FAMILIES, random_family
from prefix_sharing.test_decoding import RAGGED, assert_scores_of_transformers_loop
from prefix_sharing.test_tree import long_groups, tree_logits
from support import update_of, weights

from truthful_trl.generation.prefix_sharing.caches import PrefixCache
from truthful_trl.workflows.selfcheck import random_model

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
GPU = "cuda"


@pytest.fixture(params=["llama", *FAMILIES])
def model(request):
    built = random_family(request.param, width=128) if request.param in FAMILIES else random_model(request.param)
    return built.to(GPU)


def row_logits(model, sequences):
    return torch.cat([model(torch.tensor([ids], device=GPU)).logits[0] for ids in sequences])


def gradient(model, logits_of, precision=None):
    with precision or nullcontext():
        logits = logits_of(model, long_groups())
    loss = logits.float().log_softmax(dim=1)[:, 7].mean()
    parts = torch.autograd.grad(loss, list(model.get_decoder().parameters()))
    return torch.cat([part.flatten().float() for part in parts])


def test_in_fp32_the_tree_gives_the_gradient_of_separate_rows(model):
    expected = gradient(model, row_logits)
    assert (gradient(model, tree_logits) - expected).norm() < 1e-3 * expected.norm()


@pytest.mark.parametrize("rounds_weights", [False, True], ids=["autocast", "bf16 weights"])
def test_in_bf16_the_tree_rounds_no_worse_than_separate_rows(model, rounds_weights):
    exact = gradient(model, row_logits)
    model.to(torch.bfloat16 if rounds_weights else torch.float32)
    precision = torch.autocast(GPU, torch.bfloat16, enabled=not rounds_weights)
    of_tree, of_rows = ((gradient(model, way, precision) - exact).norm() for way in (tree_logits, row_logits))
    assert of_tree < 2 * of_rows


def test_sampling_gives_the_scores_of_transformers_own_loop(model):
    assert_scores_of_transformers_loop(model, RAGGED, PrefixCache(), atol=1e-3)


@pytest.mark.parametrize("method", NAMES)
def test_each_method_trains_in_mixed_precision_and_resumes_to_the_same_weights(tiny_model, tmp_path, method):
    settings = {"use_cpu": False, "bf16": True, "activation_checkpointing": True, "max_steps": 4, "optim": "sgd"}
    whole = build(method, tiny_model, tmp_path, **settings)
    update = update_of(whole)
    resumed = build(method, tiny_model, tmp_path, **settings)
    resumed.train(resume_from_checkpoint=str(tmp_path / "checkpoint-2"))
    assert update.device.type == GPU
    assert (weights(resumed) - weights(whole)).norm() < 0.02 * update.norm()
