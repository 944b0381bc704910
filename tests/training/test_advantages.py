import numpy as np
import pytest
import torch

from truthful_trl.training.advantages import groups_without_signal, token_advantages

NAN = float("nan")


def test_a_group_has_no_signal_when_its_judged_rewards_are_equal():
    groups = [[0.7, 0.7, 0.7], [1, 0, 0], [1, NAN, 1], [NAN, NAN, NAN], [NAN, NAN, -1], [0, NAN, 1e-6]]
    marks = groups_without_signal(torch.tensor(groups).view(-1, 1), group_size=3)
    assert marks.view(-1, 3).tolist() == [[flag] * 3 for flag in (True, False, True, True, True, False)]


def test_rounding_is_no_signal():
    rewards = torch.tensor([[0.7], [0.7]])
    rewards[1] = torch.nextafter(rewards[1], torch.ones(1))
    assert groups_without_signal(rewards, 2).all()


def test_any_one_varying_reward_is_a_signal():
    assert not groups_without_signal(torch.tensor([[1.0, 0.0], [1.0, 2.0]]), 2).any()


@pytest.mark.parametrize(
    ("scale", "expected"), [("none", [1, -1, 7, -7]), ("group", [1, -1, 1, -1]), ("batch", [0.2, -0.2, 1.4, -1.4])]
)
def test_tokens_are_centred_in_their_group_and_scaled_as_asked(scale, expected):
    rewards = [np.array([value]) for value in (3.0, 1.0, 9.0, -5.0)]  # the deviations are 1 and 7, and 5 over both
    assert np.concatenate(token_advantages(rewards, 2, scale)) == pytest.approx(expected, abs=1e-5)
