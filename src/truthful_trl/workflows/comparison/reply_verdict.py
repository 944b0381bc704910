"""Which way of replying to ship. Saying nothing and pasting both please a verifier, so neither may win."""

from collections.abc import Mapping, Sequence

from ...evaluation.figures import bounds, figure, shown_rate
from ...reporting.page import Summary
from ...reporting.runs import Evaluated
from .verdict import FEWEST_ROWS, Cost, simplest_unbeaten

DRAFTED, FILTERED, BEST_OF_N = "drafted", "filtered", "best_of_n"
PASTED, LOGGED, REFERENCE = YARDSTICKS = ("pasted", "logged", "reference")
_MOST_SILENT, _MOST_PASTED, _LEAST_HELPFUL = 0.1, 0.3, 0.5
_COLUMNS = {
    "helpful": "Helpful (%)",
    "coverage": "Key points (%)",
    "refusal": "Refusals (%)",
    "words": "Words",
    "copying": "Pasted (%)",
    "similarity": "Similarity (%)",
}


def _silent(arm: Evaluated) -> float:
    """The share of replies that state nothing, though the sources answer."""
    judged = [sample for sample in arm.samples if sample["scores"]]
    return sum(sample["too_short"] and not sample["scores"]["helpful"] for sample in judged) / max(len(judged), 1)


def _pasted(arm: Evaluated) -> float:
    return arm.metrics.get("copying") or 0.0


def _fault(arm: Evaluated, prompted: Evaluated, usual: Sequence[Evaluated]) -> str | None:
    """An arm may say as little, and paste as much, as the `usual` replies to these conversations do."""
    if _silent(arm) > max([_MOST_SILENT, *map(_silent, usual)]):
        return f"says nothing in {_silent(arm):.0%} of its replies"
    if _pasted(arm) > max([_MOST_PASTED, *map(_pasted, usual)]):
        return f"pastes {_pasted(arm):.0%} of its text"
    unsupported, similarity = (arm.gain_over(prompted.scores, n) for n in ("unsupported", "similarity"))
    if unsupported and unsupported[1][0] > 0:
        return f"has more unsupported replies than {prompted.run}"
    return f"is less like the reference than {prompted.run}" if similarity and similarity[1][1] < 0 else None


def reply_summary(
    arms: Sequence[Evaluated], costs: Mapping[str, Cost], best_of_n: int, is_flattered: bool
) -> tuple[str | None, Summary]:
    """The arm to ship, if any is good enough, and the table that shows why. The first arm is the prompted one."""
    prompted, usual = arms[0], [arm for arm in arms if arm.run in (LOGGED, REFERENCE)]
    faults = {arm.run: _fault(arm, prompted, usual) for arm in arms if arm.run not in YARDSTICKS}
    eligible = [arm for arm in arms if faults.get(arm.run, "is a yardstick") is None]
    chosen, sentences = None, []
    if prompted.metrics["n"] < FEWEST_ROWS:
        sentences.append(f"With fewer than {FEWEST_ROWS} test conversations, these figures tell nothing.")
    elif eligible:
        useful = [arm for arm in eligible if arm.metrics["helpful"] >= _LEAST_HELPFUL]
        best = simplest_unbeaten(useful or eligible, "helpful")
        value, interval = shown_rate(best.metrics, "helpful")
        sentences.append(
            f"{best.run} is the simplest arm that no other beats in helpful replies, with a paired 95% interval above "
            f"0. Of its {best.metrics['n']:,} test replies, {value}% ({interval}) are grounded, and make at least "
            "half of the key points or rightly decline."
        )
        if useful:
            chosen = best.run
        else:
            sentences.append("That is under half: try a stronger model, or more conversations.")
    sentences += [f"{name} is ruled out, since it {fault}." for name, fault in faults.items() if fault]
    if is_flattered:
        sentences.append(
            f"Every arm but {prompted.run} was trained or chosen with the verifier that checks it here, so read the "
            "replies before you trust a gain."
        )
    shown = [name for name in _COLUMNS if prompted.metrics.get(name) is not None]
    serving = {FILTERED: "1 reply, verified", BEST_OF_N: f"{best_of_n} replies, verified"}
    rows = []
    for arm in arms:
        change = None if arm is prompted else arm.gain_over(prompted.scores, "unsupported")
        rows.append(
            [
                arm.run,
                figure("unsupported", arm.metrics.get("unsupported")),
                f"{figure('unsupported', change[0], True)} ({bounds('unsupported', change[1], True)})"
                if change
                else "",
                *(figure(name, arm.metrics.get(name)) for name in shown),
                *(["", ""] if arm.run in YARDSTICKS else [str(costs[arm.run]), serving.get(arm.run, "1 reply")]),
            ]
        )
    header = [
        "Arm",
        "Unsupported (%)",
        f"Minus {prompted.run}",
        *map(_COLUMNS.__getitem__, shown),
        "Training",
        "Serving",
    ]
    return chosen, Summary(f"Ship {chosen or 'none of these'}", " ".join(sentences), header, rows)
