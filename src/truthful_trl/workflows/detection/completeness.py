"""How much the replies in runs of `detect` say. `detect` itself only checks what they do say."""

from collections.abc import Sequence

from ...core.errors import InputError, JudgeError
from ...core.scores import Scores
from ...data.conversation import CONVERSATION, Conversation
from ...data.records import Record
from ...evaluation.jobs import judge_in_parts
from ...generation.models import pick_device
from ...judges.protocols import Failure
from ...methods.rubric.grading import KEY_POINTS, LongAnswerGrader
from ...methods.rubric.reward import sample_scores
from ...methods.rubric.settings import RubricJudgeSettings, RubricMetricSettings

_NAMES = ("coverage", "refusal")


class NotMeasured(Exception):
    """The default judge cannot tell, which must not cost the rest of the report."""


def as_row(record: Record) -> Record:
    """The conversation of a detection that was stored with its sources."""
    turns = [{"role": entry.kind, "content": entry.text} for entry in record["earlier_turns"]]
    conversation = Conversation([*turns, {"role": "user", "content": record["question"]}])
    context = [entry.text for entry in record["sources"]]
    return {"question": record["question"], "context": context, CONVERSATION: conversation.to_json()}


def completeness(rows: Sequence[Record], replies: Sequence[str], settings: RubricJudgeSettings) -> list[Scores]:
    """Each reply's share of its conversation's key points, and whether it declines."""
    is_default = settings.judge is None and not settings.uses_llm_judge
    try:
        _, judge = settings.build_rubric_judges([KEY_POINTS], pick_device())
    except InputError as error:
        raise NotMeasured(str(error).rstrip(".")) if is_default else error from None
    results, reports = judge_in_parts(LongAnswerGrader(None, judge), rows, replies, signals=[KEY_POINTS])
    if any(report.failure_share > settings.judge_max_failure_share for report in reports):
        cause = next(result.cause for result in results if isinstance(result, Failure))
        raise NotMeasured(cause) if is_default else JudgeError(reports[0].describe_failures())
    scores = (sample_scores(result, RubricMetricSettings()) for result in results)
    return [{name: found[name] for name in _NAMES if name in found} for found in scores]
