"""Each shipped accelerate config on two CPU ranks, in fp32."""

import json
from functools import cache

import pytest
import torch
from each_method import NAMES
from peft import get_peft_model
from support import ROOT, launch_two_ranks, lora
from transformers import AutoModelForCausalLM

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def adapter(tiny_model, tmp_path_factory):
    """TruthRL's start. A new adapter would start differently where the weights are made in shards."""
    folder = tmp_path_factory.mktemp("adapter")
    torch.manual_seed(0)
    get_peft_model(AutoModelForCausalLM.from_pretrained(tiny_model), lora()).save_pretrained(folder)
    return folder


@pytest.fixture(scope="module")
def run_with(tiny_model, adapter, tmp_path_factory):
    @cache
    def run(name):
        folder, config = tmp_path_factory.mktemp(name), ROOT / f"recipes/accelerate_configs/{name}.yaml"
        result = launch_two_ranks(ROOT / "tests/sharded_ranks.py", tiny_model, adapter, folder, config=config)
        assert result.returncode == 0, result.stderr[-6000:]
        return folder, json.loads((folder / "results.json").read_text())

    return run


@pytest.mark.parametrize(("name", "kind"), [("zero2", "DEEPSPEED"), ("zero3", "DEEPSPEED"), ("fsdp2", "FSDP")])
def test_sharding_trains_saves_and_resumes_as_ddp_does_and_leaves_the_verifier_whole(
    run_with, tiny_model, adapter, name, kind
):
    (plain_folder, plain), (folder, sharded) = run_with("ddp"), run_with(name)
    assert (plain["kind"], sharded["kind"]) == ("MULTI_CPU", kind)
    for method in NAMES:
        assert sharded[method] == pytest.approx(plain[method], rel=1e-3) and any(plain[method])
    assert sharded["resumed"] == pytest.approx(sharded["sopo"], rel=1e-5)
    # One fp32 rounding of a logit near 10 moves a small probability by 1e-6 of itself. Half precision would be 1e-2.
    assert sharded["support"] == pytest.approx(plain["support"], rel=1e-4)
    assert plain["support"][0] > 0.5 > plain["support"][1]
    for method in NAMES:
        models = [AutoModelForCausalLM.from_pretrained(place / method) for place in (folder, plain_folder)]
        ours, theirs = (model(torch.tensor([[5, 6, 7]])).logits for model in models)
        start = AutoModelForCausalLM.from_pretrained(adapter if method == "truthrl" else tiny_model)
        learnt = theirs - start(torch.tensor([[5, 6, 7]])).logits
        assert torch.allclose(ours, theirs, atol=0.05) and (ours - theirs).norm() < 0.05 * learnt.norm()
