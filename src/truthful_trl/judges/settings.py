"""The settings that choose a judge or a verifier."""

from dataclasses import dataclass, field

import torch

from ..errors import InputError, check_choice, check_range, json_object
from .exact import ExactJudge
from .llm import LLMJudge
from .local import LocalJudge
from .protocols import AnswerJudge, Verifier, check_ready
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

    def build_client(self) -> LLMClient:
        if self.judge_base_url is None:
            raise InputError("An LLM judge needs `judge_base_url`.")
        return LLMClient(
            self.judge_base_url,
            self.judge_model,
            api_key_env=self.judge_api_key_env,
            concurrency=self.judge_concurrency,
            timeout=self.judge_timeout,
            deadline=self.judge_deadline,
            retries=self.judge_retries,
            max_tokens=self.judge_max_tokens,
            temperature=self.judge_temperature,
            extra_body=json_object("judge_extra_body", self.judge_extra_body),
            cache=self.judge_cache,
            cache_dir=self.judge_cache_dir,
        )

    def build_judge(self, device: torch.device | None = None) -> AnswerJudge:
        """The judge, ready to use, so that a bad one fails before the policy is loaded."""
        has_server = self.judge_base_url is not None
        judge: AnswerJudge
        if self.judge == "exact":
            judge = ExactJudge()
        elif self.judge == "llm" or (self.judge is None and has_server):
            judge = LLMJudge(self.build_client())
        else:  # with a server, `judge_model` names the served model
            judge = LocalJudge(None if has_server else self.judge_model, device=device)
        check_ready(judge)
        return judge


@dataclass(kw_only=True)
class VerifierSettings(JudgeSettings):
    verifier: str | None = field(
        default=None,
        metadata={
            "help": "A Hub id or folder of an NLI model, HHEM-2.1 or MiniCheck; or 'llm', the judge's server. "
            "The default is a local NLI model."
        },
    )
    verifier_threshold: float = field(
        default=0.5, metadata={"help": "The least probability at which a sentence is supported."}
    )

    def check_judge_settings(self) -> None:
        super().check_judge_settings()
        check_range("verifier_threshold", self.verifier_threshold, above=0, at_most=1)
        if self.verifier == "llm":
            self.build_client()

    def build_verifier(self, device: torch.device | None = None) -> Verifier:
        if self.verifier != "llm":
            return load_verifier(self.verifier, device)
        verifier = LLMVerifier(self.build_client())
        verifier.check()
        return verifier
