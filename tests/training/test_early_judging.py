import json
import threading
import zlib

import pytest
import torch
from fault_server import FAULTS, is_probe, says, user_text, verdict
from stand_ins import RUBRIC_ROW, dataset, graded
from support import assert_same_update, demo_dataset, lora, small_settings, update_of

from truthful_trl.core.registry import method_spec
from truthful_trl.judges import LLMClient, LLMJudge
from truthful_trl.judges.grading import AnswerGrader
from truthful_trl.methods.faithrl.grading import ReasoningGrader


def arbitrary_reply(request):
    fields = request["response_format"]["json_schema"]["schema"]["properties"]
    number = zlib.crc32(user_text(request).encode())
    return says(json.dumps({name: field["enum"][number % len(field["enum"])] for name, field in fields.items()}))


def build(method, model, folder, server, **options):
    trainer_class = method_spec(method).trainer_class
    config_class = trainer_class.config_class
    settings = small_settings(folder, beta=0.3, max_steps=2, judge_base_url=server.url, judge_cache=False)
    own = {"truthrl": {}, "faithrl": {"verifier": "llm"}, "rubric": {"min_answer_words": 1}}[method]
    config = config_class(**settings, **own, judge_retries=0)
    rows = dataset(*(RUBRIC_ROW | row for row in demo_dataset(4)))
    torch.manual_seed(0)
    return trainer_class(model, args=config, train_dataset=rows, peft_config=lora(), **options)


@pytest.mark.parametrize("method", ["truthrl", "faithrl", "rubric"])
def test_the_server_is_asked_during_the_reference_pass_with_the_same_result(tiny_model, tmp_path, server, method):
    asked, overlaps, threads = threading.Event(), [], set()
    server.answer = lambda request: (asked.set(), arbitrary_reply(request))[1]

    def users_reward(completions, **columns):
        threads.add(threading.current_thread())
        return [0.0] * len(completions)

    early = build(method, tiny_model, tmp_path, server, reward_funcs=users_reward)
    sample, score = early._generate_single_turn, early._get_per_token_logps_and_entropies

    def sampling(*args, **kwargs):
        asked.clear()
        return sample(*args, **kwargs)

    def scoring(*args, **kwargs):
        if not torch.is_grad_enabled():  # the reference pass ends only once the server has been asked
            overlaps.append(asked.wait(20))
        return score(*args, **kwargs)

    early._generate_single_turn, early._get_per_token_logps_and_entropies = sampling, scoring
    update, requests = update_of(early), len(server.requests)
    assert overlaps == [True, True] and threads == {threading.main_thread()}

    late = build(method, tiny_model, tmp_path, server, reward_funcs=users_reward)
    late._judges_early = lambda: False
    assert_same_update(update, update_of(late))
    assert len(server.requests) == 2 * requests
    for ours, expected in zip(early.state.log_history[:2], late.state.log_history, strict=False):
        assert ours.keys() == expected.keys() and ours["reward"] == expected["reward"]


def test_an_early_failure_is_no_reward(tiny_model, tmp_path, server):
    server.answer = lambda request: verdict("correct") if is_probe(request) else FAULTS["500"][0]
    trainer = build("truthrl", tiny_model, tmp_path, server)
    trainer.train()
    assert trainer._judges_early() and trainer.state.log_history[0]["unjudged_share"] > 0.5


def test_a_served_judge_is_asked_while_a_local_verifier_works(server):
    asked = threading.Event()
    verifying = threading.Event()
    server.answer = lambda request: (asked.set(), verdict("correct" if verifying.wait(20) else "incorrect"))[1]

    def verifier(batch):
        verifying.set()
        return [[float(asked.wait(20))] * len(claims.sentences) for claims in batch]

    grader = ReasoningGrader(AnswerGrader(LLMJudge(LLMClient(server.url, "judge"))), verifier)
    (chain,) = graded(grader, "Who?", ["Ann"], ["<think>Ann won the race.</think>The girl"], context="Ann won.")
    assert chain.scores()["correct_and_faithful"] == 1
