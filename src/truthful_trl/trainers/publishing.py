"""What our trainers save beside the weights, and how they push."""

import logging
import math
from pathlib import Path
from typing import Any

from accelerate.utils import is_peft_model
from transformers import Trainer

from ..data.saved_prompts import FILE_NAME, prompt_record
from ..evaluation.results import write_json, write_text
from ..hub.card import training_results, with_our_sections, without_address
from ..hub.upload import push_folder
from ..judges.protocols import describe

logger = logging.getLogger(__name__)


class PublishingMixin(Trainer):
    def _record(self) -> dict[str, Any]:
        judges = {role: getattr(self, role, None) for role in ("judge", "verifier", "teacher")}
        is_best = self.args.load_best_model_at_end and not self.is_in_train and self.state.best_global_step
        step = self.state.best_global_step if is_best else self.state.global_step
        # An evaluation at another step is of other weights.
        logs = [log for log in self.state.log_history if log["step"] == step and "eval_unjudged" in log]
        return prompt_record(self.args) | {
            "training_data": self._training_data,
            "own_prompts": self._prompts.saw_own_prompts,
            "has_chat_template": self._prompts.tokenizer.chat_template is not None,
            "judges": {role: without_address(describe(judge)) for role, judge in judges.items() if judge is not None},
            "evaluation": {
                name.removeprefix("eval_"): value
                for log in logs[-1:]
                for name, value in log.items()
                if value is not None and math.isfinite(value)
            },
        }

    def save_model(self, output_dir: str | None = None, *args: Any, **kwargs: Any) -> None:
        if self.args.should_save:  # first, since saving may push the folder
            write_json(Path(output_dir or self.args.output_dir, FILE_NAME), self._record())
        super().save_model(output_dir, *args, **kwargs)

    def _push_from_checkpoint(self, checkpoint_folder: str) -> None:
        if self.args.should_save:  # transformers copies only the files that it knows
            write_json(Path(self.args.output_dir, FILE_NAME), self._record())
        super()._push_from_checkpoint(checkpoint_folder)

    def create_model_card(self, *args: Any, **kwargs: Any) -> None:
        super().create_model_card(*args, **kwargs)
        if self.is_world_process_zero():
            path, record = Path(self.args.output_dir, "README.md"), self._record()
            name, card = self.hub_model_id or self.args.output_dir, path.read_text(encoding="utf-8")
            write_text(
                path, with_our_sections(card, record, name, is_peft_model(self.model), training_results(record))
            )

    def push_to_hub(
        self, commit_message: str | None = "End of training", *args: Any, merge_adapter: bool = False, **kwargs: Any
    ) -> Any:
        """As in transformers. With `merge_adapter`, it pushes full weights that load without peft."""
        if not merge_adapter:
            if is_peft_model(self.model) and Path(self.model.name_or_path or "?").is_dir():
                logger.warning("The adapter's base is a local folder, so others cannot load it: use `merge_adapter`.")
            return super().push_to_hub(commit_message, *args, **kwargs)
        folder = Path(self.args.output_dir)
        self.save_model(_internal_call=True)
        self.create_model_card(folder.absolute().name, kwargs.get("dataset_name"), kwargs.get("tags"))
        if not self.is_world_process_zero():
            return None
        return push_folder(
            folder,
            self.args.hub_model_id or folder.absolute().name,
            merge_adapter=True,
            private=kwargs.get("private", self.args.hub_private_repo),
            token=kwargs.get("token") or self.args.hub_token,
            commit_message=commit_message,
            revision=kwargs.get("revision") or self.args.hub_revision,
        )
