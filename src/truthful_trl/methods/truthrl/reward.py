"""TruthRL's reward (arXiv 2509.25760): a right answer beats an abstention, which beats a wrong answer."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from ...data.layouts import as_answers
from ...errors import InputError
from ...judges import AnswerJudge, LocalJudge, Outcome
from ...judges.grading import MALFORMED, AnswerGrader, rows_of
from ...judges.report import JudgeReport
from ...scores import Scores, log_scores
from ...settings import FromSettings, Settings, check_range, setting
from ...text.reasoning import completion_texts


@dataclass(kw_only=True)
class TruthfulnessSettings(Settings):
    truthfulness_weights: list[float] = field(
        default_factory=lambda: [1.0, 0.0, 1.0],
        metadata={"help": "The metric is w1 * accuracy + w2 * abstention - w3 * hallucination. No reward uses it."},
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if len(self.truthfulness_weights) != 3:
            raise InputError(f"`truthfulness_weights` takes three numbers; got {len(self.truthfulness_weights)}.")
        for weight in self.truthfulness_weights:
            check_range("truthfulness_weights", weight)


@dataclass(kw_only=True)
class TruthRLRewardSettings(TruthfulnessSettings):
    reward_type: str = setting(
        "ternary",
        "'ternary': correct +1, abstention 0, hallucination -1. 'binary': an abstention gets -1 too. "
        "'knowledge': ternary, but where the `out_of_knowledge` column is true only an abstention earns +1.",
        choices=("ternary", "binary", "knowledge"),
    )
    confidence_target: float = setting(
        0.5, "Answering pays only above this confidence t: a hallucination costs t / (1 - t).", at_least=0, below=1
    )
    correct_reward: float = setting(1.0, "The reward of a correct answer.")
    abstention_reward: float = setting(0.0, "The reward of an abstention, unless binary.")
    reasoning_reward: str = setting(
        "none",
        "With outcome reward o and judged reasoning q in {0, 1}: 'multiplicative' is o * (1 + q), "
        "'additive' is o + reasoning_weight * q, and 'conditional' is o * q where o is the top reward, else o.",
        choices=("none", "multiplicative", "additive", "conditional"),
    )
    reasoning_weight: float = setting(0.5, "The weight of q in the additive reward.", at_least=0)

    def __post_init__(self) -> None:
        super().__post_init__()
        check_range("correct_reward", self.correct_reward, above=self.abstention_reward)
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


class TruthRLReward(FromSettings):
    """Scores completions against the `question` and `answers` columns. A sample with no verdict gets `None`.

    Args:
        judge: Decides what the rules cannot. The default is a `LocalJudge`.
        answer_format: "auto", "boxed" or "plain".
        opens_reasoning: Whether prompts end in `<think>`, so that a completion with no closing tag has no answer.
        abstention_text: Your wording of a refusal.
        **settings: `reward_type`, `confidence_target` and the other reward fields of `TruthRLConfig`.
    """

    settings_class = TruthRLRewardSettings

    def __init__(
        self,
        judge: AnswerJudge | None = None,
        *,
        answer_format: str = "auto",
        opens_reasoning: bool = False,
        abstention_text: str | None = None,
        **settings: Any,
    ) -> None:
        self.__name__ = "truthrl"  # TRL logs a reward under this name
        self.settings = TruthRLRewardSettings(**settings)
        self.grader = AnswerGrader(
            LocalJudge() if judge is None else judge, answer_format, opens_reasoning, abstention_text
        )
        # Of the latest call.
        self.reports: list[JudgeReport] = []
        self.scores: list[Scores] = []
        if self.settings.reasoning_reward != "none" and not hasattr(judge, "judge_reasoning"):
            raise InputError(
                "`reasoning_reward` needs an LLM judge (`judge_base_url`), or a judge with `judge_reasoning`."
            )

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
        texts = completion_texts(completions, kwargs.pop("sampled_turns", None))
        golds = [as_answers(gold) for gold in answers]
        marks = out_of_knowledge or [False] * len(texts)
        verdicts = self.grader(question, golds, texts, rows_of(kwargs, len(texts)))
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
        self.reports = self.grader.reports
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
