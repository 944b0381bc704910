"""HHEM-2.1 and MiniCheck, the two T5 models that were trained to check claims against documents."""

import ast
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer, PreTrainedConfig, T5Config, T5ForTokenClassification
from transformers.utils import cached_file

from ...core.errors import InputError
from ...text.evidence import EvidenceIndex
from ..local_model import Pair, PairModel
from .local import LocalVerifier

_WINDOW_WORDS = 400
_MINICHECK_LABEL_TOKENS = [3, 209]  # unsupported, supported


class _HHEM(PairModel[float]):
    """Loaded without the repository's code, which fails on transformers 5."""

    def _load(self) -> tuple[Any, Any]:
        self.template = self._setting("prompt")
        foundation = self._setting("foundation")
        model = T5ForTokenClassification(T5Config.from_pretrained(foundation, num_labels=2))
        weights = {
            name.removeprefix("t5."): value
            for name, value in load_file(cached_file(self.name, "model.safetensors")).items()
        }
        # The checkpoint stores the tied embeddings once. Left untied, the encoder's would stay random.
        if "transformer.shared.weight" in weights:
            weights["transformer.encoder.embed_tokens.weight"] = weights["transformer.shared.weight"]
        try:
            model.load_state_dict(weights, strict=True)
        except RuntimeError as error:
            raise InputError(
                f"{self.name!r} does not have HHEM-2.1's weights: {' '.join(str(error).split())[:300]}"
            ) from error
        return AutoTokenizer.from_pretrained(foundation), model

    def _setting(self, name: str) -> str:
        """A value of the config, which may be a default in the repository's config class. That is read, never run."""
        config, _ = PreTrainedConfig.get_config_dict(self.name)
        if name in config:
            return config[name]
        if module := config.get("auto_map", {}).get("AutoConfig"):
            source = Path(cached_file(self.name, f"{module.partition('.')[0]}.py")).read_text(encoding="utf-8")
            for node in ast.walk(ast.parse(source)):
                match node:
                    case ast.Assign(targets=[ast.Name(id=key)], value=ast.Constant(value=str(value))) if key == name:
                        return value
        raise InputError(f"{self.name!r} is not HHEM-2.1: its config has no `{name}`.")

    def _score(self, pairs: Sequence[Pair]) -> list[float]:
        tokenizer, model = self.load()
        texts = [self.template.format(text1=evidence, text2=claim) for evidence, claim in pairs]
        inputs = tokenizer(texts, padding=True, return_tensors="pt", verbose=False).to(model.device)
        return model(**inputs).logits[:, 0].float().softmax(dim=-1)[:, 1].tolist()


class _MiniCheck(PairModel[float]):
    def _load(self) -> tuple[Any, Any]:
        return self._tokenizer(), self._whole_model(AutoModelForSeq2SeqLM)

    def _score(self, pairs: Sequence[Pair]) -> list[float]:
        tokenizer, model = self.load()
        texts = [f"predict: {evidence}{tokenizer.eos_token}{claim}" for evidence, claim in pairs]
        inputs = tokenizer(texts, padding=True, return_tensors="pt", verbose=False).to(model.device)
        start = torch.zeros(len(texts), 1, dtype=torch.long, device=model.device)
        logits = model(**inputs, decoder_input_ids=start).logits[:, 0, _MINICHECK_LABEL_TOKENS]
        return logits.float().softmax(dim=-1)[:, 1].tolist()


class _DocumentVerifier(LocalVerifier):
    def _evidence(self, index: EvidenceIndex, claim: str) -> list[str]:
        """A short context whole. Of a long one, a window around the best sentence, and the best few together."""
        best = index.ranked(claim, 6)
        if not best:
            return []
        window = index.around(best[0], _WINDOW_WORDS)
        if set(best) <= set(window):
            return [index.text(window)]
        return [index.text(window), index.text(best)]


class HHEMVerifier(_DocumentVerifier):
    def __init__(
        self,
        model: str = "vectara/hallucination_evaluation_model",
        device: str | torch.device | None = None,
        batch_size: int = 16,
    ) -> None:
        super().__init__(_HHEM(model, device, batch_size))


class MiniCheckVerifier(_DocumentVerifier):
    def __init__(
        self,
        model: str = "lytang/MiniCheck-Flan-T5-Large",
        device: str | torch.device | None = None,
        batch_size: int = 16,
    ) -> None:
        super().__init__(_MiniCheck(model, device, batch_size))
