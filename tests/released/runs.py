"""The runs and objects in `version-1.zip`. Only public names are used, so that any release can build them.

To write the files of a release, install it and run `PYTHONPATH=tests python tests/released/runs.py ARCHIVE.zip`.
"""

import os
import pickle
import shutil
import sys
import zlib
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
from fault_server import FaultServer
from stand_ins import QUESTION, RUBRIC_ROW, SPAN_ROW, LookupJudge, dataset, first_choices, quoting
from support import arbitrary_judge, demo_dataset, lora, save_tiny_model, small_settings, weights, write_jsonl
from transformers import AutoTokenizer

import truthful_trl
from truthful_trl import judges, rewards
from truthful_trl.cli.main import main

METHODS = {"truthrl": "TruthRL", "faithrl": "FaithRL", "rubric": "Rubric", "sopo": "SOPO"}
CHECKPOINT = "checkpoint-5"  # of ten steps; SOPO's is half way through a generation batch
ROW = RUBRIC_ROW | SPAN_ROW | QUESTION | {"reference": "Ada is a pilot who lives in Leeds."}
COMPLETIONS = [
    "<think>Ada lives in Leeds. Bo is a nurse.</think>She lives in Leeds and flies.",
    quoting("Paris"),
    "I don't know",
]
WARM_START = (
    "train sft --model_name_or_path model --dataset_name rows.jsonl --max_steps 10 --save_steps 5 "
    "--per_device_train_batch_size 2 --learning_rate 0.01 --use_peft --lora_r 2 --output_dir sft"
).split()


def by_checksum(completion_ids, **columns):
    return [sum(ids) % 7 / 7 for ids in completion_ids]


def arbitrary_verifier(batch):
    return [[zlib.crc32(sentence.encode()) % 2 for sentence in claims.sentences] for claims in batch]


def trainer_of(method, output_dir, **overrides):
    # With an open think tag and frequent line breaks, a random model's text has reasoning steps to cut at.
    line_breaks = {"sequence_bias": [[AutoTokenizer.from_pretrained("model").encode("\n"), 4.0]]}
    reasoning = {"max_completion_length": 24, "answer_gate": False, "generation_kwargs": line_breaks}
    settings, options = {
        "truthrl": ({"balance_answerability": True, "beta": 0.3}, {"judge": arbitrary_judge}),
        "faithrl": (reasoning, {"judge": arbitrary_judge, "verifier": arbitrary_verifier}),
        "rubric": ({"min_answer_words": 1}, {"judge": LookupJudge(), "verifier": arbitrary_verifier}),
        "sopo": ({"max_turns": 3, "steps_per_generation": 2, "per_device_train_batch_size": 4}, {}),
    }[method]
    saving = {"save_strategy": "steps", "save_steps": 5, "optim": "adamw_torch", "lr_scheduler_type": "linear"}
    settings = small_settings(output_dir, max_steps=10, learning_rate=0.01, system_prompt="", **saving | settings)
    config = getattr(truthful_trl, f"{METHODS[method]}Config")(**settings | overrides)
    rows = dataset(*[RUBRIC_ROW | SPAN_ROW | row for row in demo_dataset(6)])
    if method == "faithrl":
        rows = rows.add_column("prompt", [f"{question} <think>" for question in rows["question"]])
    torch.manual_seed(0)  # for the adapter
    trainer_class = getattr(truthful_trl, f"{METHODS[method]}Trainer")
    trainer = trainer_class("model", by_checksum, config, rows, rows, peft_config=lora(), **options)
    if method == "sopo":  # a random model never writes JSON
        read = trainer.reward_funcs[0].read
        trainer.reward_funcs[0].read = lambda turn, response: read(
            quoting(response[: 14 + zlib.crc32(turn.encode()) % 20]), response
        )
    return trainer


def served_rewards(url):
    client = judges.LLMClient(url, "judge", cache_dir="verdicts", retries=0)
    verifier = judges.LLMVerifier(client)
    weighted = {f"{name}_weight": 1.0 for name in ("claim_count", "gated_coverage", "copy")}
    return [
        rewards.TruthRLReward(judges.LLMJudge(client), confidence_target=0.75),
        rewards.TruthRLReward(judges.ExactJudge(), reward_type="binary"),
        rewards.FaithRLReward(judges.LLMJudge(client), verifier, wrong_reward=-2.0),
        rewards.SOPOReward(fuzzy_threshold=80),
        *rewards.RubricSignals(verifier, judges.LLMRubricJudge(client), **weighted).rewards(),
    ]


def local_objects():
    verifier = judges.NLIVerifier()
    return [
        rewards.TruthRLReward(),
        rewards.FaithRLReward(verifier=verifier, information_penalty="embedding"),
        *rewards.RubricSignals(verifier, judges.LocalRubricJudge(verifier)).rewards(),
    ]


def values_of(reward_funcs):
    columns = {name: [value] * len(COMPLETIONS) for name, value in ROW.items()}
    return [reward(completions=COMPLETIONS, **columns) for reward in reward_funcs]


def evaluate_command(method, output_dir):
    flags = "--judge exact" if method == "truthrl" else ""
    return (
        f"evaluate {method} --dataset_name evaluated.jsonl --predictions predictions.jsonl --output_dir {output_dir} "
        f"{flags}"
    ).split()


def write_files():
    save_tiny_model("model", hidden_size=16, intermediate_size=16)
    final = {}
    for method in METHODS:
        trainer = trainer_of(method, method)
        trainer.train()
        final[method] = weights(trainer)
    torch.save(final, "final_weights.pt")
    write_jsonl(Path("rows.jsonl"), demo_dataset(12))
    assert main(WARM_START) == 0
    for folder in Path().glob("*/checkpoint-10"):
        shutil.rmtree(folder)

    with FaultServer() as server:
        server.answer = first_choices
        for name, reward_funcs in (("served", served_rewards(server.url)), ("local", local_objects())):
            values = values_of(reward_funcs)  # first, so that the pickle holds the state of a call
            Path(f"{name}_rewards.pickle").write_bytes(pickle.dumps((reward_funcs, values)))
        others = [
            judges.HHEMVerifier(),
            judges.MiniCheckVerifier(),
            judges.LLMTeacher(judges.LLMClient(server.url, cache=False)),
            truthful_trl.SpanDetector("model", max_completion_length=4),
        ]
        Path("judges.pickle").write_bytes(pickle.dumps(others))

    write_jsonl(Path("evaluated.jsonl"), [ROW] * len(COMPLETIONS))
    write_jsonl(Path("predictions.jsonl"), [{"completion": text} for text in COMPLETIONS])
    for method in METHODS:
        assert main(evaluate_command(method, f"evaluations/{method}")) == 0
        Path("evaluations", method, "report.html").unlink()


if __name__ == "__main__":
    archive = Path(sys.argv[1]).absolute().with_suffix("")
    with TemporaryDirectory() as folder:
        os.chdir(folder)
        write_files()
        shutil.make_archive(str(archive), "zip")
