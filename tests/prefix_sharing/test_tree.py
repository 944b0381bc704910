import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from truthful_trl.prefix_sharing.attention import BLOCK_TOKENS, tree_inputs, why_model_cannot_share
from truthful_trl.prefix_sharing.tree import PrefixTree
from truthful_trl.selfcheck import random_model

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


def assert_tree_matches_rows(model, sequences):
    tree = PrefixTree.build(sequences)
    with torch.no_grad():
        logits = model(**tree_inputs(tree, model.device), use_cache=False).logits[0]
        for sequence, path in zip(sequences, tree.paths, strict=True):
            torch.testing.assert_close(logits[path], model(torch.tensor([sequence])).logits[0], atol=2e-4, rtol=1e-4)


@pytest.fixture(scope="module")
def llama():
    return random_model()


@given(SEQUENCES)
def test_a_model_gives_the_same_logits_on_the_tree(llama, sequences):
    assert_tree_matches_rows(llama, sequences)


def long_groups():
    generator = torch.Generator().manual_seed(0)

    def tokens(count):
        return torch.randint(3, 400, (count,), generator=generator).tolist()

    system = tokens(20)
    prompts = [system + tokens(2 * BLOCK_TOKENS), system + tokens(BLOCK_TOKENS + 9), tokens(5)]
    return [prompt + tokens(length) for prompt in prompts for length in (1, 90, 100, 120, BLOCK_TOKENS + 1)]


@pytest.mark.parametrize("model_type", ["llama", "qwen2", "qwen3", "phi3", "olmo2", "granite", "gemma", "gpt_neox"])
def test_branches_longer_than_a_block_in_several_architectures(model_type):
    model = random_model(model_type)
    assert why_model_cannot_share(model) is None
    assert_tree_matches_rows(model, long_groups())


@pytest.mark.parametrize("prompt", [[3], [3, 4, 5] * 20], ids=["gathered at once", "gathered by block"])
def test_blocks_that_share_few_or_most_of_their_keys(llama, monkeypatch, prompt):
    monkeypatch.setattr("truthful_trl.prefix_sharing.attention.BLOCK_TOKENS", 8)
    assert_tree_matches_rows(llama, [[*prompt, first, 7, 8, 9] for first in range(10, 20)])


def test_mask_memory_grows_linearly_with_the_number_of_prompts():
    def mask_cells(prompts):
        sequences = [[p] * 300 + [c] * 20 for p in range(100, 100 + prompts) for c in range(8)]
        blocks = tree_inputs(PrefixTree.build(sequences), torch.device("cpu"))["attention_mask"].blocks
        return sum(block.visible.numel() for block in blocks if block.visible is not None)

    assert 0 < mask_cells(16) == 8 * mask_cells(2)


def test_a_model_that_computes_with_the_mask_fails_loudly():
    mask = tree_inputs(PrefixTree.build([[1, 2], [1, 3]]), torch.device("cpu"))["attention_mask"]
    with pytest.raises(RuntimeError, match="share_prompts=False"):
        torch.zeros(1, 1, 3, 3) + mask


@pytest.mark.parametrize(
    ("model_type", "overrides", "reason"),
    [
        ("mistral", {"sliding_window": 4}, "sliding-window"),
        ("gemma3_text", {"sliding_window": 4, "head_dim": 8}, "sliding-window"),
        ("lfm2", {"layer_types": ["conv", "full_attention"]}, "hybrid"),
        ("llama", {"attn_implementation": "eager"}, "`eager` attention"),
        ("llama", {"rope_parameters": {"rope_type": "dynamic", "factor": 2.0, "rope_theta": 1e4}}, "position"),
        ("gpt2", {}, "position"),
        ("llama4_text", {"head_dim": 8, "intermediate_size_mlp": 32, "no_rope_layers": [0, 0]}, "position"),
    ],
)
def test_models_that_a_tree_would_change_are_named(model_type, overrides, reason):
    assert reason in why_model_cannot_share(random_model(model_type, **overrides))
