"""Where each sampled token lies in the decoded text."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from operator import itemgetter
from os.path import commonprefix
from typing import Any

import numpy as np

from ..text.reasoning import MARKER_TOKENS
from ..text.sentences import Sentence


@dataclass(frozen=True)
class AlignedText:
    text: str
    starts: list[int]  # of each token: its first character that is not a space, if it has one

    def first_token_from(self, character: int) -> int:
        """The first token that begins at this character or later."""
        return bisect_left(self.starts, character)


class Decoder:
    """Decodes without special tokens, but keeps reasoning markers, which some tokenizers count among them."""

    def __init__(self, tokenizer: Any) -> None:
        special = {id_ for id_, token in tokenizer.added_tokens_decoder.items() if token.special}
        self._hidden = {
            id_
            for id_ in special.union(tokenizer.all_special_ids)
            if tokenizer.convert_ids_to_tokens(id_) not in MARKER_TOKENS
        }
        # The backend is quicker, and never tidies spaces, which would move characters.
        self._tokenizer = getattr(tokenizer, "backend_tokenizer", tokenizer)

    def text(self, ids: Sequence[int]) -> str:
        return self._tokenizer.decode([id_ for id_ in ids if id_ not in self._hidden], skip_special_tokens=False)

    def split(self, ids: Sequence[int], is_own: Sequence[int]) -> tuple[tuple[str, ...], tuple[str, ...]]:
        """The policy's turns, and what it was told before the last of them."""
        groups = groupby(zip(ids, is_own, strict=True), itemgetter(1))
        runs = [(is_policy, [id_ for id_, _ in run]) for is_policy, run in groups]
        told = tuple(self.text(run) for is_policy, run in runs[:-1] if not is_policy)
        return tuple(self.text(run) for is_policy, run in runs if is_policy), told

    def sentence_of_each(self, ids: Sequence[int], sentences: Sequence[Sentence], offset: int = 0) -> np.ndarray:
        """Each token's sentence, or -1 outside them. Spaces between sentences go with the one before.

        `offset` is where the text that the sentences are of begins.
        """
        numbers = np.full(len(ids), -1)
        if sentences:
            aligned = self.align(ids)
            starts = [offset + sentence.start for sentence in sentences]
            for number, (sentence, following) in enumerate(zip(sentences, [*starts[1:], 0], strict=True)):
                end = offset + sentence.end
                end = following if aligned.text[end:following].isspace() else end
                numbers[aligned.first_token_from(starts[number]) : aligned.first_token_from(end)] = number
        return numbers

    def align(self, ids: Sequence[int]) -> AlignedText:
        """A token that holds part of a character, as byte-level tokens may, begins at that character."""
        text = self.text(ids)
        # Tokens before `settled` make exactly `text[:offset]`. Those from `context` on are decoded again with each
        # new token, because a token's text can depend on the one before it.
        context = settled = offset = known = 0
        bounds = [0]
        for end in range(1, len(ids) + 1):
            new = self.text(ids[context:end])[known:]
            bounds.append(max(bounds[-1], offset + len(commonprefix([new, text[offset : offset + len(new)]]))))
            if new and text.startswith(new, offset) and not new.endswith("\ufffd"):
                context = settled
                settled = end
                offset += len(new)
                known = len(self.text(ids[context:settled]))
        starts = []
        for index, (start, end) in enumerate(pairwise(bounds)):
            visible = text[start:end].lstrip()
            # A space may be joined to the first bytes of a character, which `end` does not yet include.
            opens_character = not visible and start < end and self.text(ids[index : index + 1]).endswith("\ufffd")
            starts.append(end - len(visible) if visible or opens_character else start)
        return AlignedText(text, starts)
