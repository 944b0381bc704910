"""Verdicts on disk, a JSON file each.

Files are written whole and then renamed, which needs no lock, works on NFS, and leaves nothing half-written when a
process is killed.
"""

import hashlib
import json
import logging
import os
import uuid
from pathlib import Path
from typing import Any

logger = logging.getLogger(__name__)

FORMAT_VERSION = 1


def default_cache_dir() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache", "truthful_trl", "verdicts")


def request_key(request: Any) -> str:
    return hashlib.sha256(json.dumps(request, sort_keys=True).encode()).hexdigest()


class VerdictCache:
    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder).expanduser()
        self._has_warned = False

    def get(self, key: str) -> dict[str, Any] | None:
        try:
            entry = json.loads(self._path(key).read_bytes())
        except (OSError, ValueError):  # absent, or damaged by a power cut: the verdict is asked for again
            return None
        usable = isinstance(entry, dict) and entry.get("format_version") == FORMAT_VERSION
        return entry["reply"] if usable and isinstance(entry.get("reply"), dict) else None

    def put(self, key: str, reply: dict[str, Any]) -> None:
        path = self._path(key)
        draft = path.with_name(f".{uuid.uuid4().hex}.partial")
        try:
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)  # a verdict may quote the user's data
            path.parent.mkdir(exist_ok=True)
            draft.write_text(json.dumps({"format_version": FORMAT_VERSION, "reply": reply}))
            draft.replace(path)
        except OSError as error:  # a full disk should cost calls, not the run
            if not self._has_warned:
                logger.warning(f"Verdicts are not being cached in {self.folder}: {error}")
                self._has_warned = True

    def _path(self, key: str) -> Path:
        return self.folder / key[:2] / f"{key}.json"
