"""The order of the training prompts."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

import torch
from datasets import Dataset
from transformers import TrainerCallback, TrainerState
from trl.trainer.utils import RepeatSampler

from ..core.errors import InputError


class Balance(NamedTuple):
    """With `setting` on, `column` is empty in half of each generation batch."""

    setting: str
    column: str
    filled: str  # what messages call each kind of row
    empty: str

    def check(self, rows: object) -> None:
        if not isinstance(rows, Dataset):
            raise InputError(f"`{self.setting}` needs a `Dataset`: a stream cannot be reordered.")
        if len(present := set(map(bool, rows[self.column]))) == 1:
            lacking = self.empty if True in present else self.filled
            raise InputError(f"`{self.setting}` is set, but the training data has no {lacking}. Set it to false.")


class BalancedRepeatSampler(RepeatSampler):
    """TRL's sampler, with its prompts taken from two pools in turn.

    An epoch keeps its length, so rows of the smaller pool repeat, and rows of the larger wait for a later epoch.
    """

    def __init__(self, plain: RepeatSampler, kinds: Sequence[bool]) -> None:
        super().__init__(
            plain.data_source, plain.mini_repeat_count, plain.batch_size, plain.repeat_count, plain.shuffle, plain.seed
        )
        self.epoch = 0
        self.pools = [[index for index, kind in enumerate(kinds) if kind is wanted] for wanted in (True, False)]

    def set_epoch(self, epoch: int) -> None:
        self.epoch = max(self.epoch, epoch)  # after a resume, the loader that skips batches counts from 0 again

    def __iter__(self) -> Iterator[int]:
        batches = self.num_samples // self.batch_size
        # One endless stream cut into epochs, so that an epoch's order depends on its number alone.
        prompts = islice(self._alternate(), self.epoch * batches * self.batch_size, None)
        for _ in range(batches):
            batch = [index for index in islice(prompts, self.batch_size) for _ in range(self.mini_repeat_count)]
            yield from batch * self.repeat_count

    def _alternate(self) -> Iterator[int]:
        generator = torch.Generator().manual_seed(self.seed)
        for pair in zip(*(self._cycle(pool, generator) for pool in self.pools), strict=True):
            yield from pair

    def _cycle(self, pool: list[int], generator: torch.Generator) -> Iterator[int]:
        while True:
            order = torch.randperm(len(pool), generator=generator).tolist() if self.shuffle else range(len(pool))
            yield from (pool[index] for index in order)


class SetSamplerEpoch(TrainerCallback):
    """accelerate's `set_epoch` does not reach a sampler that is both sharded and skipping batches."""

    def on_epoch_begin(self, args: Any, state: TrainerState, control: Any, **kwargs: Any) -> None:
        sampler = kwargs["train_dataloader"]
        while sampler is not None and not isinstance(sampler, RepeatSampler):
            inner = getattr(sampler, "batch_sampler", None)
            sampler = getattr(sampler, "sampler", None) if inner is None else inner
        if sampler is not None:
            sampler.set_epoch(int(state.epoch or 0))
