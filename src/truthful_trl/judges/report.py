"""How a judge fared on a batch."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from .protocols import describe
from .server.client import LLMClient


@dataclass
class JudgeReport:
    judge: str
    asked: int = 0  # samples that needed the judge; the rules' verdicts would hide an outage
    failures: Counter[str] = field(default_factory=Counter)  # samples, by cause
    seconds: float = 0.0
    usage: Counter[str] = field(default_factory=Counter)

    @classmethod
    def of(cls, judge: object, asked: int, causes: Iterable[str], seconds: float) -> "JudgeReport":
        client = getattr(judge, "client", None)
        usage = client.take_usage() if isinstance(client, LLMClient) else {}
        return cls(describe(judge), asked, Counter(causes), seconds, Counter(usage))

    @classmethod
    def of_ranks(cls, reports: list["JudgeReport"]) -> "JudgeReport":
        total = cls(
            reports[0].judge,
            sum(report.asked for report in reports),
            seconds=max(report.seconds for report in reports),
        )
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
            f"The judge ({self.judge}) failed on {self.failures.total()} of the {self.asked} samples that needed it. "
            f"The commonest cause: {cause}."
        )
