import json
import logging

import pytest
from fault_server import CORRECT, is_probe, refuses, verdict
from support import demo_dataset, free_port, launch_two_ranks, make_trainer, weights, write_jsonl

from truthful_trl import InputError, JudgeError

FULL_LENGTH = {"generation_kwargs": {"min_new_tokens": 8}}
FROM_CONFIG = {"judge": None}


def failing_in(*batches):
    """A judge that raises in the given batches, counted from 1."""
    calls = []

    def judge(attempts):
        calls.append(attempts)
        if len(calls) in batches:
            raise ConnectionError("the line is down")
        return [("correct", "abstention")[n % 2] for n in range(len(attempts))]

    return judge


def test_failures_that_pass_are_counted_and_training_goes_on(tiny_model, tmp_path, caplog):
    caplog.set_level(logging.WARNING)
    trainer = make_trainer(tiny_model, tmp_path, trainer={"judge": failing_in(1, 2, 4, 5)}, max_steps=6, **FULL_LENGTH)
    trainer.train()
    assert [log["judge/failed"] for log in trainer.state.log_history[:6]] == [8, 8, 0, 8, 8, 0]
    assert caplog.text.count("the line is down") == 1 and "All reward functions returned" not in caplog.text


def test_a_lasting_failure_saves_stops_and_can_be_resumed(tiny_model, tmp_path):
    settings = {"max_steps": 8, "per_device_train_batch_size": 4, "gradient_accumulation_steps": 2, **FULL_LENGTH}
    trainer = make_trainer(tiny_model, tmp_path, trainer={"judge": failing_in(*range(3, 99))}, **settings)
    with pytest.raises(JudgeError, match="failing_in.*8 of the 8.*ConnectionError: the line is down.*checkpoint-5"):
        trainer.train()
    assert weights(make_trainer(str(tmp_path / "checkpoint-5"), tmp_path)).equal(weights(trainer))
    resumed = make_trainer(tiny_model, tmp_path, trainer={"judge": failing_in()}, **settings)
    assert resumed.train(resume_from_checkpoint=True).global_step == 8


def test_verdicts_by_rule_do_not_hide_an_outage(tiny_model, tmp_path):
    trainer = make_trainer(tiny_model, tmp_path, trainer={"judge": failing_in(*range(99))}, max_steps=9)
    answers = [trainer.processing_class.encode(text) for text in ["I don't know"] * 7 + ["Lyon"]]
    trainer._generate_single_turn = lambda *args: (answers, None, None)
    with pytest.raises(JudgeError, match="1 of the 1 samples"):
        trainer.train()


def test_training_with_a_server_logs_its_use_and_stores_no_key(tiny_model, tmp_path, server, monkeypatch):
    monkeypatch.setenv("JUDGE_KEY", "sk-test-0123456789")
    settings = {
        "judge_base_url": server.url,
        "judge_api_key_env": "JUDGE_KEY",
        "save_strategy": "epoch",
        **FULL_LENGTH,
    }
    logs = []
    for _ in range(2):
        trainer = make_trainer(tiny_model, tmp_path / "run", trainer=FROM_CONFIG, **settings)
        trainer.train()
        logs.append(
            {name: trainer.state.log_history[0][f"judge/{name}"] for name in ("calls", "prompt_tokens", "cache_hits")}
        )
    assert logs == [
        {"calls": 8, "prompt_tokens": 80, "cache_hits": 0},
        {"calls": 0, "prompt_tokens": 0, "cache_hits": 8},
    ]
    # Each trainer checks the server afresh, whatever is cached.
    assert len(server.requests) == 8 + 2 and trainer.state.log_history[0]["judge/seconds"] > 0
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert "training_args.bin" in [path.name for path in files]
    assert not any(b"sk-test" in path.read_bytes() for path in files)


def test_the_server_is_checked_before_the_policy_loads(tiny_model, tmp_path, monkeypatch):
    monkeypatch.setattr(
        "trl.trainer.grpo_trainer.create_model_from_path", lambda *args, **kwargs: pytest.fail("loaded")
    )
    with pytest.raises(JudgeError, match="cannot be used"):
        make_trainer(tiny_model, tmp_path, trainer=FROM_CONFIG, judge_base_url=f"http://127.0.0.1:{free_port()}/v1")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"judge": "llm"}, "judge_base_url"),
        ({"judge_base_url": "http://127.0.0.1:1/v1", "judge_deadline": 1000.0}, "ddp_timeout"),
        ({"judge": "exact", "reasoning_reward": "additive"}, "LLM judge"),
    ],
)
def test_judge_settings_that_cannot_work(tiny_model, tmp_path, settings, message):
    with pytest.raises(InputError, match=message):
        make_trainer(tiny_model, tmp_path, trainer=FROM_CONFIG, **settings)


@pytest.mark.slow
def test_two_ranks_stop_together_when_one_of_them_gets_no_verdicts(tiny_model, tmp_path, server):
    # Balanced batches give the first rank the answerable question and the second the unanswerable one.
    def answer(request):
        return refuses(503, "Overloaded.") if "no accepted answer." in request["messages"][1]["content"] else CORRECT

    server.answer = lambda request: verdict("correct") if is_probe(request) else answer(request)
    flags = {
        "dataset_name": write_jsonl(tmp_path / "rows.jsonl", demo_dataset(24)),
        "model_name_or_path": tiny_model,
        "output_dir": tmp_path / "out",
        "max_steps": 9,
        "max_completion_length": 6,
        "balance_answerability": True,
        "judge_base_url": server.url,
        "judge_retries": 0,
        "judge_wait": 1,
        "judge_cache_dir": tmp_path / "verdicts",
    }
    run = launch_two_ranks(
        "-m", "truthful_trl", "train", "truthrl", *(f"--{name}={value}" for name, value in flags.items())
    )
    assert run.returncode != 0 and f"error: The judge (llm: judge at {server.url})" in run.stderr
    assert "status 503, Overloaded" in run.stderr
    checkpoint = tmp_path / "out" / "checkpoint-3"
    assert {"model.safetensors", "rng_state_0.pth", "rng_state_1.pth"} <= {path.name for path in checkpoint.iterdir()}
    last = json.loads((checkpoint / "trainer_state.json").read_text())["log_history"][-1]
    assert 0 < last["judge/failed"] < last["judge/asked"]
