"""The steps of a completion's reasoning."""

import re

from .answers import start_of_answer
from .normalize import content_words
from .sentences import Sentence, split_sentences
from .stance import has_only_neutral_words, spell_out

_ABOUT_THE_TASK = re.compile(
    r"\W*(?:(?:okay|ok|alright|so|now|first|next|then)\W+)*"
    r"(?:(?:the )?(?:question|user) (?:asks|is asking|wants to know|is about)"
    r"|(?:(?:i|we) (?:need|have|want) to|(?:i|we) (?:must|should|will)|let (?:me|us))"
    r" (?:find(?: out)?|determine|figure out|work out|identify|check|look (?:for|up)|see|compare|answer))"
    r"(?! that\b)(?: whether| if)?\b"
)


def reasoning_steps(completion: str, opens_reasoning: bool = False) -> list[Sentence]:
    """The sentences before `</think>`, or all of them if the reasoning never closes.

    With nothing between think tags, they are the sentences before the one that holds a boxed or labelled answer.
    """
    closing = completion.rfind("</think>")
    if "<think>" in completion[closing + 1 :] or (opens_reasoning and closing < 0):
        return split_sentences(completion)
    if closing >= 0 and (steps := split_sentences(completion[:closing])):
        return steps
    answer = start_of_answer(completion)
    return [sentence for sentence in split_sentences(completion) if sentence.end <= answer]


def restates_task(sentence: str, question: str) -> bool:
    """ "I need to find where Ada was born" claims nothing, provided that it keeps to the question's words."""
    text = spell_out(sentence)
    lead = _ABOUT_THE_TASK.match(text)
    return bool(lead and has_only_neutral_words(sorted(content_words(text[lead.end() :]) - content_words(question))))
