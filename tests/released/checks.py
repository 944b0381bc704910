"""What the releases' tests share. Where training has changed, only that change is undone, to reach stored weights."""

import os
import pickle
from pathlib import Path

import torch
from released import runs
from safetensors.torch import load_file
from support import weights

from truthful_trl.judges.protocols import Label


def unpickled(name):
    """It is stored once more, since what was opened must also pickle."""
    return pickle.loads(pickle.dumps(pickle.loads(Path(f"{name}.pickle").read_bytes())))


def assert_ends_in_stored_weights(trainer, method, resumes):
    expected = torch.load("final_weights.pt")[method]
    if method == "faithrl":
        pay_nothing_for_plans(trainer)
    update = expected - weights(trainer)
    trainer.train(resume_from_checkpoint=f"{method}/{runs.CHECKPOINT}" if resumes else None)
    assert os.path.exists(f"again/{runs.CHECKPOINT}") is not resumes
    assert (weights(trainer) - expected).norm() < 1e-3 * update.norm()  # other processors round differently


def assert_resumed_to_stored_weights(folder, checkpoint, file="adapter_model.safetensors"):
    """The stored run ended in the checkpoint's parent folder."""
    ours, theirs, start = (
        torch.cat([tensor.flatten() for _, tensor in sorted(load_file(Path(own, file)).items())])
        for own in (folder, Path(checkpoint).parent, checkpoint)
    )
    assert (ours - theirs).norm() < 1e-2 * (theirs - start).norm()  # other processors round differently


def pay_nothing_for_plans(trainer):
    """FaithRL had no rule on shortcuts, and a step with no fact earned 0 and no positive advantage."""
    reward, assign_advantages = trainer._reward, trainer.assign_advantages
    reward.settings.penalize_shortcuts = False
    step_rewards = reward._step_rewards
    reward._step_rewards = lambda steps, *others: [
        0.0 if step.label is Label.NO_FACT else value
        for step, value in zip(steps, step_rewards(steps, *others), strict=True)
    ]

    def held_back(batch):
        advantages = assign_advantages(batch)
        for row, (rollout, credit) in enumerate(zip(batch.rollouts, batch.grades.credits, strict=True)):
            for token, number in enumerate(trainer._steps_of_tokens(rollout, credit)):
                if 0 <= number < len(credit.steps) and credit.steps[number].label is Label.NO_FACT:
                    advantages[row, token].clamp_(max=0)
        return advantages

    trainer.assign_advantages = held_back
