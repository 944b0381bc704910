"""The base of the trainers that sample in several rounds and give each token its own advantage."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from accelerate.utils import gather_object

from ..advantages import token_advantages
from ..errors import InputError
from ..rollouts.alignment import Decoder
from ..rollouts.prefix_cache import PrefixCache
from ..rollouts.record import Rollout
from .base import TruthfulTrainer
from .sampling import rollout_generator, temporarily

_SAMPLING_MASK = 5  # its place in what TRL's `_generate` returns


class MultiRoundTrainer(TruthfulTrainer):
    """A method fills in `_roll_out`. Rewards also get `sampled_turns`, the text of each of the policy's turns."""

    refused_arguments = ("rollout_func", "tools", "environment_factory")

    def _roll_out(self, rows: list[dict[str, Any]], starts: list[Rollout]) -> list[Rollout]:
        """A finished rollout for each row, from its bare prompt."""
        raise NotImplementedError

    @property
    def _takes_several_rounds(self) -> bool:
        """For the batch at hand. If so, each round's keys and values are kept for the next."""
        return self.model.training

    def _begin_last_round(self) -> None:
        if self._prefixes is not None:
            self._prefixes.expects_more = False

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if (
            self.use_vllm
            and self.vllm_importance_sampling_correction
            and (self.top_p < 1 or self.top_k or self.min_p)
            and not self.vllm_generation.return_sampling_mask
        ):
            raise InputError(
                "With `top_p`, `top_k` or `min_p`, the importance ratio is biased unless vLLM returns each token's "
                "candidates. Use vLLM 0.28 or newer and start a server with --return-sampling-mask, or unset them."
            )
        self._generator = rollout_generator(self)
        self._rollouts: list[Rollout] = []  # of the latest batch
        self._decoder = Decoder(self._tokenizer)
        # Set after TRL's constructor, which would warn that the argument is experimental.
        self.rollout_func = _rollout_func

    def _generate(self, prompts: list[Any]) -> tuple[Any, ...]:
        """TRL drops the candidate sets of a `rollout_func`, without which its importance ratio is biased."""
        output = list(super()._generate(prompts))
        if self.use_vllm and self.vllm_generation.return_sampling_mask:
            output[_SAMPLING_MASK] = [[token.candidates for token in rollout.tokens] for rollout in self._rollouts]
        return tuple(output)

    def _other_rewards(self) -> list[float]:
        """For each local sample, the weighted sum of the user's rewards."""
        own = self._num_own_rewards
        weighted = self._rewards[:, own:].cpu() * self.reward_weights[own:].cpu()
        return self._local(weighted.nansum(dim=1).tolist())

    def _standardized(self, batch: dict[str, Any], rewards: Sequence[np.ndarray]) -> torch.Tensor:
        """Each local rollout's token rewards to `(rows, tokens)` advantages, over the trained tokens of all ranks."""
        trained = (batch["completion_mask"] * batch["tool_mask"]).bool().cpu()
        kept = [values[mask[: len(values)].numpy()] for values, mask in zip(rewards, trained, strict=True)]
        standardized = self._local(token_advantages(gather_object(kept), self._group_size, self.scale_rewards))
        values = torch.as_tensor(np.concatenate(standardized), dtype=torch.float32)
        return torch.zeros(trained.shape).masked_scatter(trained, values).to(batch["completion_mask"].device)

    def _replace_advantages(self, batch: dict[str, Any], advantages: torch.Tensor) -> None:
        """Use these `(rows,)` or `(rows, tokens)` advantages, and make the logs describe them."""
        batch["advantages"] = advantages
        trained = batch["completion_mask"] * batch["tool_mask"]
        per_token = advantages.view(len(advantages), -1) * trained
        means = self.accelerator.gather(per_token.sum(dim=1) / trained.sum(dim=1).clamp(min=1))
        moves = self.accelerator.gather(per_token.abs().amax(dim=1)).view(-1, self._group_size).amax(dim=1) > 0
        self._log_advantages(dict(enumerate(means.tolist())), len(means), moves.float().mean().item())

    def compute_loss(self, model: torch.nn.Module, inputs: dict[str, Any], *args: Any, **kwargs: Any) -> Any:
        if inputs["advantages"].dim() == 2:  # TRL trims each micro-batch's padding, but not that of its advantages
            inputs["advantages"] = inputs["advantages"][:, : inputs["completion_ids"].size(1)]
        return super().compute_loss(model, inputs, *args, **kwargs)


def _rollout_func(prompts: list[Any], trainer: MultiRoundTrainer) -> dict[str, Any]:
    prompt_ids, images, _ = trainer._tokenize_prompts(prompts)
    if images is not None:
        raise InputError(f"{type(trainer).__name__} trains on text alone, but the prompts hold images.")
    with temporarily(trainer, _prefixes=PrefixCache() if trainer._takes_several_rounds else None):
        trainer._rollouts = rollouts = trainer._roll_out(trainer._rows, [Rollout(ids) for ids in prompt_ids])
    return {
        "prompt_ids": prompt_ids,
        "completion_ids": [rollout.ids for rollout in rollouts],
        "env_mask": [rollout.loss_mask for rollout in rollouts],
        "logprobs": [[token.logprob for token in r.tokens] for r in rollouts] if trainer.use_vllm else None,
        "sampled_turns": [[trainer._decoder.text(r.turn_ids(n)) for n in range(len(r.turns))] for r in rollouts],
        "is_evaluation": [not trainer.model.training] * len(rollouts),
    }
