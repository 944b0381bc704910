import pytest

from truthful_trl.text.structured import as_prose

LONG = "Damage that comes from floods, storms or any other weather, wherever the device was kept"


@pytest.mark.parametrize(
    ("context", "prose"),
    [
        (
            '{"openLate": false, "music": null, "stars": 4.5}',
            "Open late: no, it does not have this.\nThe stars is 4.5.",
        ),
        ("{'hours': {'Monday': '9:0-17:30'}}", "The hours monday is 9:00 AM to 5:30 PM (17:30)."),
        ('{"closes": "18:00"}', "The closes is 6:00 PM (18:00)."),
        ('{"free_from": {"menu": {"lunch": ["gluten", "soy"]}}}', "The free from menu lunch is gluten, soy."),
        (
            '{"excluded": [{"name": "Soup", "tags": ["hot"], "per_bowl": {"kcal": 90}}, {"name": "Pie", "tags": []}]}',
            "In excluded, the name is Soup, the tags is hot.\nThe excluded Soup per bowl kcal is 90.\n"
            "In excluded, the name is Pie, the tags is an empty list.",
        ),
        (f'{{"not_covered": ["{LONG}"]}}', f"Not covered: {LONG}"),
        ('{"aspect": "16:9", "mix": "1:10"}', "The aspect is 16:9.\nThe mix is 1:10."),
        ('{"file": "dump-2031-05-09.sql"}', "The file is dump-2031-05-09.sql."),
        ('{"at": "2031-05-09T17:30:00+02:00"}', "The at is May 9, 2031 at 5:30 PM (17:30) +02:00."),
        ('```json\n{"tls": {"on": true}}\n```', '```json\n{"tls": {"on": true}}\n```\nTls on: yes.'),
        ('Found:\n[{"name": "Rug", "qty": 2}]\nThat is all.', "Found:\nThe name is Rug, the qty is 2.\nThat is all."),
        ('due: "2031-05-09"', "The due is May 9, 2031 (2031-05-09)."),
        ("| Plan | Price |\n|---|--:|\n| Solo | $8 |\nAsk us.", "The Plan is Solo, the Price is $8.\nAsk us."),
        ("plan,price\nSolo,8\nCrew,40", "The plan is Solo, the price is 8.\nThe plan is Crew, the price is 40.\n"),
    ],
)
def test_data_becomes_sentences(context, prose):
    assert as_prose(context) == prose


@pytest.mark.parametrize(
    "text",
    [
        '"Go," she said.',
        'Ann: "Go," she said.',
        "[1] A note.",
        '{"cut": "off',
        "Well, yes.\nNo, never.\nOh, why?",
        "a | b",
        'Run:\n```python\nretry(\n    {"wait": 3}\n)\n```',
        "```\n| a | b |\n|---|---|\n| 1 | 2 |",
        'send(\n    {"to": 3},\n    ["a", "b"])',
    ],
)
def test_prose_stays_as_it_is(text):
    assert as_prose(text) == text
