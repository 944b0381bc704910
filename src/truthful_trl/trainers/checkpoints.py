"""Tell a whole checkpoint from one that a kill cut short."""

import json
import logging
import re
import zipfile
from pathlib import Path

from safetensors import SafetensorError, safe_open
from transformers import TrainerControl, TrainingArguments

from ..errors import InputError

logger = logging.getLogger(__name__)

# transformers writes this last, and our trainers hold it back until every rank has written its part.
STATE_FILE = "trainer_state.json"
_WEIGHTS = ("*.safetensors", "pytorch_model*", "global_step*")
_OPTIMIZER = ("optimizer*", "global_step*")


def step_of(checkpoint: Path) -> int:
    return int(found[1]) if (found := re.fullmatch(r"checkpoint-(\d+)", checkpoint.name)) else -1


def is_whole(checkpoint: Path) -> bool:
    def has(*patterns: str) -> bool:
        return any(any(checkpoint.glob(pattern)) for pattern in patterns)

    try:
        json.loads((checkpoint / STATE_FILE).read_bytes())
        for path in checkpoint.glob("*.safetensors"):
            safe_open(path, "pt")
    except (OSError, ValueError, SafetensorError):
        return False
    return (
        has(*_WEIGHTS)
        and (has(*_OPTIMIZER) or not has("scheduler.pt"))  # `save_only_model` saves neither
        and not has("checkpoint-is-incomplete.txt")  # of `enable_jit_checkpoint`
        and all(map(zipfile.is_zipfile, checkpoint.glob("*.pt*")))
    )


def checkpoint_to_resume(wanted: str | Path | bool | None, folder: Path) -> str | None:
    """A path; true, for the last whole one in `folder`; or "auto", for that or else a fresh start."""
    if wanted is None or (word := str(wanted).lower()) == "false":
        return None
    if word not in ("true", "auto"):
        if not is_whole(Path(str(wanted))):
            raise InputError(f"Cannot resume from {wanted}: it is not a whole checkpoint folder.")
        return str(wanted)
    for checkpoint in sorted((path for path in folder.glob("checkpoint-*") if step_of(path) >= 0), key=step_of)[::-1]:
        if is_whole(checkpoint):
            return str(checkpoint)
        logger.warning(f"{checkpoint} was not written to its end, and is passed over.")
    if word == "true":
        raise InputError(f"{folder} holds no checkpoint to resume from.")
    return None


def stop_and_save(args: TrainingArguments, control: TrainerControl) -> None:
    control.should_save = control.should_training_stop = True
    if args.save_total_limit == 1 and args.metric_for_best_model is not None:
        args.save_total_limit = 2  # or transformers would end by deleting all but the best checkpoint
