"""Train the default verifier, and write its weights and its manifest into the package.

python benchmarks/train_verifier.py DATA

DATA holds ragtruth/, summedits/, begin/, wice/, qa_feedback/, dstc11/, mtrag_un/ and squad2/. A run that was stopped
resumes. Afterwards run verifier_agreement.py, which adds to the manifest how well the verifier agrees with people.
"""

import argparse
import hashlib
import json
import os
import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np
import support_splits
import torch
from safetensors.torch import save_file
from transformers import AutoModelForSequenceClassification, AutoTokenizer
from verifier_training import mixture, training

from truthful_trl.evaluation.results import write_json
from truthful_trl.generation.models import pick_device
from truthful_trl.judges.grounding.inputs import packs
from truthful_trl.judges.grounding.network import UNSUPPORTED, Network
from truthful_trl.judges.grounding.verifier import MANIFEST, WEIGHTS, manifest

Judged = list[list[tuple[training.Line, float]]]


def balanced_accuracy(replies: Judged, by_reply: bool) -> float:
    groups = replies if by_reply else [[sentence] for reply in replies for sentence in reply]
    is_wrong = np.array([any(UNSUPPORTED in line.verdicts for line, _ in group) for group in groups])
    is_flagged = np.array([max(odds for _, odds in group) > 0 for group in groups])
    return round(float(is_flagged[is_wrong].mean() + 1 - is_flagged[~is_wrong].mean()) / 2, 3)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--work_dir", type=Path, default=Path("runs/verifier"))
    args = parser.parse_args()
    support_splits.main(args.data, args.work_dir)
    tune, base, device = args.work_dir / "tune", manifest()["base_model"], torch.device(pick_device())
    torch.manual_seed(0)
    tokenizer = AutoTokenizer.from_pretrained(base["name"], revision=base["revision"])
    model = AutoModelForSequenceClassification.from_pretrained(
        base["name"], revision=base["revision"], dtype=torch.float32
    )
    network, workers = Network(model.eval()).to(device), os.cpu_count() or 1 if device.type == "cpu" else 1
    if training.has_bf16(device):
        for layer in filter(lambda part: isinstance(part, torch.nn.Linear), model.deberta.modules()):
            layer.bfloat16()  # once, where autocast would do it at every step

    rng, counts, digest = random.Random(0), Counter[str](), hashlib.sha256()
    for stage, rate in ((mixture.first_stage, 1.0), (mixture.second_stage, 0.7), (mixture.third_stage, 0.7)):
        sets = stage(args.data, tune)
        counts.update({name: sum(len(example.replies) for example in own) for name, own in sets.items()})
        digest.update(repr(sets).encode())
        entries = list(training.entries(chain(*sets.values()), tokenizer))
        packed = list(packs(rng.sample(entries, len(entries))))
        training.train(network, tokenizer, packed, rate, args.work_dir / f"{stage.__name__}.pt", workers)

    if not (scored := args.work_dir / "held_out.pt").exists():
        with ThreadPoolExecutor(workers, initializer=partial(torch.set_num_threads, 1)) as pool:
            judge, held_out = partial(training.doubts, network, tokenizer), mixture.held_out(args.data, tune)
            torch.save({name: sum(pool.map(judge, own), []) for name, own in held_out.items()}, scored)
    judged = torch.load(scored, weights_only=False)
    accuracies = {name: balanced_accuracy(own, name in mixture.BY_REPLY) for name, own in judged.items()}
    accuracies["ragtruth_qa, whole replies"] = balanced_accuracy(judged["ragtruth_qa"], True)
    save_file({name: weight.half().cpu() for name, weight in network.trained.state_dict().items()}, WEIGHTS)
    WEIGHTS.chmod(0o644)
    record = {
        "format_version": 1,
        "base_model": base,
        "command": "python benchmarks/train_verifier.py DATA",
    }
    record |= {"trained_on_replies": dict(counts), "training_data_sha256": digest.hexdigest()}
    record |= {"held_out_balanced_accuracy": accuracies}
    record |= {"weights_sha256": hashlib.sha256(WEIGHTS.read_bytes()).hexdigest(), "agreement": None}
    write_json(MANIFEST, record)
    print(json.dumps(record, indent=2))


if __name__ == "__main__":
    main()
