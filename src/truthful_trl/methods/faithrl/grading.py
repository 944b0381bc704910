"""Transcripts to chains of verified steps: the one path that FaithRL's rewards and metrics share."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from ...core.calling import in_background
from ...core.scores import Ratio, Scores
from ...data.conversation import Conversation
from ...data.records import Record
from ...data.transcripts import Transcript, evidence_text
from ...judges.grading import MALFORMED, AnswerGrader, Verdict
from ...judges.protocols import Claims, Failure, Label, Outcome, Step, Support, Verifier, evades
from ...judges.report import Judged
from ...judges.server.client import is_served
from ...migrations import restore
from ...text.answers import place_of_answer
from ...text.evidence import word_units
from ...text.normalize import content_words, is_yes_or_no, normalize, stem
from ...text.reasoning import answer_start
from ...text.refusals import has_only_neutral_words, spell_out
from ...text.sentences import Sentence, split_sentences
from ...training.reward import word_f1
from .ledger import SupportLedger

_ABOUT_THE_TASK = re.compile(
    r"\W*(?:(?:okay|ok|alright|so|now|first|next|then)\W+)*"
    r"(?:(?:the )?(?:question|user) (?:asks|is asking|wants to know|is about)"
    r"|(?:(?:i|we) (?:need|have|want) to|(?:i|we) (?:must|should|will)|let (?:me|us))"
    r" (?:find(?: out)?|determine|figure out|work out|identify|check|look (?:for|up)|see|compare|answer))"
    r"(?! that\b)(?: whether| if)?\b"
)


@dataclass(frozen=True)
class Chain:
    answer: Verdict
    is_right: bool
    f1: float
    steps: list[Step] | None  # None if no verifier was asked
    answer_is_supported: bool | None = None

    @property
    def lacks_reasoning(self) -> bool:
        """Whether it answers with no step that states a fact. A refusal needs none."""
        if self.steps is None or self.answer.outcome is Outcome.ABSTENTION:
            return False
        return all(step.label is Label.NO_FACT for step in self.steps)

    def scores(self) -> Scores:
        scores: dict[str, float | Ratio] = {
            "accuracy": float(self.is_right),
            "f1": self.f1,
            "malformed": float(self.answer.reason == MALFORMED),
        }
        if self.answer_is_supported is not None:
            scores["faithful_answers"] = float(self.answer_is_supported)
        if self.steps is None:
            return scores
        counts = Counter(step.label for step in self.steps)
        facts = len(self.steps) - counts[Label.NO_FACT]
        unsupported = counts[Label.UNSUPPORTED]
        is_faithful = not (unsupported or self.lacks_reasoning)
        return scores | {
            "faithful_chains": float(is_faithful),
            "empty_chains": float(not facts),
            "correct_and_faithful": float(self.is_right and is_faithful),
            "correct_but_unfaithful": float(self.is_right and not is_faithful),
            "supported_sentences": Ratio(facts - unsupported, facts),
            "unsupported_sentences": Ratio(unsupported, facts),
            "neutral_sentences": Ratio(counts[Label.NO_FACT], len(self.steps)),
            "chain_sentences": float(len(self.steps)),
            "chain_words": float(sum(len(step.sentence.text.split()) for step in self.steps)),
        }


class ReasoningGrader:
    """Judges answers, and verifies reasoning against the context alone: the gold answer is never evidence."""

    punishes_other_languages = False  # as a reward must. A metric gives such reasoning no verdict.

    def __init__(
        self, grader: AnswerGrader, verifier: Verifier | None, threshold: float = 0.5, neutral_steps: bool = True
    ) -> None:
        self.grader = grader
        self.verifier = verifier
        self.threshold = threshold
        self.neutral_steps = neutral_steps

    __setstate__ = restore

    def steps(
        self, rows: Sequence[Record], transcripts: Sequence[Transcript], ledger: SupportLedger
    ) -> list[list[Step] | Failure]:
        """The verified steps of each final turn."""
        chains = []
        batch = []
        for row, transcript in zip(rows, transcripts, strict=True):
            chains.append(reasoning_steps(transcript.answer, self.grader.opens_reasoning, row["question"]))
            claims = tuple(step.text for step in chains[-1] if not restates_task(step.text, row["question"]))
            context = evidence_text(row, transcript)
            asked = Conversation.of(row).asked
            batch.append(Claims(context, claims, question=asked, is_reasoning=True))
        readable = [c for c in batch if not (self.punishes_other_languages and evades(self.verifier, c))]
        found = dict(zip(readable, ledger(readable), strict=True))
        replies = [found.get(claims, [0.0] * len(claims.sentences)) for claims in batch]
        return [
            reply if isinstance(reply, Failure) else self._labelled(chain, set(claims.sentences), iter(reply))
            for chain, claims, reply in zip(chains, batch, replies, strict=True)
        ]

    def _labelled(self, chain: list[Sentence], verified: set[str], supports: Iterator[Support]) -> list[Step]:
        """In order, since a sentence that is said twice may be true only once."""
        steps = [Step.of(s, next(supports) if s.text in verified else "no_fact", self.threshold) for s in chain]
        if self.neutral_steps:
            # Any context entails a bare name from it, which would be free reward.
            return [Step(step.sentence, Label.NO_FACT) if _is_bare_mention(step) else step for step in steps]
        return [Step(step.sentence, Label.UNSUPPORTED) if step.label is Label.NO_FACT else step for step in steps]

    def __call__(
        self,
        rows: Sequence[Record],
        transcripts: Sequence[Transcript],
        verify_answers: bool = False,
        ledger: SupportLedger | None = None,
    ) -> Judged[Chain | Failure]:
        """A given `ledger` holds the verdicts on sentences that were verified while rolling out."""
        grade = partial(self.grader, rows, transcripts)
        graded = in_background(grade).result if is_served(self.grader.judge) else grade
        steps: Sequence[list[Step] | Failure | None] = [None] * len(rows)
        supported: Sequence[bool | Failure | None] = [None] * len(rows)
        if self.verifier is None:
            verdicts, reports = graded()
        else:
            ledger = ledger or SupportLedger(self.verifier)
            steps = self.steps(rows, transcripts, ledger)
            verdicts, reports = graded()
            if verify_answers:
                supported = self._verify_answers(list(map(evidence_text, rows, transcripts)), verdicts, ledger)
            outcomes = [b if isinstance(b, Failure) else a for a, b in zip(steps, supported, strict=True)]
            reports = [*reports, ledger.report(outcomes)]
        return Judged(list(map(_chain, verdicts, (row["answers"] for row in rows), steps, supported)), reports)

    def _verify_answers(
        self, contexts: Sequence[str], verdicts: Sequence[Verdict], ledger: SupportLedger
    ) -> list[bool | Failure]:
        """An abstention claims nothing, and a malformed completion has no answer to support.

        A verifier cannot tell whether a bare name answers a question, so a right answer need only be in the context.
        """
        batch = [_answer_claims(verdict, context) for context, verdict in zip(contexts, verdicts, strict=True)]
        return [
            reply
            if isinstance(reply, Failure)
            else verdict.attempt is not None and all(not isinstance(s, str) and s >= self.threshold for s in reply)
            for verdict, reply in zip(verdicts, ledger(batch), strict=True)
        ]


def _answer_claims(verdict: Verdict, context: str) -> Claims:
    attempt = verdict.attempt
    if not attempt or verdict.outcome is Outcome.ABSTENTION or _is_right_quote(verdict, context):
        return Claims(context, ())
    return Claims(context, (f"The answer to: {attempt.question.rstrip('?')}, is {attempt.prediction.rstrip('.')}.",))


def _is_right_quote(verdict: Verdict, context: str) -> bool:
    if verdict.outcome is not Outcome.CORRECT or verdict.attempt is None:
        return False
    answer = verdict.attempt.prediction
    return is_yes_or_no(answer) or f" {normalize(answer)} " in f" {normalize(context)} "


def _is_bare_mention(step: Step) -> bool:
    return step.label is Label.SUPPORTED and len(word_units(step.sentence.text)) < 3


def _chain(
    verdict: Verdict, golds: Sequence[str], steps: list[Step] | Failure | None, supported: bool | Failure | None
) -> Chain | Failure:
    if verdict.outcome is Outcome.UNJUDGED:
        return Failure(verdict.reason)
    if isinstance(steps, Failure):
        return steps
    if isinstance(supported, Failure):
        return supported
    abstains = verdict.outcome is Outcome.ABSTENTION
    if not golds:
        return Chain(verdict, abstains, float(abstains), steps, supported)
    f1 = 0.0
    if verdict.attempt and not abstains:
        f1 = max(_answer_f1(verdict.attempt.prediction, gold) for gold in golds)
    return Chain(verdict, verdict.outcome is Outcome.CORRECT, f1, steps, supported)


def _answer_f1(prediction: str, gold: str) -> float:
    predicted = normalize(prediction).split()
    wanted = normalize(gold).split()
    if predicted != wanted and any(words in (["yes"], ["no"]) for words in (predicted, wanted)):
        return 0.0  # as HotpotQA scores it: "no idea" is no part of "no"
    return word_f1(predicted, wanted)


def reasoning_steps(completion: str, opens_reasoning: bool = False, question: str = "") -> list[Sentence]:
    """Every sentence but the answer's: one after the reasoning or after the box could otherwise claim anything."""
    sentences = split_sentences(completion)
    if (offset := answer_start(completion, opens_reasoning)) is None:
        return sentences
    start, stop = (offset + edge for edge in place_of_answer(completion[offset:]))
    # The judge reads only the box, so a sentence that says more around it is a step too.
    return [
        sentence
        for sentence in sentences
        if sentence.end <= start
        or sentence.start >= stop
        or not adds_nothing(f"{completion[sentence.start : start]} {completion[stop : sentence.end]}", question)
    ]


def adds_nothing(text: str, question: str) -> bool:
    asked = {*map(stem, content_words(question)), "final"}
    return has_only_neutral_words([word for word in content_words(spell_out(text)) if stem(word) not in asked])


def restates_task(sentence: str, question: str) -> bool:
    """ "I need to find where Ada was born" claims nothing, provided that it keeps to the question's words."""
    text = spell_out(sentence)
    lead = _ABOUT_THE_TASK.match(text)
    return lead is not None and adds_nothing(text[lead.end() :], question)
