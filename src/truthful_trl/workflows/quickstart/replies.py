"""The flags and the steps of `quickstart-replies`: train an open model on an assistant's log, and compare them."""

from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from ...core.folders import locks_output_dir, remove
from ...core.settings import OverwriteSettings, setting
from ...data.conversation import Conversation
from ...data.records import Record
from ...data.selection import digest
from ...evaluation.results import REPORT_FILE, write_json_lines
from ...judges.key_points.local import LocalKeyPointJudge
from ...methods.rubric.declining import declining_rows
from ...training.output_folder import TRAINING_OUTPUTS
from ..detection.folder import DETECTIONS, METRICS
from ..detection.steps import Detections, detect
from ..flags import parse
from ..report import ReportArguments, report_runs
from ..rows import load_rows
from ..train import train, training_settings
from .steps import prepare_run

_SYSTEM_PROMPT = "You are the help desk of the town of Alderwick. Answer from this article only.\n\n{}"
_REPLY_TOKENS = 96
_DECLINING_SHARE = 0.05
_TRAINING = {"activation_checkpointing": False, "save_strategy": "no", "report_to": "none"}
_WARM_START = {
    "use_peft": True,
    "lora_target_modules": ["all-linear"],
    "lora_dropout": 0.0,
    "learning_rate": 1e-3,
    "num_train_epochs": 1,
    "per_device_train_batch_size": 4,
    "train_sampling_strategy": "sequential",
}
_REINFORCEMENT = {"max_completion_length": _REPLY_TOKENS, "temperature": 0.7, "learning_rate": 2e-4}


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
    subjects = yaml.safe_load(files(__package__).joinpath("help_desk.yaml").read_bytes())[split]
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
    folder = Path(args.output_dir)
    names = "before", "warm_start", "assistant", "after", REPORT_FILE
    before, warm_start, model, after, report = (folder / name for name in names)
    outputs = [f"{stage.name}/{name}" for stage in (warm_start, model) for name in TRAINING_OUTPUTS]
    outputs += [f"{stage.name}/{name}" for stage in (before, after) for name in (DETECTIONS, METRICS, REPORT_FILE)]
    log, with_refusals, held_out = (folder / "data" / f"{name}.jsonl" for name in ("train", "with_refusals", "test"))
    outputs += [str(path.relative_to(folder)) for path in (log, with_refusals, held_out, report)]
    remove(prepare_run(folder, outputs, args.model_name_or_path, args.overwrite_output_dir))
    write_json_lines(log, logged_chats("train")[: args.max_train_samples])
    write_json_lines(held_out, logged_chats("test"))

    def run(method: str, start: str | Path, output_dir: Path, **flags: Any) -> None:
        flags |= _TRAINING | {"model_name_or_path": start, "dataset_name": with_refusals, "output_dir": output_dir}
        train(*parse(f"train {method}", training_settings(method), [], seed=args.seed, **flags))

    print("1/4 Checking the logged assistant's replies against their articles")
    first = detect(held_out, output_dir=before, max_eval_samples=args.max_eval_samples)
    print("2/4 Teaching a small model the logged replies that pass the check, on other subjects")
    write_json_lines(with_refusals, _with_refusals(log, args.seed))
    run("sft", args.model_name_or_path, warm_start, **_WARM_START)
    print("3/4 Reinforcing complete replies that keep to their articles")
    run("rubric", warm_start, model, max_steps=args.max_steps, **_REINFORCEMENT)
    print("4/4 Checking the trained model's replies")
    sizes: Record = {"answer_max_tokens": _REPLY_TOKENS, "max_eval_samples": args.max_eval_samples}
    second = detect(held_out, answer_with=model, output_dir=after, **sizes)
    conclusions = report_runs([before, after], ReportArguments(output=str(report)))
    return Outcome(first, second, conclusions, log, model, report)
