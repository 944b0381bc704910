"""The client against `transformers serve`, which ignores schemas and refuses unknown fields."""

import pytest
from support import SERVED_MODEL as MODEL

from truthful_trl import JudgeError
from truthful_trl.judges import Attempt, Failure, LLMClient, LLMJudge
from truthful_trl.judges.server.request import Request

COPY = Request(
    "You repeat text exactly.", 'Repeat this: {"verdict": "correct"}', {"verdict": ("correct", "incorrect")}
)

pytestmark = pytest.mark.slow


def test_a_verdict_arrives_is_counted_and_is_cached(real_server, tmp_path):
    client = LLMClient(real_server, MODEL, max_tokens=24, cache_dir=tmp_path)
    assert client([COPY, COPY]) == [{"verdict": "correct"}] * 2
    usage = client.take_usage()
    assert usage["calls"] == 1 and usage["prompt_tokens"] > usage["completion_tokens"] > 0
    assert client([COPY]) == [{"verdict": "correct"}] and client.take_usage()["calls"] == 0


def test_a_reply_cut_at_the_token_limit_fails(real_server):
    judge = LLMJudge(LLMClient(real_server, MODEL, max_tokens=2, cache=False))
    (result,) = judge([Attempt("Where?", ("Paris",), "Rome")])
    assert isinstance(result, Failure) and "token limit" in result.cause


def test_a_field_that_the_server_refuses_is_named_before_training(real_server):
    with pytest.raises(JudgeError, match="422.*no_such_field"):
        LLMJudge(LLMClient(real_server, MODEL, extra_body={"no_such_field": 1}, cache=False)).check()
