"""The client against `transformers serve`, which ignores schemas and refuses unknown fields."""

import subprocess
import sys
import time
import urllib.request
from pathlib import Path

import pytest
from support import free_port

from truthful_trl import JudgeError
from truthful_trl.judges import Attempt, Failure, LLMClient, LLMJudge
from truthful_trl.judges.server.request import Request

MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"
COPY = Request(
    "You repeat text exactly.", 'Repeat this: {"verdict": "correct"}', {"verdict": ("correct", "incorrect")}
)


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    port, log = free_port(), tmp_path_factory.mktemp("serve") / "log"
    command = [
        Path(sys.executable).with_name("transformers"),
        "serve",
        MODEL,
        "--host",
        "127.0.0.1",
        "--port",
        str(port),
    ]
    with log.open("w") as output:
        process = subprocess.Popen([*command, "--device", "cpu", "--dtype", "float32"], stdout=output, stderr=output)
    try:
        for _ in range(600):
            assert process.poll() is None, log.read_text()
            try:
                urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
                    f"http://127.0.0.1:{port}/health", timeout=5
                )
                break
            except OSError:
                time.sleep(0.5)
        yield f"http://127.0.0.1:{port}/v1"
    finally:
        process.kill()
        process.wait()


def test_a_verdict_arrives_is_counted_and_is_cached(url, tmp_path):
    client = LLMClient(url, MODEL, max_tokens=24, cache_dir=tmp_path)
    assert client([COPY, COPY]) == [{"verdict": "correct"}] * 2
    usage = client.take_usage()
    assert usage["calls"] == 1 and usage["prompt_tokens"] > usage["completion_tokens"] > 0
    assert client([COPY]) == [{"verdict": "correct"}] and client.take_usage()["calls"] == 0


def test_a_reply_cut_at_the_token_limit_fails(url):
    judge = LLMJudge(LLMClient(url, MODEL, max_tokens=2, cache=False))
    (result,) = judge([Attempt("Where?", ("Paris",), "Rome")])
    assert isinstance(result, Failure) and "token limit" in result.cause


def test_a_field_that_the_server_refuses_is_named_before_training(url):
    with pytest.raises(JudgeError, match="422.*no_such_field"):
        LLMJudge(LLMClient(url, MODEL, extra_body={"no_such_field": 1}, cache=False)).check()
