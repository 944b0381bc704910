"""What the studies share: training an arm, sampling from it, and keeping both for a later call."""

import json
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import torch
from datasets import Dataset
from peft import LoraConfig
from transformers import AutoConfig

from truthful_trl.core.registry import method_spec
from truthful_trl.data.selection import digest
from truthful_trl.evaluation.results import Results, write_json
from truthful_trl.generation.greedy import GreedyModel, GreedySettings, Sampling
from truthful_trl.training.progress import show_compact_progress
from truthful_trl.training.warm_start import WarmStartTrainer

Row = dict[str, Any]
_TRAINED = "trained.json"


@dataclass(frozen=True)
class Model:
    path: str
    training: Mapping[str, Any] = field(default_factory=dict)  # its settings, seconds and logs


@dataclass(frozen=True)
class Run:
    """One seed of a study. A model that was trained from the same start, rows and settings is not trained again."""

    base: str
    seed: int
    split: str  # what is evaluated on: "validation" while choosing settings, then "test"
    folder: Path
    dtype: str
    overrides: Mapping[str, Any] = field(default_factory=dict)  # of the reinforcement settings
    max_rows: int | None = None  # for a smoke test
    data: str | None = None

    def supervise(self, rows: Sequence[Row], layers: int = 16, **settings: Any) -> Model:
        """One epoch of LoRA on the top layers, which shortens the backward pass."""
        depth = AutoConfig.from_pretrained(self.base).num_hidden_layers
        top = "|".join(map(str, range(max(depth - layers, 0), depth)))
        lora = LoraConfig(r=16, lora_alpha=32, target_modules=rf".*\.({top})\.\w+\.\w+_proj", task_type="CAUSAL_LM")
        settings = {"num_train_epochs": 1, "learning_rate": 1e-3, "per_device_train_batch_size": 8, **settings}
        return self._train("sft", Model(self.base), rows[: self.max_rows], settings, {"peft_config": lora}, layers)

    def reinforce(
        self, method: str, start: Model, rows: Sequence[Row], parts: Mapping[str, Any] | None = None, **settings: Any
    ) -> Model:
        """`parts` are the trainer's judge, verifier or teacher."""
        return self._train(method, start, rows, {**settings, **self.overrides}, parts or {})

    def _train(
        self, method: str, start: Model, rows: Sequence[Row], settings: Row, parts: Mapping[str, Any], *also: object
    ) -> Model:
        settings = {"seed": self.seed, "model_init_kwargs": {"dtype": self.dtype}, **settings}
        folder = self.folder / f"{method}-{digest([self.base, Path(start.path).name, rows, settings, also])[:12]}"
        if not (folder / _TRAINED).exists():
            trainer_class = WarmStartTrainer if method == "sft" else method_spec(method).trainer_class
            fixed = {"bf16": False, "activation_checkpointing": False, "save_strategy": "no", "logging_steps": 1}
            torch.manual_seed(self.seed)  # a new adapter's weights
            config = trainer_class.config_class(output_dir=str(folder), **fixed, **settings)
            trainer = trainer_class(start.path, args=config, train_dataset=Dataset.from_list(list(rows)), **parts)
            if method == "sft":
                show_compact_progress(trainer, ("loss",))
            started = time.monotonic()
            trainer.train()
            trainer.save_model()
            seconds, logs = round(time.monotonic() - started), trainer.state.log_history[:-1]
            write_json(folder / _TRAINED, {"settings": settings, "seconds": seconds, "logs": logs})
        return Model(str(folder), json.loads((folder / _TRAINED).read_text()))

    def complete(
        self, model: Model, method: str, rows: Dataset, max_tokens: int, temperature: float = 0.0
    ) -> list[str]:
        """A completion for each row: greedy, or sampled if there is a temperature."""
        key = digest([rows.to_list(), max_tokens, temperature, self.seed, self.dtype])
        path = Path(model.path) / f"completions-{key[:12]}.json"  # so that they go when the model does
        if not path.exists():
            settings = GreedySettings(max_completion_length=max_tokens, dtype=self.dtype)
            settings.method, settings.per_device_eval_batch_size = method, 50
            settings.check_greedy_settings(model.path)
            policy = GreedyModel(model.path, settings)
            prompts = [policy.prompts.build(row)[0] for row in rows]
            torch.manual_seed(self.seed)
            completions = policy.complete(prompts, Sampling(temperature, 1.0) if temperature else None)
            write_json(path, {"completions": completions})
        return json.loads(path.read_text())["completions"]


class Claim(NamedTuple):
    """That the first arm scores higher than the second."""

    metric: str
    higher: str
    lower: str


@dataclass(frozen=True)
class Study:
    arms: Callable[[Run], Iterator[tuple[str, Callable[[], Model]]]]  # each arm's name, and how to train it
    evaluate: Callable[[Run, Model], Results]
    metrics: Mapping[str, str]  # the table's columns, with their titles
    curves: Mapping[str, str]  # the training logs that are kept and plotted, with their titles
    claims: Sequence[Claim]
    base: str = "HuggingFaceTB/SmolLM2-135M-Instruct"
    seeds: Sequence[int] = (0, 1, 2)
