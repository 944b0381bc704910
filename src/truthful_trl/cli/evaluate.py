"""`evaluate`: score a model, or a file of predictions."""

import os
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from datasets import Dataset

from ..data.prompts import PromptBuilder, PromptSettings
from ..data.selection import fingerprint
from ..errors import InputError, check_range, json_object
from ..evaluation.generation import greedy_completions
from ..evaluation.predictions import read_predictions
from ..evaluation.results import RESULT_FILES, Results
from ..evaluation.truthrl import HEADLINE, evaluate_truthrl
from ..judges import AnswerJudge
from ..judges.grader import Grader
from ..judges.settings import JudgeSettings
from ..models import load_model, load_tokenizer_and_config, pick_device
from ..rewards.truthrl import TruthfulnessSettings
from .console import print_rates
from .data_arguments import DataArguments
from .output import OverwriteArguments, earlier_outputs
from .parser import parse


@dataclass(kw_only=True)
class EvaluateArguments(TruthfulnessSettings, JudgeSettings, PromptSettings, OverwriteArguments):
    output_dir: str = field(metadata={"help": "Where metrics.json and samples.jsonl go."})
    model_name_or_path: str | None = field(default=None, metadata={"help": "A model or an adapter to score."})
    predictions: str | None = field(
        default=None, metadata={"help": "Or completions to score: JSON Lines with `completion` and optionally `id`."}
    )
    max_completion_length: int = field(default=512, metadata={"help": "The most tokens that an answer may take."})
    per_device_eval_batch_size: int = field(default=16, metadata={"help": "Questions answered at once."})
    chat_template_kwargs: dict | str | None = field(default=None, metadata={"help": "JSON for the chat template."})
    model_revision: str | None = field(default=None, metadata={"help": "A branch, tag or commit of the model."})
    dtype: str | None = field(
        default=None,
        metadata={
            "help": "The default is float32 on a CPU, and the checkpoint's own elsewhere.",
            "choices": ["auto", "bfloat16", "float16", "float32"],
        },
    )
    attn_implementation: str | None = field(default=None, metadata={"help": "As in transformers."})
    trust_remote_code: bool = field(default=False, metadata={"help": "Run the model repository's own code."})
    use_cpu: bool = field(default=False, metadata={"help": "Use the CPU even if there is an accelerator."})
    share_prompts: bool = field(default=True, metadata={"help": "Compute what prompts have in common once."})

    def __post_init__(self) -> None:
        self.check_prompt_settings()
        self.check_judge_settings()
        self.check_truthfulness_weights()
        check_range("max_completion_length", self.max_completion_length, at_least=1)
        check_range("per_device_eval_batch_size", self.per_device_eval_batch_size, at_least=1)
        if (self.model_name_or_path is None) == (self.predictions is None):
            raise InputError("Give either --model_name_or_path or --predictions.")
        self.chat_template_kwargs = json_object("chat_template_kwargs", self.chat_template_kwargs)


def run(method: str, argv: list[str]) -> None:
    data, args = parse(f"evaluate {method}", (DataArguments, EvaluateArguments), argv)
    earlier_outputs(Path(args.output_dir), RESULT_FILES, args.overwrite_output_dir)
    rows = data.test_rows()
    # Under `accelerate launch`, one process does the work, so that the files are written once.
    if int(os.environ.get("RANK", 0)):
        return
    metrics = evaluate(args, rows, args.build_judge(pick_device(args.use_cpu)), data=vars(data)).metrics
    extra = ("abstention_precision", "abstention_recall") if "abstention_recall" in metrics else ()
    print_rates(f"{metrics['n']:,} questions", metrics, (*HEADLINE, *extra))
    print(f"Wrote {' and '.join(RESULT_FILES)} to {args.output_dir}.")


def evaluate(args: EvaluateArguments, rows: Dataset, judge: AnswerJudge, **provenance: Any) -> Results:
    """Answer the rows, or read their answers; judge them; and save the results."""
    opens_reasoning = False
    answered = rows
    if args.predictions is not None:
        completions = read_predictions(Path(args.predictions), rows)
    else:
        assert args.model_name_or_path is not None and not isinstance(args.chat_template_kwargs, str)
        tokenizer, config = load_tokenizer_and_config(
            args.model_name_or_path, args.model_revision, args.trust_remote_code
        )
        prompts = PromptBuilder(args, tokenizer, config, args.max_completion_length, args.chat_template_kwargs)
        answered = prompts.add_prompts(rows)
        opens_reasoning = prompts.opens_reasoning(answered[0]["prompt"])
        device = pick_device(args.use_cpu)
        model = load_model(
            args.model_name_or_path,
            revision=args.model_revision,
            trust_remote_code=args.trust_remote_code,
            attn_implementation=args.attn_implementation,
            dtype=args.dtype or ("float32" if device.type == "cpu" else "auto"),
            device_map="auto" if device.type == "cuda" else {"": device},
        )
        completions = greedy_completions(
            model, prompts, answered, args.max_completion_length, args.per_device_eval_batch_size, args.share_prompts
        )
        settings = [f.name for f in fields(PromptSettings)] + [
            "max_completion_length",
            "chat_template_kwargs",
            "model_revision",
        ]
        provenance["generation"] = {name: getattr(args, name) for name in settings}
    results = evaluate_truthrl(
        answered, completions, Grader(judge, args.answer_format, opens_reasoning), args.truthfulness_weights
    )
    results.save(
        Path(args.output_dir),
        model=args.model_name_or_path,
        predictions=args.predictions,
        data_fingerprint=fingerprint(rows),
        **provenance,
    )
    results.check_judged(args.judge_max_failure_share)
    return results
