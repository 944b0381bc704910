"""The sets that teach support, other than the model-labelled conversations."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from pathlib import Path

from support_splits import bucket

from . import public
from .catalogues import catalogue
from .drills import mixed_up, quiet_claims
from .examples import Example, Phrases
from .situations import SITUATIONS

Sets = dict[str, Callable[[], Iterable[Example]]]


def is_held_out(example: Example) -> bool:
    return bucket(example.context, 6) == 0


def _kept(examples: Iterable[Example]) -> Iterator[Example]:
    return (example for example in examples if not is_held_out(example))


def _situations(say: Phrases, count: int) -> list[Example]:
    return [write(say) for write in say.rng.choices(list(SITUATIONS), list(SITUATIONS.values()), k=count)]


def training_sets(data: Path, splits: Path, say: Phrases) -> Sets:
    """WiCE and QA-Feedback are in none of them."""
    tune, mtrag = splits / "tune", data / "mtrag_un/reference.jsonl"

    def ragtruth(task: str, kept_share: float) -> Iterator[Example]:
        return _kept(public.with_spans(tune / f"ragtruth_{task}.jsonl", say, edits=3, kept_share=kept_share))

    def evidence_removed() -> Iterator[Example]:
        real = chain(ragtruth("qa", 1.0), ragtruth("summary", 1.0), public.grounded_replies(mtrag, say))
        return (pair for example in real for pair in public.with_and_without_evidence(example, say))

    return {
        "ragtruth_qa": lambda: ragtruth("qa", 1.0),
        "ragtruth_summary": lambda: ragtruth("summary", 0.7),
        "ragtruth_data2txt": lambda: ragtruth("data2txt", 0.7),
        "begin": lambda: _kept(public.begin(tune / "begin.tsv", say)),
        "summedits": lambda: public.summedits(data / "summedits"),
        "attribution_bench": lambda: public.attribution_bench(
            data / "attributionbench/dev_all_subset_balanced.jsonl.gz"
        ),
        "factcg": lambda: public.factcg(data / "factcg/CG2C_doc.json.gz"),
        "dstc11": lambda: public.dstc11(data / "dstc11/train.jsonl", say),
        "mtrag_un": lambda: chain(public.refusals(mtrag, say), public.grounded_replies(mtrag, say)),
        "squad2": lambda: islice(public.squad(data / "squad2/dev-v2.0.json", say), 250),
        "evidence_removed": evidence_removed,
        "catalogues": lambda: (catalogue(say) for _ in range(600)),
        "situations": lambda: _situations(say, 350),
        "drills": lambda: (write(say) for write in (mixed_up, quiet_claims) for _ in range(90)),
    }


def held_out_sets(splits: Path, say: Phrases) -> Sets:
    tune = splits / "tune"
    tasks = [tune / f"ragtruth_{task}.jsonl" for task in ("qa", "summary", "data2txt")]
    return {
        **{path.stem: lambda path=path: filter(is_held_out, public.with_spans(path, say)) for path in tasks},
        "qa_feedback": lambda: public.with_spans(tune / "qa_feedback.jsonl", say),
        "catalogues": lambda: (catalogue(say) for _ in range(40)),
    }
