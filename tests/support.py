"""Small real models, data and trainers for the tests."""

import json
import os
import socket
import subprocess
import sys
import zlib
from pathlib import Path

import torch
from datasets import Dataset
from peft import LoraConfig

from truthful_trl import TruthRLConfig, TruthRLTrainer
from truthful_trl.data.demo import demo_rows
from truthful_trl.workflows.selfcheck import random_model, tiny_tokenizer

ROOT = Path(__file__).parents[1]
SERVED_MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"


def save_tiny_model(folder, model_type="llama", **overrides):
    model = random_model(model_type, **overrides)
    model.generation_config.eos_token_id = [1, *range(340, 400)]  # so that completions end at ragged lengths
    model.save_pretrained(folder)
    tiny_tokenizer().save_pretrained(folder)
    return str(folder)


def demo_dataset(size=16, split="train"):
    return Dataset.from_list(demo_rows(split, size, 0))


def arbitrary_judge(attempts):
    """Gives a random model's babble a repeatable mix of outcomes."""
    return [("correct", "abstention", "hallucination")[zlib.crc32(a.prediction.encode()) % 3] for a in attempts]


def arbitrary_verifier(batch):
    """Supports two in three sentences, always the same ones."""
    return [[float(zlib.crc32(text.encode()) % 3 > 0) for text in claims.sentences] for claims in batch]


def lora():
    # Random B matrices, so that A has a gradient and the policy differs from its reference from the first step.
    return LoraConfig(r=4, target_modules="all-linear", init_lora_weights=False, task_type="CAUSAL_LM")


def small_settings(output_dir, **overrides):
    return {
        "output_dir": str(output_dir),
        "use_cpu": True,
        "bf16": False,
        "max_steps": 1,
        "num_generations": 4,
        "per_device_train_batch_size": 8,
        "max_completion_length": 8,
        "activation_checkpointing": False,
        # With plain, unclipped SGD, equal weights mean equal gradients.
        "optim": "sgd",
        "learning_rate": 0.1,
        "max_grad_norm": 0.0,
        "lr_scheduler_type": "constant",
        "logging_steps": 1,
        "save_strategy": "no",
        "report_to": "none",
        "disable_tqdm": True,
    } | overrides


def make_trainer(model, output_dir, *, trainer=None, **settings):
    options = {"train_dataset": demo_dataset(), "judge": arbitrary_judge} | (trainer or {})
    return TruthRLTrainer(model, args=TruthRLConfig(**small_settings(output_dir, **settings)), **options)


def weights(trainer):
    return torch.cat([p.detach().flatten().clone() for p in trainer.model.parameters() if p.requires_grad])


def update_of(trainer):
    """What training adds to the weights."""
    before = weights(trainer)
    trainer.train()
    return weights(trainer) - before


def assert_same_update(actual, expected):
    assert expected.abs().max() > 1e-4, "training did nothing, so the comparison would be empty"
    assert (actual - expected).norm() < 1e-4 * expected.norm()


def record_batches(trainer):
    """A list that fills with the micro-batches that the loss is computed on."""
    batches, compute_loss = [], trainer.compute_loss

    def recording(model, inputs, *args, **kwargs):
        batches.append(inputs)
        return compute_loss(model, inputs, *args, **kwargs)

    trainer.compute_loss = recording
    return batches


def script(trainer, reply):
    """Make the policy say `reply(text so far, row number)`. All but the sampling stays real. Returns the calls."""
    tokenizer, calls = trainer.processing_class, []

    def sample(inputs, *others, **options):
        calls.append([tokenizer.decode(ids) for ids in inputs])
        said = [tokenizer.encode(reply(text, row) + "<|end|>") for row, text in enumerate(calls[-1])]
        return [ids[: trainer.generation_config.max_new_tokens] for ids in said], None, None

    trainer._generate_single_turn = sample
    return calls


def scored_batch(trainer):
    """The first generation batch, rolled out and scored, in the data's order."""
    trainer.model.train()
    rows = trainer.train_dataset.to_list()[: trainer.args.generation_batch_size // trainer.num_generations]
    keep_rollouts(trainer)
    return trainer._generate_and_score_completions([dict(r) for r in rows for _ in range(trainer.num_generations)])


def keep_rollouts(trainer):
    """Make the trainer hold each batch's rollouts in `latest_rollouts`."""

    def keeping(rows):
        trainer.latest_rollouts = type(trainer).roll_out(trainer, rows)
        return trainer.latest_rollouts

    trainer.roll_out = keeping


def cuts(trainer):
    """The tokens that each of FaithRL's latest resamples took over from its original."""
    return [rollout.loss_mask.count(0) for rollout in trainer.latest_rollouts[1::2]]


def write_jsonl(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    return path


def read_jsonl(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def run(cli, command, **flags):
    argv = [
        part
        for name, value in flags.items()
        for part in (f"--{name}", *(value if isinstance(value, list) else [value]))
    ]
    return cli(*command.split(), *argv)


def free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


def two_ranks(*argv, config=None):
    """The command and environment of `accelerate launch` on two CPU processes. `--cpu` would silently start one."""
    flags = f"--config_file {config}" if config else "--multi_gpu"
    flags += " --num_processes 2 --num_machines 1 --main_process_ip 127.0.0.1"
    flags += " --mixed_precision no --dynamo_backend no"
    command = [
        sys.executable,
        "-m",
        "accelerate.commands.launch",
        *flags.split(),
        "--main_process_port",
        free_port(),
        *argv,
    ]
    paths = os.pathsep.join(str(ROOT / name) for name in ("src", "tests"))
    env = os.environ | {"OMP_NUM_THREADS": "1", "GLOO_SOCKET_IFNAME": "lo", "PYTHONPATH": paths}
    return list(map(str, command)), env


def launch_two_ranks(*argv, config=None):
    command, env = two_ranks(*argv, config=config)
    return subprocess.run(command, env=env, capture_output=True, text=True, timeout=600)
