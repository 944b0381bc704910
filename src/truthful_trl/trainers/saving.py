"""What all our trainers save beside the weights."""

from pathlib import Path
from typing import Any

from transformers import Trainer

from ..data.saved_prompts import FILE_NAME, prompt_record
from ..evaluation.results import write_json


class SavingMixin(Trainer):
    def save_model(self, output_dir: str | None = None, *args: Any, **kwargs: Any) -> None:
        if self.args.should_save:  # first, since saving may push the folder
            write_json(Path(output_dir or self.args.output_dir, FILE_NAME), prompt_record(self.args))
        super().save_model(output_dir, *args, **kwargs)
