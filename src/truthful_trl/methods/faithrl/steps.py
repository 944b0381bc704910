"""The steps of a completion's reasoning."""

import re

from ...text.answers import place_of_answer
from ...text.normalize import content_words, stem
from ...text.sentences import Sentence, split_sentences
from ...text.stance import has_only_neutral_words, spell_out

_ABOUT_THE_TASK = re.compile(
    r"\W*(?:(?:okay|ok|alright|so|now|first|next|then)\W+)*"
    r"(?:(?:the )?(?:question|user) (?:asks|is asking|wants to know|is about)"
    r"|(?:(?:i|we) (?:need|have|want) to|(?:i|we) (?:must|should|will)|let (?:me|us))"
    r" (?:find(?: out)?|determine|figure out|work out|identify|check|look (?:for|up)|see|compare|answer))"
    r"(?! that\b)(?: whether| if)?\b"
)


def reasoning_steps(completion: str, opens_reasoning: bool = False) -> list[Sentence]:
    """Every sentence but the answer's: one after `</think>` or after the box could otherwise claim anything."""
    closing = completion.rfind("</think>")
    sentences = split_sentences(completion)
    if "<think>" in completion[closing + 1 :] or (opens_reasoning and closing < 0):
        return sentences
    offset = max(closing, 0)
    start, stop = (offset + edge for edge in place_of_answer(completion[offset:]))
    return [sentence for sentence in sentences if sentence.end <= start or sentence.start >= stop]


def restates_task(sentence: str, question: str) -> bool:
    """ "I need to find where Ada was born" claims nothing, provided that it keeps to the question's words."""
    text = spell_out(sentence)
    if not (lead := _ABOUT_THE_TASK.match(text)):
        return False
    asked = set(map(stem, content_words(question)))
    return has_only_neutral_words([word for word in content_words(text[lead.end() :]) if stem(word) not in asked])
