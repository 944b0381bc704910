"""Which arm to ship."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ...evaluation.figures import bounds, figure, shown_rate
from ...reporting.page import Summary
from ...reporting.reply_change import ReplyChange
from ...reporting.runs import Evaluated

_RATE = "truthfulness"
FEWEST_ROWS = 20  # for a bootstrap interval


@dataclass(frozen=True)
class Cost:
    steps: int = 0
    seconds: float = 0.0
    is_whole: bool = True

    def __str__(self) -> str:
        time = f"{self.seconds / 60:.1f} min" if self.seconds >= 60 else f"{self.seconds:.0f} s"
        steps = "1 step" if self.steps == 1 else f"{self.steps:,} steps"
        return f"{'' if self.is_whole else 'at least '}{time}, {steps}" if self.steps else "none"


def simplest_unbeaten(arms: Sequence[Evaluated], rate: str = _RATE) -> Evaluated:
    """Arms come simplest first. One is beaten if another's paired interval against it is above 0."""

    def is_beaten(arm: Evaluated) -> bool:
        return any(ReplyChange.of(arm, other).clear_direction(rate) == "more" for other in arms if other is not arm)

    return next((arm for arm in arms if not is_beaten(arm)), arms[0])


def difference(arm: Evaluated, baseline: Evaluated, name: str) -> str:
    if arm is baseline or (found := ReplyChange.of(baseline, arm).difference(name)) is None:
        return ""
    return f"{figure(name, found[0], signed=True)} ({bounds(name, found[1], signed=True)})"


def summary(arms: Sequence[Evaluated], costs: Mapping[str, Cost], baseline: str) -> tuple[str | None, Summary]:
    """The arm to ship, if any beats always abstaining, and the table that shows why."""
    useful = [arm for arm in arms if arm.metrics["intervals"][_RATE][0] > arm.metrics["truthfulness_weights"][1]]
    chosen = simplest_unbeaten(useful or arms)
    rival = next(arm for arm in arms if arm.run == baseline)
    value, interval = shown_rate(chosen.metrics, _RATE)
    among = "Of the arms that are clearly better than always abstaining, " if useful else ""
    text = (
        f"{among}{chosen.run} is the simplest arm that no other beats with a paired 95% interval above 0. Its "
        f"truthfulness is {value} ({interval}) on {chosen.metrics['n']:,} test questions. The intervals are over "
        "questions: they do not cover another seed."
    )
    is_useful = bool(useful)
    if chosen.metrics["n"] < FEWEST_ROWS:
        is_useful = False
        text = f"With fewer than {FEWEST_ROWS} test questions, these figures tell nothing."
    elif not is_useful:
        text = f"{text} That is not clearly better than always abstaining: try a stronger model, or more data."
    rows = []
    for arm in arms:
        against = difference(arm, rival, _RATE)
        rates = [figure(name, arm.metrics[name]) for name in ("accuracy", "hallucination")]
        rows.append([arm.run, *rates, "{} ({})".format(*shown_rate(arm.metrics, _RATE)), against, str(costs[arm.run])])
    header = ["Arm", "Right (%)", "Wrong (%)", "Truthfulness", f"Minus {baseline}", "Training"]
    heading = f"Ship {chosen.run}" if is_useful else "Ship none of these"
    return chosen.run if is_useful else None, Summary(heading, text, header, rows)
