import pytest
import torch
from support import assert_same_update, make_trainer, save_tiny_model, update_of

from truthful_trl.generation import cpu_linears
from truthful_trl.generation.cpu_linears import fast_linears


@pytest.fixture
def products(monkeypatch):
    if not cpu_linears._has_onednn():
        pytest.skip("needs an x86 build of torch")
    calls, product = [], cpu_linears._product
    monkeypatch.setattr(cpu_linears, "_product", lambda *args: calls.append(1) or product(*args))
    return calls


@pytest.mark.parametrize("shape", [(130,), (1, 130), (3, 5, 130), (0, 130)])
def test_outputs_and_gradients_are_torchs(products, shape):
    torch.manual_seed(0)
    layer, inputs = torch.nn.Linear(130, 140), torch.randn(*shape[::-1]).permute(*range(len(shape))[::-1])
    wanted, weights = [inputs.requires_grad_(), layer.weight, layer.bias], torch.randn(*shape[:-1], 140)
    expected = layer(inputs)
    with fast_linears(layer):
        actual = layer(inputs)
    assert bool(products) == bool(inputs.numel()) and "forward" not in vars(layer)
    torch.testing.assert_close(actual, expected)
    torch.testing.assert_close(*(torch.autograd.grad(outputs, wanted, weights) for outputs in (actual, expected)))


def test_autocast_keeps_its_precision(products):
    with fast_linears(layer := torch.nn.Linear(128, 128)), torch.autocast("cpu"):
        assert layer(torch.ones(2, 128)).dtype == torch.bfloat16 and not products


@pytest.mark.parametrize("checkpointing", [False, True])
def test_a_step_makes_the_update_of_trls_path(products, tmp_path, checkpointing):
    model = save_tiny_model(tmp_path / "model", hidden_size=128, intermediate_size=128, initializer_range=0.05)
    settings = {"beta": 0.1, "activation_checkpointing": checkpointing}
    expected = update_of(make_trainer(model, tmp_path, share_prompts=False, **settings))
    assert not products
    assert_same_update(update_of(make_trainer(model, tmp_path, **settings)), expected)
    assert products
