import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from transformers import AttentionInterface, DynamicCache

from truthful_trl.generation.prefix_sharing.attention import tree_inputs
from truthful_trl.generation.prefix_sharing.dispatch import SLIDING_MODELS, why_model_cannot_share
from truthful_trl.generation.prefix_sharing.tree import PrefixTree
from truthful_trl.workflows.selfcheck import random_model

SEQUENCES = st.lists(st.lists(st.integers(3, 5), min_size=1, max_size=7), min_size=1, max_size=8)


@given(SEQUENCES)
def test_the_tree_has_one_node_for_each_distinct_prefix(sequences):
    tree = PrefixTree.build(sequences)
    prefix_of = {}
    for sequence, path in zip(sequences, tree.paths, strict=True):
        assert tree.tokens[path].tolist() == sequence
        assert tree.positions[path].tolist() == list(range(len(sequence)))
        prefix_of |= {node: tuple(sequence[: depth + 1]) for depth, node in enumerate(path)}
    assert len(tree.tokens) == len({tuple(s[: n + 1]) for s in sequences for n in range(len(s))})
    for key, short in prefix_of.items():
        for query, long in prefix_of.items():
            assert (key <= query < tree.subtree_ends[key]) == (long[: len(short)] == short)


CPU = torch.device("cpu")


@pytest.fixture(params=["by segment", "by branch"])
def either_path(request, monkeypatch):
    """The second is the one that GPUs take."""
    monkeypatch.setattr("truthful_trl.generation.prefix_sharing.attention.WINDOW_QUERIES", 16)
    if request.param == "by branch":
        monkeypatch.setattr(
            "truthful_trl.generation.prefix_sharing.attention._CPU_KERNEL_TAKES_FEWER_KEY_HEADS", False
        )


def tree_logits(model, sequences):
    tree = PrefixTree.build(sequences)
    logits = model(**tree_inputs(tree, model, model.device), use_cache=False).logits[0]
    return torch.cat([logits[path] for path in tree.paths])


def assert_tree_matches_rows(model, sequences):
    logits = tree_logits(model, sequences), torch.cat([model(torch.tensor([ids])).logits[0] for ids in sequences])
    torch.testing.assert_close(*logits, atol=2e-4, rtol=1e-4)
    losses = (values.log_softmax(dim=1)[:, 7].mean() for values in logits)
    gradients = (torch.autograd.grad(loss, list(model.parameters())) for loss in losses)
    torch.testing.assert_close(*gradients, atol=2e-4, rtol=1e-3)


@pytest.fixture(scope="module")
def llama():
    return random_model()


@given(SEQUENCES)
def test_a_model_gives_the_same_logits_and_gradients_on_the_tree(llama, sequences):
    assert_tree_matches_rows(llama, sequences)


def long_groups():
    generator = torch.Generator().manual_seed(0)

    def tokens(count):
        return torch.randint(3, 400, (count,), generator=generator).tolist()

    system = tokens(20)
    prompts = [system + tokens(130), system + tokens(41), tokens(5)]
    return [prompt + tokens(length) for prompt in prompts for length in (1, 9, 40)]


@pytest.mark.parametrize(
    ("model_type", "overrides"),
    [
        *((name, {}) for name in ("llama", "qwen2", "qwen3", "phi3", "olmo2", "granite", "gemma", "gpt_neox")),
        *(("mistral", {"sliding_window": window}) for window in (2, 7, 50, 4096)),
        ("qwen2", {"use_sliding_window": True, "sliding_window": 7, "max_window_layers": 1}),
        ("gemma3_text", {"sliding_window": 7, "head_dim": 8, "layer_types": ["sliding_attention", "full_attention"]}),
    ],
    ids=str,
)
def test_several_architectures(either_path, model_type, overrides):
    model = random_model(model_type, **overrides)
    assert why_model_cannot_share(model) is None
    assert_tree_matches_rows(model, long_groups())


@pytest.mark.parametrize("model_type", sorted(set(SLIDING_MODELS) - {"gemma4_text", "gpt_oss"}))  # see tests/models
def test_each_model_that_may_share_a_sliding_window(model_type):
    sizes = {"head_dim": 8, "moe_intermediate_size": 16, "num_experts": 2, "num_experts_per_tok": 2}
    window = {"sliding_window": 4, "use_sliding_window": True, "max_window_layers": 1}
    model = random_model(model_type, **sizes, **window)
    assert any(DynamicCache(config=model.config).is_sliding) and why_model_cannot_share(model) is None
    assert_tree_matches_rows(model, [[*range(3, 12), first, 7, 8] for first in (20, 21)])


def test_autocast_reaches_the_attention(either_path, llama):
    with torch.autocast("cpu", torch.bfloat16):
        logits = tree_logits(llama, long_groups())
    exact = tree_logits(llama, long_groups())
    assert logits.dtype == torch.bfloat16 and (logits - exact).norm() < 0.05 * exact.norm()


def test_a_model_with_flash_attention_shares_too(monkeypatch):
    def flash(*args, **kwargs):
        raise NotImplementedError("no flash kernel here")

    monkeypatch.setitem(AttentionInterface._global_mapping, "flash_attention_2", flash)
    model, plain = random_model(), random_model()
    model.config._attn_implementation = "flash_attention_2"
    assert why_model_cannot_share(model) is None
    torch.testing.assert_close(tree_logits(model, long_groups()), tree_logits(plain, long_groups()))
    with pytest.raises(NotImplementedError):  # other calls still reach it
        model(torch.tensor([[3, 4]]))


GROUP = [[3] * 300 + [first] * 40 for first in range(4, 12)]


def test_the_cpu_kernel_gets_no_mask_and_each_key_once(llama):
    with torch.profiler.profile(record_shapes=True) as profile:
        tree_logits(llama, GROUP)
    shapes = [event.input_shapes for event in profile.events() if "attention" in event.name]
    assert {keys[1] for _, keys, *_ in shapes} == {llama.config.num_key_value_heads}
    assert sum(keys[2] for _, keys, *_ in shapes) == llama.config.num_hidden_layers * (300 + 8 * 40)
    assert not any(any(rest) for _, _, _, *rest in shapes)


def test_a_gpu_is_asked_only_for_forms_that_its_flash_kernel_takes(llama, monkeypatch):
    calls, attend = [], torch.nn.functional.scaled_dot_product_attention

    def record(query, key, value, mask, **options):
        calls.append((key.size(1), "causal" if options["is_causal"] else mask.variant.name))
        return attend(query, key, value, **options)

    monkeypatch.setattr("truthful_trl.generation.prefix_sharing.attention._CPU_KERNEL_TAKES_FEWER_KEY_HEADS", False)
    monkeypatch.setattr(torch.nn.functional, "scaled_dot_product_attention", record)
    tree_logits(llama, GROUP)
    assert calls == [(2, "causal"), *[(2, "LOWER_RIGHT")] * 7] * 2


def test_a_model_that_computes_with_the_mask_fails_loudly(llama):
    mask = tree_inputs(PrefixTree.build([[1, 2], [1, 3]]), llama, CPU)["attention_mask"]
    with pytest.raises(RuntimeError, match="share_prompts=False"):
        torch.zeros(1, 1, 3, 3) + mask


@pytest.mark.parametrize(
    ("model_type", "overrides", "reason"),
    [
        ("gemma2", {"head_dim": 8}, "attention"),
        ("phimoe", {"sliding_window": 4}, "sliding window"),
        ("gemma3_text", {"head_dim": 8, "use_bidirectional_attention": True}, "not causal"),
        ("lfm2", {"layer_types": ["conv", "full_attention"]}, "hybrid"),
        ("llama", {"attn_implementation": "eager"}, "`eager` attention"),
        ("llama", {"rope_parameters": {"rope_type": "dynamic", "factor": 2.0, "rope_theta": 1e4}}, "position"),
        ("gpt2", {}, "position"),
        ("llama4_text", {"head_dim": 8, "intermediate_size_mlp": 32, "no_rope_layers": [0, 0]}, "position"),
        ("llama4_text", {"head_dim": 8, "intermediate_size_mlp": 32, "attn_temperature_tuning": False}, "chunked"),
    ],
)
def test_models_that_a_tree_would_change_are_named(model_type, overrides, reason):
    assert reason in why_model_cannot_share(random_model(model_type, **overrides))
