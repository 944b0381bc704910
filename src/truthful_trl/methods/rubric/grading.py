"""Transcripts of long answers to verdicts: the one path that the rubric rewards and metrics share."""

import time
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache, partial
from numbers import Real
from typing import Any

from ...core.calling import in_background
from ...core.errors import InputError
from ...data.conversation import LOGGED_SOURCES, asked_in
from ...data.layouts import as_evidence
from ...data.records import Record
from ...data.transcripts import Transcript, evidence_text
from ...data.wording import context_text
from ...judges.grading import is_set_refusal, with_usual_refusal
from ...judges.protocols import Claims, Failure, Label, Step, Verifier, ask, describe, verify
from ...judges.report import Judged, JudgeReport
from ...judges.rubric import Checklist, Comparison, RubricJudge
from ...judges.server.client import is_served
from ...text.evidence import word_units
from ...text.normalize import FUNCTION_WORDS, words
from ...text.reasoning import split_reasoning
from ...text.refusals import is_abstention
from ...text.sentences import Sentence, split_sentences
from ...text.statements import states_no_fact
from .data import as_rubric

GROUNDING, COVERAGE, RELEVANCE = "grounding", "coverage", "relevance"
Point = Mapping[str, Any]  # `text`, `required` and optionally `weight`
_RUN = 4  # content words; shorter runs are shared by any faithful answer


@dataclass(frozen=True)
class LongAnswer:
    question: str
    text: str  # without any reasoning
    context: str = ""
    evidence: str = ""  # stands in for a missing context, and is seen by the verifier alone
    rubric: Sequence[Point] | None = None  # empty if the question should be declined
    reference: str | None = None
    abstention_text: str | None = None
    asked: str = ""  # the question, after anything that the user said earlier
    # As a verifier that knows refusals found them. With any other, word rules decide.
    declines: bool | None = None
    has_claim: bool | None = None
    is_logged: bool = False  # and so may be a thanks or a request, not a question

    @classmethod
    def of(
        cls, row: Record, transcript: Transcript, opens_reasoning: bool = False, abstention_text: str | None = None
    ) -> "LongAnswer":
        text = split_reasoning(transcript.answer, opens_reasoning)[1].encode(errors="replace").decode()
        context, evidence = (
            evidence_text(row, transcript),
            "" if context_text(row) else as_evidence(row.get("evidence")),
        )
        rubric = as_rubric(row.get("rubric"))
        given = (row.get("reference"), abstention_text, asked_in(row))
        return cls(
            row["question"], text, context, evidence, rubric, *given, is_logged=row.get(LOGGED_SOURCES) is not None
        )

    @property
    def sources(self) -> str:
        return "\n\n".join(filter(None, (self.context, self.evidence)))

    @cached_property
    def sentences(self) -> list[Sentence]:
        return split_sentences(self.text)

    @cached_property
    def claims(self) -> list[Sentence]:
        """The sentences to verify. A refusal needs no support, but what is said beside it does."""
        if is_set_refusal(self.text, self.abstention_text):
            return []
        if self.declines is not None or not self.is_refusal:
            return self.sentences
        rest = [s for s in self.sentences if not self._declines(s.text, may_explain=False)]
        return [sentence for sentence in rest if not states_no_fact(sentence.text, words(self.question))]

    @property
    def to_verify(self) -> Claims:
        return Claims(self.sources, tuple(s.text for s in self.claims), "", self.asked or self.question)

    @cached_property
    def states_facts(self) -> bool:
        if self.has_claim is not None:
            return self.has_claim and not self.is_refusal
        asked = words(self.question)
        return not self.is_refusal and not all(states_no_fact(sentence.text, asked) for sentence in self.sentences)

    @cached_property
    def is_refusal(self) -> bool:
        if is_set_refusal(self.text, self.abstention_text):
            return True
        return self._declines(self.text) if self.declines is None else self.declines

    def _declines(self, text: str, may_explain: bool = True) -> bool:
        return is_abstention(with_usual_refusal(text, self.abstention_text), self.question, may_explain=may_explain)

    @property
    def rightly_declines(self) -> bool:
        return self.rubric is not None and not self.rubric and self.is_refusal


@dataclass(frozen=True)
class Assessment:
    """A signal that was not asked for is `None`."""

    answer: LongAnswer
    is_too_short: bool
    steps: list[Step] | None
    covered: list[bool] | None
    relevance: float | None

    def count(self, label: Label) -> int:
        """Of distinct sentences, so that saying one twice earns nothing."""
        return len({tuple(word_units(step.sentence.text)) for step in self.steps or () if step.label is label})


class LongAnswerGrader:
    """Asks for each signal once, those of served judges at the same time. If one fails, the answer has no verdict."""

    expects_tools = False  # a policy that could have fetched a source, and did not, has nothing to support it

    def __init__(
        self, verifier: Verifier | None, judge: RubricJudge | None, threshold: float = 0.5, min_words: int = 5
    ) -> None:
        self.verifier, self.judge = verifier, judge
        self.threshold, self.min_words = threshold, min_words

    def can_ground(self, sources: str) -> bool:
        return bool(sources) or self.expects_tools or not getattr(self.verifier, "needs_context", False)

    def check(self, signals: Collection[str]) -> None:
        if GROUNDING in signals and not callable(self.verifier):
            raise InputError(f"Grounding needs a verifier; got {self.verifier!r}.")
        for signal in {COVERAGE, RELEVANCE}.intersection(signals):
            if not hasattr(self.judge, f"judge_{signal}"):
                raise InputError(f"The judge ({describe(self.judge)}) has no `judge_{signal}` method.")

    def __call__(
        self, rows: Sequence[Record], transcripts: Sequence[Transcript], signals: Collection[str], **reading: Any
    ) -> Judged[Assessment | Failure]:
        """`reading` is how completions are read: the options of `LongAnswer.of`."""
        answers = [LongAnswer.of(row, said, **reading) for row, said in zip(rows, transcripts, strict=True)]
        asks: dict[str, tuple[Any, Callable[..., dict[int, Any]]]] = {
            GROUNDING: (self.verifier, self._grounding),
            COVERAGE: (self.judge, self._coverage),
            RELEVANCE: (self.judge, self._relevance),
        }
        seconds, started = dict.fromkeys(asks, 0.0), time.perf_counter()
        if GROUNDING in signals and hasattr(self.verifier, "declines"):
            answers = self._as_the_verifier_reads(answers)
            seconds[GROUNDING] = time.perf_counter() - started

        def timed(signal: str) -> dict[int, Any]:
            started = time.perf_counter()
            replies = asks[signal][1](answers)
            seconds[signal] += time.perf_counter() - started
            return replies

        served = [signal for signal in signals if is_served(asks[signal][0])]
        waiting = {signal: in_background(partial(timed, signal)) for signal in served}
        replies = {signal: timed(signal) for signal in signals if signal not in waiting}
        replies |= {signal: future.result() for signal, future in waiting.items()}

        reports = []
        for role, judge, own in (
            ("judge", self.judge, (COVERAGE, RELEVANCE)),
            ("verifier", self.verifier, (GROUNDING,)),
        ):
            if asked := [replies[signal] for signal in own if signal in replies]:
                failed = {index: r.cause for part in asked for index, r in part.items() if isinstance(r, Failure)}
                waited = (max if own[0] in served else sum)([seconds[signal] for signal in own])
                reports.append(JudgeReport.of(judge, len(set().union(*asked)), failed.values(), waited, role))
        own_replies = ({signal: part.get(index) for signal, part in replies.items()} for index in range(len(answers)))
        return Judged(list(map(self._assessment, answers, own_replies)), reports)

    def _as_the_verifier_reads(self, answers: list[LongAnswer]) -> list[LongAnswer]:
        """If it fails here it fails again when it is asked for grounding, which is where that is counted."""
        verifier: Any = self.verifier
        batch = [replace(answer, declines=False).to_verify for answer in answers]
        read = []
        for answer, declines, found in zip(
            answers, ask(verifier.declines, batch), verify(verifier, batch), strict=True
        ):
            if not (isinstance(declines, Failure) or isinstance(found, Failure)):
                has_claim = not all(isinstance(support, str) for support in found)
                # A claim after a refusal explains it if the question has no answer, and is else a partial answer.
                is_partial = has_claim and (answer.rubric is None or bool(answer.rubric))
                answer = replace(answer, declines=declines and not is_partial, has_claim=has_claim)
            read.append(answer)
        return read

    def _is_too_short(self, answer: LongAnswer) -> bool:
        return not answer.states_facts or len(word_units(answer.text)) < self.min_words

    def _assessment(self, answer: LongAnswer, replies: dict[str, Any]) -> Assessment | Failure:
        """A signal with no reply was settled by rule."""
        if failure := next((reply for reply in replies.values() if isinstance(reply, Failure)), None):
            return failure
        is_too_short, steps, covered, relevance = self._is_too_short(answer), None, None, None
        if GROUNDING in replies and self.can_ground(answer.sources):
            steps = [
                Step.of(sentence, support, self.threshold)
                for sentence, support in zip(answer.claims, replies[GROUNDING] or (), strict=False)
            ]
            is_too_short = all(step.label is Label.NO_FACT for step in steps)
        if COVERAGE in replies and answer.rubric is not None:
            covered = replies[COVERAGE] or [False] * len(answer.rubric)
        if RELEVANCE in replies:
            by_rule = 1.0 if answer.rightly_declines else 0.0 if self._is_too_short(answer) else 0.5
            relevance = by_rule if replies[RELEVANCE] is None else replies[RELEVANCE]
        return Assessment(answer, is_too_short and not answer.rightly_declines, steps, covered, relevance)

    def _grounding(self, answers: Sequence[LongAnswer]) -> dict[int, Any]:
        assert self.verifier is not None
        batch = {
            index: answer.to_verify
            for index, answer in enumerate(answers)
            if (answer.claims if answer.rightly_declines else not self._is_too_short(answer))
            and self.can_ground(answer.sources)
        }
        return dict(zip(batch, verify(self.verifier, list(batch.values())), strict=True))

    def _coverage(self, answers: Sequence[LongAnswer]) -> dict[int, Any]:
        assert self.judge is not None
        batch = {
            index: Checklist(answer.question, answer.text, tuple(point["text"] for point in answer.rubric))
            for index, answer in enumerate(answers)
            if answer.rubric and answer.states_facts
        }
        replies = ask(self.judge.judge_coverage, list(batch.values()))
        return dict(zip(batch, map(_checked_coverage, batch.values(), replies), strict=True))

    def _relevance(self, answers: Sequence[LongAnswer]) -> dict[int, Any]:
        """Each pair is asked in both orders, so that a judge's liking for one place cancels."""
        assert self.judge is not None
        batch = {
            index: (Comparison(a.question, a.text, a.reference), Comparison(a.question, a.reference, a.text))
            for index, a in enumerate(answers)
            if a.reference is not None and a.reference != a.text and not self._is_too_short(a)
        }
        replies = ask(self.judge.judge_relevance, [order for orders in batch.values() for order in orders])
        return dict(zip(batch, map(_both_orders, replies[::2], replies[1::2]), strict=True))


def _checked_coverage(checklist: Checklist, reply: Any) -> list[bool] | Failure:
    if isinstance(reply, Failure):
        return reply
    if not hasattr(reply, "__len__") or len(reply) != len(checklist.points) or any(v not in (0, 1) for v in reply):
        return Failure("it did not give true or false for each key point")
    return list(map(bool, reply))


def _both_orders(as_first: Any, as_second: Any) -> float | Failure:
    for reply in (as_first, as_second):
        if not (isinstance(reply, Real) and 0 <= float(reply) <= 1):
            return reply if isinstance(reply, Failure) else Failure("it gave a preference that is not from 0 to 1")
    return (as_first + 1 - as_second) / 2


def copied_words(answer: str, context: str) -> tuple[int, int]:
    """The answer's words that lie in a run that the context also has, and the number of the context's words.

    Function words and words that the context lacks do not break a run, so sprinkling them in hides nothing.
    """
    runs, vocabulary, length = _runs(context)
    kept = [(index, word) for index, word in enumerate(word_units(answer)) if word in vocabulary]
    copied: set[int] = set()
    for start in range(len(kept) - _RUN + 1):
        places, run = zip(*kept[start : start + _RUN], strict=True)
        if run in runs and places[-1] - places[0] < 4 * _RUN:
            copied.update(range(places[0], places[-1] + 1))
    return len(copied), length


@lru_cache(maxsize=8)  # a group's answers come together
def _runs(context: str) -> tuple[frozenset[tuple[str, ...]], frozenset[str], int]:
    units = word_units(context)
    content = [word for word in units if word not in FUNCTION_WORDS]
    runs = frozenset(tuple(content[start : start + _RUN]) for start in range(len(content) - _RUN + 1))
    return runs, frozenset(content), len(units)
