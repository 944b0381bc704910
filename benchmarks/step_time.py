"""Seconds a step and peak memory, beside stock GRPOTrainer, with the same model, prompts, seed and samples.

python benchmarks/step_time.py
"""

import argparse
import multiprocessing
import resource
import statistics
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor

import torch
from datasets import Dataset
from peft import LoraConfig
from transformers import AutoTokenizer, PrinterCallback, TrainerCallback
from trl import GRPOConfig, GRPOTrainer

from truthful_trl import TruthRLConfig, TruthRLTrainer
from truthful_trl.data.demo import demo_rows
from truthful_trl.judges import ExactJudge
from truthful_trl.rewards import TruthRLReward


class StepTimer(TrainerCallback):
    def __init__(self) -> None:
        self.seconds: list[float] = []

    def on_step_begin(self, *args: object, **kwargs: object) -> None:
        self.started = time.perf_counter()

    def on_step_end(self, *args: object, **kwargs: object) -> None:
        if torch.cuda.is_available():
            torch.cuda.synchronize()
        self.seconds.append(time.perf_counter() - self.started)


def by_position(completions: list[str], **kwargs: object) -> list[float]:
    """Gives every row an advantage, so that none could be skipped."""
    return [float(2**position % 7) for position in range(len(completions))]


def measure(shared: bool, options: argparse.Namespace) -> tuple[list[float], float]:
    tokenizer = AutoTokenizer.from_pretrained(options.model)
    rows = []
    for seed in range(options.steps + 1):
        text = " ".join(row["context"] for row in demo_rows("train", options.prompt_tokens, seed))
        prompt = tokenizer.decode(tokenizer.encode(text, add_special_tokens=False)[: options.prompt_tokens])
        rows.append({"prompt": prompt, "question": "What comes next?", "answers": ["nothing"]})
    timer = StepTimer()
    with tempfile.TemporaryDirectory() as folder:
        settings = {
            "output_dir": folder,
            "use_cpu": not torch.cuda.is_available(),
            "bf16": torch.cuda.is_available(),
            "activation_checkpointing": False,
            "max_steps": options.steps + 1,
            "num_generations": options.group_size,
            "per_device_train_batch_size": options.group_size,
            "max_completion_length": options.completion_tokens,
            "generation_kwargs": {"min_new_tokens": options.completion_tokens},
            "save_strategy": "no",
            "disable_tqdm": True,
        }
        common = {
            "train_dataset": Dataset.from_list(rows),
            "peft_config": LoraConfig(r=16, target_modules="all-linear"),
            "callbacks": [timer],
        }
        if shared:
            trainer = TruthRLTrainer(options.model, by_position, TruthRLConfig(judge="exact", **settings), **common)
        else:
            rewards = [TruthRLReward(ExactJudge()), by_position]
            trainer = GRPOTrainer(options.model, rewards, GRPOConfig(**settings), **common)
        trainer.remove_callback(PrinterCallback)
        trainer.train()
    on_gpu = torch.cuda.is_available()
    peak = torch.cuda.max_memory_allocated() if on_gpu else 1024 * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return timer.seconds[1:], peak / 1e9  # the first step warms up


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--prompt_tokens", type=int, default=500)
    parser.add_argument("--completion_tokens", type=int, default=16)
    parser.add_argument("--group_size", type=int, default=8)
    parser.add_argument("--steps", type=int, default=3)
    options = parser.parse_args()
    means = []
    for name, shared in (("GRPOTrainer", False), ("TruthRLTrainer", True)):
        # A process each, so that each has its own peak.
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            seconds, peak = process.submit(measure, shared, options).result()
        means.append(statistics.mean(seconds))
        print(f"{name}: {means[-1]:.2f} s a step ({min(seconds):.2f} to {max(seconds):.2f}), peak {peak:.2f} GB")
    print(f"{means[0] / means[1]:.1f} times as fast")


if __name__ == "__main__":
    main()
