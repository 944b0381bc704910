"""What a run was started with, so that resuming it says what has changed, and then applies that or refuses."""

import hashlib
import json
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from accelerate.utils import is_peft_model
from transformers import Trainer

from ..core.errors import InputError, explained, read_versioned
from ..evaluation.results import write_json
from ..judges.protocols import describe
from ..migrations import FILLED_IN_BEFORE

logger = logging.getLogger(__name__)

FILE_NAME = "run_settings.json"
FORMAT_VERSION = 1
ROLES = ("judge", "verifier", "teacher")
# These say where and when things are written, and change no weight.
_BOOKKEEPING = tuple(
    "output_dir resume_ hub_ push_ save_ log report_ run_name trackio_ project eval_ disable_tqdm local_rank "
    "ignore_data_skip show_samples compact_logs".split()
)
_SECRET = ("_token", "_extra_body")
# The data's order is replayed by counting steps, so the rows in a step must stay the same.
_BATCH = ("rows in a step", "num_generations", "steps_per_generation", "num_iterations")
_OPTIMIZER_STATE = ("optim", "adapter")
_HYPERPARAMETERS = ("learning_rate", "weight_decay", "adam_beta1", "adam_beta2", "adam_epsilon")


def starting_model(trainer: Trainer) -> dict[str, Any]:
    """The model's name and a hash of its weights, which identifies a moved copy. Sharded weights get no hash."""
    hashed = hashlib.sha256()
    is_sharded = trainer.is_deepspeed_enabled or trainer.is_fsdp_enabled
    frozen_only = is_peft_model(trainer.model)
    for name, weight in () if is_sharded else trainer.model.named_parameters():
        if type(weight) is torch.nn.Parameter and not (
            weight.is_meta or "lora_" in name or frozen_only and weight.requires_grad
        ):
            hashed.update(weight.detach().flatten()[:256].bfloat16().float().cpu().numpy().tobytes())
    name = getattr(trainer.model, "name_or_path", "")
    return {
        "name": name,
        "weights": None if is_sharded else hashed.hexdigest()[:16],
        "dtype": str(trainer.model.dtype),
    }


def described_judges(trainer: Trainer) -> dict[str, str]:
    judges = {role: getattr(trainer, role, None) for role in ROLES}
    return {role: describe(judge) for role, judge in judges.items() if judge is not None}


def _settings(trainer: Trainer) -> dict[str, Any]:
    args = trainer.args
    settings = {name: value for name, value in args.to_dict().items() if not name.startswith(_BOOKKEEPING)}
    for name in [name for name in settings if name.endswith(_SECRET) and settings[name]]:
        settings[name] = hashlib.sha256(str(settings[name]).encode()).hexdigest()[:8]
    adapter = getattr(trainer.model, "active_peft_config", None)
    settings |= {f"the {role}": judge for role, judge in described_judges(trainer).items()}
    settings |= {
        "method": args.method,
        "ranks": args.world_size,
        "rows in a step": args.world_size * args.train_batch_size * args.gradient_accumulation_steps,
        "rewards": getattr(trainer, "reward_func_names", None),
        "adapter": adapter and {name: getattr(adapter, name, None) for name in ("r", "lora_alpha")},
    }
    # An object that JSON cannot hold is known by its type, since its address changes from run to run.
    return json.loads(json.dumps(settings, default=lambda value: type(value).__name__), parse_constant=str)


def save(trainer: Trainer, checkpoint: Path, for_hub: bool = False) -> None:
    """Of the settings that are not numbers, the Hub gets only the choices that resuming depends on."""
    settings = _settings(trainer)
    if for_hub:
        choices = ("method", "flagged_replies", *_OPTIMIZER_STATE)
        settings = {name: v for name, v in settings.items() if name in choices or isinstance(v, int | float)}
    record = {"format_version": FORMAT_VERSION, "model": trainer.starting_model, "settings": settings}
    write_json(checkpoint / FILE_NAME, record)


def check(trainer: Trainer, checkpoint: Path) -> None:
    """A checkpoint of the first release has no record. Its optimizer still tells a new learning rate."""
    if not (checkpoint / FILE_NAME).exists():
        return
    with explained(f"Cannot read {checkpoint / FILE_NAME}"):
        saved = read_versioned(checkpoint / FILE_NAME, FORMAT_VERSION)
        before = saved["settings"]
        now = _settings(trainer)
        started_from = saved["model"]
    changes = {
        name: f"`{name}` from {before[name]!r} to {now[name]!r}"
        for name in now
        if before.get(name, now[name]) != now[name] and not (now[name] is None and name in FILLED_IN_BEFORE)
    }
    fixed = {"method", *_OPTIMIZER_STATE}
    if not trainer.args.ignore_data_skip:
        fixed.update(_BATCH)
    if trainer.is_deepspeed_enabled:  # which restores them itself
        fixed.update(_HYPERPARAMETERS, ["ranks"])
    model_name = trainer.starting_model["name"]
    if not model_name or Path(model_name).resolve().is_relative_to(checkpoint.resolve().parent):
        trainer.starting_model = started_from  # it is built in memory, or is the run's own weights
    elif _is_another_model(trainer, started_from):
        name = started_from["name"]
        other = f"{name}, not {model_name}" if name != model_name else f"other weights than {name} now has"
        raise InputError(f"Cannot resume from {checkpoint}: it was trained from the model {other}.")
    if refused := changes.keys() & fixed:
        listed = ", ".join(text for name, text in changes.items() if name in (*fixed, "ranks"))
        way_out = ", or set `ignore_data_skip` to go on in a new order of the data" if refused <= set(_BATCH) else ""
        raise InputError(f"Cannot resume from {checkpoint} after changing {listed}. Change it back{way_out}.")
    if inherited := changes.keys() & set(getattr(trainer.args, "inherited_wording", ())):
        raise InputError(
            f"{checkpoint} began with another `{min(inherited)}` than its starting model's. To go on as it began, "
            "also give that folder as the config's `resume_from_checkpoint`."
        )
    if changes and trainer.is_world_process_zero():
        logger.warning(f"Changed since {checkpoint.name}, and applied from here on: {'; '.join(changes.values())}.")


def _is_another_model(trainer: Trainer, saved: dict[str, Any]) -> bool:
    current = trainer.starting_model
    if current["name"] != saved["name"]:
        return current["weights"] is None or current["weights"] != saved["weights"]
    # Full weights are all restored, but an adapter needs the very base that it was trained on.
    is_comparable = current["weights"] and saved["weights"] and current["dtype"] == saved["dtype"]
    return bool(is_peft_model(trainer.model) and is_comparable and current["weights"] != saved["weights"])


@contextmanager
def keeping_hyperparameters(trainer: Trainer) -> Iterator[None]:
    """Loading an optimizer's state also brings back its old learning rate and decay, over those asked for now."""
    if trainer.is_deepspeed_enabled or trainer.optimizer is None:
        yield
        return
    names = ("initial_lr", "weight_decay", "betas", "eps")
    wanted = [{name: group[name] for name in names if name in group} for group in trainer.optimizer.param_groups]
    yield
    scheduler = getattr(trainer.lr_scheduler, "scheduler", trainer.lr_scheduler)
    groups = trainer.optimizer.param_groups
    old = [group.get("initial_lr", 0.0) for group in groups]
    new = [group.get("initial_lr", 0.0) for group in wanted]
    for group, hyperparameters in zip(groups, wanted, strict=True):
        group.update(hyperparameters)
    if isinstance(scheduler, torch.optim.lr_scheduler.LambdaLR):  # the schedule too is the one asked for now
        rates = [rate * factor(scheduler.last_epoch) for rate, factor in zip(new, scheduler.lr_lambdas, strict=True)]
    elif old != new and all(old):
        rates = [group["lr"] * now / before for group, before, now in zip(groups, old, new, strict=True)]
    else:
        return
    scheduler.base_lrs = new
    scheduler._last_lr = rates
    for group, rate in zip(groups, rates, strict=True):
        group["lr"] = rate
    if old != new and trainer.is_world_process_zero():
        logger.warning(f"The peak learning rate was {old[0]:g}, and is now {new[0]:g}.")
