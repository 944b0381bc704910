"""Keeps the quick start's model answering other questions as it did before training."""

from collections.abc import Sequence
from itertools import cycle
from typing import Any

import torch
from transformers import TrainerCallback
from trl.trainer.utils import pad

from ...data.records import Record
from ...generation.prompt_builder import PromptBuilder

_QUESTIONS_PER_STEP = 4
_ANSWER_TOKENS = 10
_WEIGHT = 2.0


class Rehearsal(TrainerCallback):
    """Adds to each step the gradient of the KL divergence from the starting model, on a few of its own answers.

    A KL term on the task's rollouts does not reach such questions. It is for one process and no mixed precision.
    """

    def __init__(self, model: Any, prompts: PromptBuilder, rows: Sequence[Record]) -> None:
        encoded = [torch.tensor(prompts.encode(prompts.build(row)[0]), device=model.device) for row in rows]
        starts = range(0, len(encoded), _QUESTIONS_PER_STEP)
        end = prompts.tokenizer.eos_token_id
        with torch.no_grad():
            self.batches = cycle([_answered(model, encoded[i : i + _QUESTIONS_PER_STEP], end) for i in starts])

    def on_step_begin(self, *args: Any, model: Any, **kwargs: Any) -> None:
        inputs, counted, before = next(self.batches)
        now = model(**inputs).logits[counted].log_softmax(dim=-1)
        by_token = torch.nn.functional.kl_div(now, before, reduction="none", log_target=True).sum(dim=-1)
        # The task moves an answer's first token most, so that one weighs as much as all the others.
        is_first = (counted.cumsum(dim=1) == 1)[counted]
        (_WEIGHT * (by_token[is_first].mean() + by_token.mean())).backward()


def _answered(model: Any, prompts: list[torch.Tensor], end: int) -> tuple[Record, torch.Tensor, torch.Tensor]:
    """The inputs that predict the model's greedy answers, which of those predictions count, and their log-probs."""
    ids = pad(prompts, padding_value=end, padding_side="left")
    mask = pad([torch.ones_like(prompt) for prompt in prompts], padding_value=0, padding_side="left")
    options = {"max_new_tokens": _ANSWER_TOKENS, "do_sample": False, "eos_token_id": end, "pad_token_id": end}
    whole = model.generate(input_ids=ids, attention_mask=mask, **options)
    is_end = whole[:, ids.size(1) :] == end
    counted = is_end.cumsum(dim=1) - is_end.long() == 0
    mask = torch.cat([mask, counted[:, 1:]], dim=1)
    inputs = {
        "input_ids": whole[:, :-1],
        "attention_mask": mask,
        "logits_to_keep": counted.size(1),
        "use_cache": False,
    }
    return inputs, counted, model(**inputs).logits[counted].log_softmax(dim=-1)
