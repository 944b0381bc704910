"""How close the judge client comes to the ideal time for its concurrency, against a fixed-latency server.

python benchmarks/judge_throughput.py
"""

import argparse
import json
import math
import multiprocessing
import tempfile
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from truthful_trl.judges import Attempt, LLMClient, LLMJudge

REPLY = json.dumps({"choices": [{"message": {"content": '{"verdict": "correct"}'}, "finish_reason": "stop"}]}).encode()


class Server(ThreadingHTTPServer):
    request_queue_size = 1024
    latency = 0.0


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        time.sleep(self.server.latency)
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(REPLY)))
        self.end_headers()
        self.wfile.write(REPLY)

    def log_message(self, *args: object) -> None:
        pass


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, default=512)
    parser.add_argument("--concurrency", type=int, default=32)
    parser.add_argument("--latency", type=float, default=0.5)
    options = parser.parse_args()
    server = Server(("127.0.0.1", 0), Handler)
    server.latency = options.latency
    # A process of its own, so that the server takes no time from the client's interpreter.
    multiprocessing.get_context("fork").Process(target=server.serve_forever, daemon=True).start()
    attempts = [Attempt("Where?", ("Paris",), f"Town number {number}") for number in range(options.samples)]
    ideal = math.ceil(options.samples / options.concurrency) * options.latency
    with tempfile.TemporaryDirectory() as cache_dir:
        for name in ("First run", "Rerun"):
            url = f"http://127.0.0.1:{server.server_port}/v1"
            client = LLMClient(url, "fixed", concurrency=options.concurrency, cache_dir=cache_dir)
            started = time.perf_counter()
            outcomes = LLMJudge(client)(attempts)
            seconds = time.perf_counter() - started
            print(
                f"{name}: {outcomes.count('correct')} verdicts in {seconds:.2f} s, {seconds / ideal:.2f} times the "
                f"ideal of {ideal:.2f} s, with {client.take_usage()['calls']} calls"
            )


if __name__ == "__main__":
    main()
