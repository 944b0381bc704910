"""`comparison.json`: which work is done and what it took, so that a killed comparison continues."""

import json
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from ..errors import InputError, check_version, explained
from ..evaluation.results import write_json

FILE_NAME = "comparison.json"
FORMAT_VERSION = 1


class Progress:
    def __init__(self, folder: Path, settings: Mapping[str, Mapping[str, Any]]) -> None:
        """`settings` are by stage. They must be those that the run in `folder`, if there is one, began with."""
        self.path, settings = folder / FILE_NAME, json.loads(json.dumps(settings))
        self.record: dict[str, Any] = {"format_version": FORMAT_VERSION, "settings": settings, "work": {}}
        if self.path.exists():
            with explained(f"Cannot read {self.path}"):
                earlier = json.loads(self.path.read_bytes())
                check_version(earlier, FORMAT_VERSION)
                self.record["work"], before = dict(earlier["work"]), dict(earlier["settings"])
            for stage, flags in settings.items():
                was = before.get(stage, {})
                changed = sorted(name for name in {*flags, *was} if flags.get(name) != was.get(name))
                if changed and self._has_begun(stage):
                    raise InputError(
                        f"The comparison in {folder} began with `{changed[0]}` of {was.get(changed[0])!r} for "
                        f"{stage}, and now it is {flags.get(changed[0])!r}. Choose another --output_dir, or pass "
                        "--overwrite_output_dir to start again."
                    )
        self.save()

    def _has_begun(self, stage: str) -> bool:
        """A stage's settings may still be corrected while nothing rests on them."""
        return any(name.split("/")[0] == stage or stage == "data" for name in self.record["work"])

    def save(self, **more: Any) -> None:
        write_json(self.path, self.record | more)

    def once(self, name: str, work: Callable[[], Any]) -> Any:
        """The result of `work`, which is JSON, and which is not done again once it has finished."""
        entry = self.record["work"].get(name, {"attempts": 0, "seconds": 0.0})
        if "result" not in entry:
            print(f"\n== {name}", flush=True)
            self.record["work"][name], started = entry, time.monotonic()
            entry["attempts"] += 1
            self.save()
            try:
                entry["result"] = work()
            except InputError:  # a refused setting must be free to change
                if entry["attempts"] == 1:
                    del self.record["work"][name]
                raise
            finally:
                entry["seconds"] += time.monotonic() - started
                self.save()
        return entry["result"]

    def seconds(self, *stages: str) -> tuple[float, bool]:
        """What training these stages took, and whether that is all of it: a killed attempt's time is lost."""
        entries = [self.record["work"][stage] for stage in stages]
        return sum(entry["seconds"] for entry in entries), all(entry["attempts"] == 1 for entry in entries)
