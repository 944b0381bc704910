"""DeBERTa-v3 over a reply's sentences, in one pass.

Each sentence is read beside its evidence, as the pretrained model read a hypothesis beside its premise. It also
attends to the question and the earlier sentences, and knows which of its words the source has anywhere. The upper
layers have a low-rank update.
"""

from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from transformers.models.deberta_v2.modeling_deberta_v2 import make_log_bucket_position

SUPPORTED, UNSUPPORTED, SMALL_TALK, REFUSAL = range(4)
# Where a token is found. In the source, add 1 if it follows the same token there.
NEW, IN_QUESTION, IN_SOURCE, IN_CLOSEST, _MATCHES = 0, 1, 2, 4, 6
_RANK, _ADAPTED_LAYERS = 24, 7
_OWN, _EARLIER, _QUESTION, _HIDDEN = range(4)  # what one token is to another that attends to it
# The pretrained model knows only a premise and a hypothesis, so other text starts out faint.
_FIRST_BIAS = (0.0, -2.0, -1.5, -1e4)


class Tokens(NamedTuple):
    """Windows, end to end: the question, then for each sentence [CLS] evidence [SEP] sentence [SEP]."""

    window: Tensor
    sentence: Tensor  # 0 in the question
    ids: Tensor
    offset: Tensor  # from 1 in the sentence itself, 0 in its evidence, and -1 at its [CLS]
    matches: Tensor


class _Update(nn.Module):
    """LoRA, kept apart from the layer that it updates, since DeBERTa's table of distances goes through that too."""

    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        self.down, self.up = nn.Linear(layer.in_features, _RANK, False), nn.Linear(_RANK, layer.out_features, False)
        nn.init.zeros_(self.up.weight)

    def forward(self, hidden: Tensor) -> Tensor:
        return self.up(self.down(hidden))


def _linears(layer: Any) -> dict[str, nn.Linear]:
    own = layer.attention.self
    attention = {"query": own.query_proj, "key": own.key_proj, "value": own.value_proj}
    return attention | {
        "mix": layer.attention.output.dense,
        "widen": layer.intermediate.dense,
        "narrow": layer.output.dense,
    }


class Trained(nn.Module):
    """What training changes, and the package ships."""

    def __init__(self, base: Any) -> None:
        super().__init__()
        size, layers = base.config.hidden_size, base.deberta.encoder.layer[-_ADAPTED_LAYERS:]
        self.updates = nn.ModuleList(
            nn.ModuleDict({name: _Update(linear) for name, linear in _linears(layer).items()}) for layer in layers
        )
        self.attention = nn.Parameter(torch.zeros(len(layers), base.config.num_attention_heads, _HIDDEN))
        self.matches = nn.Embedding.from_pretrained(torch.zeros(_MATCHES, size), freeze=False)
        self.token_head, self.sentence_head = nn.Linear(size, 1), nn.Linear(2 * size + 1, 4)
        self.match_head = nn.Linear(2 * _MATCHES, 4)
        for head in (self.token_head, self.sentence_head, self.match_head):
            nn.init.zeros_(head.weight)
            nn.init.zeros_(head.bias)


class Network(nn.Module):
    distance_query: Tensor  # each layer's projections of DeBERTa's table of distances
    distance_key: Tensor

    def __init__(self, base: Any) -> None:
        super().__init__()
        self.base, self.trained = base.requires_grad_(False), Trained(base)
        self.layers = list(base.deberta.encoder.layer)
        self.scale = (3 * self.layers[0].attention.self.attention_head_size) ** -0.5
        distances = base.deberta.encoder.get_rel_embedding()
        for name in ("query", "key"):
            projected = [self._heads(_linears(layer)[name](distances)) for layer in self.layers]
            self.register_buffer(f"distance_{name}", self.scale * torch.stack(projected), persistent=False)

    @property
    def device(self) -> torch.device:
        return self.base.device

    @torch.no_grad()
    def merged(self) -> "Network":
        """Faster, and no longer trainable."""
        updates: Any
        for layer, updates in zip(self.layers[-_ADAPTED_LAYERS:], self.trained.updates, strict=True):
            for name, linear in _linears(layer).items():
                linear.weight += updates[name].up.weight @ updates[name].down.weight
            updates.clear()
        return self

    def forward(self, tokens: Tokens) -> tuple[Tensor, Tensor]:
        """Each sentence's logits for the four verdicts, and each token's logit of being unsupported."""
        return self._verdicts(tokens, self.encode(tokens))

    def encode(self, tokens: Tokens) -> Tensor:
        (distances, roles), embeddings, trained = _layout(tokens), self.base.deberta.embeddings, self.trained
        hidden, buckets = embeddings.LayerNorm(embeddings.word_embeddings(tokens.ids)), self._buckets(distances)
        kinds = torch.stack([roles == role for role in range(_HIDDEN)]).to(hidden)
        first_bias = hidden.new_tensor(_FIRST_BIAS)[roles]
        for depth, layer in enumerate(self.layers):
            linears: dict[str, Any] = _linears(layer)
            bias, number = first_bias, depth - len(self.layers) + _ADAPTED_LAYERS
            if number == 0:
                hidden = hidden + trained.matches(tokens.matches) * (tokens.offset > 0)[:, None]
            if number >= 0:
                updates: Any = trained.updates[number]
                linears |= {name: _sum(linears[name], update) for name, update in updates.items()}
                bias = bias + torch.tensordot(trained.attention[number], kinds, 1)
            hidden = self._layer(depth, linears, hidden, *buckets, bias)
        return hidden

    def _verdicts(self, tokens: Tokens, hidden: Tensor) -> tuple[Tensor, Tensor]:
        starts, trained = tokens.offset < 0, self.trained
        inside = (tokens.window[starts, None] == tokens.window) & (tokens.sentence[starts, None] == tokens.sentence)
        inside &= tokens.offset > 0
        marks, pooled = trained.token_head(hidden)[:, 0], self.base.pooler(hidden[starts, None])
        worst = marks.masked_fill(~inside, -1e4).amax(dim=1, keepdim=True)
        shares = inside.to(hidden) / inside.sum(dim=1, keepdim=True)
        matches = nn.functional.one_hot(tokens.matches, _MATCHES).to(hidden)
        logits = trained.sentence_head(torch.cat([pooled, shares @ hidden, worst], dim=1))
        logits = logits + trained.match_head(
            torch.cat([2 * shares @ matches, (inside.to(hidden) @ matches).log1p() / 2], dim=1)
        )
        # Training starts from the pretrained model's own verdict.
        entails, *others = self.base.classifier(pooled).unbind(dim=1)
        doubt = torch.stack(others).logsumexp(dim=0) - entails
        return logits + torch.outer(doubt, logits.new_tensor([-0.2, 0.2, 0, 0])), marks

    def _layer(
        self, depth: int, linears: dict[str, Any], hidden: Tensor, used: slice, buckets: Tensor, bias: Tensor
    ) -> Tensor:
        query, keys, values = (self._heads(linears[name](hidden)) for name in ("query", "key", "value"))
        layer, buckets = self.layers[depth], buckets.expand(len(query), -1, -1)
        of_queries = (query @ self.distance_key[depth, :, used].mT).gather(2, buckets)
        of_keys = (self.distance_query[depth, :, used] @ keys.mT).gather(1, buckets)
        (mixed,) = nn.functional.scaled_dot_product_attention(
            query[None], keys[None], values[None], (of_queries + of_keys + bias)[None], scale=self.scale
        )
        hidden = layer.attention.output.LayerNorm(linears["mix"](mixed.transpose(0, 1).flatten(1)) + hidden)
        wide = layer.intermediate.intermediate_act_fn(linears["widen"](hidden))
        return layer.output.LayerNorm(linears["narrow"](wide) + hidden)

    def _heads(self, hidden: Tensor) -> Tensor:
        return hidden.unflatten(1, (self.base.config.num_attention_heads, -1)).transpose(0, 1)

    def _buckets(self, distances: Tensor) -> tuple[slice, Tensor]:
        """The rows of DeBERTa's table of distances that are used, and each distance's place among them."""
        encoder = self.base.deberta.encoder
        span = encoder.position_buckets
        buckets = make_log_bucket_position(distances, span, encoder.max_relative_positions).long()
        buckets = (buckets + span).clamp(0, 2 * span - 1)
        first, last = map(int, buckets.aminmax())
        return slice(first, last + 1), buckets - first


def _sum(linear: Any, update: Any) -> Any:
    return lambda hidden: linear(hidden) + update(hidden)


def _layout(tokens: Tokens) -> tuple[Tensor, Tensor]:
    """The distances and roles among the tokens. To a sentence, the earlier text ends right before it."""
    places, is_said = torch.arange(len(tokens.ids), device=tokens.ids.device), tokens.offset > 0
    is_same_window, in_reply = tokens.window[:, None] == tokens.window, is_said.cumsum(dim=0)
    is_own = is_same_window & (tokens.sentence[:, None] == tokens.sentence)
    is_earlier = is_same_window & (tokens.sentence[:, None] > tokens.sentence) & is_said & is_said[:, None]
    distances = is_own * (places[:, None] - places) + is_earlier * (in_reply[:, None] - in_reply)
    roles = torch.where(is_earlier, torch.where(tokens.sentence == 0, _QUESTION, _EARLIER), _HIDDEN)
    return distances, torch.where(is_own, _OWN, roles)
