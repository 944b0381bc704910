"""The module paths that pickles of earlier releases name, and that methods written from their guide import."""

import sys
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

_METHODS = ("truthrl", "faithrl", "rubric", "sopo")
# An old module, and the modules that now hold its classes.
_MOVED = {
    **{f"trainers.{method}_config": [f"methods.{method}.config"] for method in _METHODS},
    **{f"rewards.{method}": [f"methods.{method}.reward"] for method in _METHODS},
    **{f"trainers.{method}_trainer": [f"methods.{method}.trainer"] for method in _METHODS},
    "trainers": [],
    "trainers.base": ["training.trainer"],
    "trainers.base_config": ["training.config"],
    "trainers.warm_start": ["training.warm_start"],
    "rewards.rubric_settings": ["methods.rubric.settings"],
    "rollouts": [],
    "rollouts.greedy": ["generation.greedy"],
    "judges.assessor": ["methods.rubric.grading"],
    "judges.chains": ["methods.faithrl.grading"],
    "judges.embedder": ["methods.faithrl.reward"],
    "judges.grader": ["judges.grading"],
    "judges.nli": ["judges.local_model"],
    "judges.verifiers.llm": ["judges.llm"],
    "text.spans": ["text.quotes"],
    "judges.verifiers.calling": ["judges.protocols"],
    "judges.verifiers.loading": ["judges.settings"],
    "judges.verifiers.ledger": ["methods.faithrl.ledger"],
    **{name: [f"core.{name}"] for name in ("errors", "settings", "scores", "registry")},
    "judges.verifiers.combined": ["judges.grounding.verifier"],
    **{f"judges.verifiers.{name}": ["judges.local_model"] for name in ("deberta", "small_talk")},
    "answerer": ["evaluation.answerer"],
    "models": ["generation.models"],
    "data.prompts": ["data.wording", "generation.prompt_settings", "generation.prompt_builder"],
}
_RENAMED = {"Grader": "AnswerGrader", "ChainGrader": "ReasoningGrader", "Assessor": "LongAnswerGrader"}
_RENAMED |= {"DebertaNLI": "NLIModel", "SmallTalk": "PairModel"}


class _OldPaths(MetaPathFinder, Loader):
    def find_spec(self, name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        package, _, old = name.partition(".")
        return ModuleSpec(name, self, is_package=True) if package == __package__ and old in _MOVED else None

    def exec_module(self, module: ModuleType) -> None:
        for new in _MOVED[module.__name__.partition(".")[2]]:
            names = vars(import_module(f".{new}", __package__))
            vars(module).update({name: value for name, value in names.items() if not name.startswith("__")})
            vars(module).update({old: names[new] for old, new in _RENAMED.items() if new in names})


sys.meta_path.append(_OldPaths())
