"""A saved model in vLLM's offline engine."""

import random
import re
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from huggingface_hub import snapshot_download
from peft import LoraConfig, PeftConfig

from ..core.errors import InputError
from ..core.ranks import has_other_ranks
from .merging import save_merged
from .models import adapter_config, checked_base, load_tokenizer_and_config, pick_device

_LORA_RANKS = (8, 16, 32, 64, 128, 256, 320, 512)  # the limits that vLLM takes
# The settings that a plain LoRA adapter may change. vLLM refuses or ignores the others.
_PLAIN_LORA = set(
    "r lora_alpha lora_dropout use_rslora target_modules exclude_modules layers_to_transform layers_pattern "
    "task_type inference_mode base_model_name_or_path revision auto_mapping peft_version".split()
)


class Generated(NamedTuple):
    ids: list[int]
    logprobs: list[float] | None


class VLLMEngine:
    def __init__(self, name: str, settings: Any) -> None:
        if has_other_ranks():
            raise InputError("`use_vllm` runs in one process. For several GPUs, set `vllm_tensor_parallel_size`.")
        try:
            import vllm
            from vllm.lora.request import LoRARequest
        except ImportError as error:
            raise InputError("`use_vllm` needs vLLM, which this package's extra `vllm` installs.") from error
        revision = settings.model_revision
        self.adapter = None
        options = {"model": name, "revision": revision}
        if config := adapter_config(name, revision):
            folder = name if Path(name).is_dir() else snapshot_download(name, revision=revision)
            if _is_plain_lora(config):
                base = config.base_model_name_or_path
                checked_base(folder, base)
                self.adapter = LoRARequest("adapter", 1, folder)
                limit = next(limit for limit in _LORA_RANKS if limit >= config.r)
                options = {"model": base, "revision": config.revision, "enable_lora": True, "max_lora_rank": limit}
            else:
                self._merged = TemporaryDirectory()
                options = {"model": _save_merged(folder, self._merged.name, settings.trust_remote_code)}
        if settings.max_prompt_length is not None:  # a model's whole window may not fit in memory
            options["max_model_len"] = settings.max_prompt_length + settings.max_completion_length
        self.max_tokens = settings.max_completion_length
        self.sampling_params = vllm.SamplingParams
        state = random.getstate()  # which an engine reseeds as it starts
        self.engine = vllm.LLM(
            **options,
            dtype=settings.dtype_on(pick_device()),
            trust_remote_code=settings.trust_remote_code,
            tensor_parallel_size=settings.vllm_tensor_parallel_size,
            gpu_memory_utilization=settings.vllm_gpu_memory_utilization,
        )
        random.setstate(state)

    def generate(
        self, encoded: list[list[int]], stops: list[int], sampling: tuple[float, float] | None, with_logprobs: bool
    ) -> list[Generated]:
        temperature, top_p = sampling or (0.0, 1.0)
        options = {"max_tokens": self.max_tokens, "temperature": temperature, "top_p": top_p, "stop_token_ids": stops}
        if with_logprobs:
            options["logprobs"] = 0
        # The engine has a random state of its own, which `set_seed` does not reach.
        params = [self.sampling_params(**options, seed=sampling and random.getrandbits(31)) for _ in encoded]
        prompts = [{"prompt_token_ids": ids} for ids in encoded]
        outputs = self.engine.generate(prompts, params, lora_request=self.adapter, use_tqdm=False)
        return [_generated(output.outputs[0], with_logprobs) for output in outputs]


def _generated(output: Any, with_logprobs: bool) -> Generated:
    ids = list(output.token_ids)
    if not with_logprobs:
        return Generated(ids, None)
    return Generated(ids, [step[id_].logprob for id_, step in zip(ids, output.logprobs, strict=True)])


def _is_plain_lora(config: PeftConfig) -> bool:
    if type(config) is not LoraConfig or config.r > _LORA_RANKS[-1]:
        return False
    defaults = LoraConfig().to_dict()
    changed = {name for name, value in config.to_dict().items() if value != defaults[name]}
    adapts_vocabulary = re.search("embed|lm_head", str(config.target_modules))
    return changed <= _PLAIN_LORA and not adapts_vocabulary


def _save_merged(adapter: str, folder: str, trust_remote_code: bool) -> str:
    save_merged(adapter, Path(folder), "auto", trust_remote_code)
    load_tokenizer_and_config(adapter, None, trust_remote_code)[0].save_pretrained(folder)
    return folder
