"""The settings that choose a judge or a verifier."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

import torch

from ..errors import InputError, check_choice, check_range, json_object
from .assessor import COVERAGE, GROUNDING, RELEVANCE
from .detector import SpanDetector
from .exact import ExactJudge
from .llm import LLMJudge
from .local import LocalJudge
from .protocols import AnswerJudge, Verifier, check_callable, check_ready
from .rubric import LLMRubricJudge, LocalRubricJudge, RubricJudge
from .server.client import LLMClient
from .verifiers.llm import LLMVerifier
from .verifiers.loading import load_verifier


@dataclass(kw_only=True)
class JudgeSettings:
    judge: str | None = field(
        default=None,
        metadata={
            "help": "What decides after the rules: 'local', an NLI model; 'llm', a served model; or 'exact', nothing. "
            "The default is 'llm' if `judge_base_url` is set, else 'local'."
        },
    )
    judge_model: str | None = field(
        default=None, metadata={"help": "The model's name on the server, or the local judge's Hub id or folder."}
    )
    judge_base_url: str | None = field(
        default=None, metadata={"help": "An OpenAI-compatible server, such as http://localhost:8000/v1."}
    )
    judge_api_key_env: str | None = field(
        default=None, metadata={"help": "The name of the environment variable that holds the server's key."}
    )
    judge_concurrency: int = field(default=32, metadata={"help": "The most requests in flight, for each rank."})
    judge_timeout: float = field(default=60.0, metadata={"help": "Seconds for one attempt at one request."})
    judge_deadline: float = field(default=300.0, metadata={"help": "Seconds for a whole batch of requests."})
    judge_retries: int = field(default=3, metadata={"help": "Further attempts after a fault that may pass."})
    judge_max_tokens: int = field(default=1024, metadata={"help": "A reply's budget, any reasoning included."})
    judge_temperature: float = field(default=0.0, metadata={"help": "Left out if the server refuses it."})
    judge_extra_body: dict | str | None = field(default=None, metadata={"help": "JSON added to each request."})
    judge_cache: bool = field(default=True, metadata={"help": "Keep the server's verdicts on disk."})
    judge_cache_dir: str | None = field(
        default=None, metadata={"help": "The default is ~/.cache/truthful_trl/verdicts, following XDG_CACHE_HOME."}
    )
    judge_max_failure_share: float = field(
        default=0.25,
        metadata={
            "help": "A batch has failed when more than this share of the samples that needed the judge got no verdict."
        },
    )
    judge_failure_patience: int = field(
        default=3, metadata={"help": "Training saves a checkpoint and stops after this many failed batches in a row."}
    )

    def check_judge_settings(self) -> None:
        if self.judge is not None:
            check_choice("judge", self.judge, ("local", "exact", "llm"))
        check_range("judge_max_failure_share", self.judge_max_failure_share, at_least=0, at_most=1)
        check_range("judge_failure_patience", self.judge_failure_patience, at_least=1)
        self.judge_extra_body = json_object("judge_extra_body", self.judge_extra_body)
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
        return LLMClient(
            self.judge_base_url,
            self.judge_model,
            api_key_env=self.judge_api_key_env,
            max_tokens=self.judge_max_tokens,
            temperature=self.judge_temperature,
            extra_body=json_object("judge_extra_body", self.judge_extra_body),
            **self.connection_settings(),
        )

    def connection_settings(self) -> dict[str, Any]:
        """What holds for every served model, be it a judge or not."""
        names = ("concurrency", "timeout", "deadline", "retries", "cache", "cache_dir")
        return {"trusts_cached_check": True, **{name: getattr(self, f"judge_{name}") for name in names}}

    def build_judge(self, device: torch.device | None = None, given: AnswerJudge | None = None) -> AnswerJudge:
        """The judge, ready to use, so that a bad one fails before the policy is loaded."""
        if given is not None:
            return check_ready(check_callable("judge", given))
        if self.judge == "exact":
            return ExactJudge()
        if self.uses_llm_judge:
            return check_ready(LLMJudge(self.build_client()))
        # With a server, `judge_model` names the served model.
        return check_ready(LocalJudge(None if self.judge_base_url else self.judge_model, device=device))


@dataclass(kw_only=True)
class VerifierSettings(JudgeSettings):
    verifier: str | None = field(
        default=None,
        metadata={
            "help": "A Hub id or folder of an NLI model, HHEM-2.1, MiniCheck or a trained span detector. Or the model "
            "at `judge_base_url`, as an 'llm' or a span 'detector'. The default is a local NLI model."
        },
    )
    verifier_threshold: float = field(
        default=0.5, metadata={"help": "The least probability at which a sentence is supported."}
    )

    def check_judge_settings(self) -> None:
        super().check_judge_settings()
        check_range("verifier_threshold", self.verifier_threshold, above=0, at_most=1)
        if self.verifier in ("llm", "detector"):
            self.build_client()

    @property
    def verifier_name(self) -> str | None:
        return self.verifier

    def build_verifier(self, device: torch.device | None = None, given: Verifier | None = None) -> Verifier:
        if given is not None:
            return check_ready(check_callable("verifier", given))
        if self.verifier_name == "llm":
            return check_ready(LLMVerifier(self.build_client()))
        if self.verifier == "detector":
            return check_ready(SpanDetector(self.build_client()))
        return load_verifier(self.verifier, device)


@dataclass(kw_only=True)
class RubricJudgeSettings(VerifierSettings):
    relevance_model: str | None = field(
        default=None, metadata={"help": "The local judge's ranking cross-encoder: a Hub id or a folder."}
    )

    def check_judge_settings(self) -> None:
        super().check_judge_settings()
        if self.judge == "exact" or (self.judge_model is not None and self.judge_base_url is None):
            raise InputError(
                "Long answers are judged at `judge_base_url`, or locally by `verifier` and `relevance_model`."
            )

    @property
    def verifier_name(self) -> str | None:
        """An LLM judge also checks grounding, unless another verifier is named."""
        return self.verifier or ("llm" if self.uses_llm_judge else None)

    def build_rubric_judges(
        self,
        signals: Collection[str],
        device: torch.device | None = None,
        verifier: Verifier | None = None,
        judge: RubricJudge | None = None,
    ) -> tuple[Verifier | None, RubricJudge | None]:
        """The verifier and the judge, ready to use. One that the signals do not need is not built."""
        is_local = judge is None and not self.uses_llm_judge
        if GROUNDING in signals or (is_local and COVERAGE in signals):
            verifier = self.build_verifier(device, verifier)
        if COVERAGE not in signals and RELEVANCE not in signals:
            return verifier, None
        if not is_local:
            return verifier, check_ready(LLMRubricJudge(self.build_client()) if judge is None else judge)
        local = LocalRubricJudge(verifier, self.relevance_model, self.verifier_threshold, device)
        if RELEVANCE in signals:
            local.ranker.load()
        return verifier, local


@dataclass(kw_only=True)
class TeacherSettings(JudgeSettings):
    teacher_base_url: str | None = field(
        default=None,
        metadata={"help": "The teacher's OpenAI-compatible server. It uses the judge's concurrency and time limits."},
    )
    teacher_model: str | None = field(default=None, metadata={"help": "The teacher's name on its server."})
    teacher_api_key_env: str | None = field(
        default=None, metadata={"help": "The name of the environment variable that holds the server's key."}
    )
    teacher_max_tokens: int = field(default=1024, metadata={"help": "A reply's budget, any reasoning included."})
    teacher_temperature: float = field(default=0.7, metadata={"help": "Left out if the server refuses it."})
    teacher_extra_body: dict | str | None = field(default=None, metadata={"help": "JSON added to each request."})

    def check_judge_settings(self) -> None:
        super().check_judge_settings()
        self.teacher_extra_body = json_object("teacher_extra_body", self.teacher_extra_body)
        if self.teacher_base_url is not None or self.teacher_model is not None:
            self.build_teacher_client()

    def build_teacher_client(self) -> LLMClient:
        if self.teacher_base_url is None:
            raise InputError("A teacher needs `teacher_base_url`.")
        return LLMClient(
            self.teacher_base_url,
            self.teacher_model,
            api_key_env=self.teacher_api_key_env,
            max_tokens=self.teacher_max_tokens,
            temperature=self.teacher_temperature,
            extra_body=json_object("teacher_extra_body", self.teacher_extra_body),
            role="teacher",
            **self.connection_settings(),
        )
