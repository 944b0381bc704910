"""The table of the arms for replies, from the simplest to the most complex."""

from typing import NamedTuple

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


class Arm(NamedTuple):
    stage: str | None = None  # that trains its model
    chooses_from: str | None = None  # the arm whose model it verifies the replies of
    serving: str | None = "1 reply"  # a yardstick cannot be served

    @property
    def is_a_model(self) -> bool:
        return self.serving is not None and self.chooses_from is None


REPLY_ARMS = {
    PROMPTED: Arm(),
    FILTERED: Arm(chooses_from=PROMPTED, serving="1 reply, verified"),
    BEST_OF_N: Arm(chooses_from=PROMPTED, serving="{n} replies, verified"),
    SFT: Arm(WARM_START),
    RFT: Arm(RFT),
    DPO: Arm(DPO),
    RL: Arm(RL),
    SFT_BEST_OF_N: Arm(WARM_START, chooses_from=SFT, serving="{n} replies, verified"),
    PASTED: Arm(serving=None),
    LOGGED: Arm(serving=None),
    REFERENCE: Arm(serving=None),
}
