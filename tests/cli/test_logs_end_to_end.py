"""Real conversations, as OpenAI's logs with tool calls, go through each command unchanged."""

import json

import pytest
from fault_server import says, user_text
from support import read_jsonl, run, write_jsonl

from truthful_trl.judges.templates import escaped

SEEN = []


def by_words(batch):
    SEEN.extend(batch)
    return [[float(len(sentence) % 2) for sentence in claims.sentences] for claims in batch]


by_words.needs_context = True


def as_log(task):
    turns = [{"role": "user" if t["speaker"] == "user" else "assistant", "content": t["text"]} for t in task["input"]]
    function = {"name": "search", "arguments": json.dumps({"query": turns[-1]["content"]})}
    turns += [
        {"role": "assistant", "content": None, "tool_calls": [{"id": "1", "type": "function", "function": function}]},
        {"role": "tool", "tool_call_id": "1", "content": "\n".join(passage["text"] for passage in task["contexts"])},
        {"role": "assistant", "content": task["targets"][0]["text"]},
    ]
    return {"id": task["task_id"], "messages": turns}


@pytest.fixture
def tasks(public_data):
    """Short ones, of which the first has no passage."""
    every = sorted(read_jsonl(public_data / "mtrag_un/reference.jsonl"), key=lambda task: len(str(as_log(task))))
    followed_up = [task for task in every if len(task["input"]) > 1]
    return [next(t for t in followed_up if not t["contexts"]), *[t for t in followed_up if t["contexts"]][:3]]


def test_one_file_serves_every_command(cli, tasks, tiny_model, server, tmp_path, monkeypatch):
    monkeypatch.setattr("truthful_trl.judges.by_words", by_words, raising=False)
    data = {"dataset_name": write_jsonl(tmp_path / "logs.jsonl", map(as_log, tasks))}
    checked = data | {"verifier": "truthful_trl.judges:by_words"}
    training = {"max_steps": 1, "max_completion_length": 24, "per_device_train_batch_size": 4}

    def sources_were_checked():
        seen, SEEN[:] = list(SEEN), []
        for task in tasks[1:]:
            if contexts := [c.context for c in seen if c.question.endswith(task["input"][-1]["text"].strip())]:
                yield any(task["contexts"][0]["text"].strip() in context for context in contexts)

    assert run(cli, "detect", **checked, output_dir=tmp_path / "found")[0] == 0
    assert json.loads((tmp_path / "found/metrics.json").read_text())["checked"] == 4
    assert list(sources_were_checked()) == [True] * 3

    server.answer = lambda request: says('{"required": ["A point."], "optional": []}')
    assert run(cli, "build-rubrics", **data, generator_base_url=server.url, output_dir=tmp_path / "built")[0] == 0
    for task in tasks[1:]:
        wanted = [task["contexts"][0]["text"], *(turn["text"] for turn in task["input"])]
        assert any(all(escaped(text.strip()) in user_text(request) for text in wanted) for request in server.requests)
    assert not any(task["targets"][0]["text"] in user_text(request) for request in server.requests for task in tasks)

    assert (
        run(cli, "train sft", **data, **training, model_name_or_path=tiny_model, output_dir=tmp_path / "sft")[0] == 0
    )
    flags = {"model_name_or_path": tmp_path / "sft", "num_generations": 2, "min_answer_words": 1}
    rl = training | flags | {"reward_preset": "fact_only", "output_dir": tmp_path / "rl"}
    assert run(cli, "train rubric", **checked, **rl)[0] == 0 and set(sources_were_checked()) == {True}

    for source in (data["dataset_name"], tmp_path / "built/rubrics.jsonl"):
        flags = {"model_name_or_path": tmp_path / "rl", "max_completion_length": 24, "min_answer_words": 1}
        assert (
            run(
                cli,
                "evaluate rubric",
                **checked | {"dataset_name": source},
                **flags,
                output_dir=tmp_path / source.stem,
            )[0]
            == 0
        )
        assert len(read_jsonl(tmp_path / source.stem / "samples.jsonl")) == 4 and set(sources_were_checked()) == {True}
