"""As much of the Hub as a push needs, on loopback."""

import base64
import io
import json
import re
import threading
import zipfile
from collections import defaultdict
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body, reply = self.rfile.read(int(self.headers["Content-Length"])), {}
        self.server.tokens.add(self.headers["Authorization"])
        if self.path == "/api/repos/create":
            asked = json.loads(body)
            repo = f"{asked['organization']}/{asked['name']}"
            self.server.private.setdefault(repo, asked.get("private") or asked.get("visibility") == "private")
            reply = {"url": f"{self.server.url}/{repo}"}
        elif "/preupload/" in self.path:
            files = json.loads(body)["files"]
            reply = {"files": [{"path": f["path"], "uploadMode": "regular", "shouldIgnore": False} for f in files]}
        elif "/commit/" in self.path:
            repo = self.path.removeprefix("/api/models/").split("/commit/")[0]
            for line in map(json.loads, body.splitlines()):
                if line["key"] == "file":
                    path, content = line["value"]["path"], base64.b64decode(line["value"]["content"])
                    self.server.repos[repo][path] = content
                    self.server.uploads.append((path, content))
                elif line["key"] == "deletedFile":
                    del self.server.repos[repo][line["value"]["path"]]
            reply = {"commitUrl": f"{self.server.url}/{repo}/commit/{'0' * 40}", "commitOid": "0" * 40}
        self._send(200, reply)

    def do_GET(self):
        repo, is_listing, _ = re.sub(r"^/api/\w+/|\?.*", "", self.path).partition("/tree/")
        if is_listing:
            files = self.server.repos[repo].items()
            self._send(200, [{"type": "file", "path": p, "size": len(c), "oid": "0"} for p, c in files])
        elif repo in self.server.private:
            self._send(200, {"id": repo, "private": self.server.private[repo]})
        else:
            self._send(404, {})

    def _send(self, status, reply):
        data = json.dumps(reply).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(data)))
        if status == 404:
            self.send_header("X-Error-Code", "RepoNotFound")
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *args):
        pass


def searchable(content):
    """An uploaded file's bytes. `torch.save` writes a zip archive, which is unpacked."""
    if not zipfile.is_zipfile(io.BytesIO(content)):
        return content
    archive = zipfile.ZipFile(io.BytesIO(content))
    return b"".join(map(archive.read, archive.namelist()))


@contextmanager
def stand_in_hub():
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.url, server.repos, server.tokens = f"http://127.0.0.1:{server.server_port}", defaultdict(dict), set()
        server.private, server.uploads = {}, []
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
