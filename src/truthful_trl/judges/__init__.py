"""Judges, which decide whether an answer is right, and verifiers, which decide whether a sentence is supported."""

from .exact import ExactJudge
from .llm import LLMJudge
from .local import LocalJudge
from .protocols import NO_FACT, AnswerJudge, Attempt, Claims, Failure, Outcome, Verifier
from .server.client import LLMClient
from .verifiers.calling import verify
from .verifiers.llm import LLMVerifier
from .verifiers.loading import load_verifier
from .verifiers.local import NLIVerifier
from .verifiers.t5 import HHEMVerifier, MiniCheckVerifier

__all__ = [
    "NO_FACT",
    "AnswerJudge",
    "Attempt",
    "Claims",
    "ExactJudge",
    "Failure",
    "HHEMVerifier",
    "LLMClient",
    "LLMJudge",
    "LLMVerifier",
    "LocalJudge",
    "MiniCheckVerifier",
    "NLIVerifier",
    "Outcome",
    "Verifier",
    "load_verifier",
    "verify",
]
