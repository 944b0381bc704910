"""`comparison.json`: which work is done and what it took, so that a killed comparison continues."""

import json
import math
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from ...core.errors import InputError, explained, read_versioned
from ...core.folders import COMPARISON_FILE
from ...evaluation.results import write_json
from ...migrations import RETIRED_SETTINGS

FORMAT_VERSION = 1
DATA = "data"  # the settings that every stage rests on
_LEAVE_RESULTS_ALONE = {
    *RETIRED_SETTINGS,
    "per_device_eval_batch_size",
    *(f"judge_{name}" for name in "api_key_env concurrency timeout deadline retries cache cache_dir".split()),
}


def _matters(name: str, was: Any, now: Any) -> bool:
    if name == "judge_base_url":  # a server may move, but it does not judge as the local judge does
        return bool(was) != bool(now)
    return was != now and name not in _LEAVE_RESULTS_ALONE


class Progress:
    def __init__(self, folder: Path, settings: Mapping[str, Mapping[str, Any]]) -> None:
        """`settings` are by stage. Those of finished work must be the same again; other work may start afresh."""
        self.path = folder / COMPARISON_FILE
        settings = json.loads(json.dumps(settings))
        self.record: dict[str, Any] = {"format_version": FORMAT_VERSION, "settings": settings, "work": {}}
        self.changed_stages: list[str] = []
        if not self.path.exists():
            return
        with explained(f"Cannot read {self.path}"):
            earlier = read_versioned(self.path, FORMAT_VERSION)
            work = dict(earlier["work"])
            before = dict(earlier["settings"])
        finished = {name.split("/")[0] for name, entry in work.items() if "result" in entry}
        for stage, flags in settings.items():
            was = before.get(stage, {})
            changed = [name for name in sorted({*flags, *was}) if _matters(name, was.get(name), flags.get(name))]
            if changed and (stage in finished or (stage == DATA and finished)):
                raise InputError(
                    f"The comparison in {folder} began with `{changed[0]}` of {was.get(changed[0])!r} for {stage}, "
                    f"and now it is {flags.get(changed[0])!r}. Choose another --output_dir, or pass "
                    "--overwrite_output_dir to start again."
                )
            if changed:
                self.changed_stages.append(stage)
        self.record["work"] = {name: entry for name, entry in work.items() if name not in self.changed_stages}

    def save(self, **more: Any) -> None:
        write_json(self.path, self.record | more)

    def once(self, name: str, work: Callable[[], Any]) -> Any:
        """The result of `work`, which is JSON, and which is not done again once it has finished."""
        entry = self.record["work"].get(name, {"attempts": 0, "seconds": 0.0})
        if "result" not in entry:
            print(f"\n== {name}", flush=True)
            self.record["work"][name] = entry
            started = time.monotonic()
            entry["attempts"] += 1
            self.save()
            try:
                entry["result"] = work()
            finally:
                entry["seconds"] += time.monotonic() - started
                self.save()
        return entry["result"]

    def seconds(self, *stages: str) -> tuple[float, bool]:
        """What training these stages took, and whether that is all of it: a killed attempt's time is lost."""
        entries = [entry for name, entry in self.record["work"].items() if name in stages]
        seconds = math.fsum(entry["seconds"] for entry in entries)
        return seconds, all(entry["attempts"] == 1 for entry in entries)
