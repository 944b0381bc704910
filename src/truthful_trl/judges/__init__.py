"""Judges of answers, verifiers of sentences, and teachers that give hints."""

from .exact import ExactJudge
from .key_points.local import LocalKeyPointJudge
from .key_points.protocol import KeyPointJudge
from .key_points.served import LLMKeyPointJudge
from .llm import LLMJudge, LLMVerifier
from .local import LocalJudge
from .protocols import NO_FACT, AnswerJudge, Attempt, Claims, Failure, Outcome, Verifier, verify
from .rubric import Checklist, Comparison, LLMRubricJudge, LocalRubricJudge, RubricJudge
from .server.client import LLMClient
from .settings import load_verifier
from .teacher import Lesson, LLMTeacher, Teacher
from .verifiers.grounding import GroundingVerifier
from .verifiers.local import NLIVerifier
from .verifiers.t5 import HHEMVerifier, MiniCheckVerifier

__all__ = [
    "NO_FACT",
    "AnswerJudge",
    "Attempt",
    "Checklist",
    "Claims",
    "Comparison",
    "KeyPointJudge",
    "LLMKeyPointJudge",
    "LocalKeyPointJudge",
    "LLMRubricJudge",
    "LLMTeacher",
    "Lesson",
    "LocalRubricJudge",
    "RubricJudge",
    "Teacher",
    "ExactJudge",
    "Failure",
    "GroundingVerifier",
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
