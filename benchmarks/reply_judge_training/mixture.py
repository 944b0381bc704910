"""The conversations that teach key points. The model-labelled ones also teach support."""

import random
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from support_splits import bucket
from verifier_training.examples import Phrases
from verifier_training.mixture import held_out_sets

from . import public
from .examples import LABELS, WRITTEN, Example, read_examples
from .real import public_texts
from .turns import rare_turns

Sets = dict[str, Callable[[], Iterable[Example]]]
_WITHOUT_REPEATS = ("knowledge", "services", "software", "workplace", "mtrag")  # whose labels have no `=`
_texts = cache(public_texts)


def _model_labelled(path: Path, data: Path, splits: Path, held_out: bool) -> list[Example]:
    """The RAGTruth questions that people's labels are held out on are held out here too."""
    unseen = held_out_sets(splits, Phrases(random.Random(0)))["ragtruth_qa"]()
    questions = {reply.question.strip() for example in unseen for reply in example.replies}

    def is_held_out(example: Example) -> bool:
        if path.stem in ("faithjudge", "reasoning"):
            return example.turns[-1][1].strip() in questions
        return bucket(example.context, 20) == 0

    examples = (example for example in read_examples(path, _texts(data)) if is_held_out(example) == held_out)
    return [replace(example, tells_repeats=path.stem not in _WITHOUT_REPEATS) for example in examples]


def model_labelled_sets(data: Path, splits: Path, held_out: bool = False) -> Sets:
    paths = sorted([*WRITTEN.glob("*.txt"), *LABELS.glob("*.txt")])
    return {path.stem: partial(_model_labelled, path, data, splits, held_out) for path in paths}


def public_sets(data: Path, rng: random.Random) -> Sets:
    return {
        "clapnq": lambda: [*public.clapnq(data)] * 2,  # few, and the closest to what users have
        "cast": lambda: public.cast(data),
        "squad2": lambda: public.squad(data, rng),
        "hotpotqa": lambda: public.hotpotqa(data, rng),
        "summaries": lambda: public.summaries(data, rng),
        "rare_turns": lambda: rare_turns(Phrases(rng)),
    }
