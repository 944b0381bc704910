"""Replies that take no training: the model's with an instruction, and the sources' own words."""

from datasets import Dataset

from ...data.conversation import CONVERSATION, Conversation
from ...data.records import Record
from ...data.wording import Prompt
from ...judges.rubric import LocalRubricJudge
from ...methods.rubric.key_points import sources_of
from ...text.evidence import EvidenceIndex
from ...text.structured import as_prose

INSTRUCTION = (
    "Reply to the last message fully and in your own words. State only what the sources in this conversation "
    "support. If they do not have the answer, say so."
)
_RANKED = 6  # sentences of the sources, chosen by their words


def baseline_prompt(row: Record, system_prompt: str | None) -> Prompt:
    """A team's own instructions are left as they are, unless `system_prompt` adds to them."""
    if system_prompt is not None:
        return instructed(row["prompt"], system_prompt)
    # A log's prompt also has a system message where that only holds the passages.
    messages = Conversation.of(row).messages if row.get(CONVERSATION) else row["prompt"]
    has_own = not isinstance(messages, str) and any(message["role"] == "system" for message in messages)
    return row["prompt"] if has_own else instructed(row["prompt"], INSTRUCTION)


def instructed(prompt: Prompt, instruction: str) -> Prompt:
    """It follows the system prompt or, since a model may have no such role, the user's last turn."""
    if isinstance(prompt, str):
        return f"{instruction}\n\n{prompt}".lstrip()
    asking = max((number for number, message in enumerate(prompt) if message["role"] == "user"), default=0)
    place = 0 if prompt[0]["role"] == "system" else asking
    told = prompt[place] | {"content": f"{prompt[place]['content']}\n\n{instruction}".rstrip()}
    return [*prompt[:place], told, *prompt[place + 1 :]]


def best_source_sentences(rows: Dataset, judge: LocalRubricJudge) -> list[str]:
    best = []
    for row in rows:
        index = EvidenceIndex(as_prose(sources_of(row)))
        scores = judge.ranker((row["question"], index.sentences[n]) for n in index.ranked(row["question"], _RANKED))
        best.append(max(scores, key=scores.__getitem__)[1] if scores else "")
    return best
