"""DPO on TRL's `DPOTrainer`, with the prompts that the other trainers build from the same settings."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

from datasets import Dataset
from trl import DPOConfig, DPOTrainer

from ..core.registry import method_spec
from ..core.settings import setting
from ..data.canonical import canonical_rows
from ..data.conversation import LOST_SOURCE
from ..data.left_out import Unreadable, usable
from ..data.logs.parts import filled
from ..data.logs.rows import SIDES
from ..data.records import Record
from ..generation.prefix_sharing.forward import TreeForward, why_training_cannot_share
from ..generation.prompt_settings import PromptSettings
from ..text.reasoning import completion_text, split_reasoning
from .checkpoints import CheckpointHooks
from .config import HubSettings, prepare_training_arguments
from .model_setup import all_training_data, handing_over, prompt_builder, with_saved_wording


@dataclass
class PreferenceConfig(HubSettings, PromptSettings, DPOConfig):
    """`DPOConfig` with the prompt settings of long answers."""

    method = "rubric"
    unused_flags = "max_length truncation_mode precompute_ref_log_probs"

    max_completion_length: int = setting(
        512, "The room that the default `max_prompt_length` leaves for the reply.", at_least=1
    )
    chat_template_kwargs: dict | str | None = setting(None, "JSON for the chat template.", is_json=True)
    share_prompts: bool = setting(True, "Compute a pair's prompt once, where that is exact.")

    def __post_init__(self) -> None:
        prepare_training_arguments(self)
        self.check_prompt_settings()
        self.max_length = None  # it would cut off replies, and `max_prompt_length` cuts the prompts
        self.precompute_ref_log_probs = True  # so that no copy of the model is kept, or saved in a checkpoint
        super().__post_init__()


class PreferenceTrainer(CheckpointHooks, DPOTrainer):
    """Trains on conversations or questions that each have a `chosen` and a `rejected` reply."""

    purpose = "to prefer the chosen replies in its data to the rejected ones"

    def __init__(
        self,
        model: str,
        args: PreferenceConfig,
        train_dataset: Dataset,
        eval_dataset: Dataset | None = None,
        **options: Any,
    ) -> None:
        args = with_saved_wording(model, args)
        schema = method_spec(args.method).schema.with_preferences()
        self.prompts = prompt_builder(model, None, args)
        train_dataset = canonical_rows(train_dataset, schema)
        self.training_data = all_training_data(train_dataset, model, args)
        options["train_dataset"] = train_dataset
        options["eval_dataset"] = None if eval_dataset is None else canonical_rows(eval_dataset, schema)
        with handing_over(model, args, options, self.prompts) as policy:
            super().__init__(policy, args=args, processing_class=self.prompts.tokenizer, **options)
        if "ref" in getattr(self.model, "peft_config", ()):  # TRL's copy of the starting adapter has done its work
            self.model.delete_adapter("ref")

    def _prepare_dataset(self, dataset: Dataset, *args: Any, **kwargs: Any) -> Dataset:
        pairs = list(usable(self.prompts.add_prompts(dataset), self._encoded, "No pair can be used.").values())
        # The ranks share the reference's log-probs through the data set's cache folder, so it must have one.
        return Dataset.from_generator(partial(iter, pairs))

    def _encoded(self, row: Record) -> Record:
        if row.get("context_cut"):
            raise Unreadable(LOST_SOURCE)
        pair = {"prompt_ids": self.prompts.encode(row["prompt"])}
        for side in SIDES:
            (message,) = row[side]
            text = completion_text([filled(message)]).strip()
            if not message.get("tool_calls") and side == "chosen" and not split_reasoning(text)[1]:
                raise Unreadable("`chosen` never ends its reasoning")
            target = message if message.get("tool_calls") else self.prompts.as_target(text)
            pair[f"{side}_ids"] = self.prompts.encode_target(row["prompt"], target)
        return pair

    @cached_property
    def _shares_prompts(self) -> bool:
        is_plain = self.args.share_prompts and not self.args.parallelism_config
        return is_plain and why_training_cannot_share(self.model, self.args) is None

    def compute_loss(self, model: Any, *args: Any, **kwargs: Any) -> Any:
        return super().compute_loss(TreeForward(model) if self._shares_prompts else model, *args, **kwargs)

    def compute_ref_log_probs(self, model: Any, inputs: Any) -> Any:
        shares = self._shares_prompts and model is self.model
        return super().compute_ref_log_probs(TreeForward(model) if shares else model, inputs)
