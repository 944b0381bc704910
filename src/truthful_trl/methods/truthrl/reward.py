"""TruthRL's reward (arXiv 2509.25760): a right answer beats an abstention, which beats a wrong answer."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from itertools import chain
from statistics import fmean
from typing import Any

from ...core.errors import InputError
from ...core.scores import Scores, log_scores
from ...core.settings import FromSettings, check_range, setting
from ...data.layouts import as_answers
from ...evaluation.short_answers import TruthfulnessSettings, sample_scores
from ...judges import AnswerJudge, LocalJudge, Outcome
from ...judges.grading import AnswerGrader, Verdict, rows_of
from ...judges.report import JudgeReport
from ...text.normalize import normalize
from ...text.reasoning import completion_texts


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
    abstention_baseline: str = setting(
        "samples",
        "What an abstention must beat: its group's 'samples', as in the paper, or their 'majority' answer, which "
        "stands for the greedy one and keeps the model from declining what it knows.",
        choices=("samples", "majority"),
    )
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
        if self.abstention_baseline == "majority" and self.reward_type != "ternary":
            raise InputError("`abstention_baseline='majority'` needs the ternary reward.")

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
        if self.settings.abstention_baseline == "majority":
            prompts = kwargs.get("prompts") or question
            rewards = _following_majority(rewards, verdicts, list(map(str, zip(prompts, golds, strict=True))))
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


def _following_majority(
    rewards: Sequence[float | None], verdicts: Sequence[Verdict], groups: Sequence[Hashable]
) -> list[float | None]:
    """Shift each abstention's reward by how much worse its group's answers are than the commonest of them.

    Rollouts are sampled, but the model is used greedily. Without the shift, abstaining wins on any question that the
    model would get right and its samples often do not.
    """
    answers: dict[Hashable, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for reward, verdict, group in zip(rewards, verdicts, groups, strict=True):
        if reward is not None and verdict.outcome is not Outcome.ABSTENTION:
            answers[group][normalize(verdict.attempt.prediction) if verdict.attempt else ""].append(reward)
    shifts = {}
    for group, by_answer in answers.items():
        most = max(map(len, by_answer.values()))
        commonest = [same for same in by_answer.values() if len(same) == most]
        shifts[group] = fmean(chain(*by_answer.values())) - fmean(chain(*commonest))
    return [
        reward + shifts.get(group, 0.0) if reward is not None and verdict.outcome is Outcome.ABSTENTION else reward
        for reward, verdict, group in zip(rewards, verdicts, groups, strict=True)
    ]
