import json

import pytest

from truthful_trl.text.readable import readable


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        (json.dumps({"状態": "配達\n済み 📦"}), '{\n  "状態": "配達\n済み 📦"\n}'),
        (
            '{"price":19.90,"tags":[],"n":1e400,"n":2}',
            '{\n  "price": 19.90,\n  "tags": [],\n  "n": 1e400,\n  "n": 2\n}',
        ),
        (
            'Order: [{"a": "x, y: {z}"}] Be brief, please.',
            'Order: [\n  {\n    "a": "x, y: {z}"\n  }\n] Be brief, please.',
        ),
        ('{"a": 1}\n{"a": 2}', '{\n  "a": 1\n}\n{\n  "a": 2\n}'),
        (json.dumps({"body": json.dumps({"город": "Омск"})}), '{\n  "body": "{\n      "город": "Омск"\n    }"\n}'),
        (json.dumps({"path": "C:\\new", "q": 'a "b"'}), '{\n  "path": "C:\\new",\n  "q": "a "b""\n}'),
        (json.dumps("配達"), '"配達"'),
        (json.dumps(["配", "達"]), '[\n  "配",\n  "達"\n]'),
        ('{"cut": "\\u914d\\u9054, and', '{\n  "cut": "配達, and'),
        (str({"note": "one\ntwo", "by": None}), "{\n  'note': 'one\ntwo',\n  'by': None\n}"),
    ],
)
def test_json_is_indented_and_decoded(text, shown):
    assert readable(text) == shown


@pytest.mark.parametrize("text", ["Save it in C:\\new, as {name}: see [1, 2].", 'She wrote "a\\nb" and ["so on].', ""])
def test_other_text_stays(text):
    assert readable(text) == text


def test_deep_nesting_takes_little_room():
    assert len(readable('{"a":' * 5000)) < 50 * 5000
