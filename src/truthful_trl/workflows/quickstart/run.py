"""What the quick starts share: a folder, and stages that run `train` by a recipe."""

from collections.abc import Iterable
from importlib.resources import files
from pathlib import Path
from typing import Any

import datasets
import transformers
import yaml

from ...core.folders import earlier_outputs
from ...data.records import Record
from ...evaluation.results import REPORT_FILE, write_json_lines
from ...generation.models import load_tokenizer_and_config
from ...training.output_folder import protect_model
from ...training.progress import show_compact_progress
from ..flags import parse
from ..train import train, training_settings
from .rehearsal import Rehearsal

WARM_START = "warm_start"


def packaged(name: str) -> Record:
    return yaml.safe_load(files(__package__).joinpath(f"{name}.yaml").read_bytes())


RECIPES = packaged("recipes")


class Run:
    """Its `stale` files are an earlier run's `outputs`, which may go once everything else is checked."""

    def __init__(self, args: Any, recipe: Record, outputs: list[str]) -> None:
        self.args = args
        self.recipe = recipe
        self.folder = Path(args.output_dir)
        self.report = self.folder / REPORT_FILE
        self.stale = earlier_outputs(self.folder, [*outputs, REPORT_FILE], args.overwrite_output_dir)
        protect_model(args.model_name_or_path, self.folder, self.stale)
        datasets.disable_progress_bars()
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        _, config = load_tokenizer_and_config(args.model_name_or_path)  # a mistyped name must not cost the results
        self.model_config = config.get_text_config()

    def write(self, name: str, rows: Iterable[Record]) -> Path:
        path = self.folder / f"{name}.jsonl"
        write_json_lines(path, rows)
        return path

    def train(self, method: str, stage: str, data: Path, rehearsal: Rehearsal | None = None, **flags: Any) -> Path:
        """The folder of the model. Any stage but the warm start goes on from that."""
        start = self.args.model_name_or_path if stage == WARM_START else self.folder / WARM_START
        flags |= RECIPES["every_training"] | self.recipe[stage]
        flags |= {"model_name_or_path": start, "dataset_name": data, "output_dir": self.folder / stage}

        def prepare(trainer: transformers.Trainer) -> None:
            show_compact_progress(trainer, ("loss",))  # a method's trainer keeps its own rates
            if rehearsal:
                rehearsal.join(trainer)

        train(*parse(f"train {method}", training_settings(method), [], seed=self.args.seed, **flags), prepare=prepare)
        return self.folder / stage
