"""The settings of `SOPOTrainer`."""

from dataclasses import dataclass, field

from ..errors import InputError, check_choice, check_range
from ..judges.settings import TeacherSettings
from ..rewards.sopo import SOPORewardSettings
from .base_config import TruthfulConfig


@dataclass
class SOPOConfig(SOPORewardSettings, TeacherSettings, TruthfulConfig):
    """`GRPOConfig` with the prompt and teacher settings, and SOPO's hints. `max_completion_length` is for a turn."""

    method = "sopo"

    algorithm: str = field(
        default="sopo",
        metadata={
            "help": "'sopo'; 'grpo', one turn with no hints; or 'capo', which is GRPO with smaller advantages on "
            "responses that have no gold span."
        },
    )
    hint_probability: float = field(default=0.6, metadata={"help": "The chance that a trajectory may get hints."})
    hint_threshold: float = field(default=0.6, metadata={"help": "A turn with a lower F1 gets a hint."})
    max_turns: int = field(default=6, metadata={"help": "The most turns that the student takes."})
    leak_retries: int = field(
        default=1, metadata={"help": "Further requests after a hint that quotes a gold span, before a rule-made one."}
    )
    reward_center: float = field(default=0.5, metadata={"help": "Only the reward above this shrinks with turns."})
    reward_scale: float = field(default=10.0, metadata={"help": "Multiplies the centred reward."})
    turn_decay: float = field(
        default=0.2, metadata={"help": "The share of that reward lost with each further turn. 0 turns scaling off."}
    )
    min_turn_factor: float = field(default=0.1, metadata={"help": "The least share that is left."})
    capo_factor: float = field(default=0.5, metadata={"help": "CAPO's factor for responses with no gold span."})
    balance_classes: bool = field(
        default=False,
        metadata={"help": "Fill each generation batch with clean and hallucinated responses in equal numbers."},
    )

    @property
    def main_metric(self) -> str:
        return "span_f1"

    def __post_init__(self) -> None:
        self.check_reward_settings()
        check_choice("algorithm", self.algorithm, ("sopo", "grpo", "capo"))
        for name in ("hint_probability", "hint_threshold", "turn_decay", "min_turn_factor", "capo_factor"):
            check_range(name, getattr(self, name), at_least=0, at_most=1)
        check_range("max_turns", self.max_turns, at_least=1)
        check_range("leak_retries", self.leak_retries, at_least=0, at_most=2)
        check_range("reward_center", self.reward_center)
        check_range("reward_scale", self.reward_scale, above=0)
        if self.judge_base_url is not None or self.judge_model is not None:
            raise InputError("SOPO has no judge. For hints from a server, set `teacher_base_url` and `teacher_model`.")
        super().__post_init__()
        self.check_multi_round_settings(replaces_advantages=self.algorithm == "sopo")

    @property
    def gives_hints(self) -> bool:
        return self.algorithm == "sopo" and self.max_turns > 1 and self.hint_probability > 0

    def scaled_reward(self, reward: float, turns: int) -> float:
        """A good result counts for less the more turns it took. A poor one is not forgiven for them."""
        centred = self.reward_scale * (reward - self.reward_center)
        return centred * max(1 - self.turn_decay * (turns - 1), self.min_turn_factor) if centred > 0 else centred
