"""`quickstart-replies`: train a small model on an assistant's log, and show the replies of both."""

import time
from statistics import fmean

from ..data.records import Record
from ..evaluation.figures import figure
from ..workflows.detection.steps import Detections
from ..workflows.flags import parse
from ..workflows.quickstart.replies import ReplyQuickstartArguments, quickstart_replies
from .console import print_table

_SHOWN_REPLIES = 6


def run(argv: list[str]) -> None:
    (args,) = parse("quickstart-replies", (ReplyQuickstartArguments,), argv)
    started = time.monotonic()
    found = quickstart_replies(args)
    pairs = list(zip(found.before.rows, found.after.rows, strict=True))[:_SHOWN_REPLIES]
    examples = [[pair[0]["question"], *map(_marked, pair)] for pair in pairs]
    print_table("The first few replies", ["Question", "Logged", "Trained"], examples, numeric=False)
    print_table(
        f"{len(found.before.rows)} conversations on subjects that training never saw",
        ["", "Flagged (%)", "No claim (%)", "Words"],
        [["Logged (before)", *_figures(found.before)], ["Trained (after)", *_figures(found.after)]],
    )
    print(*found.conclusions, sep="\n")
    print(_NEXT_STEPS.format(seconds=time.monotonic() - started, found=found))


def _marked(row: Record) -> str:
    if row["spans"] is None:
        return f"[not checked] {row['response']}"
    return f"[flagged] {row['response']}" if row["spans"] else row["response"]


def _figures(found: Detections) -> list[str]:
    rates = [figure(name, found.metrics.get(name)) for name in ("flagged_rate", "no_claim_share")]
    return [*rates, f"{fmean(len(row['response'].split()) for row in found.rows):.1f}"]


_NEXT_STEPS = """\
The model was trained against the same verifier, so read its replies too.

Done in {seconds:.0f} s. The model is saved in {found.model}, and the report in {found.report}.

For your own log, with rows like those of {found.log}:

  truthful-trl detect --dataset_name my_log.jsonl --output_dir runs/before
  truthful-trl compare --dataset_name my_log.jsonl --model_name_or_path MODEL --arms sft rl \\
    --output_dir runs/compare"""
