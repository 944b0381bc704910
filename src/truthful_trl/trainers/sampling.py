"""TRL's own sampling, on whichever backend it uses, as the sampler of a `RolloutGenerator`."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

from trl import GRPOTrainer

from ..rollouts.generator import RolloutGenerator
from ..rollouts.record import Token


def rollout_generator(trainer: GRPOTrainer) -> RolloutGenerator:
    def sample(inputs: list[list[int]], limit: int) -> list[list[Token]]:
        was_training = trainer.model.training
        with _token_limit(trainer, limit):
            # A group size of 1: vLLM's server would otherwise take every n-th input for its whole group.
            ids, logprobs, candidates = trainer._generate_single_turn(inputs, None, {}, 1)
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
        window = trainer.args.vllm_max_model_length or window
    return RolloutGenerator(sample, trainer.eos_token_ids, window)


def _token_limit(trainer: GRPOTrainer, limit: int) -> AbstractContextManager[None]:
    if trainer.use_vllm:
        return temporarily(trainer.vllm_generation, max_completion_length=limit)
    return temporarily(trainer.generation_config, max_new_tokens=limit)


def greedy_decoding(trainer: GRPOTrainer) -> AbstractContextManager[None]:
    if trainer.use_vllm:
        return temporarily(trainer.vllm_generation, temperature=0.0, return_sampling_mask=False)
    return temporarily(trainer.generation_config, do_sample=False, temperature=1.0, top_p=1.0, top_k=None, min_p=None)


@contextmanager
def temporarily(target: Any, **values: Any) -> Iterator[None]:
    originals = {name: getattr(target, name) for name in values}
    vars(target).update(values)
    try:
        yield
    finally:
        vars(target).update(originals)
