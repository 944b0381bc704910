"""The names and shapes that public question-answering sets give to questions, answers and passages."""

import math
import re
import warnings
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from bs4 import BeautifulSoup

from ..core.errors import InputError, explained
from .gold import Unlabelled, true_answers
from .records import Located, Record, column_key, unquote, unquote_list, unquote_mapping

# The first name present is used.
COLUMN_NAMES = {
    "id": ("id", "_id", "qid", "question_id", "interaction_id"),
    "question": ("question", "query", "problem", "question_text", "user_input"),
    "context": tuple(
        "context contexts passages passage paragraphs paragraph retrieved_chunks retrieved_contexts search_results "
        "documents document ctxs knowledge support context_document docs".split()
    ),
    "answers": tuple(
        "answers answer golden_answers gold_answers gold_answer ground_truth ground_truths reference_answer "
        "expected_answer correct_answer right_answer best_answer possible_answers short_answers answer_text target "
        "correct_answers reference_answers expected_output".split()
    ),
}
MORE_ANSWERS = ("alternative_answers", "alt_ans", "answer_aliases", "correct_answers")
# Token and offset annotations, which are large and of no use to a reward.
DROPPED = ("context_tokens", "question_tokens", "detected_answers")
PASSAGE_TEXTS = (
    "text",
    "paragraph_text",
    "chunk_text",
    "passage_text",
    "sentences",
    "content",
    "contents",
    "page_content",
)
_TRIVIAQA_SOURCES = {"entity_pages": "wiki_context", "search_results": "search_context"}


def flatten(records: Iterable[Located]) -> Iterator[Located]:
    """One record for each question. SQuAD's files nest questions in articles and paragraphs, MRQA's in paragraphs."""
    for place, record in _with_withheld_answers(records):
        if record.keys() == {"header"}:  # the first line of an MRQA file
            continue
        if _is_dialogue(record):
            yield from _turns(place, record)
            continue
        nest = next((key for key in ("qas", "data", "paragraphs") if _holds_records(record.get(key))), None)
        if nest is None or any(column_key(name) in COLUMN_NAMES["question"] for name in record):
            yield place, _with_plain_context(place, record)
            continue
        outer = {} if nest == "data" else {key: value for key, value in record.items() if key != nest}
        yield from flatten((f"{place}, {nest}[{n}]", {**outer, **inner}) for n, inner in enumerate(record[nest]))


def _with_withheld_answers(records: Iterable[Located]) -> Iterator[Located]:
    """In MS MARCO 1.1, [] means that there is no answer. On the Hub, it is also in every row of a withheld split."""
    empty: list[Located] = []
    remaining = iter(records)
    for place, record in remaining:
        if "wellFormedAnswers" not in record:
            remaining = chain([(place, record)], remaining)
            break
        if unquote_list(record.get("answers")) != []:
            return chain(empty, [(place, record)], remaining)
        empty.append((place, record))
    return chain(((place, {**record, "answers": None}) for place, record in empty), remaining)


def _is_dialogue(record: Record) -> bool:
    """QuAC, on the Hub or in its own file."""
    turns = record.get("qas")
    return {"questions", "turn_ids", "orig_answers"} <= record.keys() or bool(
        turns and _holds_records(turns) and "orig_answer" in turns[0]
    )


def _turns(place: str, dialogue: Record) -> list[Located]:
    """A question such as "And then?" needs the topic and the turns before it. They go first, where no cut falls."""
    with explained(f"{place} is not in QuAC's layout"):
        if "qas" in dialogue:
            turns = [(qa["id"], qa["question"], qa["answers"], qa["orig_answer"]["text"]) for qa in dialogue["qas"]]
        else:
            golds = [turn["texts"] for turn in _as_list(dialogue["answers"])]
            said = dialogue["orig_answers"]["texts"]
            turns = list(zip(dialogue["turn_ids"], dialogue["questions"], golds, said, strict=True))
        title = dialogue.get("title") or dialogue.get("wikipedia_page_title")
        topic = {"title": title, "text": dialogue.get("background")}
        text = {"title": dialogue.get("section_title"), "text": dialogue["context"].removesuffix(" CANNOTANSWER")}
    rows: list[Located] = []
    earlier: list[str] = []
    for number, (id_, question, answers, reply) in enumerate(turns):
        context = [topic, {"title": "The conversation so far", "text": " ".join(earlier)}, text]
        row = {"id": id_, "question": question, "context": context, "answers": answers, "title": title}
        rows.append((f"{place}, turn {number + 1}", row))
        earlier.append(f"Q: {question} A: {'(no answer)' if reply == 'CANNOTANSWER' else reply}")
    return rows


def _with_plain_context(place: str, record: Record) -> Record:
    if {"QuestionId", "EntityPages"} <= record.keys():
        raise InputError(
            f"{place}: TriviaQA's own files only name their pages, and do not hold them. "
            "Use its rows on the Hub, mandarjoshi/trivia_qa."
        )
    if isinstance(context := record.get("context"), str) and context.endswith(" CANNOTANSWER"):  # QuAC
        return {**record, "context": context.removesuffix(" CANNOTANSWER")}
    if not _TRIVIAQA_SOURCES.keys() <= record.keys():
        return record
    with explained(f"{place} is not in TriviaQA's layout"):
        passages = [
            {"title": page["title"], "text": page[text]}
            for column, text in _TRIVIAQA_SOURCES.items()
            for page in _as_list(unquote(record[column]))
        ]
    return {name: value for name, value in record.items() if name not in _TRIVIAQA_SOURCES} | {"context": passages}


def _as_list(value: Any) -> Any:
    """One passage, or the Hub's layout of a list for each field, as a list of passages."""
    if not isinstance(value, dict):
        return value
    if not all(isinstance(column, list) for column in value.values()):
        return [value]
    return [dict(zip(value, row, strict=False)) for row in zip(*value.values(), strict=False)]


def _holds_records(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(item, dict) for item in value)


def is_blank(value: Any) -> bool:
    return (
        value is None
        or (isinstance(value, float) and math.isnan(value))
        or (isinstance(value, str) and not value.strip())
    )


def as_text(value: Any) -> str:
    if not isinstance(value, str | int | float):
        raise InputError(f"expected text, found {str(value)[:60]!r}")
    return str(value).lower() if isinstance(value, bool) else str(value).strip()


def as_required_text(value: Any) -> str:
    if is_blank(value):
        raise InputError("it is empty")
    return as_text(value)


def as_optional_text(value: Any) -> str:
    return "" if is_blank(value) else as_text(value)


def as_id(value: Any) -> str | None:
    return as_optional_text(value) or None


def as_prompt(value: Any) -> str | list[dict[str, Any]]:
    messages = unquote_list(value)
    if (
        isinstance(messages, list)
        and messages
        and all(isinstance(m, dict) and {"role", "content"} <= m.keys() for m in messages)
    ):
        return messages
    if not isinstance(value, str) or is_blank(value):
        raise InputError("expected text, or a list of messages with `role` and `content`")
    return value


def as_flag(value: Any) -> bool:
    text = "" if is_blank(value) else as_text(value).lower()
    if text not in ("true", "yes", "1", "1.0", "false", "no", "0", "0.0"):
        raise InputError(f"expected true or false, found {value!r}")
    return text in ("true", "yes", "1", "1.0")


def as_answers(value: Any) -> list[str]:
    written = value
    value = unquote_list(value)
    if value is not written and len(value) > 1 and all(isinstance(item, int | float) for item in value):
        raise InputError(f"{written} may be one answer or several. Write each answer in quotes, in a list")
    if isinstance(value, str) and re.fullmatch(r"\s*\[\s*([\"'].*|[^][]*,[^][]*\]\s*)", value, re.DOTALL):
        raise InputError(f'{value[:60]} is not a list that can be read. Write it as ["one answer", "another"]')
    if isinstance(mapping := unquote_mapping(value), dict):
        if "text" in mapping:  # SQuAD on the Hub
            value = mapping["text"]
        elif "value" in mapping and isinstance(mapping.get("aliases"), list):  # TriviaQA
            value = [mapping["value"], *mapping["aliases"]]
    items = [
        item["text"] if isinstance(item, dict) and "text" in item else item
        for item in (value if isinstance(value, list | tuple) else [value])
    ]
    answers = [as_text(item) for item in items if not is_blank(item)]
    if items and not answers:
        raise Unlabelled("it is empty. Write [] to mark the question as unanswerable")
    return true_answers(answers)


def as_more_answers(value: Any) -> list[str]:
    """Alternatives are a list by definition, so numbers as a program prints them are several: [1, 2], not [1,200]."""
    items = unquote_list(value)
    is_printed = isinstance(items, list) and value == f"[{', '.join(map(str, items))}]"
    return as_answers(items if is_printed else value)


def as_context(value: Any) -> str | list[str]:
    value = _as_list(unquote_list(value))
    if not isinstance(value, list):
        return "" if is_blank(value) else as_text(value)
    # Search results often repeat a page.
    return list(dict.fromkeys(passage for item in value if not is_blank(item) and (passage := _passage(item))))


def as_required_context(value: Any) -> str | list[str]:
    if not (context := as_context(value)):
        raise InputError("it is empty, so no sentence could be checked against it")
    return context


def _passage(item: Any) -> str:
    if isinstance(item, list) and len(item) == 2:  # HotpotQA and 2WikiMultiHopQA: a title and its sentences
        title, body = item
    elif isinstance(item, dict) and "page_result" in item:  # CRAG
        title = _html_text(item.get("page_name"))
        body = _html_text(item["page_result"]) or _html_text(item.get("page_snippet"))
    elif isinstance(item, dict):
        title = item.get("title")
        body = _passage_text(item)
    else:
        title = None
        body = item
    text = " ".join(as_text(part) for part in (body if isinstance(body, list) else [body]) if not is_blank(part))
    return text if is_blank(title) or not text else f"{as_text(title)}: {text}"


def _passage_text(passage: Record) -> Any:
    for key in PASSAGE_TEXTS:
        if key in passage:
            return passage[key]
    raise InputError(f"a passage has the fields {', '.join(passage)}, and none of {', '.join(PASSAGE_TEXTS)}")


def _html_text(html: str | None) -> str:
    return " ".join(html_content(html).get_text(" ").split())


def html_content(html: str | None, parser: str = "html.parser") -> BeautifulSoup:
    """The page without its scripts and menus."""
    with warnings.catch_warnings(action="ignore"):  # it warns of pages that look like XML or a URL
        page = BeautifulSoup(html or "", parser)
    for element in page(["head", "script", "style", "noscript", "template", "svg", "nav", "footer"]):
        # An unclosed tag swallows the page, which must not go with it.
        if not element.decomposed and element.find(["body", "main"]) is None:
            element.decompose()
    return page


def as_evidence(value: Any) -> str:
    passages = as_context(value)
    return passages if isinstance(passages, str) else "\n\n".join(passages)
