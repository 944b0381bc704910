"""The default verifier's NLI model, with less work than transformers does for the same logits.

It scores only the distances that a batch has, reads them off a diagonal view in place of gathering them, and in the
last layer follows only the token that is classified.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import torch
from transformers.models.deberta_v2.modeling_deberta_v2 import make_log_bucket_position

from ...core.errors import InputError
from ..local_model import NLIModel


def fastest_dtype(device: str | torch.device) -> torch.dtype:
    """A CPU with no instructions for bf16 emulates it, many times slower."""
    is_native = torch.device(device).type == "cpu" and torch.cpu._is_avx512_bf16_supported()
    return torch.bfloat16 if is_native else torch.float32


@dataclass(eq=False)
class DebertaNLI(NLIModel):
    dtype: torch.dtype = torch.float32

    def _load(self) -> tuple[Any, Any]:
        tokenizer, model = super()._load()
        config = model.config.to_dict()
        if not config.get("share_att_key") or config.get("conv_kernel_size"):
            raise InputError(f"{self.name!r} is not a DeBERTa-v3. For another NLI model, use `NLIVerifier`.")
        return tokenizer, model.to(self.dtype)

    def _forward(self, model: Any, inputs: Mapping[str, torch.Tensor]) -> torch.Tensor:
        encoder, mask = model.deberta.encoder, inputs["attention_mask"]
        hidden = model.deberta.embeddings(inputs["input_ids"], mask=mask)
        length, span = mask.shape[1], encoder.position_buckets
        distances = torch.arange(length - 1, -length, -1, device=mask.device)
        buckets = make_log_bucket_position(distances, span, encoder.max_relative_positions).long()
        positions = encoder.get_rel_embedding()[(buckets + span).clamp(0, 2 * span - 1)]
        padding = (mask[:, None] - 1).to(hidden.dtype) * 1e4
        for layer in encoder.layer:
            wanted = hidden[:, :1] if layer is encoder.layer[-1] else hidden
            attended = layer.attention.output(
                _attend(layer.attention.self, wanted, hidden, positions, padding), wanted
            )
            hidden = layer.output(layer.intermediate(attended), attended)
        return model.classifier(model.pooler(hidden))


def _attend(
    layer: Any, wanted: torch.Tensor, hidden: torch.Tensor, positions: torch.Tensor, padding: torch.Tensor
) -> torch.Tensor:
    def heads(values: torch.Tensor) -> torch.Tensor:
        return values.unflatten(-1, (layer.num_attention_heads, -1)).movedim(-2, 0)

    query, key, value = map(heads, (layer.query_proj(wanted), layer.key_proj(hidden), layer.value_proj(hidden)))
    scale = (3 * layer.attention_head_size) ** -0.5
    bias = _by_distance(query, scale * heads(layer.key_proj(positions))) + padding
    of_keys = _by_distance(key, scale * heads(layer.query_proj(positions.flip(0))))
    bias += of_keys.mT[:, :, : wanted.shape[1]].contiguous()
    mixed = torch.nn.functional.scaled_dot_product_attention(query, key, value, bias, scale=scale)
    return mixed.movedim(0, -2).flatten(-2)


def _by_distance(tokens: torch.Tensor, positions: torch.Tensor) -> torch.Tensor:
    """At `[head, row, i, j]`, token i times the position `length - 1 - i + j`."""
    (heads, rows, count, _), width = tokens.shape, positions.shape[1]
    scores, length = torch.bmm(tokens.flatten(1, 2), positions.mT), (width + 1) // 2
    strides = (rows * count * width, count * width, width - 1, 1)
    return scores.as_strided((heads, rows, count, length), strides, length - 1)
