"""What a method's grader returns, and the adapter that makes a TRL reward of it."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

from ..core.errors import InputError
from ..core.scores import Scores, log_scores
from ..data.layouts import as_answers
from ..data.records import Record
from ..data.transcripts import Transcript, transcripts_of
from ..judges.grading import AnswerGrader, Verdict
from ..judges.local import LocalJudge
from ..judges.protocols import AnswerJudge
from ..judges.report import JudgeReport

_NOT_DATA = "prompts completion_ids environments sampled_turns rollout_transcripts".split()


@dataclass(frozen=True)
class Grades:
    """The result of grading a batch. A sample with no verdict has the reward `None`, and no scores."""

    rewards: Sequence[float | None]
    scores: Sequence[Scores]  # each sample's part in the metrics
    reports: Sequence[JudgeReport] = ()  # one for each judge
    credits: Sequence[Any] = ()  # what else the method knows of each sample, such as each sentence's reward
    notes: Mapping[str, list[str]] = field(default_factory=dict)  # columns for TRL's table of completions
    logged: Sequence[Scores] = ()  # for the training logs, in place of `scores`

    def log(self, log_metric: Callable | None, log_extra: Callable | None) -> None:
        if log_metric is not None:
            for scores in self.logged or self.scores:
                log_scores(log_metric, scores)
        if log_extra is not None:
            for name, notes in self.notes.items():
                log_extra(name, notes)


class Reward:
    """A method's grader as a TRL reward. A method fills in `grade`."""

    columns: ClassVar[tuple[str, ...]] = ()  # that `grade` cannot do without

    def grade(self, rows: Sequence[Record], transcripts: Sequence[Transcript]) -> Grades:
        raise NotImplementedError

    def values(self, grades: Grades) -> list[float | None]:
        return list(grades.rewards)

    def __call__(self, completions: Sequence[str | list[Record]], **given: Any) -> list[float | None]:
        rows = rows_of({"prompt": given.get("prompts")} | given, len(completions))
        if lacking := [name for name in self.columns if rows and name not in rows[0]]:
            raise InputError(f"{type(self).__name__} needs a `{lacking[0]}` column, with a value for each completion.")
        # Our trainers give their own reading: TRL's drops reasoning markers, and mixes in an environment's text.
        transcripts = given.get("rollout_transcripts") or transcripts_of(completions, rows, given.get("sampled_turns"))
        return unless_a_result_is_lacking(self.values(self._graded(rows, transcripts, given)), transcripts)

    def _graded(self, rows: list[Record], transcripts: list[Transcript], given: Record) -> Grades:
        grades = self.grade(rows, transcripts)
        grades.log(given.get("log_metric"), given.get("log_extra"))
        return grades


class AnswerReward(Reward):
    """For a method that pays by the verdict on a short answer."""

    columns: ClassVar[tuple[str, ...]] = ("question", "answers")

    def __init__(
        self,
        judge: AnswerJudge | None = None,
        *,
        answer_format: str = "auto",
        opens_reasoning: bool = False,
        abstention_text: str | None = None,
    ) -> None:
        judge = LocalJudge() if judge is None else judge
        self.grader = AnswerGrader(judge, answer_format, opens_reasoning, abstention_text)


def unless_a_result_is_lacking(
    values: Sequence[Any], transcripts: Sequence[Transcript], otherwise: Any = None
) -> list[Any]:
    return [otherwise if said.lacks_result else value for value, said in zip(values, transcripts, strict=True)]


def verdict_notes(verdicts: Sequence[Verdict]) -> dict[str, list[str]]:
    return {"outcome": [verdict.outcome.value for verdict in verdicts], "reason": [v.reason for v in verdicts]}


def word_f1(said: Sequence[str], wanted: Sequence[str]) -> float:
    shared = Counter(said) & Counter(wanted)
    return 2 * shared.total() / max(len(said) + len(wanted), 1)


def rows_of(given: Mapping[str, Any], count: int) -> list[Record]:
    """The data's rows, from the keywords that TRL gives a reward."""
    columns = {
        name: list(values)
        for name, values in given.items()
        if name not in _NOT_DATA
        and hasattr(values, "__len__")
        and not isinstance(values, str)
        and len(values) == count
    }
    return [{name: values[index] for name, values in columns.items()} for index in range(count)]


def with_gold_lists(rows: Sequence[Record]) -> list[Record]:
    """A stock trainer's `answers` may be in any public layout."""
    return [{**row, "answers": as_answers(row["answers"])} for row in rows]
