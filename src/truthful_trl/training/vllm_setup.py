"""What TRL leaves open when it samples with vLLM."""

import math
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from typing import Any
from unittest.mock import patch

import torch
from accelerate.utils import broadcast_object_list, gather_object
from trl import GRPOTrainer
from trl.generation import vllm_generation

from ..core.errors import InputError
from .config import DTYPE_OF_MIXED_PRECISION


def engine_dtype(model: Any, args: Any) -> AbstractContextManager[Any]:
    """Have a colocated engine compute in the policy's dtype. TRL lets it take the checkpoint's."""
    if not (args.use_vllm and hasattr(vllm_generation, "LLM")):
        return nullcontext()
    loaded = (args.model_init_kwargs or {}).get("dtype") or "float32" if isinstance(model, str) else model.dtype
    dtype = DTYPE_OF_MIXED_PRECISION.get(args.mixed_precision, str(loaded).removeprefix("torch."))
    return patch.object(vllm_generation, "LLM", partial(vllm_generation.LLM, dtype=dtype))


def check_backend(trainer: Any, rolls_out: bool) -> None:
    """Once TRL has reached vLLM, and before the first step."""
    backend = trainer.vllm_generation
    truncates = trainer.top_p < 1 or trainer.top_k or trainer.min_p
    if rolls_out and trainer.vllm_importance_sampling_correction and truncates and not backend.return_sampling_mask:
        raise InputError(
            "With `top_p`, `top_k` or `min_p`, the importance ratio is biased unless vLLM returns each token's "
            "candidates. Use vLLM 0.28 or newer and start a server with --return-sampling-mask, or unset them."
        )
    if backend.mode == "server":
        served = backend.vllm_client.get_server_info()["model_config"] if trainer.accelerator.is_main_process else {}
        if window := broadcast_object_list([served.get("max_model_len")])[0]:
            trainer.vllm_window = min(window, trainer.vllm_window or window)
            trainer.prompts.fit_vllm(trainer.vllm_window, trainer.max_completion_length, is_served=True)


def greedy_vllm(backend: Any) -> AbstractContextManager[Any]:
    """With sampling masks on, which a server may have in any case, vLLM refuses a temperature of 0."""
    may_have_masks = backend.return_sampling_mask or backend.mode == "server"
    greedy: dict[str, Any] = {"temperature": 1.0, "top_k": 1} if may_have_masks else {"temperature": 0.0}
    others = {name: value for name, value in backend.generation_kwargs.items() if name not in greedy}
    return patch.multiple(backend, **greedy, generation_kwargs=others, return_sampling_mask=False)


def log_mismatch(
    trainer: GRPOTrainer, gaps: torch.Tensor, mask: torch.Tensor, metrics: dict[str, list[float]]
) -> None:
    """Correct TRL's logs of the gaps to vLLM's log-probs, which count a skipped row as a ratio of 1 or of 0."""
    mode = trainer.vllm_importance_sampling_mode
    known = gaps.nan_to_num(0.0) * mask
    raw = (known.sum(dim=1)[mask.any(dim=1)] if mode.startswith("sequence") else known[mask.bool()]).exp()
    low = trainer.vllm_importance_sampling_clip_min
    high = trainer.vllm_importance_sampling_clip_max
    clipped = raw.clamp(low or 0, math.inf if high is None else high)
    series = {
        "sampling_logp_difference": gaps[mask.bool() & ~gaps.isnan()].abs(),
        "raw_importance_sampling_ratio": raw,
        "importance_sampling_ratio": clipped if mode.endswith("truncate") else raw.masked_fill(clipped != raw, 0.0),
        "frac_modified_importance_sampling_ratio": (clipped != raw).float(),
    }
    summaries = {
        name: [len(values), *torch.stack([values.sum(), *values.aminmax()]).tolist()]
        for name, values in series.items()
        if len(values)
    }
    of_ranks = gather_object([summaries])
    for name in series:
        parts = [rank[name] for rank in of_ranks if name in rank] or [[1, math.nan, math.nan, math.nan]]
        counts, sums, lows, highs = zip(*parts, strict=True)
        mean = sum(sums) / sum(counts)
        for suffix, value in (("", mean), ("/mean", mean), ("/min", min(lows)), ("/max", max(highs))):
            if metrics.get(key := f"sampling/{name}{suffix}"):
                metrics[key][-1] = value
