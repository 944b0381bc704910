"""`audit`: measure a judge against labels, or against cheating answers."""

from typing import Any

from ..core.folders import RESULT_FILES
from ..data.arguments import SourceArguments
from ..evaluation.audit import RATES
from ..evaluation.figures import figure
from ..evaluation.results import Results
from ..text.terminal import escape_terminal
from ..workflows.audit import AuditArguments, audit
from ..workflows.flags import parse
from .console import print_rates, print_table


def run(method: str, argv: list[str]) -> None:
    data, args = parse(f"audit {method}", (SourceArguments, AuditArguments), argv)
    _report(audit(args, data, method))
    print(f"Wrote {' and '.join(RESULT_FILES)} to {args.output_dir}.")


def _report(results: Results) -> None:
    metrics = results.metrics
    if "passed_by_kind" in metrics:
        print("The data has no `label` column, so the judge was tried on cheating answers built from it.")
    print_rates(f"{results.reports[0].judge}: {metrics['n']:,} rows", metrics, [*RATES, "auroc"])
    if overlap := metrics["baselines"].get("word_overlap"):
        parts = {"Word overlap, a baseline": overlap, **metrics.get("by_task", {})}
        lines = [(name, figure("balanced_accuracy", rates["balanced_accuracy"])) for name, rates in parts.items()]
        print_table("Balanced accuracy (%)", ("", ""), lines)
    else:
        groups = {"all": {"judge": metrics, **metrics["baselines"]}, **metrics.get("by_system", {})}
        cells = [(str(group), *map(_accuracy_and_false_pass, tests.values())) for group, tests in groups.items()]
        print_table("Accuracy / false pass (%)", ("Answers", "The judge", "Exact match", "Substring"), cells)
    if "best_threshold" in metrics:
        print(
            f"On these rows the best threshold is {metrics['best_threshold']:.3g}, "
            f"with a balanced accuracy of {100 * metrics['best_balanced_accuracy']:.1f}."
        )
    if "passed_by_kind" in metrics:
        counts = [(kind, f"{count['passed']} of {count['n']}") for kind, count in metrics["passed_by_kind"].items()]
        print_table(f"{metrics['cheats_passed']} cheats passed", ("Kind", "Passed"), counts)
    if worst := [results.samples[row] for row in metrics["worst_disagreements"]]:
        print_table(
            "The worst disagreements", ("Label", "Score", "Judged"), [_disagreement(s) for s in worst], numeric=False
        )


def _accuracy_and_false_pass(rates: Any) -> str:
    return " / ".join(figure(name, rates[name]) for name in ("accuracy", "false_pass"))


def _disagreement(sample: Any) -> tuple[str, str, str]:
    text = sample.get("sentence") or f"{sample['question']} {sample['answers']} → {sample['completion']}"
    return str(sample["label"]).lower(), f"{sample['score']:.2f}", escape_terminal(text, limit=300)
