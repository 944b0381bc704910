"""FaithRL: GRPO that rewards each reasoning step for being supported, and resamples from the first that is not."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch

from ...data.records import Record
from ...data.transcripts import Transcript
from ...generation.prefix_sharing.caches import PrefixCache
from ...generation.rollouts import Rollout
from ...judges.protocols import Failure, Label, Step
from ...training.advantages import ScoredBatch
from ...training.reward import Grades
from ...training.trainer import TruthfulTrainer, paper
from ...training.trl_seams import empty_rollouts, log_metric, rollout_generator
from .config import FaithRLConfig
from .ledger import SupportLedger
from .reward import Credit, FaithRLReward

_SIGNS = {Label.SUPPORTED: 1.0, Label.UNSUPPORTED: -1.0, Label.NO_FACT: 0.0}


class FaithRLTrainer(TruthfulTrainer):
    """
    GRPO with FaithRL's reward for each reasoning step, and resampling from the first unsupported one.

    Args:
        model (`str`, [`~transformers.PreTrainedModel`] or [`~peft.PeftModel`]):
            The policy, or its Hub id or folder. If that holds an adapter, training continues in it.
        reward_funcs (`RewardFunc` or `list[RewardFunc]`, *optional*):
            Added to the reward of every token. They get every column of the data.
        args ([`FaithRLConfig`], *optional*):
            The settings. A plain [`~trl.GRPOConfig`] gets the method's defaults.
        train_dataset, eval_dataset ([`~datasets.Dataset`] or [`~datasets.IterableDataset`]):
            Rows with `question`, `context` and `answers`, or a known public layout.
        judge (`AnswerJudge`, *optional*):
            Decides whether answers are right, in place of the judge that `args` names.
        verifier (`Verifier`, *optional*):
            Checks sentences against the context, in place of the verifier that `args` names.

    The other arguments are [`~trl.GRPOTrainer`]'s. It refuses `tools`, `rollout_func` and `environment_factory`.
    """

    config_class = FaithRLConfig
    roles = ("judge", "verifier")
    main_rates = ("accuracy", "supported_sentences", "chain_sentences")
    _name = "FaithRL"
    _tag_names = ["trl", "grpo", "truthful_trl", "faithrl"]
    _paper = paper(
        "Stop Rewarding Hallucinated Steps: Faithfulness-Aware Step-Level Reinforcement Learning for Small "
        "Reasoning Models",
        "2602.05897",
        "nie2026faithrl",
        "Shuo Nie",
    )

    def _build_rewards(self, args: FaithRLConfig, rows: Any, opens_reasoning: bool) -> list[Any]:
        self.judge = args.build_judge(args.device, self.judge)
        if args.needs_verifier:
            self.verifier = args.build_verifier(args.device, self.verifier)
        self._reward = FaithRLReward.from_settings(
            args,
            self.judge,
            self.verifier,
            verifier_threshold=args.verifier_threshold,
            answer_format=args.answer_format,
            opens_reasoning=opens_reasoning,
            abstention_text=args.abstention_text,
            device=args.device,
        )
        return [self._reward]

    def _judges_early(self) -> bool:
        return super()._judges_early() and self._reward.embedder is None  # a local model

    def roll_out(self, rows: list[Record]) -> list[Rollout]:
        """With resampling, the rollouts are laid out as original, resample, original, resample."""
        budget = self.max_completion_length
        starts = empty_rollouts(self, [row["prompt"] for row in rows])
        if not self._resamples:
            return rollout_generator(self).extend(starts, [budget] * len(starts))
        cache = PrefixCache()
        generator = rollout_generator(self, cache)
        rows = rows[::2]
        originals = generator.extend(starts[::2], [budget] * (len(starts) // 2))
        self._ledger = SupportLedger(self.verifier)  # so that grading does not verify these sentences again
        transcripts = [Transcript.of(self.decoder.text(original.ids)) for original in originals]
        chains = self._reward.chains.steps(rows, transcripts, self._ledger)
        cuts = list(map(self._where_to_cut, originals, chains))
        cache.expects_more = False
        resamples = generator.extend(list(map(Rollout.prefix, originals, cuts)), [budget - cut for cut in cuts])
        return [rollout for pair in zip(originals, resamples, strict=True) for rollout in pair]

    def grade(self, rows: list[Record], transcripts: list[Transcript]) -> Grades:
        ledger = self._ledger if self._resamples else None
        return self._reward.grade(rows, transcripts, verify_answers=not self.model.training, ledger=ledger)

    @property
    def _resamples(self) -> bool:
        return self.model.training and self.args.uses("truncated_resampling")

    def _where_to_cut(self, original: Rollout, steps: list[Step] | Failure) -> int:
        """Before the first unsupported sentence. 0 asks for a fresh rollout."""
        if isinstance(steps, Failure):
            return 0
        labels = [step.label for step in steps]
        if Label.UNSUPPORTED not in labels or labels[0] is Label.UNSUPPORTED:
            return 0
        first = labels.index(Label.UNSUPPORTED)
        cut = self.decoder.align(original.ids).first_token_from(steps[first].sentence.start)
        if cut == len(original):  # the sentence lies inside the last token
            return 0
        log_metric(self, "resample/cut_sentence", first + 1)
        log_metric(self, "resample/cut_position", cut / len(original))
        return cut

    def assign_advantages(self, batch: ScoredBatch) -> torch.Tensor:
        if self._resamples:
            self.log_means(_resample_outcomes(batch))
        outcome = super().assign_advantages(batch)
        credits = batch.grades.credits
        if not (self.args.uses("sentence_rewards") or self.args.algorithm == "fspo"):
            return outcome
        step_numbers = list(map(self._steps_of_tokens, batch.rollouts, credits))
        if self.args.algorithm == "fspo":
            signs = _signs_of_tokens(credits, step_numbers, batch.tensors["completion_ids"].shape).to(outcome.device)
            outcome = outcome[:, None]
            return torch.where(outcome * signs < 0, -outcome, outcome)
        users_rewards = batch.local((batch.rewards[:, 1:].cpu() * batch.weights[1:].cpu()).nansum(dim=1).tolist())
        rewards = [
            batch.weights[0].item() * np.array([*credit.step_rewards, credit.answer] if credit else [0.0])[numbers]
            + other
            for credit, numbers, other in zip(credits, step_numbers, users_rewards, strict=True)
        ]
        return batch.standardized(rewards, self.scale_rewards)

    def _steps_of_tokens(self, rollout: Rollout, credit: Credit | None) -> np.ndarray:
        return self.decoder.sentence_of_each(rollout.ids, [step.sentence for step in credit.steps] if credit else [])


def _signs_of_tokens(
    credits: Sequence[Credit | None], step_numbers: list[np.ndarray], shape: torch.Size
) -> torch.Tensor:
    """`(rows, tokens)`: 1 in a supported step, -1 in an unsupported one, and 0 elsewhere."""
    signs = torch.zeros(shape)
    for row, (credit, numbers) in enumerate(zip(credits, step_numbers, strict=True)):
        of_steps = [_SIGNS[step.label] for step in credit.steps] if credit else []
        signs[row, : len(numbers)] = torch.tensor([*of_steps, 0.0])[numbers]
    return signs


def _resample_outcomes(batch: ScoredBatch) -> Iterator[tuple[str, float]]:
    pairs = batch.local(batch.rewards[:, 0]).view(-1, 2).tolist()
    for rollout, (original, resample) in zip(batch.rollouts[1::2], pairs, strict=True):
        was_cut = not all(rollout.loss_mask)
        yield "resample/cut", was_cut
        if was_cut and not np.isnan(original + resample):
            yield "resample/better", resample > original
            yield "resample/worse", resample < original
