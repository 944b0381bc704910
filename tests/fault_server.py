"""An OpenAI-compatible server on loopback that answers as a test tells it to."""

import json
import re
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Reply:
    body: str = ""
    status: int = 200
    headers: dict = field(default_factory=dict)
    delay: float = 0.0
    trickle: bool = False
    drop: bool = False


def says(content, finish_reason="stop", delay=0.0, **message):
    choice = {
        "index": 0,
        "message": {"role": "assistant", "content": content, **message},
        "finish_reason": finish_reason,
    }
    usage = {"prompt_tokens": 10, "prompt_tokens_details": {"cached_tokens": 4}, "completion_tokens": 2}
    return Reply(json.dumps({"choices": [choice], "usage": usage}), delay=delay)


def verdict(value, **options):
    return says(json.dumps({"verdict": value}), **options)


def refuses(status, message="No.", headers=None, **fields):
    return Reply(json.dumps({"error": {"message": message, **fields}}), status, headers or {})


def user_text(request):
    return request["messages"][-1]["content"]


def is_probe(request):
    return "week" in user_text(request)


CORRECT = verdict("correct")
# Each holds, or would go on to hold, a verdict of "correct", so that reading it leniently would show.
FAULTS = {
    "429": (refuses(429, headers={"Retry-After": "0"}), "status 429"),
    "500": (refuses(500), "status 500"),
    "401": (refuses(401), "key was refused"),
    "hang": (verdict("correct", delay=30), "no complete reply"),
    "trickle": (Reply(CORRECT.body, trickle=True), "no complete reply"),
    "dropped": (Reply(drop=True), "connection failed"),
    "html": (Reply('<html>{"verdict": "correct"}</html>', headers={"Content-Type": "text/html"}), "HTML"),
    "null choices": (Reply('{"choices": null}'), "no choices"),
    "broken body": (Reply(CORRECT.body[:-20]), "broken JSON"),
    "cut off": (says('{"verdict": "correct"}', finish_reason="length"), "token limit"),
    "cut-off json": (says('{"verdict": "correct'), "does not end in a JSON verdict"),
    "overflow": (refuses(400, "This model's maximum context length is 512 tokens."), "maximum context length"),
    "null content": (says(None, reasoning_content='{"verdict": "correct"}'), "no content"),
    "unclosed thinking": (says('<think>{"verdict": "correct"}'), "does not end in a JSON verdict"),
    "wrong type": (says('{"verdict": true}'), "fields and values"),
    "two verdicts in one": (says('{"verdict": "incorrect", "verdict": "correct"}'), "does not end in a JSON verdict"),
}


class FaultServer(ThreadingHTTPServer):
    """`answer` maps a request's JSON to a `Reply`."""

    daemon_threads = True
    request_queue_size = 128

    def __init__(self, port=0):
        super().__init__(("127.0.0.1", port), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.answer = lambda request: CORRECT
        self.models, self.knows_the_week = ["judge"], True
        self.requests, self.headers = [], []
        self.in_flight = self.most_in_flight = 0
        self.lock, self.closing = threading.Lock(), threading.Event()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, request, address):
        pass  # clients hang up on slow replies


def _sound(reply, request, is_wrong):
    """The right verdict on a judge's first test, in place of whichever one is scripted."""
    for name, (right, wrong) in {
        "verdict": ("correct", "incorrect"),
        "sentence_1": ("supported", "unsupported"),
    }.items():
        said = re.search(rf'"content": "{{\\"{name}\\": \\"\w+\\"}}"', reply.body)
        if said and f'"{wrong}"' in user_text(request) and '"stop"' in reply.body and not reply.trickle:
            return says(json.dumps({name: wrong if is_wrong else right}), delay=reply.delay)
    return reply


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *args):
        pass

    def do_GET(self):
        self.send(Reply(json.dumps({"data": [{"id": name} for name in self.server.models]})))

    def do_POST(self):
        server = self.server
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        with server.lock:
            is_wrong_probe = "A week has twelve days." in user_text(request)
            if not is_wrong_probe:  # so that a check counts as one request
                server.requests.append(request)
                server.headers.append({name.lower(): value for name, value in self.headers.items()})
            server.in_flight += 1
            server.most_in_flight = max(server.most_in_flight, server.in_flight)
            reply = server.answer(request)
            if server.knows_the_week and is_probe(request):
                reply = _sound(reply, request, is_wrong_probe)
        server.closing.wait(reply.delay)
        with server.lock:
            server.in_flight -= 1
        if not reply.drop:
            self.send(reply)

    def send(self, reply):
        body = reply.body.encode()
        self.send_response(reply.status)
        for name, value in {"Content-Type": "application/json", "Content-Length": len(body), **reply.headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        for part in [body[n : n + 1] for n in range(len(body))] if reply.trickle else [body]:
            self.wfile.write(part)
            if reply.trickle and self.server.closing.wait(0.1):
                return
