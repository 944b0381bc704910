"""What a method needs of `GRPOTrainer`'s private parts: its sampling, its logs and its list of rewards."""

from contextlib import AbstractContextManager
from typing import Any
from unittest.mock import patch

import torch
from trl import GRPOTrainer

from ..core.errors import InputError
from ..generation.prefix_sharing.caches import PrefixCache
from ..generation.rollouts import Rollout, RolloutGenerator, Token
from .vllm_setup import greedy_vllm


def empty_rollouts(trainer: GRPOTrainer, prompts: list[Any]) -> list[Rollout]:
    prompt_ids, images = trainer._tokenize_prompts(prompts) if prompts else ([], None)
    if images is not None:
        raise InputError(f"{type(trainer).__name__} trains on text alone, but the prompts hold images.")
    return list(map(Rollout, prompt_ids))


def rollout_generator(trainer: GRPOTrainer, prefixes: PrefixCache | None = None) -> RolloutGenerator:
    """TRL's own sampling, on whichever backend it uses. `prefixes` keeps each round's keys and values for the next."""
    backend = trainer.vllm_generation if trainer.use_vllm else trainer.generation_config
    limit_name = "max_completion_length" if trainer.use_vllm else "max_new_tokens"

    def sample(inputs: list[list[int]], limit: int) -> list[list[Token]]:
        was_training = trainer.model.training
        with patch.object(backend, limit_name, limit), trainer.sharing.in_sampling(trainer, prefixes):
            # A group size of 1: vLLM's server would otherwise take every n-th input for its whole group.
            ids, logprobs, candidates = trainer._generate_single_turn(inputs, None, 1)
        if trainer.model.training != was_training:  # continuous batching leaves the model in train mode
            trainer.model.train(was_training)
        return [
            [
                Token(id_, logprobs and logprobs[row][place], candidates and candidates[row][place])
                for place, id_ in enumerate(ids[row])
            ]
            for row in range(len(inputs))
        ]

    window = getattr(trainer.model.config.get_text_config(), "max_position_embeddings", None)
    if trainer.use_vllm:
        window = trainer.vllm_window or window
    return RolloutGenerator(sample, trainer.eos_token_ids, window)


def greedy_decoding(trainer: GRPOTrainer) -> AbstractContextManager[Any]:
    if trainer.use_vllm:
        return greedy_vllm(trainer.vllm_generation)
    return patch.multiple(
        trainer.generation_config, do_sample=False, temperature=1.0, top_p=1.0, top_k=None, min_p=None
    )


def metrics(trainer: GRPOTrainer, mode: str | None = None) -> dict[str, list[float]]:
    """Each metric's values since the last log, which TRL will average."""
    return trainer._metrics[mode or ("train" if trainer.model.training else "eval")]


def log_metric(trainer: GRPOTrainer, name: str, value: float) -> None:
    """For use while rolling out: TRL averages these over calls and ranks when it scores the batch."""
    trainer._log_metric(name, value)


def completion_logs(trainer: GRPOTrainer) -> dict[str, Any]:
    """The latest batch's `prompt`, `completion`, `rewards`, `advantages` and `extra` columns, of all ranks."""
    return trainer._logs


def drop_own_reward(trainer: GRPOTrainer, name: str) -> None:
    place = trainer.reward_func_names.index(name)
    for listed in (trainer.reward_funcs, trainer.reward_func_names, trainer.reward_processing_classes):
        del listed[place]
    trainer.reward_weights = torch.cat([trainer.reward_weights[:place], trainer.reward_weights[place + 1 :]])
    trainer.num_own_rewards -= 1
