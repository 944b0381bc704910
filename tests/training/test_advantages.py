import torch

from truthful_trl.training.advantages import groups_without_signal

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
