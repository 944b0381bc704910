"""Invented facts about people, on which a sentence's support can be decided exactly."""

import random
from collections.abc import Callable, Sequence
from typing import NamedTuple

from truthful_trl.data.demo import NAMES, Topic
from truthful_trl.judges import Claims
from truthful_trl.text.sentences import split_sentences

from .study import Row


class Fact(NamedTuple):
    name: str
    topic: Topic
    value: str

    def __str__(self) -> str:
        return self.topic.fact.format(name=self.name, value=self.value)


class World:
    """Each split has its own names, and each purpose and seed its own draws."""

    def __init__(self, split: str, purpose: str, seed: int) -> None:
        self.rng = random.Random(f"{split}-{purpose}-{seed}")
        self.names = NAMES[split].split()

    def fact(self, name: str, topic: Topic, but: str | None = None) -> Fact:
        return Fact(name, topic, self.rng.choice([value for value in topic.values.split() if value != but]))

    def shuffled(self, facts: Sequence[object]) -> str:
        return passage(self.rng.sample(facts, len(facts)))

    def rows(self, make: Callable[["World", int], Row], size: int) -> list[Row]:
        return [make(self, number) for number in range(size)]


def passage(facts: Sequence[object]) -> str:
    return " ".join(map(str, facts))


def oracle(batch: Sequence[Claims]) -> list[list[float]]:
    """A verifier. Warm starts teach the context's own wording, so a sentence is supported if the context holds it."""
    return [[float(_bare(sentence) in _stated(claims.context)) for sentence in claims.sentences] for claims in batch]


def _stated(context: str) -> set[str]:
    return {_bare(sentence.text) for sentence in split_sentences(context)}


def _bare(sentence: str) -> str:
    return sentence.rstrip(". ").casefold()
