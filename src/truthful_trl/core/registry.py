"""The methods by name. Commands, the report, the model card and the self-check know a method only by its spec."""

import warnings
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property
from importlib.metadata import entry_points
from pkgutil import resolve_name
from typing import Any

from .settings import check_choice

# Another package adds a method with an entry point in this group.
ENTRY_POINT_GROUP = "truthful_trl.methods"
BUILT_IN = {
    "truthrl": "truthful_trl.methods.truthrl.spec:SPEC",
    "rlcr": "truthful_trl.methods.rlcr.spec:SPEC",
    "faithrl": "truthful_trl.methods.faithrl.spec:SPEC",
    "rubric": "truthful_trl.methods.rubric.spec:SPEC",
    "sopo": "truthful_trl.methods.sopo.spec:SPEC",
}
DEFAULT_METHOD = next(iter(BUILT_IN))

# A rate, the side of the limit (">" or "<") that is a problem, the limit, and the advice, with {} for the rate.
AdviceRule = tuple[str, str, float, str]


@dataclass(frozen=True, kw_only=True)
class MethodSpec:
    """Code is named as "module:name" and imported on use, so that `--help` does not wait for torch."""

    title: str
    purpose: str  # completes "It was trained ..." on the model card
    trainer: str  # a `TruthfulTrainer`
    evaluation: str  # an `Evaluation`
    data: str  # a `DataFormat`
    warm_start: str  # a `WarmStart`
    rates: tuple[str, ...]  # shown in the report and on the model card, the main one first
    curves: tuple[str, ...] = ()  # training logs that the report plots
    counts: tuple[str, ...] = ()  # metrics that are means, where the rest are shares
    lower_is_better: tuple[str, ...] = ()
    # For a method that gives short answers, where their confidence comes from: "probability" or "stated".
    confidence: str | None = None
    # For `compare`: the flags of its "warm_start" from the SFT model, and those to "train" with after that.
    comparison: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    advice: tuple[AdviceRule, ...] = ()  # for `preflight`
    train_flags: Collection[str] = ()  # the names of its settings that `--help` shows
    check_settings: Mapping[str, Any] = field(default_factory=dict)  # with which `check` downloads nothing
    check_columns: Mapping[str, Any] = field(default_factory=dict)  # added to the questions that `check` trains on

    @cached_property
    def trainer_class(self) -> Any:
        return resolve_name(self.trainer)

    @cached_property
    def evaluation_class(self) -> Any:
        return resolve_name(self.evaluation)

    @cached_property
    def data_format(self) -> Any:
        return resolve_name(self.data)

    @property
    def schema(self) -> Any:
        return self.data_format.schema


@cache
def method_specs() -> dict[str, MethodSpec]:
    specs = {name: resolve_name(reference) for name, reference in BUILT_IN.items()}
    for entry in entry_points(group=ENTRY_POINT_GROUP):
        try:
            specs.setdefault(entry.name, entry.load())
        except Exception as error:  # another package's fault must not stop the other methods
            warnings.warn(f"The method {entry.name!r} ({entry.value}) cannot be loaded: {error}", stacklevel=1)
    return specs


def method_spec(name: str) -> MethodSpec:
    check_choice("method", name, method_specs())
    return method_specs()[name]


def of_all_methods(attribute: str) -> tuple[str, ...]:
    """The union of one of the specs' tuples, for logs that do not say which method wrote them."""
    return tuple(dict.fromkeys(name for spec in method_specs().values() for name in getattr(spec, attribute)))
