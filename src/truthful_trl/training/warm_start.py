"""The supervised warm start, on TRL's `SFTTrainer`."""

import logging
from collections.abc import Callable, Iterable
from copy import copy, deepcopy
from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import torch
from datasets import Dataset
from transformers import AutoTokenizer
from trl import SFTConfig, SFTTrainer

from ..core.errors import InputError, explained
from ..core.registry import DEFAULT_METHOD, method_spec, method_specs
from ..core.settings import check_choice, setting
from ..data.canonical import canonical_rows
from ..data.conversation import CONVERSATION, Conversation
from ..data.left_out import left_out_lines, usable
from ..data.records import Record
from ..data.selection import balanced_subsample, subsample
from ..data.targets import LOST_ANSWER, Targets, WarmStart, lost_its_answer
from ..data.wording import Prompt
from ..evaluation.answering import Policy, PolicySettings
from ..evaluation.jobs import Ranks, work_through
from ..evaluation.short_answers import ShortAnswerSettings, read_output
from ..generation.prefix_sharing.forward import TreeForward, why_training_cannot_share
from ..generation.prompt_builder import PromptBuilder
from ..generation.prompt_settings import PromptSettings
from ..generation.saved_prompts import prompt_record
from ..generation.tools import ToolSettings
from ..judges.grading import is_set_refusal
from ..judges.settings import TeacherSettings
from ..text.answers import extract_answer
from ..text.sentences import split_sentences
from .checkpoints import CheckpointHooks
from .config import HubSettings, prepare_training_arguments
from .model_setup import all_training_data, handing_over, model_revision, prompt_builder, with_saved_wording
from .tool_lessons import encode_lesson, with_calls
from .verified_replies import ReplyVerifierSettings, flagged_replies_rule, with_usable_replies

logger = logging.getLogger(__name__)


@dataclass
class WarmStartConfig(HubSettings, ToolSettings, ReplyVerifierSettings, TeacherSettings, PromptSettings, SFTConfig):
    """`SFTConfig` with a method's prompt settings, and the choice of targets. `train sft --help-all` lists them."""

    unused_flags = "judge judge_failure_patience"

    method: str = setting(
        "auto",
        "The method to prepare for, whose prompts and output format are used. 'auto' is 'sopo' for span "
        "data, 'rubric' for rubrics, and else 'truthrl'.",
    )
    baseline: str | None = setting(
        None,
        "For truthrl, a supervised baseline in place of the warm start: 'sft' (gold answers), 'r_tuning' "
        "(an abstention where `probe` found no correct sample) or 'rft' (the same, on the model's own samples).",
        choices=("sft", "r_tuning", "rft"),
    )
    min_trace_f1: float = setting(
        0.8,
        "For sopo: the least F1 of a trace, from the teacher or a `trace` column, that is kept.",
        at_least=0,
        at_most=1,
    )
    balance_classes: bool = setting(False, "For sopo: keep as many clean responses as ones with spans.")
    abstention_rate: float = setting(
        0.3,
        "For truthrl: the share of gold answers, picked at random, replaced by an abstention. "
        "Reinforcement learning needs a model that sometimes abstains. 0 trains on the gold answers alone.",
        at_least=0,
        at_most=1,
    )
    own_confidence: bool = setting(
        False,
        "Take the targets from the starting model's own confidence, for a model that already answers briefly. "
        "For truthrl it abstains where that is under 0.5, and for rlcr it states it.",
    )
    use_unanswerable: bool = setting(
        False, "Also train on unanswerable rows, with an abstention as the target, not leave them out."
    )
    flagged_replies: str | None = setting(
        None,
        "For replies that the verifier flags: 'keep' them, 'drop' them, or 'trim' the flagged sentences. The default "
        "is 'drop' for a log with sources, and else 'keep'.",
        choices=("keep", "drop", "trim"),
    )
    max_completion_length: int = setting(
        512, "The room that the default `max_prompt_length` leaves for the answer.", at_least=1
    )
    max_length: int | None = setting(None, "Not used, since it would cut off answers: set `max_prompt_length`.")
    chat_template_kwargs: dict | str | None = setting(None, "JSON for the chat template.", is_json=True)
    share_prompts: bool = setting(True, "Compute what a batch's prompts have in common once, where that is exact.")

    def __post_init__(self) -> None:
        prepare_training_arguments(self)
        check_choice("method", self.method, ("auto", *method_specs()))
        if self.max_length is not None and not self.packing:
            raise InputError("`max_length` would cut off answers. Set `max_prompt_length`, which cuts contexts.")
        super().__post_init__()


class WarmStartTrainer(CheckpointHooks, SFTTrainer):
    """Trains on canonical rows, with the prompts that the method's trainer builds from the same settings.

    The questions of `replay_dataset` are mixed in, with the starting model's own answers as their targets.
    With `tools`, each answer comes after a call to the first of them.
    """

    config_class = WarmStartConfig

    def __init__(
        self,
        model: str,
        args: WarmStartConfig,
        train_dataset: Dataset,
        eval_dataset: Dataset | None = None,
        replay_dataset: Dataset | None = None,
        tools: list[Callable] | None = None,
        **options: Any,
    ) -> None:
        if args.method == "auto":
            args = copy(args)
            args.method = DEFAULT_METHOD
        args = with_saved_wording(model, args)
        args.check_prompt_settings()
        spec = method_spec(args.method)
        warm_start = resolve_name(spec.warm_start)
        schema = spec.schema.with_replies()
        given = vars(args) | {"replay_dataset": replay_dataset is not None}
        for name in ("teacher_base_url", "balance_classes", "baseline", "own_confidence", "replay_dataset"):
            if given[name] and name not in warm_start.options:
                raise InputError(f"`{name}` does not apply to the warm start for {args.method}.")
        self.prompts = prompts = prompt_builder(model, None, args)
        tokenizer = prompts.tokenizer
        if args.chat_template_path or args.eos_token:
            prompts.tokenizer = _as_trl_will_set_it_up(deepcopy(tokenizer), args)
        if toolbox := args.toolbox(tools):
            prompts.offer(toolbox)
        train_dataset = canonical_rows(train_dataset, schema)
        self.training_data = all_training_data(train_dataset, model, args)
        is_verified = args.baseline is None and flagged_replies_rule(train_dataset, args.flagged_replies) != "keep"
        self.verifier = args.build_verifier(args.device) if is_verified else None
        has_replies = "completion" in train_dataset.column_names and all(train_dataset["completion"])
        if args.baseline is None and (has_replies or CONVERSATION in train_dataset.column_names):
            self.purpose = "to imitate the replies in its data"
            self.purpose += ", without what a verifier flagged" if is_verified else ""

        def to_examples(rows: Dataset, replay: Dataset | None = None) -> Dataset:
            rows = with_own_confidence(model, rows, args) if args.own_confidence else rows
            rows = prompts.add_prompts(balanced_subsample(rows, None, "spans") if args.balance_classes else rows)
            rows = with_usable_replies(rows, self.verifier, args) if args.baseline is None else rows
            targets, lacking = _targets(rows, warm_start, args, prompts)
            shown: list[Any] = list(rows["prompt"])
            is_lesson = bool(toolbox) and CONVERSATION not in rows.column_names  # a log has calls of its own
            if is_lesson:
                shown = with_calls(shown, list(rows["question"]), toolbox, prompts, args)
                lacking += " and a tool's result"
            examples = _examples(shown, targets, prompts, lacking, is_lesson)
            if replay is not None:
                rows = prompts.add_prompts(replay)
                examples += _examples(rows["prompt"], own_answers(model, rows, args), prompts, "an answer to replay")
            return Dataset.from_list(examples, on_mixed_types="use_json")  # each tool has arguments of its own

        if args.own_confidence and args.max_steps > 0:  # rows that training never reaches need no answer
            per_step = args.per_device_train_batch_size * args.gradient_accumulation_steps * args.world_size
            train_dataset = subsample(train_dataset, args.max_steps * per_step)
        options["train_dataset"] = to_examples(train_dataset, replay_dataset)
        options["eval_dataset"] = None if eval_dataset is None else to_examples(canonical_rows(eval_dataset, schema))
        with handing_over(model, args, options, prompts) as policy:
            super().__init__(policy, args, processing_class=tokenizer, **options)
        if prompts.tokenizer is not tokenizer:  # its template may have been given a place for calls since
            tokenizer.chat_template = prompts.tokenizer.chat_template
            tokenizer.response_template = getattr(prompts.tokenizer, "response_template", None)
        # Packed or split sequences and label smoothing need the model's own layout.
        plain = not (self.padding_free or args.packing or args.parallelism_config or self.label_smoother)
        self._shares_prompts = args.share_prompts and plain and why_training_cannot_share(self.model, args) is None

    def compute_loss(
        self, model: torch.nn.Module, inputs: dict[str, Any], return_outputs: bool = False, **kwargs: Any
    ) -> Any:
        forward = TreeForward(model) if self._shares_prompts and not return_outputs else model
        return super().compute_loss(forward, inputs, return_outputs, **kwargs)


def _as_trl_will_set_it_up(tokenizer: Any, args: WarmStartConfig) -> Any:
    """`SFTTrainer` applies these settings, together with the model's side of them, after our examples are made."""
    tokenizer.eos_token = args.eos_token or tokenizer.eos_token
    if (path := args.chat_template_path) is None:
        return tokenizer
    with explained(f"Cannot read the chat template {path}"):
        if path.endswith((".jinja", ".j2")):
            tokenizer.chat_template = Path(path).read_text(encoding="utf-8")
        else:
            source = AutoTokenizer.from_pretrained(path)
            tokenizer.add_tokens([t for t in source.added_tokens_decoder.values() if t.content not in tokenizer.vocab])
            tokenizer.chat_template = source.get_chat_template()
            tokenizer.eos_token = source.eos_token
    return tokenizer


def _own_outputs(settings: PolicySettings, rows: Dataset, args: Any, label: str) -> list[Any]:
    """What the starting model says to each row, greedily."""
    settings.model_revision = model_revision(args)
    settings.use_cpu = args.use_cpu
    settings.trust_remote_code = args.trust_remote_code
    settings.per_device_eval_batch_size = size = 32
    if isinstance(settings, ShortAnswerSettings):
        settings.check_greedy_settings(settings.model_name_or_path)
    ranks = Ranks(args.use_cpu)
    policy = Policy(settings, ranks.device)
    prompts = list(policy.add_prompts(rows)["prompt"])
    return work_through(range(len(prompts)), lambda part: policy([prompts[i] for i in part]), size, ranks, None, label)


def own_answers(model: str, rows: Dataset, args: Any) -> Targets:
    """Answers to the rows' prompts, which keep the warm start from overwriting them."""
    settings = PolicySettings(model_name_or_path=model, **prompt_record(args)["prompt_settings"])
    return [_to_last_full_stop(answer) or None for answer in _own_outputs(settings, rows, args, "Replay")]


def with_own_confidence(model: str, rows: Dataset, args: Any) -> Dataset:
    """Adds `own_answer` and `own_confidence`. The model is asked as it was trained, not as it is about to be."""
    lengths = {name: getattr(args, name) for name in ("max_prompt_length", "max_completion_length")}
    settings = ShortAnswerSettings(model_name_or_path=model, **lengths)
    outputs = _own_outputs(settings, rows, args, "Own answers")
    _, texts, values = zip(*map(read_output, outputs), strict=True)
    answers = [extract_answer(text, settings.answer_format) for text in texts]
    answers = [None if not text or is_set_refusal(text, settings.abstention_text) else text for text in answers]
    confidences = [value if value and text else 0.0 for value, text in zip(values, answers, strict=True)]
    return rows.add_column("own_answer", answers).add_column("own_confidence", confidences)


def _to_last_full_stop(answer: str) -> str:
    """An answer that the budget cut off would teach the model to stop in mid-sentence."""
    sentences = split_sentences(answer)
    is_cut = len(sentences) > 1 and sentences[-1].text[-1] not in ".!?}"
    return answer[: sentences[-2].end] if is_cut else answer.strip()


def _targets(
    rows: Dataset, warm_start: WarmStart, args: WarmStartConfig, prompts: PromptBuilder
) -> tuple[list[Any], str]:
    """The data's own replies and calls, and the method's targets for the rows that have none."""
    given = [_given_target(row, prompts) if args.baseline is None else None for row in rows]
    if any(given) and args.process_index == 0:
        print(f"{sum(map(bool, given))} of {len(rows)} rows are trained on their own `completion`.")
    if all(given):
        return given, "a reply"
    rows = rows.select([index for index, reply in enumerate(given) if not reply])
    for name in method_spec(args.method).schema.required:
        if name not in rows.column_names or None in rows[name]:
            raise InputError(f"Rows with no `completion` need `{name}`, and so does `baseline`.")
    targets, what_is_lacking = warm_start.targets(rows, args)
    is_lost = [lost_its_answer(row) for row in rows] if "answers" in rows.column_names else [False] * len(rows)
    if any(is_lost):
        logger.warning(*left_out_lines({LOST_ANSWER: sum(is_lost)}))
    made = (None if lost or not text else prompts.as_target(text) for text, lost in zip(targets, is_lost, strict=True))
    return [reply or next(made) for reply in given], what_is_lacking


def _given_target(row: Record, prompts: PromptBuilder) -> str | Record | None:
    conversation = Conversation.of(row)
    if not row.get("completion"):
        return conversation.reply if conversation.ends_in_call else None
    is_from_log = row.get(CONVERSATION) and not isinstance(row["prompt"], str)
    return prompts.as_target(row["completion"]) if is_from_log else row["completion"]


def _examples(
    shown: Iterable[Prompt | None], targets: list[Any], prompts: PromptBuilder, lacking: str, is_lesson: bool = False
) -> list[Record]:
    """Each prompt with its target. The loss is on that, and on the calls that the assistant made before it."""

    def example(pair: tuple[Any, Any]) -> Record:
        prompt, target = pair
        target_ids = prompts.encode_target(prompt, target)
        if is_lesson:
            ids, mask = encode_lesson(prompt, prompts)
        else:
            ids = prompts.encode(prompt)
            mask = prompts.call_mask(prompt)
        message = {"role": "assistant", "content": target} if isinstance(target, str) else target
        texts = {"prompt": prompt, "completion": target if isinstance(prompt, str) else [message]}
        return texts | {"input_ids": ids + target_ids, "completion_mask": mask + [1] * len(target_ids)}

    pairs = (pair for pair in zip(shown, targets, strict=True) if None not in pair)
    return list(usable(pairs, example, f"No row has {lacking}, so there is nothing to warm start on.").values())
