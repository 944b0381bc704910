"""What training shows in the terminal: a few rates, and a few completions with their verdicts."""

from collections.abc import Mapping, Sequence
from typing import Any

from tqdm.auto import tqdm
from transformers import PrinterCallback, ProgressCallback, Trainer, TrainerCallback
from trl.trainer.utils import print_prompt_completions_sample

from ..text.reasoning import completion_text
from ..text.terminal import escape_terminal

_SHORT_NAMES = {
    "accuracy": "correct",
    "abstention": "abstains",
    "hallucination": "wrong",
    "groups_with_signal": "signal",
    "supported_sentences": "supported",
    "chain_sentences": "steps",
    "tools/call_frequency": "calls",
    "predicted_clean": "clean",
}


def _rates(logs: Mapping[str, Any], names: Sequence[str], prefix: str = "") -> str:
    shown = {name: logs[prefix + name] for name in names if logs.get(prefix + name) is not None}
    if logs.get(f"{prefix}unjudged_share"):
        shown["unjudged"] = logs[f"{prefix}unjudged_share"]
    return " ".join(f"{_SHORT_NAMES.get(name, name)}={value:.2f}" for name, value in shown.items())


class _Lines(TrainerCallback):
    def __init__(self, names: Sequence[str]) -> None:
        super().__init__()
        self.names = names

    def on_log(self, args: Any, state: Any, control: Any, logs: dict[str, Any], **kwargs: Any) -> None:
        if not state.is_world_process_zero:
            return
        if rates := _rates(logs, self.names):
            self.show(state, rates)
        for key in logs:
            if key.endswith("_runtime") and key != "train_runtime":  # one for each evaluation set
                prefix = key.removesuffix("runtime")
                tqdm.write(f"{prefix.rstrip('_')} at step {state.global_step}: {_rates(logs, self.names, prefix)}")

    def show(self, state: Any, rates: str) -> None:
        tqdm.write(f"step {state.global_step}/{state.max_steps}: {rates}")


class _Bar(_Lines, ProgressCallback):
    def show(self, state: Any, rates: str) -> None:
        if self.training_bar is not None:
            self.training_bar.set_postfix_str(rates)


def show_compact_progress(trainer: Trainer, names: Sequence[str]) -> None:
    """In place of a dictionary of forty numbers at every step. A notebook keeps its own table."""
    for stock, compact in ((ProgressCallback, _Bar), (PrinterCallback, _Lines)):
        for callback in [c for c in trainer.callback_handler.callbacks if type(c) is stock]:
            trainer.remove_callback(callback)
            trainer.add_callback(compact(names))


class SamplePrinter(TrainerCallback):
    """Prints from TRL's logs of the latest batch: its table with `log_completions`, else two samples now and then."""

    def __init__(self, completions: Mapping[str, Any]) -> None:
        self.completions = completions
        self.shown_at = 0

    def on_log(self, args: Any, state: Any, control: Any, logs: dict[str, Any], **kwargs: Any) -> None:
        if not state.is_world_process_zero:
            return
        step = state.global_step
        every = args.show_samples_steps
        latest = self.completions
        if args.log_completions:  # by itself, TRL passes escape sequences on to the terminal
            prompts, completions, extra = (_escaped(latest[name]) for name in ("prompt", "completion", "extra"))
            count = args.num_completions_to_print
            print_prompt_completions_sample(
                prompts, completions, latest["rewards"], latest["advantages"], step, count, extra
            )
        elif every and "groups_with_signal" in logs and step >= self.shown_at + every:
            self.shown_at = step
            tqdm.write(f"Step {step}: " + "\n".join(sample_lines(latest, args.num_generations)))


def sample_lines(logs: Mapping[str, Any], group_size: int) -> list[str]:
    """The best and the worst completion of the group where they differ most, from TRL's logs of the latest batch."""
    advantages = list(logs["advantages"])
    groups = [range(start, start + group_size) for start in range(0, len(advantages) - group_size + 1, group_size)]
    if not groups:
        return []
    ends = [(max(group, key=advantages.__getitem__), min(group, key=advantages.__getitem__)) for group in groups]
    best, worst = max(ends, key=lambda pair: advantages[pair[0]] - advantages[pair[1]])
    prompt = logs["prompt"][best]
    lines = [_one_line(prompt if isinstance(prompt, str) else str(prompt[-1]["content"]), 200)]
    for index in dict.fromkeys((best, worst)):
        verdicts = ", ".join(f"{name}: {values[index]}" for name, values in logs["extra"].items() if values[index])
        said = _one_line(completion_text(logs["completion"][index]), 300)
        lines.append(f"  {advantages[index]:+.2f} {said} ({_one_line(verdicts, 200)})")
    return lines


def _one_line(text: str, limit: int) -> str:
    return escape_terminal(" ".join(text.split()), limit)


def _escaped(value: Any) -> Any:
    if isinstance(value, str):
        return escape_terminal(value)
    if isinstance(value, Mapping):
        return {name: _escaped(item) for name, item in value.items()}
    return list(map(_escaped, value)) if isinstance(value, Sequence) else value
