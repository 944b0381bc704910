"""`train`: the warm start, or a method."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from trl import ModelConfig

from ..data.leakage import Leakage
from ..data.loading import guess_method, load_rows
from ..data.schemas import schema_of
from ..data.selection import subsample
from ..hub.upload import hub_errors
from ..registry import method_spec, method_specs
from ..settings import OverwriteSettings, setting
from ..training.resuming import STATE_FILE, checkpoint_to_resume, is_whole, step_of
from ..training.warm_start import WarmStartTrainer
from .data_arguments import DataArguments
from .output import CHECKPOINTS, EVALUATION_OUTPUTS, TRAINING_OUTPUTS, earlier_outputs, protect_model
from .parser import parse
from .trainer_setup import Start, build_trainer, model_name, ranks_released, refusals_explained


@dataclass
class WarmStartArguments(OverwriteSettings):
    replay_dataset_name: str | None = setting(
        None, "Other questions, mixed in with the model's own answers, so that it forgets less."
    )
    max_replay_samples: int | None = setting(None, "Replay a fixed random subset.", at_least=1)

    def trainer_options(self) -> dict[str, Any]:
        if self.replay_dataset_name is None:
            return {}
        # Replay needs no gold column, so it is read as by a method that requires none.
        method = next(name for name in method_specs() if schema_of(name).required == ["question"])
        rows = load_rows(self.replay_dataset_name, method=method)
        return {"replay_dataset": subsample(rows, self.max_replay_samples)}


@ranks_released()
def run(method: str, argv: list[str]) -> None:
    trainer_class = WarmStartTrainer if method == "sft" else method_spec(method).trainer_class
    own_flags = WarmStartArguments if method == "sft" else OverwriteSettings
    kinds = (DataArguments, trainer_class.config_class, ModelConfig, own_flags)
    data, args, model, own = parse(f"train {method}", kinds, argv, method)
    name = model_name(model)
    folder = Path(args.output_dir)
    checkpoint = checkpoint_to_resume(args.resume_from_checkpoint, folder)
    start = Start(
        _files_in_the_way(folder, checkpoint, args.resume_from_checkpoint == "auto", own.overwrite_output_dir)
    )
    protect_model(name, folder, start.stale)
    if args.method == "auto":
        args.method = guess_method(data.dataset_name, data.dataset_train_split, data.dataset_config)
    evaluates = args.eval_strategy != "no"
    train_rows, eval_rows = (
        data.train_and_test_rows(args.method) if evaluates else (data.train_rows(args.method), None)
    )

    # A trainer checks the evaluation rows that it is given.
    needs_check = (not evaluates or method == "sft") and args.should_save
    if needs_check and (test_rows := eval_rows or data.separate_test_rows(args.method)):
        Leakage.of(train_rows, test_rows).warn()

    options = own.trainer_options() if method == "sft" else {}
    with refusals_explained(start):
        trainer = build_trainer(
            trainer_class, args, model, train_dataset=train_rows, eval_dataset=eval_rows, callbacks=[start], **options
        )
        trainer.train(resume_from_checkpoint=checkpoint)
    hub_dataset = None if Path(data.dataset_name).expanduser().exists() else data.dataset_name
    trainer.save_state()
    trainer.save_without_pushing()
    trainer.create_model_card(folder.absolute().name, hub_dataset)
    trainer.accelerator.print(f"Saved the model to {folder}.")
    if args.push_to_hub:
        with hub_errors():
            trainer.push_to_hub(dataset_name=hub_dataset)


def _files_in_the_way(folder: Path, checkpoint: str | None, may_resume: bool, overwrite: bool) -> list[Path]:
    """Half-written checkpoints go without asking. Anything else needs --overwrite_output_dir."""
    checkpoints = list(folder.glob(CHECKPOINTS))
    if checkpoint is not None and Path(checkpoint).resolve().parent == folder.resolve():
        # The run goes on in its own folder, where later checkpoints and the metrics would belong to another model.
        later = [path for path in checkpoints if step_of(path) > step_of(Path(checkpoint))]
        broken = [path for path in later if not is_whole(path)]
        whole = [path.name for path in later if path not in broken]
        return broken + earlier_outputs(folder, [*whole, *EVALUATION_OUTPUTS], overwrite)
    checkpoints = [path for path in checkpoints if step_of(path) >= 0]
    broken = [path for path in checkpoints if not (path / STATE_FILE).exists()]
    # A run that was killed in its first save left no result, only a card and part of a checkpoint.
    was_killed = may_resume and bool(broken) and broken == checkpoints
    patterns = [name for name in TRAINING_OUTPUTS if not (was_killed and name in (CHECKPOINTS, "README.md"))]
    return broken + earlier_outputs(folder, patterns, overwrite, ", continue with --resume_from_checkpoint true")
