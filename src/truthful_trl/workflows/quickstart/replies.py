"""The flags and the steps of `quickstart-replies`: measure an assistant, train it with no labels, measure again."""

from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

import datasets
import transformers
import yaml

from ...core.folders import earlier_outputs, locks_output_dir, remove
from ...core.settings import OverwriteSettings, setting
from ...data.records import Record
from ...evaluation.results import REPORT_FILE, write_json_lines
from ...generation.models import load_tokenizer_and_config
from ...training.output_folder import TRAINING_OUTPUTS, protect_model
from ..detection.change import write_change
from ..detection.steps import DETECTIONS, Detections, detect
from ..flags import parse
from ..train import train, training_settings

_SYSTEM_PROMPT = "You are the help desk of the town of Alderwick. Answer from this article.\n\n{}"
_TRAINING = {
    "use_peft": True,
    "lora_target_modules": ["all-linear"],
    "lora_dropout": 0.0,
    "max_completion_length": 40,
    "num_generations": 8,
    "per_device_train_batch_size": 8,
    "temperature": 0.7,
    "learning_rate": 4e-4,
    "activation_checkpointing": False,
    "save_strategy": "no",
    "report_to": "none",
}


@dataclass
class ReplyQuickstartArguments(OverwriteSettings):
    output_dir: str = setting("runs/quickstart-replies", "Where the model and the results go.")
    model_name_or_path: str = setting("HuggingFaceTB/SmolLM2-135M-Instruct", "The assistant to start from.")
    seed: int = setting(0, "Seeds training.", at_least=0, below=2**32)
    max_steps: int = setting(56, "Training steps, of one conversation each.", at_least=1)
    max_eval_samples: int | None = setting(None, "Measure on a subset of the held-out conversations.", at_least=1)


class Outcome(NamedTuple):
    before: Detections
    after: Detections
    conclusions: list[str]
    log: Path
    model: Path
    report: Path


def conversations(split: str) -> list[Record]:
    """Each ends in the user's question, so training has no reply to learn from."""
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


@locks_output_dir
def quickstart_replies(args: ReplyQuickstartArguments) -> Outcome:
    folder = Path(args.output_dir)
    before, after, model, report = (folder / name for name in ("before", "after", "assistant", REPORT_FILE))
    outputs = [f"{model.name}/{name}" for name in TRAINING_OUTPUTS]
    outputs += [f"before/{DETECTIONS}", f"after/{DETECTIONS}", "data/train.jsonl", "data/test.jsonl", REPORT_FILE]
    stale = earlier_outputs(folder, outputs, args.overwrite_output_dir)
    protect_model(args.model_name_or_path, folder, stale)
    datasets.disable_progress_bars()
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    load_tokenizer_and_config(args.model_name_or_path)  # a mistyped name must not cost the earlier results
    remove(stale)
    log, held_out = (folder / "data" / f"{split}.jsonl" for split in ("train", "test"))
    for path in (log, held_out):
        write_json_lines(path, conversations(path.stem))

    def measured(assistant: str | Path, output_dir: Path) -> Detections:
        return detect(held_out, answer_with=assistant, output_dir=output_dir, max_eval_samples=args.max_eval_samples)

    print("1/3 Checking the assistant's replies against their articles")
    first = measured(args.model_name_or_path, before)
    print("2/3 Training on conversations about other subjects, with no labels")
    flags = {name: getattr(args, name) for name in ("model_name_or_path", "seed", "max_steps")} | _TRAINING
    train(*parse("train rubric", training_settings("rubric"), [], dataset_name=log, output_dir=model, **flags))
    print("3/3 Checking the trained assistant's replies")
    second = measured(model, after)
    return Outcome(first, second, write_change([before, after], report, len(first.rows)), log, model, report)
