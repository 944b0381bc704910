"""`check`: try each trainer on this machine, before a long job. It downloads no model."""

import subprocess
import sys
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

import datasets
import torch
import transformers

from ..core.errors import first_line
from ..core.ranks import has_other_ranks, is_first_rank
from ..core.registry import method_specs
from ..core.settings import Settings, setting
from ..evaluation.jobs import ranks_released
from ..generation.models import pick_device
from ..workflows.flags import parse
from ..workflows.selfcheck import CheckFailed, check_sharing, check_training, save_random_model


@dataclass
class CheckArguments(Settings):
    vllm_method: str | None = setting(None, "Check only this method, with colocated vLLM.", choices=method_specs())


def run(argv: list[str]) -> None:
    (args,) = parse("check", (CheckArguments,), argv)
    datasets.disable_progress_bars()
    transformers.logging.disable_progress_bar()
    _say(f"On {torch.cuda.get_device_name() if torch.cuda.is_available() else pick_device()}:")
    with ranks_released(), TemporaryDirectory() as name:
        folder = Path(name)
        model = save_random_model(folder / "model")
        if args.vllm_method is not None:
            checks = {f"{args.vllm_method} with vLLM": partial(check_training, args.vllm_method, model, folder, True)}
        else:
            checks = {method: partial(check_training, method, model, folder, False) for method in method_specs()}
            checks["shared prompts"] = partial(check_sharing, model, folder)
            checks["shared prompts in bf16"] = partial(check_sharing, model, folder, "bf16")
        passed = [_passes(title, check) for title, check in checks.items()]
    if args.vllm_method is None:
        passed += _vllm_checks()
    if not all(passed):
        raise SystemExit(1)


def _passes(title: str, check: Callable[[], str]) -> bool:
    try:
        _say(f"  ok      {title}: {check()}")
    except Exception as error:  # the other checks may still tell something
        if not isinstance(error, CheckFailed):
            traceback.print_exc()
        _say(f"  FAILED  {title}: {first_line(error)}")
        return False
    return True


def _vllm_checks() -> list[bool]:
    if not (find_spec("vllm") and torch.cuda.is_available()):
        _say("  skipped vLLM: it is not installed, or there is no GPU")
    elif has_other_ranks():
        _say("  skipped vLLM: on several ranks, launch `check --vllm_method METHOD` for it")
    else:  # an engine keeps its memory until its process ends
        command = [sys.executable, "-m", "truthful_trl", "check", "--vllm_method"]
        return [subprocess.run([*command, method]).returncode == 0 for method in method_specs()]
    return []


def _say(line: str) -> None:
    if is_first_rank():
        print(line, flush=True)
