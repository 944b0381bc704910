"""Metric modules for the `evaluate` library."""

from pathlib import Path

from ..core.settings import check_choice


def metric_path(name: str) -> str:
    """What `evaluate.load` takes for "span_f1" or "truthfulness"."""
    check_choice("name", name, ("span_f1", "truthfulness"))
    return str(Path(__file__).with_name(f"{name}.py"))
