"""Labelled conversations, as windows in which to find key points or to read a reply, and as labels of support."""

import random
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from verifier_training import examples as support
from verifier_training.edits import heap
from verifier_training.examples import Phrases, mark
from verifier_training.training import Item

from truthful_trl.data.conversation import Turn
from truthful_trl.judges.grounding.tokens import Kind, spans_of
from truthful_trl.judges.key_points.protocol import Role
from truthful_trl.judges.key_points.windows import reply_windows, source_windows
from truthful_trl.text.evidence import terms

from .examples import Example, Said
from .real import sentences_of

_ROLES = {"refusal": Role.REFUSAL, "clarify": Role.CLARIFICATION, "talk": Role.SMALL_TALK}
_BRACKETS = {"refusal": support.DECLINES, "clarify": support.TALK, "talk": support.TALK, "none": support.PASSES}
_AGAIN = "again"  # in place of a doubt, for a sentence that was added because it repeats the reply


def as_support(example: Example) -> support.Example:
    """A verifier is told what the user stated earlier, and not what they asked."""
    *earlier, (_, question) = example.turns
    stated = [s for role, text in earlier if role == "user" for s in sentences_of(text) if not s.endswith("?")]
    asked = " ".join([*stated[-2:], question])
    replies = [support.Reply(asked, "\n".join(map(_marked, reply))) for reply in example.replies]
    return support.Example(example.context, replies)


def _marked(said: Said) -> str:
    if said.marked != said.text:
        return said.marked
    if said.doubt:
        return mark(support.WRONG if said.doubt == "!" else support.UNCLEAR, said.text)
    return mark(_BRACKETS[said.label], said.text) if said.label in _BRACKETS else said.text


def _asked(example: Example, others: Sequence[Example], rng: random.Random) -> tuple[list[Turn], str]:
    """Varied, or a set's way of asking would tell whether its questions have answers."""
    *earlier, (_, question) = map(Turn._make, example.turns)
    if not earlier and rng.random() < 0.15:
        earlier = list(map(Turn._make, rng.choice(others).turns[-3:-1]))
    if rng.random() < 0.3:
        question = question.removesuffix("?").lower()
    elif question[-1:].isalnum() and example.is_request and rng.random() < 0.5:
        question = f"{support.capital(question)}?"
    return earlier, question


def _distractors(example: Example, others: Sequence[Example], rng: random.Random) -> list[list[str]]:
    """Documents that share few words with the conversation. Reviews of one place start alike, and are preferred."""
    own = set(terms(" ".join([example.turns[-1][1], *(text.split(": ")[-1] for text in example.sentences)])))
    place = example.sentences[0].split(": ")[0].split()[-2:]
    near = [other for other in others[:800] if other.sentences[0].split(": ")[0].split()[-2:] == place]
    documents = []
    for other in [*rng.sample(near, min(len(near), 4)), *rng.sample(others, min(len(others), 2))]:
        document = rng.choice(other.documents)[:8]
        words = set(terms(" ".join([other.turns[-1][1], *(text.split(": ")[-1] for text in document)])))
        if document and len(own & words) <= 0.1 * min(len(own), len(words)):
            documents.append(document)
    return documents[: rng.randint(1, 3)]


def source_items(examples: Sequence[Example], tokenizer: Any, rng: random.Random) -> Iterator[Item]:
    """Half get other documents beside their own. Some come again without the sentences that answer."""
    examples = [example for example in examples if example.points is not None and example.sentences]
    for example in examples:
        numbers = iter(range(len(example.sentences)))
        documents: list[list[tuple[int | None, str]]] = [
            [(next(numbers), s) for s in own] for own in example.documents
        ]
        is_cut = bool(example.required) and rng.random() < 0.15
        if is_cut or rng.random() < 0.4:
            documents += [[(None, text) for text in own] for own in _distractors(example, examples, rng)]
        sources = [sentence for document in rng.sample(documents, len(documents)) for sentence in document]
        yield from _source_items(example, sources, _asked(example, examples, rng), tokenizer)
        if is_cut and (rest := [own for own in sources if own[0] not in (*example.required, *example.optional)]):
            yield from _source_items(example, rest, _asked(example, examples, rng), tokenizer)


def _source_items(
    example: Example, sources: list[tuple[int | None, str]], asked: tuple[list[Turn], str], tokenizer: Any
) -> Iterator[Item]:
    point_of = {number: point for point, numbers in enumerate(example.points or ()) for number in numbers}
    for window in source_windows(tokenizer, *asked, [text for _, text in sources]):
        item, seen = Item.unlabelled(window), set[int]()
        for place, span in enumerate(spans_of(window)):
            if span.kind is Kind.SOURCE:
                number = sources[span.number][0]
                is_needed = number in point_of
                item.label(place, needed=is_needed, wanted=is_needed or number in example.optional)
                if is_needed and example.tells_repeats:
                    item.label(place, repeat=point_of[number] in seen)
                seen.update([point_of[number]] if is_needed else [])
        question = [span.kind for span in spans_of(window)].index(Kind.QUESTION)
        item.label(question, needed=bool(seen), request=example.is_request)
        yield item


class Point(NamedTuple):
    text: str
    numbers: frozenset[int]  # of the sources' sentences that it stands for


def _points(example: Example, reply: list[Said], rng: random.Random) -> list[Point]:
    """As a judge might find them: with some missing and some needless, or in another reply's words."""
    others = [own for own in example.replies if own is not reply and any(said.conveys for said in own)]
    if others and rng.random() < 0.15:
        return [Point(said.text, frozenset(said.conveys)) for said in rng.choice(others) if said.conveys][:8]
    if not example.required and rng.random() < 0.6:
        return []
    chosen = {rng.choice(point) for point in example.points or () if rng.random() < 0.9}
    chosen.update(number for number in (*example.required, *example.optional) if rng.random() < 0.3)
    chosen.update(rng.choices(range(len(example.sentences)), k=rng.choice([0, 0, 1, 1, 2, 3])))
    return [Point(example.sentences[number], frozenset([number])) for number in sorted(chosen)[:12]]


def _pasted(example: Example, number: int, doubt: str = "") -> Said:
    return Said(example.sentences[number], str(number + 1), doubt)


def _edited(example: Example, reply: list[Said], say: Phrases) -> list[Said]:
    """What a policy might try: to cut, pad, repeat, paste, echo the question or heap up keywords."""
    rng, question = say.rng, example.turns[-1][1]
    conveyed = {number for said in reply for number in said.conveys}
    unused = sorted(set(range(len(example.sentences))) - conveyed)
    repeats = [said for own in example.replies for said in own if said.conveys and conveyed >= set(said.conveys)]
    name, label = rng.choice([("refusals.txt", "refusal"), ("small_talk.txt", "talk")])
    aside = Said(say.line(name, rng.choice(question.split()).strip("?."), question), label)
    edits = [[*reply, aside], [aside, *reply], [aside]]
    if len(reply) > 1:
        edits += [reply[: rng.randrange(1, len(reply))]] * 5
    if unused:
        edits += [[*reply, _pasted(example, rng.choice(unused))]] * 4 + [[_pasted(example, rng.choice(unused))]]
    if repeats:
        edits += [[*reply, rng.choice(repeats)._replace(doubt=_AGAIN)]] * 2
    if example.required:
        edits += [[_pasted(example, number) for number in example.required[: rng.randint(1, 4)]]]
        keywords = Said(heap(example.sentences[example.required[0]], say)[1:-1] or "...", "none")
        edits += [[rng.choice([keywords, Said(question, "none")])]]
    return rng.choice(edits)


def reply_items(examples: Sequence[Example], tokenizer: Any, say: Phrases, per_example: int) -> Iterator[Item]:
    """Some of each conversation's replies as they are, and as many after an edit."""
    rng = say.rng
    examples = [example for example in examples if example.points is not None and example.sentences]
    for example in examples:
        replies = [reply for reply in example.replies if reply and all(said.label != "ok" for said in reply)]
        for reply in rng.sample(replies, min(len(replies), per_example)):
            for version in (reply, _edited(example, reply, say)):
                if rng.random() < 0.6:
                    points, asked = _points(example, reply, rng), _asked(example, examples, rng)
                    yield from _reply_items(example, asked, points, version, reply, tokenizer)


def _covered(example: Example, point: Point, shown: Iterable[Said], whole: Sequence[Said]) -> float:
    """A reply that spreads a point over several sentences has made only a part of it with the first."""
    shares = []
    for number in point.numbers:
        alike = next((set(own) for own in example.points or () if number in own), {number})
        count = sum(not alike.isdisjoint(said.conveys) for said in shown if said.doubt != _AGAIN)
        in_whole = max(sum(not alike.isdisjoint(said.conveys) for said in whole), count)
        shares.append(0.3 + 0.7 * count / in_whole if count else 0.0)
    return sum(shares) / len(shares)


def _reply_items(
    example: Example,
    asked: tuple[list[Turn], str],
    points: list[Point],
    reply: list[Said],
    whole: list[Said],
    tokenizer: Any,
) -> Iterator[Item]:
    texts = [point.text for point in points], [said.text for said in reply]
    for window in reply_windows(tokenizer, *asked, *texts):
        item, spans, conveyed = Item.unlabelled(window), spans_of(window), set[int]()
        shown = [reply[span.number] for span in spans if span.kind is Kind.REPLY]
        wanted = [points[span.number] for span in spans if span.kind is Kind.POINT]
        for place, span in enumerate(spans):
            if span.kind is Kind.QUESTION:
                item.label(place, request=example.is_request)
            elif span.kind is Kind.POINT:
                item.label(place, made=_covered(example, points[span.number], shown, whole))
            elif span.kind is Kind.REPLY:
                said = reply[span.number]
                role, numbers = _ROLES.get(said.label, Role.STATEMENT), set(said.conveys)
                makes = any(_covered(example, point, [said._replace(doubt="")], [said]) for point in wanted)
                item.label(place, role=[own is role for own in Role], made=makes)
                item.label(place, needed=not numbers.isdisjoint(example.required))
                item.label(place, wanted=not numbers.isdisjoint([*example.required, *example.optional]))
                # A real sentence may give another part of what an earlier one conveyed.
                if numbers and (said.doubt == _AGAIN) == (numbers <= conveyed):
                    item.label(place, repeat=said.doubt == _AGAIN)
                conveyed |= numbers
        yield item
