"""The settings of `SOPOTrainer`."""

from dataclasses import dataclass

from ...core.errors import InputError
from ...core.settings import documented, setting
from ...judges.settings import JUDGE_ONLY_FLAGS, TeacherSettings
from ...training.config import TruthfulConfig
from .reward import SOPORewardSettings


@documented
@dataclass
class SOPOConfig(SOPORewardSettings, TeacherSettings, TruthfulConfig):
    """The settings of [`SOPOTrainer`]: those of [`~trl.GRPOConfig`], and those in docs/settings.md."""

    method = "sopo"
    main_metric = "span_f1"
    unused_flags = f"{JUDGE_ONLY_FLAGS} judge_cache judge_cache_dir"

    algorithm: str = setting(
        "sopo",
        "'sopo'; 'grpo', one turn with no hints; or 'capo', which is GRPO with smaller advantages on "
        "responses that have no gold span.",
        choices=("sopo", "grpo", "capo"),
    )
    hint_probability: float = setting(0.6, "The chance that a trajectory may get hints.", at_least=0, at_most=1)
    hint_threshold: float = setting(0.6, "A turn with a lower F1 gets a hint.", at_least=0, at_most=1)
    max_turns: int = setting(6, "The most turns that the student takes.", at_least=1)
    leak_retries: int = setting(
        1, "Further requests after a hint that quotes a gold span, before a rule-made one.", at_least=0, at_most=2
    )
    reward_center: float = setting(0.5, "Only the reward above this shrinks with turns.")
    reward_scale: float = setting(10.0, "Multiplies the centred reward.", above=0)
    turn_decay: float = setting(
        0.2, "The share of a good reward that each further turn loses. 0 turns scaling off.", at_least=0, at_most=1
    )
    min_turn_factor: float = setting(
        0.1, "The least share of a good reward that `turn_decay` leaves.", at_least=0, at_most=1
    )
    capo_factor: float = setting(0.5, "CAPO's factor for responses with no gold span.", at_least=0, at_most=1)
    clean_weight: float = setting(
        1.0,
        "Multiplies the advantages of responses with no gold span. Lower it for a weak detector, which otherwise "
        "earns most by finding nothing.",
        at_least=0,
    )
    balance_classes: bool = setting(
        False, "Fill each generation batch with clean and hallucinated responses in equal numbers."
    )

    def __post_init__(self) -> None:
        if self.judge_base_url is not None or self.judge_model is not None:
            raise InputError("SOPO has no judge. For hints from a server, set `teacher_base_url` and `teacher_model`.")
        super().__post_init__()
        self.check_multi_round_settings(replaces_advantages=self.algorithm == "sopo")

    @property
    def gives_hints(self) -> bool:
        return self.algorithm == "sopo" and self.max_turns > 1 and self.hint_probability > 0

    def scaled_reward(self, reward: float, turns: int) -> float:
        """A good result counts for less the more turns it took. A poor one is not scaled."""
        centred = self.reward_scale * (reward - self.reward_center)
        return centred * max(1 - self.turn_decay * (turns - 1), self.min_turn_factor) if centred > 0 else centred
