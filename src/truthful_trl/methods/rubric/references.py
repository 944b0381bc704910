"""The starting policy's answers, which relevance is judged against."""

import json
from pathlib import Path
from typing import Any

from accelerate.utils import gather_object
from tqdm.auto import tqdm
from trl import GRPOTrainer

from ...data.selection import digest
from ...errors import InputError, check_version, explained
from ...evaluation.results import write_json
from ...text.reasoning import split_reasoning
from ...training.trl_seams import empty_rollouts, greedy_decoding, rollout_generator

FORMAT_VERSION = 1
FILE_NAME = "references.json"


class References:
    """An answer for each prompt that the data gives none for."""

    def __init__(self, prompts: list[Any], opens_reasoning: bool) -> None:
        self.prompts = {digest(prompt): prompt for prompt in prompts}
        self.opens_reasoning = opens_reasoning
        self.answers: dict[str, str] = {}

    def of(self, prompt: Any) -> str | None:
        return self.answers.get(digest(prompt))

    def generate(self, trainer: GRPOTrainer, only: list[Any] | None = None) -> None:
        """Greedily, on all ranks together, unless they are there already."""
        wanted = self.prompts if only is None else set(map(digest, only))
        keys = [key for key in self.prompts if key in wanted and key not in self.answers]
        if not keys:
            return
        generator, decoder, ranks = rollout_generator(trainer), trainer.decoder, trainer.accelerator
        size = trainer.args.generation_batch_size
        silent = trainer.args.disable_tqdm or not ranks.is_main_process
        trainer.model.eval()
        with greedy_decoding(trainer):
            for start in tqdm(range(0, len(keys), size), desc="Reference answers", unit="batch", disable=silent):
                own = keys[start : start + size][ranks.process_index :: ranks.num_processes]
                starts = empty_rollouts(trainer, [self.prompts[key] for key in own])
                rollouts = generator.extend(starts, [trainer.max_completion_length] * len(own))
                texts = [split_reasoning(decoder.text(rollout.ids), self.opens_reasoning)[1] for rollout in rollouts]
                self.answers.update(gather_object(list(zip(own, texts, strict=True))))
        trainer.model.train()

    def save(self, folder: Path) -> None:
        if self.answers:
            write_json(folder / FILE_NAME, {"format_version": FORMAT_VERSION, "answers": self.answers})

    def load(self, checkpoint: Path) -> None:
        """The policy has moved on, so what the checkpoint lacks cannot be made again."""
        if not self.prompts:
            return
        with explained(f"Cannot read the reference answers in {checkpoint / FILE_NAME}"):
            saved = json.loads((checkpoint / FILE_NAME).read_text(encoding="utf-8"))
            check_version(saved, FORMAT_VERSION)
            self.answers = dict(saved["answers"])
        if missing := len(self.prompts.keys() - self.answers.keys()):
            raise InputError(
                f"{checkpoint} has no reference answer for {missing} of the prompts. "
                "Resume with the same data and prompt settings, or add a `reference` column."
            )
