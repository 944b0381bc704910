"""`--answer_with`: another model replies to the log's conversations."""

import json
import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from datasets import Dataset

from ...core.errors import InputError
from ...data.conversation import CONVERSATION
from ...data.left_out import Unreadable
from ...data.records import Record
from ...evaluation.answerer import Answerer
from ...evaluation.answering import Answer
from ...evaluation.base import model_record, rows_trained_on
from ...evaluation.groups import GROUP
from ...evaluation.jobs import Journal, Ranks, work_through
from ...evaluation.results import CUT_OFF
from ...migrations import journalled_answer
from .logs import LoggedReply, contexts_of

logger = logging.getLogger(__name__)

_SAID_NOTHING = "its new reply reached `answer_max_tokens` before it said anything"


def count_rows_trained_on(replies: Sequence[LoggedReply], answerer: Answerer, ranks: Ranks) -> int:
    """Of the log's rows, a lower bound. Training knows a row by its question, its passages and maybe its reply."""
    if not model_record(answerer.settings):
        return 0
    rows = {reply.row["row"]: (reply.row, reply.whole or reply.conversation) for reply in replies}
    forms = [
        {
            "question": question,
            "context": "\n\n".join(whole.passages),
            "response": response,
            CONVERSATION: whole.to_json(),
        }
        for row, whole in rows.values()
        for question in {whole.question, row.get("question") or ""}
        for response in {row["response"], ""}
    ]
    count = min(rows_trained_on(answerer.settings, Dataset.from_list(forms)), len(rows))
    if count and ranks.index == 0:
        logger.warning(
            f"The model was trained on the questions of at least {count:,} of these rows, so its rate will be too "
            "low. Measure it on conversations that training never saw."
        )
    return count


def answered_anew(
    replies: list[LoggedReply], answerer: Answerer, ranks: Ranks, folder: Path | None, starts_over: bool
) -> list[LoggedReply]:
    """Each with the new reply, and the sources that the model was shown. Any labels were about the old one."""
    journal = None if folder is None else _journal(replies, answerer, folder)
    if journal and starts_over:
        journal.remove()
    kept = ("row", "turn", "id", "question", GROUP)
    anew = [replace(reply, row={name: reply.row.get(name) for name in kept} | {"response": ""}) for reply in replies]
    asked = [number for number, reply in enumerate(replies) if reply.conversation.question and not reply.unreadable]
    if not asked:
        raise InputError("--answer_with needs rows with a `question`, or with a user's turn in `messages`.")
    prompts = {}
    for number in asked:
        try:
            shown, prompts[number] = answerer.fit(replies[number].conversation)
            anew[number] = replace(anew[number], conversation=shown)
        except Unreadable as reason:
            anew[number] = replace(anew[number], unreadable=str(reason))

    def answer(part: list[int]) -> list[Record]:
        numbers = [asked[place] for place in part if asked[place] in prompts]
        found = answerer.reply_to([anew[n].conversation for n in numbers], [prompts[n] for n in numbers])
        said = {n: Answer(reply.text, is_cut_off=reply.is_cut_off) for n, reply in zip(numbers, found, strict=True)}
        return [said.get(asked[place], Answer(""))._asdict() for place in part]

    size = answerer.settings.per_device_eval_batch_size
    entries = work_through(range(len(asked)), answer, size, ranks, journal, "Answering")
    answers = [Answer(**journalled_answer(entry, calls_tools=False)) for entry in entries]
    for number, said in zip(asked, answers, strict=True):
        anew[number].row.update({"response": said.output, CUT_OFF: said.is_cut_off})
        if said.is_cut_off and not said.output:
            anew[number] = replace(anew[number], unreadable=_SAID_NOTHING)
    shortened = sum(new.conversation is not old.conversation for new, old in zip(anew, replies, strict=True))
    if shortened and ranks.index == 0:
        logger.warning(f"{shortened} of {len(asked)} conversations were cut to fit the model's `max_prompt_length`.")
    if (cut := sum(said.is_cut_off for said in answers)) and ranks.index == 0:
        budget = answerer.settings.max_completion_length
        logger.warning(f"{cut} of {len(asked)} replies were cut off at `answer_max_tokens` ({budget}).")
    return anew


def _journal(replies: Sequence[LoggedReply], answerer: Answerer, folder: Path) -> Journal:
    asked = [
        [reply.row.get("question"), context, _request(reply), reply.unreadable]
        for reply, context in zip(replies, contexts_of(replies), strict=True)
    ]
    return Journal(folder, (answerer.identity(), asked))


def _request(reply: LoggedReply) -> str | None:
    if reply.unreadable:
        return None
    return json.dumps(None if reply.conversation.is_flat else reply.conversation.prompt())
