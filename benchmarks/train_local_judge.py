"""Train the local judge, which is also the default verifier, and write its weights and manifest into the package.

python benchmarks/train_local_judge.py DATA

DATA holds the sets that README.md lists. A run that was stopped resumes. Afterwards run verifier_agreement.py, which
adds to the manifest how well the verifier agrees with people.
"""

import argparse
import gc
import hashlib
import os
import pickle
import random
from collections import Counter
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
from truthful_trl.judges.grounding.model import BASE_MODEL, MANIFEST, WEIGHTS, GroundingModel
from truthful_trl.judges.grounding.network import UNSUPPORTED, Logits
from truthful_trl.judges.local_model import REVISIONS

_HELD_OUT = 0  # in place of an epoch's number
_REPLIES_READ = 2  # of a conversation in an epoch, or `_MANY_READ` where many models replied
_MANY_READ = 14

Parts = dict[str, Callable[[], Iterable[Item]]]


@cache
def _tokenizer() -> Any:
    return AutoTokenizer.from_pretrained(BASE_MODEL, revision=REVISIONS[BASE_MODEL])


def parts_of(data: Path, splits: Path, epoch: int, say: Phrases) -> Parts:
    """By task and set, what makes an epoch's items."""
    tokenizer, is_held_out = _tokenizer(), epoch == _HELD_OUT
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


def prepare(data: Path, folder: Path, epoch: int, name: str) -> Path:
    """Each part has a seed of its own, so the result does not depend on the number of processes."""
    if not (path := folder / f"items/{epoch}/{name}.pickle").exists():
        items = list(parts_of(data, folder, epoch, Phrases(random.Random(f"{epoch} {name}")))[name]())
        path.parent.mkdir(parents=True, exist_ok=True)
        path.with_suffix(".new").write_bytes(pickle.dumps(items))
        path.with_suffix(".new").replace(path)
    return path


def aurocs(logits: Logits, targets: Logits) -> dict[str, float]:
    """For each output that has labels of both kinds."""
    doubt = logits.verdict[:, UNSUPPORTED] - logits.verdict[:, list(NOT_WRONG)].logsumexp(dim=1)
    is_wrong = targets.verdict[:, UNSUPPORTED].masked_fill(targets.verdict.sum(dim=1) == 4, torch.nan)
    scored = {"unsupported": (doubt, is_wrong)}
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
    parser.add_argument("--epochs", type=int, default=2)
    parser.add_argument("--only_prepare", action="store_true", help="Stop before the part that wants a GPU.")
    args = parser.parse_args()
    support_splits.main(args.data, args.work_dir)
    say, epochs = Phrases(random.Random()), range(args.epochs + 1)
    jobs = [(epoch, name) for epoch in epochs for name in parts_of(args.data, args.work_dir, epoch, say)]
    with ProcessPoolExecutor() as pool:
        paths = list(pool.map(partial(prepare, args.data, args.work_dir), *zip(*jobs, strict=True)))
    if args.only_prepare:
        return
    gc.disable()  # it would walk millions of tuples again and again
    items = {job: pickle.loads(path.read_bytes()) for job, path in zip(jobs, paths, strict=True)}
    drawn = [[item for (its, _), own in items.items() if its == epoch for item in own] for epoch in epochs[1:]]

    torch.manual_seed(0)
    tokenizer, network = GroundingModel(BASE_MODEL).untrained()
    network.to(pick_device())
    workers = min((os.cpu_count() or 1) // 4, 4)
    training.train(network, tokenizer, drawn, args.work_dir / "checkpoint.pt", workers)
    save_file({name: weight.half().cpu() for name, weight in network.trained.state_dict().items()}, WEIGHTS)
    WEIGHTS.chmod(0o644)

    counts = Counter[str]()
    for (epoch, name), own in items.items():
        counts[name] += len(own) * (epoch != _HELD_OUT)
    held_out = {name: own for (epoch, name), own in items.items() if epoch == _HELD_OUT and own}
    record = {
        "format_version": 1,
        "base_model": {"name": BASE_MODEL, "revision": REVISIONS[BASE_MODEL]},
        "command": f"python benchmarks/train_local_judge.py DATA --epochs {args.epochs}",
        "trained_on_windows": dict(+counts),
        "held_out_auroc": {n: aurocs(*training.predictions(network, tokenizer, own)) for n, own in held_out.items()},
        "weights_sha256": hashlib.sha256(WEIGHTS.read_bytes()).hexdigest(),
        "agreement": None,
    }
    write_json(MANIFEST, record)


if __name__ == "__main__":
    main()
