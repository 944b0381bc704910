"""The flags and the steps of `quickstart-replies`: train an open model on an assistant's log, and compare them."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from ...core.folders import DETECTIONS, METRICS_FILE, locks_output_dir, remove
from ...core.settings import OverwriteSettings, setting
from ...data.conversation import Conversation
from ...data.records import Record
from ...data.selection import digest
from ...evaluation.results import REPORT_FILE
from ...judges.key_points.local import LocalKeyPointJudge
from ...methods.rubric.declining import declining_rows
from ...training.output_folder import TRAINING_OUTPUTS
from ..detection.steps import Detections, detect
from ..report import ReportArguments, report_runs
from ..rows import load_rows
from .run import RECIPES, WARM_START, Run, packaged

_SYSTEM_PROMPT = "You are the help desk of the town of Alderwick. Answer from this article only.\n\n{}"
_DECLINING_SHARE = 0.05


@dataclass
class ReplyQuickstartArguments(OverwriteSettings):
    output_dir: str = setting("runs/quickstart-replies", "Where the model and the results go.")
    model_name_or_path: str = setting("HuggingFaceTB/SmolLM2-135M-Instruct", "The open model to train.")
    seed: int = setting(0, "Seeds training.", at_least=0, below=2**32)
    max_steps: int = setting(12, "Steps of RL, of one conversation each.", at_least=1)
    max_train_samples: int | None = setting(None, "Train on only the first conversations.", at_least=1)
    max_eval_samples: int | None = setting(None, "Measure on a subset of the held-out conversations.", at_least=1)


class Outcome(NamedTuple):
    before: Detections
    after: Detections
    conclusions: list[str]
    log: Path
    model: Path
    report: Path


def logged_chats(split: str) -> list[Record]:
    subjects = packaged("help_desk")[split]
    return [
        {
            "id": f"{name} {number}",
            "messages": [
                {"role": "system", "content": _SYSTEM_PROMPT.format(subject["article"])},
                {"role": "user", "content": chat["question"]},
                {"role": "assistant", "content": chat["reply"]},
            ],
        }
        for name, subject in subjects.items()
        for number, chat in enumerate(subject["chats"], start=1)
    ]


def _with_refusals(log: Path, seed: int) -> list[Record]:
    """The chats about one article stay together, so that a batch computes it once."""
    rows = load_rows(log, method="rubric").to_list()
    count = round(_DECLINING_SHARE * len(rows))
    made = declining_rows(rows, count, LocalKeyPointJudge(), None, seed)
    return sorted([*rows, *made], key=lambda row: digest([seed, Conversation.of(row).evidence]))


@locks_output_dir
def quickstart_replies(args: ReplyQuickstartArguments) -> Outcome:
    outputs = [f"{stage}/{name}" for stage in (WARM_START, "assistant") for name in TRAINING_OUTPUTS]
    outputs += [f"{stage}/{name}" for stage in ("before", "after") for name in (DETECTIONS, METRICS_FILE, REPORT_FILE)]
    outputs += [f"data/{name}.jsonl" for name in ("train", "with_refusals", "test")]
    run = Run(args, RECIPES["replies"], outputs)
    remove(run.stale)
    log = run.write("data/train", logged_chats("train")[: args.max_train_samples])
    held_out = run.write("data/test", logged_chats("test"))

    def detected(stage: str, **flags: Any) -> Detections:
        return detect(held_out, output_dir=run.folder / stage, max_eval_samples=args.max_eval_samples, **flags)

    print("1/4 Checking the logged assistant's replies against their articles")
    before = detected("before")
    print("2/4 Teaching a small model the logged replies that pass the check, on other subjects")
    data = run.write("data/with_refusals", _with_refusals(log, args.seed))
    run.train("sft", WARM_START, data)
    print("3/4 Reinforcing complete replies that keep to their articles")
    model = run.train("rubric", "assistant", data, max_steps=args.max_steps)
    print("4/4 Checking the trained model's replies")
    after = detected("after", answer_with=model, **run.recipe["after"])
    conclusions = report_runs([run.folder / "before", run.folder / "after"], ReportArguments(output=str(run.report)))
    return Outcome(before, after, conclusions, log, model, run.report)
