"""The help, which is made from the settings' declarations. `make docs` stores it, so that it needs no library."""

import json
import textwrap
from dataclasses import MISSING, Field
from pathlib import Path
from typing import Any

from ..core.registry import method_specs
from ..core.settings import default_of, help_of, is_setting
from .commands import Command, commands

STORED_HELP = Path(__file__).with_name("help.json")
# `--help` shows those of these that the command takes.
_COMMON_FLAGS = {
    "Model and output": "model_name_or_path policy_base_url predictions output_dir overwrite_output_dir use_peft "
    "use_vllm",
    "Data": "dataset_name dataset_test_split columns holdout_fraction max_eval_samples",
    "Prompts": "system_prompt abstention_text max_prompt_length max_completion_length",
    "Training": "learning_rate max_steps per_device_train_batch_size gradient_accumulation_steps num_generations "
    "resume_from_checkpoint",
    "Judges": "judge judge_base_url judge_model verifier",
}
# By command or method, a common flag that is of little or no use there.
_NOT_SHOWN = {
    "answers": "verifier",
    "rubric": "judge",
    "report": "judge",
    "detect": "max_completion_length",
    "preflight": "resume_from_checkpoint",
}
# TRL describes its own settings at length.
_OF_TRL = {
    "model_name_or_path": "A Hub id or a folder, with full weights or an adapter.",
    "output_dir": "Where the results go.",
    "use_peft": "Train a LoRA adapter, not all weights.",
    "use_vllm": "Generate with vLLM.",
    "max_completion_length": "A completion's budget in tokens.",
    "learning_rate": "The peak learning rate.",
    "max_steps": "Stop after this many optimizer steps; -1 trains by epochs.",
    "per_device_train_batch_size": "Sequences in a micro-batch.",
    "gradient_accumulation_steps": "Micro-batches in an optimizer step.",
    "num_generations": "Completions for each prompt.",
    "resume_from_checkpoint": "A checkpoint; 'true' for the last one; or 'auto', for that if there is one.",
}


def usage() -> str:
    lines = [f"  {' '.join([name, '|'.join(c.subcommands)]):<40} {c.summary}" for name, c in commands().items()]
    return "\n".join(
        ["usage: truthful-trl COMMAND [METHOD] [flags]", "", *lines, "", "Add --help for a command's flags."]
    )


def short_help(command: Command, subcommand: str) -> str:
    title = f"{command.name} {subcommand or '|'.join(command.subcommands)}".strip()
    folders = " DIR..." if command.name == "report" else ""
    heading = f"usage: truthful-trl {title}{folders} [--config RECIPE] [flags]\n\n{command.summary}.\n"
    if command.subcommands and not subcommand:
        return f"{heading}\nName one of these before --help, to see its flags."
    stored = json.loads(STORED_HELP.read_bytes())
    lines = stored.get(title) or main_flags(command, subcommand)  # another package's method is not stored
    return "\n".join([heading, *lines, "Use --help-all for every flag."])


def parser_of(command: Command, subcommand: str) -> Any:
    from ..workflows.flags import HelpWanted  # which imports TRL

    try:
        command.run(subcommand, ["--help"])
    except HelpWanted as wanted:
        return wanted.parser


def main_flags(command: Command, subcommand: str) -> list[str]:
    declared = parser_of(command, subcommand).declarations()
    for word in (command.name, subcommand):
        declared.pop(_NOT_SHOWN.get(word), None)
    particular = command.flags.split()
    if command.name in ("train", "preflight") and subcommand in method_specs():
        particular += method_specs()[subcommand].train_flags
    groups = {group: names.split() for group, names in _COMMON_FLAGS.items()} | {"This command": particular}
    lines = []
    for group, names in groups.items():
        if entries := [line for name in names if name in declared for line in _entry(declared[name])]:
            lines += [f"{group}:", *entries, ""]
    return lines


def _entry(declared: Field) -> list[str]:
    text = help_of(declared) if is_setting(declared) else _OF_TRL[declared.name]
    default = default_of(declared)
    if default is MISSING:
        text = f"Required. {text}"
    elif default:
        text = f"{text} (default: {default})"
    return textwrap.wrap(text, 119, initial_indent=f"  --{declared.name:<29} ", subsequent_indent=" " * 34)
