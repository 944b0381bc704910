"""FaithRL: GRPO that rewards each reasoning step for being supported, and resamples from the first that is not."""

import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from ..data.prompts import context_text
from ..judges import AnswerJudge, Failure, Verifier
from ..judges.chains import Label, Step
from ..rewards.faithrl import Credit, FaithRLReward
from ..rollouts.record import Rollout
from .faithrl_config import FaithRLConfig
from .multi_round import MultiRoundTrainer


class FaithRLTrainer(MultiRoundTrainer):
    """`GRPOTrainer` with FaithRL's sentence rewards and truncated resampling.

    It takes `GRPOTrainer`'s arguments, with these differences:

    Args:
        model: May also name a PEFT adapter, in which training then continues.
        reward_funcs: Optional; each is added to the reward of every token.
        args: A `FaithRLConfig`.
        train_dataset: Has the columns `question`, `context` and `answers`, or a known public layout.
        judge, verifier: An `AnswerJudge` and a `Verifier` to use in place of those that the config names.
    """

    config_class = FaithRLConfig
    main_rates = ("accuracy", "supported_sentences", "chain_sentences")
    _name = "FaithRL"
    _tag_names = ["trl", "grpo", "truthful_trl", "faithrl"]
    _paper = {
        "title": "Stop Rewarding Hallucinated Steps: Faithfulness-Aware Step-Level Reinforcement Learning for Small "
        "Reasoning Models",
        "id": "2602.05897",
        "citation": textwrap.dedent("""\
            @article{nie2026faithrl,
                title        = {{Stop Rewarding Hallucinated Steps: Faithfulness-Aware Step-Level Reinforcement
                                 Learning for Small Reasoning Models}},
                author       = {Shuo Nie and others},
                year         = 2026,
                eprint       = {arXiv:2602.05897},
            }"""),
    }

    def __init__(
        self, *args: Any, judge: AnswerJudge | None = None, verifier: Verifier | None = None, **kwargs: Any
    ) -> None:
        self.judge, self.verifier = judge, verifier
        super().__init__(*args, **kwargs)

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
            device=args.device,
        )
        return [self._reward]

    def _judges_early(self) -> bool:
        return super()._judges_early() and self._reward.embedder is None  # a local model

    @property
    def _takes_several_rounds(self) -> bool:
        return self.model.training and self.args.uses("truncated_resampling")

    def _roll_out(self, rows: list[dict[str, Any]], starts: list[Rollout]) -> list[Rollout]:
        """With resampling, the rollouts are laid out as original, resample, original, resample."""
        budget = self.max_completion_length
        self._cuts: list[int] = []
        if not self._takes_several_rounds:
            return self._generator.extend(starts, [budget] * len(starts))
        rows, originals = rows[::2], self._generator.extend(starts[::2], [budget] * (len(starts) // 2))
        chains = self._reward.chains.steps(
            [row["question"] for row in rows],
            list(map(context_text, rows)),
            [self._decoder.text(original.ids) for original in originals],
        )
        self._cuts = list(map(self._where_to_cut, originals, chains))
        prefixes = [original.prefix(cut) for original, cut in zip(originals, self._cuts, strict=True)]
        self._begin_last_round()
        resamples = self._generator.extend(prefixes, [budget - cut for cut in self._cuts])
        return [rollout for pair in zip(originals, resamples, strict=True) for rollout in pair]

    def _where_to_cut(self, original: Rollout, steps: list[Step] | Failure) -> int:
        """Before the first unsupported sentence. 0 asks for a fresh rollout."""
        labels = [] if isinstance(steps, Failure) else [step.label for step in steps]
        if isinstance(steps, Failure) or Label.UNSUPPORTED not in labels or labels[0] is Label.UNSUPPORTED:
            return 0
        first = labels.index(Label.UNSUPPORTED)
        cut = self._decoder.align(original.ids).first_token_from(steps[first].sentence.start)
        if cut == len(original):  # the sentence lies inside the last token
            return 0
        self._log_metric("resample/cut_sentence", first + 1)
        self._log_metric("resample/cut_position", cut / len(original))
        return cut

    def _generate_and_score_completions(self, inputs: list[dict[str, Any]]) -> dict[str, Any]:
        batch = super()._generate_and_score_completions(inputs)
        credits = self._reward.credits
        if self.args.uses("sentence_rewards"):
            self._replace_advantages(batch, self._faithrl_advantages(batch, credits))
        elif self.args.algorithm == "fspo":
            signs = {Label.SUPPORTED: 1.0, Label.UNSUPPORTED: -1.0, Label.NO_FACT: 0.0}
            verdicts = self._per_token(batch, [[signs[s.label] for s in c.steps] if c else [] for c in credits])
            outcome = batch["advantages"][:, None]
            self._replace_advantages(batch, torch.where(outcome * verdicts < 0, -outcome, outcome))
        return batch

    def _faithrl_advantages(self, batch: dict[str, Any], credits: list[Credit | None]) -> torch.Tensor:
        weight = self.reward_weights[0].item()
        rewards = [
            weight * np.array([*credit.step_rewards, credit.answer] if credit else [0.0])[numbers] + other
            for credit, numbers, other in zip(credits, self._step_numbers, self._other_rewards(), strict=True)
        ]
        advantages = self._standardized(batch, rewards)
        # In a poor group 0 is above the mean, and a policy would learn to pad its reasoning.
        is_filler = self._per_token(batch, [[s.label is Label.NO_FACT for s in c.steps] if c else [] for c in credits])
        return torch.where(is_filler > 0, advantages.clamp(max=0), advantages)

    def _steps_of_tokens(self, rollout: Rollout, credit: Credit | None) -> np.ndarray:
        """Each token's step, or -1 outside the steps. Spaces between steps go with the one before."""
        numbers = np.full(len(rollout), -1)
        if credit and credit.steps:
            aligned = self._decoder.align(rollout.ids)
            text, starts = self._decoder.text(rollout.ids), [step.sentence.start for step in credit.steps[1:]]
            for number, (step, following) in enumerate(zip(credit.steps, [*starts, 0], strict=True)):
                end = following if text[step.sentence.end : following].isspace() else step.sentence.end
                numbers[aligned.first_token_from(step.sentence.start) : aligned.first_token_from(end)] = number
        return numbers

    def _per_token(self, batch: dict[str, Any], step_values: Sequence[Sequence[float]]) -> torch.Tensor:
        """A value for each step, spread over its tokens as `(rows, tokens)`, with 0 elsewhere."""
        spread = torch.zeros(batch["completion_ids"].shape)
        for row, (values, numbers) in enumerate(zip(step_values, self._step_numbers, strict=True)):
            spread[row, : len(numbers)] = torch.tensor([*map(float, values), 0.0])[numbers]
        return spread.to(batch["completion_ids"].device)

    def _calculate_rewards(self, *args: Any, **kwargs: Any) -> torch.Tensor:
        rewards = super()._calculate_rewards(*args, **kwargs)
        self._step_numbers = list(map(self._steps_of_tokens, self._rollouts, self._reward.credits))
        pairs = self._local(rewards[:, 0]).view(-1, 2).tolist() if self._cuts else []
        for cut, (original, resample) in zip(self._cuts, pairs, strict=True):
            self._log_metric("resample/cut", float(cut > 0))
            if cut and not np.isnan(original + resample):
                self._log_metric("resample/better", float(resample > original))
                self._log_metric("resample/worse", float(resample < original))
        return rewards
