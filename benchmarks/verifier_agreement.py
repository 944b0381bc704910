"""How well the default verifier agrees with people, on the part of each set that it was not fitted on.

python benchmarks/support_splits.py DATA SPLITS
python benchmarks/verifier_agreement.py SPLITS/report --output benchmarks/results/verifier_agreement.jsonl

It also writes what `detect` says of the verifier into the package.
"""

import argparse
import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from tables import Record, table
from verifier_training.weights import remembered

from truthful_trl.data.labelled import load_support_rows
from truthful_trl.data.loading import read_rows
from truthful_trl.data.selection import balanced_subsample
from truthful_trl.evaluation.audit import audit_support
from truthful_trl.evaluation.figures import bounds, figure
from truthful_trl.evaluation.results import write_json, write_json_lines
from truthful_trl.judges.verifiers.combined import WEIGHTS, CombinedVerifier
from truthful_trl.workflows.detection.findings import find, record_of
from truthful_trl.workflows.detection.logs import LOGS, verdicts

_MAX_ROWS = 600  # half of each label
_WHOLE = ("ragtruth_qa", "begin", "wice")
_NAMES = {
    "ragtruth_qa": "RAGTruth QA",
    "ragtruth_summary": "RAGTruth summaries",
    "ragtruth_data2txt": "RAGTruth data-to-text",
    "begin": "BEGIN",
    "summedits": "SummEdits",
    "wice": "WiCE",
    "qa_feedback": "QA-Feedback",
}


def whole_replies(verifier: CombinedVerifier, path: Path) -> dict[str, object]:
    rows = list(read_rows(LOGS, path))
    findings, truth = find(verifier, rows), np.array(verdicts(rows))
    records = [record_of(row, finding, 0.5) for row, finding in zip(rows, findings, strict=True)]
    rules = {
        "detect": np.array([bool(record["spans"]) for record in records]),
        "any_sentence": np.array([any(claim["support"] < 0.5 for claim in f["claims"]) for f in findings]),
    }
    rates = {name: {"caught": f[truth].mean(), "false_alarms": f[~truth].mean()} for name, f in rules.items()}
    return {"set": "ragtruth_qa replies", "n": len(rows), **rates}


def agreement_table(records: Sequence[Record]) -> str:
    replies, *sets = records
    rows = [
        [
            _NAMES[own["set"]],
            f"{own['n']:,}",
            f"{figure('accuracy', own['balanced_accuracy'])} ({bounds('accuracy', own['interval'])})",
            *(figure("accuracy", own[name]) for name in ("recall", "false_pass", "word_overlap")),
        ]
        for own in sorted(sets, key=lambda own: list(_NAMES).index(own["set"]))
    ]
    rules = [
        [name, *(figure("accuracy", replies[rule][rate]) for rate in ("caught", "false_alarms"))]
        for rule, name in (("detect", "By `detect`"), ("any_sentence", "If any sentence is under 0.5"))
    ]
    header = ["Set", "Rows", "Balanced accuracy", "Recall", "False pass", "Word overlap's balanced accuracy"]
    by_reply = [f"{replies['n']} whole replies of RAGTruth QA, flagged", "Hallucinated ones", "Clean ones"]
    return f"{table(header, rows)}\n\n{table(by_reply, rules)}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--output", type=Path, required=True)
    parser.add_argument("--cache", type=Path, default=Path("nli_scores.jsonl"), help="Keeps the NLI model's verdicts.")
    args = parser.parse_args()
    verifier = CombinedVerifier(may_round=True)
    with remembered(verifier, args.cache):
        results = [replies := whole_replies(verifier, args.data / "ragtruth_qa.jsonl")]
    print(replies, flush=True)
    for path in sorted(args.data.iterdir(), key=lambda path: path.stem not in _WHOLE):
        rows = load_support_rows(str(path), None, None, {})
        with remembered(verifier, args.cache):
            metrics = audit_support(
                rows if path.stem in _WHOLE else balanced_subsample(rows, _MAX_ROWS), verifier, 0.5
            ).metrics
        kept = {name: metrics[name] for name in ("n", "balanced_accuracy", "recall", "false_pass")}
        kept |= {"interval": metrics["intervals"]["balanced_accuracy"]}
        results.append(
            {"set": path.stem, **kept, "word_overlap": metrics["baselines"]["word_overlap"]["balanced_accuracy"]}
        )
        print(results[-1], flush=True)
    write_json_lines(args.output, results)
    rates = {name: round(float(rate), 3) for name, rate in replies["detect"].items()}
    said = {"measured_on": f"{replies['n']} answers from RAGTruth", **rates}
    said["balanced_accuracy"] = round((rates["caught"] + 1 - rates["false_alarms"]) / 2, 3)
    write_json(WEIGHTS, json.loads(WEIGHTS.read_text()) | {"agreement": said})


if __name__ == "__main__":
    main()
