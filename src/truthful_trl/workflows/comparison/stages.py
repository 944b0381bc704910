"""What each stage of a comparison is run with."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, NamedTuple, cast

from ...core.errors import InputError
from ...core.registry import DEFAULT_METHOD, method_specs
from ...core.settings import REQUIRED, OverwriteSettings, check_choice, setting
from ...generation.prompt_settings import PromptSettings
from ...judges.settings import JudgeSettings, VerifierSettings
from ...methods.rubric.settings import RubricJudgeSettings
from .arms import DPO, REPLY_ARMS, RFT, RL, SFT, WARM_START, compared_methods, warm_start_of

Flags = dict[str, Any]

WORK = "work"  # the folder of the stages' models
EVALUATE = "evaluate"
# The work that makes the rows of the stages for replies.
VERIFYING = "verifying"
DECLINING = "declining"
FIRST_ROUND = f"sampling/{WARM_START}"
SECOND_ROUND = f"sampling/{RL}"
_QUESTIONS_PER_STEP = 16
_GROUPS: Flags = {"num_generations": 8, "per_device_train_batch_size": 8}
_WARM_START_STEPS = 60
_LORA = {"use_peft": True, "lora_target_modules": "all-linear", "lora_dropout": 0.0}


class Stage(NamedTuple):
    method: str  # of `train`
    flags: Flags  # all but the model, the data and the folder
    start: str | None = None  # the model that it goes on from, within the comparison's folder
    preparation: tuple[str, ...] = ()  # other work that counts toward its cost


@dataclass(kw_only=True)
class CompareArguments(VerifierSettings, PromptSettings, OverwriteSettings):
    model_name_or_path: str = setting(REQUIRED, "The model that every arm starts from.")
    output_dir: str = setting(REQUIRED, "Where the arms and the report go. The same command continues a run there.")
    task: str = setting(
        "auto",
        "Short 'answers' to questions with gold answers, or an assistant's 'replies'. 'auto' takes a chat log with no "
        "gold answers for replies.",
        choices=("auto", "answers", "replies"),
    )
    relevance_model: str | None = setting(None, "The cross-encoder that picks the `pasted` arm's sentence.")
    best_of_n: int = setting(8, "For replies: how many the arm of that name chooses from.", at_least=2)
    arms: list[str] | None = setting(None, f"For replies: only these of {', '.join(REPLY_ARMS)}.")
    declining_share: float = setting(
        0.1,
        "For replies: the demonstrations of declining to make, as a share of the warm start's conversations.",
        at_least=0,
        at_most=1,
    )
    general_questions: str | None = setting(
        None, "For replies: questions with gold answers, to show whether each model still knows them."
    )
    seed: int = setting(0, "Seeds every training stage.", at_least=0, below=2**32)
    use_peft: bool = setting(True, "Train LoRA adapters. Full weights need lower learning rates, which it then uses.")
    use_cpu: bool = setting(False, "Use the CPU even if there is an accelerator.")
    dtype: str | None = setting(
        None, "The type of the policy's weights in every stage.", choices=("bfloat16", "float32")
    )
    max_completion_length: int = setting(  # None only until `settle`
        cast(int, None),
        "A completion's budget in tokens. The default is 32 for answers, and 256 for replies.",
        at_least=1,
    )
    chat_template_kwargs: dict | str | None = setting(None, "JSON for the chat template.", is_json=True)
    max_steps: int | None = setting(None, "The most steps of any stage; by default, one pass.", at_least=1)
    checkpoints: int = setting(2, "How many checkpoints of each model are tried on validation.", at_least=1)
    stages: dict | str | None = setting(
        None, "JSON: for a stage's name, such as 'sft', 'truthrl' or 'evaluate', flags of its command.", is_json=True
    )
    launcher: str | None = setting(None, "Runs the training stages, such as 'accelerate launch --config_file FILE'.")

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check_prompt_settings()
        self.arms = self.arms.split() if isinstance(self.arms, str) else self.arms
        for arm in self.arms or ():
            check_choice("arms", arm, REPLY_ARMS)
        for name, flags in self.stage_flags.items():
            if not isinstance(flags, dict):
                raise InputError(f"`stages` needs a mapping of flags for {name!r}; got {flags!r}.")
            if shared := next((flag for flag in flags if flag.startswith(_SET_BY_COMPARE)), None):
                raise InputError(f"`compare` sets `{shared}` itself, so that the arms stay comparable.")
            steps = flags.get("max_steps", 1)
            if "num_train_epochs" in flags or type(steps) is not int or steps < 1:
                raise InputError(f"Give the length of the stage {name} as `max_steps`, a whole number above 0.")
        if Path(self.model_name_or_path).is_dir():  # an adapter names its base, and is used from other folders
            self.model_name_or_path = str(Path(self.model_name_or_path).resolve())

    def settle(self, completion_length: int) -> None:
        """Once the task is known."""
        self.max_completion_length = self.max_completion_length or completion_length

    @property
    def stage_flags(self) -> Mapping[str, Flags]:
        return self.stages if isinstance(self.stages, dict) else {}


_JUDGING = {field.name for field in fields(RubricJudgeSettings)}
_SET_BY_COMPARE = ("dataset_", "holdout_", "columns", "max_train_", "max_eval_", "output_dir", "model_name_or_path")


def _changed(args: CompareArguments, kind: type) -> Flags:
    return {field.name: value for field in fields(kind) if (value := getattr(args, field.name)) != field.default}


def _given(args: CompareArguments, *names: str) -> Flags:
    return {name: value for name in names if (value := getattr(args, name))}


def _wording(args: CompareArguments, method: str) -> Flags:
    flags = _changed(args, PromptSettings) | {"max_completion_length": args.max_completion_length}
    if (spec := method_specs()[method]).confidence == "stated":  # its instructions must ask for the confidence
        flags.pop("answer_format", None)
        if "system_prompt" in flags:
            flags["system_prompt"] = f"{args.system_prompt}\n\n{spec.data_format.prompt.instructions['auto']}".strip()
    return flags | _given(args, "chat_template_kwargs", "dtype")


def _training_flags(args: CompareArguments, stage: str, method: str, defaults: Mapping[str, Any]) -> Flags:
    """The learning rate in `defaults` is LoRA's."""
    flags = _wording(args, method) | {"seed": args.seed, "use_cpu": args.use_cpu, **defaults}
    if not args.use_peft:
        flags["learning_rate"] /= 20
    flags |= args.stage_flags.get(stage, {})
    if args.max_steps and "max_steps" in flags:
        flags["max_steps"] = min(flags["max_steps"], args.max_steps)
    return flags


def answer_flags(args: CompareArguments, is_trained: bool) -> Flags:
    """Those of `evaluate`. A trained model brings its own prompt."""
    wording = {"max_completion_length": args.max_completion_length} if is_trained else _wording(args, DEFAULT_METHOD)
    decoding = {"per_device_eval_batch_size": 32, "use_cpu": args.use_cpu, **args.stage_flags.get(EVALUATE, {})}
    return wording | _given(args, "dtype") | _changed(args, JudgeSettings) | decoding


def answer_stages(args: CompareArguments, questions: int) -> dict[str, Stage]:
    args.settle(32)
    for_replies = {*_changed(args, RubricJudgeSettings)} - {*_changed(args, JudgeSettings)}
    for_replies |= {"arms", "declining_share", "general_questions"} & {*_changed(args, CompareArguments)}
    if for_replies:
        raise InputError(
            f"`{min(for_replies)}` is for replies, and this data has gold answers. To ignore those: --task replies."
        )
    batch = min(_QUESTIONS_PER_STEP, questions)

    def flags(stage: str, method: str, steps: int, defaults: Flags) -> Flags:
        found = _training_flags(args, stage, method, {"max_steps": steps, **defaults})
        return {"save_steps": math.ceil(found["max_steps"] / args.checkpoints)} | found

    supervised = {"per_device_train_batch_size": batch, "learning_rate": 5e-4}
    reinforced = (
        _changed(args, JudgeSettings) | _GROUPS | {"gradient_accumulation_steps": batch, "learning_rate": 1e-4}
    )
    baseline = supervised | {"baseline": "sft"} | (_LORA if args.use_peft else {})
    stages = {SFT: Stage(SFT, flags(SFT, DEFAULT_METHOD, math.ceil(questions / batch), baseline))}
    for method in compared_methods():
        by_stage = method_specs()[method].comparison
        warm = warm_start_of(method)
        defaults = supervised | {"method": method, "save_strategy": "no", **by_stage["warm_start"]}
        stages[warm] = Stage(SFT, flags(warm, method, _WARM_START_STEPS, defaults), start=SFT)
        defaults = {**reinforced, **by_stage["train"]}
        stages[method] = Stage(method, flags(method, method, questions // batch, defaults), start=f"{WORK}/{warm}")
    return stages


def reply_flags(args: CompareArguments) -> Flags:
    """Those of `evaluate rubric` with which every arm samples, and verifies what it sampled."""
    decoding = {name: value for name, value in args.stage_flags.get(EVALUATE, {}).items() if name not in _JUDGING}
    return _wording(args, "rubric") | _changed(args, RubricJudgeSettings) | {"use_cpu": args.use_cpu} | decoding


def batch_size(flags: Flags) -> int:
    return flags["per_device_train_batch_size"] * flags.get("gradient_accumulation_steps", 1)


def reply_stages(args: CompareArguments) -> dict[str, Stage]:
    """Their length is left open, since it depends on the replies that they get."""
    args.settle(256)
    # Under 1, it is a share of the steps. With one checkpoint to try, the others are only for resuming.
    save_steps = 1 / (args.checkpoints if args.checkpoints > 1 else 4)

    def flags(stage: str, defaults: Flags) -> Flags:
        return _training_flags(args, stage, "rubric", defaults | {"save_steps": save_steps})

    supervised: Flags = {"method": "rubric", "learning_rate": 5e-4, "per_device_train_batch_size": 4}
    first = supervised | (_LORA if args.use_peft else {})
    reinforced = _changed(args, RubricJudgeSettings) | _GROUPS | {"reward_preset": "replies", "temperature": 0.7}
    reinforced |= {"gradient_accumulation_steps": 4, "learning_rate": 2e-4}
    paired = {"learning_rate": 1e-4, "per_device_train_batch_size": 4}
    start = f"{WORK}/{WARM_START}"
    return {
        WARM_START: Stage(SFT, flags(WARM_START, first), preparation=(VERIFYING, DECLINING, FIRST_ROUND)),
        RL: Stage("rubric", flags(RL, reinforced), start),
        RFT: Stage(SFT, flags(RFT, supervised), start, preparation=(SECOND_ROUND,)),
        DPO: Stage(DPO, flags(DPO, paired), start, preparation=(SECOND_ROUND,)),
    }
