import random
from itertools import pairwise, takewhile

import pytest
import torch
from peft import LoraConfig, get_peft_model
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode
from transformers import GenerationConfig
from trl.trainer.utils import disable_dropout_in_model, pad

from truthful_trl.generation.merged_lora import merged_adapters
from truthful_trl.generation.prefix_sharing.caches import PrefixCache
from truthful_trl.generation.prefix_sharing.decoding import shared_generation, why_sampling_cannot_share
from truthful_trl.generation.prefix_sharing.streams import Streams
from truthful_trl.workflows.selfcheck import random_model

RAGGED = [[5, 6, 7, 8, 9]] * 4 + [[5, 6, 10]] * 4 + [[5, 6]] * 2 + [[11]] * 2


def generate(model, prompts, scores=None, **settings):
    def keep_scores(ids, values):
        scores.append(values.clone())
        return values

    rows = [torch.tensor(prompt, device=model.device) for prompt in prompts]
    config = GenerationConfig(max_new_tokens=10, pad_token_id=0, eos_token_id=list(range(340, 400)), **settings)
    torch.manual_seed(1)
    return model.generate(
        input_ids=pad(rows, padding_side="left"),
        attention_mask=pad([torch.ones_like(row) for row in rows], padding_side="left"),
        generation_config=config,
        logits_processor=None if scores is None else [keep_scores],
    )


def assert_scores_of_transformers_loop(model, prompts=RAGGED, prefixes=None, atol=1e-4):
    expected, settings = [], {"do_sample": True, "top_k": 3, "min_new_tokens": 10}
    generate(model, prompts, expected, **settings)
    with shared_generation(model, prefixes):
        for _ in range(1 if prefixes is None else 2):  # the second round may start from the first one's keys
            generate(model, prompts, actual := [], **settings)
            torch.testing.assert_close(actual, expected, atol=atol, rtol=0)


@pytest.mark.parametrize("prompts", [RAGGED, [[5, 6, 7]] * 4, [[5]]], ids=["ragged", "unpadded", "one token"])
@pytest.mark.parametrize(
    "settings",
    [
        {"do_sample": False},
        {"do_sample": True, "top_k": 0},
        {"do_sample": True, "top_k": 2, "temperature": 0.7},
        {"do_sample": True, "top_p": 0.3, "repetition_penalty": 1.5, "min_new_tokens": 3},
    ],
    ids=str,
)
def test_the_same_seed_gives_the_tokens_of_transformers_own_loop(prompts, settings):
    model = random_model()
    expected = generate(model, prompts, **settings)
    with shared_generation(model):
        assert generate(model, prompts, **settings).tolist() == expected.tolist()
    assert "generate" not in vars(model)


def test_each_distinct_prefix_goes_through_the_model_once():
    model, seen = random_model(), []
    model.get_input_embeddings().register_forward_hook(lambda _, args, output: seen.append(args[0].numel()))
    with shared_generation(model):
        output = generate(model, RAGGED, do_sample=True, top_k=2)
    assert seen[0] == 7  # 5 6 7 8 9, 10 and 11
    continued = {
        tuple(row[:length])
        for row in output.tolist()
        for length in range(6, output.size(1))
        if all(token < 340 for token in row[5:length])
    }
    assert sum(seen[1:]) == len(continued) < output[:, 5:-1].numel()


@pytest.mark.parametrize("settings", [{"num_beams": 2}, {"cache_implementation": "static"}])
def test_settings_that_need_transformers_loop_are_named(settings):
    assert why_sampling_cannot_share(GenerationConfig(do_sample=True)) is None
    assert why_sampling_cannot_share(GenerationConfig(**settings))


def later_round(first, output, rng):
    """Cut, repeated, answered and unrelated sequences, as resampling and hints make them."""
    width, prompts = max(map(len, first)), [[12, 13]]
    for prompt, row in zip(first, output.tolist(), strict=True):
        said = list(takewhile(bool, row[width:]))
        prompts += [prompt + said[: rng.randint(0, len(said))], prompt + said + [20, 21][: rng.randint(0, 2)]]
    return rng.sample(prompts, 12)


@pytest.mark.parametrize("seed", range(4))
def test_kept_prefixes_leave_every_rounds_scores_unchanged(monkeypatch, seed):
    if seed % 2:  # as on a GPU
        monkeypatch.setattr(
            "truthful_trl.generation.prefix_sharing.attention._CPU_KERNEL_TAKES_FEWER_KEY_HEADS", False
        )
    model = random_model("mistral", sliding_window=5 if seed == 3 else None)
    prefixes, prompts, rng = PrefixCache(), RAGGED, random.Random(seed)
    for _ in range(3):
        expected, actual = [], []
        output = generate(model, prompts, expected, do_sample=True, top_k=3)
        with shared_generation(model, prefixes):
            assert generate(model, prompts, actual, do_sample=True, top_k=3).tolist() == output.tolist()
        torch.testing.assert_close(actual[0], expected[0], atol=1e-4, rtol=0)
        prompts = later_round(prompts, output, rng)


@pytest.mark.parametrize("spare", [0, 1, 4])
def test_a_cache_that_runs_out_of_room_keeps_its_past(monkeypatch, spare):
    monkeypatch.setattr("truthful_trl.generation.prefix_sharing.caches.SPARE_TOKENS", spare)
    assert_scores_of_transformers_loop(random_model())


@pytest.mark.parametrize("prompt", [[5, 6, 7, 8], [5, 6], [5], [5, 6, 9], [5, 6, 9, 10]])
def test_a_round_of_one_kept_prompt_has_the_same_scores(prompt):
    model, expected, actual = random_model(), [], []
    generate(model, [prompt] * 2, expected, do_sample=False)
    with shared_generation(model, PrefixCache()):
        generate(model, [[5, 6, 7, 8]], do_sample=False)
        generate(model, [prompt] * 2, actual, do_sample=False)
    torch.testing.assert_close(actual, expected, atol=1e-4, rtol=0)


def test_a_later_round_computes_only_what_is_new():
    model, prefixes, seen = random_model(), PrefixCache(), []
    with shared_generation(model, prefixes):
        (first,) = generate(model, [[5, 6, 7, 8]], do_sample=False, min_new_tokens=10).tolist()
        model.get_input_embeddings().register_forward_pre_hook(lambda _, args: seen.append(args[0].tolist()))
        prefixes.expects_more = False
        generate(model, [[*first, 20, 21], first[:6]], do_sample=False)
        second_round = len(seen)
        generate(model, [first], do_sample=False)
    assert seen[second_round] == [first]  # the last round kept nothing
    # The cut one's last token for its logits; the other's last, which was drawn and never computed; and the reply.
    assert seen[0] == [[first[5], first[-1], 20, 21]]


LATENT = {"kv_lora_rank": 8, "q_lora_rank": 8, "qk_rope_head_dim": 4, "qk_nope_head_dim": 4, "v_head_dim": 6}


@pytest.mark.parametrize(
    ("model_type", "overrides"),
    [
        ("mistral", {"sliding_window": 3}),
        ("gemma3_text", {"sliding_window": 7, "head_dim": 8, "layer_types": ["sliding_attention", "full_attention"]}),
        ("deepseek_v3", {**LATENT, "num_key_value_heads": 4}),
        ("diffllama", {}),
    ],
    ids=str,
)
def test_windows_and_unusual_caches_give_the_same_scores(model_type, overrides):
    assert_scores_of_transformers_loop(random_model(model_type, **overrides))


@pytest.mark.parametrize(
    ("prompts", "held"),
    [
        ([[5] * 200] * 8, 200),
        ([[5] * 200] * 8 + [[6] * 200] * 8, 400),
        ([[5] * 200 + [question] for question in range(10, 18)], 200),
    ],
    ids=["a group", "two groups", "one passage"],
)
def test_a_prompts_keys_are_held_once(monkeypatch, prompts, held):
    model, sizes, feed = random_model(), [], Streams.feed

    def measure(streams, tokens):
        sizes.append((len(streams), streams.shared[0][0][:, 0, :, 0].numel(), streams.cache.get_seq_length()))
        return feed(streams, tokens)

    monkeypatch.setattr(Streams, "feed", measure)
    with shared_generation(model):
        generate(model, prompts, do_sample=True, top_k=0, min_new_tokens=10)
    streams, shared, own = sizes[-1]
    assert (streams, shared) == (len(prompts), held) and own < 10


def test_in_bf16_large_attention_scores_lose_no_more_than_in_transformers():
    model, exact, plain, shared = random_model("qwen2"), [], [], []
    for layer in model.model.layers:
        layer.self_attn.q_proj.bias.data[3::4], layer.self_attn.k_proj.bias.data[3::4] = 20.0, 50.0
    forced = {"do_sample": False, "sequence_bias": [[[9], 1e3]]}  # so that all three read the same tokens
    generate(model, RAGGED, exact, **forced)
    generate(model.bfloat16(), RAGGED, plain, **forced)
    with shared_generation(model):
        generate(model, RAGGED, shared, **forced)
    errors = [(torch.stack(scores) - torch.stack(exact))[1:].norm() for scores in (shared, plain)]
    assert errors[0] < 1.3 * errors[1]


class Allocations(TorchDispatchMode):
    """Notes the size of each tensor that is not a view."""

    def __init__(self):
        super().__init__()
        self.sizes = []

    def __torch_dispatch__(self, func, types, args=(), kwargs=None):
        result = func(*args, **(kwargs or {}))
        if isinstance(result, torch.Tensor) and not func.is_view:
            self.sizes.append(result.numel())
        return result


@pytest.mark.parametrize("precision", ["bf16", "autocast"])
def test_a_token_makes_no_copy_of_the_shared_keys(monkeypatch, precision):
    model, feed, made = random_model(head_dim=32), Streams.feed, Allocations()

    def watched(streams, tokens):
        with made:
            return feed(streams, tokens)

    monkeypatch.setattr(Streams, "feed", watched)
    with shared_generation(model), torch.autocast("cpu", enabled=precision == "autocast"):
        generate(model.bfloat16() if precision == "bf16" else model, [[5] * 300] * 2, do_sample=True, min_new_tokens=3)
    assert 0 < max(made.sizes) < 300 * 2 * 32


class HostReads(TorchFunctionMode):
    """Counts the calls that would wait for a GPU."""

    count = 0

    def __torch_function__(self, func, types, args=(), kwargs=None):
        name = getattr(func, "__name__", "")
        is_masked = name == "__getitem__" and getattr(args[1], "dtype", None) == torch.bool
        waits = "tolist item cpu numpy nonzero unique equal __bool__ __int__ __float__ __index__".split()
        self.count += name in waits or is_masked
        return func(*args, **(kwargs or {}))


def test_a_token_waits_for_the_device_once():
    model, counts, reads = random_model(), [], HostReads()
    model.register_forward_hook(lambda *_: counts.append(reads.count))
    with shared_generation(model, PrefixCache()), reads:
        generate(model, RAGGED, do_sample=True, top_k=3)
    assert len(counts) > 5 and {after - before for before, after in pairwise(counts[1:])} == {1}


@pytest.mark.parametrize(("options", "merges"), [({}, True), ({"use_dora": True}, False)], ids=["lora", "dora"])
def test_merged_adapters_give_the_same_scores_and_leave_the_model_as_it_was(options, merges):
    base = random_model("qwen2", hidden_size=128, intermediate_size=128, initializer_range=0.05)
    model = get_peft_model(base, LoraConfig(target_modules="all-linear", init_lora_weights=False, **options))
    before, expected, actual, calls = {name: p.clone() for name, p in model.named_parameters()}, [], [], []
    generate(model, RAGGED, expected, do_sample=True, top_k=3, min_new_tokens=10)
    base.model.layers[0].mlp.up_proj.lora_B["default"].register_forward_hook(lambda *_: calls.append(1))
    with shared_generation(model):
        generate(model, RAGGED, actual, do_sample=True, top_k=3, min_new_tokens=10)
    torch.testing.assert_close(actual, expected, atol=1e-4, rtol=0)
    assert (not calls) == merges and not any("forward" in vars(module) for module in base.modules())
    assert all(torch.equal(parameter, before[name]) for name, parameter in model.named_parameters())


@pytest.mark.parametrize(("is_disabled", "merges"), [(False, False), (True, True)])
def test_an_adapter_with_dropout_is_merged_once_trl_has_disabled_that(is_disabled, merges):
    model = get_peft_model(random_model(), LoraConfig(target_modules=["up_proj"], lora_dropout=0.05)).train()
    if is_disabled:
        disable_dropout_in_model(model)
    with merged_adapters(model):
        assert any("forward" in vars(module) for module in model.modules()) == merges
