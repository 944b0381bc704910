"""Made-up sources that are no catalogue: tools' results, instructions, code, lists and reviews."""

import json
from collections.abc import Sequence

from .catalogues import identifier
from .examples import DECLINES, PASSES, TALK, WRONG, Example, Phrases, Reply, capital, mark
from .values import draw, near_miss, value


def action(say: Phrases) -> Example:
    """Only a tool's success supports saying that something was done."""
    (tool, request, claims), outcome = say.any("actions"), say.either("done|done|failed|untried")
    reference, system = identifier(say), say.any("systems").format(name=say.any("names"))
    result = say.any("successes" if outcome == "done" else "failures")
    context = f'{{"{say.either("action|function|name")}": "{tool}", {result}, "ref": "{reference}"}}'
    context = system if outcome == "untried" else f"{system}\n\n{context}" if say.chance(0.3) else context
    texts = [mark(WRONG, f"{text}.", outcome != "done") for text in (say.either(claims), say.any("done"))]
    texts.append(mark(WRONG, f"{say.either(claims)}, with reference {reference}.", outcome != "done"))
    if outcome != "untried":
        texts.append(mark(WRONG if outcome == "done" else PASSES, f"{say.any('not_done')}."))
    if outcome == "done":
        texts.append(
            f"{say.either(claims)}, {mark(WRONG, say.either('and you will get a text shortly|free of charge'))}."
        )
        texts.append(f"{say.either('Sorted|All done|There you go')}! ".join(PASSES) + f"{say.either(claims)}.")
    texts.append(mark(TALK, say.line("small_talk.txt", "that")))
    return Example(context, [Reply(request, text) for text in texts])


def nothing_found(say: Phrases) -> Example:
    replies = []
    for _ in range(6):
        topic = say.either(
            "refunds|gift cards|late fees|parking|the free trial|data export|overtime|visas|the dress code"
        )
        question = say.either("What is the rule on {}?|Tell me about {}.|How do {} work?|Hello").format(topic)
        replies.append(Reply(question, say.aside(topic, question)))
    amount = value("money", draw("money", say)).spellings[0]
    question = f"Is the charge {amount}?"
    replies.append(Reply(question, mark(WRONG, say.either("Yes, the charge is {}.|It is {}.").format(amount))))
    replies.append(Reply(question, mark(DECLINES, say.line("refusals.txt", f"a charge of {amount}"))))
    return Example(f"{say.any('systems').format(name=say.any('names'))}\n\n{say.any('nothing_found')}", replies)


def instructions(say: Phrases) -> Example:
    *steps, extra = say.rng.sample(say.wordings["steps"], say.rng.randint(4, 6))
    context = " ".join(
        capital(f"{say.either('|then |next, |after that, ') if n else ''}{step}.") for n, step in enumerate(steps)
    )
    replies, bullet = [], say.either("{n}. {s}.|- {s}|Step {n}: {s}.|{n}) **{s}**")
    for is_wrong in (False, True):
        own = steps.copy()
        own[(place := say.rng.randint(1, len(own))) : place] = [mark(WRONG, extra)] * is_wrong
        lines = [bullet.format(n=n, s=capital(step)) for n, step in enumerate(own, start=1)]
        lead = mark(
            PASSES, say.either("Try this:|To fix it, do the following:|**What to do**|You can fix it like so:")
        )
        replies.append(Reply("How do I fix it?", "\n".join([lead, *lines])))
    return Example(context, replies)


def code(say: Phrases) -> Example:
    rng, name, words = say.rng, say.any("names"), say.wordings
    if is_shell := say.chance(0.5):
        (verb, other_verb), (option, other) = rng.sample(words["commands"], 2), rng.sample(words["options"], 2)
        program = name.lower()
        lines = [f"{program} {verb} {option}"]
        edits = [
            (option, f"{option} {mark(WRONG, other)}"),
            (option, mark(WRONG, other)),
            (verb, mark(WRONG, other_verb)),
        ]
    else:
        (verb, other_verb), (option, other) = rng.sample(words["methods"], 2), rng.sample(words["arguments"], 2)
        kind, own = say.either("Store|Session|Engine|Queue"), say.either("app|db|handle|job")
        lines = [
            say.either(f"from {name.lower()} import {kind}|import {kind}"),
            f"{own} = {kind}({option})",
            f"{own}.{verb}()",
        ]
        edits = [
            (option, f"{option}, {mark(WRONG, other)}"),
            (option, mark(WRONG, other)),
            (f".{verb}", mark(WRONG, f".{other_verb}")),
        ]
    block, fence = "\n".join(lines), f"```{say.either('sh|bash|' if is_shell else 'python|py|')}"
    shown = f"`{block}`." if is_shell and say.chance(0.6) else f"\n{fence}\n{block}\n```"
    context = f"{name} needs no setup. You {verb} with {shown}\nErrors go to the log."
    replies = []
    for old, new in [("", ""), ("", ""), *rng.sample(edits, 2)]:
        lead = mark(PASSES, say.either(f"You can {verb} like this:|Try the following:|Example:|Type this:"))
        body = "\n".join(mark(PASSES, line, "import" in line) for line in block.replace(old, new, 1).split("\n"))
        text = f"{lead}\n{mark(TALK, fence)}\n{body}\n{mark(TALK, '```')}"
        replies.append(Reply(f"How do I {verb}?", f"Just type `{body}`." if is_shell and say.chance(0.4) else text))
    return Example(context, replies)


def _joined(items: Sequence[str], say: Phrases) -> str:
    return ", ".join(items[:-1]) + say.either(" and |, and |, ") + items[-1]


def collection(say: Phrases) -> Example:
    """A list is true in any order, and false with one item more."""
    (*forms, options), name = say.any("collections"), say.any("names")
    extra, *items = say.rng.sample(options.split("|"), say.rng.randint(4, 6))
    groups = [items] if say.chance(0.5) else [items[:2], items[:0:-1]]
    context = " ".join(f"{capital(say.rng.choice(forms).format(e=name, v=_joined(own, say)))}." for own in groups)
    context += say.either(f"| That does not go for {extra}.")
    replies = []
    for is_wrong in (False, True, False, True):
        own = [*items, *[mark(WRONG, extra)] * is_wrong]
        own, form = say.rng.sample(own, len(own)), say.rng.choice(forms)
        bullets = mark(PASSES, capital(form.format(e=name, v="")).strip() + ":") + "".join(
            f"\n- {capital(i)}" for i in own
        )
        replies.append(
            Reply("", bullets if say.chance(0.3) else say.framed(form.format(e=name, v=_joined(own, say)), 0.8))
        )
    return Example(context, replies)


def numbered(say: Phrases) -> Example:
    """Many sentences that differ only in their numbers."""
    form, first = say.any("numbered"), say.rng.randint(1, 40)
    values = {n: say.rng.randint(1, 9) for n in range(first, first + say.rng.randint(4, 30))}
    lines = []
    for n in sorted(say.rng.sample(list(values), min(len(values), 12))):
        wrong = say.rng.choice([v for v in range(1, 12) if v != values[n]])
        lines.append(form.format(n=n, v=mark(WRONG, str(wrong)) if say.chance(0.25) else values[n]))
    return Example(
        " ".join(f"{form.format(n=n, v=v)}." for n, v in values.items()), [Reply("", ". ".join(lines) + ".")]
    )


def two_hops(say: Phrases) -> Example:
    products, makers, places = (
        say.rng.sample(say.wordings[name].split(), 2) for name in ("names", "last_names", "places")
    )
    link, seat = (
        say.either("is made by|belongs to|is sold by|was designed by"),
        say.either("has its offices in|operates from|started in"),
    )
    lines = [f"{product} {link} {maker} & Co." for product, maker in zip(products, makers, strict=True)]
    lines += [f"{maker} & Co {seat} {place}." for maker, place in zip(makers, places, strict=True)]
    texts = [
        f"{product} {link} a firm that {seat} {mark(WRONG, place, own != its)}."
        for own, product in enumerate(products)
        for its, place in enumerate(places)
    ]
    return Example("\n".join(say.rng.sample(lines, 4)), [Reply("", text) for text in texts])


def reviews(say: Phrases) -> Example:
    """A summary in other words is supported, if it is fair about how many agree."""
    question, praise, blame, good, bad, topic = say.any("opinions")
    counts = say.rng.choice([(2, 0), (3, 0), (0, 2), (0, 3), (2, 1), (3, 1), (1, 2), (1, 3)])
    lines = [
        line
        for own, count in zip((praise, blame), counts, strict=True)
        for line in say.rng.sample(own.split("|"), count)
    ]
    texts = {f"Opinions on {topic} are divided.": all(counts)}
    for word, own, others in ((good, *counts), (bad, *counts[::-1])):
        who = say.either("reviewers|customers|people")
        texts[f"{say.either('All|All of the|Without exception,')} {who} thought {topic} {word}."] = not others
        texts[f"{say.either('Most|The majority of')} {who} describe {topic} as {word}."] = own > others
        texts[f"At least one person called {topic} {word}."] = own > 0
    label = say.either("Customer: |- |Comment: ")
    context = "\n".join(f"{label}{capital(line)}." for line in say.rng.sample(lines, len(lines)))
    return Example(
        context,
        [Reply(question, mark(WRONG, text, not holds)) for text, holds in say.rng.sample(list(texts.items()), 5)],
    )


def cited(say: Phrases) -> Example:
    """A reply may name its source's file or link, and no other."""
    link, step = value("link", draw("link", say)), say.any("steps")
    file, other = (
        f"{name.lower()}{say.either('_manual|-faq|-terms')}.{say.either('pdf|md|docx')}"
        for name in say.rng.sample(say.wordings["names"].split(), 2)
    )
    fact = f"If it stops working, {step}."
    context = say.rng.choice(
        [f"[1] {file} ({link.stored})\n{fact}", json.dumps({"file": file, "url": link.stored, "text": fact})]
    )
    replies = []
    for right, wrong in ((file, other), (link.stored, near_miss("link", link, say).stored)):
        form = say.either(
            "{f}\nReference: {v}|{f} Read more: {v}|{f}\n[1] {v}|{f} (from {v})|{f}\n[^1]: {v}|{f} See [here]({v})."
        )
        replies += [
            Reply("It broke.", form.replace("{f}", fact + PASSES[0]).format(v=said) + PASSES[1])
            for said in (right, mark(WRONG, wrong))
        ]
    return Example(context, replies)


# How often each is drawn.
SITUATIONS = {
    action: 5,
    nothing_found: 2,
    instructions: 1,
    code: 3,
    collection: 3,
    numbered: 1,
    two_hops: 1.5,
    reviews: 2,
    cited: 2,
}
