"""The settings that choose a judge or a verifier."""

import logging
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from transformers import PreTrainedConfig

from ..core.calling import load_named
from ..core.errors import InputError
from ..core.settings import Settings, check_choice, setting
from ..generation.models import adapter_base, loading
from .detector import SpanDetector
from .exact import ExactJudge
from .llm import LLMJudge, LLMVerifier
from .local import LocalJudge
from .protocols import AnswerJudge, Attempt, Failure, Verifier, ask, check_callable, check_ready, describe
from .server.client import LLMClient
from .server.outage import WAIT
from .server.settings import server_setting
from .verifiers.grounding import BASE_HEAD, GroundingVerifier
from .verifiers.local import NLIVerifier
from .verifiers.t5 import HHEMVerifier, MiniCheckVerifier

logger = logging.getLogger(__name__)

# Where only a teacher is asked, the other `judge_*` settings still give its limits.
JUDGE_ONLY_FLAGS = (
    "judge judge_model judge_base_url judge_api_key_env judge_max_tokens judge_temperature judge_extra_body "
    "judge_check"
)


@dataclass(kw_only=True)
class JudgeSettings(Settings):
    judge: str | None = setting(
        None,
        "'local', a small model; 'llm', a served model; 'exact', no model; "
        "or your own, as package.module:name. The default is 'llm' if `judge_base_url` is set, else 'local'.",
    )
    judge_model: str | None = setting(None, "The model's name on the server, or the local judge's Hub id or folder.")
    judge_base_url: str | None = setting(
        None, "An LLM judge's OpenAI-compatible server, such as http://localhost:8001/v1."
    )
    judge_api_key_env: str | None = server_setting("api_key_env")
    judge_concurrency: int = server_setting("concurrency")
    judge_timeout: float = server_setting("timeout")
    judge_deadline: float = server_setting("deadline")
    judge_retries: int = server_setting("retries")
    judge_wait: float = server_setting("wait", WAIT)
    judge_check: bool = setting(True, "Refuse a served judge that cannot tell an easy right answer from a wrong one.")
    judge_max_tokens: int = server_setting("max_tokens")
    judge_temperature: float = server_setting("temperature")
    judge_extra_body: dict | str | None = server_setting("extra_body")
    judge_cache: bool = setting(True, "Keep the server's verdicts, and the local judge's key points, on disk.")
    judge_cache_dir: str | None = setting(
        None, "Where verdicts are kept. The default is ~/.cache/truthful_trl/verdicts, following XDG_CACHE_HOME."
    )
    judge_max_failure_share: float = setting(
        0.25,
        "A batch has failed when over this share of the samples that needed the judge got no verdict, or of those "
        "that called a tool lost its result.",
        at_least=0,
        at_most=1,
    )
    judge_failure_patience: int = setting(
        3, "Training saves a checkpoint and stops after this many failed batches in a row.", at_least=1
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.judge is not None and not names_code(self.judge):
            check_choice("judge", self.judge, ("local", "exact", "llm", "package.module:name"))
        if self.judge == "exact" and self.judge_model is not None and self.judge_base_url is None:
            raise InputError("`judge_model` has no effect with the exact judge. Remove one of the two.")
        if self.judge == "llm" or self.judge_base_url is not None:
            self.build_client()

    @property
    def uses_llm_judge(self) -> bool:
        return self.judge == "llm" or (self.judge is None and self.judge_base_url is not None)

    def build_client(self) -> LLMClient:
        if self.judge_base_url is None:
            raise InputError("An LLM judge needs `judge_base_url`.")
        return LLMClient.from_settings(self, "judge", **self.connection_settings())

    def connection_settings(self) -> dict[str, Any]:
        """What holds for every served model, be it a judge or not."""
        names = ("concurrency", "timeout", "deadline", "retries", "wait", "cache", "cache_dir")
        return {"trusts_cached_check": True, **{name: getattr(self, f"judge_{name}") for name in names}}

    def build_judge(self, device: torch.device | None = None, given: AnswerJudge | None = None) -> AnswerJudge:
        """The judge, ready to use, so that a bad one fails before the policy is loaded."""
        if (custom := own_judge(given, self.judge)) is not None:
            check_ready(check_callable("judge", custom))
            if given is None and self.judge_check:
                _warn_if_blind(custom)
            return custom
        if self.judge == "exact":
            return ExactJudge()
        if self.uses_llm_judge:
            return check_ready(LLMJudge(self.build_client(), must_pass_check=self.judge_check))
        # With a server, `judge_model` names the served model.
        return check_ready(LocalJudge(None if self.judge_base_url else self.judge_model, device=device))


@dataclass(kw_only=True)
class VerifierSettings(JudgeSettings):
    verifier: str | None = setting(
        None,
        "A Hub id or folder of an NLI model, HHEM-2.1, MiniCheck or a trained span detector. Or the model at "
        "`judge_base_url`, as an 'llm' or a span 'detector'. Or your own, as package.module:name. The default is "
        "our local model, but rubric and the warm start use an LLM judge if there is one.",
    )
    verifier_threshold: float = setting(
        0.5, "The least probability at which a sentence is supported.", above=0, at_most=1
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.verifier in ("llm", "detector"):
            self.build_client()

    @property
    def verifier_name(self) -> str | None:
        return self.verifier

    def build_verifier(self, device: torch.device | None = None, given: Verifier | None = None) -> Verifier:
        if (given := own_judge(given, self.verifier)) is not None:
            return check_ready(check_callable("verifier", given))
        if self.verifier_name == "llm":
            return check_ready(LLMVerifier(self.build_client(), must_pass_check=self.judge_check))
        if self.verifier == "detector":
            return check_ready(SpanDetector(self.build_client()))
        return load_verifier(self.verifier, device)


@dataclass(kw_only=True)
class TeacherSettings(JudgeSettings):
    teacher_base_url: str | None = setting(
        None, "The teacher's OpenAI-compatible server. It uses the judge's concurrency and time limits."
    )
    teacher_model: str | None = server_setting("model")
    teacher_api_key_env: str | None = server_setting("api_key_env")
    teacher_max_tokens: int = server_setting("max_tokens")
    teacher_temperature: float = server_setting("temperature", 0.7)
    teacher_extra_body: dict | str | None = server_setting("extra_body")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.teacher_base_url is not None or self.teacher_model is not None:
            self.build_teacher_client()

    def build_teacher_client(self) -> LLMClient:
        if self.teacher_base_url is None:
            raise InputError("A teacher needs `teacher_base_url`.")
        return LLMClient.from_settings(self, "teacher", **self.connection_settings())


@dataclass(kw_only=True)
class GeneratorSettings(Settings):
    """For a served model that writes data."""

    generator_max_tokens: int = server_setting("max_tokens", 2048)
    generator_temperature: float = server_setting("temperature")
    generator_extra_body: dict | str | None = server_setting("extra_body")
    generator_concurrency: int = server_setting("concurrency")
    generator_timeout: float = server_setting("timeout", 120.0)
    generator_wait: float = server_setting("wait", WAIT)

    def build_generator(self, cache_dir: Path, **options: Any) -> LLMClient:
        # No other rank is waiting, and each request has its own limit.
        options |= {"deadline": 24 * 3600, "cache_dir": cache_dir, "trusts_cached_check": True}
        return LLMClient.from_settings(self, "generator", **options)


def load_verifier(name: str | None = None, device: str | torch.device | None = None) -> Verifier:
    """The verifier for a Hub id or a folder, chosen by the model's config, and checked on a known pair."""
    if not name:
        return check_ready(GroundingVerifier(device=device))
    with loading(name):
        config, _ = PreTrainedConfig.get_config_dict(adapter_base(name) or name)
    architectures = config.get("architectures") or ()
    if config.get("model_type", "").startswith("HHEM"):
        return check_ready(HHEMVerifier(name, device))
    if "T5ForConditionalGeneration" in architectures:
        return check_ready(MiniCheckVerifier(name, device))
    if any(architecture.endswith(("ForCausalLM", "ForTokenClassification")) for architecture in architectures):
        return check_ready(SpanDetector(name, device=device))
    verifier = NLIVerifier(name, device)
    if Path(name).is_dir() and verifier.model.head_checksum == BASE_HEAD:
        return check_ready(GroundingVerifier(name, device))
    return check_ready(verifier)


def _warn_if_blind(judge: AnswerJudge) -> None:
    """Only a warning, since a user's judge may need columns that these attempts lack."""
    attempts = [Attempt("How many days has a week?", ("seven",), f"It has {n} days.") for n in ("seven", "twelve")]
    right, wrong = (reply[0] if isinstance(reply, tuple) else reply for reply in ask(judge, attempts))
    if right == wrong and not isinstance(right, Failure):
        logger.warning(
            f"The judge ({describe(judge)}) gives a right answer and a wrong one the same verdict: {right}."
        )


def names_code(name: object) -> bool:
    return isinstance(name, str) and bool(re.fullmatch(r"[\w.]+:[\w.]+", name)) and not Path(name).exists()


def own_judge(given: Any, name: str | None) -> Any:
    """The object that was given, else the one that `package.module:name` names. A class is instantiated."""
    return load_named(str(name)) if given is None and names_code(name) else given
