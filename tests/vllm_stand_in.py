"""An in-process stand-in for TRL's vLLM client, so that TRL's own server path runs on a CPU."""

from contextlib import ExitStack, contextmanager
from unittest import mock

import torch
from packaging.version import Version
from transformers import AutoModelForCausalLM

_VERSION = Version("0.32.0")  # later ones get their weights from an engine of vLLM's own


class StandInClient:
    """It samples from its own copy of the model, which changes only when TRL sends weights."""

    def __init__(self, model, returns_candidates):
        self.model = AutoModelForCausalLM.from_pretrained(model).eval()
        self.returns_candidates = returns_candidates
        self.calls = []

    def init_communicator(self, device):
        pass

    def reset_prefix_cache(self):
        pass

    def reset_encoder_cache(self):
        pass

    def get_server_info(self):
        model_config = {"logprobs_mode": "processed_logprobs", "return_sampling_mask": self.returns_candidates}
        return {"model_config": model_config, "lora_config": None}

    def update_named_params(self, metadata, params):
        self.model.load_state_dict({name: param.detach() for name, param in params}, strict=False)

    def generate(self, prompts, n, return_sampling_mask, **settings):
        if self.returns_candidates and settings["temperature"] == 0:
            raise ValueError("vLLM returns sampling masks only above a temperature of 0")
        self.calls.append({"prompts": prompts, "n": n, **settings})
        samples = [self._sample(prompt, **settings) for prompt in prompts for _ in range(n)]
        ids, logprobs, candidates = ([[step[part] for step in steps] for steps in samples] for part in range(3))
        masks = candidates if return_sampling_mask else None
        return {"prompt_ids": prompts, "completion_ids": ids, "logprobs": logprobs, "sampling_mask": masks}

    @torch.no_grad()
    def _sample(self, prompt, temperature, top_k, max_tokens, generation_kwargs, **unused):
        ids, steps = list(prompt), []
        while len(steps) < max_tokens and not (steps and ids[-1] in generation_kwargs["stop_token_ids"]):
            logits = self.model(torch.tensor([ids])).logits[0, -1]
            values, candidates = logits.topk(1 if temperature == 0 else top_k or len(logits))
            logprobs = (values / (temperature or 1)).log_softmax(0)
            choice = torch.multinomial(logprobs.exp(), 1).item()
            ids.append(candidates[choice].item())
            steps.append((ids[-1], [logprobs[choice].item()], candidates.tolist()))
        return steps


@contextmanager
def vllm_server(model, returns_candidates=True):
    def is_available(min_version="0"):
        return Version(min_version) <= _VERSION

    client = StandInClient(model, returns_candidates)
    with ExitStack() as patches:
        for module in ("trl.generation.vllm_generation", "trl.trainer.grpo_trainer"):
            patches.enter_context(mock.patch(f"{module}.is_vllm_available", is_available))
        patches.enter_context(mock.patch("trl.generation.vllm_generation.VLLMClient", return_value=client))
        yield client


def assert_sampling_logprobs_are_the_trainers(trainer, batch):
    """On every token of the policy's, the inherited ones too. With `top_k`, both are over the candidates."""
    ids, mask = (torch.cat([batch[f"prompt_{part}"], batch[f"completion_{part}"]], 1) for part in ("ids", "mask"))
    with torch.no_grad():
        logprobs, _, _ = trainer._get_per_token_logps_and_entropies(
            trainer.model, ids, mask, batch["completion_ids"].size(1), sampling_mask=batch.get("sampling_mask")
        )
    for row, rollout in enumerate(trainer.latest_rollouts):
        places = [place for turn in rollout.turns for place in turn]
        torch.testing.assert_close(
            batch["sampling_per_token_logps"][row, places], logprobs[row, places], atol=1e-4, rtol=0
        )
