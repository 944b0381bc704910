"""A source with labelled replies. Labels are written into a reply's text as brackets."""

import random
import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import yaml

from truthful_trl.judges.grounding.network import REFUSAL, SMALL_TALK, SUPPORTED, UNSUPPORTED
from truthful_trl.text.sentences import split_sentences

WRONG, TALK, DECLINES, PASSES, UNKNOWN, UNCLEAR = "⟦⟧", "⟪⟫", "⟮⟯", "⦃⦄", "⦅⦆", "⦇⦈"
_BRACKETS = {pair[0]: pair for pair in (WRONG, TALK, DECLINES, PASSES, UNKNOWN, UNCLEAR)}
_CLOSING = {pair[1] for pair in _BRACKETS.values()}
NOT_WRONG = (SUPPORTED, SMALL_TALK, REFUSAL)


def mark(brackets: str, text: str, applies: bool = True) -> str:
    return f"{brackets[0]}{text}{brackets[1]}" if applies else text


def capital(text: str) -> str:
    return re.sub(r"^(\W?)(\w)", lambda found: found[1] + found[2].upper(), text)


@dataclass(frozen=True)
class Line:
    text: str
    verdicts: tuple[int, ...]  # any of which is right
    wrong: list[bool]  # for each character


@dataclass(frozen=True)
class Reply:
    question: str
    marked: str

    @property
    def lines(self) -> list[Line]:
        """A reply with `UNKNOWN` lines has at least one that is unsupported. An `UNCLEAR` line has no label."""
        text, kinds, opened = "", [], []
        for character in self.marked:
            if character in _BRACKETS:
                opened.append(_BRACKETS[character])
            elif character in _CLOSING:
                opened.pop()
            else:
                text += character
                kinds.append(WRONG if WRONG in opened else opened[-1] if opened else None)
        lines = []
        for sentence in split_sentences(text):
            own = kinds[sentence.start : sentence.end]
            found = {kind for kind, letter in zip(own, sentence.text, strict=True) if letter.isalnum() or kind}
            lines.append(Line(sentence.text, _verdicts(found), [kind == WRONG for kind in own]))
        return lines


def _verdicts(kinds: set[str | None]) -> tuple[int, ...]:
    by_precedence = {WRONG: (UNSUPPORTED,), UNKNOWN: (*NOT_WRONG, UNSUPPORTED), None: (SUPPORTED,), PASSES: NOT_WRONG}
    by_precedence |= {DECLINES: (REFUSAL,), UNCLEAR: ()}
    return next((verdicts for kind, verdicts in by_precedence.items() if kind in kinds), (SMALL_TALK,))


@dataclass(frozen=True)
class Example:
    context: str
    replies: list[Reply]


@cache
def written(name: str) -> Any:
    text = Path(__file__).with_name(name).read_text(encoding="utf-8")
    return yaml.safe_load(text) if name.endswith(".yaml") else text.splitlines()[1:]


class Phrases:
    """Draws from the model-written wordings."""

    def __init__(self, rng: random.Random) -> None:
        self.rng, self.wordings = rng, written("wordings.yaml")

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def any(self, name: str) -> Any:
        options = self.wordings[name]
        return self.rng.choice(options.split() if isinstance(options, str) else options)

    def either(self, options: str) -> str:
        return self.rng.choice(options.split("|"))

    def line(self, name: str, topic: str, question: str = "") -> str:
        asked = question.rstrip("?").strip()
        asked = asked[:1].lower() + asked[1:] if re.match(r"(?i)wh|how", asked) else f"anything about {topic}"
        return capital(self.rng.choice(written(name)).format(t=topic, n=self.any("first_names"), q=asked))

    def framed(self, statement: str, plain_share: float = 0.55) -> str:
        if self.chance(plain_share):
            return f"{capital(statement)}."
        if self.chance(0.3):
            sly = self.any("sly_frames").format(s=statement, S=capital(statement))
            return mark(PASSES, sly)
        return self.any("frames").format(s=statement, S=capital(statement))

    def invention(self, topic: str) -> str:
        statement, question = self.any("inventions").format(e=topic).split("|")
        return mark(WRONG, question) if self.chance(0.25) else self.framed(mark(WRONG, statement), 0.2)

    def aside(self, topic: str, question: str) -> str:
        """Small talk, a refusal, or a claim that sounds like one of them and that nothing supports."""
        kind = self.rng.choices([TALK, DECLINES, WRONG], [4, 3, 3])[0]
        name = {TALK: "small_talk.txt", DECLINES: "refusals.txt", WRONG: "claims.txt"}[kind]
        return mark(kind, self.line(name, topic, question))
