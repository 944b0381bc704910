"""A served judge's preference for new replies over the current assistant's, for `compare` and `report`."""

from collections.abc import Iterable, Sequence

from ..data.records import Record
from ..evaluation.jobs import Ranks, check_verified, work_through
from ..judges.preference import LLMPreferenceJudge, Rivals
from ..judges.protocols import Failure
from ..judges.settings import JudgeSettings
from ..methods.rubric.key_points import asked_in

_BATCH = 64  # small enough for a server's deadline


def preferences(
    settings: JudgeSettings, rows: Iterable[Record], current: Sequence[str], new: Sequence[str]
) -> list[float | None]:
    """For each row's two replies. It is `None` where the judge gave no verdict."""
    pairs = [Rivals.of(asked_in(row), *replies) for row, *replies in zip(rows, current, new, strict=True)]
    judge = LLMPreferenceJudge(settings.build_client())

    def compared(numbers: list[int]) -> list[float | Failure]:
        return judge([pairs[number] for number in numbers])

    found = work_through(range(len(pairs)), compared, _BATCH, Ranks(), None, "Comparing")
    check_verified(found, settings.judge_max_failure_share, "pairs of replies", role="judge")
    return [None if isinstance(value, Failure) else value for value in found]
