"""`train`: the warm start, or a method."""

import gc
from pathlib import Path
from typing import Any

from accelerate import PartialState
from transformers import Trainer, TrainerCallback
from transformers.trainer_utils import get_last_checkpoint
from trl import ModelConfig, get_peft_config, get_quantization_config

from ..data.loading import guess_method
from ..errors import InputError, JudgeError, check_range, first_line
from ..evaluation.results import RESULT_FILES
from ..trainers.faithrl_config import FaithRLConfig
from ..trainers.faithrl_trainer import FaithRLTrainer
from ..trainers.rubric_config import RubricConfig
from ..trainers.rubric_trainer import RubricTrainer
from ..trainers.sopo_config import SOPOConfig
from ..trainers.sopo_trainer import SOPOTrainer
from ..trainers.truthrl_config import TruthRLConfig
from ..trainers.truthrl_trainer import TruthRLTrainer
from ..trainers.warm_start import WarmStartConfig, WarmStartTrainer
from .data_arguments import DataArguments
from .output import TRAINING_OUTPUTS, OverwriteArguments, earlier_outputs, protect_model, remove
from .parser import parse

METHODS: dict[str, tuple[type, type]] = {
    "sft": (WarmStartConfig, WarmStartTrainer),
    "truthrl": (TruthRLConfig, TruthRLTrainer),
    "faithrl": (FaithRLConfig, FaithRLTrainer),
    "rubric": (RubricConfig, RubricTrainer),
    "sopo": (SOPOConfig, SOPOTrainer),
}


class _Start(TrainerCallback):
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


def run(method: str, argv: list[str]) -> None:
    _train(method, argv)
    # The trainer must go first. If DDP drops the last reference to a process group, it waits for the group's threads
    # while holding the GIL, which one of them may need.
    gc.collect()
    PartialState().destroy_process_group()


def _train(method: str, argv: list[str]) -> None:
    config_class, trainer_class = METHODS[method]
    data, args, model, output = parse(
        f"train {method}", (DataArguments, config_class, ModelConfig, OverwriteArguments), argv
    )
    if model.model_name_or_path is None:
        raise InputError("--model_name_or_path is required.")
    folder = Path(args.output_dir)
    checkpoint = _checkpoint_to_resume(args.resume_from_checkpoint, folder)
    start = _Start(_files_in_the_way(folder, checkpoint, output.overwrite_output_dir))
    protect_model(model.model_name_or_path, folder, start.stale)
    if args.method == "auto":
        args.method = guess_method(data.dataset_name, data.dataset_train_split, data.dataset_config)
    evaluates = args.eval_strategy != "no"
    train_rows, eval_rows = (
        data.train_and_test_rows(args.method) if evaluates else (data.train_rows(args.method), None)
    )

    try:
        trainer = _build_trainer(
            trainer_class, args, model, train_dataset=train_rows, eval_dataset=eval_rows, callbacks=[start]
        )
        trainer.train(resume_from_checkpoint=checkpoint)
    except (InputError, JudgeError):
        raise
    except (ValueError, KeyError, OSError, ImportError, RuntimeError) as error:
        # What TRL, PEFT and transformers refuse. Later errors are no user's mistake, and keep their traceback.
        if start.has_begun and "metric_for_best_model" not in str(error):
            raise
        raise InputError(f"Cannot train with these settings: {first_line(error)}") from error
    trainer.save_model()
    trainer.save_state()
    trainer.accelerator.print(f"Saved the model to {folder}.")
    if args.push_to_hub:
        trainer.push_to_hub(dataset_name=None if Path(data.dataset_name).exists() else data.dataset_name)


def _checkpoint_to_resume(wanted: str | bool | None, folder: Path) -> str | None:
    if wanted is None or str(wanted).lower() == "false":
        return None
    if str(wanted).lower() == "true":
        last = get_last_checkpoint(folder) if folder.is_dir() else None
        if last is None:
            raise InputError(f"{folder} holds no checkpoint to resume from.")
        return last
    if not Path(str(wanted), "trainer_state.json").is_file():
        raise InputError(f"Cannot resume from {wanted}: it is not a checkpoint folder.")
    return str(wanted)


def _files_in_the_way(folder: Path, checkpoint: str | None, overwrite: bool) -> list[Path]:
    if checkpoint is None or Path(checkpoint).resolve().parent != folder.resolve():
        return earlier_outputs(folder, TRAINING_OUTPUTS, overwrite, ", continue with --resume_from_checkpoint true")
    # A run may go on in its folder, but later checkpoints and the metrics would belong to another model.
    step = _step_of(Path(checkpoint))
    later = [path.name for path in folder.glob("checkpoint-[0-9]*") if _step_of(path) > step]
    return earlier_outputs(folder, [*later, *RESULT_FILES], overwrite)


def _step_of(checkpoint: Path) -> int:
    number = checkpoint.name.removeprefix("checkpoint-")
    return int(number) if number.isdigit() else -1


def _build_trainer(trainer_class: type, args: Any, model: ModelConfig, **options: Any) -> Trainer:
    check_range("lora_r", model.lora_r, at_least=1)
    check_range("lora_dropout", model.lora_dropout, at_least=0, below=1)
    loading = {
        "revision": model.model_revision,
        "attn_implementation": model.attn_implementation,
        "dtype": model.dtype,
    }
    args.model_init_kwargs = loading | (args.model_init_kwargs or {})
    return trainer_class(
        model.model_name_or_path,
        args=args,
        peft_config=get_peft_config(model),
        quantization_config=get_quantization_config(model),
        **options,
    )
