"""Short conversations with turns that the others seldom have: a thanks, a request after one, and a question back."""

from collections.abc import Iterator
from pathlib import Path

import yaml
from verifier_training.examples import Phrases

from .examples import WRITTEN, Example, Said, read_examples
from .real import sentences_of

_WORDINGS = yaml.safe_load(Path(__file__).with_name("turns.yaml").read_text(encoding="utf-8"))
_COUNT = 330


def rare_turns(say: Phrases) -> Iterator[Example]:
    written = [example for path in sorted(WRITTEN.glob("*.txt")) for example in read_examples(path, {})]
    simple = [own for own in written if len(own.required) == len(own.turns) == 1 and own.replies]
    for example in say.rng.sample(simple, min(len(simple), _COUNT)):
        yield _with_a_rare_turn(example, say.rng.choice(simple), say)


def _with_a_rare_turn(example: Example, other: Example, say: Phrases) -> Example:
    """Its source is one sentence, which answers the example's question and not the other's."""
    question, answer = example.turns[0][1], example.sentences[example.required[0]]
    other_question, other_answer = other.turns[0][1], other.sentences[other.required[0]]
    topic = max(other_question.split(), key=len).strip("?.,").lower()

    def worded(kind: str) -> str:
        return say.rng.choice(_WORDINGS[kind]).format(t=topic)

    def reply(text: str, label: str) -> list[Said]:
        return [Said(sentence, label) for sentence in sentences_of(text)]

    declining = reply(say.line("refusals.txt", topic, other_question), "refusal")
    asking_back = reply(worded("clarifications"), "clarify")
    replies = [declining, asking_back, declining + asking_back, reply(worded("welcomes"), "talk")]
    answered = [("user", other_question), ("assistant", other_answer)] * say.chance(0.5)
    if say.chance(0.45):
        remark = worded("greetings" if say.chance(0.15) else "remarks")
        earlier = [("user", question), ("assistant", answer)] * say.chance(0.6)
        return Example([[answer]], [*earlier, ("user", remark)], [], replies=replies, is_request=False)
    if say.chance(0.6):
        turns = [*answered, ("user", f"{worded('openers')} {question}")]
        return Example([[answer]], turns, [[0]], replies=[*replies, [Said(answer, "1")]])
    return Example([[answer]], [("user", worded("requests"))], [], replies=replies)
