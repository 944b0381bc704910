"""The arms of each task, from the simplest to the most complex."""

from typing import NamedTuple

from ...core.registry import method_spec, method_specs
from ..train import DPO, SFT

PROMPTED = "prompted"
FILTERED = "filtered"
BEST_OF_N = "best_of_n"
SFT_BEST_OF_N = "sft_best_of_n"
WARM_START = "warm_start"
RFT = "rft"
RL = "rl"
PASTED = "pasted"
LOGGED = "logged"
REFERENCE = "reference"
SFT_THRESHOLD = "sft_threshold"


class Arm(NamedTuple):
    stages: tuple[str, ...] = ()  # that train its model, in order
    origin: str | None = None  # the arm whose outputs it filters or chooses from
    serving: str | None = "1 reply"  # a yardstick cannot be served
    has_threshold: bool = False

    @property
    def is_a_model(self) -> bool:
        return self.serving is not None and self.origin is None


REPLY_ARMS = {
    PROMPTED: Arm(),
    FILTERED: Arm(origin=PROMPTED, serving="1 reply, verified"),
    BEST_OF_N: Arm(origin=PROMPTED, serving="{n} replies, verified"),
    SFT: Arm((WARM_START,)),
    RFT: Arm((WARM_START, RFT)),
    DPO: Arm((WARM_START, DPO)),
    RL: Arm((WARM_START, RL)),
    SFT_BEST_OF_N: Arm((WARM_START,), origin=SFT, serving="{n} replies, verified"),
    PASTED: Arm(serving=None),
    LOGGED: Arm(serving=None),
    REFERENCE: Arm(serving=None),
}


def answer_arms() -> dict[str, Arm]:
    arms = {PROMPTED: Arm(), SFT: Arm((SFT,)), SFT_THRESHOLD: Arm((SFT,), origin=SFT, has_threshold=True)}
    for method in compared_methods():
        stages = SFT, warm_start_of(method), method
        if method_spec(method).confidence == "stated":  # which is of no use without a threshold
            arms[method] = Arm(stages, has_threshold=True)
        else:
            arms[method] = Arm(stages)
            arms[f"{method}_threshold"] = Arm(stages, origin=method, has_threshold=True)
    return arms


def compared_methods() -> list[str]:
    return [name for name, spec in method_specs().items() if spec.comparison]


def warm_start_of(method: str) -> str:
    return f"{method}_warm_start"
