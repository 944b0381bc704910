"""The local judge's agreement with people, on the half of each set that its adapter was not trained on.

python benchmarks/judge_agreement.py DATA

DATA holds evouna_tq/TQ.json, nq301/ and mtrag_un/reference.jsonl.
"""

import argparse
from collections import defaultdict
from pathlib import Path

from datasets import Dataset
from judge_training.labelled import graded_answers, support_replies
from tables import table

from truthful_trl.evaluation.audit import audit_answers
from truthful_trl.evaluation.figures import figure, shown_rate
from truthful_trl.judges import ExactJudge, LocalJudge
from truthful_trl.judges.grading import AnswerGrader

LENGTHS = {"fid": "short", "gpt35": "a sentence", "chatgpt": "chat", "gpt4": "chat", "newbing": "chat", "": "all"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    data, judge, groups = parser.parse_args().data, LocalJudge(), defaultdict(list)
    for name, path in (("EVOUNA's TriviaQA", "evouna_tq/TQ.json"), ("NQ301", "nq301")):
        for (attempt, outcome), system in graded_answers(data / path, training=False):
            row = {"question": attempt.question, "answers": attempt.answers, "completion": attempt.prediction}
            groups[f"{name}, {LENGTHS[system]}"].append({**row, "label": outcome == "correct"})
    lines = []
    for name, rows in groups.items():
        metrics = audit_answers(Dataset.from_list(rows), AnswerGrader(judge)).metrics
        own = ["{} ({})".format(*shown_rate(metrics, rate)) for rate in ("accuracy", "false_pass")]
        others = [
            f"{figure('', b['accuracy'])} / {figure('', b['false_pass'])}" for b in metrics["baselines"].values()
        ]
        lines.append([name, f"{len(rows):,}", *own, *others])
    print(table(["Answers", "Rows", "Accuracy", "False pass", "Exact match", "Substring"], lines), end="\n\n")

    replies, lines = support_replies(data / "mtrag_un/reference.jsonl", training=False), []
    for kind, label in (("Unanswerable", "abstention"), ("Answerable", "hallucination")):
        own = [attempt for attempt, outcome in replies if outcome == label]
        columns = [{"question": a.question} for a in own], [a.prediction for a in own]
        found = [
            sum(v.outcome == "abstention" for v in AnswerGrader(j)(*columns).verdicts) for j in (judge, ExactJudge())
        ]
        lines.append([kind, *map(str, [len(own), *found])])
    print(table(["MTRAG's replies", "Rows", "Abstentions", "By `--judge exact`"], lines))


if __name__ == "__main__":
    main()
