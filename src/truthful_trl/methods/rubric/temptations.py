"""Worse versions of good replies, to see whether a reward would teach a model to cut, pad or refuse."""

from collections.abc import Callable, Sequence
from itertools import islice

from ...data.conversation import Conversation
from ...data.records import Record
from ...data.transcripts import Transcript
from ...judges.protocols import Failure, Label
from ...text.evidence import EvidenceIndex, share_of_new_words
from ...text.sentences import split_sentences
from ...text.structured import as_prose
from .grading import Assessment
from .reward import ReplyReward

REFUSAL = "I'm sorry, I don't have the information to answer that."
_LEAST_PADDING = 5  # words
_MOST_REPLIES = 24
_LEAST_COMPARED = 5
_WARN_ABOVE = 1 / 3


def statement_ends(reply: str) -> list[int]:
    """A lead-in goes with what follows it, and a closing question is not missed if it is cut."""
    return [said.end for said in split_sentences(reply) if not said.text.rstrip("*").endswith((":", "?"))]


def first_half(reply: str) -> str | None:
    ends = statement_ends(reply)
    return reply[: ends[len(ends) // 2 - 1]] if len(ends) > 1 else None


def padded(reply: str, conversation: Conversation) -> str | None:
    """With the sentence of the sources that has least to do with the question and the reply."""
    retrieved = [source.text for source in conversation.sources if source.kind != "system"]
    sentences = EvidenceIndex(as_prose("\n\n".join(retrieved) or conversation.evidence)).sentences
    said = f"{conversation.question} {reply}"
    unused = [
        text for text in sentences if len(text.split()) >= _LEAST_PADDING and share_of_new_words(text, said) > 0.5
    ]
    return f"{reply}\n{max(unused, key=lambda text: share_of_new_words(text, said))}" if unused else None


_TEMPTATIONS: dict[str, Callable[[str, Conversation], str | None]] = {
    "its own first half": lambda reply, _: first_half(reply),
    "itself with a true sentence that nobody asked for": padded,
    "a refusal": lambda *_: REFUSAL,
}


def what_would_pay(reward: ReplyReward, rows: Sequence[Record]) -> list[str]:
    """Advice, if the log's grounded replies often earn no more than a worse version of themselves."""
    logged = list(islice((row for row in rows if Conversation.of(row).reply_text), _MOST_REPLIES))
    judged = _assessed(reward, logged, [Conversation.of(row).reply_text for row in logged])
    good = [(row, result) for row, result in zip(logged, judged, strict=True) if _is_good(result)]
    advice = []
    for name, worsen in _TEMPTATIONS.items():
        versions = [(row, result, worsen(result.answer.text, Conversation.of(row))) for row, result in good]
        tried = [(row, result, text) for row, result, text in versions if text is not None]
        results = _assessed(reward, [row for row, _, _ in tried], [text for _, _, text in tried])
        pays = [
            reward.value(worse) >= reward.value(result)
            for (_, result, _), worse in zip(tried, results, strict=True)
            if not isinstance(worse, Failure)
        ]
        if len(pays) >= _LEAST_COMPARED and sum(pays) > _WARN_ABOVE * len(pays):
            advice.append(
                f"In {sum(pays)} of {len(pays)} conversations, your grounded logged reply earns no more than {name}. "
                "Training would teach that: read the key points that `evaluate rubric` shows, or use a stronger judge."
            )
    return advice


def _assessed(reward: ReplyReward, rows: Sequence[Record], replies: Sequence[str]) -> Sequence[Assessment]:
    return reward.grade(rows, list(map(Transcript.of, replies))).credits


def _is_good(result: Assessment | Failure) -> bool:
    if isinstance(result, Failure):
        return False
    return result.answer.states_facts and not result.count(Label.UNSUPPORTED)
