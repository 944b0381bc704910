"""Rollouts as token ids, which are cut, joined and continued without being decoded and encoded again."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from accelerate.utils import gather_object


class Token(NamedTuple):
    id: int
    logprob: float | None = None  # under the sampler, where the backend reports it
    candidates: Sequence[int] | None = None  # what top-p, top-k or min-p left to draw from, likewise
    trained: bool = True


@dataclass(frozen=True)
class Rollout:
    prompt_ids: Sequence[int]
    tokens: tuple[Token, ...] = ()
    turns: tuple[range, ...] = ()  # the policy's turns, as places in `tokens`; between them are replies

    def __len__(self) -> int:
        return len(self.tokens)

    @property
    def ids(self) -> list[int]:
        return [token.id for token in self.tokens]

    @property
    def loss_mask(self) -> list[int]:
        return [int(token.trained) for token in self.tokens]

    def turn_mask(self) -> list[bool]:
        """Unlike `loss_mask`, true also where a resample took over its original's tokens."""
        return [any(place in turn for turn in self.turns) for place in range(len(self))]

    def turn_ids(self, number: int) -> list[int]:
        turn = self.turns[number]
        return [token.id for token in self.tokens[turn.start : turn.stop]]

    def with_sampled(self, tokens: Sequence[Token]) -> "Rollout":
        """Sampled tokens extend the last turn, or open a new one after a reply."""
        end = len(self) + len(tokens)
        if self.turns and self.turns[-1].stop == len(self):
            turns = (*self.turns[:-1], range(self.turns[-1].start, end))
        else:
            turns = (*self.turns, range(len(self), end))
        return replace(self, tokens=(*self.tokens, *tokens), turns=turns)

    def with_reply(self, ids: Sequence[int]) -> "Rollout":
        """Tokens that the policy reads but did not draw. Each was certain, and none is trained."""
        return replace(self, tokens=(*self.tokens, *(Token(id_, 0.0, (id_,), trained=False) for id_ in ids)))

    def prefix(self, length: int) -> "Rollout":
        """The first tokens, to be continued. They stay trained in this rollout alone, so that they count once."""
        tokens = tuple(token._replace(trained=False) for token in self.tokens[:length])
        turns = tuple(range(turn.start, min(turn.stop, length)) for turn in self.turns if turn.start < length)
        return replace(self, tokens=tokens, turns=turns)


# Inputs and the most new tokens, to each input's sampled tokens.
Sampler = Callable[[list[list[int]], int], list[list[Token]]]


@dataclass(frozen=True)
class RolloutGenerator:
    """Its methods are collective: every rank calls them together, with any number of rollouts or none."""

    sample: Sampler
    stop_ids: Collection[int]
    window: int | None = None  # the most tokens of prompt and rollout together that the backend takes

    def extend(self, rollouts: Sequence[Rollout], budgets: Sequence[int]) -> list[Rollout]:
        """Continue each rollout until it stops, or has gained its budget of tokens."""
        rollouts = list(rollouts)
        left = {index: budget for index, budget in enumerate(budgets) if budget > 0}
        while True:
            inputs = [[*rollouts[index].prompt_ids, *rollouts[index].ids] for index in left]
            work = gather_object([(len(ids), budget) for ids, budget in zip(inputs, left.values(), strict=True)])
            if not work:
                return rollouts
            limit = self._limit(work)
            # A served or sharded model is sampled by all ranks together, so an idle rank sends a dummy prompt.
            samples = self.sample(inputs or [[min(self.stop_ids)]], limit)
            for (index, budget), tokens in zip(list(left.items()), samples, strict=False):
                rollouts[index] = rollouts[index].with_sampled(tokens[:budget])
                left[index] -= limit
                if left[index] <= 0 or len(tokens) < limit or tokens[-1].id in self.stop_ids:
                    del left[index]

    def _limit(self, work: list[tuple[int, int]]) -> int:
        """A call has one limit for all its inputs, which must not carry the longest of them past the window."""
        most = max(budget for _, budget in work)
        if self.window is None:
            return most
        longest, its_budget = max(work)
        return min(most, max(self.window - longest, its_budget))

    def converse(
        self, rollouts: Sequence[Rollout], budget: int, reply: Callable[[dict[int, Rollout]], dict[int, list[int]]]
    ) -> list[Rollout]:
        """Alternate the policy's turns and replies.

        Args:
            budget: The most tokens in a turn.
            reply: Gets the rollouts that have just finished a turn, by index, and gives the ids of a reply for
                those that continue. A turn follows every reply, so no rollout ends on one.
        """
        rollouts = list(rollouts)
        waiting = dict(enumerate(rollouts))
        while any(gather_object([bool(waiting)])):
            finished = dict(zip(waiting, self.extend(list(waiting.values()), [budget] * len(waiting)), strict=True))
            for index, rollout in finished.items():
                rollouts[index] = rollout
            waiting = {index: finished[index].with_reply(ids) for index, ids in reply(finished).items()}
        return rollouts

    def has_room(self, rollout: Rollout, tokens: int) -> bool:
        return self.window is None or len(rollout.prompt_ids) + len(rollout) + tokens <= self.window
