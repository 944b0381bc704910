"""The runs and objects in `99b299a.zip`: what the third release stored, above all for chat logs.

To write them, install that release and run `PYTHONPATH=tests python tests/released/third_runs.py ARCHIVE.zip`.
"""

import json
import os
import pickle
import re
import shutil
import sys
from contextlib import redirect_stdout
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

import yaml
from fault_server import FaultServer, is_probe, says
from released import runs
from released.second_runs import interrupted
from stand_ins import tag
from support import read_jsonl, save_tiny_model, write_jsonl
from tiny_encoder import save_encoder
from transformers import GenerationConfig, ModernBertForSequenceClassification

import truthful_trl
from truthful_trl import judges, rewards
from truthful_trl.cli.main import main

# It is stored in the archive, because `detect` knows its progress by a hash of the verifier's file.
OWN_VERIFIER = '''"""Supports two in three sentences, always the same ones, and keeps what it was asked."""

import zlib

ASKED = []


def verify(batch):
    ASKED.extend(batch)
    return [[float(zlib.crc32(text.encode()) % 3 > 0) for text in claims.sentences] for claims in batch]
'''
VERIFIER = "--verifier own_verifier:verify"
CITIES = ("Leeds", "Hull", "York", "Bath", "Derby")
SAYINGS = ("She flies planes all day long.", "Her home is far from here.", "Bo cooks soup all day long.")
TRACK = {
    "name": "track",
    "description": "Finds a parcel.",
    "parameters": {"type": "object", "properties": {"parcel": {"type": "integer"}}},
}

CHECKPOINT = "checkpoint-2"
_STEPS = "--model_name_or_path model --max_steps 4 --save_steps 2 --learning_rate 0.01 --use_cpu --use_peft --lora_r 2"
_SFT = f"train sft {_STEPS} --per_device_train_batch_size 2"
_DPO = f"train dpo {_STEPS} --per_device_train_batch_size 2"
_RUBRIC = (
    f"train rubric {_STEPS} {VERIFIER} --relevance_model ranker --num_generations 4 --per_device_train_batch_size 8 "
    "--gradient_accumulation_steps 1 --max_completion_length 32"
)
TURNS = "--dataset_name turns.jsonl --holdout_fraction 0.25"
ALL = "--dataset_name all.jsonl --holdout_fraction 0.25"
# None names a preset or `flagged_replies`, so each rests on the release's defaults.
TRAINING = {
    "sft": f"{_SFT} --dataset_name logs.jsonl".split(),
    "dpo": f"{_DPO} --dataset_name pairs.jsonl".split(),
    "rubric": f"{_RUBRIC} --dataset_name logs.jsonl".split(),
    "sft_held_out": f"{_SFT} {TURNS}".split(),
    "dpo_held_out": f"{_DPO} --dataset_name pairs.jsonl --holdout_fraction 0.25".split(),
    "rubric_held_out": f"{_RUBRIC} {ALL}".split(),
}
EVALUATE = f"evaluate rubric {VERIFIER} --max_completion_length 32".split()
EVALUATIONS = {
    "evaluated": [*EVALUATE, *"--model_name_or_path rubric --dataset_name logs.jsonl".split()],
    "evaluated_turns": [*EVALUATE, *f"--model_name_or_path sft_held_out {TURNS}".split()],
    "evaluated_all": [*EVALUATE, *f"--model_name_or_path rubric_held_out {ALL}".split()],
}
DETECT = "detect --dataset_name all.jsonl".split()
DETECT_TURNS = [*DETECT, *f"{VERIFIER} --turns all".split()]
LABELLED = {"detected": DETECT, "detected_turns": DETECT_TURNS}
COMPARE = [
    *f"compare --model_name_or_path model --dataset_name all.jsonl {VERIFIER} --relevance_model ranker".split(),
    *"--best_of_n 2 --max_steps 2 --max_completion_length 32 --max_train_samples 12 --use_cpu --stages".split(),
    json.dumps(
        {
            "warm_start": {"lora_r": 2},
            "rl": {"num_generations": 4, "per_device_train_batch_size": 4, "gradient_accumulation_steps": 2},
        }
    ),
]
RECIPES = {"sft": "train sft", "dpo": "train dpo", "detect": "detect"}
KEY_VARIABLE = "UNUSED_JUDGE_KEY"


def turn(role, content):
    return {"role": role, "content": content}


def logged(number):
    """The source is in the system prompt, in a tool's result or in a column; or the row is in plain columns."""
    source = f"Parcel {number} is in {CITIES[number % 5]}. It weighs {number + 2} kilos."
    question = f"Where is parcel {number}?"
    reply = f"Parcel {number} is in {CITIES[number % 5] if number % 3 else 'Paris'} at the moment."
    function = {"name": "track", "arguments": json.dumps({"parcel": number})}
    call = {"role": "assistant", "tool_calls": [{"id": "1", "type": "function", "function": function}]}
    result = turn("tool", source) | {"tool_call_id": "1"}
    greeting = [turn("user", f"My order is A-{number}."), turn("assistant", f"Thank you, I have order A-{number}.")]
    brief, asked, said = turn("system", "Be brief."), turn("user", question), turn("assistant", reply)
    layouts = [
        {"messages": [turn("system", source), *greeting, asked, said]},
        {"messages": [brief, asked, call, result, said], "tools": [{"type": "function", "function": TRACK}]},
        {"messages": [brief, asked, said], "context": [source, "Parcels are kept for ten days."]},
        {"question": question, "context": [source], "response": reply},
    ]
    return {"id": f"log-{number}", **layouts[number % 4]}


def preferred(number):
    row = logged(number)
    chosen = row["messages"].pop()["content"] if "messages" in row else row.pop("response")
    return row | {"chosen": chosen, "rejected": f"Parcel {number} was lost at sea."}


def turns_of_chat(number):
    """A row for each turn. Each has passages of its own, and shares one with a turn of the next chat."""
    messages = [turn("system", "You work at the help desk.")]
    for step in range(3):
        desk = 2 * number + step
        passages = [f"Desk {own} is in {CITIES[own % 5]}." for own in (desk, 100 + 3 * number + step)]
        reply = f"Desk {desk} is in {CITIES[desk % 5] if step != 1 else 'Paris'} at the moment."
        messages = [*messages, turn("user", f"Guest {number} asks: where is desk {desk}?"), turn("assistant", reply)]
        yield {"id": f"chat-{number}-{step}", "messages": messages, "context": passages}


def asked_of_verifier():
    """What the archive's verifier was asked since the last call."""
    asked = import_module("own_verifier").ASKED
    found = [{"context": own.context, "question": own.question, "sentences": list(own.sentences)} for own in asked]
    asked.clear()
    return found


def propose(request):
    return says(json.dumps({"required": [f"It answers: {tag(request, 'question')}"], "optional": ["It is polite."]}))


def shown(data, output_dir):
    """The prompts that a served policy gets for this data, the verifier's evidence, and each row's key points."""
    asked_of_verifier()
    with FaultServer() as server:
        server.answer = lambda request: says(SAYINGS[0])
        flags = ["--dataset_name", data, "--policy_base_url", server.url, "--output_dir", output_dir]
        assert main([*EVALUATE, *flags]) == 0
    requests = [request for request in server.requests if not is_probe(request)]
    prompts = [{"messages": request["messages"], "tools": request.get("tools")} for request in requests]
    samples = read_jsonl(Path(output_dir, "samples.jsonl"))
    return {
        "prompts": sorted(prompts, key=lambda prompt: json.dumps(prompt, sort_keys=True)),  # they arrive in any order
        "evidence": asked_of_verifier(),
        "points": {sample["id"]: sample["points"] for sample in samples},
    }


def values_on(rows, reward_funcs):
    """As a stock trainer calls them."""
    columns = {name: [row[name] for row in rows] for name in rows[0] if name not in ("prompt", "completion")}
    replies = [f"The parcel has now reached {CITIES[n % 5]}. {SAYINGS[n % 3]}" for n in range(len(rows))]
    completions = [[turn("assistant", reply)] for reply in replies]
    prompts = [row["prompt"] for row in rows]
    return [reward(prompts=prompts, completions=completions, **columns) for reward in reward_funcs]


def log_rows():
    return truthful_trl.load_rows("logs.jsonl", method="rubric").to_list()


def chats_with(answerer):
    rows = [logged(number) for number in range(3)]
    return [answerer.chat(row["messages"][:-1], row.get("tools")).text for row in rows]


def write_models():
    """The policy has learnt a few sentences, since `compare` needs replies that end."""
    save_tiny_model("random", hidden_size=16, intermediate_size=16)
    GenerationConfig(eos_token_id=1, pad_token_id=0).save_pretrained("random")  # no other token ends a reply
    rows = [row for row in read_jsonl(Path("all.jsonl")) if "messages" in row]
    for number, row in enumerate(rows):
        row["messages"][-1]["content"] = SAYINGS[number % 3]
    write_jsonl(Path("sayings.jsonl"), rows)
    flags = "--dataset_name sayings.jsonl --learning_rate 0.02 --max_steps 120 --save_strategy no --output_dir talking"
    assert main(f"train sft --model_name_or_path random {flags}".split()) == 0
    # It starts as any model from the Hub would, with no record of ours.
    shutil.copy("talking/model.safetensors", "random")
    Path("random").rename("model")
    shutil.rmtree("talking")
    Path("sayings.jsonl").unlink()
    save_encoder("ranker", ModernBertForSequenceClassification, num_labels=1)


def write_runs():
    for name, argv in TRAINING.items():
        asked_of_verifier()
        assert main([*argv, "--output_dir", name]) == 0
        shutil.rmtree(f"{name}/checkpoint-4")
        Path(name, "asked.json").write_text(json.dumps(asked_of_verifier()))
    for name, argv in EVALUATIONS.items():
        assert main([*argv, "--output_dir", name]) == 0
    assert main("export --model_name_or_path rubric --output_dir exported".split()) == 0


def write_rows():
    with FaultServer() as server:
        server.answer = propose
        flags = f"--dataset_name logs.jsonl --generator_base_url {server.url} --output_dir built"
        assert main(f"build-rubrics {flags}".split()) == 0
    with open("inspected.jsonl", "w") as file, redirect_stdout(file):
        assert main("inspect rubric --dataset_name logs.jsonl --jsonl".split()) == 0
    found = {}
    for data in ("logs.jsonl", "inspected.jsonl", "built/rubrics.jsonl"):
        found[data] = shown(data, "shown")
        shutil.rmtree("shown")
    Path("shown.json").write_text(json.dumps(found))


def write_pickles():
    verify = import_module("own_verifier").verify
    judge = judges.LocalRubricJudge(verify, "ranker")
    of_replies = [
        *rewards.RubricSignals(verify, reward_preset="replies").rewards(),
        *rewards.RubricSignals(verify, judge, reward_preset="replies", copy_weight=1.0).rewards(),
    ]
    rows = log_rows()
    Path("reply_rewards.pickle").write_bytes(pickle.dumps((of_replies, rows, values_on(rows, of_replies))))

    weighted = {f"{name}_weight": 1.0 for name in ("claim_count", "gated_coverage", "copy")}
    others = [
        rewards.TruthRLReward(judges.ExactJudge()),
        rewards.RLCRReward(judges.ExactJudge()),
        rewards.FaithRLReward(judges.ExactJudge(), verify),
        rewards.SOPOReward(),
        *rewards.RubricSignals(verify, judge, **weighted).rewards(),
    ]
    Path("rewards.pickle").write_bytes(pickle.dumps((others, runs.values_of(others))))

    answerer = truthful_trl.Answerer("exported", max_completion_length=32)
    Path("answerer.pickle").write_bytes(pickle.dumps((answerer, chats_with(answerer))))


def saved_labels(page):
    """The lines that the page's button saves, if every third reply is marked as hallucinated."""
    places = map(json.loads, re.findall(r"data-label='(.*?)'", page.read_text()))
    return [{"format_version": 1, **place, "hallucinated": number % 3 == 0} for number, place in enumerate(places)]


def write_detections():
    for name, argv in LABELLED.items():
        assert main([*argv, "--output_dir", name]) == 0
        labels = write_jsonl(Path(f"{name}_labels.jsonl"), saved_labels(Path(name, "report.html")))
        assert main([*argv, "--labels", str(labels), "--output_dir", f"{name}_labelled"]) == 0
        Path(f"{name}_labelled/report.html").unlink()
    folder = Path("detecting")
    interrupted([*DETECT_TURNS, "--output_dir", str(folder)], lambda: any(folder.glob(".progress*")))


def write_comparisons():
    assert main([*COMPARE, "--output_dir", "compared"]) == 0
    halfway = Path("comparing/work/rl/checkpoint-1/trainer_state.json")
    interrupted([*COMPARE, "--output_dir", "comparing"], halfway.exists)
    for page in Path().glob("compar*/**/report.html"):  # they are large, and nothing reads them
        page.unlink()


def write_recipes():
    """Each sets the flags that its command accepted and never read."""
    training = {"model_name_or_path": "model", "max_steps": 1, "use_cpu": True, "save_strategy": "no"}
    failures = {"judge": "exact", "judge_failure_patience": 5, "judge_max_failure_share": 0.5}
    with FaultServer() as server:
        served = {
            "judge": "llm",
            "judge_model": "judge",
            "judge_base_url": server.url,
            "judge_api_key_env": KEY_VARIABLE,
            "judge_max_tokens": 64,
            "judge_temperature": 0.5,
            "judge_extra_body": {"top_k": 1},
            "judge_check": False,
            "judge_failure_patience": 5,
        }
        lengths = {"max_length": 16, "truncation_mode": "keep_start", "precompute_ref_log_probs": False}
        recipes = {
            "sft": training | {"dataset_name": "logs.jsonl"} | served,
            "dpo": training | {"dataset_name": "pairs.jsonl"} | lengths,
            "detect": {"dataset_name": "all.jsonl", "verifier": "own_verifier:verify", "turns": "all"} | failures,
        }
        os.environ[KEY_VARIABLE] = "unused"
        for name, values in recipes.items():
            Path(f"{name}.yaml").write_text(yaml.safe_dump(values, sort_keys=False))
            assert main(f"{RECIPES[name]} --config {name}.yaml --output_dir tried".split()) == 0
            shutil.rmtree("tried")
        assert not server.requests


def write_files():
    Path("own_verifier.py").write_text(OWN_VERIFIER)
    logs = [logged(number) for number in range(12)]
    turns = [row for number in range(6) for row in turns_of_chat(number)]
    write_jsonl(Path("logs.jsonl"), logs)
    write_jsonl(Path("turns.jsonl"), turns)
    write_jsonl(Path("all.jsonl"), logs + turns)
    write_jsonl(Path("pairs.jsonl"), map(preferred, range(12)))
    write_models()
    write_runs()
    write_rows()
    write_pickles()
    write_detections()
    write_comparisons()
    write_recipes()
    Path("folder.txt").write_text(os.getcwd())  # `compare` stores the model's whole path


if __name__ == "__main__":
    archive = Path(sys.argv[1]).absolute().with_suffix("")
    sys.dont_write_bytecode = True  # or the verifier's would be stored
    with TemporaryDirectory() as folder:
        os.chdir(folder)
        sys.path.insert(0, folder)
        write_files()
        shutil.make_archive(str(archive), "zip")
