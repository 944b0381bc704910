"""A trained span detector, for use on its own or as a verifier."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from itertools import accumulate
from pathlib import Path
from typing import Any

import torch
from rapidfuzz import fuzz

from ..core.errors import InputError
from ..core.registry import method_spec, method_specs
from ..core.settings import check_range
from ..data.wording import PromptStyle, context_text
from ..generation.greedy import GreedyModel, GreedySettings
from ..generation.models import pick_device
from ..generation.prompt_builder import PromptTooLong
from ..text.checklist import checklist
from ..text.quotes import FUZZY_THRESHOLD, QUOTES_KEY, Detection, read_detection
from ..text.spans import merged
from ..text.statements import states_no_fact
from .encoder import SpanEncoder, is_encoder
from .protocols import NO_FACT, Claims, Failure, Support
from .server.client import LLMClient
from .server.request import Request

logger = logging.getLogger(__name__)

_PROBE = {"context": "A week has seven days.", "response": "A week has nine days."}


_FIND_SPANS = (
    "Find the parts of the response that the context contradicts or does not support. With no context, find those "
    "that are false. You may reason first. End with JSON that quotes each part exactly, in order: "
    f'{{"{QUOTES_KEY}": ["..."]}}. If there are none, the list is empty.'
)
# A model that has had no warm start follows the end of a long prompt better than its system message.
_REMINDER = (
    "\n\nWhich claims of this response are not supported by the context? Check them one by one. Then end with JSON "
    f'that copies their words from the response, or has an empty list: {{"{QUOTES_KEY}": ["..."]}}'
)
_CHECK_SENTENCES = (
    "Find the sentences of the response that the context contradicts or does not support. The checklist has a line "
    "for each, with the words that the context lacks, and their share of the sentence. Copy each line, and add "
    '"supported" or "unsupported".'
)


def _response_to_check(row: Mapping[str, Any], context: str) -> str:
    parts = {"Context": context, "Question": row.get("question"), "Response": row["response"]}
    return "\n\n".join(f"{name}:\n{text}" for name, text in parts.items() if text)


def evidence_text(row: Mapping[str, Any], context: str) -> str:
    """A response may also use the words of its question."""
    return f"{context}\n{row.get('question') or ''}"


def _reminder(row: Mapping[str, Any], context: str) -> str:
    return _REMINDER


def _checklist_to_fill(row: Mapping[str, Any], context: str) -> str:
    lines = checklist(row["response"], evidence_text(row, context))
    return "\n".join(["\n\nChecklist:", *lines])


class DetectorSettings(GreedySettings):
    style = PromptStyle(
        instructions={"auto": _FIND_SPANS, "reasoned": _FIND_SPANS, "checklist": _CHECK_SENTENCES},
        request=_response_to_check,
        subject="response",
        appendices={"reasoned": _reminder, "checklist": _checklist_to_fill},
    )

    def is_own_method(self, method: str) -> bool:
        return method in method_specs() and method_spec(method).data_format.prompt is self.style


class SpanDetector:
    """Finds the parts of a response that its context does not support.

    Args:
        model: A Hub id or a folder, of a language model, its adapter or a token classifier; or an `LLMClient`.
        device: The default is the current accelerator, else the CPU.
        fuzzy_threshold: How alike, from 0 to 100, an inexact quote must be to the text that it is taken for.
        **settings: The prompt and generation flags of `evaluate`, such as `system_prompt` or `max_completion_length`.
    """

    needs_context = True  # as a verifier
    _encoder: SpanEncoder | None = None

    def __init__(
        self,
        model: str | Path | LLMClient,
        *,
        device: str | torch.device | None = None,
        fuzzy_threshold: float = FUZZY_THRESHOLD,
        **settings: Any,
    ) -> None:
        check_range("fuzzy_threshold", fuzzy_threshold, above=0, at_most=100)
        self.fuzzy_threshold = fuzzy_threshold
        self.settings = DetectorSettings(**settings)
        self.client = model if isinstance(model, LLMClient) else None
        self.settings.check_greedy_settings(None if self.client else str(model))
        if self.client is None and is_encoder(str(model)):
            self._encoder = SpanEncoder(str(model), device or pick_device(self.settings.use_cpu), batch_size=8)
        self._local = None if self.client or self._encoder else GreedyModel(str(model), self.settings, device)

    @property
    def description(self) -> str:
        local = self._local or self._encoder
        return f"SpanDetector: {self.client.description if self.client else local and local.name}"

    def detect(self, context: str | Sequence[str], response: str, question: str = "") -> Detection:
        return self.detect_all([{"context": context, "response": response, "question": question}])[0]

    def detect_all(self, rows: Iterable[Mapping[str, Any]]) -> list[Detection]:
        """Each row has `context`, `response` and optionally `question`."""
        rows = list(rows)
        for number, row in enumerate(rows, start=1):
            if "context" not in row or not isinstance(row.get("response"), str):
                raise InputError(f"Row {number} needs a `context`, and text as its `response`.")
        if self._encoder is not None:
            return [Detection(tuple(merged(spans))) for spans in self._encoder(rows)]
        completions: Sequence[str | Failure]
        if self.client is not None:
            replies = self.client([self._request(row) for row in rows])
            completions = [reply if isinstance(reply, Failure) else reply["text"] for reply in replies]
        else:
            completions = self._complete_locally(rows)
        return [self.read(completion, row["response"]) for row, completion in zip(rows, completions, strict=True)]

    def read(self, completion: str | Failure, response: str) -> Detection:
        if isinstance(completion, Failure):
            return Detection(None, error=completion.cause)
        return read_detection(completion, response, fuzzy_threshold=self.fuzzy_threshold)

    def _complete_locally(self, rows: Sequence[Mapping[str, Any]]) -> list[str | Failure]:
        """A row's own `prompt` is not used: in a log of responses, it is what the response answers."""
        assert self._local is not None
        prompts = []
        failures = {}
        cuts = 0
        for index, row in enumerate(rows):
            try:
                prompt, shown = self._local.prompts.build(row)
            except PromptTooLong:
                failures[index] = Failure("the response alone is over `max_prompt_length`")
            else:
                prompts.append(prompt)
                cuts += len(shown) < len(context_text(row))
        if cuts:
            logger.warning(
                f"{cuts} of {len(rows)} prompts lost context to fit in {self._local.prompts.budget} tokens."
            )
        completions = iter(self._local.complete(prompts))
        return [failures.get(index) or next(completions) for index in range(len(rows))]

    def _request(self, row: Mapping[str, Any]) -> Request:
        *system, user = self.settings.messages(row, context_text(row))
        return Request(system[0]["content"] if system else "", user["content"])

    def check(self) -> None:
        """Any language model loads as a detector, so it must first give one readable verdict."""
        if self.client is not None:
            fault = self.client.check(self._request(_PROBE), find_fault=self._fault_in_check)
        else:
            (detection,) = self.detect_all([_PROBE])
            fault = detection.error if detection.spans is None else None
        if fault:
            raise InputError(f"The verifier ({self.description}) does not work as a span detector: {fault}.")

    def _fault_in_check(self, replies: Sequence[Any]) -> str | None:
        (reply,) = replies
        detection = self.read(reply if isinstance(reply, Failure) else reply["text"], _PROBE["response"])
        return detection.error if detection.spans is None else None

    def __call__(self, batch: Sequence[Claims]) -> list[list[Support] | Failure]:
        """As a verifier: a sentence is supported unless a span touches it."""
        rows = [{"context": c.context, "question": c.question, "response": " ".join(c.sentences)} for c in batch]
        return list(map(_supports, batch, self.detect_all(rows)))


def _supports(claims: Claims, detection: Detection) -> list[Support] | Failure:
    if detection.spans is None:
        return Failure(str(detection.error))
    # A quote that cannot be found is still an objection, most likely to the sentence that is most like it.
    nearest = {
        max(claims.sentences, key=partial(fuzz.partial_ratio, quote), default="") for quote in detection.unmatched
    }
    starts = accumulate((len(sentence) + 1 for sentence in claims.sentences), initial=0)
    supports: list[Support] = []
    for start, sentence in zip(starts, claims.sentences, strict=False):
        is_marked = sentence in nearest or any(
            span.start < start + len(sentence) and start < span.end for span in detection.spans
        )
        if is_marked:
            supports.append(0.0)
        else:
            supports.append(NO_FACT if states_no_fact(sentence) else 1.0)
    return supports
