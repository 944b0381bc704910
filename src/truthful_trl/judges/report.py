"""A judge's calls, failures and time on a batch."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, NamedTuple, TypeVar

from .protocols import describe
from .server.client import is_served

T = TypeVar("T")


@dataclass
class JudgeReport:
    judge: str
    asked: int = 0  # samples that needed the judge; the rules' verdicts would hide an outage
    failures: Counter[str] = field(default_factory=Counter)  # samples, by cause
    seconds: float = 0.0
    usage: Counter[str] = field(default_factory=Counter)
    role: str = "judge"  # or "verifier" or "teacher"

    @classmethod
    def of(cls, judge: Any, asked: int, causes: Iterable[str], seconds: float, role: str = "judge") -> "JudgeReport":
        usage = judge.client.take_usage() if is_served(judge) else {}
        return cls(describe(judge), asked, Counter(causes), seconds, Counter(usage), role)

    @classmethod
    def total(cls, reports: Sequence["JudgeReport"], at_once: bool = False) -> "JudgeReport":
        """One judge's reports added up. Ranks wait `at_once`, so the slowest counts."""
        seconds = [report.seconds for report in reports]
        total = cls(reports[0].judge, sum(report.asked for report in reports), role=reports[0].role)
        total.seconds = max(seconds) if at_once else sum(seconds)
        for report in reports:
            total.failures.update(report.failures)
            total.usage.update(report.usage)
        return total

    @property
    def failure_share(self) -> float:
        return self.failures.total() / self.asked if self.asked else 0.0

    def metrics(self) -> dict[str, float]:
        return {"asked": self.asked, "failed": self.failures.total(), "seconds": self.seconds, **self.usage}

    def describe_failures(self) -> str:
        cause, _ = self.failures.most_common(1)[0]
        return (
            f"The {self.role} ({self.judge}) failed on {self.failures.total()} of the {self.asked} samples that "
            f"needed it. The commonest cause: {cause}."
        )


class Judged(NamedTuple, Generic[T]):
    """What a grader returns: a verdict for each sample, and a report for each judge that it has."""

    verdicts: list[T]
    reports: list[JudgeReport]
