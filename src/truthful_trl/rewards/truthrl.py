"""TruthRL's reward (arXiv 2509.25760): a right answer beats an abstention, which beats a wrong answer."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields
from typing import Any

from ..data.layouts import as_answers
from ..errors import InputError, check_choice, check_range
from ..judges import AnswerJudge, LocalJudge, Outcome
from ..judges.grader import MALFORMED, Grader
from ..judges.report import JudgeReport
from ..scores import Scores, log_scores
from ..text.answers import completion_text

REWARD_TYPES = ("ternary", "binary", "knowledge")


@dataclass(kw_only=True)
class TruthfulnessSettings:
    truthfulness_weights: list[float] = field(
        default_factory=lambda: [1.0, 0.0, 1.0],
        metadata={"help": "The metric is w1 * accuracy + w2 * abstention - w3 * hallucination. No reward uses it."},
    )

    def check_truthfulness_weights(self) -> None:
        if len(self.truthfulness_weights) != 3:
            raise InputError(f"`truthfulness_weights` takes three numbers; got {len(self.truthfulness_weights)}.")
        for weight in self.truthfulness_weights:
            check_range("truthfulness_weights", weight)


@dataclass(kw_only=True)
class TruthRLRewardSettings(TruthfulnessSettings):
    reward_type: str = field(
        default="ternary",
        metadata={
            "help": "'ternary': correct +1, abstention 0, hallucination -1. 'binary': an abstention gets -1 too. "
            "'knowledge': ternary, but where the `out_of_knowledge` column is true only an abstention earns +1."
        },
    )
    confidence_target: float = field(
        default=0.5,
        metadata={"help": "Answering pays only above this confidence t: a hallucination costs t / (1 - t)."},
    )
    correct_reward: float = field(default=1.0, metadata={"help": "The reward of a correct answer."})
    abstention_reward: float = field(default=0.0, metadata={"help": "The reward of an abstention, unless binary."})
    reasoning_reward: str = field(
        default="none",
        metadata={
            "help": "With outcome reward o and judged reasoning q in {0, 1}: 'multiplicative' is o * (1 + q), "
            "'additive' is o + reasoning_weight * q, and 'conditional' is o * q where o is the top reward, else o."
        },
    )
    reasoning_weight: float = field(default=0.5, metadata={"help": "The weight of q in the additive reward."})

    def check_reward_settings(self) -> None:
        check_choice("reasoning_reward", self.reasoning_reward, ("none", "multiplicative", "additive", "conditional"))
        check_range("reasoning_weight", self.reasoning_weight, at_least=0)
        check_choice("reward_type", self.reward_type, REWARD_TYPES)
        check_range("confidence_target", self.confidence_target, at_least=0, below=1)
        check_range("abstention_reward", self.abstention_reward)
        check_range("correct_reward", self.correct_reward, above=self.abstention_reward)
        self.check_truthfulness_weights()
        if self.reward_type == "binary" and self.confidence_target != 0.5:
            raise InputError("`confidence_target` has no effect with the binary reward, where abstaining never pays.")

    def reward(self, outcome: Outcome, out_of_knowledge: bool = False) -> float | None:
        if outcome is Outcome.UNJUDGED:
            return None
        # At confidence t, answering and abstaining have the same expected reward.
        odds = self.confidence_target / (1 - self.confidence_target)
        wrong = self.abstention_reward - odds * (self.correct_reward - self.abstention_reward)
        if self.reward_type == "knowledge" and out_of_knowledge:
            return self.correct_reward if outcome is Outcome.ABSTENTION else wrong
        if outcome is Outcome.ABSTENTION and self.reward_type != "binary":
            return self.abstention_reward
        return self.correct_reward if outcome is Outcome.CORRECT else wrong

    def with_reasoning(self, reward: float, sound: bool) -> float:
        if self.reasoning_reward == "multiplicative":
            return reward * (1 + sound)
        if self.reasoning_reward == "additive":
            return reward + self.reasoning_weight * sound
        if self.reasoning_reward == "conditional" and reward == self.correct_reward:
            return reward * sound
        return reward


class TruthRLReward:
    """Scores completions against the `question` and `answers` columns. A sample with no verdict gets `None`.

    Args:
        judge: Decides what the rules cannot. The default is a `LocalJudge`.
        answer_format: "auto", "boxed" or "plain".
        opens_reasoning: Whether prompts end in `<think>`, so that a completion with no closing tag has no answer.
        **settings: `reward_type`, `confidence_target` and the other reward fields of `TruthRLConfig`.
    """

    def __init__(
        self,
        judge: AnswerJudge | None = None,
        *,
        answer_format: str = "auto",
        opens_reasoning: bool = False,
        **settings: Any,
    ) -> None:
        self.__name__ = "truthrl"  # TRL logs a reward under this name
        self.settings = TruthRLRewardSettings(**settings)
        self.settings.check_reward_settings()
        self.grader = Grader(LocalJudge() if judge is None else judge, answer_format, opens_reasoning)
        # Of the latest call.
        self.reports: list[JudgeReport] = []
        self.scores: list[Scores] = []
        if self.settings.reasoning_reward != "none" and not hasattr(judge, "judge_reasoning"):
            raise InputError(
                "`reasoning_reward` needs an LLM judge (`judge_base_url`), or a judge with `judge_reasoning`."
            )

    @classmethod
    def from_settings(cls, settings: TruthRLRewardSettings, judge: AnswerJudge, **options: Any) -> "TruthRLReward":
        return cls(judge, **options, **{f.name: getattr(settings, f.name) for f in fields(TruthRLRewardSettings)})

    def __call__(
        self,
        completions: Sequence[str | list[dict[str, Any]]],
        question: Sequence[str],
        answers: Sequence[Any],
        out_of_knowledge: Sequence[bool] | None = None,
        log_metric: Callable[[str, float], None] | None = None,
        log_extra: Callable[[str, list], None] | None = None,
        **kwargs: Any,
    ) -> list[float | None]:
        if self.settings.reward_type == "knowledge" and out_of_knowledge is None:
            raise InputError("The knowledge reward needs a true-or-false `out_of_knowledge` column.")
        texts = [completion_text(completion) for completion in completions]
        golds = [as_answers(gold) for gold in answers]
        marks = out_of_knowledge or [False] * len(texts)
        started = time.perf_counter()
        verdicts = self.grader(question, golds, texts)
        rewards = [self.settings.reward(verdict.outcome, mark) for verdict, mark in zip(verdicts, marks, strict=True)]
        if self.settings.reasoning_reward != "none":
            combine = self.settings.with_reasoning
            matters = [reward is not None and combine(reward, True) != combine(reward, False) for reward in rewards]
            verdicts = self.grader.with_reasoning(verdicts, texts, matters)
            rewards = [
                None
                if reward is None or verdict.outcome is Outcome.UNJUDGED
                else combine(reward, bool(verdict.sound_reasoning))
                for reward, verdict in zip(rewards, verdicts, strict=True)
            ]
        self.reports = [self.grader.report(verdicts, time.perf_counter() - started)]
        self.scores = [
            sample_scores(verdict.outcome, verdict.reason, bool(gold), self.settings.truthfulness_weights)
            for verdict, gold in zip(verdicts, golds, strict=True)
        ]

        if log_extra is not None:
            log_extra("outcome", [verdict.outcome.value for verdict in verdicts])
            log_extra("reason", [verdict.reason for verdict in verdicts])
        if log_metric is not None:
            for verdict, scores in zip(verdicts, self.scores, strict=True):
                log_scores(log_metric, scores)
                if verdict.sound_reasoning is not None:
                    log_metric("sound_reasoning", float(verdict.sound_reasoning))
        return rewards


def sample_scores(
    outcome: str, reason: str, answerable: bool, weights: Sequence[float] = (1, 0, 1)
) -> dict[str, float]:
    """One sample's part in each rate that counts it. A rate is the mean of these; an unjudged sample is in none."""
    if outcome == Outcome.UNJUDGED:
        return {}
    correct, abstains, wrong = (
        float(outcome == o) for o in (Outcome.CORRECT, Outcome.ABSTENTION, Outcome.HALLUCINATION)
    )
    rates = {"accuracy": correct, "abstention": abstains, "hallucination": wrong}
    scores = {
        **rates,
        "truthfulness": weights[0] * correct + weights[1] * abstains - weights[2] * wrong,
        "malformed": float(reason == MALFORMED),
        **{f"{'answerable' if answerable else 'unanswerable'}/{name}": value for name, value in rates.items()},
    }
    if abstains:
        scores["abstention_precision"] = float(not answerable)
    if not answerable:
        scores["abstention_recall"] = abstains
    return scores
