"""A server that is down or loading, for which a client waits."""

from dataclasses import dataclass

from ..protocols import Failure

WAIT = 180.0  # the commands' default


@dataclass(frozen=True)
class Outage(Failure):
    """A fault that may pass: no connection, no reply in time, or status 408, 429 or 5xx."""
