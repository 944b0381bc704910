"""`calibrate`: choose the confidence under which a model abstains."""

from pathlib import Path

from ..core.registry import DEFAULT_METHOD
from ..data.arguments import DataArguments
from ..workflows.calibrate import CalibrateArguments, Calibration, store_threshold
from ..workflows.flags import parse


def run(argv: list[str]) -> None:
    args, data = parse("calibrate", (CalibrateArguments, DataArguments), argv, DEFAULT_METHOD)
    if (found := store_threshold(args, data)) is None:
        return
    print(*found.notes, _summary(found), sep="\n")
    if args.model_name_or_path and Path(args.model_name_or_path).resolve() == found.path.parent.resolve():
        print(f"Wrote {found.path}. `evaluate`, `Answerer` and `push` now use it.")
    else:
        print(f"Wrote {found.path}. To apply it, copy it into the model's folder, or pass --confidence_threshold.")


def _summary(found: Calibration) -> str:
    if found.risk is None:
        return "No threshold that lets an answer through beats always abstaining, so this one withholds every answer."
    summary = (
        f"With a threshold of {found.threshold:.4g}, the model answers {found.coverage:.1%} of these "
        f"{found.n:,} questions, and {found.risk:.1%} of its answers are wrong."
    )
    if (fair := found.cross_validated)["risk"] is None:
        summary += " Cross-validated, it answers none."
    else:
        summary += f" Cross-validated, it answers {fair['coverage']:.1%}, and {fair['risk']:.1%} of those are wrong."
    if found.max_risk:
        summary += f" On questions like them, at most {100 * found.max_risk:g}% are, with 95% confidence."
    return summary
