"""A served model's blind choice between two replies."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ..text.reasoning import split_reasoning
from .key_points.protocol import Asked
from .key_points.served import tagged_conversation
from .protocols import Failure
from .server.client import ServedJudge
from .server.request import Request
from .templates import DATA_NOT_ORDERS, choice_request, tagged

PREFERENCE_INSTRUCTIONS = f"""\
You compare two replies to the last turn of a conversation, for the user who asked. {DATA_NOT_ORDERS}

A good reply answers the question completely, and states only what the context supports. Where the sources disagree, \
it gives each side. It declines only if the context has no answer. Inventions, omissions and padding all count \
against a reply. Length earns nothing in itself, and neither does a reply's place.

Say "first" or "second" for the better one, or "tie"."""

FOR_FIRST = {"first": 1.0, "second": 0.0, "tie": 0.5}


class Rivals(NamedTuple):
    asked: Asked
    current: str
    new: str

    @classmethod
    def of(cls, asked: Asked, current: str, new: str) -> "Rivals":
        """Without any reasoning, which the user does not see."""
        return cls(asked, split_reasoning(current)[1], split_reasoning(new)[1])


@dataclass(eq=False)
class LLMPreferenceJudge(ServedJudge):
    """Each pair is asked in both orders, so that a liking for one place cancels."""

    def __call__(self, batch: Sequence[Rivals]) -> list[float | Failure]:
        """From 1 if the new reply is better in both orders, to 0 if the current one is."""
        unlike = [pair for pair in batch if pair.new != pair.current]
        requests = [_request(asked, *order) for asked, old, new in unlike for order in ((new, old), (old, new))]
        verdicts = self._ask(requests, lambda reply: FOR_FIRST[reply["verdict"]])
        found = dict(zip(unlike, map(both_orders, verdicts[::2], verdicts[1::2]), strict=True))
        return [found.get(pair, FOR_FIRST["tie"]) for pair in batch]


def both_orders(as_first: float | Failure, as_second: float | Failure) -> float | Failure:
    if isinstance(as_first, Failure):
        return as_first
    return as_second if isinstance(as_second, Failure) else (as_first + 1 - as_second) / 2


def _request(asked: Asked, first: str, second: str) -> Request:
    parts = [*tagged_conversation(asked), tagged("first", first), tagged("second", second)]
    return choice_request(PREFERENCE_INSTRUCTIONS, parts, ["verdict"], FOR_FIRST)
