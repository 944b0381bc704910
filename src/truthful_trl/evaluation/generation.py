"""Greedy completions for evaluation."""

import copy
from contextlib import nullcontext

import torch
from datasets import Dataset
from peft import PeftModel
from tqdm.auto import tqdm
from transformers import GenerationConfig, PreTrainedModel
from trl.chat_template_utils import get_chat_template_end_of_turn_token_id
from trl.trainer.utils import pad

from ..data.prompts import PromptBuilder
from ..models import language_model
from ..rollouts.sampling import shared_generation
from ..rollouts.tree_attention import why_model_cannot_share


@torch.no_grad()
def greedy_completions(
    model: PreTrainedModel | PeftModel,
    prompts: PromptBuilder,
    rows: Dataset,
    max_completion_length: int,
    batch_size: int,
    share_prompts: bool = True,
) -> list[str]:
    """One completion for each row's prompt, in the rows' order."""
    tokenizer = prompts.tokenizer
    encoded = [prompts.encode(prompt) for prompt in rows["prompt"]]
    stops = _stop_tokens(model, prompts, conversational=not isinstance(rows[0]["prompt"], str))
    pad_token = stops[0] if tokenizer.pad_token_id is None else tokenizer.pad_token_id
    # The model's own generation config may carry a repetition penalty, which training does not use.
    config = GenerationConfig(
        max_new_tokens=max_completion_length,
        do_sample=False,
        num_beams=1,
        repetition_penalty=1.0,
        eos_token_id=stops,
        pad_token_id=pad_token,
    )
    shares = share_prompts and why_model_cannot_share(language_model(model)) is None
    # Sorting puts questions on the same passage in one batch, where the passage is computed once.
    order = sorted(range(len(encoded)), key=encoded.__getitem__)
    completions = [""] * len(encoded)
    model.eval()
    with (
        tqdm(total=len(order), desc="Answering", unit="question") as progress,
        shared_generation(model) if shares else nullcontext(),
    ):
        for start in range(0, len(order), batch_size):
            indices = order[start : start + batch_size]
            batch = [torch.tensor(encoded[index], device=model.device) for index in indices]
            input_ids = pad(batch, padding_value=pad_token, padding_side="left")
            mask = pad([torch.ones_like(ids) for ids in batch], padding_value=0, padding_side="left")
            output = model.generate(input_ids=input_ids, attention_mask=mask, generation_config=copy.deepcopy(config))
            texts = tokenizer.batch_decode(output[:, input_ids.size(1) :], skip_special_tokens=True)
            for index, text in zip(indices, texts, strict=True):
                completions[index] = text
            progress.update(len(indices))
    return completions


def _stop_tokens(model: PreTrainedModel | PeftModel, prompts: PromptBuilder, conversational: bool) -> list[int]:
    """The tokens that end a completion in TRL."""
    declared = model.generation_config.eos_token_id
    stops = [prompts.tokenizer.eos_token_id, *(declared if isinstance(declared, list) else [declared])]
    if conversational:
        stops.append(get_chat_template_end_of_turn_token_id(prompts.tokenizer))
    return [token for token in dict.fromkeys(stops) if token is not None]
