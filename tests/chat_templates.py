"""A byte-level tokenizer for each chat template that TRL ships, with the template's markers as special tokens."""

import re
from functools import cache
from pathlib import Path

import trl
from tokenizers import Tokenizer, decoders, models, pre_tokenizers
from transformers import PreTrainedTokenizerFast

from truthful_trl.workflows.selfcheck import random_model

TEMPLATES = {path.stem: path for path in sorted(Path(trl.__file__).with_name("chat_templates").glob("*.jinja"))}
_MARKERS = re.compile(r"<[|｜][^<>\s]*>|<[^<>\s]*\|>|</?(?:\w*think|tool_\w+|\w+_of_\w+)>|\[/?[A-Z_]{4,}\]")


@cache
def _source(name):
    return TEMPLATES[name].read_text(encoding="utf-8")


def tokenizer_for(name):
    alphabet = sorted(pre_tokenizers.ByteLevel.alphabet())
    backend = Tokenizer(models.BPE({letter: number for number, letter in enumerate(alphabet)}, []))
    backend.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    backend.decoder = decoders.ByteLevel()
    tokenizer = PreTrainedTokenizerFast(
        tokenizer_object=backend, bos_token="<bos>", eos_token="<eos>", pad_token="<pad>", chat_template=_source(name)
    )
    tokenizer.add_special_tokens({"extra_special_tokens": sorted(set(_MARKERS.findall(_source(name))))})
    return tokenizer


def save_model_with(name, folder):
    tokenizer = tokenizer_for(name)
    tokenizer.save_pretrained(folder)
    ids = {f"{kind}_token_id": getattr(tokenizer, f"{kind}_token_id") for kind in ("bos", "eos", "pad")}
    sizes = {"vocab_size": len(tokenizer), "num_hidden_layers": 1, "max_position_embeddings": 16384}
    random_model(**sizes, **ids).save_pretrained(folder)
    return str(folder)
