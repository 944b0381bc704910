"""From the arguments of a method's trainer to those of `GRPOTrainer`."""

import inspect
from collections.abc import Mapping
from dataclasses import fields
from typing import Any

from trl import GRPOConfig, GRPOTrainer

from ..core.errors import InputError
from .model_setup import ModelOrName


def grpo_arguments(local_variables: Mapping[str, Any]) -> dict[str, Any]:
    """The arguments of `GRPOTrainer`, from the `locals()` of a constructor that takes them all."""
    return {name: local_variables[name] for name in inspect.signature(GRPOTrainer).parameters}


def as_config(config_class: type, args: GRPOConfig | None, model: ModelOrName, method_name: str) -> Any:
    if args is None:
        name = model if isinstance(model, str) else model.name_or_path
        return config_class(output_dir=f"{name.rstrip('/').split('/')[-1]}-{method_name}")
    if isinstance(args, config_class):
        return args
    if type(args) is not GRPOConfig:
        raise InputError(f"`args` must be a {config_class.__name__}; got a {type(args).__name__}.")
    values = {field.name: getattr(args, field.name) for field in fields(args) if field.init}
    # `generation_batch_size` was derived from `steps_per_generation`, and TRL refuses the pair.
    values["generation_batch_size"] = None
    return config_class(**values)


def add_rewards(built_in: list[Any], options: dict[str, Any], weights: list[float] | None) -> list[float]:
    """Put the method's rewards before the user's in `options`, and return a weight for each."""
    extra = _as_list(options["reward_funcs"])
    options["reward_funcs"] = built_in + extra
    if options["reward_processing_classes"] is not None:
        options["reward_processing_classes"] = [None] * len(built_in) + _as_list(options["reward_processing_classes"])
    weights = [1.0] * len(extra) if weights is None else weights
    if len(weights) == len(built_in) + len(extra):
        return weights
    if len(weights) != len(extra):
        raise InputError(
            f"`reward_weights` has {len(weights)} entries. Give {len(extra)}, one for each of your `reward_funcs`, or "
            f"{len(built_in) + len(extra)}, with the method's own first."
        )
    return [getattr(reward, "weight", 1.0) for reward in built_in] + list(weights)


def _as_list(value: Any) -> list[Any]:
    if value is None:
        return []
    return list(value) if isinstance(value, list | tuple) else [value]
