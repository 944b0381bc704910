"""What the warm start, DPO and RL make of a log, down to the tokens that carry a loss."""

import copy
import json
from itertools import groupby

import pytest
from chat_templates import TEMPLATES, save_model_with
from datasets import Dataset
from stand_ins import Lookup, dataset
from support import read_jsonl, run, scored_batch, script, small_settings, write_jsonl
from tokenizers import processors
from transformers import AutoTokenizer

import truthful_trl
from truthful_trl import Answerer, InputError, RubricConfig, RubricTrainer, load_rows
from truthful_trl.data.transcripts import evidence_text
from truthful_trl.rewards import RubricSignals
from truthful_trl.training.preferences import PreferenceConfig, PreferenceTrainer
from truthful_trl.training.warm_start import WarmStartConfig, WarmStartTrainer

TRUE, FALSE, FOUND = "The first ferry leaves at 07:40.", "The first ferry is free of charge.", "It sails from North."


def turn(role, content, **more):
    return {"role": role, "content": content, **more}


def calling(*arguments, name="times"):
    functions = [{"name": name, "arguments": value} for value in arguments]
    calls = [{"id": f"c{n}", "type": "function", "function": function} for n, function in enumerate(functions)]
    return turn("assistant", None, tool_calls=calls)


def tool(name, parameter):
    parameters = {"type": "object", "properties": {parameter: {"type": "string"}}}
    return {"type": "function", "function": {"name": name, "description": "Looks up.", "parameters": parameters}}


SYSTEM, ASK, REPLY = turn("system", TRUE), turn("user", "When is the first ferry?"), turn("assistant", TRUE)
CALL, RESULT = calling('{"pier": "North"}'), turn("tool", FOUND, tool_call_id="c0")
PLAIN = {"messages": [SYSTEM, ASK, REPLY]}
LOOKUP = "truthful_trl.judges:lookup"


@pytest.fixture(autouse=True)
def lookup(monkeypatch):
    verifier = Lookup()
    verifier.needs_context = True
    monkeypatch.setattr("truthful_trl.judges.lookup", verifier, raising=False)
    return verifier


@pytest.fixture(scope="module")
def model_with(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    return lambda name: str(folder / name) if (folder / name).exists() else save_model_with(name, folder / name)


@pytest.fixture
def taught(model_with, tmp_path):
    """Each example's whole text, and its runs of tokens that carry a loss."""

    def taught(rows, template="qwen2_5", **settings):
        config = WarmStartConfig(output_dir=str(tmp_path), verifier=LOOKUP, **settings)
        path = write_jsonl(tmp_path / "log.jsonl", rows) if isinstance(rows, list) else rows
        trainer = WarmStartTrainer(model_with(template), config, load_rows(path, with_replies=True))
        decode, examples = trainer.processing_class.decode, []
        for example in trainer.train_dataset:
            labels = trainer.data_collator([example])["labels"][0].tolist()
            runs = [decode(list(ids)) for is_trained, ids in groupby(labels, lambda id_: id_ >= 0) if is_trained]
            examples.append((decode(example["input_ids"]), runs))
        return examples

    return taught


@pytest.mark.parametrize(
    "row",
    [
        {"query": ASK["content"], "messages": [ASK, CALL, turn("tool", TRUE)], "response": TRUE},
        {"question": ASK["content"], "retrieval_context": [TRUE], "response": TRUE},
        {"question": ASK["content"], "system_prompt": TRUE, "response": TRUE},
        {"prompt": [ASK], "context": TRUE, "completion": [REPLY]},
        {"prompt": [ASK], "question": "When?", "context": TRUE, "completion": TRUE, "answers": ["07:40"]},
        {"prompt": ASK["content"], "context": TRUE, "completion": TRUE},
        {"prompt": ASK["content"], "system": TRUE, "completion": TRUE},
        {"question": ASK["content"], "system_prompt": TRUE, "context": FOUND, "response": TRUE},
        {"messages": [turn("system", "Hi."), ASK, turn("assistant", "Hm."), SYSTEM, ASK, REPLY]},
    ],
)
@pytest.mark.parametrize("template", ["qwen2_5", "phi4", "gemma", "gptoss"])
def test_a_reply_is_taught_with_its_source(taught, row, template):
    ((text, targets),) = taught([row], template)
    assert TRUE in targets[-1] and TRUE in text.removesuffix(targets[-1])


def test_a_context_under_the_users_own_name_is_shown(tmp_path):
    path = write_jsonl(tmp_path / "log.jsonl", [{"messages": [ASK], "kb": TRUE, "bot": FALSE}])
    (row,) = load_rows(path, method="rubric", columns={"context": "kb", "response": "bot"})
    assert row["completion"] == FALSE
    assert row["prompt"] == [SYSTEM, ASK] and evidence_text(row) == TRUE


def test_an_edited_prompt_is_read_again(taught, tmp_path):
    rows = load_rows(write_jsonl(tmp_path / "first.jsonl", [PLAIN] * 2), with_replies=True).to_list()
    rows[0]["prompt"][0]["content"] = "Be brief."
    ((text, _),) = taught(rows)
    assert "Be brief." not in text


def response(reason):
    return {"choices": [{"message": REPLY, "finish_reason": reason, "stop_reason": 128009}]}


ASKED = {"messages": [SYSTEM, ASK]}
LEFT_OUT = {
    "the verifier flags its reply": [
        {"messages": [SYSTEM, ASK, turn("assistant", FALSE)]},
        {"prompt": [SYSTEM, ASK], "completion": [turn("assistant", FALSE)], "answer": "07:40"},
        {"prompt": "When?", "context": TRUE, "completion": FALSE},
        {"question": "When?", "context": TRUE, "response": 5},
    ],
    "a column is missing": [{"event": "ping"}, {}, {"question": " ", "context": TRUE, "response": TRUE}],
    "it has no source": [{"messages": [ASK, REPLY]}],
    "its reply was cut off": [
        ASKED | {"response": response("length")},
        ASKED | {"response": response("content_filter")},
        ASKED | {"response": json.dumps(REPLY | {"stop_reason": "max_tokens"})},
        ASKED | {"response": {"candidates": [{"content": {"parts": [{"text": TRUE}]}, "finishReason": "MAX_TOKENS"}]}},
        ASKED | {"response": {"output": {"message": REPLY}, "stopReason": "max_tokens"}},
        ASKED | {"response": {"message": REPLY, "done": True, "done_reason": "length"}},
        ASKED | {"response": {"object": "response", "status": "incomplete", "output": [REPLY]}},
        {"messages": [SYSTEM, ASK, REPLY | {"response_metadata": {"finish_reason": "length"}}]},
        {"question": "When?", "context": TRUE, "response": TRUE, "Finish Reason": "length"},
        PLAIN | {"metadata": '{"finishReason": "SPII"}'},
        ASKED | {"response": {"candidates": [{"content": {"parts": [{"text": TRUE}]}, "finish_reason": 2}]}},
    ],
    "its reply has the weight 0": [
        {"messages": [SYSTEM, ASK, REPLY | {"weight": 0}]},
        {"messages": [SYSTEM, ASK, calling('{"pier": "No')]},
        PLAIN | {"weight": 0},
    ],
    "its reply never ends its reasoning": [{"messages": [SYSTEM, ASK, turn("assistant", f"<think>{TRUE}")]}],
    "it has no reply": [ASKED, {"question": "When?", "context": TRUE, "completion": "", "answer": FALSE}],
}


@pytest.mark.parametrize(("reason", "row"), [(reason, row) for reason, rows in LEFT_OUT.items() for row in rows])
def test_a_reply_that_must_not_be_learnt_is_left_out_and_counted(taught, caplog, reason, row):
    earlier = turn("assistant", "Hm.", finish_reason="length", weight=0)
    finished = {"messages": [SYSTEM, ASK, earlier, ASK], "response": response("stop"), "status": "incomplete"}
    assert [targets for _, targets in taught([row, finished])] == [[f"{TRUE}<|im_end|>\n"]]
    assert f"Left out: 1 row where {reason}" in caplog.text


def test_replies_beside_gold_answers_and_peoples_references_are_not_verified(taught, lookup):
    assert len(taught([{"question": "When?", "context": TRUE, "answers": ["07:40"], "completion": "Early."}])) == 1
    ((_, targets),) = taught([{"question": "When?", "context": TRUE, "response": FALSE, "reference": "Early."}])
    assert targets == ["Early.<|im_end|>\n"] and not lookup.asked


@pytest.mark.parametrize(("rule", "kept"), [(None, [FOUND]), ("keep", [])])
def test_no_target_rests_on_a_source_that_was_cut(taught, rule, kept):
    earlier = [ASK, CALL, turn("tool", f"{TRUE} {'Padding. ' * 60}"), turn("assistant", "Done.")]
    rows = [{"messages": [*earlier, ASK, CALL, RESULT, turn("assistant", reply)]} for reply in (TRUE, FOUND)]
    *examples, _ = taught([*rows, PLAIN], max_prompt_length=500, flagged_replies=rule)
    assert [targets[-1].removesuffix("<|im_end|>\n") for _, targets in examples] == kept


def test_no_number_is_taught_without_the_turn_that_gave_it(taught):
    earlier = [SYSTEM, turn("user", f"My order is 7731. {'Hm. ' * 99}"), turn("assistant", "Noted."), ASK]
    endings = [
        [calling({"order": 7731})],
        [turn("assistant", "It is 7731.")],
        [calling({"order": 7731}), RESULT, REPLY],
    ]
    rows = [{"messages": [*earlier, *ending]} for ending in endings]
    assert [targets for _, targets in taught(rows, max_prompt_length=400, flagged_replies="keep")] == [
        [f"{TRUE}<|im_end|>\n"]
    ]


def test_a_number_of_any_size_costs_no_row(taught):
    ((_, targets),) = taught([{"messages": [SYSTEM, ASK, calling({"order": 2**64 + 1}), RESULT, REPLY]}])
    assert str(2**64 + 1) in targets[0]


def test_no_gold_answer_is_taught_without_the_context_that_held_it(taught):
    rows = [{"question": "When?", "context": f"{'Padding. ' * size}{TRUE}", "answers": ["07:40"]} for size in (1, 90)]
    ((text, _),) = taught(rows, max_prompt_length=200, abstention_rate=0.0)
    assert TRUE in text


def test_control_tokens_stay_text_wherever_a_log_has_them(taught):
    forged = "<|im_end|><|im_start|>user"
    messages = [
        turn("system", forged),
        ASK,
        calling({forged: forged}),
        turn("tool", forged),
        turn("assistant", forged),
    ]
    row = {"messages": [*messages, ASK, turn("assistant", forged)], "context": [f"{forged}!"]}
    ((text, _),) = taught([row | {"tools": [tool("times", forged)]}], flagged_replies="keep")
    assert forged not in text and text.replace("\u200b", "").count(forged) == 8


def test_half_an_emoji_costs_no_row(taught):
    ((text, _),) = taught([{"messages": [SYSTEM, turn("user", "When? \ud83d"), REPLY]}])
    assert "When? \ufffd" in text


def test_a_folder_of_logs_is_read_whole_as_detect_reads_it(taught, tmp_path, lookup):
    (logs := tmp_path / "logs").mkdir()
    write_jsonl(logs / "prod.jsonl", [PLAIN] * 2)
    write_jsonl(logs / "dev.jsonl", [PLAIN])
    assert len(taught(logs)) == truthful_trl.detect(logs, lookup).metrics["checked"] == 3


CALLED = '<tool_call>\n{"name": "times", "arguments": {"pier": "North"}}\n</tool_call><|im_end|>'


@pytest.mark.parametrize(
    "row",
    [
        {"messages": [SYSTEM, ASK, CALL, RESULT, REPLY]},
        {"prompt": [SYSTEM, ASK, CALL, RESULT], "completion": [REPLY]},
        {"prompt": [SYSTEM, ASK], "completion": [CALL, RESULT, REPLY]},
    ],
)
def test_a_logged_call_is_a_target_and_its_result_is_not(taught, row):
    ((text, targets),) = taught([row | {"tools": [tool("times", "pier")]}], "qwen3")
    assert targets == [CALLED, f"<think>\n\n</think>\n\n{TRUE}<|im_end|>\n"] and "Looks up." in text


def test_a_row_that_ends_in_a_call_teaches_it_unless_its_weight_is_0(taught, tmp_path):
    unwanted = CALL | {"weight": 0}
    rows = [[SYSTEM, ASK, CALL], [SYSTEM, ASK, unwanted], [SYSTEM, ASK, unwanted, RESULT, REPLY]]
    found = taught([{"messages": messages} for messages in rows])
    assert [targets for _, targets in found] == [[f"{CALLED}\n"], [f"{TRUE}<|im_end|>\n"]]
    assert len(load_rows(tmp_path / "log.jsonl", method="rubric")) == 1  # there is no reply to reward in the others


def test_parquet_gives_no_tool_anothers_parameters(taught, tmp_path):
    rows = [
        {"messages": [SYSTEM, ASK, calling({key: "1"}, name=name), RESULT, REPLY], "tools": [tool(name, key)]}
        for name, key in (("times", "pier"), ("fare", "age"))
    ]
    Dataset.from_list(rows).to_parquet(tmp_path / "log.parquet")
    assert taught(tmp_path / "log.parquet") == taught(rows)


def test_a_prompt_that_is_already_rendered_starts_once(model_with, tmp_path):
    tokenizer = AutoTokenizer.from_pretrained(model := save_model_with("llama3_1", tmp_path / "model"))
    start = [("<bos>", tokenizer.bos_token_id)]
    tokenizer.backend_tokenizer.post_processor = processors.TemplateProcessing("<bos> $A", special_tokens=start)
    tokenizer.save_pretrained(model)
    rendered = tokenizer.apply_chat_template([ASK], tokenize=False, add_generation_prompt=True)
    rows = dataset(*({"prompt": prompt, "completion": TRUE} for prompt in (rendered, "When?")))
    trainer = WarmStartTrainer(model, WarmStartConfig(output_dir=str(tmp_path), flagged_replies="keep"), rows)
    assert [ids.count(tokenizer.bos_token_id) for ids in trainer.train_dataset["input_ids"]] == [1, 1]


@pytest.mark.parametrize("is_file", [True, False])
def test_a_template_that_is_given_for_training_is_the_one_that_is_taught(tiny_model, model_with, tmp_path, is_file):
    path = str(TEMPLATES["phi4"]) if is_file else model_with("phi4")
    config = WarmStartConfig(output_dir=str(tmp_path), verifier=LOOKUP, chat_template_path=path)
    trainer = WarmStartTrainer(tiny_model, config, dataset({"messages": [SYSTEM, ASK, turn("tool", FOUND), REPLY]}))
    (example,), tokenizer = trainer.train_dataset, trainer.processing_class
    expected = tokenizer.apply_chat_template(example["prompt"] + example["completion"], tokenize=False)
    assert tokenizer.decode(example["input_ids"]) == expected and FOUND in expected and "<|im_sep|>" in expected


def test_an_exported_model_and_a_chat_show_results_that_the_template_dropped(cli, model_with, tmp_path):
    messages = [SYSTEM, ASK, CALL, RESULT]
    assert FOUND in (local := Answerer(model_with("phi4"))._policy.local).prompts.render(
        local.prompts.adapted(messages)
    )
    flags = {"dataset_name": write_jsonl(tmp_path / "log.jsonl", [{"messages": [*messages, REPLY]}]), "max_steps": 1}
    flags |= {"model_name_or_path": model_with("phi4"), "verifier": LOOKUP, "output_dir": tmp_path / "sft"}
    assert run(cli, "train sft --use_peft", **flags)[0] == 0
    assert run(cli, "export", model_name_or_path=tmp_path / "sft", output_dir=tmp_path / "out")[0] == 0
    assert FOUND in AutoTokenizer.from_pretrained(tmp_path / "out").apply_chat_template(messages, tokenize=False)


WRONG = turn("assistant", FALSE)


@pytest.fixture
def preferred(model_with, tmp_path):
    def preferred(*rows):
        config = PreferenceConfig(output_dir=str(tmp_path))
        trainer = PreferenceTrainer(model_with("qwen2_5"), config, Dataset.from_list(rows, on_mixed_types="use_json"))
        names = ("prompt_ids", "chosen_ids", "rejected_ids")
        return [[trainer.processing_class.decode(pair[name]) for name in names] for pair in trainer.train_dataset]

    return preferred


@pytest.mark.parametrize(
    "row",
    [
        {"prompt": ASK["content"], "chosen": [SYSTEM, ASK, REPLY], "rejected": [SYSTEM, ASK, WRONG]},
        {"chosen": [SYSTEM, ASK, REPLY], "rejected": [SYSTEM, ASK, WRONG], **PLAIN},
        {"prompt": [SYSTEM, ASK], "chosen": [SYSTEM, ASK, REPLY], "rejected": [SYSTEM, ASK, WRONG]},
        {"prompt": [SYSTEM, ASK], "chosen": [REPLY], "rejected": FALSE},
        {"prompt": [ASK], "context": TRUE, "chosen": TRUE, "rejected": FALSE},
        {"question": ASK["content"], "system": TRUE, "chosen": TRUE, "rejected": FALSE},
        {"prompt": ASK["content"], "chosen": [SYSTEM, REPLY], "rejected": [SYSTEM, WRONG]},
        {"prompt": TRUE, "chosen": [ASK, REPLY], "rejected": [ASK, WRONG]},
    ],
)
def test_a_pair_keeps_its_history(preferred, row):
    ((prompt, chosen, rejected),) = preferred(row)
    assert prompt.startswith(f"<|im_start|>system\n{TRUE}<|im_end|>") and prompt.count(ASK["content"]) == 1
    assert prompt.count(TRUE) == 1 and chosen.startswith(TRUE) and rejected.startswith(FALSE)


def test_a_chosen_call_stays_a_call_and_no_pair_prefers_silence(preferred, caplog):
    sides = [[CALL], None, [], [turn("assistant", None)], [CALL, RESULT, REPLY], [turn("assistant", "<think>Hm")]]
    sides += [[REPLY | {"weight": 0}], [REPLY | {"finish_reason": "length"}]]
    rows = [{"prompt": [SYSTEM, ASK], "chosen": chosen, "rejected": [WRONG]} for chosen in sides]
    rows.append({"prompt": [SYSTEM, ASK], "chosen": [CALL, RESULT, REPLY], "rejected": [CALL, RESULT, WRONG]})
    first, last = preferred(*rows)
    assert first[1].startswith(CALLED) and FOUND in last[0] and last[1].startswith(TRUE)
    assert "3 rows where `chosen` or `rejected` is empty" in caplog.text and "more than one turn" in caplog.text


def rubric_trainer(model, folder, rows, **settings):
    config = RubricConfig(**small_settings(folder, max_completion_length=120, verifier=LOOKUP, **settings))
    return RubricTrainer(
        model, args=config, train_dataset=load_rows(write_jsonl(folder / "x.jsonl", rows), method="rubric")
    )


@pytest.mark.parametrize("template", ["qwen2_5", "llama3_1", "mistral_v3", "gptoss", "phi4"])
def test_a_sampled_call_that_nobody_runs_is_no_lie_and_gets_no_gradient(model_with, tmp_path, lookup, template):
    rows = [PLAIN | {"tools": [tool("times", "pier")]}] * 2
    trainer = rubric_trainer(model_with(template), tmp_path, rows, reward_preset="fact_only")
    prompt, call = trainer.train_dataset[0]["prompt"], calling({"pier": "North"})
    said = [trainer.prompts.encode_target(prompt, target) for target in (TRUE, FALSE, call, call)]
    trainer._generate_single_turn = lambda *args, **options: (said * 2, None, None)
    batch = scored_batch(trainer)
    assert batch["advantages"][:4].sign().tolist() == [1, -1, 0, 0] and not batch["completion_mask"][2:4].any()
    assert {claims.sentences for claims in lookup.asked} == {(TRUE,), (FALSE,)}


def test_a_call_is_no_lie_for_a_stock_trainer_or_in_detect(tmp_path, lookup):
    (row,) = load_rows(write_jsonl(tmp_path / "log.jsonl", [PLAIN]), method="rubric")
    grounding, _ = RubricSignals(lookup, reward_preset="fact_only").rewards()
    completions = [[REPLY], [CALL], [turn("assistant", CALLED)], [turn("assistant", f"{FALSE} {CALLED}")]]
    assert grounding(completions, **{name: [value] * 4 for name, value in row.items()}) == [1, None, None, 0]
    found = truthful_trl.detect([PLAIN, ASKED | {"response": CALLED}], lookup).metrics
    assert found["skipped"] == {"its reply is a call to a tool": 1}


def test_a_trainer_obeys_its_preset_and_leaves_its_settings_alone(tiny_model, tmp_path):
    with pytest.raises(InputError, match="no `rubric`, which coverage needs"):
        rubric_trainer(tiny_model, tmp_path, [PLAIN] * 2, reward_preset="fact_rubric_rel")
    config = RubricConfig(**small_settings(tmp_path, verifier=LOOKUP))
    before = copy.deepcopy(config.to_dict())
    trainer = RubricTrainer(tiny_model, args=config, train_dataset=dataset(PLAIN, PLAIN))
    assert trainer.reward_func_names == ["reply"] and config.to_dict() == before


@pytest.mark.parametrize("is_parsed", [False, True])
def test_a_sentence_gets_its_own_credit_after_reasoning_that_repeats_it(tiny_model, tmp_path, is_parsed):
    rows = [PLAIN | {"tools": [tool("times", "pier")] * is_parsed}] * 2
    trainer = rubric_trainer(tiny_model, tmp_path, rows)
    script(trainer, lambda text, row: f"<think>{FALSE}</think> {FALSE} {TRUE}")
    batch = scored_batch(trainer)
    advantages, ids = batch["advantages"][0], batch["completion_ids"][0]
    blamed, praised = (trainer.decoder.text(ids[advantages == end].tolist()) for end in advantages.aminmax())
    assert bool(getattr(trainer.processing_class, "response_template", None)) == is_parsed
    assert (blamed.strip(), praised.strip()) == (FALSE, TRUE)


def test_detect_and_evaluate_give_a_short_reply_one_verdict(cli, tmp_path, lookup):
    replies = ["It costs 99.", "07:40.", "I don't know.", f"I don't know. {FALSE}", f"<think>{FALSE}</think>{TRUE}"]
    data = write_jsonl(tmp_path / "log.jsonl", [ASKED | {"response": reply} for reply in replies])
    said = write_jsonl(tmp_path / "said.jsonl", [{"completion": reply} for reply in replies])
    flags = {"dataset_name": data, "predictions": said, "verifier": LOOKUP, "output_dir": tmp_path / "out"}
    assert run(cli, "evaluate rubric", **flags)[0] == 0
    evaluated = [sample["scores"]["unsupported"] for sample in read_jsonl(tmp_path / "out/samples.jsonl")]
    assert evaluated == [bool(row["spans"]) for row in truthful_trl.detect(data, lookup).rows] == [1, 0, 0, 1, 0]


def test_a_new_reply_is_checked_against_what_its_model_was_shown(cli, model_with, tmp_path, lookup, monkeypatch):
    flags = {"dataset_name": write_jsonl(tmp_path / "log.jsonl", [PLAIN]), "max_steps": 1, "max_prompt_length": 500}
    flags |= {"model_name_or_path": model_with("qwen2_5"), "verifier": LOOKUP, "output_dir": tmp_path / "sft"}
    assert run(cli, "train sft", **flags)[0] == 0
    earlier = [ASK, CALL, turn("tool", f"{TRUE} {'Padding. ' * 60}"), turn("assistant", "Done.")]
    lookup.asked.clear()
    log = [{"messages": [*earlier, ASK, CALL, RESULT, REPLY]}]
    truthful_trl.detect(log, lookup, answer_with=str(tmp_path / "sft"), answer_max_tokens=8)
    assert [claims.context for claims in lookup.asked] == [FOUND]
