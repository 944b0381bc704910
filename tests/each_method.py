"""A small real run of each trainer: three generation batches an epoch, each of which lasts SOPO two steps.

As a script, it is run by test_resume.py: `killed MODEL FOLDER`, or `ranks MODEL FOLDER` on two ranks.
"""

import gc
import multiprocessing
import os
import signal
import sys
import zlib
from contextlib import suppress
from pathlib import Path

import torch
from accelerate import PartialState
from stand_ins import RUBRIC_ROW, SPAN_ROW, LookupJudge, dataset
from support import arbitrary_judge, demo_dataset, lora, small_settings, weights
from transformers import TrainerCallback

from truthful_trl.core.registry import method_spec
from truthful_trl.text.quotes import Detection

NAMES = ["truthrl", "rlcr", "faithrl", "rubric", "sopo"]


def arbitrary_verifier(batch):
    return [[zlib.crc32(sentence.encode()) % 2 for sentence in claims.sentences] for claims in batch]


def arbitrary_reward(completion_ids, **columns):
    return [sum(ids) % 7 / 7 for ids in completion_ids]


class At(TrainerCallback):
    def __init__(self, step, action):
        self.step, self.action = step, action

    def on_pre_optimizer_step(self, args, state, control, **kwargs):
        if state.global_step + 1 == self.step:
            self.action()


def sending(number):
    return lambda: os.kill(os.getpid(), number)


def build(method, model, folder, *callbacks, ranks=1, options=None, **others):
    rows = [RUBRIC_ROW | SPAN_ROW | row for row in demo_dataset(6)]
    settings, own = {
        "truthrl": ({"balance_answerability": True, "beta": 0.3}, {"judge": arbitrary_judge, "peft_config": lora()}),
        "rlcr": ({}, {"judge": arbitrary_judge, "reward_funcs": arbitrary_reward}),  # babble states no confidence
        "faithrl": ({"beta": 0.3}, {"judge": arbitrary_judge, "verifier": arbitrary_verifier}),
        "rubric": ({"min_answer_words": 1}, {"judge": LookupJudge(), "verifier": arbitrary_verifier}),
        "sopo": ({"max_turns": 2, "steps_per_generation": 2}, {}),
    }[method]
    sizes = {
        "max_steps": -1,
        "num_train_epochs": 3,
        "per_device_train_batch_size": (4 if method == "sopo" else 8) // ranks,
    }
    saving = {"save_strategy": "steps", "save_steps": 1, "optim": "adamw_torch", "lr_scheduler_type": "linear"}
    trainer_class = method_spec(method).trainer_class
    config_class = trainer_class.config_class
    config = config_class(
        **small_settings(folder, learning_rate=0.01, system_prompt="", **sizes, **saving) | settings | others
    )
    torch.manual_seed(0)  # for the adapter
    options = own | (options or {})
    trainer = trainer_class(model, args=config, train_dataset=dataset(*rows), callbacks=list(callbacks), **options)
    if method == "sopo":
        trainer._reward.read = lambda turn, response: Detection(((13, 14 + zlib.crc32(turn.encode()) % 20),))
    return trainer


def middle_of_second_epoch(method):
    """The step to interrupt. SOPO's checkpoint before it is half way through a generation batch."""
    return 8 if method == "sopo" else 5


def train_until_killed(method, model, folder):
    build(method, model, Path(folder, method), At(middle_of_second_epoch(method), sending(signal.SIGKILL))).train()


def on_two_ranks(model, folder):
    """Only the second rank gets SIGTERM."""
    results = {}
    for method in NAMES:
        whole = build(method, model, Path(folder, "whole", method), ranks=2)
        before, rank = weights(whole), whole.accelerator.process_index
        whole.train()
        callbacks = [At(middle_of_second_epoch(method) - 1, sending(signal.SIGTERM))] * rank
        stopped = build(method, model, Path(folder, method), *callbacks, ranks=2)
        with suppress(SystemExit):
            stopped.train()
        resumed = build(method, model, Path(folder, method), ranks=2)
        resumed.train(resume_from_checkpoint=True)
        results[method] = (before, weights(whole), weights(resumed), stopped.state.global_step)
    torch.save(results, Path(folder, f"rank-{rank}.pt"))


if __name__ == "__main__":
    if sys.argv[1] == "killed":
        for name in NAMES:
            child = multiprocessing.get_context("fork").Process(target=train_until_killed, args=(name, *sys.argv[2:]))
            child.start()
            child.join()
            assert child.exitcode == -signal.SIGKILL
    else:
        on_two_ranks(*sys.argv[2:])
        gc.collect()
        PartialState().destroy_process_group()
