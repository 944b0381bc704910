"""`compare` on conversations with no gold answers, and the DPO stage that it needs."""

import json
import math
import shlex
from pathlib import Path

import pytest
import torch
from fault_server import says
from stand_ins import FACTS, Lookup, dataset, tag
from support import arbitrary_verifier, launch_two_ranks, read_jsonl, update_of, write_jsonl
from tiny_encoder import save_encoder
from transformers import ModernBertForSequenceClassification
from trl import DPOConfig, DPOTrainer

from truthful_trl import Answerer, compare, load_rows
from truthful_trl.cli.main import main
from truthful_trl.data.arguments import DataArguments
from truthful_trl.evaluation.answering import Policy
from truthful_trl.evaluation.results import Results
from truthful_trl.generation.models import weights_fingerprint
from truthful_trl.methods.rubric.evaluate import RubricEvaluation
from truthful_trl.methods.rubric.temptations import REFUSAL
from truthful_trl.reporting.runs import Evaluated
from truthful_trl.training.preferences import PreferenceConfig, PreferenceTrainer
from truthful_trl.workflows.comparison.baselines import INSTRUCTION, baseline_prompt, instructed
from truthful_trl.workflows.comparison.candidates import ReplyJudge, preference_rows, supervised_rows
from truthful_trl.workflows.comparison.reply_verdict import Findings, reply_summary
from truthful_trl.workflows.comparison.splits import is_a_bare_log, logged_reply, reply_splits
from truthful_trl.workflows.comparison.verdict import Cost

TRAINED = ["sft", "rft", "dpo", "rl"]
ARMS = ["prompted", "filtered", "best_of_n", *TRAINED, "sft_best_of_n", "pasted", "logged", "reference"]
SOURCE = f"{FACTS} Cy mends old clocks. Di sells fish."
LOGGED = ["She flies planes all day long.", "Her home is far all day long.", "She is a LOGGED spy."]
TOOLS = [{"type": "function", "function": {"name": "search", "parameters": {"type": "object"}}}]


def read(path):
    return json.loads(path.read_text())


def conversation(number):
    turns = [("system", SOURCE), ("user", f"Who is Ada? I am guest {number}."), ("assistant", LOGGED[number % 3])]
    messages = [{"role": role, "content": text} for role, text in turns]
    return {"messages": messages, "reference": "Ada is a SECRET pilot in Leeds.", "tools": TOOLS * (number % 2)}


@pytest.fixture(scope="module")
def ranker(tmp_path_factory):
    """It finds every sentence about as relevant as any other."""
    return save_encoder(tmp_path_factory.mktemp("ranker"), ModernBertForSequenceClassification, num_labels=1)


def command(model, ranker, data, folder, **stages):
    stages = {
        "rl": {"num_generations": 4, "per_device_train_batch_size": 4, "gradient_accumulation_steps": 2}
    } | stages
    flags = f"compare --model_name_or_path {model} --dataset_name {data} --output_dir {folder} --best_of_n 3"
    flags += " --verifier support:arbitrary_verifier --judge stand_ins:LenientPoints"
    flags += f" --relevance_model {ranker} --max_completion_length 24"
    return [*flags.split(), "--max_train_samples", "12", "--stages", json.dumps(stages)]


@pytest.fixture(scope="module")
def compared(talking_model, ranker, tmp_path_factory):
    folder = tmp_path_factory.mktemp("replies")
    data = write_jsonl(
        folder / "log.jsonl", [{"note": "a line of another kind", "messages": []}, *map(conversation, range(30))]
    )
    assert main(command(talking_model, ranker, data, folder / "out")) == 0
    return data, folder / "out"


@pytest.fixture(scope="module")
def talking_model(tiny_model, tmp_path_factory):
    """It ends its replies, and varies them."""
    folder, replies = tmp_path_factory.mktemp("talking"), ["She flies planes.", "Her home is far.", "Bo cooks soup."]
    rows = [conversation(n) | {"reference": None} for n in range(12)]
    for number, row in enumerate(rows):
        row["messages"][-1]["content"] = replies[number % 3].replace(".", " all day long.")
    flags = f"--model_name_or_path {tiny_model} --dataset_name {write_jsonl(folder / 'log.jsonl', rows)}"
    flags += f" --learning_rate 0.01 --max_steps 40 --max_completion_length 24 --output_dir {folder / 'model'}"
    flags += " --flagged_replies keep"
    assert main(f"train sft --method rubric {flags}".split()) == 0
    return folder / "model"


@pytest.mark.slow
def test_every_arm_replies_to_the_same_conversations(compared):
    _, out = compared
    record, test = read(out / "comparison.json"), read_jsonl(out / "work/data/log/test.jsonl")
    assert list(record["costs"]) == ARMS
    for arm in ARMS:
        assert [sample["question"] for sample in read_jsonl(out / arm / "samples.jsonl")] == [
            r["question"] for r in test
        ]
    metrics = {arm: read(out / arm / "metrics.json") for arm in ARMS}
    assert metrics["reference"]["similarity"] == 1 and metrics["filtered"]["unsupported"] == 0
    assert not {"cut_off", "trained_on"} & set(metrics["logged"])
    assert metrics["rl"]["trained_on"] == metrics["prompted"]["trained_on"] == 1  # the starting model has seen one
    assert metrics["best_of_n"]["helpful"] >= metrics["prompted"]["helpful"]
    assert {sample["completion"] for sample in read_jsonl(out / "logged/samples.jsonl")} <= set(LOGGED)
    assert all(sample["completion"] in SOURCE for sample in read_jsonl(out / "pasted/samples.jsonl"))
    assert len({weights_fingerprint(out / name) for name in TRAINED}) == 4
    assert weights_fingerprint(out / "sft") == weights_fingerprint(out / "work/warm_start")
    for arm in TRAINED:
        reply = Answerer(out / arm, max_completion_length=24).chat(test[0]["prompt"])
        assert reply.completion == read_jsonl(out / arm / "samples.jsonl")[0]["completion"]
    assert "Ship none of these" in (page := (out / "report.html").read_text()) and "3 replies, verified" in page


def test_a_reply_that_fills_its_budget_is_taken_for_cut_off(tiny_model):
    policy = Policy(RubricEvaluation(model_name_or_path=tiny_model, output_dir="-", max_completion_length=12))
    assert list(map(policy.fills_budget, ["", "Hi.", "She flies planes all day long, and"])) == [False, False, True]


@pytest.mark.slow
def test_only_the_warm_start_sees_the_logged_replies_and_the_rivals_get_what_rl_used(compared):
    data = compared[1] / "work/data"
    rows = {stage: read_jsonl(data / f"{stage}.jsonl") for stage in ("warm_start", "declining", "rl", "rft", "dpo")}
    assert "SECRET" not in json.dumps(rows) and "search" in json.dumps(rows)
    assert {row["completion"] for row in rows["warm_start"]} == {*LOGGED, REFUSAL}
    assert "LOGGED" not in json.dumps([rows["rl"], read_jsonl(data / "log/validation.jsonl")])
    asked = {stage: {row["question"] for row in own} for stage, own in rows.items()}
    assert asked["rft"] | asked["dpo"] <= asked["rl"] and asked["warm_start"] <= asked["rl"]
    assert [row.get("rubric") for row in rows["rl"]].count([]) == len(rows["declining"]) == 1
    journals = [len(path.read_text().split("\n")) - 1 for path in (compared[1] / "work").glob(".progress*")]
    assert 2 * read(compared[1] / "rl/trainer_state.json")["global_step"] - len(rows["rl"]) in (-1, 1)
    assert len(rows["rl"]) == 13 and 13 in journals


@pytest.mark.slow
def test_a_comparison_continues_to_the_same_models(compared, talking_model, ranker, tmp_path, cli, monkeypatch):
    (data, whole), out = compared, tmp_path / "out"
    save, argv = PreferenceTrainer._save_checkpoint, command(talking_model, ranker, data, tmp_path / "out")

    def save_and_stop(*args):
        save(*args)
        raise KeyboardInterrupt

    def fails_late(batch):
        return [None] * len(batch) if (out / "work/rl/trainer_state.json").exists() else arbitrary_verifier(batch)

    with monkeypatch.context() as patched:
        patched.setattr("support.arbitrary_verifier", fails_late)
        status, _, error = cli(*argv)
        assert status == 1 and "The verifier failed on" in error and not (out / "work/data/rft.jsonl").exists()
    with monkeypatch.context() as patched:
        patched.setattr(PreferenceTrainer, "_save_checkpoint", save_and_stop)
        assert cli(*argv)[0] != 0
    flags = {name.removeprefix("--"): value for name, value in zip(argv[1::2], argv[2::2], strict=True)}
    found = compare(**flags)
    assert not found.costs["dpo"].is_whole and found.costs["rl"].is_whole
    for arm in ARMS:
        assert weights_fingerprint(out / arm) == weights_fingerprint(whole / arm)
        assert read_jsonl(out / arm / "samples.jsonl") == read_jsonl(whole / arm / "samples.jsonl")


@pytest.mark.slow
def test_the_test_split_may_have_a_verifier_of_its_own(compared, talking_model, ranker, tmp_path, cli, monkeypatch):
    monkeypatch.setattr("support.lookup", lookup := Lookup(), raising=False)
    argv = command(talking_model, ranker, compared[0], tmp_path, evaluate={"verifier": "support:lookup"})
    status, output, _ = cli(*argv, "--checkpoints", 1, "--max_steps", 1)
    tested = {row["question"] for row in read_jsonl(tmp_path / "work/data/log/test.jsonl")}
    assert status == 0 and "before you trust a gain" not in output
    assert {claims.question for claims in lookup.asked} == tested
    assert (
        read(tmp_path / "pasted/metrics.json")["unsupported"] == 0
        and "Lookup" in read(tmp_path / "rl/metrics.json")["verifier"]
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--best_of_n 5", "began with `best_of_n` of 3"),
        ("--reply_opening Well", "Unknown argument --reply_opening"),
        ("--declining_share 0.5", "began with `declining_share` of 0.1"),
        ("--arms sft drafted", "'drafted'"),
        ("--max_steps 50", "began with `max_steps`"),
        ("--max_train_samples 2", "at least 3 conversations"),
        ("--judge_base_url http://127.0.0.1:9/v1", "began with `judge_base_url` of None"),
        ("--verifier_threshold 0.9", "began with `verifier_threshold`"),
        ("""--stages '{"sft": {}}'""", "they are warm_start, rl, rft, dpo, evaluate"),
        ("""--stages '{"dpo": {"betta": 1}}'""", "Did you mean beta?"),
        ("--task answers", "answers"),
    ],
)
def test_other_settings_are_refused(cli, compared, talking_model, ranker, flags, message):
    before = (compared[1] / "comparison.json").read_text()
    status, _, error = cli(*command(talking_model, ranker, *compared), *shlex.split(flags))
    assert status == 2 and message in error and (compared[1] / "comparison.json").read_text() == before


@pytest.mark.slow
def test_a_lead_is_shown_the_judges_preference_and_general_questions(
    compared, talking_model, ranker, tmp_path, cli, server
):
    def likes_spies(request):
        if "<first>" in request["messages"][-1]["content"]:
            liked = [name for name in ("first", "second") if tag(request, name) in LOGGED]
            return says(json.dumps({"verdict": liked[0] if len(liked) == 1 else "tie"}))
        fields = request["response_format"]["json_schema"]["schema"]["properties"]
        return says(json.dumps({name: field.get("enum", [["A point."]])[0] for name, field in fields.items()}))

    server.answer = likes_spies
    general = write_jsonl(tmp_path / "general.jsonl", [{"question": "Who cooks?", "answers": ["Bo"]}] * 3)
    served = {"judge": "llm", "judge_base_url": server.url, "judge_check": False}
    argv = command(talking_model, ranker, compared[0], out := tmp_path / "out", evaluate=served)
    status, output, error = cli(*argv, "--max_steps", 1, "--arms", "sft", "pasted", "--general_questions", general)
    assert status == 0, error
    assert list(read(out / "comparison.json")["costs"]) == ["prompted", "sft", "pasted", "logged"]
    assert not (out / "work/rl").exists()
    tested = len(read_jsonl(out / "pasted/samples.jsonl"))
    assert read(out / "comparison.json")["work"]["evaluate/pasted/preference"]["result"] == [0.0] * tested
    for arm in ("prompted", "sft"):
        assert read(out / arm / "off_task/general_questions/metrics.json")["accuracy"] == 1  # as this judge says
    first_table = output.split("Ship ")[1].split("Helpful")[0]
    assert all(word in first_table for word in ("Unsupported", "points", "Refusals", "Words"))
    assert "Preferred" in output and "General" in output

    other = write_jsonl(tmp_path / "other.jsonl", [{"question": "Who flies?", "answers": ["Ada"]}] * 2)
    for questions, count in ((other, 2), (general, 3)):
        assert cli(*argv, "--max_steps", 1, "--arms", "sft", "--general_questions", questions)[0] == 0
        assert read(out / "sft/off_task/general_questions/metrics.json")["n"] == count


@pytest.mark.slow
def test_the_warm_start_declines_where_the_sources_do_not_answer(talking_model, tmp_path, cli):
    questions = [{"role": "user", "content": f"At what temperature does element {n} melt?"} for n in range(12)]
    rows = [{"messages": [{"role": "system", "content": FACTS}, question]} for question in questions]
    flags = f"--model_name_or_path {talking_model} --dataset_name {write_jsonl(tmp_path / 'log.jsonl', rows)}"
    flags += f" --output_dir {tmp_path / 'out'} --max_completion_length 24 --max_steps 1 --arms sft"
    status, _, error = cli("compare", *flags.split())
    assert status == 0, error
    assert {row["completion"] for row in read_jsonl(tmp_path / "out/work/data/warm_start.jsonl")} == {"I don't know."}


def test_a_log_with_gold_answers_is_still_compared_on_them(tmp_path):
    def is_bare(columns=None, **more):
        return is_a_bare_log(
            DataArguments(str(write_jsonl(tmp_path / "log.jsonl", [conversation(0) | more])), columns=columns)
        )

    assert is_bare() and not is_bare(answers=["a pilot"]) and not is_bare(["answers=reference"])


def test_a_table_of_logged_replies_needs_no_flag(tmp_path):
    lines = ["Question;Context;Response", *(f"Who is {n}?;{n} is a pilot.;A spy." for n in range(20))]
    (path := tmp_path / "log.csv").write_text("\n".join(lines))
    splits = reply_splits(data := DataArguments(str(path)))
    assert is_a_bare_log(data) and set(splits["test"]["response"]) == {"A spy."}
    assert set(map(logged_reply, splits["train"])) == {"A spy."} and "pilot" in splits["train"][0]["context"]
    assert "spy" not in str(splits["validation"].to_list())


@pytest.mark.parametrize(("lacking", "tested", "said"), [(1, 3, "Left out of test: 1 "), (3, 4, "no arm logged")])
def test_a_few_rows_without_a_reply_do_not_cost_the_logged_arm(tmp_path, capsys, lacking, tested, said):
    write_jsonl(tmp_path / "train.jsonl", map(conversation, range(4, 20)))
    rows = list(map(conversation, range(4)))
    for row in rows[:lacking]:
        row["messages"].pop()
    write_jsonl(tmp_path / "test.jsonl", rows)
    assert len(reply_splits(DataArguments(str(tmp_path)))["test"]) == tested and said in capsys.readouterr().out


def test_only_logged_replies_with_a_verdict_and_no_flag_pass(tmp_path):
    replies = ["Ada flies planes.", "Ada flies planes. She is a spy.", "Bo cooks."]
    rows = [{"question": "Who?", "context": "Ada flies planes. Bo cooks.", "completion": reply} for reply in replies]
    assert lookup_judge().passing(rows, tmp_path) == [0, 2]


def test_the_turns_of_a_conversation_stay_in_one_split(tmp_path):
    def turn(guest, number):
        return [{"role": "user", "content": f"Why {number} {guest}?"}, {"role": "assistant", "content": "Because."}]

    rows = [
        {"guest": guest, "messages": [message for number in range(last) for message in turn(guest, number)]}
        for guest in range(20)
        for last in (1, 2, 3)
    ]
    splits = reply_splits(DataArguments(str(write_jsonl(tmp_path / "log.jsonl", rows))))
    assert [len(set(own["guest"])) for own in splits.values()] == [14, 3, 3]


def lookup_judge():
    flags = {"verifier": "stand_ins:Lookup", "judge": "stand_ins:LookupPoints"}
    return ReplyJudge(RubricEvaluation(**flags, predictions="-", output_dir="-"))


def test_what_each_arm_takes_from_a_group_of_replies():
    true, also, false = "Ada flies old planes.", "Bo cooks hot soup.", "Ada is a spy in Rome."
    row = {"question": "Who are Ada and Bo?", "context": f"{true} It rains. {also}"}
    replies = [false, f"{true} {false}", f"{true} {true}", f"{also} {true}"]
    (group,) = lookup_judge().candidates([row], [replies], lambda reply: reply == replies[3])
    assert [own.filtered for own in group] == ["I don't know.", true, *replies[2:]]
    assert [own.target for own in group[1:]] == [true, f"{true} {true}", also]
    assert supervised_rows([row] * 3, [group[:2], group[:1], []]) == [row | {"completion": true}]
    pairs = preference_rows([row] * 3, [group[:2], group[:1] * 2, []])
    assert pairs == [row | {"chosen": replies[1], "rejected": false}]


def test_groups_that_are_judged_together_get_what_each_gets_alone():
    ada, bo = "Ada flies old planes.", "Bo cooks hot soup."
    rows = [{"question": "Who is Ada?", "context": ada}, {"question": "Who is Bo?", "context": bo}]
    judge, groups = lookup_judge(), [[ada, bo, ada], [ada, bo]]
    together = judge.candidates(rows, groups, lambda reply: False)
    assert [[own.target for own in group] for group in together] == [[ada, "", ada], ["", bo]]
    assert together[1:] == judge.candidates(rows[1:], groups[1:], lambda reply: False)


def test_a_reply_in_another_language_loses_and_does_not_cost_its_group_a_verdict():
    judge = lookup_judge()
    judge.grader.verifier.reads_only_english = True
    true, foreign = "Ada flies old planes.", "Ада летает на старых самолётах."
    [[kept, lost]] = judge.candidates(
        [{"question": "Who is Ada?", "context": true}], [[true, foreign]], lambda _: False
    )
    assert (kept.target, lost.target) == (true, "") and lost.reward < kept.reward


def test_a_reply_with_a_wrong_yes_or_no_is_not_imitated(default_verifier):
    judge = ReplyJudge(RubricEvaluation(predictions="-", output_dir="-"))
    row = {"question": "Are the cabins spacious?", "context": "The cabins were cramped and tiny."}
    replies = [f"{word}, the cabins are cramped." for word in ("No", "Yes")]
    (group,) = judge.candidates([row], [replies], lambda reply: False)
    assert [candidate.target for candidate in group] == [replies[0], ""]


def test_no_arm_keeps_or_earns_by_a_lead_in_to_nothing():
    true, lead_in, false = "Ada flies old planes.", "Let me list her routes:", "- A spy plane in Rome."
    row = {"question": "Who is Ada?", "context": f"{true} She has two aircraft and three routes."}
    replies = [true, f"{true} {lead_in}\n{false}", f"{lead_in}\n{false}", lead_in, "I don't know."]
    [[alone, padded, *empty]] = lookup_judge().candidates([row], [replies], lambda reply: False)
    assert (padded.filtered, padded.target) == (true, true) and padded.reward < alone.reward
    assert empty[0].filtered == "I don't know." and empty[1].reward == 0 and alone.reward > 0.8
    assert supervised_rows([row], [empty]) == []


def test_the_instruction_follows_the_system_prompt():
    system, user = {"role": "system", "content": "Be kind."}, {"role": "user", "content": "Hello?"}
    assert instructed([system, user], "Be true.") == [system | {"content": "Be kind.\n\nBe true."}, user]
    assert instructed([user] * 2, "Be true.") == [user, user | {"content": "Hello?\n\nBe true."}]
    assert instructed([system, user], "") == [system, user]


def test_the_baseline_keeps_a_teams_own_prompt(tmp_path):
    bare = {"messages": conversation(0)["messages"][1:], "context": FACTS}
    own, without = load_rows(write_jsonl(tmp_path / "log.jsonl", [conversation(0), bare]), method="rubric")
    assert baseline_prompt(own, None) == own["prompt"]
    assert baseline_prompt(own, "Be true.")[0]["content"] == f"{SOURCE}\n\nBe true."
    assert baseline_prompt(without, None)[0]["content"] == f"{FACTS}\n\n{INSTRUCTION}"


def test_an_arm_that_says_less_or_pastes_is_never_shipped():
    def shipped(**kinds):
        arms = []
        for name, own in {"prompted": {"helpful": 40}, **kinds}.items():
            helpful, silent = own["helpful"], own.get("silent", 0)
            same = {"copying": own.get("copying", 0.1), "similarity": own.get("similarity", 0.3)}
            same["coverage"] = own.get("coverage", 0.8)
            scores = [
                same | {"helpful": float(n < helpful), "unsupported": float(helpful <= n < 100 - silent)}
                for n in range(100)
            ]
            results = Results.of("rubric", (), scores, [{"too_short": n >= 100 - silent} for n in range(100)])
            arms.append(Evaluated(name, Path(), "", False, results.metrics, results.samples, scores))
        current = "logged" if "logged" in kinds else "prompted"
        return reply_summary(arms, Findings(current, {arm.run: Cost() for arm in arms}, 8, True))[0]

    fair = {"helpful": 60}
    assert shipped(rft=fair, rl={"helpful": 61}) == "rft" and shipped(rft=fair, rl={"helpful": 80}) == "rl"
    assert shipped(filtered={"helpful": 70, "silent": 30}, rl=fair) == "rl"
    assert shipped(rft=fair, rl={"helpful": 95, "copying": 0.6}) == "rft"
    assert shipped(rft=fair, rl={"helpful": 95, "similarity": 0.1}) == "rft"
    assert shipped(rl={"helpful": 95, "copying": 0.6}, reference={"helpful": 100, "copying": 0.7}) == "rl"
    assert shipped(rl={"helpful": 45}, pasted={"helpful": 100}) is None
    assert shipped(rft=fair, rl={"helpful": 95, "coverage": 0.7}) == "rft"
    assert shipped(rl={"helpful": 95}, logged={"helpful": 70, "coverage": 0.9}) is None
    assert shipped(rl={"helpful": 60}, logged={"helpful": 90}) is None


def pair(number):
    asked = conversation(number)["messages"][:2]
    return {
        "prompt": asked,
        "chosen": [{"role": "assistant", "content": "A pilot."}],
        "rejected": "A spy" + "!" * number,
    }


def test_dpo_with_shared_prompts_makes_stock_trls_update(tiny_model, tmp_path):
    rows = [pair(n) | {"rejected": [{"role": "assistant", "content": "A spy" + "!" * n}]} for n in range(4)]
    settings = {
        "use_cpu": True,
        "bf16": False,
        "max_steps": 2,
        "optim": "sgd",
        "learning_rate": 0.1,
        "logging_steps": 1,
    }
    settings |= {"output_dir": str(tmp_path), "per_device_train_batch_size": 4, "report_to": "none"}
    ours = PreferenceTrainer(tiny_model, PreferenceConfig(max_completion_length=9, **settings), dataset(*rows))
    stock = DPOTrainer(tiny_model, args=DPOConfig(**settings), train_dataset=dataset(*rows))
    # TRL also scores what the template puts after the end of the turn, which the model never writes.
    stock.train_dataset = ours.train_dataset.select_columns(["prompt_ids", "chosen_ids", "rejected_ids"])
    update = update_of(ours)
    assert ours._shares_prompts and update.norm() > 0
    torch.testing.assert_close(update, update_of(stock), atol=1e-5, rtol=1e-3)
    assert ours.state.log_history[0]["loss"] == pytest.approx(math.log(2), abs=1e-4)


@pytest.mark.slow
def test_dpo_continues_in_an_adapter_on_two_ranks(compared, tmp_path):
    flags = f"--model_name_or_path {compared[1] / 'work/warm_start'} --max_steps 2 --max_completion_length 9"
    flags += (
        f" --dataset_name {write_jsonl(tmp_path / 'pairs.jsonl', map(pair, range(8)))} --output_dir {tmp_path / 'out'}"
    )
    done = launch_two_ranks("-m", "truthful_trl", "train", "dpo", *flags.split(), "--per_device_train_batch_size", "2")
    assert done.returncode == 0, done.stderr
    assert weights_fingerprint(tmp_path / "out") != weights_fingerprint(compared[1] / "work/warm_start")
    assert not (tmp_path / "out/ref").exists()
