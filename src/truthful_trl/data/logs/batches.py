"""Files in which a line is not one exchange: batches, and OTLP exports."""

from collections.abc import Iterable, Iterator

from ...core.errors import InputError
from ..records import Located, Record
from . import open_webui, otel, traces
from .fields import has_request

_BATCH_IDS = ("custom_id", "recordId", "key")


def whole_exchanges(records: Iterable[Located]) -> Iterator[Located]:
    """A record for each exchange. An OTLP export holds many, and a batch has its requests and responses apart."""
    waiting: dict[tuple[str, bool], Located] = {}
    for place, record in records:
        if (spans := otel.spans_in(record)) is not None:
            yield from ((f"{place}, span {number}", span) for number, span in enumerate(spans, start=1))
        elif (half := _half_of_batch(record)) is None:
            yield place, open_webui.with_current_branch(traces.as_exchange(record))
        elif other := waiting.pop((half[0], not half[1]), None):
            yield other[0], other[1] | record
        elif half in waiting:  # as when two batches number their requests alike
            raise InputError(f"{place}: {half[0]} is also in {waiting[half][0]}, so its reply cannot be found.")
        else:
            waiting[half] = place, record
    yield from waiting.values()


def _half_of_batch(record: Record) -> tuple[str, bool] | None:
    """The id of a line that is only a request or only a response, and whether it is the request."""
    if (key := next((f"the {name} {record[name]!r}" for name in _BATCH_IDS if name in record), None)) is None:
        return None
    answers = bool(record.keys() & {"response", "result", "modelOutput"})
    if any(isinstance(record.get(name), dict) for name in ("body", "params", "request", "modelInput")):
        return None if answers else (key, True)
    return (key, False) if answers and not has_request(record) else None
