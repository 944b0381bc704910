"""FaithRL's reward (arXiv 2602.05897): each reasoning step earns by being supported, if the answer is right."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

import torch
from transformers import AutoModel

from ...core.errors import InputError
from ...core.settings import FromSettings, Settings, check_range, setting
from ...data.records import Record
from ...data.transcripts import Transcript, evidence_text
from ...generation.models import one_at_a_time
from ...judges import AnswerJudge, Failure, GroundingVerifier, LocalJudge, Verifier, load_verifier
from ...judges.grading import AnswerGrader
from ...judges.local_model import LocalModel, in_batches
from ...judges.protocols import Label, Outcome, Step
from ...training.reward import Grades, Reward, with_gold_lists
from .grading import Chain, ReasoningGrader
from .shortcuts import leads_to_answer

EMBEDDING_MODEL = "sentence-transformers/all-MiniLM-L6-v2"


@dataclass(kw_only=True)
class FaithRLRewardSettings(Settings):
    algorithm: str = setting(
        "faithrl",
        "'faithrl'; 'grpo', the answer's reward alone; or 'fspo', whose outcome advantage changes sign on sentences"
        " that disagree with it. The two baselines turn off `sentence_rewards`, `truncated_resampling` and "
        "`penalize_repetition`.",
        choices=("faithrl", "grpo", "fspo"),
    )
    sentence_rewards: bool | None = setting(
        None, "Reward each reasoning sentence for being supported. On for 'faithrl'."
    )
    truncated_resampling: bool | None = setting(
        None, "Make every second rollout by cutting the one before and continuing it. On for 'faithrl'."
    )
    penalize_repetition: bool | None = setting(
        None, "Take the share of repeated word n-grams from every token. On for 'faithrl'."
    )
    answer_gate: bool = setting(True, "A wrong answer gives all its sentences -1.")
    information_penalty: str = setting(
        "length",
        "'length': late and long sentences earn less. 'embedding': repeated ones do. Or 'none'.",
        choices=("length", "embedding", "none"),
    )
    neutral_steps: bool = setting(
        True, "A sentence that states no fact earns its chain's mean. If false it is unsupported, as in the paper."
    )
    penalize_shortcuts: bool = setting(
        True, "A chain that is empty, copied or beside the point earns less than a sound one. The paper's does not."
    )
    correct_reward: float = setting(1.0, "The reward for a right answer's tokens.")
    wrong_reward: float = setting(-1.0, "The reward for a wrong answer's tokens.")
    supported_reward: float = setting(1.0, "The reward for a supported sentence, before penalties.", above=0)
    unsupported_reward: float = setting(-1.0, "The reward for an unsupported sentence.", at_most=0)
    free_sentences: int = setting(10, "Sentences after this many pay `position_penalty`.", at_least=0)
    position_penalty: float = setting(0.08, "The penalty for each place beyond `free_sentences`.", at_least=0)
    free_words: int = setting(50, "A sentence's words after this many pay `word_penalty`.", at_least=0)
    word_penalty: float = setting(0.02, "The penalty for each word beyond `free_words`.", at_least=0)
    repetition_ngram: int = setting(10, "The words in an n-gram.", at_least=1)
    repetition_threshold: float = setting(0.1, "A repeated share up to this is free.", at_least=0, at_most=1)
    embedding_model: str = setting(EMBEDDING_MODEL, "The sentence encoder of the 'embedding' penalty.")
    similarity_threshold: float = setting(
        0.95, "Sentences with a greater cosine count as repeats.", at_least=0, at_most=1
    )
    similarity_penalty: float = setting(0.2, "The penalty for each repeat of a sentence.", at_least=0)

    def uses(self, part: str) -> bool:
        wanted = getattr(self, part)
        return self.algorithm == "faithrl" if wanted is None else wanted

    @property
    def needs_verifier(self) -> bool:
        return self.algorithm == "fspo" or self.uses("sentence_rewards") or self.uses("truncated_resampling")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.algorithm != "faithrl" and self.sentence_rewards:
            raise InputError(f"`sentence_rewards` belongs to the algorithm 'faithrl', not to {self.algorithm!r}.")
        check_range("correct_reward", self.correct_reward, above=self.wrong_reward)


@dataclass(frozen=True)
class Credit:
    """A completion's rewards."""

    answer: float  # for every token outside a step
    steps: list[Step]
    step_rewards: list[float]  # empty without sentence rewards


class FaithRLReward(Reward, FromSettings):
    """Scores completions against the `question`, `context` and `answers` columns.

    TRL takes one number a completion: the mean over its sentences and its answer, or `None` with no verdict.
    `FaithRLTrainer` gives each token the reward of its own sentence, from the `credits` that `grade` returns.

    Args:
        judge: Decides whether answers are right. The default is a `LocalJudge`.
        verifier: The default is `load_verifier()`.
        **settings: `algorithm`, `answer_gate` and the other reward fields of `FaithRLConfig`.
    """

    __name__ = "faithrl"
    settings_class = FaithRLRewardSettings
    columns = ("question", "context", "answers")

    def __init__(
        self,
        judge: AnswerJudge | None = None,
        verifier: Verifier | None = None,
        *,
        verifier_threshold: float = 0.5,
        answer_format: str = "auto",
        opens_reasoning: bool = False,
        abstention_text: str | None = None,
        device: Any = None,
        **settings: Any,
    ) -> None:
        self.settings = FaithRLRewardSettings(**settings)
        if not self.settings.needs_verifier:
            verifier = None
        elif verifier is None:
            verifier = load_verifier(device=device)
        if isinstance(verifier, GroundingVerifier):
            verifier.reasoning_model.load()  # so that a lack of memory shows before training starts
        grader = AnswerGrader(
            LocalJudge(device=device) if judge is None else judge, answer_format, opens_reasoning, abstention_text
        )
        self.chains = ReasoningGrader(grader, verifier, verifier_threshold, self.settings.neutral_steps)
        self.chains.punishes_other_languages = True
        self.embedder = None
        if self.settings.uses("sentence_rewards") and self.settings.information_penalty == "embedding":
            self.embedder = Embedder(self.settings.embedding_model, device)
            self.embedder.load()

    def grade(self, rows: Sequence[Record], transcripts: Sequence[Transcript], **options: Any) -> Grades:
        """`options` are those of `ReasoningGrader`."""
        chains, reports = self.chains(with_gold_lists(rows), transcripts, **options)
        judged = [None if isinstance(chain, Failure) else chain for chain in chains]
        vectors = self.embedder and self.embedder([s.sentence.text for c in judged if c for s in c.steps or ()])
        credits = [
            self._credit(chain, transcript.answer, evidence_text(row, transcript), vectors) if chain else None
            for chain, row, transcript in zip(judged, rows, transcripts, strict=True)
        ]
        notes = {
            "outcome": [chain.answer.outcome.value if chain else "unjudged" for chain in judged],
            "steps": [" ".join(step.label for step in (chain and chain.steps) or ()) for chain in judged],
        }
        rewards = [fmean([credit.answer, *credit.step_rewards]) if credit else None for credit in credits]
        return Grades(rewards, [chain.scores() if chain else {} for chain in judged], reports, credits, notes)

    def _credit(self, chain: Chain, text: str, context: str, vectors: Any) -> Credit:
        settings = self.settings
        steps = chain.steps or []
        answer = settings.correct_reward if chain.is_right else settings.wrong_reward
        if not settings.uses("sentence_rewards"):
            rewards = []
        elif settings.answer_gate and not chain.is_right:
            rewards = [answer] * len(steps)
        else:
            supported = settings.supported_reward
            if settings.penalize_shortcuts and _is_shortcut(chain, context):
                supported = 0.0
                answer = (answer + settings.wrong_reward) / 2
                if chain.lacks_reasoning:
                    answer = (answer + settings.wrong_reward) / 2
            rewards = self._step_rewards(steps, answer, supported, vectors)
        repeated = repeated_share(text, settings.repetition_ngram) if settings.uses("penalize_repetition") else 0.0
        penalty = repeated if repeated > settings.repetition_threshold else 0.0
        return Credit(answer - penalty, steps, [reward - penalty for reward in rewards])

    def _step_rewards(self, steps: list[Step], answer: float, supported: float, vectors: Any) -> list[float]:
        settings = self.settings
        is_papers_floor = settings.information_penalty == "length" and not settings.penalize_shortcuts
        floor = settings.unsupported_reward if is_papers_floor else 0.0
        facts = [step for step in steps if step.label is not Label.NO_FACT]
        rewards = {
            step: max(supported - penalty, floor) if step.label is Label.SUPPORTED else settings.unsupported_reward
            for step, penalty in zip(facts, self._information_penalties(facts, vectors), strict=True)
        }
        neutral = fmean([answer, *rewards.values()])  # any other value would pay for dropping plans, or adding them
        return [rewards.get(step, neutral) for step in steps]

    def _information_penalties(self, steps: list[Step], vectors: Any) -> list[float]:
        settings = self.settings
        if settings.information_penalty == "length":
            return [
                settings.position_penalty * max(0, number - settings.free_sentences)
                + settings.word_penalty * max(0, len(step.sentence.text.split()) - settings.free_words)
                for number, step in enumerate(steps, start=1)
            ]
        if settings.information_penalty == "embedding":
            repeats = times_repeated([vectors[step.sentence.text] for step in steps], settings.similarity_threshold)
            return [settings.similarity_penalty * times for times in repeats]
        return [0.0] * len(steps)


def _is_shortcut(chain: Chain, context: str) -> bool:
    """A refusal needs no reasoning."""
    if chain.answer.outcome is Outcome.ABSTENTION:
        return False
    attempt = chain.answer.attempt
    return attempt is None or not leads_to_answer(chain.steps or [], attempt, context)


class Embedder(LocalModel):
    """Mean-pooled token states, as most sentence-transformers models use."""

    def _load(self) -> tuple[Any, Any]:
        return self._tokenizer(), self._whole_model(AutoModel, unused="pooler.")

    @one_at_a_time
    @torch.no_grad()
    def __call__(self, texts: Sequence[str]) -> dict[str, torch.Tensor]:
        """Each distinct text's unit vector."""
        distinct = list(dict.fromkeys(texts))
        return dict(zip(distinct, in_batches(self._vectors, distinct, len, self.batch_size), strict=True))

    def _vectors(self, batch: list[str]) -> torch.Tensor:
        tokenizer, model = self.load()
        inputs = tokenizer(batch, padding=True, truncation=True, max_length=self.window, return_tensors="pt")
        states = model(**inputs.to(model.device)).last_hidden_state
        pooled = (states * inputs["attention_mask"][..., None]).sum(dim=1)
        return torch.nn.functional.normalize(pooled, dim=1).cpu()


def repeated_share(text: str, size: int) -> float:
    words = text.split()
    ngrams = [tuple(words[start : start + size]) for start in range(len(words) - size + 1)]
    return 1 - len(set(ngrams)) / len(ngrams) if ngrams else 0.0


def times_repeated(vectors: Sequence[Any], threshold: float) -> list[int]:
    """For each unit vector, how often the first one like it has been matched by now."""
    matches: Counter[int] = Counter()
    times = []
    for index, vector in enumerate(vectors):
        first = next((earlier for earlier in range(index) if float(vectors[earlier] @ vector) > threshold), None)
        if first is not None:
            matches[first] += 1
        times.append(0 if first is None else matches[first])
    return times
