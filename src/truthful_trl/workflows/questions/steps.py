"""The flags and the steps of `build-questions`."""

import logging
from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path

from ...core.errors import InputError, JudgeError
from ...core.folders import earlier_outputs, locks_output_dir, remove
from ...core.settings import REQUIRED, OverwriteSettings, setting
from ...data.loading import DROPPED_FILE
from ...data.records import Record
from ...data.selection import digest
from ...evaluation.results import write_json_lines
from ...generation.models import pick_device
from ...judges.server.settings import server_setting
from ...judges.settings import GeneratorSettings, VerifierSettings
from ...methods.rubric.data import FORMAT_VERSION
from .documents import Passage, read_passages
from .writing import Question, Writer, check_generator

logger = logging.getLogger(__name__)

_SPLITS = ("train", "validation", "test")


@dataclass(kw_only=True)
class QuestionArguments(GeneratorSettings, VerifierSettings, OverwriteSettings):
    unused_flags = "judge judge_failure_patience judge_max_failure_share"

    dataset_name: str = setting(REQUIRED, "A folder of Markdown, text, HTML, PDF or DOCX documents.")
    output_dir: str = setting(REQUIRED, "Where the rows go. An interrupted run resumes from there.")
    generator_base_url: str = setting(REQUIRED, "The OpenAI-compatible server that writes and answers the questions.")
    generator_model: str | None = server_setting("model")
    generator_api_key_env: str | None = server_setting("api_key_env")
    passage_words: int = setting(200, "The size of the passages that documents are cut into.", at_least=20)
    questions_per_passage: int = setting(3, "Answerable questions to ask for.", at_least=1)
    unanswerable_share: float = setting(0.25, "The share of each split that is unanswerable.", at_least=0, at_most=0.9)
    validation_fraction: float = setting(0.1, "The share of documents held out for validation.", at_least=0, below=1)
    test_fraction: float = setting(0.1, "The share of documents held out for testing.", at_least=0, below=1)
    use_cpu: bool = setting(False, "Run the verifier on the CPU even if there is an accelerator.")

    def split_of(self, documents: set[str]) -> dict[str, str]:
        """By a hash of each name, so that no seed or order plays a part."""
        fractions = {"validation": self.validation_fraction, "test": self.test_fraction}
        held: list[str] = []
        for name, share in fractions.items():
            if share > 0:
                held += [name] * max(round(share * len(documents)), 1)
        if len(held) >= len(documents):
            raise InputError(
                f"Splits go by document, and {len(documents)} usable documents leave none to train on. Add documents, "
                "cut a long one into files, or lower --validation_fraction and --test_fraction."
            )
        return dict(zip_longest(sorted(documents, key=digest), held, fillvalue="train"))

    def unanswerable_beside(self, answerable: int) -> int:
        return round(answerable * self.unanswerable_share / (1 - self.unanswerable_share))


@locks_output_dir
def build_questions(args: QuestionArguments) -> tuple[dict[str, list[Record]], list[Record]]:
    """The rows of each split that has any, and what was left out with the reason."""
    folder = Path(args.output_dir)
    stale = earlier_outputs(folder, [f"{name}.jsonl" for name in _SPLITS], args.overwrite_output_dir)
    passages, dropped = read_passages(Path(args.dataset_name).expanduser(), args.passage_words, folder)
    _warn_of_files(dropped)
    rows = _checked_rows(args, passages, dropped)
    remove(stale)
    for split, written in rows.items():
        write_json_lines(folder / f"{split}.jsonl", written)
    write_json_lines(folder / DROPPED_FILE, dropped)
    return rows, dropped


def _warn_of_files(dropped: list[Record]) -> None:
    by_reason: dict[str, list[str]] = defaultdict(list)
    for entry in dropped:
        names = by_reason[entry["reason"]]
        if "passage" not in entry:
            names.append(entry["document"])
    for reason, names in by_reason.items():
        if names:
            more = f" and {len(names) - 5:,} more" if len(names) > 5 else ""
            logger.warning(f"Left out, since {reason}: {', '.join(names[:5])}{more}")


def _checked_rows(args: QuestionArguments, passages: list[Passage], dropped: list[Record]) -> dict[str, list[Record]]:
    folder = Path(args.output_dir)
    if not passages:
        write_json_lines(folder / DROPPED_FILE, dropped)
        why = f" {dropped[0]['document']}: {dropped[0]['reason']}." if dropped else ""
        raise InputError(f"{args.dataset_name} holds no document with text to ask about.{why}")
    args.split_of({passage.document for passage in passages})
    client = args.build_generator(folder / ".replies")
    check_generator(client)
    writer = Writer(client, args.build_verifier(pick_device(args.use_cpu)), args.verifier_threshold, passages, dropped)
    answerable = writer.answerable(args.questions_per_passage)
    if len({question.passage.document for question in answerable}) < len(_SPLITS):  # which may end the run below
        write_json_lines(folder / DROPPED_FILE, dropped)
    if not answerable:
        reason, count = Counter(entry["reason"] for entry in dropped).most_common(1)[0]
        raise JudgeError(
            f"No question passed its checks. The commonest reason, {count:,} times: {reason}. {folder / DROPPED_FILE} "
            "lists them all."
        )
    split_of = args.split_of({question.passage.document for question in answerable})
    wanted = args.unanswerable_beside(len(answerable))
    unanswerable = writer.unanswerable(wanted) if wanted else []

    def in_split(questions: list[Question], split: str) -> list[Question]:
        return [question for question in questions if split_of.get(question.passage.document, "train") == split]

    rows = {}
    for split in _SPLITS:
        kept = in_split(answerable, split)
        spare = _spread(in_split(unanswerable, split))
        size = args.unanswerable_beside(len(kept))
        if len(spare) < size:
            logger.warning(f"{split} has {len(spare)} unanswerable questions of the {size} wanted: the rest failed.")
        dropped += [
            q.passage.dropped("there are enough unanswerable questions", question=q.text) for q in spare[size:]
        ]
        kept += spare[:size]
        if kept:
            rows[split] = sorted(map(_row, kept), key=lambda row: (row["source_id"], row["id"]))
    return rows


def _spread(questions: list[Question]) -> list[Question]:
    """Each passage's first question comes before any passage's second."""
    by_passage = defaultdict(list)
    for question in sorted(questions, key=lambda question: digest(question.passage.text)):
        by_passage[question.passage].append(question)
    return [question for rank in zip_longest(*by_passage.values()) for question in rank if question]


def _row(question: Question) -> Record:
    passage = question.passage
    return {
        "id": f"{passage.document}#{passage.number}-{digest(question.text)[:8]}",
        "question": question.text,
        "context": passage.text,
        "answers": list(question.answers),
        "rubric": [{"text": point, "required": question.is_answered_by(point)} for point in question.points],
        "reference": " ".join(question.points),
        "source_id": passage.document,
        "format_version": FORMAT_VERSION,
    }
