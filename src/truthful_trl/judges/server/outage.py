"""Wait for a server that is down or loading, and ask again what failed."""

import logging
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ..protocols import Failure

logger = logging.getLogger(__name__)

WAIT = 180.0  # the commands' default
_POLL_SECONDS = 2.0
_TRIES_WHILE_UP = 2


@dataclass(frozen=True)
class Outage(Failure):
    """A fault that may pass: no connection, no reply in time, or status 408, 429 or 5xx."""


class Patience:
    """The part of a client that outlasts an outage. The client fills in `probe`."""

    role: str
    deadline: float
    wait = 0.0
    _has_given_up = False  # on an outage that has not ended, so that later batches do not wait for it again

    @property
    def description(self) -> str:
        raise NotImplementedError

    def probe(self) -> object:
        raise NotImplementedError

    @property
    def _may_wait(self) -> bool:
        return bool(self.wait) and not self._has_given_up

    def _ask_in_rounds(self, pending: list[str], ask: Callable[[list[str], float], dict[str, Any]]) -> dict[str, Any]:
        """The replies by key. `ask` takes keys and seconds, and gives the replies that came in that time."""
        end, working, failed_while_up = time.monotonic() + self.deadline + self.wait, 0.0, Counter[str]()
        replies: dict[str, Any] = {}
        while pending and (seconds := min(self.deadline - working, end - time.monotonic())) > 0:
            started = time.monotonic()
            replies |= ask(pending, seconds)
            working += time.monotonic() - started
            failed = [key for key in pending if isinstance(replies.get(key), Outage)]
            pending = [key for key in pending if key not in replies]
            if not (failed or pending):
                self._has_given_up = False
            elif self._may_wait:
                if self._outlasted_outage(self.probe, min(end, time.monotonic() + self.wait)):
                    working = 0.0
                else:  # the server has just come back, or these requests are what it fails on
                    failed_while_up.update(failed)
                again = [key for key in failed if failed_while_up[key] < _TRIES_WHILE_UP and self._may_wait]
                pending += again
                replies = {key: reply for key, reply in replies.items() if key not in again}
        return replies

    def _outlasted_outage(self, attempt: Callable[[], object], end: float) -> bool:
        """Tries until the server is up. False if it was up at once, or is still down at `end`."""
        if not isinstance(result := attempt(), Outage):
            return False
        name = f"The {self.role} ({self.description})"
        logger.warning(
            f"{name} is down or loading: {result.cause}. Waiting up to {end - time.monotonic():.0f} s for it."
        )
        while time.monotonic() < end:
            time.sleep(min(_POLL_SECONDS, self.wait / 10))
            if not isinstance(attempt(), Outage):
                logger.warning(f"{name} is up.")
                return True
        self._has_given_up = True
        return False
