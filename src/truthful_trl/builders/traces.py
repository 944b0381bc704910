"""A teacher's attempts at span detection, for a cold start."""

import logging
from collections import Counter

from accelerate import PartialState
from accelerate.utils import gather_object
from datasets import Dataset

from ..errors import JudgeError
from ..evaluation.judging import judging_batches
from ..judges import Failure, LLMClient
from ..judges.server.request import Request

logger = logging.getLogger(__name__)


def teacher_traces(rows: Dataset, client: LLMClient, max_failure_share: float) -> list[str | None]:
    """The teacher's answer to each row's prompt. It is not shown the gold spans."""
    client.check(Request("", "How many days has a week?"))
    requests = [_request(prompt) for prompt in rows["prompt"]]
    replies = []
    for part in judging_batches(len(rows), 128, "Teacher's traces"):
        with PartialState().split_between_processes(requests[part]) as own:
            replies += gather_object(client(own))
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
