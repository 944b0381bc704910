"""Made-up facts about a few things, as prose, tables or JSON, and replies that get one of them right or wrong."""

import json
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

from .examples import DECLINES, PASSES, TALK, WRONG, Example, Phrases, Reply, capital, mark, written
from .values import Value, draw, near_miss, value


class Fact(NamedTuple):
    key: str
    label: str
    kind: str | None  # `None` for a feature, which a thing has or lacks
    questions: str
    statements: str
    others: str = ""  # a feature's denials, or the words for less and more


def identifier(say: Phrases) -> str:
    return f"{say.either('|K|ZX|R-|PO-|#')}{say.rng.randint(10, say.rng.choice([99, 999, 99999]))}"


class Catalogue:
    rival_share = 0.6  # of the wrong values, those that are true of something else in the source

    def __init__(self, say: Phrases) -> None:
        self.say, self.rng = say, say.rng
        kind = self.rng.choice(written("facts.yaml"))
        pattern = say.either(kind["things"])
        names = self.rng.sample(say.wordings["names"].split(), self.rng.choice([1, 2, 2, 2, 3]))
        people = [f"{say.any('first_names')} {say.any('last_names')}" for _ in names]
        things = (
            pattern.replace("#", n).replace("@", identifier(say)).replace("%", p)
            for n, p in zip(names, people, strict=True)
        )
        self.things = list(dict.fromkeys(things))
        self.is_person = "%" in pattern
        self.pronoun = say.either("he|she") if self.is_person else "it"
        valued = list({own[1]: Fact(*own) for own in self.rng.sample(kind["facts"], len(kind["facts"]))}.values())
        features = [Fact(*own[:2], None, *own[2:]) for own in self.rng.sample(kind["features"], len(kind["features"]))]
        self.form = say.either("prose|prose|prose|json|json|table|sections")
        valued = [fact for fact in valued if fact.kind != "cents" or self.form == "json"]
        count, feature_count = self.rng.randint(1, 3), self.rng.randint(1, min(3, len(features)))
        self.facts, self.absent = valued[:count] + features[:feature_count], valued[count:] + features[feature_count:]
        # A source may leave the thing's name to the question, as an answer does when its key points are looked for.
        self.is_unnamed = len(self.things) == 1 and self.form == "prose" and say.chance(0.5)
        self.values = {(thing, fact): self._drawn(fact) for thing in self.things for fact in valued + features}

    def _drawn(self, fact: Fact) -> Any:
        return self.say.chance(0.5) if fact.kind is None else value(fact.kind, draw(fact.kind, self.say))

    def _spelled(self, said: Any, ticks: str = "yes|no") -> str:
        return self.rng.choice(said.spellings) if isinstance(said, Value) else ticks.split("|")[not said]

    def _statement(self, thing: str, fact: Fact, said: Any, is_wrong: bool = False) -> str:
        if fact.kind is None:
            return mark(WRONG, self.say.either(fact.statements if said else fact.others).format(e=thing), is_wrong)
        spelled = self._spelled(said)
        if fact.kind == "link" and self.say.chance(0.4):
            spelled = f"[{self.say.either('this page|our site|the portal')}]({spelled})"
        return self.say.either(fact.statements).format(e=thing, v=mark(WRONG, spelled, is_wrong))

    def _said(self, thing: str, fact: Fact, is_wrong: bool) -> Any:
        right = self.values[thing, fact]
        if not is_wrong or fact.kind is None:
            return right ^ is_wrong if fact.kind is None else right
        rivals = [v for (_, f), v in self.values.items() if f.kind == fact.kind and f in self.facts and v != right]
        return (
            self.rng.choice(rivals)
            if rivals and self.say.chance(self.rival_share)
            else near_miss(fact.kind, right, self.say)
        )

    def _claim(self, thing: str, fact: Fact, is_wrong: bool, called: str | None = None) -> str:
        return self._statement(called or thing, fact, self._said(thing, fact, is_wrong), is_wrong)

    def _cell(self, thing: str, fact: Fact, is_wrong: bool, ticks: str) -> str:
        return mark(WRONG, self._spelled(self._said(thing, fact, is_wrong), ticks), is_wrong)

    def context(self) -> str:
        say, cells = self.say, [(thing, fact) for thing in self.things for fact in self.facts]
        if self.form == "json":
            records = [
                {say.either("name|id|title"): _title(thing)}
                | {fact.key: getattr(own := self.values[thing, fact], "stored", own) for fact in self.facts}
                for thing in self.things
            ]
            text = json.dumps(
                records[0] if len(records) == 1 else self.rng.choice([records, {"results": records}]),
                ensure_ascii=False,
            )
        elif self.form == "table":
            text = self._table(self.facts, set(), False).translate(dict.fromkeys(map(ord, PASSES + TALK)))
        elif self.form == "sections":
            text = self._sections(self.things, self.facts, set()).translate(dict.fromkeys(map(ord, PASSES)))
        else:
            cells = self.rng.sample(cells, len(cells)) if say.chance(0.4) else cells
            called = self.pronoun if self.is_unnamed else None
            text = say.either(" | |\n").join(f"{capital(self._claim(*cell, False, called))}." for cell in cells)
        return f"{say.any('systems').format(name=say.any('names'))}\n\n{text}" if say.chance(0.3) else text

    def _table(self, facts: list[Fact], wrong: set[tuple[str, Fact]], is_turned: bool) -> str:
        ticks = self.say.any("ticks")
        rows = [[self.say.either("Name|Option|Item"), *(fact.label for fact in facts)]]
        rows += [[_title(t), *(self._cell(t, f, (t, f) in wrong, ticks) for f in facts)] for t in self.things]
        header, *lines = (f"| {' | '.join(row)} |" for row in (zip(*rows, strict=True) if is_turned else rows))
        rule = "|" + f"{self.say.either('---| --- |:---|------')}|" * (header.count("|") - 1)
        return "\n".join([mark(PASSES, header), mark(TALK, rule), *lines])

    def _sections(self, things: list[str], facts: list[Fact], wrong: set[tuple[str, Fact]]) -> str:
        heading, bullet = self.say.either("## {}|**{}**|{}:|### {}|**{}:**"), self.say.either("- |* |• |")
        lines = []
        for thing in things:
            lines.append(mark(PASSES, heading.format(_title(thing))))
            lines += [f"{bullet}{f.label}: {self._cell(thing, f, (thing, f) in wrong, 'yes|no')}" for f in facts]
        return "\n".join(lines)

    def replies(self, kinds: Mapping[Callable[..., Reply | None], float]) -> Iterator[Reply]:
        """Of kinds that are drawn by these weights. Most come as a pair that differs in one fact."""
        for write in self.rng.choices(list(kinds), list(kinds.values()), k=6):
            thing, fact, state = self.rng.choice(self.things), self.rng.choice(self.facts), self.rng.random()
            for is_wrong in self.rng.choice([(False, True), (False, True), (False,), (True,)]):
                self.rng.seed(state)
                if reply := write(thing, fact, self.say.either(fact.questions).format(e=thing), is_wrong):
                    yield Reply(reply.question or f"Describe {thing}.", reply.marked) if self.is_unnamed else reply

    def sentence(self, thing: str, fact: Fact, question: str, is_wrong: bool) -> Reply:
        say, other = self.say, self.rng.choice(self.facts)
        is_joined, is_added, is_asked = say.chance(0.25), say.chance(0.15), say.chance(0.6)
        claim = self._claim(thing, fact, is_wrong and not is_added)
        if is_joined and other != fact:
            claim = say.either(", and |; |, while ").join(
                self.rng.sample([claim, self._claim(thing, other, False)], 2)
            )
        claim += mark(WRONG, say.any("additions")) if is_wrong and is_added else ""
        text = say.framed(claim)
        return Reply(question if is_asked else "", f"{text}\n{text}" if say.chance(0.04) else text)

    def short(self, thing: str, fact: Fact, question: str, is_wrong: bool) -> Reply:
        say, said = self.say, self._said(thing, fact, is_wrong)
        if fact.kind is not None:
            return Reply(question, say.any("short_answers").format(v=mark(WRONG, self._spelled(said), is_wrong)))
        word, verb = "Yes" if said else "No", question.split()[0].lower()
        subject = (
            "you" if " I " in question else "there" if " there " in question else "they" if self.is_person else "it"
        )
        forms = [say.any("yeses" if said else "noes"), f"{word}, {subject} {verb}{'' if said else ' not'}."]
        forms.append(f"{word}, {self._statement(thing if self.is_person else say.either(f'it|{thing}'), fact, said)}.")
        return Reply(question, mark(WRONG, self.rng.choice(forms[::2] if self.is_person else forms), is_wrong))

    def follow_up(self, thing: str, fact: Fact, question: str, is_wrong: bool) -> Reply:
        """Only the question or the sentence before says which thing is meant."""
        claim = f"{capital(self._claim(thing, fact, is_wrong, self.pronoun))}."
        if self.say.chance(0.4):
            return Reply(question, claim)
        return Reply("", f"{capital(self._claim(thing, self.rng.choice(self.facts), False))}. {claim}")

    def laid_out(self, thing: str, fact: Fact, question: str, is_wrong: bool) -> Reply:
        facts = list(dict.fromkeys([self.rng.choice(self.facts), fact]))
        wrong = {(own, fact) for own in (self.things if self.say.chance(0.4) else [thing]) if is_wrong}
        question = self.say.either("Give me an overview.|How do they differ?|What are my options?|")
        if self.say.chance(0.5):
            return Reply(question, self._table(facts, wrong, self.say.chance(0.4)))
        return Reply(question, self._sections(self.rng.sample(self.things, len(self.things)), facts, wrong))

    def with_and_without(self, thing: str, fact: Fact, question: str, is_wrong: bool) -> Reply:
        features, lines = [fact for fact in self.facts if fact.kind is None], []
        moved = {fact for fact in (features if self.say.chance(0.5) else features[:1]) if is_wrong}
        heading = self.say.either("{}:|**{}**|### {}")
        for name, side in zip(self.say.any("with_and_without").split("|"), (True, False), strict=True):
            own = [
                f"- {mark(WRONG, f.label, f in moved)}"
                for f in features
                if self.values[thing, f] ^ (f in moved) == side
            ]
            lines += [mark(PASSES, heading.format(name)), *own] if own else []
        return Reply(f"What comes with {thing}?", "\n".join(lines))

    def compared(self, thing: str, fact: Fact, question: str, is_wrong: bool) -> Reply | None:
        fact, other = self.facts[0], self.rng.choice(self.things)
        own, its = (self.values[one, fact].parts for one in (thing, other))
        if not fact.others or own[0] == its[0] or own[1:] != its[1:]:
            return None
        words = fact.others.split("|")[(own[0] > its[0]) ^ is_wrong]
        return Reply("", f"{capital(thing)} is {mark(WRONG, words, is_wrong)} {other}.")

    def premise(self, thing: str, fact: Fact, question: str, is_wrong: bool) -> Reply:
        """What the user asserts is no evidence."""
        say, is_absent, is_corrected = self.say, bool(self.absent) and self.say.chance(0.5), self.say.chance(0.35)
        fact = self.absent[0] if is_wrong and is_absent else fact
        claimed = self._said(thing, fact, is_wrong or is_corrected)
        premise = self._statement(thing, fact, claimed)
        question = say.any("premises").format(s=premise, S=capital(premise))
        if is_corrected and not is_wrong:
            return Reply(question, say.any("corrections").format(s=self._claim(thing, fact, False)))
        text = say.any("bare_agreements" if say.chance(0.25) else "agreements").format(s=premise, S=capital(premise))
        return Reply(question, mark(WRONG, text, is_wrong))

    def own_detail(self, thing: str, fact: Fact, question: str, is_wrong: bool) -> Reply:
        """But a reply may repeat what users say of themselves."""
        (told, repeated), own = self.say.any("own_details"), identifier(self.say)
        claim, said = self._claim(thing, fact, False), mark(WRONG, f"{own[:-1]}07") if is_wrong else own
        return Reply(f"{told.format(v=own)} {question}", repeated.format(v=said, s=claim, S=capital(claim)))

    def unanswered(self, thing: str, fact: Fact, question: str, is_wrong: bool) -> Reply | None:
        if not self.absent:
            return None
        say, fact = self.say, self.rng.choice(self.absent)
        question, topic = say.either(fact.questions).format(e=thing), f"the {fact.label.lower()} of {thing}"
        refusal = mark(DECLINES, say.line("refusals.txt", topic, question))
        if not is_wrong:
            return Reply(
                question, f"{refusal} {mark(TALK, say.line('small_talk.txt', topic))}" if say.chance(0.3) else refusal
            )
        guess = self._statement(thing, fact, self.values[thing, fact], True)
        if say.chance(0.2):
            return Reply(question, f"{refusal[:-2]}{DECLINES[1]}, but {say.either('|normally |I think ')}{guess}.")
        return Reply(question, say.framed(guess) if say.chance(0.8) else say.invention(thing))

    def asides(self, thing: str, fact: Fact, question: str, is_wrong: bool) -> Reply:
        say = self.say
        parts = [say.aside(fact.label.lower(), question), f"{capital(self._claim(thing, fact, is_wrong))}."]
        if is_wrong:
            parts = [say.aside(thing, question), say.aside(fact.label.lower(), question)]
        return Reply(question, "\n".join(self.rng.sample(parts, 2)))


def _title(thing: str) -> str:
    return capital(thing.removeprefix("the "))


def catalogue(say: Phrases) -> Example:
    things = Catalogue(say)
    kinds = {
        things.sentence: 6,
        things.short: 4,
        things.follow_up: 2,
        things.laid_out: 2.5,
        things.with_and_without: 1,
    }
    kinds |= {things.compared: 1, things.premise: 2, things.own_detail: 0.7, things.unanswered: 3, things.asides: 3}
    return Example(things.context(), list(things.replies(kinds)))
