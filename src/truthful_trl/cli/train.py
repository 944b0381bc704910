"""`train`: the warm start, or a method."""

from pathlib import Path

from transformers.trainer_utils import get_last_checkpoint
from trl import ModelConfig

from ..data.loading import guess_method
from ..data.overlap import Overlap
from ..errors import InputError
from .data_arguments import DataArguments
from .output import EVALUATION_OUTPUTS, TRAINING_OUTPUTS, OverwriteArguments, earlier_outputs, protect_model
from .parser import parse
from .ranks import ranks_released
from .training import METHODS, Start, build_trainer, refusals_explained


def run(method: str, argv: list[str]) -> None:
    with ranks_released():
        _train(method, argv)


def _train(method: str, argv: list[str]) -> None:
    config_class, trainer_class = METHODS[method]
    data, args, model, output = parse(
        f"train {method}", (DataArguments, config_class, ModelConfig, OverwriteArguments), argv
    )
    if model.model_name_or_path is None:
        raise InputError("--model_name_or_path is required.")
    folder = Path(args.output_dir)
    checkpoint = _checkpoint_to_resume(args.resume_from_checkpoint, folder)
    start = Start(_files_in_the_way(folder, checkpoint, output.overwrite_output_dir))
    protect_model(model.model_name_or_path, folder, start.stale)
    if args.method == "auto":
        args.method = guess_method(data.dataset_name, data.dataset_train_split, data.dataset_config)
    evaluates = args.eval_strategy != "no"
    train_rows, eval_rows = (
        data.train_and_test_rows(args.method) if evaluates else (data.train_rows(args.method), None)
    )

    # A trainer checks the evaluation rows that it is given.
    needs_check = (not evaluates or method == "sft") and args.should_save
    if needs_check and (test_rows := eval_rows or data.separate_test_rows(args.method)):
        Overlap.of(train_rows, test_rows).warn()

    with refusals_explained(start):
        trainer = build_trainer(
            trainer_class, args, model, train_dataset=train_rows, eval_dataset=eval_rows, callbacks=[start]
        )
        trainer.train(resume_from_checkpoint=checkpoint)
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
    return earlier_outputs(folder, [*later, *EVALUATION_OUTPUTS], overwrite)


def _step_of(checkpoint: Path) -> int:
    number = checkpoint.name.removeprefix("checkpoint-")
    return int(number) if number.isdigit() else -1
