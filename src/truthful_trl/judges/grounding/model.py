"""The network with its pinned base model and its shipped weights."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import torch
from safetensors.torch import load_file
from transformers import AutoModelForSequenceClassification

from ...core.errors import InputError
from ...core.progress import when_slow
from ...generation.models import one_at_a_time, pick_device
from ...generation.prefix_sharing.attention import without_cudnn_attention
from ..local_model import LocalModel
from .claims import Source, claim_windows
from .int8 import has_int8
from .network import Logits, Network
from .tokens import Kind, Tokens, Window, as_tokens, batches, spans_of

BASE_MODEL = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"
WEIGHTS = Path(__file__).with_name("weights.safetensors")
MANIFEST = Path(__file__).with_name("manifest.json")
REASONING_WEIGHTS = Path(__file__).with_name("reasoning.safetensors")
_CALIBRATION = Path(__file__).with_name("calibration.json")
_TOKENS_ON_A_GPU = 8192  # in a batch


class Read(NamedTuple):
    """A span that was judged."""

    kind: Kind
    number: int
    logits: Logits


@cache
def manifest() -> Mapping[str, Any]:
    return json.loads(MANIFEST.read_text(encoding="utf-8"))


def typical_tokens(tokenizer: Any) -> Tokens:
    """Made-up text of several kinds. With less of it, a channel that rarely peaks would be rounded badly."""
    text = json.loads(_CALIBRATION.read_text(encoding="utf-8"))
    windows = claim_windows(Source(tokenizer, text["sources"]), text["question"], text["reply"])
    return as_tokens(tokenizer, [windows])


@dataclass(eq=False)
class GroundingModel(LocalModel):
    may_round: bool = True
    reads_reasoning: bool = False  # with weights that were trained further, on the steps of reasoning models

    def untrained(self) -> tuple[Any, Network]:
        base = self._whole_model(AutoModelForSequenceClassification)
        if (base.config.model_type, base.config.hidden_size, base.config.num_hidden_layers) != ("deberta-v2", 768, 12):
            raise InputError(f"{self.name!r} is no copy of {BASE_MODEL}. For another NLI model, use `NLIVerifier`.")
        return self._tokenizer(), Network(base)

    def _load(self) -> tuple[Any, Any]:
        tokenizer, network = self.untrained()
        network.trained.load_state_dict(load_file(REASONING_WEIGHTS if self.reads_reasoning else WEIGHTS))
        network = network.merged()
        if self.may_round and has_int8(torch.device(self.device or pick_device())):
            network = network.in_int8(typical_tokens(tokenizer))
        return tokenizer, network

    @property
    def tokenizer(self) -> Any:
        return self.load()[0]

    def read(self, groups: Sequence[Sequence[Window]], shows_progress: bool = False) -> list[list[Read]]:
        """For each group of windows, such as one reply's, what was found in them."""
        tables = iter(self._tables(list(chain(*groups)), shows_progress))
        return [
            [
                Read(span.kind, span.number, Logits.of(row))
                for window in windows
                for span, row in zip(spans_of(window), next(tables), strict=True)
                if span.number is not None
            ]
            for windows in groups
        ]

    @one_at_a_time
    def _tables(self, windows: Sequence[Window], shows_progress: bool) -> list[torch.Tensor]:
        tokenizer, network = self.load()

        @torch.no_grad()
        def tables_of(rows: list[list[int]]) -> dict[int, torch.Tensor]:
            tokens = as_tokens(tokenizer, ([windows[number] for number in row] for row in rows))
            table, _ = network(tokens.to(network.device))
            numbers = [number for row in rows for number in row]
            counts = [len(spans_of(windows[number])) for number in numbers]
            return dict(zip(numbers, table.float().cpu().split(counts), strict=True))

        if network.device.type == "cpu":  # alone, a window is always rounded in the same way
            planned = [[[number]] for number in range(len(windows))]
            results = _on_each_core(tables_of, planned)
        else:
            planned = list(batches(windows, _TOKENS_ON_A_GPU))
            results = map(tables_of, planned)
        tables: dict[int, torch.Tensor] = {}
        with without_cudnn_attention():
            for found in when_slow(results, "Verifying", len(planned), "parts") if shows_progress else results:
                tables |= found
        return [tables[number] for number in range(len(windows))]


def _on_each_core(work: Callable[[Any], Any], jobs: Sequence[Any]) -> Iterator[Any]:
    """A window is too small to keep several cores busy, so each core takes its own."""
    cores = torch.get_num_threads()
    workers = min(cores, len(jobs))
    if workers <= 1:
        yield from map(work, jobs)
        return
    try:
        with ThreadPoolExecutor(workers, initializer=torch.set_num_threads, initargs=(cores // workers,)) as pool:
            yield from pool.map(work, jobs)
    finally:
        torch.set_num_threads(cores)  # or later threads would start with a worker's share
