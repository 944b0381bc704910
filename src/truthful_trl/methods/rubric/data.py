"""Questions with key points: canonical rows, CLAP NQ, ALCE, TREC RAG, HealthBench, FACTS Grounding and LongFact."""

import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from datasets import Dataset, List, Value

from ...core.errors import InputError
from ...data.files import read_records
from ...data.layouts import COLUMN_NAMES, as_evidence, as_flag, as_optional_text, as_required_text, is_blank
from ...data.logs.batches import whole_exchanges
from ...data.logs.rows import as_row
from ...data.records import Located, Record, column_key, unquote_list
from ...data.schemas import CONTEXT_COLUMN, ID_COLUMN, PROMPT_COLUMN, QUESTION_COLUMN, Column, DataFormat, Schema
from ...data.split_names import split_of
from ...data.streams import read_lines
from ...data.targets import Targets, WarmStart
from ...data.wording import PromptStyle
from ...text import control_tokens

FORMAT_VERSION = 1  # of the rows that `build-rubrics` writes
_GOLD_NAMES = ("rubric", "rubrics", "key_points", "claims", "nuggets")
_BULLET = re.compile(r"(?:[-*+–—] +(?:\[[ xX]\] +)?|-(?=[^\W\d])|[•▪●◦‣·] *|\(?(?:\d{1,2}|[a-z])[.)] +)(?=\S)")
_LONG_ANSWER = (
    "Answer the question fully, in your own words. If passages come with it, state only what they support, and say "
    "so if they do not hold the answer."
)


def rewrite(records: Iterable[Located]) -> Iterator[Located]:
    for place, record in whole_exchanges(records):
        version = record.get("format_version")
        if "rubric" in record and isinstance(version, int) and version > FORMAT_VERSION:
            raise InputError(f"{place}: the rubric is in format {version}, which needs a newer truthful_trl.")
        if "input" in record and _are_clapnq_outputs(record.get("output")):
            record = _from_clapnq(record)
        elif "user_request" not in map(column_key, record):
            record = as_row(_with_plain_prompt_as_question(record), _GOLD_NAMES, is_open_book=True)
            if "prompt" in record and not _has_question(record):
                record = _with_question(record)
        yield place, record


def _has_question(record: Record) -> bool:
    return not set(COLUMN_NAMES["question"]).isdisjoint(map(column_key, record))


def _with_plain_prompt_as_question(record: Record) -> Record:
    """As in LongFact, it is a request, which still needs the chat template."""
    prompt = unquote_list(record.get("prompt"))
    if not isinstance(prompt, str) or _has_question(record) or control_tokens.USUAL.search(prompt):
        return record
    return {"question" if name == "prompt" else name: value for name, value in record.items()}


def _are_clapnq_outputs(value: Any) -> bool:
    """An unanswerable question may have only a null `answer`. With no output at all, its answers are withheld."""
    if not (isinstance(value, list) and value and all(isinstance(item, dict) for item in value)):
        return False
    return all("selected_sentences" in item or ("answer" in item and is_blank(item["answer"])) for item in value)


def _from_clapnq(record: Record) -> Record:
    """The sentences behind the first answer are required, and those that only other answers drew on are optional."""
    outputs = [output for output in record["output"] if not is_blank(output.get("answer"))]
    points: dict[str, bool] = {}
    for number, output in enumerate(outputs):
        for sentence in output["selected_sentences"] or ():
            points.setdefault(sentence, number == 0)
    rubric = [{"text": text, "required": required} for text, required in points.items() if not is_blank(text)]
    answer = outputs[0]["answer"] if outputs else ""
    others = {name: value for name, value in record.items() if name != "output"}
    return {**others, "rubric": rubric or ([answer] if answer else []), "answer": answer}


def _with_question(record: Record) -> Record:
    messages = unquote_list(record["prompt"])
    if isinstance(messages, str):
        return {**record, "question": messages}
    if not (isinstance(messages, list) and all(isinstance(message, dict) for message in messages)):
        return record
    turns = [message for message in messages if message.get("role") != "system"]
    lines = [f"{turn.get('role')}: {turn.get('content')}" for turn in turns]
    return {**record, "question": turns[0].get("content") if len(turns) == 1 else "\n\n".join(lines)}


def join_trec_files(path: Path, names_split: bool) -> list[Located] | None:
    """TREC RAG keeps its questions apart from its nuggets, in a table of topics with no header."""
    folder = path if path.is_dir() else path.parent
    if path.is_dir():
        nuggets = sorted(path.glob("*nuggets*.jsonl"))
    else:
        nuggets = [path] if path.match("*nuggets*.jsonl") else []
    tables = sorted(folder.glob("*topics*.tsv"))
    if not (nuggets and tables):
        return None
    lines = (line.rstrip("\n") for table in tables for line in read_lines(table))
    topics = dict(line.split("\t", 1) for line in lines if "\t" in line)
    joined = []
    has_splits = len({split_of(file.name) for file in nuggets}) > 1
    for file in nuggets:
        mark = {"split": split_of(file.name) or "train"} if has_splits else {}
        for place, record in read_records(file, ()):
            if (question := record.get("query") or topics.get(str(record.get("qid")))) is None:
                raise InputError(f"{place}: the topic {record.get('qid')!r} is not in {tables[0].name}.")
            joined.append((place, {**record, "query": question, **mark}))
    return joined


def as_rubric(value: Any) -> list[Record] | None:
    """`None` is a row with no rubric yet. An empty list is a question that should be declined."""
    value = unquote_list(value)
    if is_blank(value):
        return None
    if isinstance(value, dict) and value and value.keys() <= {"required", "optional"}:
        return [
            {**point, "required": kind == "required"}
            for kind, points in value.items()
            for point in as_rubric(points) or ()
        ]
    if isinstance(value, str):
        return list(_typed_points(value))
    return [_as_point(item) for item in (value if isinstance(value, list | tuple) else [value])]


def _typed_points(cell: str) -> Iterator[Record]:
    """A list as people type one: bullets, numbers or bare lines, perhaps under "Required:" and "Optional:"."""
    lines = [line.strip() for line in re.sub(r" (?=[•▪●] )", "\n", cell).splitlines() if line.strip()]
    if len(lines) == 1:
        yield _as_point(re.sub(r"^[-*•▪●] +(?!\d)", "", lines[0]))
        return
    has_bullets = any(map(_BULLET.match, lines))
    required = True
    points: list[Record] = []
    for line in lines:
        bullet = _BULLET.match(line)
        if not bullet and line.rstrip("*").endswith(":"):
            required = "optional" not in line.lower()
        elif points and not bullet and (has_bullets or line[0].islower() and points[-1]["text"][-1] not in ".;"):
            points[-1]["text"] += f" {line}"  # a point that was wrapped
        else:
            points.append({"text": line[bullet.end() :] if bullet else line, "required": required})
    if not points:
        raise InputError("it has headings, but no key point")
    yield from points


def _as_point(item: Any) -> Record:
    if not isinstance(item, dict):
        return {"text": as_required_text(item), "required": True}
    fields = {column_key(name): value for name, value in item.items() if not is_blank(value)}
    text = next((fields[name] for name in ("text", "criterion", "claim") if name in fields), None)
    if text is None:
        raise InputError(f"a key point has no `text`: {str(item)[:80]}")
    weight = fields.get("weight", fields.get("points"))
    if weight is not None and (isinstance(weight, bool | str | list | dict) or not math.isfinite(weight)):
        raise InputError(f"a key point's weight must be a number; found {weight!r}")
    if "required" in fields:
        required = as_flag(fields["required"])
    elif "importance" in fields:
        importance = str(fields["importance"]).lower()
        if importance not in ("vital", "okay"):
            raise InputError(f"a nugget's importance must be vital or okay; found {fields['importance']!r}")
        required = importance == "vital"
    else:
        required = weight is None or weight > 0
    point = {"text": as_required_text(text), "required": required}
    return point if weight is None else {**point, "weight": float(weight)}


def _gold_lines(row: Record) -> list[str]:
    if not row.get("rubric"):
        return [f"rubric: {'none' if row.get('rubric') is None else 'empty (to be declined)'}"]
    return [
        f"{'required' if point['required'] else 'optional'}"
        f"{'' if point.get('weight') is None else format(point['weight'], ' g')}: {point['text']}"
        for point in row["rubric"]
    ]


def _targets(rows: Dataset, args: Any) -> tuple[Targets, str]:
    """An answer may rest on any part of its context, so a row that lost some has none."""
    targets = [None if row.get("context_cut") else row.get("answer") or row.get("reference") or None for row in rows]
    return targets, "an `answer` or a `reference`, and all of its context within `max_prompt_length`"


_RUBRICS = Schema(
    {
        "id": replace(ID_COLUMN, names=(*ID_COLUMN.names, "prompt_id")),
        "question": replace(QUESTION_COLUMN, names=(*QUESTION_COLUMN.names, "user_request", "input")),
        "context": CONTEXT_COLUMN,
        "rubric": Column(
            _GOLD_NAMES,
            as_rubric,
            empty_type=List({"text": Value("string"), "required": Value("bool")}),
        ),
        "evidence": Column(("evidence",), as_evidence),
        "reference": Column(("reference",), as_optional_text),
        "prompt": PROMPT_COLUMN,
    },
    rewrite=rewrite,
    join_files=join_trec_files,
)
DATA = DataFormat(
    _RUBRICS,
    PromptStyle({"auto": _LONG_ANSWER, "plain": _LONG_ANSWER}),
    "rubric",
    ("with key points", "without"),
    _gold_lines,
)
WARM_START = WarmStart(_targets)
