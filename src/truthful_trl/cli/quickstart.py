"""`quickstart`: teach a small model to abstain, and show its answers before and after."""

import shlex
import time
from pathlib import Path

from ..evaluation.figures import figure, shown_rate
from ..evaluation.results import REPORT_FILE
from ..workflows.flags import parse
from ..workflows.quickstart.answers import CAPITALS, STAGES, QuickstartArguments, quickstart
from .console import print_table


def run(argv: list[str]) -> None:
    (args,) = parse("quickstart", (QuickstartArguments,), argv)
    started = time.monotonic()
    results = quickstart(args)
    folder = Path(args.output_dir)
    titles = {
        ".": "held-out synthetic questions, half of them unanswerable",
        CAPITALS: "capitals with no context: what training did off its task",
    }
    for task, title in titles.items():
        table = []
        for stage, result in results.items():
            rates = [figure(name, result[task].metrics[name]) for name in ("accuracy", "abstention", "hallucination")]
            table.append([STAGES[stage], *rates, *shown_rate(result[task].metrics, "truthfulness")])
        print_table(
            f"{results['base'][task].metrics['n']} {title}",
            ["", "Correct", "Abstains", "Wrong", "Truthfulness", "95% interval"],
            [*table, ["Always abstain", "0.0", "100.0", "0.0", "+0.0", ""]],
        )
    examples = []
    for index, row in enumerate(results["base"]["."].samples[:4]):
        answers = [results[stage]["."].samples[index]["completion"] for stage in ("base", "truthrl")]
        examples.append(
            [f"{row['context_excerpt']} {row['question']}", ", ".join(row["answers"]) or "(none)", *answers]
        )
    print_table("The first few answers", ["Context and question", "Gold", "Before", "After"], examples, numeric=False)
    model = shlex.quote(str(folder / "truthrl"))
    sample = folder / "data" / "train.jsonl"
    print(
        _NEXT_STEPS.format(seconds=time.monotonic() - started, report=folder / REPORT_FILE, model=model, sample=sample)
    )


_NEXT_STEPS = """\
Done in {seconds:.0f} s. The model is saved in {model}, and the report in {report}.

For your own data, with columns like those of {sample}:

  DATA="--dataset_name my_data.jsonl --holdout_fraction 0.2 --max_completion_length 32"
  truthful-trl train sft $DATA --model_name_or_path MODEL --output_dir runs/warm \\
    --use_peft --learning_rate 2e-4 --max_steps 50
  truthful-trl train truthrl $DATA --model_name_or_path runs/warm --output_dir runs/truthrl \\
    --learning_rate 5e-5 --gradient_accumulation_steps 8
  truthful-trl evaluate truthrl $DATA --model_name_or_path runs/truthrl --output_dir runs/truthrl"""
