"""Continue rollouts over several rounds, with every rank making the same calls to the sampler."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from accelerate.utils import gather_object

from .record import Rollout, Token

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
            # A served or sharded model is sampled by all ranks together, so an idle rank sends a throwaway prompt.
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
                those that go on. A turn follows every reply, so no rollout ends on one.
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
