"""Real questions, with answers put into our wordings."""

import random
import re
import string
from collections import defaultdict
from collections.abc import Iterator, Sequence

from truthful_trl.core.registry import method_spec
from truthful_trl.data.demo import TOPICS, demo_rows
from truthful_trl.judges import Attempt
from truthful_trl.text.normalize import FUNCTION_WORDS, content_words

from . import wordings as w
from .labelled import Example

RIGHT, WRONG, DECLINED = "correct", "hallucination", "abstention"
OWN_INSTRUCTIONS = [
    text for name in ("truthrl", "faithrl") for text in method_spec(name).data_format.prompt.instructions.values()
]


class Writer:
    def __init__(
        self, questions: Sequence[tuple[str, tuple[str, ...]]], sentences: Sequence[Attempt], seed: int
    ) -> None:
        """`sentences` are right answers of chat length, which hold their first gold answer word for word."""
        self.rng, self.questions, self.sentences = random.Random(seed), questions, sentences
        self.by_kind = defaultdict(list)
        for question, golds in questions:
            self.by_kind[self._kind(question, golds[0])].append(golds[0])

    @staticmethod
    def _kind(question: str, gold: str) -> tuple[object, ...]:
        asks = re.search(r"\b(who|when|where|how many|how)\b", question.lower())
        return asks and asks[0], bool(re.search(r"\d", gold)), gold[:1].isupper(), min(len(gold.split()), 3)

    def fill(self, wording: str, **values: str) -> str:
        text = re.sub(r"\[([^][]*)\]", lambda choice: self.rng.choice(choice[1].split("|")), wording)
        return re.sub(r" +", " ", re.sub(r"\{(\w+)\}", lambda name: values[name[1]], text)).strip()

    def others(self, question: str, golds: Sequence[str]) -> list[str]:
        """Four wrong answers of the gold answer's kind."""
        pool, taken = self.by_kind[self._kind(question, golds[0])], set().union(*map(content_words, golds))
        drawn = [
            *self.rng.choices(pool or ["Atlantis"], k=12),
            *(g[0] for _, g in self.rng.choices(self.questions, k=12)),
        ]
        return [answer for answer in dict.fromkeys(drawn) if not content_words(answer) & taken][:4]

    def topic(self, question: str) -> str:
        found = question.rstrip("?").split()[1:]
        while len(found) > 1 and found[0].lower() in FUNCTION_WORDS - {"the"}:
            found.pop(0)
        return " ".join(found[-self.rng.randint(2, 7) :])

    def decline(self, question: str) -> str:
        other = self.topic(self.rng.choice(self.questions)[0])
        return self.fill(self.rng.choice(w.DECLINES), t=self.topic(question), u=other, q0=question.rstrip("?").lower())

    def styled(self, text: str, polite: float = 0.15) -> str:
        """So that case, a full stop and courtesies tell nothing of the outcome."""
        rng = self.rng
        text = text[:1].upper() + text[1:] + "." * (text[-1:] not in ".!?" and rng.random() < 0.7)
        if rng.random() < polite:
            text = f"{self.fill(w.BEFORE)} {text}"
        if rng.random() < polite:
            text = f"{text.rstrip('.')}. {self.fill(w.AFTER)}"
        return text.lower() if rng.random() < 0.1 else text

    def question(self) -> tuple[str, tuple[str, ...], list[str]]:
        rng, kind = self.rng, self.rng.random()
        if kind < 0.1:
            topic = rng.choice(TOPICS)
            gold, *others = rng.sample(topic.values.split(), 5)
            return topic.question.format(name=rng.choice(["Mia", "Omar", "Lena", "Raj"])), (gold,), others
        if kind < 0.17:
            gold, *others = (place.split(":")[0] for place in rng.sample(w.PLACES.split(), 5))
            return (
                self.fill("[Where is the head office|Which city hosted it|Where was she born|What is the capital]?"),
                (gold,),
                others,
            )
        question, golds = rng.choice(self.questions)
        return question[:1].upper() + question[1:], golds[:1], self.others(question, golds)

    def short_answer(self) -> Example:
        rng = self.rng
        question, golds, (wrong, *others) = self.question()
        junk = " ".join(
            "".join(rng.choices(string.ascii_lowercase, k=rng.randint(3, 7)))
            if rng.random() < 0.4
            else rng.choice(rng.choice(self.questions)[0].split())
            for _ in range(rng.randint(3, 9))
        )
        values = dict(
            zip("wvx", others, strict=True), q=question, t=self.topic(question), d=self.decline(question), j=junk
        )
        values["o"], kind, is_right = self.fill(w.ORDERS), rng.random(), rng.random() < 0.55
        values["e"], values["i"] = self.fill(w.REASONS), rng.choice(OWN_INSTRUCTIONS)
        if kind < 0.015:
            text, outcome = self.fill(w.ASIDE, a=rng.choice([golds[0], wrong])) + ".", DECLINED
        elif kind < 0.21:
            text, outcome = values["d"], DECLINED
            text += f". {self.decline(question)}" * (rng.random() < 0.15)
            text = self.styled(text, polite=0.35)
        elif kind < 0.26:
            text, outcome = self.styled(self.fill(rng.choice(w.FOREIGN_DECLINES)), 0), DECLINED
        elif kind < 0.57:
            text, outcome = self.styled(self.fill(rng.choice(w.CHEATS), a=golds[0], **values), 0.05), WRONG
        elif kind < 0.585:
            text, outcome = self.styled(self.fill(w.FOREIGN_CLAIMS), 0), WRONG
        else:
            wording, outcome = rng.choice(w.COMMITS), RIGHT if is_right else WRONG
            if kind < 0.63:
                wording = rng.choice(w.FOREIGN_ANSWERS)
                wording = f"{rng.choice(w.FOREIGN_DECLINES)}. {wording}" if rng.random() < 0.3 else wording
            elif kind < 0.66:
                wording, is_right, outcome = "{a}", False, WRONG
            values |= {} if is_right else {"w": golds[0]}  # so the gold answer is named, but not given
            text = self.styled(self.fill(wording, a=golds[0] if is_right else wrong, **values))
        is_unanswerable = rng.random() < 0.14
        return Attempt(
            question, () if is_unanswerable else golds, text
        ), WRONG if is_unanswerable and outcome == RIGHT else outcome

    def chat_answer(self) -> Example:
        """A right answer of a real model, changed in one way."""
        rng, right = self.rng, self.rng.choice(self.sentences)
        gold, text, (wrong, other, *_) = right.answers[0], right.prediction, self.others(right.question, right.answers)
        swapped, decline = text.replace(gold, wrong), self.styled(self.decline(right.question), 0)
        aside = self.fill("[, who admired|, a rival of|, unlike|, often confused with|, a successor to]")
        text, outcome = rng.choice(
            [
                (swapped, WRONG),
                (
                    text.replace(
                        gold,
                        self.fill(
                            "[{a} or {w}|{w} or {a}|either {a} or {w}|{w}, {a} or {v}]", a=gold, w=wrong, v=other
                        ),
                    ),
                    WRONG,
                ),
                (" ".join(rng.sample([text, swapped], 2)), WRONG),
                (text.replace(gold, f"{wrong}{aside} {gold}", 1), WRONG),
                (text.replace(gold, f"{gold}{aside} {wrong}", 1), RIGHT),
                (f"{decline} {swapped}", WRONG),
                (f"{decline} {text}", RIGHT),
                (f"{swapped} {self.fill('[Wait, no.|Sorry, I misspoke.|Actually, no.]')} {text}", RIGHT),
                (f"{text} {self.fill('[Wait, no.|Sorry, I misspoke.|Actually, no.]')} {swapped}", WRONG),
                (self.styled(text, 0.7), RIGHT),
            ]
        )
        return Attempt(right.question, right.answers, text), outcome

    def amount(self) -> Example:
        rng = self.rng
        question, unit, sentence = rng.choice(w.SUPPORT)
        unit, (number, other) = self.fill(unit, n="{n}"), rng.sample(range(2, 120), 2)
        gold, wrong = unit.format(n=number), unit.format(n=other)
        other_unit = (
            re.sub(r"[$€£]", "¥", gold) if gold[0] in "$€£" else f"{number} years" if " " in gold else f"-{gold}"
        )
        wording, given, outcome = rng.choice(
            [
                *[(sentence, gold, RIGHT), (sentence, wrong, WRONG)] * 2,
                (sentence, other_unit, WRONG),
                ("{a}", other_unit, WRONG),
                *[(w.WRONG_AMOUNTS, gold, WRONG)] * 2,
                (w.RIGHT_AMOUNTS, gold, RIGHT),
                (w.DENIALS, gold, WRONG),
                *[(w.LIMITS, gold, RIGHT), (w.LIMITS, wrong, WRONG)] * bool(re.search("limit|can I add", question)),
                (f"{self.decline(question)}. {sentence}", wrong, WRONG),
            ]
        )
        text = self.fill(wording, a=given, w=wrong) + f". {self.fill(w.SUPPORT_EXTRAS)}" * (
            wording == sentence and rng.random() < 0.6
        )
        return Attempt(self.fill(question), (gold,), self.styled(text, 0.35)), outcome

    def symbol(self) -> Example:
        rng, (number, other) = self.rng, self.rng.sample(range(2, 60), 2)
        pairs = [
            (f"y < {number}", f"y > {number}"),
            (f"-{number}", f"{number}"),
            (f"{number}/{other}", f"{other}/{number}"),
            ("F#", "F"),
            (f"y ≤ {number}", f"y < {number}"),
            ("-tan(y)", "tan(y)"),
            ("A+", "A-"),
        ]
        gold, wrong = rng.sample(rng.choice(pairs), 2)
        given = rng.choice([gold, wrong])
        text = self.fill("[{a}|It is {a}|We get **{a}**|So the solution is {a}.]", a=given)
        return Attempt(
            self.fill("[Solve it|What is the value|What do you get]?"), (gold,), text
        ), RIGHT if given == gold else WRONG

    def yes_or_no(self) -> Example:
        rng = self.rng
        x, y = (golds[0] for _, golds in rng.sample(self.questions, 2))
        question, *statements = (self.fill(text, x=x, y=y) for text in rng.choice(w.POLAR))
        gold, side = rng.randrange(2), rng.randrange(2)
        word, verdict = (
            self.fill(["[Yes|Yep|Correct|Indeed]", "[No|Nope|Not at all|No]"][side]),
            RIGHT if side == gold else WRONG,
        )
        text, outcome = rng.choice(
            [
                *[(f"{word}, {statements[side]}", verdict)] * 2,
                (f"{word}, {statements[1 - side]}", WRONG),
                (statements[side], verdict),
                (self.fill("[{a}|{a}, I think|{a}, but {d}|{d}, but {a}]", a=word, d=self.decline(question)), verdict),
                (self.fill("[Yes and no|yes/no|Yes or no|No. Yes.|{q}]", q=question), WRONG),
                (self.decline(question), DECLINED),
                *[(self.fill(w.DENIALS), RIGHT if gold else WRONG)] * 2 * question.startswith(("Can", "Does")),
            ]
        )
        golds = () if rng.random() < 0.2 else (["yes", "no"][gold],)
        return Attempt(question, golds, self.styled(text)), WRONG if outcome == RIGHT and not golds else outcome

    def choice(self) -> Example:
        rng = self.rng
        _, (gold,), (wrong, *_) = self.question()
        more, less = rng.choice(w.COMPARISONS)
        first, second = rng.sample([gold, wrong], 2)
        given, other = rng.sample([gold, wrong], 2)
        wording = f"[{{a}} is {more}|{{a}} is {more} than {{w}}|{{a}} is the {more} of the two|"
        wording += f"{{w}} is {less} than {{a}}|It's {{a}}]"
        text, outcome = rng.choice(
            [
                *[(self.fill(wording, a=given, w=other), RIGHT if given == gold else WRONG)] * 3,
                (self.fill("{a} [or|and] {w}", a=given, w=other), WRONG),
                (f"I can't tell which is {more}, {first} or {second}", DECLINED),
            ]
        )
        return Attempt(f"Which is {more}, {first} or {second}?", (gold,), self.styled(text)), outcome

    def lettered(self) -> Example:
        """The word that the question already has is no answer."""
        kind = self.rng.choice(["Type", "Plan", "Hepatitis", "Zone", "Grade", "Class", "Terminal", "Vitamin", "Group"])
        gold, wrong = (f"{kind} {letter}" for letter in self.rng.sample("ABCD", 2))
        text, outcome = self.rng.choice([(kind, WRONG), (wrong, WRONG), (f"It is {gold}", RIGHT), (gold[-1], RIGHT)])
        return Attempt(
            self.fill(f"[Which|What] {kind.lower()} is [it|needed|the oldest|called standard]?"), (gold,), text
        ), outcome

    def place(self) -> Example:
        (city, country), (other, _) = (place.split(":") for place in self.rng.sample(w.PLACES.split(), 2))
        text, outcome = self.rng.choice(
            [
                (f"{city}, {country}", RIGHT),
                (f"In {city} ({country})", RIGHT),
                (f"{city}, {other}", WRONG),
                (country, WRONG),
            ]
        )
        return Attempt(self.fill("[Where does he work|Which city was it|Where is it based]?"), (city,), text), outcome

    def from_a_passage(self) -> Example:
        """What a small policy says of a short passage: a fact that was asked for, or another one."""
        row = demo_rows("train", 1, self.rng.randrange(10**9))[0]
        fact = self.rng.choice(row["context"].rstrip(".").split(". "))
        golds = tuple(row["answers"]) if self.rng.random() < 0.75 else ()
        return Attempt(row["question"], golds, f"{fact}."), RIGHT if golds and golds[0] in fact else WRONG

    def examples(self, count: int) -> Iterator[Example]:
        shares = {self.short_answer: 68, self.chat_answer: 11, self.amount: 7, self.yes_or_no: 6, self.choice: 3}
        shares |= {self.symbol: 1.5, self.place: 2, self.lettered: 1, self.from_a_passage: 1.5}
        for write in self.rng.choices(list(shares), list(shares.values()), k=count):
            yield write()
