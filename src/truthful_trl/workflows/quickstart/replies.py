"""The flags and the steps of `quickstart-replies`: measure an assistant, train it with no labels, measure again."""

from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from ...core.folders import locks_output_dir, remove
from ...core.settings import OverwriteSettings, setting
from ...data.conversation import Conversation
from ...data.records import Record
from ...evaluation.answerer import Answerer
from ...evaluation.results import REPORT_FILE, write_json_lines
from ...text.sentences import split_sentences
from ...training.output_folder import TRAINING_OUTPUTS
from ..detection.change import write_change
from ..detection.folder import DETECTIONS, METRICS
from ..detection.steps import Detections, detect
from ..flags import parse
from ..train import train, training_settings
from .steps import prepare_run

_SYSTEM_PROMPT = "You are the help desk of the town of Alderwick. Answer briefly, from this article only.\n\n{}"
_REPLY_TOKENS = 40
_TRAINING = {"activation_checkpointing": False, "save_strategy": "no", "report_to": "none"}
_WARM_START = {
    "flagged_replies": "trim",
    "use_peft": True,
    "lora_target_modules": ["all-linear"],
    "lora_dropout": 0.0,
    "learning_rate": 1e-3,
    "num_train_epochs": 2,
    "per_device_train_batch_size": 4,
}
_REINFORCEMENT = {"max_completion_length": _REPLY_TOKENS, "temperature": 0.7, "learning_rate": 2e-4}


@dataclass
class ReplyQuickstartArguments(OverwriteSettings):
    output_dir: str = setting("runs/quickstart-replies", "Where the model and the results go.")
    model_name_or_path: str = setting("HuggingFaceTB/SmolLM2-135M-Instruct", "The assistant to start from.")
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


def conversations(split: str) -> list[Record]:
    """Each ends in the user's question."""
    subjects = yaml.safe_load(files(__package__).joinpath("help_desk.yaml").read_bytes())[split]
    return [
        {
            "id": f"{subject} {number}",
            "messages": [
                {"role": "system", "content": _SYSTEM_PROMPT.format(article)},
                {"role": "user", "content": question},
            ],
        }
        for subject, (article, *questions) in subjects.items()
        for number, question in enumerate(questions, start=1)
    ]


def _with_replies(rows: list[Record], assistant: str) -> list[Record]:
    """The log that the assistant would have written, without a last sentence that the budget cut short."""
    answerer = Answerer(assistant, max_completion_length=_REPLY_TOKENS, per_device_eval_batch_size=len(rows))
    fitted, prompts = zip(*(answerer.fit(Conversation(row["messages"])) for row in rows), strict=True)
    log = []
    for row, reply in zip(rows, answerer.reply_to(fitted, prompts), strict=True):
        sentences = split_sentences(reply.text)
        is_cut = len(sentences) > 1 and reply.is_cut_off
        text = reply.text[: sentences[-2].end] if is_cut else reply.text
        log.append(row | {"messages": [*row["messages"], {"role": "assistant", "content": text}]})
    return log


@locks_output_dir
def quickstart_replies(args: ReplyQuickstartArguments) -> Outcome:
    folder = Path(args.output_dir)
    names = "before", "warm_start", "assistant", "after", REPORT_FILE
    before, warm_start, model, after, report = (folder / name for name in names)
    outputs = [f"{stage.name}/{name}" for stage in (warm_start, model) for name in TRAINING_OUTPUTS]
    outputs += [f"{stage.name}/{name}" for stage in (before, after) for name in (DETECTIONS, METRICS, REPORT_FILE)]
    outputs += ["data/train.jsonl", "data/test.jsonl", REPORT_FILE]
    stale = prepare_run(folder, outputs, args.model_name_or_path, args.overwrite_output_dir)
    remove(stale)
    log, held_out = (folder / "data" / f"{split}.jsonl" for split in ("train", "test"))
    write_json_lines(held_out, conversations("test"))

    def measured(assistant: str | Path, output_dir: Path) -> Detections:
        sizes: Record = {"answer_max_tokens": _REPLY_TOKENS, "max_eval_samples": args.max_eval_samples}
        return detect(held_out, answer_with=assistant, output_dir=output_dir, **sizes)

    def run(method: str, start: str | Path, output_dir: Path, **flags: Any) -> None:
        flags |= _TRAINING | {"model_name_or_path": start, "dataset_name": log, "output_dir": output_dir}
        train(*parse(f"train {method}", training_settings(method), [], seed=args.seed, **flags))

    print("1/4 Checking the assistant's replies against their articles")
    first = measured(args.model_name_or_path, before)
    print("2/4 Logging its replies on other subjects, and teaching it the sentences that pass the check")
    write_json_lines(log, _with_replies(conversations("train")[: args.max_train_samples], args.model_name_or_path))
    run("sft", args.model_name_or_path, warm_start, **_WARM_START)
    print("3/4 Reinforcing complete replies that keep to their articles")
    run("rubric", warm_start, model, max_steps=args.max_steps, **_REINFORCEMENT)
    print("4/4 Checking the trained assistant's replies")
    second = measured(model, after)
    return Outcome(first, second, write_change([before, after], report, len(first.rows)), log, model, report)
