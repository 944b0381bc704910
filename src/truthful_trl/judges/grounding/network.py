"""DeBERTa-v3 with a low-rank update of its upper layers, over windows of text.

A claim is read beside its evidence, as the pretrained model read a hypothesis beside its premise. It also attends to
the question and the earlier claims. Every token knows what kind of text it is in, and where else it is found.
"""

from collections.abc import Callable
from itertools import pairwise, starmap
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import one_hot, pad, scaled_dot_product_attention
from transformers.models.deberta_v2.modeling_deberta_v2 import make_log_bucket_position

from .int8 import Int8Linear
from .tokens import MATCHES, Kind, Tokens

SUPPORTED, UNSUPPORTED, SMALL_TALK, REFUSAL = range(4)
_RANK = 24
_FIRST_UPDATED = 5
_OWN, _EARLIER, _QUESTION, _HIDDEN = range(4)  # what one token is to another that attends to it
# The pretrained model knows only a premise and a hypothesis, so other text starts out faint.
_FIRST_BIAS = (0.0, -2.0, -1.5, -1e4)


class Logits(NamedTuple):
    """Each has a row for each span, and means something only for some kinds of span."""

    verdict: Tensor  # of a claim: the four above
    role: Tensor  # of a reply's sentence: the four of `Role`
    needed: Tensor  # that a sentence gives what a reply must say; at the question, that the window's sources do
    wanted: Tensor  # that it gives what a reply must or may say
    repeat: Tensor  # that an earlier sentence gave the same
    made: Tensor  # that the reply makes this point, or that this sentence makes one of the points
    request: Tensor  # that the question wants anything

    @classmethod
    def of(cls, table: Tensor) -> "Logits":
        return cls(table[..., :4], table[..., 4:8], *table[..., 8:].unbind(dim=-1))


OUTPUTS = 13  # the columns of that table


class _Block(NamedTuple):
    """Some queries, and the keys that any of them attends to."""

    queries: slice
    keys: Tensor
    buckets: Tensor  # (rows, 1, queries, keys): the place of each pair's distance in DeBERTa's table
    is_role: Tensor  # (rows, roles, queries, keys)


class _Update(nn.Module):
    """LoRA, kept apart from the layer that it updates, since DeBERTa's table of distances goes through that too."""

    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        self.down = nn.Linear(layer.in_features, _RANK, False)
        self.up = nn.Linear(_RANK, layer.out_features, False)
        nn.init.zeros_(self.up.weight)

    def forward(self, hidden: Tensor) -> Tensor:
        return self.up(self.down(hidden))


def _linears(layer: Any) -> dict[str, nn.Linear]:
    return {
        "query": layer.attention.self.query_proj,
        "key": layer.attention.self.key_proj,
        "value": layer.attention.self.value_proj,
        "mix": layer.attention.output.dense,
        "widen": layer.intermediate.dense,
        "narrow": layer.output.dense,
    }


class Trained(nn.Module):
    """What training changes, and the package ships."""

    def __init__(self, base: Any) -> None:
        super().__init__()
        size = base.config.hidden_size
        layers = base.deberta.encoder.layer[_FIRST_UPDATED:]
        self.updates = nn.ModuleList(
            nn.ModuleDict({name: _Update(linear) for name, linear in _linears(layer).items()}) for layer in layers
        )
        self.attention = nn.Parameter(torch.zeros(len(layers), base.config.num_attention_heads, _HIDDEN))
        self.features = nn.Parameter(torch.zeros(len(Kind) + MATCHES, size))
        self.token_head = nn.Linear(size, 1)
        self.span_head = nn.Linear(2 * size + 1, OUTPUTS)
        self.match_head = nn.Linear(2 * MATCHES, OUTPUTS)
        for head in (self.token_head, self.span_head, self.match_head):
            nn.init.zeros_(head.weight)
            nn.init.zeros_(head.bias)


class Network(nn.Module):
    distance_query: Tensor  # each layer's projections of DeBERTa's table of distances
    distance_key: Tensor

    def __init__(self, base: Any) -> None:
        super().__init__()
        self.base = base.requires_grad_(False)
        self.trained = Trained(base)
        self.layers = list(base.deberta.encoder.layer)
        self.linears: list[dict[str, Any]] = [_linears(layer) for layer in self.layers]
        self.scale = (3 * self.layers[0].attention.self.attention_head_size) ** -0.5
        distances = base.deberta.encoder.get_rel_embedding()
        for name in ("query", "key"):
            projected = [self._heads(linears[name](distances)) for linears in self.linears]
            self.register_buffer(f"distance_{name}", self.scale * torch.stack(projected), persistent=False)

    @property
    def device(self) -> torch.device:
        return self.base.device

    @torch.no_grad()
    def merged(self) -> "Network":
        """Faster, and no longer trainable."""
        updates: Any
        for linears, updates in zip(self.linears[_FIRST_UPDATED:], self.trained.updates, strict=True):
            for name, linear in linears.items():
                linear.weight += updates[name].up.weight @ updates[name].down.weight
            updates.clear()
        return self

    @torch.no_grad()
    def in_int8(self, typical: Tokens, rounded: Callable[[nn.Linear, Tensor], nn.Module] = Int8Linear) -> "Network":
        """Faster on a CPU, and less exact. Each layer is fitted to what `typical` gives it."""
        inputs: dict[nn.Module, Tensor] = {}

        def keep(linear: nn.Module, given: tuple[Tensor]) -> None:
            inputs[linear] = given[0].flatten(0, 1)

        hooks = [linear.register_forward_pre_hook(keep) for linears in self.linears for linear in linears.values()]
        self.encode(typical)
        for hook in hooks:
            hook.remove()
        for linears in self.linears:
            linears |= {name: rounded(linear, inputs[linear]) for name, linear in linears.items()}
        return self

    def forward(self, tokens: Tokens) -> tuple[Tensor, Tensor]:
        """The table of `Logits`, and each token's logit of being unsupported."""
        hidden = self.encode(tokens)
        with torch.autocast(self.device.type, enabled=False):
            marks = self.trained.token_head(hidden)[..., 0]
            return self._logits(tokens, hidden, marks), marks

    def encode(self, tokens: Tokens) -> Tensor:
        embeddings = self.base.deberta.embeddings
        trained = self.trained
        hidden = embeddings.LayerNorm(embeddings.word_embeddings(tokens.ids))
        distances, roles = _layout(tokens)
        used, buckets = self._buckets(distances)
        blocks = _blocks(tokens, buckets, roles, hidden.dtype)
        first_bias = hidden.new_tensor([_FIRST_BIAS])
        for depth in range(_FIRST_UPDATED):
            hidden = self._layer(depth, self.linears[depth], hidden, used, blocks, first_bias)

        features = torch.cat([one_hot(tokens.kind, len(Kind)), one_hot(tokens.matches, MATCHES)], dim=2)
        hidden = hidden + features.to(hidden) @ trained.features
        updates: Any
        for depth, updates in enumerate(trained.updates, start=_FIRST_UPDATED):
            linears = self.linears[depth]
            updated = {name: _sum(linears[name], update) for name, update in updates.items()}
            role_bias = first_bias + pad(trained.attention[depth - _FIRST_UPDATED], (0, 1))
            hidden = self._layer(depth, linears | updated, hidden, used, blocks, role_bias)
        return hidden

    def _logits(self, tokens: Tokens, hidden: Tensor, marks: Tensor) -> Tensor:
        trained = self.trained
        span = tokens.span.flatten()
        hidden = hidden.flatten(0, 1)
        inside = torch.arange(1, int(span.max()) + 1, device=span.device)[:, None] == span
        shares = inside.to(hidden) / inside.sum(dim=1, keepdim=True)
        # A span's [CLS] is the last token before it that is in no span.
        openings = torch.where(span == 0, torch.arange(len(span), device=span.device), 0).cummax(dim=0).values
        pooled = self.base.pooler(hidden[openings[shares.argmax(dim=1)], None])
        worst = marks.flatten().masked_fill(~inside, -1e4).amax(dim=1, keepdim=True)
        logits = trained.span_head(torch.cat([pooled, shares @ hidden, worst], dim=1))
        matches = one_hot(tokens.matches.flatten(), MATCHES).to(hidden)
        counts = (inside.to(hidden) @ matches).log1p()
        logits = logits + trained.match_head(torch.cat([2 * shares @ matches, counts / 2], dim=1))
        # Training starts from the pretrained model's own verdict.
        entails, *others = self.base.classifier(pooled).unbind(dim=1)
        doubt = torch.stack(others).logsumexp(dim=0) - entails
        return logits + torch.outer(doubt, logits.new_tensor([-0.2, 0.2, *[0] * (OUTPUTS - 2)]))

    def _layer(
        self, depth: int, linears: dict[str, Any], hidden: Tensor, used: slice, blocks: list[_Block], role_bias: Tensor
    ) -> Tensor:
        query, keys, values = (self._heads(linears[name](hidden)) for name in ("query", "key", "value"))
        query_by_distance = query @ self.distance_key[depth, :, used].mT
        key_by_distance = keys @ self.distance_query[depth, :, used].mT
        outputs = []
        for block in blocks:
            buckets = block.buckets.expand(-1, query.size(1), -1, -1)
            bias = query_by_distance[:, :, block.queries].gather(3, buckets)
            bias += key_by_distance.index_select(2, block.keys).gather(3, buckets.mT).mT
            bias += torch.einsum("hr,brqk->bhqk", role_bias, block.is_role)
            seen = keys.index_select(2, block.keys), values.index_select(2, block.keys)
            outputs.append(scaled_dot_product_attention(query[:, :, block.queries], *seen, bias, scale=self.scale))
        layer = self.layers[depth]
        mixed = linears["mix"](torch.cat(outputs, dim=2).transpose(1, 2).flatten(2))
        hidden = layer.attention.output.LayerNorm(mixed + hidden)
        change = linears["narrow"](layer.intermediate.intermediate_act_fn(linears["widen"](hidden)))
        return layer.output.LayerNorm(change + hidden)

    def _heads(self, hidden: Tensor) -> Tensor:
        return hidden.unflatten(-1, (self.base.config.num_attention_heads, -1)).transpose(-2, -3)

    def _buckets(self, distances: Tensor) -> tuple[slice, Tensor]:
        """The rows of DeBERTa's table of distances that are used, and each distance's place among them."""
        encoder = self.base.deberta.encoder
        length = distances.size(1)
        span = encoder.position_buckets
        possible = torch.arange(1 - length, length, device=distances.device)
        table = make_log_bucket_position(possible, span, encoder.max_relative_positions).long()
        buckets = (table + span).clamp(0, 2 * span - 1)[distances + length - 1]
        first, last = map(int, buckets.aminmax())
        return slice(first, last + 1), buckets - first


def _sum(linear: Any, update: Any) -> Any:
    return lambda hidden: linear(hidden) + update(hidden)


def _layout(tokens: Tokens) -> tuple[Tensor, Tensor]:
    """The distances and roles among each row's tokens. To a claim, the earlier text ends right before it."""
    is_claim = tokens.kind == Kind.CLAIM
    places = torch.arange(is_claim.size(1), device=is_claim.device).expand_as(is_claim)
    is_same_window = _differences(tokens.window) == 0
    pieces_apart = _differences(tokens.piece)
    is_own = is_same_window & (pieces_apart == 0)
    is_earlier = is_same_window & (pieces_apart > 0) & is_claim[:, None] & is_claim[:, :, None]
    distances = is_own * _differences(places) + is_earlier * _differences(is_claim.cumsum(dim=1))
    roles = torch.where(is_earlier, torch.where(tokens.piece[:, None] == 0, _QUESTION, _EARLIER), _HIDDEN)
    return distances, torch.where(is_own, _OWN, roles)


def _blocks(tokens: Tokens, buckets: Tensor, roles: Tensor, dtype: torch.dtype) -> list[_Block]:
    """Most pairs of tokens are hidden from each other, so a single row is computed piece by piece."""
    starts = (tokens.span[0] == 0).nonzero().flatten().tolist() if len(roles) == 1 else [0]
    blocks = []
    for queries in starmap(slice, pairwise([*starts, roles.size(1)])):
        keys = (roles[:, queries] != _HIDDEN).any(dim=(0, 1)).nonzero().flatten()
        is_role = one_hot(roles[:, queries, keys], len(_FIRST_BIAS)).movedim(-1, 1).to(dtype).contiguous()
        blocks.append(_Block(queries, keys, buckets[:, None, queries, keys], is_role))
    return blocks


def _differences(values: Tensor) -> Tensor:
    return values[:, :, None] - values[:, None]
