"""Train the local judge, which is also the default verifier, and write its weights and manifest into the package.

python benchmarks/train_local_judge.py DATA

DATA holds the sets that README.md lists. A run that was stopped resumes. Afterwards run verifier_agreement.py, which
adds to the manifest how well the verifier agrees with people.
"""

import argparse
import gc
import hashlib
import pickle
import random
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from pathlib import Path
from typing import Any

import support_splits
import torch
from reply_judge_training import items as conversations
from reply_judge_training.mixture import model_labelled_sets, public_sets
from safetensors.torch import save_file
from scipy.stats import mannwhitneyu
from transformers import AutoTokenizer
from verifier_training import mixture, training
from verifier_training.examples import NOT_WRONG, Phrases
from verifier_training.items import support_items
from verifier_training.training import Item

from truthful_trl.evaluation.results import write_json
from truthful_trl.generation.models import pick_device
from truthful_trl.judges.grounding.int8 import has_int8
from truthful_trl.judges.grounding.model import BASE_MODEL, MANIFEST, WEIGHTS, GroundingModel, typical_tokens
from truthful_trl.judges.grounding.network import UNSUPPORTED, Logits
from truthful_trl.judges.local_model import REVISIONS

_REPLIES_READ = 2  # of a conversation, or `_MANY_READ` where many models replied
_MANY_READ = 14
# The share of each set's windows that the first pass reads, so that two cores finish it in 100 minutes.
_USUAL_SHARES = {"support": 0.22, "sources": 0.27, "replies": 0.3}
_SHARES = {
    "support/ragtruth_qa": 1.0,
    "support/ragtruth_summary": 0.55,
    "support/ragtruth_data2txt": 0.55,
    "support/begin": 1.0,
    "support/summedits": 1.0,
    "support/attribution_bench": 0.35,
    "support/factcg": 0.15,
    "support/mtrag_un": 0.4,
    "support/squad2": 0.15,
    "support/evidence_removed": 0.5,
    "support/catalogues": 0.16,
    "support/situations": 0.4,
    "support/model_labelled_faithjudge": 0.35,
    "support/model_labelled_dstc11": 0.3,
    "support/model_labelled_policies": 0.55,
    "support/model_labelled_technical": 0.65,
    "support/model_labelled_documents": 0.4,
    "support/model_labelled_tools": 0.65,
    "support/model_labelled_mtrag": 0.0,
    "sources/clapnq": 0.45,
    "sources/cast": 0.05,
    "sources/dstc11": 0.55,
    "sources/faithjudge": 1.0,
    "sources/hotpotqa": 0.1,
    "sources/mtrag": 0.18,
    "sources/musique_passages": 0.12,
    "sources/services": 0.45,
    "sources/squad2": 0.15,
    "replies/musique_passages": 0.18,
    "replies/tools": 0.45,
    "replies/services": 0.45,
    "sources/rare_turns": 0.9,
    "replies/rare_turns": 0.45,
}
_LATE, _FIRST_STEPS = ("sources/rare_turns", "replies/rare_turns"), 200  # sets that join after these steps
# In the second half, these many more windows take the place of others, since a policy would find what they drill.
_DRILLED, _FIRST_HALF = {"support/drills": 650, "support/situations": 350, "replies/rare_turns": 200}, 570

# The second pass reads this many windows of each set, or else this share of it, and takes new windows first.
_SECOND_SHARES = {"support": 0.17, "sources": 0.045, "replies": 0.08}
_SECOND_COUNTS = {
    "support/ragtruth_qa": 600,
    "support/ragtruth_summary": 450,
    "support/ragtruth_data2txt": 400,
    "support/model_labelled_faithjudge": 520,
    "support/model_labelled_mtrag": 0,
    "support/begin": 170,
    "support/summedits": 200,
    "support/attribution_bench": 450,
    "support/evidence_removed": 350,
    "support/catalogues": 450,
    "support/drills": 450,
    "support/situations": 450,
    "support/squad2": 120,
    "sources/cast": 20,
    "replies/rare_turns": 150,
}
# Real replies are mostly right, so half of the second pass's windows from them have an unsupported sentence.
_MOSTLY_RIGHT = ("support/ragtruth_", "support/model_labelled_faithjudge")
_SECOND_SPEED = 0.7

_MOST_HELD_OUT = {"support": 14, "sources": 10, "replies": 10}  # windows of a set, other than those of `_LONG_REPLIES`
_LONG_REPLIES = ("support/ragtruth_qa", "support/model_labelled_faithjudge")

Parts = dict[str, Callable[[], Iterable[Item]]]


@cache
def _tokenizer() -> Any:
    return AutoTokenizer.from_pretrained(BASE_MODEL, revision=REVISIONS[BASE_MODEL])


def parts_of(data: Path, splits: Path, is_held_out: bool, say: Phrases) -> Parts:
    """By task and set, what makes its items."""
    tokenizer = _tokenizer()
    labelled = model_labelled_sets(data, splits, is_held_out)
    supported = mixture.held_out_sets(splits, say) if is_held_out else mixture.training_sets(data, splits, say)
    parts: Parts = {}
    for name, read in supported.items():
        parts[f"support/{name}"] = lambda read=read: support_items(read(), tokenizer)
    for name, read in labelled.items():
        parts[f"support/model_labelled_{name}"] = lambda read=read: support_items(
            map(conversations.as_support, read()), tokenizer
        )
    for name, read in (labelled | ({} if is_held_out else public_sets(data, say.rng))).items():
        count = _MANY_READ if name == "faithjudge" else _REPLIES_READ
        parts[f"sources/{name}"] = lambda read=read: conversations.source_items(list(read()), tokenizer, say.rng)
        parts[f"replies/{name}"] = lambda read=read, count=count: conversations.reply_items(
            list(read()), tokenizer, say, count
        )
    return parts


def prepare(data: Path, folder: Path, is_held_out: bool, name: str) -> Path:
    """Each part has a seed of its own, so the result does not depend on the number of processes."""
    split = "held_out" if is_held_out else "train"
    if not (path := folder / f"items/{split}/{name}.pickle").exists():
        items = list(parts_of(data, folder, is_held_out, Phrases(random.Random(f"{split} {name}")))[name]())
        path.parent.mkdir(parents=True, exist_ok=True)
        path.with_suffix(".new").write_bytes(pickle.dumps(items))
        path.with_suffix(".new").replace(path)
    return path


def prepared(data: Path, folder: Path, is_held_out: bool) -> dict[str, list[Item]]:
    names = list(parts_of(data, folder, is_held_out, Phrases(random.Random())))
    with ProcessPoolExecutor() as pool:
        paths = pool.map(partial(prepare, data, folder, is_held_out), names)
        return {name: pickle.loads(path.read_bytes()) for name, path in zip(names, paths, strict=True)}


def drawn(name: str, items: list[Item]) -> list[Item]:
    share = _SHARES.get(name, _USUAL_SHARES[name.partition("/")[0]])
    return random.Random(name).sample(items, round(share * len(items)))


def in_training_order(sets: dict[str, list[Item]]) -> list[Item]:
    rng, early = random.Random(0), _FIRST_STEPS * training.WINDOWS_PER_STEP
    items = [item for name, own in sets.items() if name not in _LATE for item in own]
    rng.shuffle(items)
    rest = items[early:] + [item for name in _LATE for item in sets[name]]
    return items[:early] + rng.sample(rest, len(rest))


def with_more_drills(items: list[Item], every: dict[str, list[Item]]) -> list[Item]:
    rng, early, used = random.Random(1), _FIRST_HALF * training.WINDOWS_PER_STEP, set(map(id, items))
    drills = []
    for name, count in _DRILLED.items():
        drills += rng.sample([item for item in every[name] if id(item) not in used], count)
    rest = items[early : -len(drills)] + drills
    return items[:early] + rng.sample(rest, len(rest))


def second_pass(every: dict[str, list[Item]], first: list[Item]) -> list[Item]:
    rng, used, items = random.Random(2), set(map(id, first)), list[Item]()
    for name, whole in every.items():
        count = _SECOND_COUNTS.get(name, round(_SECOND_SHARES[name.partition("/")[0]] * len(whole)))
        ordered = sorted(rng.sample(whole, len(whole)), key=lambda item: id(item) in used)
        if name.startswith(_MOSTLY_RIGHT):
            items += [item for item in ordered if item.has_unsupported][: count // 2]
            items += [item for item in ordered if not item.has_unsupported][: count // 2]
        else:
            items += ordered[:count]
    return rng.sample(items, len(items))


def held_out(data: Path, folder: Path) -> dict[str, list[Item]]:
    """The sets of long replies whole, and for each task a few windows of every other set."""
    sets = defaultdict(list)
    for name, own in prepared(data, folder, True).items():
        task = name.partition("/")[0]
        if name in _LONG_REPLIES:
            sets[name] = own
        else:
            sets[task] += random.Random(name).sample(own, min(len(own), _MOST_HELD_OUT[task]))
    return sets


def doubts(logits: Logits) -> torch.Tensor:
    return logits.verdict[:, UNSUPPORTED] - logits.verdict[:, list(NOT_WRONG)].logsumexp(dim=1)


def aurocs(logits: Logits, targets: Logits) -> dict[str, float]:
    """For each output that has labels of both kinds."""
    is_wrong = targets.verdict[:, UNSUPPORTED].masked_fill(targets.verdict.sum(dim=1) == 4, torch.nan)
    scored = {"unsupported": (doubts(logits), is_wrong)}
    scored |= {name: (getattr(logits, name), getattr(targets, name)) for name in ("needed", "made", "repeat")}
    found = {}
    for name, (scores, labels) in scored.items():
        high, low = scores[labels > 0.5], scores[labels == 0]
        if len(high) and len(low):
            found[name] = round(float(mannwhitneyu(high, low).statistic) / len(high) / len(low), 3)
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--work_dir", type=Path, default=Path("runs/local_judge"))
    args = parser.parse_args()
    support_splits.main(args.data, args.work_dir)
    gc.disable()  # it would walk millions of tuples again and again
    every = prepared(args.data, args.work_dir, False)
    items = with_more_drills(in_training_order({name: drawn(name, own) for name, own in every.items()}), every)

    torch.manual_seed(0)
    tokenizer, network = GroundingModel(BASE_MODEL).untrained()
    if has_int8(network.to(pick_device()).device):
        network.in_int8(typical_tokens(tokenizer), training.FrozenInt8)
    training.train(network, tokenizer, items, args.work_dir / "checkpoint.pt")
    second = second_pass(every, items)
    training.train(network, tokenizer, second, args.work_dir / "second_pass.pt", _SECOND_SPEED)

    unseen = held_out(args.data, args.work_dir)
    if not (scored := args.work_dir / "held_out.pickle").exists():
        found = {name: training.predictions(network, tokenizer, own) for name, own in unseen.items()}
        scored.write_bytes(pickle.dumps(found))
    found = pickle.loads(scored.read_bytes())
    save_file({name: weight.half().cpu() for name, weight in network.trained.state_dict().items()}, WEIGHTS)
    WEIGHTS.chmod(0o644)
    set_of = {id(item): name for name, own in every.items() for item in own}
    record = {
        "format_version": 1,
        "base_model": {"name": BASE_MODEL, "revision": REVISIONS[BASE_MODEL]},
        "command": "python benchmarks/train_local_judge.py DATA",
        "trained_on_windows": dict(sorted(Counter(set_of[id(item)] for item in items + second).items())),
        "held_out_auroc": {name: aurocs(*own) for name, own in found.items()},
        "weights_sha256": hashlib.sha256(WEIGHTS.read_bytes()).hexdigest(),
        "agreement": None,
    }
    write_json(MANIFEST, record)


if __name__ == "__main__":
    main()
