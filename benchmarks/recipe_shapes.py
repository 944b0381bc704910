"""One micro-batch of each GPU recipe, shared and as stock TRL computes it, on a random model of the recipe's size.

python benchmarks/recipe_shapes.py

Weights are bf16 and there is no optimizer, so memory is that of weights, gradients and activations. With no GPU, the
models are tiny and in fp32, and lengths are divided by 128.
"""

import argparse
import gc
import sys
import time
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext, suppress
from functools import partial
from pathlib import Path
from typing import Any

import torch
import yaml
from machine import describe_machine
from tables import table
from transformers import AutoConfig, AutoModelForCausalLM, GenerationConfig
from trl.trainer.utils import add_fused_lm_head

from truthful_trl.evaluation.results import write_json_lines
from truthful_trl.generation.prefix_sharing.decoding import shared_generation
from truthful_trl.generation.prefix_sharing.forward import TreeForward

SIZES = "hidden_size intermediate_size num_hidden_layers num_attention_heads num_key_value_heads head_dim vocab_size"
# By the end of a recipe's name.
MODELS = {
    "qwen3-0.6b": ("qwen3", 1024, 3072, 28, 16, 8, 128, 151936),
    "qwen-1.5b": ("qwen2", 1536, 8960, 28, 12, 2, 128, 151936),
    "qwen3-1.7b": ("qwen3", 2048, 6144, 28, 16, 8, 128, 151936),
    "qwen3-4b": ("qwen3", 2560, 9728, 36, 32, 8, 128, 151936),
    "qwen3.5-4b": ("qwen3_5_text", 2560, 9216, 32, 16, 4, 256, 248320),
    "qwen2.5-7b": ("qwen2", 3584, 18944, 28, 28, 4, 128, 152064),
    "8b": ("llama", 4096, 14336, 32, 32, 8, 128, 128256),
}
TINY = (64, 128, 2, 4, 2, 16, 400)
SAMPLED_TOKENS = 16
ON_GPU = torch.cuda.is_available()
DEVICE, DTYPE = ("cuda", torch.bfloat16) if ON_GPU else ("cpu", torch.float32)


def random_model(recipe: str, dtype: torch.dtype, is_prepared: bool = True, **overrides: int) -> Any:
    """Unless `is_prepared` is false, it is as a trainer would have made it."""
    kind, *sizes = next(model for name, model in MODELS.items() if recipe.endswith(name))
    values = dict(zip(SIZES.split(), sizes if ON_GPU else TINY, strict=True)) | overrides
    if kind == "qwen3_5_text":  # every fourth layer has full attention, and even the smallest model needs one
        values |= {"full_attention_interval": min(values["num_hidden_layers"], 4)}
        values |= {} if ON_GPU else {"linear_key_head_dim": 8, "linear_value_head_dim": 8}
    with torch.device(DEVICE):
        config = AutoConfig.for_model(kind, max_position_embeddings=65536, **values)
        model = AutoModelForCausalLM.from_config(config, dtype=dtype)
    if is_prepared:
        add_fused_lm_head(model)
        model.activation_checkpointing_enable({"use_reentrant": False})
    return model


def batch(prompt: int, rows: int, completion: int) -> dict[str, torch.Tensor]:
    ids = torch.randint(3, 400, (rows, prompt + completion), device=DEVICE)
    ids[:, :prompt] = ids[:1, :prompt].clone()
    labels = ids.masked_fill(torch.arange(ids.size(1), device=DEVICE) < prompt, -100)
    return {"input_ids": ids, "attention_mask": torch.ones_like(ids), "labels": labels}


def train_pass(model: Any, inputs: dict[str, torch.Tensor], shares: bool, autocasts: bool = False) -> None:
    model.train().zero_grad()
    with torch.autocast(DEVICE, torch.bfloat16, enabled=autocasts):
        log_probs = (TreeForward(model) if shares else model)(**inputs, fused_lm_head=True).log_probs
    log_probs.mean().backward()


def sample(model: Any, prompts: torch.Tensor, shares: bool, tokens: int = SAMPLED_TOKENS) -> None:
    lengths = {"min_new_tokens": tokens, "max_new_tokens": tokens}
    config = GenerationConfig(do_sample=True, pad_token_id=0, eos_token_id=1, **lengths)
    with shared_generation(model) if shares else nullcontext():
        model.eval().generate(input_ids=prompts, attention_mask=torch.ones_like(prompts), generation_config=config)


def _is_kernel(event: Any) -> bool:
    return event is not None and event.name.startswith("aten::_") and "attention" in event.name


def compare(recipe: Path) -> dict[str, Any]:
    """On two layers, the distance of each gradient from stock TRL's in fp32, as a share of that gradient's norm."""
    model, inputs = random_model(recipe.stem, torch.float32, num_hidden_layers=2), batch(300, 4, 100)

    def gradient(shares: bool, autocasts: bool) -> torch.Tensor:
        train_pass(model, inputs, shares, autocasts)
        return torch.cat([parameter.grad.flatten() for parameter in model.model.layers.parameters()])

    exact, others = gradient(False, False), {"fp32": (True, False), "bf16": (True, True), "stock_bf16": (False, True)}
    errors = {name: ((gradient(*how) - exact).norm() / exact.norm()).item() for name, how in others.items()}
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CPU]) as profile:
        gradient(True, True)
    calls = (event for event in profile.events() if _is_kernel(event) and not _is_kernel(event.cpu_parent))
    kernels = Counter(event.name.removeprefix("aten::_") for event in calls if "backward" not in event.name)
    return {"gradient_error": errors, "kernels": dict(kernels)}


def cost(work: Callable[[], object]) -> dict[str, float | None] | None:
    """`None` if memory runs out."""
    gc.collect()  # or the peak would count earlier models
    if ON_GPU:
        torch.cuda.empty_cache()
        torch.cuda.reset_peak_memory_stats()
        torch.cuda.synchronize()
    started = time.perf_counter()
    with suppress(torch.OutOfMemoryError):
        work()
        if ON_GPU:
            torch.cuda.synchronize()
        peak = torch.cuda.max_memory_allocated() / 1e9 if ON_GPU else None
        return {"seconds": time.perf_counter() - started, "peak_gb": peak}
    return None


def measure(recipe: Path, values: dict[str, Any]) -> dict[str, Any]:
    prompt, window = (
        values[name] // (1 if ON_GPU else 128) for name in ("max_prompt_length", "vllm_max_model_length")
    )
    completion = window - prompt  # of all a row's turns
    rows = values["per_device_train_batch_size"]
    record = {"recipe": f"{recipe.parent.name}/{recipe.stem}", "shape": [prompt, rows, completion], **compare(recipe)}
    model, inputs, small = random_model(recipe.stem, DTYPE), batch(prompt, rows, completion), batch(64, rows, 16)
    for name, shares in (("ours", True), ("stock", False)):
        train_pass(model, small, shares)  # which pays for the first calls
        sample(model, small["input_ids"][:, :64], shares)
        record[f"train_{name}"] = cost(partial(train_pass, model, inputs, shares))
        model.zero_grad()
        record[f"sample_{name}"] = cost(partial(sample, model, inputs["input_ids"][:, :prompt], shares))
    return record


def faults(record: dict[str, Any]) -> list[str]:
    errors, kernels = record["gradient_error"], record["kernels"]
    checks = {
        "the fp32 gradient is not stock TRL's": errors["fp32"] < 1e-3,
        "the bf16 gradient is further from fp32 than stock TRL's is": errors["bf16"] < 2 * errors["stock_bf16"],
        "an attention call did not take a flash kernel": kernels and all("flash" in name for name in kernels),
        "memory ran out": record["train_ours"] and record["sample_ours"],
    }
    return [f"{record['recipe']}: {fault}" for fault, holds in checks.items() if not holds]


def cost_cell(measured: Mapping[str, Any] | None) -> str:
    if measured is None:
        return "out of memory"
    memory = f", {measured['peak_gb']:.1f} GB" if measured["peak_gb"] else ""
    return f"{measured['seconds']:.2f} s{memory}"


def shape_table(records: Sequence[Mapping[str, Any]]) -> str:
    header = ["Recipe", "Prompt x rows x completion", "Gradient error: fp32 / bf16 / stock's bf16"]
    header += [f"{work}, {name}" for work in ("Training", f"{SAMPLED_TOKENS} tokens") for name in ("stock", "ours")]
    rows = [
        [
            f"`{record['recipe']}`",
            " x ".join(f"{size:,}" for size in record["shape"]),
            " / ".join(f"{error:.0e}" for error in record["gradient_error"].values()),
            *(cost_cell(record[f"{work}_{name}"]) for work in ("train", "sample") for name in ("stock", "ours")),
        ]
        for record in records
    ]
    return table(header, rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--output", type=Path, default=Path("runs/recipe_shapes.jsonl"), help="The raw results.")
    output, records = parser.parse_args().output, []
    torch.manual_seed(0)
    print(shape_table([]))
    for recipe in sorted(Path(__file__).parents[1].glob("recipes/*/*.yaml")):
        if (values := yaml.safe_load(recipe.read_text(encoding="utf-8"))).get("use_vllm"):
            records.append({"format_version": 1, **measure(recipe, values), "machine": describe_machine()})
            write_json_lines(output, records)
            print(shape_table(records).splitlines()[-1])
    sys.exit("\n".join(fault for record in records for fault in faults(record)) or None)


if __name__ == "__main__":
    main()
