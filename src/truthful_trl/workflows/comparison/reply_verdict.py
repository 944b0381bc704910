"""Which way of replying to ship. Saying less and pasting both please a verifier, so neither may win."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from ...evaluation.figures import figure, shown_rate
from ...reporting.page import Summary
from ...reporting.reply_change import ReplyChange, preference_figure
from ...reporting.runs import Evaluated
from .arms import LOGGED, REFERENCE, REPLY_ARMS
from .verdict import FEWEST_ROWS, Cost, difference, simplest_unbeaten

_MOST_SILENT = 0.1
_MOST_PASTED = 0.3
_LEAST_HELPFUL = 0.5
# The first three stand beside the unsupported replies, even in a narrow terminal.
_COLUMNS = {
    "coverage": "Key points (%)",
    "refusal": "Refusals (%)",
    "words": "Words",
    "helpful": "Helpful (%)",
    "copying": "Pasted (%)",
    "similarity": "Similarity (%)",
}


@dataclass
class Findings:
    """What is known of the arms, besides their test results."""

    current: str  # the arm that stands for the team's assistant
    costs: Mapping[str, Cost]
    best_of_n: int
    is_flattered: bool  # whether the test's verifier is that of training
    preferences: dict[str, list[float | None]] = field(default_factory=dict)
    general: dict[str, Evaluated] = field(default_factory=dict)


def reply_summary(arms: Sequence[Evaluated], findings: Findings) -> tuple[str | None, Summary]:
    """The arm to ship, if any is good enough, and the table that shows why. The first arm is the prompted one."""
    prompted = arms[0]
    current = next(arm for arm in arms if arm.run == findings.current)
    usual = [arm for arm in arms if arm.run in (LOGGED, REFERENCE)]
    candidates = [arm for arm in arms if REPLY_ARMS[arm.run].serving]
    faults = {arm.run: _fault(arm, prompted, current, usual) for arm in candidates}
    eligible = [arm for arm in candidates if faults[arm.run] is None]
    chosen = None
    sentences = []
    if prompted.metrics["n"] < FEWEST_ROWS:
        sentences.append(f"With fewer than {FEWEST_ROWS} test conversations, these figures tell nothing.")
    elif eligible:
        useful = [arm for arm in eligible if arm.metrics["helpful"] >= _LEAST_HELPFUL]
        best = simplest_unbeaten(useful or eligible, "helpful")
        sentences += _about_the_best(best, current)
        if useful:
            chosen = best.run
        else:
            sentences.append("Under half of its replies are helpful: try a stronger model, or more conversations.")
    sentences += [f"{name} is ruled out, since it {fault}." for name, fault in faults.items() if fault]
    if findings.preferences:
        sentences.append(
            f"Preferred is the judge's blind choice against {current.run}, asked in both orders. A tie counts as half."
        )
    if findings.is_flattered:
        sentences.append(
            "The verifier that checks the arms here also trained them or chose their replies, so read the replies "
            "before you trust a gain."
        )
    table = [_table_row(arm, prompted, current, findings) for arm in arms]
    rows = [list(cells.values()) for cells in table]
    return chosen, Summary(f"Ship {chosen or 'none of these'}", " ".join(sentences), list(table[0]), rows)


def _about_the_best(best: Evaluated, current: Evaluated) -> list[str]:
    value, interval = shown_rate(best.metrics, "helpful")
    choice = (
        f"{best.run} is the simplest arm that no other beats in helpful replies, with a paired 95% interval above 0. "
        f"Of its {best.metrics['n']:,} test replies, {value}% ({interval}) are grounded, and make at least half of "
        "the key points or rightly decline."
    )
    return [choice] if best is current else [choice, ReplyChange.of(current, best).headline(current.run, best.run)]


def _silent(arm: Evaluated) -> float:
    """The share of replies that state nothing, though the sources answer."""
    judged = [sample for sample in arm.samples if sample["scores"]]
    return sum(sample["too_short"] and not sample["scores"]["helpful"] for sample in judged) / max(len(judged), 1)


def _pasted(arm: Evaluated) -> float:
    return arm.metrics.get("copying") or 0.0


def _fault(arm: Evaluated, prompted: Evaluated, current: Evaluated, usual: Sequence[Evaluated]) -> str | None:
    """An arm may be as silent, and paste as much, as the `usual` replies to these conversations."""
    if _silent(arm) > max([_MOST_SILENT, *map(_silent, usual)]):
        return f"says nothing in {_silent(arm):.0%} of its replies"
    if _pasted(arm) > max([_MOST_PASTED, *map(_pasted, usual)]):
        return f"pastes {_pasted(arm):.0%} of its text"
    for baseline in (current, prompted):
        if ReplyChange.of(baseline, arm).clear_direction("unsupported") == "more":
            return f"has more unsupported replies than {baseline.run}"
    if ReplyChange.of(current, arm).says_less:
        return f"says less than {current.run}"
    if ReplyChange.of(prompted, arm).clear_direction("similarity") == "less":
        return f"is less like the reference than {prompted.run}"
    return None


def _table_row(arm: Evaluated, prompted: Evaluated, current: Evaluated, findings: Findings) -> dict[str, str]:
    cells = {
        "Arm": arm.run,
        "Unsupported (%)": figure("unsupported", arm.metrics.get("unsupported")),
        f"Minus {current.run}": difference(arm, current, "unsupported"),
    }
    for name, heading in _COLUMNS.items():
        if prompted.metrics.get(name) is not None:
            cells[heading] = figure(name, arm.metrics.get(name))
    if findings.preferences:
        found = findings.preferences.get(arm.run)
        cells["Preferred (%)"] = preference_figure(found, arm.groups) if found else ""
    if findings.general:
        general = findings.general.get(arm.run)
        before = findings.general[prompted.run]
        cells["General questions right (%)"] = figure("accuracy", general.metrics["accuracy"]) if general else ""
        cells[f"Right, minus {prompted.run}"] = difference(general, before, "accuracy") if general else ""
    serving = REPLY_ARMS[arm.run].serving or ""
    cells["Training"] = str(findings.costs[arm.run]) if serving else ""
    cells["Serving"] = serving.format(n=findings.best_of_n)
    return cells
