"""The starting policy's answers, which relevance is judged against."""

import logging
from pathlib import Path
from typing import Any

from accelerate.utils import gather_object
from tqdm.auto import tqdm
from trl import GRPOTrainer

from ...core.errors import InputError, explained, read_versioned
from ...data.selection import digest
from ...evaluation.results import write_json
from ...generation.rollouts import Rollout
from ...text.reasoning import split_reasoning
from ...training.trl_seams import empty_rollouts, greedy_decoding, rollout_generator

logger = logging.getLogger(__name__)

FORMAT_VERSION = 1
FILE_NAME = "references.json"


class References:
    """An answer for each prompt that the data gives none for."""

    def __init__(self, prompts: list[Any], opens_reasoning: bool) -> None:
        self.prompts = {digest(prompt): prompt for prompt in prompts}
        self.opens_reasoning = opens_reasoning
        self.answers: dict[str, str] = {}

    def of(self, prompt: Any) -> str | None:
        return self.answers.get(digest(prompt)) or None  # any answer would beat an empty one

    def generate(self, trainer: GRPOTrainer, only: list[Any] | None = None) -> None:
        """Greedily, on all ranks together, unless they are there already."""
        wanted = self.prompts if only is None else set(map(digest, only))
        keys = [key for key in self.prompts if key in wanted and key not in self.answers]
        if not keys:
            return
        ranks = trainer.accelerator
        size = trainer.args.generation_batch_size
        silent = trainer.args.disable_tqdm or not ranks.is_main_process
        trainer.model.eval()
        with greedy_decoding(trainer):
            for start in tqdm(range(0, len(keys), size), desc="Reference answers", unit="batch", disable=silent):
                local_keys = keys[start : start + size][ranks.process_index :: ranks.num_processes]
                texts = self._answer(trainer, [self.prompts[key] for key in local_keys])
                self.answers.update(gather_object(list(zip(local_keys, texts, strict=True))))
        trainer.model.train()
        if (empty := sum(not self.answers[key] for key in keys)) and ranks.is_main_process:
            logger.warning(f"{empty} of {len(keys)} reference answers are empty, so relevance ties on those rows.")

    def _answer(self, trainer: GRPOTrainer, prompts: list[Any]) -> list[str]:
        """Reasoning that takes the whole budget is closed half way, which leaves the other half for the answer."""
        generator = rollout_generator(trainer)
        budget = trainer.max_completion_length
        closing = trainer.prompts.encode_end_of_reasoning()

        def answer_of(rollout: Rollout) -> str:
            return split_reasoning(trainer.decoder.text(rollout.ids), self.opens_reasoning)[1]

        rollouts = generator.extend(empty_rollouts(trainer, prompts), [budget] * len(prompts))
        cut = {
            index: rollout.prefix(budget // 2).with_reply(closing)
            for index, rollout in enumerate(rollouts)
            if len(rollout) == budget and not answer_of(rollout)
        }
        finished = generator.extend(list(cut.values()), [budget - len(rollout) for rollout in cut.values()])
        for index, rollout in zip(cut, finished, strict=True):
            rollouts[index] = rollout
        return list(map(answer_of, rollouts))

    def save(self, folder: Path) -> None:
        if self.answers:
            write_json(folder / FILE_NAME, {"format_version": FORMAT_VERSION, "answers": self.answers})

    def load(self, checkpoint: Path) -> None:
        """The policy has moved on, so what the checkpoint lacks cannot be made again."""
        if not self.prompts:
            return
        with explained(f"Cannot read the reference answers in {checkpoint / FILE_NAME}"):
            self.answers = dict(read_versioned(checkpoint / FILE_NAME, FORMAT_VERSION)["answers"])
        if missing := len(self.prompts.keys() - self.answers.keys()):
            raise InputError(
                f"{checkpoint} has no reference answer for {missing} of the prompts. "
                "Resume with the same data and prompt settings, or add a `reference` column."
            )
