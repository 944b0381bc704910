"""Merge an adapter into its base, and check that a copy of a model is still that model."""

from pathlib import Path

import torch
from peft import PeftModel
from transformers import PreTrainedModel

from ..core.errors import InputError, explained
from .models import load_model, load_tokenizer_and_config
from .stops import stop_tokens, with_stops

_PROBE_TOKENS = 32


def save_merged(adapter: str, folder: Path, dtype: str, trust_remote_code: bool = False) -> None:
    """In half precision, part of a small update rounds away."""
    model = load_model(adapter, dtype=dtype, device_map="cpu", trust_remote_code=trust_remote_code)
    was_tied = _untie(model)
    with explained(f"The adapter {adapter} cannot be merged", AttributeError, ValueError):
        merged = model.merge_and_unload()
    embeddings = merged.get_input_embeddings()
    head = merged.get_output_embeddings()
    if was_tied and torch.equal(embeddings.weight, head.weight):
        head.weight = embeddings.weight
        _declare_tied(merged, True)
    merged.save_pretrained(folder)


def _untie(model: PeftModel) -> bool:
    """An update to the embeddings must not be merged into a head that shares them. Returns whether one did."""
    layers = model.get_output_embeddings().modules()
    inputs = {id(weight) for weight in model.get_input_embeddings().parameters()}
    tied = [layer for layer in layers if id(dict(layer.named_parameters(recurse=False)).get("weight")) in inputs]
    for layer in tied:
        layer.weight = torch.nn.Parameter(layer.weight.detach().clone(), requires_grad=False)
    _declare_tied(model, False)
    return bool(tied)


def _declare_tied(model: PreTrainedModel | PeftModel, is_tied: bool) -> None:
    for config in (model.config, model.config.get_text_config()):
        config.tie_word_embeddings = is_tied


def check_same_model(original: str, copy: str, dtype: str) -> None:
    """Load each from its files. They may differ by no more than rounding in the copy's dtype."""
    expected = _probe(load_model(original, dtype=dtype, device_map="cpu"))
    model = load_model(copy, dtype="auto", device_map="cpu")
    difference = ((_probe(model) - expected).norm() / expected.norm()).item()
    if not difference <= torch.finfo(model.dtype).eps ** 0.5:  # NaN fails too
        raise InputError(f"The new weights are not kept: their logits differ from {original}'s by {difference:.2%}.")
    if model.can_generate():
        tokenizer, _ = load_tokenizer_and_config(copy)
        declared = with_stops(model.generation_config.eos_token_id)
        if missed := [token for token in stop_tokens(tokenizer) if token not in declared]:
            raise InputError(
                f"The new weights are not kept: the tokenizer in {original} ends a reply with "
                f"{tokenizer.decode(missed[:1])}, where the model was not trained to stop."
            )


@torch.no_grad()
def _probe(model: PreTrainedModel | PeftModel) -> torch.Tensor:
    """Logits for tokens from all over the vocabulary, short of its end, where those for images usually are."""
    size = model.config.get_text_config().vocab_size
    ids = torch.arange(_PROBE_TOKENS)[None] * size // _PROBE_TOKENS
    return model.eval()(input_ids=ids, attention_mask=torch.ones_like(ids)).logits.float()
