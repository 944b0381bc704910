"""The local judge's two small encoders: one marks the sentences that a reply must convey, and one matches texts."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, chain, pairwise
from typing import Any, NamedTuple

import torch
from peft import LoraConfig, inject_adapter_in_model
from peft.tuners.lora import LoraLayer
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from ...data.conversation import Turn
from .protocol import Role

Ids = list[int]

# In tokens.
_QUESTION, _EARLIER_TURN, _SENTENCE, _WINDOW = 64, 24, 128, 320
_EARLIER_TURNS = 2
_BATCH = 16  # sentences


def _ids(tokenizer: Any, text: str, limit: int) -> Ids:
    """A longer text loses its middle, since a request stands before or after what is pasted with it."""
    text = text.encode(errors="replace").decode()  # tokenizers refuse lone surrogates
    ids = tokenizer(text, add_special_tokens=False, split_special_tokens=True, verbose=False)["input_ids"]
    if len(ids) > limit:
        return ids[: limit // 2] + ids[-limit // 2 :]
    return ids or [tokenizer.unk_token_id]


def _add_adapter(encoder: Any, layers: range) -> None:
    config = LoraConfig(r=16, lora_alpha=32, target_modules=["query", "key", "value", "dense"])
    config.layers_to_transform = list(layers)
    inject_adapter_in_model(config, encoder)


class Window(NamedTuple):
    query: Ids
    sentences: list[Ids]


def windows(tokenizer: Any, turns: Sequence[Turn], question: str, sentences: Sequence[str]) -> Iterator[Window]:
    """The sources in parts of about equal length, each after the question and the turns just before it."""
    query = []
    for turn in turns[-_EARLIER_TURNS:]:
        query += [*_ids(tokenizer, turn.text, _EARLIER_TURN), tokenizer.sep_token_id]
    query = [tokenizer.cls_token_id, *query, *_ids(tokenizer, question, _QUESTION), tokenizer.sep_token_id]
    encoded = [_ids(tokenizer, sentence, _SENTENCE) for sentence in sentences]
    total = sum(map(len, encoded))
    even_share = total / (total // _WINDOW + 1)
    part: list[Ids] = []
    for ids in encoded:
        used = sum(map(len, part))
        if used >= even_share or used + len(ids) > _WINDOW + _QUESTION:
            yield Window(query, part)
            part = []
        part.append(ids)
    if part:
        yield Window(query, part)


class Finder(nn.Module):
    """A search ranker that was taught to score each sentence of a passage, in the light of its neighbours."""

    def __init__(self, tokenizer: Any, ranker: Any) -> None:
        super().__init__()
        self.separator, self.ranker = tokenizer.sep_token_id, ranker
        depth = ranker.config.num_hidden_layers
        _add_adapter(ranker, range(depth // 3, depth))
        self.head = nn.Linear(2 * ranker.config.hidden_size, 1)
        nn.init.zeros_(self.head.weight)
        nn.init.constant_(self.head.bias, -1.0)

    def forward(self, window: Window) -> Tensor:
        """Each sentence's logit of being a key point."""
        hidden, score = self._read(window)
        ends = accumulate(map(len, window.sentences), initial=len(window.query))
        means = torch.stack([hidden[start:end].mean(dim=0) for start, end in pairwise(ends)])
        logits = self.head(torch.cat([means, hidden[0].expand_as(means)], dim=1))[:, 0]
        return logits + score / 4  # so that training starts from the ranker's own score

    def pretrained_score(self, window: Window) -> Tensor:
        """What the ranker made of the whole window before it was taught."""
        adapters = [layer for layer in self.ranker.modules() if isinstance(layer, LoraLayer)]
        try:
            for adapter in adapters:
                adapter.enable_adapters(False)
            return self._read(window)[1]
        finally:
            for adapter in adapters:
                adapter.enable_adapters(True)

    def _read(self, window: Window) -> tuple[Tensor, Tensor]:
        device = self.head.weight.device
        ids = torch.tensor([[*window.query, *chain(*window.sentences), self.separator]], device=device)
        is_source = torch.arange(ids.size(1), device=device)[None] >= len(window.query)
        output = self.ranker.bert(ids, token_type_ids=is_source.long())
        return output.last_hidden_state[0], self.ranker.classifier(output.pooler_output)[0]


class Encoded(NamedTuple):
    tokens: Tensor  # (tokens, size), each of length 1
    weights: Tensor  # of the tokens, which add up to 1
    mean: Tensor


class Matcher(nn.Module):
    """A sentence embedder that was taught when a sentence conveys another, and what kind of sentence it is."""

    def __init__(self, tokenizer: Any, embedder: Any) -> None:
        super().__init__()
        self.tokenizer, self.embedder = tokenizer, embedder
        size = embedder.config.hidden_size
        _add_adapter(embedder, range(embedder.config.num_hidden_layers))
        self.weight_head, self.match_head = nn.Linear(size, 1), nn.Linear(3, 1)
        self.role_head, self.request_head = nn.Linear(size, len(Role)), nn.Linear(size, 1)
        nn.init.zeros_(self.weight_head.weight)
        nn.init.constant_(self.match_head.weight, 6.0)
        nn.init.constant_(self.match_head.bias, -11.0)

    def encode(self, texts: Sequence[str]) -> list[Encoded]:
        tokenizer, device = self.tokenizer, self.match_head.weight.device
        ids = {text: _ids(tokenizer, text, _SENTENCE) for text in texts}
        by_length = sorted(ids, key=lambda text: len(ids[text]))
        encoded = {}
        for start in range(0, len(by_length), _BATCH):
            batch = by_length[start : start + _BATCH]
            rows = [torch.tensor([tokenizer.cls_token_id, *ids[text], tokenizer.sep_token_id]) for text in batch]
            padded = pad_sequence(rows, batch_first=True, padding_value=tokenizer.pad_token_id).to(device)
            states = self.embedder(padded, attention_mask=padded != tokenizer.pad_token_id).last_hidden_state
            for text, row, hidden in zip(batch, rows, states, strict=True):
                words = hidden[1 : len(row) - 1]
                weights = self.weight_head(words)[:, 0].softmax(dim=0)
                encoded[text] = Encoded(nn.functional.normalize(words), weights, hidden[: len(row)].mean(dim=0))
        return [encoded[text] for text in texts]

    def matches(self, points: Sequence[Encoded], sentences: Sequence[Encoded]) -> Tensor:
        """`(points, sentences)` logits that the sentence conveys the point."""
        features = [_cosines(points, sentences), recalls(points, sentences), recalls(sentences, points).T]
        return self.match_head(torch.stack(features, dim=2))[:, :, 0]

    def roles(self, sentences: Sequence[Encoded]) -> Tensor:
        return self.role_head(_means(sentences))

    def requests(self, turns: Sequence[Encoded]) -> Tensor:
        return self.request_head(_means(turns))[:, 0]


def _means(texts: Sequence[Encoded]) -> Tensor:
    return torch.stack([text.mean for text in texts])


def _cosines(first: Sequence[Encoded], second: Sequence[Encoded]) -> Tensor:
    return nn.functional.normalize(_means(first)) @ nn.functional.normalize(_means(second)).T


def closest_tokens(wanted: Sequence[Encoded], found: Sequence[Encoded]) -> Tensor:
    """For every token of `wanted`, its greatest cosine with a token of each text of `found`."""
    tokens = torch.cat([text.tokens for text in wanted])
    return torch.stack([(tokens @ text.tokens.T).amax(dim=1) for text in found], dim=1)


def recalls(wanted: Sequence[Encoded], found: Sequence[Encoded]) -> Tensor:
    """`(wanted, found)`: how much of each text's tokens each other text has."""
    weights = torch.block_diag(*(text.weights[None] for text in wanted))
    return weights @ closest_tokens(wanted, found)
