"""The detector's prompt, and its warm start's targets: the gold spans, or a teacher's traces."""

import logging
from collections import Counter
from typing import Any

from accelerate import PartialState
from accelerate.utils import gather_object
from datasets import Dataset

from ...core.errors import JudgeError
from ...data.records import Record
from ...data.schemas import SPANS, DataFormat
from ...data.spans import gold_spans
from ...data.targets import Targets, WarmStart
from ...data.wording import context_text
from ...evaluation.jobs import judging_batches
from ...judges.detector import DetectorSettings, evidence_text
from ...judges.protocols import Failure
from ...judges.server.client import LLMClient
from ...judges.server.request import Request
from ...text.checklist import write_checklist
from ...text.quotes import read_detection, write_quotes

logger = logging.getLogger(__name__)


def _gold_lines(row: Record) -> list[str]:
    quotes = [row["response"][span["start"] : span["end"]] for span in row["spans"]]
    return [f"spans: {quotes or 'none (clean)'}"]


DATA = DataFormat(SPANS, DetectorSettings.style, "spans", ("with spans", "clean"), _gold_lines)


def _targets(rows: Dataset, args: Any) -> tuple[Targets, str]:
    if args.teacher_base_url is not None:
        traces = teacher_traces(rows, args.build_teacher_client(), args.judge_max_failure_share)
    elif "trace" in rows.column_names:
        traces = list(rows["trace"])
    else:
        return [_gold_answer(row, args.answer_format) for row in rows], "spans"
    kept = [
        trace if _is_good(trace, row, args.min_trace_f1) else None for row, trace in zip(rows, traces, strict=True)
    ]
    logger.warning(f"{len(kept) - kept.count(None)} of {len(rows)} traces reach an F1 of {args.min_trace_f1:g}.")
    return kept, f"a trace with an F1 of {args.min_trace_f1:g} or more"


def _gold_answer(row: Record, answer_format: str) -> str:
    gold = gold_spans(row["response"], row["spans"])
    if answer_format == "checklist":
        return write_checklist(row["response"], evidence_text(row, context_text(row)), gold)
    return write_quotes(row["response"], gold)


def _is_good(trace: str | None, row: Record, min_f1: float) -> bool:
    """Whether the trace parses, and finds enough of the gold spans."""
    detection = read_detection(trace or "", row["response"])
    return detection.spans is not None and detection.f1(gold_spans(row["response"], row["spans"])) >= min_f1


def teacher_traces(rows: Dataset, client: LLMClient, max_failure_share: float) -> list[str | None]:
    """The teacher's answer to each row's prompt. It is not shown the gold spans."""
    client.check(Request("", "How many days has a week?"))
    requests = [_request(prompt) for prompt in rows["prompt"]]
    replies = []
    for part in judging_batches(len(rows), 128, "Teacher's traces"):
        with PartialState().split_between_processes(requests[part]) as of_this_rank:
            replies += gather_object(client(of_this_rank))
    if causes := Counter(reply.cause for reply in replies if isinstance(reply, Failure)):
        message = (
            f"The teacher ({client.description}) failed on {causes.total()} of {len(rows)} rows. "
            f"The commonest cause: {causes.most_common(1)[0][0]}."
        )
        if causes.total() > max_failure_share * len(rows):
            raise JudgeError(message)
        logger.warning(message)
    return [None if isinstance(reply, Failure) else reply["text"] for reply in replies]


def _request(prompt: str | list[dict[str, str]]) -> Request:
    messages = [{"role": "user", "content": prompt}] if isinstance(prompt, str) else prompt
    system = "\n\n".join(message["content"] for message in messages if message["role"] == "system")
    user = "\n\n".join(message["content"] for message in messages if message["role"] != "system")
    return Request(system, user, keeps_reasoning=True)


WARM_START = WarmStart(_targets, ("teacher_base_url", "balance_classes"))
