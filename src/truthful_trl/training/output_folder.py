"""A training run's folder: which files are in the way, and when they go."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from accelerate import PartialState
from transformers import TrainerCallback

from ..core.errors import CollapseError, InputError, JudgeError, first_line
from ..core.folders import RECORD_FILE, earlier_outputs, remove
from ..evaluation import thresholds
from ..evaluation.results import EVALUATION_OUTPUTS
from ..generation.models import adapter_base
from .resuming import STATE_FILE, checkpoint_to_resume, is_complete, step_of

CHECKPOINTS = "checkpoint-[0-9]*"
# Old metrics would describe a model that is gone, so they count as a training run's output too.
TRAINING_OUTPUTS = (
    CHECKPOINTS,
    "adapter_config.json",
    "adapter_model.safetensors",
    "config.json",
    "model*.safetensors",
    "model.safetensors.index.json",
    "README.md",
    "trainer_state.json",
    "training_args.bin",
    RECORD_FILE,
    thresholds.FILE_NAME,
    *EVALUATION_OUTPUTS,
)


def protect_model(name: str, folder: Path, stale: list[Path]) -> None:
    """Refuse to overwrite the model that training starts from, or the base model under its adapter."""
    for source in filter(None, (name, adapter_base(name)) if stale else ()):
        place = Path(source).resolve()
        for path in map(Path.resolve, stale):
            if place.is_relative_to(path) or (place == path.parent and path.is_file()):
                raise InputError(f"Overwriting {folder} would delete {source}, the model that training starts from.")


def start_in_folder(args: Any, model: str, overwrite: bool) -> tuple[str | None, "Start"]:
    """The checkpoint to resume from, and the callback that clears the output folder."""
    folder = Path(args.output_dir)
    checkpoint = checkpoint_to_resume(args.resume_from_checkpoint, folder)
    start = Start(_files_in_the_way(folder, checkpoint, args.resume_from_checkpoint == "auto", overwrite))
    protect_model(model, folder, start.stale)
    return checkpoint, start


def _files_in_the_way(folder: Path, checkpoint: str | None, may_resume: bool, overwrite: bool) -> list[Path]:
    """Half-written checkpoints go without asking. Anything else needs --overwrite_output_dir."""
    checkpoints = list(folder.glob(CHECKPOINTS))
    if checkpoint is not None and Path(checkpoint).resolve().parent == folder.resolve():
        # The run continues in its own folder, where later checkpoints and the metrics would belong to another model.
        later = [path for path in checkpoints if step_of(path) > step_of(Path(checkpoint))]
        broken = [path for path in later if not is_complete(path)]
        whole = [path.name for path in later if path not in broken]
        return broken + earlier_outputs(folder, [*whole, thresholds.FILE_NAME, *EVALUATION_OUTPUTS], overwrite)
    checkpoints = [path for path in checkpoints if step_of(path) >= 0]
    broken = [path for path in checkpoints if not (path / STATE_FILE).exists()]
    # A run that was killed in its first save left no result, only a card and part of a checkpoint.
    was_killed = may_resume and bool(broken) and broken == checkpoints
    patterns = [name for name in TRAINING_OUTPUTS if not (was_killed and name in (CHECKPOINTS, "README.md"))]
    return broken + earlier_outputs(folder, patterns, overwrite, ", continue with --resume_from_checkpoint true")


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
