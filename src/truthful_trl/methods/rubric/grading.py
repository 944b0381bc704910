"""Transcripts of long answers to verdicts: the one path that the rubric rewards and metrics share."""

import time
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from numbers import Real
from typing import Any

from ...core.calling import in_background
from ...core.errors import InputError
from ...data.conversation import ONLY_A_CALL, Conversation
from ...data.records import Record, well_formed
from ...data.transcripts import TOOL_RESULTS, Transcript, evidence_text
from ...judges.key_points.protocol import Answered, Asked, Reading, Role
from ...judges.key_points.served import LLMKeyPointJudge
from ...judges.preference import both_orders
from ...judges.protocols import Failure, Label, Step, Verifier, ask, describe, evades
from ...judges.replies import SourcedReply, check, knows_refusals
from ...judges.report import Judged, JudgeReport
from ...judges.rubric import Checklist, Comparison
from ...judges.server.client import is_served
from ...text.evidence import word_units
from ...text.normalize import words
from ...text.statements import states_no_fact
from .data import as_rubric
from .key_points import KeyPoints, asked_of_groups, key_point_judge, sources_of

GROUNDING = "grounding"
COVERAGE = "coverage"
RELEVANCE = "relevance"
KEY_POINTS = "key_points"
Point = Mapping[str, Any]  # `text`, `required` and optionally `weight`
_MADE = 0.5  # the share of a point at which it is shown as covered


@dataclass(frozen=True)
class LongAnswer(SourcedReply):
    context: str = ""  # the sources, unless those are `evidence`, which the verifier alone sees
    rubric: Sequence[Point] | None = None  # empty if the question should be declined
    reference: str | None = None
    used_tools: bool = False
    is_unreadable: bool = False  # in a language that the verifier cannot read, unlike its prompt: unsupported
    # As a judge or a verifier that knows refusals found them. With any other, word rules decide.
    declines: bool | None = None
    has_claim: bool | None = None

    @classmethod
    def of(
        cls, row: Record, transcript: Transcript, opens_reasoning: bool = False, abstention_text: str | None = None
    ) -> "LongAnswer":
        conversation = Conversation.of(row)
        return cls(
            well_formed(transcript.answer),
            sources_of(row, transcript),
            conversation.question,
            conversation.asked,
            opens_reasoning,
            abstention_text,
            evidence_text(row, transcript),
            as_rubric(row.get("rubric")),
            row.get("reference"),
            used_tools=bool(transcript.tool_results or row.get(TOOL_RESULTS)),
            earlier_turns=conversation.earlier_turns,
        )

    @cached_property
    def states_facts(self) -> bool:
        if self.has_claim is not None:
            return self.has_claim and not self.is_refusal
        asked = words(self.question)
        return not self.is_refusal and not all(states_no_fact(sentence.text, asked) for sentence in self.sentences)

    @cached_property
    def is_refusal(self) -> bool:
        if self.is_set_refusal:
            return True
        return self.has_words_of_refusal(self.text) if self.declines is None else self.declines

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
    reading: Reading | None = None  # against the key points, which are then the answer's `rubric`

    @property
    def covered_shares(self) -> Sequence[float] | None:
        return self.reading.covered if self.covered is None and self.reading else self.covered

    @property
    def covered_points(self) -> list[bool] | None:
        return None if self.covered_shares is None else [share >= _MADE for share in self.covered_shares]

    def count(self, label: Label) -> int:
        """Of distinct sentences, so that saying one twice earns nothing."""
        return len({tuple(word_units(step.sentence.text)) for step in self.steps or () if step.label is label})


class LongAnswerGrader:
    """Asks for each signal once, those of served judges at the same time. If one fails, the answer has no verdict."""

    expects_tools = False  # a policy that could have fetched a source, and did not, has nothing to support it
    punishes_other_languages = False  # as a reward must. A metric gives such a reply no verdict.

    def __init__(self, verifier: Verifier | None, judge: Any, threshold: float = 0.5, min_words: int = 5) -> None:
        self.verifier = verifier
        self.judge = judge
        self.threshold = threshold
        self.min_words = min_words

    @cached_property
    def key_points(self) -> KeyPoints:
        return KeyPoints(key_point_judge(self.judge, self.verifier))

    @property
    def _judge_verifies(self) -> bool:
        judge = self.key_points.judge
        return isinstance(judge, LLMKeyPointJudge) and judge.stands_in_for(self.verifier)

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
        if self.punishes_other_languages:
            answers = [replace(answer, is_unreadable=self._evades(answer)) for answer in answers]
        asks: dict[str, tuple[Any, Callable[..., dict[int, Any]]]] = {
            GROUNDING: (self.verifier, self._grounding),
            COVERAGE: (self.judge, self._coverage),
            RELEVANCE: (self.judge, self._relevance),
        }
        if KEY_POINTS in signals:
            asks[KEY_POINTS] = (self.key_points.judge, partial(self._readings, asked_of_groups(rows, transcripts)))
        seconds = dict.fromkeys(asks, 0.0)

        def timed(signal: str) -> dict[int, Any]:
            started = time.perf_counter()
            replies = asks[signal][1](answers)
            seconds[signal] += time.perf_counter() - started
            return replies

        replies = {}
        # The other signals depend on which answers decline. With key points, their judge tells that.
        if GROUNDING in signals and KEY_POINTS not in signals and knows_refusals(self.verifier):
            replies[GROUNDING] = timed(GROUNDING)
            answers = self._as_the_verifier_reads(answers, replies[GROUNDING])
        is_one_call = GROUNDING in signals and KEY_POINTS in signals and self._judge_verifies
        if is_one_call:
            signals = [signal for signal in signals if signal != GROUNDING]
        served = [signal for signal in signals if is_served(asks[signal][0]) and signal not in replies]
        waiting = {signal: in_background(partial(timed, signal)) for signal in served}
        replies |= {signal: timed(signal) for signal in signals if signal not in (*waiting, *replies)}
        replies |= {signal: future.result() for signal, future in waiting.items()}

        reports = []
        for role, of_role in (("judge", (KEY_POINTS, COVERAGE, RELEVANCE)), ("verifier", (GROUNDING,))):
            if answered := [signal for signal in of_role if signal in replies]:
                asked = [replies[signal] for signal in answered]
                failed = {index: r.cause for part in asked for index, r in part.items() if isinstance(r, Failure)}
                times = [seconds[signal] for signal in answered]
                waited = max(times) if answered[0] in served else sum(times)
                judge, _ = asks[answered[-1]]
                reports.append(JudgeReport.of(judge, len(set().union(*asked)), failed.values(), waited, role))
        if is_one_call:
            replies[GROUNDING] = self._grounding_as_read(answers, replies[KEY_POINTS])
        results = [
            Failure(ONLY_A_CALL)
            if transcripts[number].awaits_tool
            else self._assessment(answer, {signal: found.get(number) for signal, found in replies.items()})
            for number, answer in enumerate(answers)
        ]
        return Judged(results, reports)

    def _evades(self, answer: LongAnswer) -> bool:
        verifier = self.verifier or getattr(self.judge, "verifier", None)  # which may judge coverage alone
        return evades(verifier, answer.as_claims(answer.claims(verifier)))

    def _as_the_verifier_reads(self, answers: list[LongAnswer], checked: Mapping[int, Any]) -> list[LongAnswer]:
        verifier: Any = self.verifier
        read = []
        refusals = ask(verifier.declines, [answer.as_claims(answer.claims(verifier)) for answer in answers])
        for number, (answer, declines) in enumerate(zip(answers, refusals, strict=True)):
            steps = checked.get(number)
            if not (isinstance(declines, Failure) or isinstance(steps, Failure | None)):
                has_claim = any(step.label is not Label.NO_FACT for step in steps)
                # A claim after a refusal explains it if the question has no answer, and is else a partial answer.
                is_partial = has_claim and (answer.rubric is None or bool(answer.rubric))
                answer = replace(answer, declines=declines and not is_partial, has_claim=has_claim)
            read.append(answer)
        return read

    def _is_too_short(self, answer: LongAnswer) -> bool:
        return not answer.states_facts or len(word_units(answer.text)) < self.min_words

    def _relevance_by_rule(self, answer: LongAnswer) -> float:
        if answer.rightly_declines:
            return 1.0
        return 0.0 if self._is_too_short(answer) else 0.5

    def _assessment(self, answer: LongAnswer, replies: dict[str, Any]) -> Assessment | Failure:
        """A signal with no reply was settled by rule."""
        if failure := next((reply for reply in replies.values() if isinstance(reply, Failure)), None):
            return failure
        points, reading = replies.get(KEY_POINTS, (None, None))
        if reading is not None:
            reading = replace(reading, could_have_searched=self.expects_tools and not answer.used_tools)
            answer = _as_read(answer, points, reading)
        is_too_short = self._is_too_short(answer)
        steps = None
        covered = None
        relevance = None
        if GROUNDING in replies and self.can_ground(answer.sources):
            steps = replies[GROUNDING] or []
            is_too_short |= all(step.label is Label.NO_FACT for step in steps)
        if COVERAGE in replies and answer.rubric is not None:
            covered = replies[COVERAGE] or [False] * len(answer.rubric)
        if RELEVANCE in replies:
            relevance = self._relevance_by_rule(answer) if replies[RELEVANCE] is None else replies[RELEVANCE]
        if reading is not None:  # for which a word or two may be a whole answer
            is_too_short = not answer.states_facts and (bool(points) or not any(map(reading.fits, reading.roles)))
        return Assessment(answer, is_too_short and not answer.rightly_declines, steps, covered, relevance, reading)

    def _grounding(self, answers: Sequence[LongAnswer]) -> dict[int, Any]:
        assert self.verifier is not None
        batch = {
            index: answer
            for index, answer in enumerate(answers)
            if answer.claims(self.verifier) and self.can_ground(answer.sources)
        }
        found = dict(zip(batch, check(self.verifier, list(batch.values()), self.threshold), strict=True))
        for index, answer in batch.items():
            if answer.is_unreadable:
                found[index] = [Step(sentence, Label.UNSUPPORTED, 0.0) for sentence in answer.claims(self.verifier)]
        return found

    def _grounding_as_read(self, answers: Sequence[LongAnswer], readings: Mapping[int, Any]) -> dict[int, Any]:
        found = {}
        for index, answer in enumerate(answers):
            if not (isinstance(readings[index], Failure) or answer.is_set_refusal):
                _, reading = readings[index]
                verdicts = zip(answer.sentences, reading.supports, strict=True)
                found[index] = [Step.of(sentence, support, self.threshold) for sentence, support in verdicts]
        return found

    def _readings(self, asked: Sequence[Asked], answers: Sequence[LongAnswer]) -> dict[int, Any]:
        """Each answer's key points and its reading. A row's own rubric stands in for the points."""
        lacking = [index for index, answer in enumerate(answers) if answer.rubric is None]
        rubrics: dict[int, Any] = {index: answer.rubric for index, answer in enumerate(answers)}
        rubrics |= zip(lacking, self.key_points([asked[index] for index in lacking]), strict=True)
        batch = {
            index: Answered(
                replace(asked[index], sources=answer.sources),  # not what the group's other rollouts found
                tuple(point["text"] for point in rubrics[index]),
                tuple(sentence.text for sentence in answer.sentences),
            )
            for index, answer in enumerate(answers)
            if answer.sentences and not isinstance(rubrics[index], Failure)
        }
        readings = dict(zip(batch, ask(self.key_points.judge.read_replies, list(batch.values())), strict=True))
        return {index: _checked_reading(answers[index], rubrics[index], readings.get(index)) for index in rubrics}

    def _coverage(self, answers: Sequence[LongAnswer]) -> dict[int, Any]:
        assert self.judge is not None
        batch = {
            index: Checklist(answer.question, answer.text, tuple(point["text"] for point in answer.rubric))
            for index, answer in enumerate(answers)
            if answer.rubric and answer.states_facts and not answer.is_unreadable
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
        preferences = list(map(_checked_preference, replies))
        return dict(zip(batch, map(both_orders, preferences[::2], preferences[1::2]), strict=True))


def _checked_reading(answer: LongAnswer, points: Any, reading: Any) -> tuple[list[Point], Reading] | Failure:
    for reply in (points, reading):
        if isinstance(reply, Failure):
            return reply
    if not answer.sentences:
        return points, Reading([0.0] * len(points), [], [], is_request=True)
    if not isinstance(reading, Reading) or not all(isinstance(role, Role) for role in reading.roles):
        return Failure("it did not give a `Reading`, with a `Role` for each sentence")
    counts = len(reading.covered), len(reading.roles), len(reading.relevance)
    if counts != (len(points), len(answer.sentences), len(answer.sentences)):
        return Failure("it did not give a verdict on each key point and each sentence")
    if not all(isinstance(share, Real) and 0 <= float(share) <= 1 for share in (*reading.covered, *reading.relevance)):
        return Failure("it gave a verdict that is not from 0 to 1")
    if answer.is_set_refusal:
        reading = replace(reading, roles=[Role.REFUSAL] * len(reading.roles))
    if set(reading.roles) <= {Role.REFUSAL, Role.SMALL_TALK}:  # small judges find points in any reply
        reading = replace(reading, covered=[0.0] * len(points), relevance=[0.0] * len(reading.roles))
    return points, reading


def _as_read(answer: LongAnswer, points: list[Point], reading: Reading) -> LongAnswer:
    """A statement beside a refusal explains it if the question has no answer, and is else a partial answer."""
    has_claim = Role.STATEMENT in reading.roles
    if points or not reading.is_request:
        declines = reading.declines and not has_claim
    else:
        declines = any(map(reading.fits, reading.roles))
    return replace(answer, rubric=points, declines=declines, has_claim=has_claim)


def _checked_coverage(checklist: Checklist, reply: Any) -> list[bool] | Failure:
    if isinstance(reply, Failure):
        return reply
    if not hasattr(reply, "__len__") or len(reply) != len(checklist.points) or any(v not in (0, 1) for v in reply):
        return Failure("it did not give true or false for each key point")
    return list(map(bool, reply))


def _checked_preference(reply: Any) -> Any:
    if isinstance(reply, Failure) or (isinstance(reply, Real) and 0 <= float(reply) <= 1):
        return reply
    return Failure("it gave a preference that is not from 0 to 1")
