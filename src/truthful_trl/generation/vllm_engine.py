"""A saved model in vLLM's offline engine."""

import os
from pathlib import Path
from typing import Any

from huggingface_hub import snapshot_download
from peft import PeftConfig

from ..errors import InputError
from ..models import adapter_base

_LORA_RANKS = (8, 16, 32, 64, 128, 256, 320, 512)  # the limits that vLLM takes


class VLLMEngine:
    def __init__(self, name: str, settings: Any) -> None:
        if int(os.environ.get("WORLD_SIZE", 1)) > 1:
            raise InputError("`use_vllm` runs in one process. For several GPUs, set `vllm_tensor_parallel_size`.")
        try:
            import vllm
            from vllm.lora.request import LoRARequest
        except ImportError as error:
            raise InputError("`use_vllm` needs vLLM, which this package's extra `vllm` installs.") from error
        revision = settings.model_revision
        self.adapter, options = None, {"model": name, "revision": revision}
        if base := adapter_base(name, revision):
            folder = name if Path(name).is_dir() else snapshot_download(name, revision=revision)
            rank = PeftConfig.from_pretrained(folder).r
            self.adapter = LoRARequest("adapter", 1, folder)
            limit = next((limit for limit in _LORA_RANKS if limit >= rank), rank)
            options = {"model": base, "enable_lora": True, "max_lora_rank": limit}
        if settings.max_prompt_length is not None:  # a model's whole window may not fit in memory
            options["max_model_len"] = settings.max_prompt_length + settings.max_completion_length
        self.max_tokens = settings.max_completion_length
        self.sampling_params = vllm.SamplingParams
        self.engine = vllm.LLM(
            **options,
            dtype=settings.dtype or "auto",
            trust_remote_code=settings.trust_remote_code,
            tensor_parallel_size=settings.vllm_tensor_parallel_size,
            gpu_memory_utilization=settings.vllm_gpu_memory_utilization,
        )

    def generate(
        self, encoded: list[list[int]], stops: list[int], sampling: tuple[float, float] | None
    ) -> list[list[int]]:
        temperature, top_p = sampling or (0.0, 1.0)
        params = self.sampling_params(
            max_tokens=self.max_tokens, temperature=temperature, top_p=top_p, stop_token_ids=stops
        )
        prompts = [{"prompt_token_ids": ids} for ids in encoded]
        outputs = self.engine.generate(prompts, params, lora_request=self.adapter, use_tqdm=False)
        return [list(output.outputs[0].token_ids) for output in outputs]
