"""Trials on the user's hardware. Each trains a random model, and says what it saw or raises `CheckFailed`."""

import inspect
import zlib
from collections.abc import Sequence
from contextlib import redirect_stdout
from io import StringIO
from pathlib import Path
from statistics import median
from typing import Any

import torch
from accelerate.utils import patch_environment
from datasets import Dataset
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers
from transformers import AutoConfig, AutoModelForCausalLM, PreTrainedModel, PreTrainedTokenizerFast

from ..core.registry import DEFAULT_METHOD, method_spec
from ..data.demo import demo_rows
from ..judges import Claims

CHAT_TEMPLATE = (
    "{% for m in messages %}<|start|>{{ m.role }}\n{{ m.content }}<|end|>{% endfor %}"
    "{% if add_generation_prompt %}<|start|>assistant\n{% endif %}"
)
_SIZES: dict[str, Any] = {
    "hidden_size": 256,
    "intermediate_size": 512,
    "num_hidden_layers": 4,
    "initializer_range": 0.05,
}
# Of the update's size. In bf16, the two paths round differently.
_MAX_DIFFERENCE = {"fp32": 1e-3, "bf16": 5e-2}


def tiny_tokenizer() -> PreTrainedTokenizerFast:
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    text = [f"{row['context']} {row['question']} I don't know" for row in demo_rows("train", 200, 0)]
    trainer = trainers.BpeTrainer(
        vocab_size=400,
        special_tokens=["<|pad|>", "<|end|>", "<|start|>"],
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    tokenizer.train_from_iterator(text, trainer)
    return PreTrainedTokenizerFast(
        tokenizer_object=tokenizer, pad_token="<|pad|>", eos_token="<|end|>", chat_template=CHAT_TEMPLATE
    )


def random_model(model_type: str = "llama", **overrides: Any) -> PreTrainedModel:
    sizes = {
        "vocab_size": 400,
        "hidden_size": 32,
        "intermediate_size": 64,
        "num_hidden_layers": 2,
        "num_attention_heads": 4,
        "num_key_value_heads": 2,
        "max_position_embeddings": 2048,
        "initializer_range": 0.2,  # large enough that attention patterns matter
        "pad_token_id": 0,
        "eos_token_id": 1,
        "bos_token_id": 2,
    }
    torch.manual_seed(0)
    return AutoModelForCausalLM.from_config(AutoConfig.for_model(model_type, **(sizes | overrides))).eval()


class CheckFailed(Exception):
    pass


def save_random_model(folder: Path) -> str:
    random_model(**_SIZES).save_pretrained(folder)
    tiny_tokenizer().save_pretrained(folder)
    return str(folder)


def _arbitrary_reward(completion_ids: Sequence[list[int]], **columns: Any) -> list[float]:
    """A random model is always wrong, which by itself gives no gradient."""
    return [sum(ids) % 7 / 7 for ids in completion_ids]


def _arbitrary_verifier(batch: Sequence[Claims]) -> list[list[float]]:
    return [[zlib.crc32(text.encode(errors="replace")) % 2 for text in claims.sentences] for claims in batch]


def _trainer(method: str, model: str, folder: Path, passages: int = 1, **settings: Any) -> Any:
    spec = method_spec(method)
    rows = [
        {**row, "context": " ".join([row["context"]] * passages), **spec.check_columns}
        for row in demo_rows("train", 256, 0)
    ]
    takes_verifier = "verifier" in inspect.signature(spec.trainer_class).parameters
    options = {"verifier": _arbitrary_verifier} if takes_verifier else {}
    defaults = {"max_steps": 3, "num_generations": 8, "per_device_train_batch_size": 8, "max_completion_length": 16}
    quiet = {"save_strategy": "no", "report_to": "none", "disable_tqdm": True, "show_samples_steps": 0}
    config = spec.trainer_class.config_class(
        output_dir=str(folder), learning_rate=1e-3, **quiet, **{**defaults, **spec.check_settings, **settings}
    )
    return spec.trainer_class(model, _arbitrary_reward, config, Dataset.from_list(rows), **options)


def _train(trainer: Any) -> list[dict[str, Any]]:
    with redirect_stdout(StringIO()):
        trainer.train()
    return [log for log in trainer.state.log_history if "step_time" in log]


def check_training(method: str, model: str, folder: Path, use_vllm: bool) -> str:
    vllm: dict[str, Any] = (
        {"use_vllm": True, "vllm_mode": "colocate", "vllm_max_model_length": 1024} if use_vllm else {}
    )
    norms = torch.tensor([log["grad_norm"] for log in _train(_trainer(method, model, folder, **vllm))])
    if not (norms.isfinite().all() and norms.any()):
        raise CheckFailed(f"the gradients' norms were {norms.tolist()}")
    return f"{len(norms)} steps with finite gradients"


def _same_completions(prompt_ids: list[list[int]], *args: Any) -> tuple[list[list[int]], None, None]:
    """In place of sampling, since rounding to bf16 changes a token now and then."""
    return [[3 + (row * place) % 300 for place in range(8 + row)] for row in range(len(prompt_ids))], None, None


@patch_environment(ACCELERATE_MIXED_PRECISION="no")  # a launcher's setting outranks `bf16=False`
def check_sharing(model: str, folder: Path, precision: str = "fp32") -> str:
    """With plain SGD, equal updates mean equal gradients. Only in bf16 does a GPU use its flash kernel."""
    exact: dict[str, Any] = {
        "bf16": False,
        "tf32": None,
        "optim": "sgd",
        "max_grad_norm": 0.0,
        "lr_scheduler_type": "constant",
        "passages": 40,
        "max_prompt_length": 500,
    }
    if is_rounded := precision == "bf16":  # which most CPUs emulate slowly
        exact |= {"max_steps": 1, "max_prompt_length": 128, "activation_checkpointing": False}
    updates = []
    seconds = []
    for shares in (True, False):
        trainer = _trainer(DEFAULT_METHOD, model, folder, share_prompts=shares, **exact)
        if trainer.is_fsdp_enabled or trainer.is_deepspeed_enabled:
            return "not compared, since the weights are sharded"
        if trainer.sharing.scoring != shares:
            raise CheckFailed("the trainer fell back to TRL's path")
        if is_rounded:
            trainer._generate_single_turn = _same_completions
            trainer.compute_loss = torch.autocast(trainer.args.device.type, torch.bfloat16)(trainer.compute_loss)
        before = _weights(trainer)
        seconds.append(median(log["step_time"] for log in _train(trainer)))
        updates.append(_weights(trainer) - before)
    difference = ((updates[0] - updates[1]).norm() / updates[1].norm()).item()
    limit = _MAX_DIFFERENCE[precision]
    found = f"updates differ by {difference:.1e} of their size, and may by {limit:g}"
    if not difference < limit:
        raise CheckFailed(f"the {found}; train with --share_prompts false")
    return f"{found}; a step takes {seconds[0]:.2f} s, against {seconds[1]:.2f} s unshared"


def _weights(trainer: Any) -> torch.Tensor:
    return torch.cat([parameter.detach().flatten().cpu() for parameter in trainer.model.parameters()])
