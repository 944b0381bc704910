"""A rollout as tokens. It is cut and joined as ids, and never decoded and encoded again."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple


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

    def turn_ids(self, number: int) -> list[int]:
        turn = self.turns[number]
        return [token.id for token in self.tokens[turn.start : turn.stop]]

    def with_sampled(self, tokens: Sequence[Token]) -> "Rollout":
        """Sampled tokens go on with the last turn, or open a new one after a reply."""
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
