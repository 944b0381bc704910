"""A ModernBERT with a vocabulary of a few words, and rows that it can learn."""

import random

import torch
from tokenizers import Tokenizer, models, pre_tokenizers, processors
from transformers import ModernBertConfig, PreTrainedTokenizerFast

WORDS = "ada bo lives works in leeds hull paris . ? where passage output : 1 2 filler".split()


def save_encoder(folder, model_class, **options):
    vocabulary = {word: n for n, word in enumerate(["[PAD]", "[CLS]", "[SEP]", "[UNK]", *WORDS])}
    tokenizer = Tokenizer(models.WordLevel(vocabulary, "[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.post_processor = processors.TemplateProcessing(
        "[CLS] $A [SEP]", "[CLS] $A [SEP] $B [SEP]", [("[CLS]", 1), ("[SEP]", 2)]
    )
    names = {"pad_token": "[PAD]", "cls_token": "[CLS]", "sep_token": "[SEP]", "unk_token": "[UNK]"}
    inputs = ["input_ids", "attention_mask"]
    PreTrainedTokenizerFast(tokenizer_object=tokenizer, model_input_names=inputs, **names).save_pretrained(folder)
    sizes = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
    ids = {"pad_token_id": 0, "cls_token_id": 1, "bos_token_id": 1, "sep_token_id": 2, "eos_token_id": 2}
    torch.manual_seed(0)
    config = ModernBertConfig(vocab_size=len(vocabulary), **{"max_position_embeddings": 66, **sizes, **ids, **options})
    model_class(config).save_pretrained(folder)
    return str(folder)


def rows(count):
    """Paris is always the invention."""
    for place in random.Random(0).choices(["leeds", "hull", "paris"], k=count):
        spans = [[13, 18]] * (place == "paris")
        yield {
            "context": "ada lives in leeds . ada works in hull .",
            "response": f"ada lives in {place} .",
            "spans": spans,
        }
