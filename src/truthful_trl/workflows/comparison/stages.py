"""What each stage of a comparison is run with."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from ...core.errors import InputError
from ...core.registry import DEFAULT_METHOD, method_specs
from ...core.settings import REQUIRED, OverwriteSettings, setting
from ...generation.prompt_settings import PromptSettings
from ...judges.settings import JudgeSettings
from ..train import SFT

Flags = dict[str, Any]

EVALUATE = "evaluate"
_QUESTIONS_PER_STEP = 16
_GROUP_SIZE = 8
_WARM_START_STEPS = 60


@dataclass(kw_only=True)
class CompareArguments(JudgeSettings, PromptSettings, OverwriteSettings):
    model_name_or_path: str = setting(REQUIRED, "The model that every arm starts from.")
    output_dir: str = setting(REQUIRED, "Where the arms and the report go. The same command continues a run there.")
    seed: int = setting(0, "Seeds every training stage.", at_least=0, below=2**32)
    use_peft: bool = setting(True, "Train LoRA adapters. Full weights need lower learning rates, which it then uses.")
    use_cpu: bool = setting(False, "Use the CPU even if there is an accelerator.")
    max_completion_length: int = setting(32, "A completion's budget in tokens.", at_least=1)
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
        known = [SFT, *(name for method in compared_methods() for name in (warm_start_of(method), method)), EVALUATE]
        for name, flags in self.stage_flags.items():
            if name not in known:
                raise InputError(f"`stages` has no stage {name!r}: they are {', '.join(known)}.")
            if not isinstance(flags, dict):
                raise InputError(f"`stages` needs a mapping of flags for {name!r}; got {flags!r}.")
            if shared := next((flag for flag in flags if flag.startswith(_SET_BY_COMPARE)), None):
                raise InputError(f"`compare` sets `{shared}` itself, so that the arms stay comparable.")
            steps = flags.get("max_steps", 1)
            if "num_train_epochs" in flags or type(steps) is not int or steps < 1:
                raise InputError(f"Give the length of the stage {name} as `max_steps`, a whole number above 0.")
        if Path(self.model_name_or_path).is_dir():  # an adapter names its base, and is used from other folders
            self.model_name_or_path = str(Path(self.model_name_or_path).resolve())

    @property
    def stage_flags(self) -> Mapping[str, Flags]:
        return self.stages if isinstance(self.stages, dict) else {}


_SET_BY_COMPARE = ("dataset_", "holdout_", "columns", "max_train_", "max_eval_", "output_dir", "model_name_or_path")


def compared_methods() -> list[str]:
    return [name for name, spec in method_specs().items() if spec.comparison]


def warm_start_of(method: str) -> str:
    return f"{method}_warm_start"


def _changed(args: CompareArguments, kind: type) -> Flags:
    return {field.name: value for field in fields(kind) if (value := getattr(args, field.name)) != field.default}


def _wording(args: CompareArguments, method: str) -> Flags:
    flags = _changed(args, PromptSettings) | {"max_completion_length": args.max_completion_length}
    if (spec := method_specs()[method]).confidence == "stated":  # its instructions must ask for the confidence
        flags.pop("answer_format", None)
        if "system_prompt" in flags:
            flags["system_prompt"] = f"{args.system_prompt}\n\n{spec.data_format.prompt.instructions['auto']}".strip()
    return flags | ({"chat_template_kwargs": args.chat_template_kwargs} if args.chat_template_kwargs else {})


def evaluation_flags(args: CompareArguments, is_trained: bool) -> Flags:
    """A trained model brings its own prompt."""
    wording = {"max_completion_length": args.max_completion_length} if is_trained else _wording(args, DEFAULT_METHOD)
    own = {"per_device_eval_batch_size": 32, "use_cpu": args.use_cpu, **args.stage_flags.get(EVALUATE, {})}
    return wording | _changed(args, JudgeSettings) | own


def training_stages(args: CompareArguments, questions: int) -> dict[str, tuple[str, Flags]]:
    """By name and in order, the method of `train` and its flags, all but the model, the data and the folder."""
    batch, slower = min(_QUESTIONS_PER_STEP, questions), 1 if args.use_peft else 20

    def flags(name: str, method: str, steps: int, defaults: Mapping[str, Any]) -> Flags:
        common = {"seed": args.seed, "use_cpu": args.use_cpu, "max_steps": steps}
        result = _wording(args, method) | common | {"per_device_train_batch_size": batch, **defaults}
        result["learning_rate"] /= slower
        result |= args.stage_flags.get(name, {})
        result["max_steps"] = min(result["max_steps"], args.max_steps or math.inf)
        return {"save_steps": math.ceil(result["max_steps"] / args.checkpoints)} | result

    supervised = {"baseline": "sft", "learning_rate": 5e-4}
    if args.use_peft:
        supervised |= {"use_peft": True, "lora_target_modules": "all-linear", "lora_dropout": 0.0}
    stages = {SFT: (SFT, flags(SFT, DEFAULT_METHOD, math.ceil(questions / batch), supervised))}
    for method in compared_methods():
        own, warm = method_specs()[method].comparison, warm_start_of(method)
        defaults = {"method": method, "learning_rate": 5e-4, "save_strategy": "no", **own["warm_start"]}
        stages[warm] = SFT, flags(warm, method, _WARM_START_STEPS, defaults)
        groups = {"num_generations": _GROUP_SIZE, "per_device_train_batch_size": _GROUP_SIZE}
        defaults = {**groups, "gradient_accumulation_steps": batch, "learning_rate": 1e-4, **own["train"]}
        stages[method] = method, flags(method, method, questions // batch, _changed(args, JudgeSettings) | defaults)
    return stages
