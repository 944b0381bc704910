"""The rewards in the rollout worker of TRL's `AsyncGRPOTrainer`: its own process and loop, and a scripted server."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count

import pytest
from stand_ins import FACTS, Lookup, dataset
from support import write_jsonl
from transformers import AutoTokenizer
from trl import AsyncGRPOConfig
from trl.trainer.async_grpo_trainer import AsyncRolloutWorker, RolloutSample

from truthful_trl import load_rows
from truthful_trl.judges import ExactJudge
from truthful_trl.rewards import RLCRReward, RubricSignals, TruthRLReward

REPLIES = ["Ada lives in Leeds.\nConfidence: 0.9", "Ada lives in Rome.\nConfidence: 0.9"]


@pytest.fixture
def sampler(tiny_model):
    """As much of vLLM's server as the worker needs. It gives the two replies in turn."""
    tokenizer, asked = AutoTokenizer.from_pretrained(tiny_model), count()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            ids = tokenizer.encode(f"{REPLIES[next(asked) % 2]}<|end|>")
            logprobs = {"token_logprobs": [-1.0] * len(ids), "top_logprobs": [{f"token_id:{n}": -1.0} for n in ids]}
            self.send({"choices": [{"token_ids": ids, "logprobs": logprobs}]})

        def do_GET(self):
            self.send({"data": []})

        def send(self, reply):
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(reply).encode())

        def log_message(self, *args):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", tokenizer
        server.shutdown()


@pytest.mark.slow
def test_the_rewards_score_groups_in_the_workers_process(sampler, tmp_path):
    url, tokenizer = sampler
    log = {"messages": [{"role": "user", "content": "Where does Ada live?"}], "context": FACTS}
    (row,) = load_rows(write_jsonl(tmp_path / "log.jsonl", [log]), method="rubric")
    rewards = [
        TruthRLReward(ExactJudge()),
        RLCRReward(ExactJudge()),
        *RubricSignals(Lookup(), reward_preset="replies").rewards(),
    ]
    config = AsyncGRPOConfig(
        str(tmp_path), use_cpu=True, bf16=False, vllm_server_base_url=url, num_generations=2, max_concurrent_rollouts=2
    )
    rows = dataset(row | {"answers": ["Ada lives in Leeds.", REPLIES[0]]})  # TruthRL reads the whole reply
    worker = AsyncRolloutWorker(
        config, model_name="tiny", dataset=rows, reward_funcs=rewards, processing_class=tokenizer, eos_token_ids=[1]
    )
    worker.start()
    try:
        items = iter(lambda: worker.rollout_buffer.get(timeout=120), None)
        samples = (item for item in items if isinstance(item, RolloutSample))
        wrong, right = sorted((next(samples), next(samples)), key=lambda sample: sample.advantage)
    finally:
        worker.stop()
    assert "Leeds" in right.completion[-1]["content"] and "Rome" in wrong.completion[-1]["content"]
    # In a group of two, a reward's standard deviation is half of the gap between its values.
    gaps = {name: 2 * right.metrics[f"rewards/{name}/group_std"] for name in ("truthrl", "rlcr", "reply")}
    assert (gaps["truthrl"], gaps["rlcr"]) == pytest.approx((1 - -1, (1 - 0.1**2) - -(0.9**2))) and gaps["reply"] > 0
    assert right.metrics["reward_trained"] - wrong.metrics["reward_trained"] == pytest.approx(sum(gaps.values()))
