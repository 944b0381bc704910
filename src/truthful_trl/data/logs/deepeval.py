"""DeepEval's test cases and turns, which list an assistant's sources beside its reply."""

from ..left_out import Unreadable
from ..records import Record, unquote_list
from .parts import ATTACHMENT, Call, Parts, Result, by_log_key, filled, log_key


def is_ideal(column: str, case: Record) -> bool:
    """Beside what its turns retrieved, a case's `context` is what they should have."""
    turns = unquote_list(case.get("turns"))
    names = (name for turn in turns for name in filled(turn)) if isinstance(turns, list) else ()
    return column == "context" and "retrievalcontext" in map(log_key, names)


def sources(case: Record) -> Parts:
    """`case` has the keys of `log_key`."""
    if "[DEEPEVAL:" in str(case.get("input", case.get("content"))):
        raise Unreadable(ATTACHMENT)
    parts: Parts = []
    for tool in unquote_list(case.get("toolscalled")) or ():
        use = by_log_key(filled(tool))
        parts.append(Call(use.get("name"), use.get("inputparameters")))
        if "output" in use:
            parts.append(Result(use["output"]))
    return parts
