"""`evaluate`: score a model, or a file of predictions."""

from pathlib import Path

from ..core.folders import RESULT_FILES
from ..core.registry import method_spec
from ..evaluation.figures import TOOL_METRICS, cautions
from ..evaluation.results import REPORT_FILE
from ..workflows.evaluate import DataSets, evaluate
from ..workflows.flags import parse
from .console import print_rates


def run(method: str, argv: list[str]) -> None:
    data, args = parse(f"evaluate {method}", (DataSets, method_spec(method).evaluation_class), argv, method)
    if not (results := evaluate(args, data, method)):
        return
    for name, result in results.items():
        title = f"{result.metrics['n']:,} examples" + ("" if name == "." else f" in {name}")
        if threshold := result.metrics.get("confidence_threshold"):
            title += f", with a confidence threshold of {threshold:.4g}"
        print_rates(title, result.metrics, (*args.shown_metrics(result.metrics), *TOOL_METRICS))
        for caution in cautions(result.metrics):
            print(caution)
    print(f"Wrote {', '.join(RESULT_FILES)} and {REPORT_FILE} to {Path(args.output_dir)}.")
