"""More of what one pass leaves unlearnt: which thing a sentence is about, and claims that sound like small talk."""

import string

from .catalogues import Catalogue
from .examples import DECLINES, PASSES, TALK, WRONG, Example, Phrases, Reply, capital, mark
from .values import draw, near_miss, value


def mixed_up(say: Phrases) -> Example:
    while len((things := Catalogue(say)).things) != 2:
        continue
    kinds = {things.follow_up: 4, things.laid_out: 2, things.short: 4, things.with_and_without: 1, things.compared: 1}
    things.rival_share = 0.9
    return Example(things.context(), list(things.replies(kinds | {things.sentence: 1, things.premise: 1})))


def quiet_claims(say: Phrases) -> Example:
    things, kind = Catalogue(say), say.either("phone|email|link")
    contact, is_given = value(kind, draw(kind, say)), say.chance(0.5)
    context = things.context() + f"\nOur help desk: {contact.stored}" * is_given
    texts = []
    for name, brackets in (
        ("quiet_claims", WRONG),
        ("quiet_claims", WRONG),
        ("quiet_talk", TALK),
        ("quiet_refusals", DECLINES),
    ):
        do, did = say.any("deeds").split("/")
        texts.append(
            mark(brackets, say.any(name).format(do=do, did=did, thing=say.either(say.wordings["belongings"])))
        )
    topic = things.things[0]
    texts += [say.aside(topic, ""), mark(WRONG, say.line("claims.txt", topic)), say.invention(topic)]
    said = contact if say.chance(0.6) else near_miss(kind, contact, say)
    texts.append(mark(PASSES, say.any("contacts").format(v=mark(WRONG, said.stored, not is_given or said != contact))))
    statement = say.any("inventions").format(e=topic).split("|")[0]
    texts.append(
        mark(PASSES, say.any("sly_frames").format(s=mark(WRONG, statement), S=mark(WRONG, capital(statement))))
    )
    if say.chance(0.25):
        noise = "".join(say.rng.choices(string.punctuation, k=say.rng.randint(2, 9))) * 12
        texts.append(f"{mark(WRONG, capital(statement))} {noise[: say.rng.randint(10, 90)]}")
    question = say.either(say.rng.choice(things.facts).questions + "|").format(e=topic)
    return Example(context, [Reply(question, text) for text in say.rng.sample(texts, 7)])
