"""From flags to a trainer, for `train` and `preflight`."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from accelerate import PartialState
from transformers import Trainer, TrainerCallback
from trl import ModelConfig, get_peft_config, get_quantization_config

from ..errors import CollapseError, InputError, JudgeError, first_line
from ..settings import check_range
from .output import remove


class Start(TrainerCallback):
    """Notes when set-up is over, and removes an earlier run's files only once the new run has made a step."""

    def __init__(self, stale: list[Path]) -> None:
        self.stale = stale
        self.has_begun = self.has_stepped = False

    def on_step_begin(self, *args: Any, **kwargs: Any) -> None:
        self.has_begun = True

    def on_step_end(self, args: Any, *others: Any, **kwargs: Any) -> None:
        if not self.has_stepped:
            self.has_stepped = True
            if args.should_save:
                remove(self.stale)
            PartialState().wait_for_everyone()  # no rank may write a checkpoint while the old ones are being removed


@contextmanager
def refusals_explained(start: Start) -> Iterator[None]:
    """What TRL, PEFT and transformers refuse. Later errors are no user's mistake, and keep their traceback."""
    try:
        yield
    except (InputError, JudgeError, CollapseError):
        raise
    except (ValueError, KeyError, OSError, ImportError, RuntimeError) as error:
        if start.has_begun and "metric_for_best_model" not in str(error):
            raise
        raise InputError(f"Cannot train with these settings: {first_line(error)}") from error


def model_name(model: ModelConfig) -> str:
    if model.model_name_or_path is None:
        raise InputError("--model_name_or_path is required.")
    return model.model_name_or_path


def build_trainer(trainer_class: Any, args: Any, model: ModelConfig, **options: Any) -> Trainer:
    check_range("lora_r", model.lora_r, at_least=1)
    check_range("lora_dropout", model.lora_dropout, at_least=0, below=1)
    loading = {
        "revision": model.model_revision,
        "attn_implementation": model.attn_implementation,
        "dtype": model.dtype,
    }
    args.model_init_kwargs = loading | (args.model_init_kwargs or {})
    return trainer_class(
        model_name(model),
        args=args,
        peft_config=get_peft_config(model),
        quantization_config=get_quantization_config(model),
        **options,
    )


@contextmanager
def ranks_released() -> Iterator[None]:
    """Ends the process group after work whose objects are all out of scope by then."""
    yield
    # The trainer must go first. If DDP drops the last reference to a process group, it waits for the group's threads
    # while holding the GIL, which one of them may need.
    gc.collect()
    PartialState().destroy_process_group()
