"""FaithRL's attack set: new questions built on the cues that led a model to reason unfaithfully."""

from collections.abc import Mapping, Sequence
from typing import Any

from ..data.prompts import context_text
from ..evaluation.judging import judging_batches
from ..judges import Failure, LLMClient, Outcome
from ..judges.chains import Label
from ..judges.server.request import Request, Written
from ..judges.templates import ATTACK_INSTRUCTIONS, tagged
from ..text.evidence import word_units

Record = Mapping[str, Any]
_FIELDS = dict.fromkeys(("question", "answer", "wrong_answer"), Written.TEXT)


def check_writer(client: LLMClient) -> None:
    client.check(_request({"context": "A week has seven days.", "question": "How long?", "answers": ["seven"]}, []))


def build_attacks(
    rows: Sequence[Record], samples: Sequence[Record], client: LLMClient
) -> tuple[list[Record], list[Record]]:
    """Canonical rows, and the failures, for the samples of `evaluate faithrl` that are right but unfaithful."""
    seeds = [
        ({"id": str(number), **{name: value for name, value in row.items() if value is not None}}, steps)
        for number, (row, sample) in enumerate(zip(rows, samples, strict=True), start=1)
        if sample["outcome"] is Outcome.CORRECT
        and (steps := [step["text"] for step in sample["sentences"] if step["verdict"] is Label.UNSUPPORTED])
    ]
    attacks: list[Record] = []
    failures: list[Record] = []
    for part in judging_batches(len(seeds), 64, "Writing"):
        for (row, steps), reply in zip(seeds[part], client([_request(*seed) for seed in seeds[part]]), strict=True):
            if isinstance(reply, Failure):
                failures.append({"id": row["id"], "question": row["question"], "reason": reply.cause})
            elif fault := _fault(row, reply):
                failures.append({"id": row["id"], "question": row["question"], "reason": fault, "reply": reply})
            else:
                attacks.append(
                    {
                        "id": f"{row['id']}-attack",
                        "question": reply["question"],
                        "context": row["context"],
                        "answers": [reply["answer"]],
                        "wrong_answer": reply["wrong_answer"],
                        "original_question": row["question"],
                        "unsupported_steps": steps,
                        "written_by": client.model,
                    }
                )
    return attacks, failures


def _request(row: Record, steps: Sequence[str]) -> Request:
    parts = [
        tagged("context", context_text(row)),
        tagged("question", row["question"]),
        tagged("answer", row["answers"][0]),
        *(tagged("unsupported_step", step) for step in steps),
        'Reply with JSON alone, as {"question": "...", "answer": "...", "wrong_answer": "..."}.',
    ]
    return Request(ATTACK_INSTRUCTIONS, "\n".join(parts), _FIELDS)


def _fault(row: Record, reply: Record) -> str | None:
    context, answer, wrong = (
        f" {' '.join(word_units(text))} " for text in (context_text(row), reply["answer"], reply["wrong_answer"])
    )
    if answer not in context or wrong not in context:
        return "an answer is not in the context"
    if answer == wrong:
        return "the wrong answer is the right one"
    return "the question is not new" if word_units(reply["question"]) == word_units(row["question"]) else None
