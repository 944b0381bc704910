"""Tell a collapsed run from its logs.

Healthy runs dip too, but briefly, and their groups keep disagreeing. So each sign comes from the mean of several
steps, and an extreme rate counts only if few groups still give a gradient.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

Log = Mapping[str, Any]

PATIENCE = 10
DETECTOR_RATES = ("flagged_share", "gold_share", "span_recall")
_LITTLE_SIGNAL = 0.25
# A length, and what would have to rise for its fall to be a gain.
_LENGTHS = {"words": "coverage", "chain_words": "accuracy"}


@dataclass(frozen=True)
class Collapse:
    name: str
    evidence: str
    advice: str

    def __str__(self) -> str:
        return f"{self.name}: {self.evidence}. {self.advice}."


def training_logs(log_history: Iterable[Log]) -> list[Log]:
    """Without evaluations, the closing summary, and steps that reused an earlier batch."""
    return [log for log in log_history if "groups_with_signal" in log]


def mean_rates(logs: Iterable[Log]) -> dict[str, float]:
    values = defaultdict(list)
    for log in logs:
        for name, value in log.items():
            if isinstance(value, int | float):
                values[name].append(value)
    return {name: fmean(numbers) for name, numbers in values.items()}


def find_collapses(log_history: Sequence[Log], patience: int = PATIENCE) -> list[Collapse]:
    """What the last `patience` steps show."""
    logs = [log for log in training_logs(log_history) if (log.get("unjudged_share") or 0) < 1]
    if not logs or (step := logs[-1]["step"]) < patience:
        return []
    now = mean_rates(log for log in logs if log["step"] > step - patience)
    found = _extreme_rates(now)
    if not found and not any(log["groups_with_signal"] for log in logs):
        advice = "Run `truthful-trl preflight` with the same flags to see why"
        found.append(Collapse("No signal", f"no group has given a gradient in {step} steps", advice))
    if step >= 2 * patience:
        found += _shrinking(mean_rates(log for log in logs if log["step"] < logs[0]["step"] + patience), now)
    return found


def _extreme_rates(now: Mapping[str, float]) -> list[Collapse]:
    found = []
    signal = now["groups_with_signal"]
    few_gradients = f"and only {signal:.0%} of groups give a gradient"
    abstention = now.get("answerable/abstention", now.get("refusal", 0.0))
    if abstention >= 0.9 and signal <= _LITTLE_SIGNAL:
        advice = "Use questions that the model can often answer, balance the batches, or lower the learning rate"
        found.append(
            Collapse("Always abstaining", f"it declines {abstention:.0%} of the time, {few_gradients}", advice)
        )
    if "rewards/reply/mean" in now and now.get("copying", 0.0) >= 0.7:
        evidence = f"{now['copying']:.0%} of its runs of five words are from the sources"
        found.append(Collapse("Pasting", evidence, "Set `copy_weight`, or add a KL term with `beta`"))
    if now.get("abstention", 1.0) <= 0.01 and now["hallucination"] >= 0.1:
        evidence = f"it abstains {now['abstention']:.1%} of the time, and is wrong {now['hallucination']:.0%}"
        found.append(Collapse("Never abstaining", evidence, "Warm start with `train sft`, and use the ternary reward"))
    clean = now.get("predicted_clean", 0.0)
    # Hints can keep the groups apart while the first turn never finds anything.
    if clean >= (0.9 if signal <= _LITTLE_SIGNAL else 0.99) and now["first_turn_f1"] < 0.9:
        advice = "Set `balance_classes` and a lower `clean_weight`, or give it a longer warm start"
        found.append(Collapse("Always clean", f"{clean:.0%} of first turns find nothing", advice))
        return found
    return found + detector_collapses(now)


def detector_collapses(rates: Mapping[str, Any]) -> list[Collapse]:
    """Whether a span detector finds nothing or everything, by the `DETECTOR_RATES` of training or an evaluation."""
    if "flagged_share" not in rates:
        return []
    flagged = rates["flagged_share"]
    gold = rates["gold_share"]
    recall = rates.get("span_recall", 1.0)
    if gold > 0 and recall < 0.02:
        advice = (
            "Train for longer, with `balance_classes` and a lower `clean_weight`, or an encoder's higher `span_weight`"
        )
        return [Collapse("Finds nothing", f"it finds {recall:.0%} of the hallucinated text", advice)]
    if flagged >= 0.9 and flagged > 1.25 * gold:
        evidence = f"it flags {flagged:.0%} of the text, where {gold:.0%} is hallucinated"
        return [Collapse("Flags everything", evidence, "Train it on more clean responses")]
    return []


def _shrinking(start: Mapping[str, float], now: Mapping[str, float]) -> list[Collapse]:
    found = []
    for length, quality in _LENGTHS.items():
        has_halved = length in now and now[length] < 0.5 * start.get(length, 0.0)
        if has_halved and now.get(quality, 0.0) <= start.get(quality, 0.0) + 0.02:
            evidence = f"`{length}` fell from {start[length]:.0f} to {now[length]:.0f}"
            advice = "Read some of them"
            if quality in now:
                evidence += f", with no gain in {quality}"
                advice = f"Give {quality} more weight"
            found.append(Collapse("Shrinking answers", evidence, f"{advice}, or add a KL term with `beta`"))
    return found
