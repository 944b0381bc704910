"""A served judge's preference for new replies over the current assistant's, for `compare` and `report`."""

from collections.abc import Sequence

from ..evaluation.jobs import Ranks, check_verified, work_through
from ..judges.preference import LLMPreferenceJudge, Rivals
from ..judges.protocols import Failure
from ..judges.settings import JudgeSettings

_BATCH = 64  # small enough for a server's deadline


def preferences(settings: JudgeSettings, pairs: Sequence[Rivals]) -> list[float | None]:
    """`None` where the judge gave no verdict."""
    judge = LLMPreferenceJudge(settings.build_client())

    def compared(numbers: list[int]) -> list[float | Failure]:
        return judge([pairs[number] for number in numbers])

    found = work_through(range(len(pairs)), compared, _BATCH, Ranks(), None, "Comparing")
    check_verified(found, settings.judge_max_failure_share, "pairs of replies", role="judge")
    return [None if isinstance(value, Failure) else value for value in found]
