from hypothesis import given
from hypothesis import strategies as st

from truthful_trl.generation.rollouts import Rollout, RolloutGenerator, Token

STOP = 0


def logprob_after(ids):
    return -sum(place * id_ for place, id_ in enumerate(ids, start=1)) / 1000


def sampler(calls):
    """A token and its log-prob depend on every id before it, so that any slip in the stitching shows."""

    def sample(inputs, limit):
        calls.append((inputs, limit))
        samples = []
        for ids in map(list, inputs):
            tokens = []
            while len(tokens) < limit and not (tokens and ids[-1] == STOP):
                tokens.append(Token((sum(ids) + len(calls)) % 11, logprob_after(ids)))
                ids.append(tokens[-1].id)
            samples.append(tokens)
        return samples

    return sample


def assert_aligned(rollout):
    for place in (place for turn in rollout.turns for place in turn):
        assert rollout.tokens[place].logprob == logprob_after([*rollout.prompt_ids, *rollout.ids[:place]])


prompts = st.lists(st.lists(st.integers(1, 10), min_size=1, max_size=6), min_size=1, max_size=5)


@given(prompts, st.integers(1, 12), st.data())
def test_cutting_and_continuing_stay_aligned_and_within_the_budget_and_the_window(prompts, budget, data):
    calls = []
    generator = RolloutGenerator(sampler(calls), [STOP], window=6 + budget)
    originals = generator.extend(list(map(Rollout, prompts)), [budget] * len(prompts))
    cuts = [data.draw(st.integers(0, len(original) - 1)) for original in originals]
    prefixes = [original.prefix(cut) for original, cut in zip(originals, cuts, strict=True)]
    resamples = generator.extend(prefixes, [budget - cut for cut in cuts])
    for original, cut, resample in zip(originals, cuts, resamples, strict=True):
        assert resample.ids[:cut] == original.ids[:cut] and cut < len(resample) <= budget
        assert resample.loss_mask == [0] * cut + [1] * (len(resample) - cut) and all(original.loss_mask)
        assert resample.turns == (range(len(resample)),)
        assert STOP not in resample.ids[:-1] and (resample.ids[-1] == STOP or len(resample) == budget)
        assert_aligned(original)
        assert_aligned(resample)
    assert all(len(ids) + limit <= 6 + budget for inputs, limit in calls for ids in inputs)


@given(prompts, st.integers(1, 6))
def test_replies_are_masked_and_a_turn_follows_each(prompts, budget):
    def reply(finished):
        return {index: [7, 7] for index, rollout in finished.items() if len(rollout.turns) <= index}

    calls = []
    rollouts = RolloutGenerator(sampler(calls), [STOP]).converse(list(map(Rollout, prompts)), budget, reply)
    assert [len(inputs) for inputs, _ in calls] == list(range(len(prompts), 0, -1))
    for index, rollout in enumerate(rollouts):
        assert len(rollout.turns) == index + 1 and rollout.turns[-1].stop == len(rollout)
        assert all(0 < len(turn) <= budget for turn in rollout.turns)
        assert rollout.loss_mask == [any(place in turn for turn in rollout.turns) for place in range(len(rollout))]
        assert [token[:2] for token in rollout.tokens if not token.trained] == [(7, 0.0)] * 2 * index
        assert_aligned(rollout)


def test_no_work_on_any_rank_makes_no_call():
    calls = []
    assert RolloutGenerator(sampler(calls), [STOP]).extend([], []) == calls == []
