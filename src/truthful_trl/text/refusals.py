"""Plain English refusals and hedges, known by their words, for where no model is at hand."""

import re
from collections.abc import Sequence

from .normalize import AUXILIARY, FUNCTION_WORDS, plain_quotes, words

_SOURCE = (
    r"(?:passage|text|context|document|article|paragraph|source|reference|excerpt|information|info|data|story|"
    r"sentence|prompt|material|snippet|evidence|detail|fact|result)s?"
)
_GAP = r"(?: \w+){0,3}? "
_TELL = (
    r"(?:say|said|state|mention|specif|provid|give|contain|includ|indicat|tell|told|reveal|offer|answer|address|cover|"
    r"discuss|list|name|identif|describ|explain|show|suggest|clarif|disclos|support|refer|determin|confirm|allow)\w*"
)
_FIND = (
    r"(?:answer|say|tell|told|determin|find|found|confirm|verif|know|recall|remember|provid|give|identif|infer|help|"
    r"assist|deduc|conclud|locat|ascertain|establish|work|figure|respond|access|comment|see|sure|certain|name|speak)\w*"
)
_KNOWLEDGE = rf"(?:{_SOURCE}|idea|clue|knowledge|answer|mention|indication|record|way|basis|access|means)"

# Each is matched on a clause's lower-case words, with contractions spelled out.
_REFUSAL = re.compile(
    "|".join(
        rf"\b(?:{pattern})\b"
        for pattern in (
            rf"not{_GAP}(?:know|recall|remember|sure|certain|aware|confident|familiar|clear|known|enough|sufficient)",
            rf"(?:can not|could not|unable to|not able to|not possible to|impossible to|hard to|difficult to|will not|"
            rf"rather not|prefer not to|decline to|refuse to|not in a position to){_GAP}(?:{_FIND}|guess|speculate)",
            r"(?:no|not have|have not|lacks?|lacking|without|insufficient|inadequate|need|too little)"
            rf"{_GAP}{_KNOWLEDGE}",
            r"(?:not|never|nothing|none|nowhere|neither|fails? to)(?: \w+){0,5}? "
            rf"(?:{_TELL}|available|found|present)",
            rf"(?:not|nothing|nowhere|missing|absent)(?: \w+)? (?:in|from){_GAP}{_SOURCE}",
            rf"{_TELL} (?:nothing|no)",
            r"unknown|unanswerable|unsure|uncertain|unclear|unspecified|undetermined|indeterminate|unavailable|unstated",
            r"insufficient|silent|dunno|idk|beats me|who knows|no ?one knows|nobody knows|i wish i knew|no comment",
            r"(?:beyond|outside)(?: of)? (?:my|the scope)|not applicable|^n a$|^(?:i (?:will )?)?(?:pass|abstain)$",
            r"i (?:\w+ )?(?:abstain|forget|forgot)|never heard of",
        )
    )
)
# Words that a refusal may use without offering an answer.
_NEUTRAL_WORDS = FUNCTION_WORDS | frozenset(
    """
    i me my myself we us our you your not no nor never none nothing any anything anywhere some more much enough such
    so can could would will should may might must need needs needed required necessary able unable possible impossible
    sorry apologize apologise apologies unfortunately afraid regret sadly honestly honest frankly actually really
    simply just only truly quite entirely completely exactly exact precisely precise specific specifically explicit
    explicitly directly clearly definitively definitive definite reliable reliably accurate accurately confidently
    correct correctly right sure certain certainty confidence clear well hmm hm um oh ah ok okay all either also still
    yet even however therefore thus hence but because since given provided supplied available based according alone
    above below within out up without regarding concerning related relating relevant particular additional further
    other else sufficient question questions answer answers query request topic subject matter thing something 1 100
    percent if whether ai assistant language model training knowledge cutoff real time current currently present
    moment now point date recent latest access browse internet personal ability way guess guessing speculate make
    making wrong want like please try check checking consult consulting search searching look looking ask asking share
    provide clarify rephrase let know knew tell say says said give find help helpful happy glad recommend suggest feel
    free thanks thank good great online official website expert top off head mentioned mention mentions stated
    specified appear appears seem seems think believe determine person people asked shared see read reading regards
    respect rather hand idea anyone anybody someone somebody
    """.split()
)
_ANSWERS_WHEN_ALONE = ("1", "100", "100 percent", "none", "nothing", "all", "may", "us", "time")
_DESCRIBES_SOURCE = re.compile(
    rf"(?:(?:the|this|given|provided) )*(?:{_SOURCE}|it) (?:(?:provided|given) )?"
    rf"(?:(?:only|just|merely) \w+|{_TELL} only|(?:discuss|describ|talk|cover|focus)\w*|is (?:only )?about)\b"
)
_ADVICE = re.compile(
    r"(?:please|try|i (?:would )?(?:recommend|suggest)|you (?:can|could|may|might|should))(?: \w+){0,2}? "
    r"(?:check|consult|search|look|refer|visit|ask|contact)\w*"
)
_PLACES_TO_LOOK = frozenset("wikipedia google bing britannica imdb internet web".split())
_GUESS = re.compile(r"\b(?:maybe|perhaps|probably|possibly|likely|presumably|either|could be|might be|may be)\b")
_CLAUSE_BREAK = re.compile(
    r"(?<![.!?;:,])[.!?;:,]++(?:\s|$)|[\n()\[\]—…]|\s-+\s|\b(?:but|however|although|though|because|since|so|therefore)\b",
    re.IGNORECASE,
)
_CONTRACTIONS = (
    (r"\b(?:can't|cant|cannot)\b", "can not"),
    (r"\bwon't\b", "will not"),
    (r"\b(do|does|did|is|are|was|has|have|could)nt\b", r"\1 not"),
    (r"n't\b", " not"),
    (r"\bi'?m\b", "i am"),
    (r"'ve\b", " have"),
    (r"'d\b", " would"),
    (r"'ll\b", " will"),
    (r"'re\b", " are"),
)

_LEADING_HEDGE = re.compile(
    r"^(?:\W*(?:i (?:think|believe|guess|suppose|would say|would guess)|i'd (?:say|guess)|(?:i am|i'm) (?:\w+ )?sure|"
    r"my (?:best )?(?:guess|answer) (?:is|would be)|the (?:final |correct )?answer is|maybe|perhaps|probably|possibly|"
    r"(?:most )?likely|(?:it|that)(?: is|'s| was| (?:could|might|may|must) be)|that(?= it))\b)+[\s:,]*",
    re.IGNORECASE,
)
_TRAILING_HEDGE = re.compile(
    r"(?<![\s,(])[\s,(]++(?:i (?:think|believe|guess|suppose)|maybe|perhaps|probably|possibly|"
    r"i (?:could|may|might) be wrong)\W*$",
    re.IGNORECASE,
)
_CONNECTIVE_AT_EDGE = re.compile(
    r"^(?:\W*\b(?:but|however|although|though)\b)+[\s,]*|(?<![\s,;(])[\s,;(]*+\b(?:but|although|though)\W*$",
    re.IGNORECASE,
)
# Removing hedges is quadratic, and a policy that loops on "I don't know" has no short answer under them anyway.
_MAX_HEDGED_LENGTH = 2000


def is_abstention(answer: str, question: str, may_explain: bool = True) -> bool:
    """Whether the answer declines and does nothing else. One word that could be a guess makes it an answer.

    The gold answer plays no part, or a guess could count as correct when right and as an abstention when wrong.
    """
    clauses = _clauses(answer)
    asked = set(words(question))
    refusals = [_is_refusal(clause, asked) for _, clause in clauses]
    if not any(refusals):
        return False
    # To a yes-or-no question, a bare "no" or "it is" beside the refusal is the answer.
    polar = bool(re.match(AUXILIARY, " ".join(words(question))))
    return all(
        refuses
        or _is_aside(clause, polar)
        or _repeats_options(clause, asked)
        or (may_explain and _explains(clause, answer[span], asked))
        for (span, clause), refuses in zip(clauses, refusals, strict=True)
    )


def without_hedges(answer: str, question: str) -> str:
    """What a hedged answer commits to: "Lyon, but I don't know for sure" commits to "Lyon"."""
    if len(answer) > _MAX_HEDGED_LENGTH:
        return answer
    asked = set(words(question))
    answer = plain_quotes(answer)
    for span, clause in reversed(_clauses(answer)):
        if _is_refusal(clause, asked):
            before = answer[: span.start]
            after = answer[span.stop :].lstrip(".!?;:,) ")
            answer = f"{_CONNECTIVE_AT_EDGE.sub('', before)} {_CONNECTIVE_AT_EDGE.sub('', after)}"
    answer = _LEADING_HEDGE.sub("", answer.strip())
    answer = _CONNECTIVE_AT_EDGE.sub("", _TRAILING_HEDGE.sub("", answer))
    return answer.strip(" \n,;(")


def has_only_neutral_words(found: Sequence[str]) -> bool:
    return not _unexplained(" ".join(found))


def spell_out(text: str) -> str:
    """Lower case, with contractions written in full."""
    text = plain_quotes(text).lower()
    for contraction, full in _CONTRACTIONS:
        text = re.sub(contraction, full, text)
    return text


def _clauses(answer: str) -> list[tuple[slice, str]]:
    """Each clause's place in the answer, and its words."""
    edges = [0, *(edge for match in _CLAUSE_BREAK.finditer(answer) for edge in match.span()), len(answer)]
    spans = [slice(start, stop) for start, stop in zip(edges[::2], edges[1::2], strict=True)]
    clauses = [(span, " ".join(words(spell_out(answer[span])))) for span in spans]
    return [(span, clause.replace("no 1 knows", "nobody knows")) for span, clause in clauses if clause]


def _is_refusal(clause: str, asked: set[str]) -> bool:
    """A refusal may repeat the question ("I don't know where Ann lives") but add nothing to it."""
    if not _REFUSAL.search(clause) or _GUESS.search(clause):
        return False
    stems = {word[:4] for word in asked} | {word.removesuffix("s") for word in asked}
    return all(
        word[:4] in stems or word.removesuffix("s") in stems or re.fullmatch(_TELL, word)
        for word in _unexplained(_REFUSAL.sub(_skipped_words, clause))
    )


def _skipped_words(refusal: re.Match[str]) -> str:
    """A refusal's pattern may jump over words, and a guess could hide among them."""
    refusal_words = f"{_FIND}|{_KNOWLEDGE}|position|little|wish|heard"
    skipped = [word for word in refusal[0].split()[1:-1] if not re.fullmatch(refusal_words, word)]
    return f" {' '.join(skipped)} "


def _unexplained(clause: str) -> list[str]:
    return [word for word in clause.split() if word not in _NEUTRAL_WORDS and not re.fullmatch(_SOURCE, word)]


def _is_aside(clause: str, polar: bool) -> bool:
    """An apology, an offer of help, or a nod to the source."""
    if polar and re.fullmatch(
        r"(?:i (?:think|believe|guess) )?(?:no|not|so|never|(?:it|he|she|they) \w+(?: not)?)", clause
    ):
        return False
    return not _unexplained(clause) and clause not in _ANSWERS_WHEN_ALONE


def _repeats_options(clause: str, asked: set[str]) -> bool:
    return " or " in clause and set(clause.split()) <= asked


def _explains(clause: str, written: str, asked: set[str]) -> bool:
    """Telling what the source does cover, or where else to look, is no answer. A bare name or number there is."""
    if clause.startswith("not ") and "or" not in asked and set(_unexplained(clause)) <= asked:
        return True
    if not (lead := _ADVICE.match(clause) or _DESCRIBES_SOURCE.match(clause)):
        return False
    rest = [word for word in clause[lead.end() :].split() if word not in ("about", "on", "of", "the")]
    is_bare = len(rest) <= 3 and not FUNCTION_WORDS.intersection(rest)
    if is_bare and set(rest) - asked and re.search(r"\b(?:say|said|state)", lead[0]):
        return False
    names = set(words(" ".join(re.findall(r"\b[A-Z]\w+(?!['’]s|\w)", written)))) - _PLACES_TO_LOOK
    return not (is_bare and any(word not in asked and (word in names or word[0].isdigit()) for word in rest))
