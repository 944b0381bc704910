"""What `failures.jsonl` says of a row."""

from ..data.records import Record


def failure_record(number: int, row: Record, reason: str) -> Record:
    return {"row": number, "id": row.get("id"), "question": row["question"], "reason": reason}
