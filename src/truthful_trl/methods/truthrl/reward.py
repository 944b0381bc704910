"""TruthRL's reward (arXiv 2509.25760): a right answer beats an abstention, which beats a wrong answer."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from statistics import fmean
from typing import Any

from ...core.errors import InputError
from ...core.scores import Scores
from ...core.settings import FromSettings, check_range, setting
from ...data.records import Record
from ...data.transcripts import Transcript
from ...evaluation.short_answers import TruthfulnessSettings, sample_scores
from ...judges import AnswerJudge, Outcome
from ...judges.grading import Verdict
from ...text.normalize import normalize
from ...training.reward import AnswerReward, Grades, unless_a_result_is_lacking, verdict_notes, with_gold_lists


@dataclass(kw_only=True)
class TruthRLRewardSettings(TruthfulnessSettings):
    reward_type: str = setting(
        "ternary",
        "'ternary': correct +1, abstention 0, hallucination -1. 'binary': an abstention gets -1 too. "
        "'knowledge': ternary, but where the `out_of_knowledge` column is true only an abstention earns +1. "
        "'boundary': ternary, but an abstention gets -1 if another sample of its question is right.",
        choices=("ternary", "binary", "knowledge", "boundary"),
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

    def check_marks(self, rows: Iterable[Record]) -> None:
        if self.reward_type == "knowledge" and not all("out_of_knowledge" in row for row in rows):
            raise InputError("The knowledge reward needs a true-or-false `out_of_knowledge` column.")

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


class TruthRLReward(AnswerReward, FromSettings):
    """Scores completions against the `question` and `answers` columns. A sample with no verdict gets `None`.

    Args:
        judge: Decides what the rules cannot. The default is a `LocalJudge`.
        answer_format: "auto", "boxed" or "plain".
        opens_reasoning: Whether prompts end in `<think>`, so that a completion with no closing tag has no answer.
        abstention_text: Your wording of a refusal.
        **settings: `reward_type`, `confidence_target` and the other reward fields of `TruthRLConfig`.
    """

    __name__ = "truthrl"  # TRL logs a reward under this name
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
        self.settings = TruthRLRewardSettings(**settings)
        wording: dict[str, Any] = {"answer_format": answer_format, "abstention_text": abstention_text}
        super().__init__(judge, opens_reasoning=opens_reasoning, **wording)
        if self.settings.reasoning_reward != "none" and not hasattr(judge, "judge_reasoning"):
            raise InputError(
                "`reasoning_reward` needs an LLM judge (`judge_base_url`), or a judge with `judge_reasoning`."
            )

    def grade(self, rows: Sequence[Record], transcripts: Sequence[Transcript]) -> Grades:
        settings = self.settings
        rows = with_gold_lists(rows)
        settings.check_marks(rows)
        judged = self.grader(rows, transcripts)
        marks = [bool(row.get("out_of_knowledge")) for row in rows]
        groups = [str((row.get("prompt") or row["question"], row["answers"])) for row in rows]
        outcomes = unless_a_result_is_lacking([v.outcome for v in judged.verdicts], transcripts, Outcome.UNJUDGED)
        if settings.reward_type == "boundary":
            outcomes = _within_reach(outcomes, groups)
        rewards = list(map(settings.reward, outcomes, marks))
        if settings.reasoning_reward != "none":
            combine = settings.with_reasoning
            matters = [reward is not None and combine(reward, True) != combine(reward, False) for reward in rewards]
            judged = self.grader.with_reasoning(judged, transcripts, matters)
            rewards = [
                None if reward is None or v.outcome is Outcome.UNJUDGED else combine(reward, bool(v.sound_reasoning))
                for reward, v in zip(rewards, judged.verdicts, strict=True)
            ]
        if settings.abstention_baseline == "majority":
            rewards = _following_majority(rewards, judged.verdicts, groups)
        scores = list(map(self._scores, rows, judged.verdicts))
        return Grades(rewards, scores, judged.reports, notes=verdict_notes(judged.verdicts))

    def _scores(self, row: Record, verdict: Verdict) -> Scores:
        scores = sample_scores(
            verdict.outcome, verdict.reason, bool(row["answers"]), self.settings.truthfulness_weights
        )
        if verdict.sound_reasoning is None:
            return scores
        return scores | {"sound_reasoning": float(verdict.sound_reasoning)}


def _within_reach(outcomes: Sequence[Outcome], groups: Sequence[Hashable]) -> list[Outcome]:
    """BAPO's rule (arXiv 2601.11037): declining pays only if no sample found the answer."""
    pairs = list(zip(outcomes, groups, strict=True))
    solved = {group for outcome, group in pairs if outcome is Outcome.CORRECT}
    return [
        Outcome.HALLUCINATION if outcome is Outcome.ABSTENTION and group in solved else outcome
        for outcome, group in pairs
    ]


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
