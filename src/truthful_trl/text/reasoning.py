"""The markers that chat models put around their reasoning."""

import re
from typing import Any, NamedTuple


class Markers(NamedTuple):
    opening: str
    closing: str
    before_bare_answer: str = ""

    def around(self, reasoning: str, answer: str) -> str:
        return f"{self.opening}{reasoning}{self.closing}{answer}"


THINK = Markers("<think>\n", "\n</think>\n\n")  # Qwen3, DeepSeek-R1 and most others
# By a token that tells a tokenizer's format.
OTHER_MARKERS = {
    "[THINK]": Markers("[THINK]", "[/THINK]"),  # Magistral
    "<|channel|>": Markers(  # gpt-oss
        "<|channel|>analysis<|message|>",
        "<|end|><|start|>assistant<|channel|>final<|message|>",
        "<|channel|>final<|message|>",
    ),
    "<|channel>": Markers("<|channel>thought\n", "\n<channel|>"),  # Gemma 4
}
# Tokenizers may count these as special, but decoding must keep them.
MARKER_TOKENS = "<think> </think> [THINK] [/THINK] <|channel|> <|message|> <|channel> <channel|>".split()

_NEXT_CHANNEL = r"(?:<\|end\|>)?(?:<\|start\|>)?(?:assistant)?<\|channel\|>"
_FINAL = r"final[^<]{0,40}(?:<\|constrain\|>[^<]{0,40})?<\|message\|>"  # the header may name a format, such as JSON
_OPENS = rf"<think>|\[THINK\]|<\|channel>(?:thought)?|{_NEXT_CHANNEL}(?!final)(?:\w+<\|message\|>)?"
_CLOSES = rf"</think>|\[/THINK\]|<channel\|>|{_NEXT_CHANNEL}{_FINAL}"
_MAY_START = r"(?=[<\[]|assistant<)"  # only for speed
_OPENING = re.compile(f"{_MAY_START}(?:{_OPENS})")
_CLOSING = re.compile(f"{_MAY_START}(?:{_CLOSES})")
MARKER = re.compile(f"{_MAY_START}(?:{_CLOSES}|{_OPENS})")


def answer_start(completion: str, opens_reasoning: bool = False) -> int | None:
    """Where the reasoning ends; `None` if it never does. A template may have prefilled the opening marker."""
    start = max((found.end() for found in _CLOSING.finditer(completion)), default=0)
    return None if _OPENING.search(completion, start) or (opens_reasoning and not start) else start


def split_reasoning(completion: str, opens_reasoning: bool = False) -> tuple[str, str]:
    """The reasoning and the text after it."""
    start = answer_start(completion, opens_reasoning)
    answer = "" if start is None else completion[start:].strip().removesuffix("<|return|>")
    return MARKER.sub("", completion[:start]).strip(), answer


def ends_in_opening_marker(prompt: str) -> bool:
    tail = prompt.rstrip()[-80:]
    return any(found.end() == len(tail) for found in _OPENING.finditer(tail))


def with_closed_reasoning(message: dict[str, Any], written: str) -> dict[str, Any]:
    """A parser drops reasoning that is empty, and with it the marker which shows that the answer has begun."""
    return {"reasoning": "", **message} if _CLOSING.search(written) else message


def completion_text(completion: str | list[dict[str, Any]]) -> str:
    """A completion of TRL's as text. Where TRL has parsed the reasoning into a field of its own, it is put back."""
    if isinstance(completion, str):
        return completion
    message = completion[-1]
    field = next((name for name in ("reasoning_content", "thinking", "reasoning") if name in message), None)
    return (f"<think>{message[field] or ''}</think>" if field else "") + (message.get("content") or "")
