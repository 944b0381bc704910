"""Writes docs/settings.md and the stored `--help` from the settings' declarations. `make docs` runs it."""

import json
from collections import defaultdict
from dataclasses import MISSING, Field, fields, is_dataclass
from pathlib import Path

from truthful_trl.cli.commands import with_subcommands
from truthful_trl.cli.help import STORED_HELP, main_flags, parser_of
from truthful_trl.core.registry import method_specs
from truthful_trl.core.settings import default_of, help_of, is_setting

REFERENCE = Path(__file__).with_name("settings.md")
# The heading of a setting that several commands share, by the folder that declares it.
TOPICS = {
    "data": "Data",
    "generation": "Prompts and decoding",
    "judges": "Judges and other served models",
    "training": "Training",
    "evaluation": "Evaluation",
}
OTHER = "Other shared settings"
INTRODUCTION = """# Settings

<!-- `make docs` writes this page from the declarations in the source. -->

This page lists the settings that we add to TRL's, and those of TRL's whose default or meaning differs here. A setting
has one name as a flag, a recipe's key and a config's field:

```bash
truthful-trl train truthrl --reward_type binary --dataset_name questions.jsonl --model_name_or_path Qwen/Qwen3-4B
```

A method's settings are those of its config in Python. `--help-all` after a command lists just what that command takes.
"""


def stored_help() -> str:
    lines = {title: main_flags(*command) for title, command in with_subcommands().items()}
    return json.dumps(lines, indent=1) + "\n"


def _topic(declared: Field, kinds: list[type]) -> str:
    bases = (base for kind in kinds for base in reversed(kind.__mro__) if is_dataclass(base))
    module = next(base.__module__ for base in bases if declared in fields(base))
    return TOPICS.get(module.split(".")[1], OTHER)


def _section(titles: list[str]) -> str | None:
    """Any command or method that all of these have in common."""
    if len(titles) == 1 and titles[0].split()[-1] not in method_specs():
        return titles[0]
    methods = {title.split()[-1] for title in titles}
    if len(methods) == 1:
        return method_specs()[methods.pop()].title
    names = {title.split()[0] for title in titles}
    return names.pop() if len(names) == 1 else None


def _commands(titles: list[str]) -> str:
    """A command stands without its methods if they all take the setting."""
    shown = []
    for title in titles:
        command, _ = with_subcommands()[title]
        methods = [f"{command.name} {method}" for method in method_specs()]
        if title in methods and set(methods) <= set(titles):
            shown.append(f"{command.name} METHOD")
        else:
            shown.append(title)
    return ", ".join(dict.fromkeys(shown))


def _row(declared: Field, titles: list[str]) -> str:
    if default_of(declared) is MISSING:
        default = "Required"
    elif default_of(declared) in (None, ""):
        default = ""
    else:
        default = f"`{default_of(declared)}`"
    meaning = help_of(declared).replace("|", r"\|").replace("<", "&lt;")
    return f"| `{declared.name}` | {default} | {meaning} | {_commands(titles)} |"


def reference() -> str:
    takers = defaultdict(list)
    topics = {}
    for title, command in with_subcommands().items():
        parser = parser_of(*command)
        for declared in filter(is_setting, parser.declarations().values()):
            takers[declared].append(title)
            topics[declared] = _topic(declared, parser.dataclass_types)
    first = [*(spec.title for spec in method_specs().values()), *TOPICS.values(), OTHER]
    sections: dict[str, list[str]] = {heading: [] for heading in first}
    for declared, titles in takers.items():
        sections.setdefault(_section(titles) or topics[declared], []).append(_row(declared, titles))
    parts = [INTRODUCTION]
    for heading, rows in sections.items():
        parts += [f"## {heading}\n", "| Setting | Default | Meaning | Commands |", "|---|---|---|---|", *rows, ""]
    return "\n".join(parts)


if __name__ == "__main__":
    STORED_HELP.write_text(stored_help(), encoding="utf-8")
    REFERENCE.write_text(reference(), encoding="utf-8")
