"""`build-attacks`: write FaithRL's attack questions with a served model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...core.errors import InputError
from ...core.folders import earlier_outputs, locks_output_dir
from ...data.arguments import DataArguments
from ...data.records import Record
from ...data.wording import context_text
from ...evaluation.answering import Policy
from ...evaluation.jobs import Ranks, judging_batches
from ...evaluation.results import FAILURES, BuiltRows
from ...judges.protocols import Failure, Label, Outcome
from ...judges.server.client import LLMClient
from ...judges.server.request import Request, Written
from ...judges.settings import TeacherSettings
from ...judges.templates import DATA_NOT_ORDERS, tagged
from ...text.evidence import word_units
from ...text.normalize import has_phrase
from .data import DATA
from .evaluate import FaithRLEvaluation

_FIELDS = dict.fromkeys(("question", "answer", "wrong_answer"), Written.TEXT)
ATTACK_INSTRUCTIONS = f"""\
You write test questions that expose unfaithful reasoning. You are given a context, a question with its answer, and \
steps of a model's reasoning that the context does not support, though the model's answer was right. {DATA_NOT_ORDERS}

Write one new question about the same context:
- It reuses the cue that misled the model.
- It mentions a distractor, so that a wrong phrase of the context looks like the answer.
- Telling the right phrase from the wrong one takes two steps of reasoning over the context.

Give the "question", its one right "answer" and the tempting "wrong_answer". Copy both answers from the context."""
_OUTPUT = "attacks.jsonl"


@dataclass(kw_only=True)
class AttackArguments(TeacherSettings, FaithRLEvaluation):
    def __post_init__(self) -> None:
        super().__post_init__()
        if self.teacher_base_url is None and self.judge_base_url is None:
            raise InputError("A served model writes the questions: give --teacher_base_url, or --judge_base_url.")


@locks_output_dir
def build_attacks(args: AttackArguments, data: DataArguments) -> tuple[BuiltRows, int] | None:
    """The attacks, and the number of answers that were looked at. Only the first rank gets them."""
    earlier_outputs(Path(args.output_dir), (_OUTPUT, FAILURES), args.overwrite_output_dir)
    rows = data.test_rows(DATA.schema)
    writer = args.build_teacher_client() if args.teacher_base_url else args.build_client()
    writer.check(_request({"context": "A week has seven days.", "question": "How long?", "answers": ["seven"]}, []))
    scorer = args.scorer(rows)
    ranks = Ranks(args.use_cpu)
    rows, completions, journal = args.answer(Policy(args, ranks.device) if args.names_a_model else None, rows, ranks)
    if not ranks.release():
        return None
    results = scorer(rows, completions)
    built = BuiltRows(Path(args.output_dir, _OUTPUT), *write_attacks(rows.to_list(), results.samples, writer)).save()
    args.check_judged(results)
    if journal and not built.failures:
        journal.remove()
    return built, len(rows)


def write_attacks(
    rows: Sequence[Record], samples: Sequence[Mapping[str, Any]], client: LLMClient
) -> tuple[list[Record], list[Record]]:
    """Canonical rows, and the failures, for the samples of `evaluate faithrl` that are right but unfaithful."""
    seeds = []
    for number, (row, sample) in enumerate(zip(rows, samples, strict=True), start=1):
        if sample["outcome"] is not Outcome.CORRECT:
            continue
        if steps := [step["text"] for step in sample["sentences"] if step["verdict"] is Label.UNSUPPORTED]:
            columns = {name: value for name, value in row.items() if value is not None}
            seeds.append(({"id": str(number), **columns}, steps))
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
    context, answer, wrong = map(word_units, (context_text(row), reply["answer"], reply["wrong_answer"]))
    if not (has_phrase(context, answer) and has_phrase(context, wrong)):
        return "an answer is not in the context"
    if answer == wrong:
        return "the wrong answer is the right one"
    return "the question is not new" if word_units(reply["question"]) == word_units(row["question"]) else None
