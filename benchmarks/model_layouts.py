"""Random checkpoints in the layouts of current model families, for tests and timings."""

import json
from pathlib import Path
from typing import Any

import torch
from transformers import AutoConfig, AutoModelForCausalLM, AutoModelForImageTextToText, PreTrainedModel

FAMILIES = ("qwen3_5", "gemma3", "gemma4", "gpt_oss")
PROCESSORS = {"qwen3_5": "Qwen2VLImageProcessor", "gemma3": "Gemma3ImageProcessor", "gemma4": "Gemma4ImageProcessor"}
_VISION = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}


def random_family(family: str, width: int = 32, vocabulary: int = 400, window: int = 6) -> PreTrainedModel:
    """Four layers, which hold each kind that the family has."""
    head, sliding = width // 4, ["sliding_attention", "full_attention"] * 2
    text: dict[str, Any] = {
        "vocab_size": vocabulary,
        "hidden_size": width,
        "intermediate_size": 3 * width,
        "num_hidden_layers": 4,
        "num_attention_heads": 4,
        "num_key_value_heads": 2,
        "head_dim": head,
        "initializer_range": width**-0.5,
        "pad_token_id": 0,
        "eos_token_id": 1,
        "bos_token_id": 2,
    }
    if family == "qwen3_5":
        text |= {"linear_num_key_heads": 2, "linear_num_value_heads": 4}
        text |= {"linear_key_head_dim": head, "linear_value_head_dim": head}
        vision = {"depth": 1, "hidden_size": 16, "intermediate_size": 16, "num_heads": 2, "out_hidden_size": width}
        layout = {"text_config": text, "vision_config": vision | {"num_position_embeddings": 16}}
    elif family == "gemma3":
        text |= {"sliding_window": window, "layer_types": sliding}
        layout = {"text_config": text, "vision_config": _VISION | {"image_size": 32}, "mm_tokens_per_image": 4}
    elif family == "gemma4":
        text |= {"sliding_window": window, "layer_types": sliding, "global_head_dim": 2 * head}
        text |= {"num_kv_shared_layers": 2, "final_logit_softcapping": 30.0, "use_bidirectional_attention": "vision"}
        text |= {"vocab_size_per_layer_input": vocabulary, "hidden_size_per_layer_input": head}
        vision = _VISION | {"num_key_value_heads": 2, "head_dim": 8, "position_embedding_size": 16}
        layout = {"text_config": text, "vision_config": vision}
    else:
        layout = text | {"sliding_window": window, "intermediate_size": width}
        layout |= {"num_local_experts": 8, "num_experts_per_tok": 2, "router_aux_loss_coef": 0.1}
    torch.manual_seed(0)
    auto = AutoModelForImageTextToText if family in PROCESSORS else AutoModelForCausalLM
    return auto.from_config(AutoConfig.for_model(family, **layout)).eval()


def save_family(family: str, folder: Path, tokenizer: Any, **sizes: int) -> str:
    random_family(family, vocabulary=len(tokenizer), **sizes).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    if family in PROCESSORS:
        (folder / "preprocessor_config.json").write_text(json.dumps({"image_processor_type": PROCESSORS[family]}))
    return str(folder)
