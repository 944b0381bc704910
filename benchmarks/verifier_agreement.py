"""How well the default verifier agrees with people, on sources that neither its training nor its tuning saw.

python benchmarks/verifier_agreement.py DATA --output benchmarks/results/verifier_agreement.jsonl

It skips the sets that it has finished, and writes what `detect` says of the verifier into the package's manifest.
"""

import argparse
import json
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
import support_splits
from reply_judge_training.examples import WRITTEN, read_examples
from reply_judge_training.real import public_texts
from tables import Record, table

import truthful_trl
from truthful_trl.data.labelled import load_support_rows
from truthful_trl.data.selection import balanced_subsample
from truthful_trl.evaluation.audit import audit_support, by_word_overlap
from truthful_trl.evaluation.figures import bounds, figure
from truthful_trl.evaluation.results import write_json, write_json_lines
from truthful_trl.judges import Claims, Verifier, load_verifier
from truthful_trl.judges.grounding.model import MANIFEST, manifest
from truthful_trl.text.sentences import split_sentences
from truthful_trl.workflows.detection.labels import in_column
from truthful_trl.workflows.detection.logs import read_replies

_MAX_ROWS = 600  # half of each label
_WHOLE = ("ragtruth_qa", "begin", "wice")
_NAMES = {
    "ragtruth_qa": "RAGTruth QA",
    "ragtruth_summary": "RAGTruth summaries",
    "ragtruth_data2txt": "RAGTruth data-to-text",
    "begin": "BEGIN",
    "summedits": "SummEdits",
    "wice": "WiCE (not trained on)",
    "qa_feedback": "QA-Feedback (not trained on)",
}
_REPLIES = {
    "ragtruth_qa_replies": "RAGTruth QA",
    "ragtruth_qa_long_replies": "Those of eight sentences or more",
    "large_models_replies": "Large models in FaithJudge (model-labelled)",
}
_LONG = 8  # sentences


def word_overlap(batch: Sequence[Claims]) -> list[list[float]]:
    """The baseline, which lets a question pass."""
    return [
        [
            float(text.endswith("?") or by_word_overlap([{"context": c.context, "sentence": text}])[0])
            for text in c.sentences
        ]
        for c in batch
    ]


def whole_replies(rows: Sequence[Record], truth: Sequence[bool | None], verifier: Verifier) -> dict[str, object]:
    def rates(verifier: Verifier) -> dict[str, float]:
        found = truthful_trl.detect(rows, verifier, verifier_threshold=0.5).rows
        flagged, wrong = np.array([bool(record["spans"]) for record in found]), np.array(truth)
        return {"caught": flagged[wrong].mean(), "false_alarms": flagged[~wrong].mean()}

    return {"n": len(rows), "detect": rates(verifier), "word_overlap": rates(word_overlap)}


def ragtruth_replies(path: Path, verifier: Verifier, fewest_sentences: int = 0) -> dict[str, object]:
    rows = list(read_replies(str(path), None, None, {}, ["spans", "labels"]))
    rows = [row for row in rows if len(split_sentences(row["response"])) >= fewest_sentences]
    plain = [{name: row[name] for name in ("context", "question", "response")} for row in rows]
    return whole_replies(plain, in_column(rows, "spans", "spans").hallucinated, verifier)


def large_models_replies(data: Path, verifier: Verifier) -> dict[str, object]:
    """A reply is left out if its only doubtful sentences are those whose support is unclear."""
    rows, truth = [], []
    for example in read_examples(WRITTEN.with_name("large_models.txt"), public_texts(data)):
        for reply in example.replies:
            if (doubts := {said.doubt for said in reply}) == {""} or "!" in doubts:
                response = "\n".join(said.text for said in reply)
                rows.append({"context": example.context, "question": example.turns[-1][1], "response": response})
                truth.append("!" in doubts)
    return whole_replies(rows, truth, verifier)


def sentences(path: Path, verifier: Verifier) -> dict[str, object]:
    rows = load_support_rows(str(path), None, None, {})
    chosen = rows if path.stem in _WHOLE else balanced_subsample(rows, _MAX_ROWS)
    metrics = audit_support(chosen, verifier, 0.5).metrics
    kept = {name: metrics[name] for name in ("n", "balanced_accuracy", "recall", "false_pass", "auroc")}
    baseline = metrics["baselines"]["word_overlap"]["balanced_accuracy"]
    return kept | {"interval": metrics["intervals"]["balanced_accuracy"], "word_overlap": baseline}


def agreement_table(records: Sequence[Record]) -> str:
    by_name = {record["set"]: record for record in records}
    sets = [by_name[name] for name in _NAMES]
    rows = [
        [
            _NAMES[own["set"]],
            f"{own['n']:,}",
            f"{figure('accuracy', own['balanced_accuracy'])} ({bounds('accuracy', own['interval'])})",
            *(figure("accuracy", own[name]) for name in ("recall", "false_pass")),
            figure("auroc", own["auroc"]),
            figure("accuracy", own["word_overlap"]),
        ]
        for own in sets
    ]
    means = [
        figure("accuracy", np.mean([own[name] for own in sets])) for name in ("balanced_accuracy", "word_overlap")
    ]
    rows.append(["Mean", "", means[0], "", "", "", means[1]])
    replies = [
        [title, f"{by_name[name]['n']:,}"]
        + [
            figure("accuracy", by_name[name][by][rate])
            for by in ("detect", "word_overlap")
            for rate in ("caught", "false_alarms")
        ]
        for name, title in _REPLIES.items()
    ]
    header = ["Set", "Rows", "Balanced accuracy", "Recall", "False pass", "AUROC", "Word overlap's balanced accuracy"]
    by_reply = ["Whole replies", "Rows", "Caught", "False alarms", "Caught by word overlap", "Its false alarms"]
    return f"{table(header, rows)}\n\n{table(by_reply, replies)}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="As for train_local_judge.py.")
    parser.add_argument("--output", type=Path, required=True)
    parser.add_argument("--work_dir", type=Path, default=Path("runs/verifier"))
    parser.add_argument("--only", nargs="+", help="Some of the sets, to share the work among processes.")
    args = parser.parse_args()
    if not (report := args.work_dir / "report").exists():
        support_splits.main(args.data, args.work_dir)
    jobs = {"ragtruth_qa_replies": partial(ragtruth_replies, report / "ragtruth_qa.jsonl")}
    jobs |= {
        "ragtruth_qa_long_replies": partial(ragtruth_replies, report / "ragtruth_qa.jsonl", fewest_sentences=_LONG)
    }
    jobs |= {"large_models_replies": partial(large_models_replies, args.data)}
    jobs |= {name: partial(sentences, next(report.glob(f"{name}.*"))) for name in _NAMES}
    verifier, done = load_verifier(), args.work_dir / manifest()["weights_sha256"][:12]
    for name in args.only or jobs:
        if not (done / name).exists():
            write_json(done / name, record := {"set": name, **jobs[name](verifier)})
            print(record, flush=True)
    if not args.only:
        write_json_lines(args.output, results := [json.loads((done / name).read_text()) for name in jobs])
        rates = {name: round(rate, 3) for name, rate in results[0]["detect"].items()}
        said = {"measured_on": f"{results[0]['n']} answers from RAGTruth", **rates}
        said["balanced_accuracy"] = round((rates["caught"] + 1 - rates["false_alarms"]) / 2, 3)
        write_json(MANIFEST, {**manifest(), "agreement": said})


if __name__ == "__main__":
    main()
