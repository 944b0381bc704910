"""`detect` and `calibrate` from Python. `compare` is in cli/test_compare.py, with its command."""

import json

import pytest
from datasets import Dataset
from openai.types.chat import ChatCompletionMessage
from stand_ins import FACTS, Lookup
from support import read_jsonl, write_jsonl

import truthful_trl
from truthful_trl import InputError

ASKED = [{"role": "system", "content": FACTS}, {"role": "user", "content": "Where does Ada live?"}]
REPLIES = ["Ada lives in Leeds.", "Ada lives in Paris.", "Let me CRASH."]


def test_detect_takes_rows_or_a_path_and_returns_what_it_would_write(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = [{"messages": ASKED, "response": reply} for reply in REPLIES]
    objects = [{"messages": [*ASKED, ChatCompletionMessage(role="assistant", content=reply)]} for reply in REPLIES]
    found = truthful_trl.detect(rows, Lookup())
    assert [row["spans"] for row in found.rows] == [[], [{"start": 0, "end": 19, "text": REPLIES[1]}], None]
    assert (found.metrics["flagged_rate"], found.metrics["unjudged"], list(tmp_path.iterdir())) == (0.5, 1, [])
    assert all(truthful_trl.detect(own, Lookup()) == found for own in (iter(rows), Dataset.from_list(rows), objects))
    written = truthful_trl.detect(write_jsonl(tmp_path / "logs.jsonl", rows), Lookup(), output_dir=tmp_path / "out")
    assert written.rows == found.rows == read_jsonl(tmp_path / "out/detections.jsonl")
    assert written.metrics == json.loads((tmp_path / "out/metrics.json").read_text())
    assert sorted(written.files) == sorted(path for path in (tmp_path / "out").glob("[a-z]*"))


def test_detect_takes_the_commands_flags():
    found = truthful_trl.detect(
        [{"kb": FACTS, "said": REPLIES[0]}], Lookup(), columns={"context": "kb", "response": "said"}
    )
    assert found.rows[0]["spans"] == []
    assert truthful_trl.detect(verifier=Lookup(), context=FACTS, response=REPLIES[1]).metrics["flagged_rate"] == 1


@pytest.mark.parametrize(
    ("rows", "flags", "message"),
    [
        ([{"context": FACTS, "response": "Hi."}], {"max_eval_sample": 1}, "Did you mean max_eval_samples"),
        ([{"context": FACTS, "response": "Hi."}], {"max_eval_samples": [1]}, "`max_eval_samples` cannot be"),
        (["Hello"], {}, "Row 1 must be a mapping"),
        ([], {}, "no rows"),
        ([{"kb": FACTS, "response": "Hi."}], {}, "no 'context' column, only 'kb', 'response'"),
        ([{"messages": ASKED}], {}, "1 row where it has no reply"),
    ],
)
def test_detect_names_what_is_wrong(rows, flags, message):
    with pytest.raises(InputError, match=message):
        truthful_trl.detect(rows, Lookup(), **flags)


def test_calibrate_returns_the_threshold_that_it_stores(tmp_path):
    rows = write_jsonl(tmp_path / "rows.jsonl", [{"question": f"Who is {n}?", "answers": ["Ada"]} for n in range(4)])
    said = [("Ada", 0.9), ("Ada", 0.7), ("Bo", 0.5), ("Bo", 0.1)]
    predictions = write_jsonl(tmp_path / "said.jsonl", [{"completion": text, "confidence": p} for text, p in said])
    (recipe := tmp_path / "recipe.yaml").write_text("judge: exact\noutput_dir: elsewhere")
    flags = {"dataset_name": rows, "predictions": predictions, "config": recipe, "output_dir": tmp_path / "out"}
    found = truthful_trl.calibrate(**flags)
    assert (found.threshold, found.coverage, found.risk, found.truthfulness, found.n) == (0.6, 0.5, 0, 0.5, 4)
    assert json.loads((tmp_path / "out/calibration.json").read_text())["threshold"] == 0.6
    with pytest.raises(InputError, match="already holds results"):
        truthful_trl.calibrate(**flags)
    assert truthful_trl.calibrate(**flags, overwrite_output_dir=True) == found  # the folder's lock was released
