"""The runs and objects in `05ed50f.zip`: what the second release added to those in `runs.py`.

To write them, install that release and run `PYTHONPATH=tests python tests/released/second_runs.py ARCHIVE.zip`.
"""

import json
import os
import pickle
import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import tiny_encoder
import torch
from released import runs
from stand_ins import FACTS, dataset
from support import ROOT, arbitrary_judge, demo_dataset, lora, save_tiny_model, small_settings, weights, write_jsonl
from tqdm import tqdm
from transformers import ModernBertForMaskedLM

import truthful_trl
from truthful_trl import judges, rewards
from truthful_trl.cli.main import main

METHODS = (*runs.METHODS, "rlcr")
CLAIMS = judges.Claims(FACTS, ("Ada lives in Leeds.", "Ada lives in Paris.", "I hope this helps!"))
CHAT_WARM_START = [*runs.WARM_START, "--dataset_name", "chats.jsonl", "--holdout_fraction", "0.25"]
CALIBRATE = (
    "calibrate --model_name_or_path sft --dataset_name held_out.jsonl --judge support:arbitrary_judge "
    "--max_completion_length 6"
).split()
ENCODER = (
    "train encoder --model_name_or_path encoder_base --dataset_name spans.jsonl --max_steps 60 --save_steps 30 "
    "--learning_rate 0.01 --output_dir encoder"
).split()
DETECT = "detect --dataset_name logs.jsonl --verifier released.second_runs:verifier --output_dir detected".split()
COMPARE = [
    *"compare --model_name_or_path model --dataset_name questions.jsonl --output_dir compared --max_steps 4".split(),
    *"--judge support:arbitrary_judge --max_completion_length 6 --max_eval_samples 12 --stages".split(),
    json.dumps(
        {
            "sft": {"learning_rate": 0.02, "lora_r": 2},
            "truthrl": {"gradient_accumulation_steps": 2, "learning_rate": 0.01},
            "rlcr": {"gradient_accumulation_steps": 2},
        }
    ),
]
VERIFIED = []


def verifier(batch):
    VERIFIED.extend(batch)
    return runs.arbitrary_verifier(batch)


def trainer_of(method, output_dir):
    if method != "rlcr":
        return runs.trainer_of(method, output_dir)
    saving = {"save_strategy": "steps", "save_steps": 5, "optim": "adamw_torch", "lr_scheduler_type": "linear"}
    config = truthful_trl.RLCRConfig(**small_settings(output_dir, max_steps=10, learning_rate=0.01, **saving))
    torch.manual_seed(0)  # for the adapter
    options = {"peft_config": lora(), "judge": arbitrary_judge}
    return truthful_trl.RLCRTrainer("model", runs.by_checksum, config, dataset(*demo_dataset(6)), **options)


def chats(count):
    """The source is in the system prompt, in a tool's result, or in a column."""
    for number, row in enumerate(demo_dataset(count)):
        call = {"id": "1", "type": "function", "function": {"name": "search", "arguments": "{}"}}
        asked = {"role": "user", "content": row["question"]}
        messages = [
            [{"role": "system", "content": f"{row['context']}\n"}, asked],
            [asked, {"role": "assistant", "tool_calls": [call]}, {"role": "tool", "content": row["context"]}],
            [asked],
        ][number % 3]
        reply = {"role": "assistant", "content": f"It is {(row['answers'] or ['unknown'])[0]}. That is {number}."}
        yield {"messages": [*messages, reply], "context": row["context"] if number % 3 == 2 else None}


def calibrated_replies():
    answerer = truthful_trl.Answerer("sft", max_completion_length=6, prompt_template="{question}")
    return answerer.threshold, answerer.answer_rows(list(demo_dataset(8, "test")))


def interrupted(argv, is_due):
    """Runs the command until `is_due()` holds as a progress bar moves, then presses Ctrl-C."""

    def update(bar, steps=1):
        if is_due():
            raise KeyboardInterrupt

    with patch.object(tqdm, "update", update):
        assert main(argv) == 130


def write_files():
    save_tiny_model("model", hidden_size=16, intermediate_size=16)
    final = {}
    for method in METHODS:
        trainer = trainer_of(method, method)
        trainer.train()
        final[method] = weights(trainer)
    torch.save(final, "final_weights.pt")

    write_jsonl(Path("chats.jsonl"), chats(12))
    write_jsonl(Path("held_out.jsonl"), demo_dataset(24, "validation"))
    assert main(CHAT_WARM_START) == main(CALIBRATE) == 0
    Path("replies.pickle").write_bytes(pickle.dumps(calibrated_replies()))

    tiny_encoder.save_encoder("encoder_base", ModernBertForMaskedLM)
    write_jsonl(Path("spans.jsonl"), tiny_encoder.rows(64))
    assert main(ENCODER) == 0
    for folder in [*Path().glob("*/checkpoint-10"), "encoder/checkpoint-60"]:
        shutil.rmtree(folder)

    default = judges.load_verifier()
    reward_funcs = [
        rewards.RLCRReward(judges.ExactJudge()),
        rewards.TruthRLReward(abstention_baseline="majority", abstention_text="Pass"),
        rewards.FaithRLReward(verifier=default),
        rewards.SOPOReward(),
        *rewards.RubricSignals(default, judges.LocalRubricJudge(default), copy_weight=1.0).rewards(),
    ]
    Path("rewards.pickle").write_bytes(pickle.dumps((reward_funcs, runs.values_of(reward_funcs))))
    verifiers = [default, judges.NLIVerifier(), truthful_trl.SpanDetector("encoder")]
    Path("verifiers.pickle").write_bytes(pickle.dumps((verifiers, [judges.verify(v, [CLAIMS]) for v in verifiers])))
    generative = truthful_trl.SpanDetector("sopo/checkpoint-5", max_completion_length=4)
    Path("detector.pickle").write_bytes(pickle.dumps((generative, generative.detect(FACTS, "In Paris."))))

    write_jsonl(Path("logs.jsonl"), chats(24))
    assert main(DETECT) == 0
    Path("detected").rename("detected_whole")
    interrupted(DETECT, lambda: any(Path("detected").glob(".progress*")))

    write_jsonl(Path("questions.jsonl"), demo_dataset(100))
    assert main(COMPARE) == 0
    for path in Path("compared").glob("*/samples.jsonl"):
        Path("compared_whole").mkdir(exist_ok=True)
        shutil.copy(path, Path("compared_whole", f"{path.parent.name}.jsonl"))
    shutil.rmtree("compared")
    interrupted(COMPARE, Path("compared/work/truthrl/checkpoint-2/trainer_state.json").exists)

    shutil.copy(ROOT / "docs/adding-a-method.md", ".")
    Path("folder.txt").write_text(os.getcwd())  # `compare` stores the model's whole path


if __name__ == "__main__":
    archive = Path(sys.argv[1]).absolute().with_suffix("")
    with TemporaryDirectory() as folder:
        os.chdir(folder)
        write_files()
        shutil.make_archive(str(archive), "zip")
