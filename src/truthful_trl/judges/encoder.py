"""A token classifier as a span detector, with LettuceDetect's inputs: the source first, and the response second."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby, zip_longest
from typing import Any

import torch
from transformers import AutoModelForTokenClassification, PreTrainedConfig

from ..core.errors import InputError
from ..generation.models import adapter_base, loading, one_at_a_time, token_window
from ..text.evidence import EvidenceIndex
from ..text.normalize import without_surrogates
from ..text.sentences import split_sentences
from ..text.spans import Span
from .local_model import LocalModel, in_batches

LABELS = ("supported", "hallucinated")
MAX_LENGTH = 4096  # as LettuceDetect was trained
_EVIDENCE_PER_SENTENCE = 5
# The input format of LettuceDetect's English checkpoints, which were trained on RAGTruth's prompts.
_ASKED = (
    "Briefly answer the following question:\n{question}\n"
    "Bear in mind that your response should be strictly based on the following {count} passages:\n{passages}\n"
    "In case the passages do not contain the necessary information to answer the question, "
    'please reply with: "Unable to answer based on given passages."\noutput:'
)
_UNASKED = "Summarize the following text:\n{passages}\noutput:"


def is_encoder(name: str) -> bool:
    with loading(name):
        config, _ = PreTrainedConfig.get_config_dict(adapter_base(name) or name)
    return any(kind.endswith("ForTokenClassification") for kind in config.get("architectures") or ())


@dataclass(frozen=True)
class Window:
    """One input of the model."""

    inputs: dict[str, list[int]]
    places: list[Span | None]  # each token's characters in the response, or `None` if it is no part of that


def windows(tokenizer: Any, row: Mapping[str, Any], max_length: int, is_ours: bool = True) -> Iterator[Window]:
    """A response of over half the room goes in parts. A context that does not fit gives its closest sentences."""
    response = without_surrogates(row["response"])
    question = without_surrogates(row.get("question") or "")
    context = row.get("context") or []
    passages = [without_surrogates(text) for text in ([context] if isinstance(context, str) else context)]
    index = None
    source_of = _source if is_ours else _lettucedetect_source

    def encode(*texts: Any, **options: Any) -> Any:
        return tokenizer(*texts, split_special_tokens=True, verbose=False, **options)

    def size(text: str) -> int:
        return len(encode(text, add_special_tokens=False)["input_ids"])

    whole = source_of(question, passages)
    asked = source_of(question[:max_length], [""])
    whole_size = size(whole) if len(whole) < 32 * max_length else max_length
    offsets = encode(response, add_special_tokens=False, return_offsets_mapping=True)["offset_mapping"]
    room = max_length - tokenizer.num_special_tokens_to_add(pair=True)
    for start, end in _parts(response, [first for first, _ in offsets], max(room // 2, room - whole_size)):
        part = response[start:end]
        source = whole
        if whole_size + size(part) > room:
            index = index or EvidenceIndex("\n\n".join(passages))
            closest = _closest(index, part, room - size(part) - size(asked), size)
            source = source_of(question[:max_length], [closest])
        encoded = encode(source, part, truncation="only_first", max_length=max_length, return_offsets_mapping=True)
        places = [
            Span(start + first, start + last) if sequence == 1 else None
            for sequence, (first, last) in zip(encoded.sequence_ids(), encoded.pop("offset_mapping"), strict=True)
        ]
        yield Window(dict(encoded), places)


def _source(question: str, passages: Sequence[str]) -> str:
    lines = [question, *_numbered(passages)] if question else passages
    text = "\n".join(filter(None, lines)).rstrip()
    return text if text.endswith("output:") else f"{text}\noutput:"


def _lettucedetect_source(question: str, passages: Sequence[str]) -> str:
    if len(passages) == 1 and passages[0].rstrip().endswith("output:"):  # their data holds whole prompts
        return passages[0]
    template = _ASKED if question else _UNASKED
    return template.format(question=question, count=len(passages), passages="\n".join(_numbered(passages)))


def _numbered(passages: Sequence[str]) -> list[str]:
    return [
        text if text.startswith("passage 1:") else f"passage {number}: {text}"
        for number, text in enumerate(passages, start=1)
    ]


def _parts(response: str, token_starts: list[int], limit: int) -> Iterator[Span]:
    """Each has at most `limit` tokens, and ends with a sentence if it can."""
    sentence_starts = [sentence.start for sentence in split_sentences(response)]
    start = 0
    while len(token_starts) > limit:
        latest = max(token_starts[limit], start + 1)
        end = max((place for place in sentence_starts if start < place <= latest), default=latest)
        yield Span(start, end)
        start = end
        token_starts = [place for place in token_starts if place >= end]
    yield Span(start, len(response))


def _closest(index: EvidenceIndex, response: str, room: int, size: Any) -> str:
    """Every sentence gets its best evidence before any gets its second best."""
    ranked = [index.ranked(sentence.text, _EVIDENCE_PER_SENTENCE) for sentence in split_sentences(response)]
    chosen: list[int] = []
    for candidate in dict.fromkeys(one for rank in zip_longest(*ranked) for one in rank if one is not None):
        if (cost := size(index.sentences[candidate])) <= room or not chosen:
            chosen.append(candidate)
            room -= cost
    return index.text(chosen)


def spans_of(response: str, places: Sequence[Span | None], marks: Sequence[bool]) -> list[Span]:
    """Each run of marked tokens, without the spaces at its ends."""
    tokens = [(place, mark) for place, mark in zip(places, marks, strict=False) if place]
    spans = []
    for is_marked, group in groupby(tokens, key=lambda token: token[1]):
        run = [place for place, _ in group]
        text = response[run[0].start : run[-1].end]
        if is_marked and text.strip():
            start = run[-1].end - len(text.lstrip())
            spans.append(Span(start, start + len(text.strip())))
    return spans


class SpanEncoder(LocalModel):
    def _load(self) -> tuple[Any, Any]:
        model = self._whole_model(AutoModelForTokenClassification)
        if model.config.num_labels != len(LABELS):
            raise InputError(
                f"{self.name!r} is no detector of hallucinated spans: it has {model.config.num_labels} labels, not 2."
            )
        return self._tokenizer(padding_side="right"), model

    @one_at_a_time
    @torch.no_grad()
    def __call__(self, rows: Sequence[Mapping[str, Any]]) -> list[list[Span]]:
        tokenizer, model = self.load()
        length = min(token_window(tokenizer, model.config), MAX_LENGTH)
        is_ours = tuple(model.config.id2label.values()) == LABELS  # as `train encoder` names them
        parts = [(n, window) for n, row in enumerate(rows) for window in windows(tokenizer, row, length, is_ours)]
        size = 1 if model.device.type == "cpu" else self.batch_size  # where a batch of long inputs gains nothing
        marks = in_batches(self._marks, [window for _, window in parts], lambda window: len(window.places), size)
        found: list[list[Span]] = [[] for _ in rows]
        for (number, window), token_marks in zip(parts, marks, strict=True):
            found[number] += spans_of(rows[number]["response"], window.places, token_marks)
        return found

    def _marks(self, batch: list[Window]) -> list[list[bool]]:
        tokenizer, model = self.load()
        inputs = tokenizer.pad([window.inputs for window in batch], return_tensors="pt").to(model.device)
        return model(**inputs).logits.argmax(dim=-1).bool().tolist()
