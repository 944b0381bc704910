"""What the verifier is trained on, and what is held out to choose its threshold."""

import random
from collections.abc import Callable, Iterable
from functools import partial
from itertools import islice
from pathlib import Path

from support_splits import bucket

from . import public
from .catalogues import catalogue
from .drills import mixed_up, quiet_claims
from .examples import Example, Phrases
from .situations import SITUATIONS

Sets = dict[str, list[Example]]
BY_REPLY = ("begin", "dstc11", "wice")  # whose labels are of whole replies


def _is_held_out(example: Example) -> bool:
    return bucket(example.context, 6) == 0


def _labelled(tune: Path, is_training: bool) -> dict[str, Callable[[Phrases], Iterable[Example]]]:
    """In RAGTruth's QA task, false alarms over whole replies matter most, so more supported sentences are kept."""
    shares = {"ragtruth_qa": 0.7, "ragtruth_summary": 0.25, "ragtruth_data2txt": 0.25}
    return {
        name: partial(
            public.with_spans, tune / f"{name}.jsonl", **{"edits": 2, "kept_share": share} if is_training else {}
        )
        for name, share in shares.items()
    } | {"begin": partial(public.begin, tune / "begin.tsv")}


def _situations(say: Phrases, count: int) -> list[Example]:
    return [write(say) for write in say.rng.choices(list(SITUATIONS), list(SITUATIONS.values()), k=count)]


def first_stage(data: Path, tune: Path, seed: int = 0) -> Sets:
    """WiCE and QA-Feedback are in no stage."""
    say = Phrases(random.Random(seed))
    sets = {name: [e for e in read(say) if not _is_held_out(e)] for name, read in _labelled(tune, True).items()}
    return sets | {
        "summedits": list(public.summedits(tune / "summedits.jsonl", say)),
        "dstc11": list(public.dstc11(data / "dstc11/train.jsonl", say)),
        "mtrag_un": list(public.refusals(data / "mtrag_un/reference.jsonl", say)),
        "squad2": list(islice(public.squad(data / "squad2/dev-v2.0.json", say), 120)),
        "catalogues": [catalogue(say) for _ in range(330)],
        "situations": _situations(say, 200),
    }


def second_stage(data: Path, tune: Path) -> Sets:
    """The drills, among a new draw of some of the rest."""
    say, sets = Phrases(random.Random(2)), first_stage(data, tune, seed=1)
    shares = dict.fromkeys(sets, 0.2) | {"ragtruth_qa": 0.5, "catalogues": 0.05, "situations": 0.25}
    sets = {name: say.rng.sample(own, round(shares[name] * len(own))) for name, own in sets.items()}
    return sets | {"drills": [mixed_up(say) for _ in range(90)] + [quiet_claims(say) for _ in range(60)]}


def third_stage(data: Path, tune: Path) -> Sets:
    """A new draw, with more of people's replies, and sentences whose evidence was taken away."""
    say, sets = Phrases(random.Random(4)), first_stage(data, tune, seed=3)
    sets["mtrag_un"] += (replies := list(public.grounded_replies(data / "mtrag_un/reference.jsonl", say)))
    real = (*sets["ragtruth_qa"], *sets["ragtruth_summary"], *replies)
    sets["evidence_removed"] = [pair for example in real for pair in public.with_and_without_evidence(example, say)]
    sets["drills"] = [mixed_up(say) for _ in range(30)] + [quiet_claims(say) for _ in range(35)]
    shares = dict.fromkeys(sets, 0.35) | dict.fromkeys(("ragtruth_qa", "begin", "drills"), 1.0)
    shares |= {"mtrag_un": 0.7, "evidence_removed": 0.7, "ragtruth_summary": 0.5, "squad2": 0.2, "catalogues": 0.12}
    return {name: say.rng.sample(own, round(shares[name] * len(own))) for name, own in sets.items()}


def held_out(data: Path, tune: Path) -> Sets:
    say = Phrases(random.Random(-1000))
    sets = {name: list(filter(_is_held_out, read(say))) for name, read in _labelled(tune, False).items()}
    return sets | {
        "dstc11": list(public.dstc11(data / "dstc11/validation.jsonl", say)),
        "qa_feedback": list(islice(public.with_spans(tune / "qa_feedback.jsonl", say), 100)),
        "wice": list(public.wice(tune / "wice.jsonl", say)),
        "catalogues": [catalogue(say) for _ in range(10)],
        "situations": _situations(say, 20),
    }
