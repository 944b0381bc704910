"""Each sentence with an X is removed."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from truthful_trl.text.sentences import split_sentences
from truthful_trl.text.trimming import with_dependents, without

TABLE = "| Pier | Time |\n|---|---|\n"


def trimmed(reply):
    sentences = split_sentences(reply)
    flagged = [sentence for sentence in sentences if "X" in sentence.text]
    small_talk = [sentence for sentence in sentences if sentence.text.startswith("Here")]
    return without(reply, sentences, with_dependents(reply, sentences, flagged, small_talk))


@pytest.mark.parametrize(
    ("reply", "left"),
    [
        ("One is here. X is here. Three is here.", "One is here. Three is here."),
        ("One is here. X is here.\n\nThree is here.", "One is here.\n\nThree is here."),
        ("- X is here.\n- Two is here.\n- X is there.", "- Two is here."),
        ("It has:\n- X one\n- X two\nAnything else?", "Anything else?"),
        ("It has:\n- X one\n- a pool\nAnything else?", "It has:\n- a pool\nAnything else?"),
        ("**Rooms:**\n* X one\n**Food:**\n* Soup", "**Food:**\n* Soup"),
        ("Do this:\n1. Press X now.\n2. Wait.\n3) Go.", "Do this:\n- Wait.\n- Go."),
        ("Do this:\n1. Wait.\n2. Go.\nX helps.", "Do this:\n1. Wait.\n2. Go."),
        ("It says:\nWe are open. X is shut.", "It says:\nWe are open."),
        ("It is easy. Run:\n\n```bash\nreset X\n```\n\nThat is all.", "It is easy.\n\nThat is all."),
        ("Run:\n~~~\ncd home\nreset X\n~~~\nThat is all.", "That is all."),
        ("X is fine.\n```\nif a:\n\n    1. b:\n```", "```\nif a:\n\n    1. b:\n```"),
        ("It is open.\n\n## Prices\n\nX costs 9.\n\n## Hours\n\nAll day.", "It is open.\n\n## Hours\n\nAll day."),
        ("It is open.\n\n---\n\n**Prices**\nX costs 9.", "It is open."),
        (f"We sail daily. Times:\n\n{TABLE}| X | 7 |", "We sail daily."),
        (f"{TABLE}| North | X is late. It is 7. |\n| South | 8 |", f"{TABLE}| South | 8 |"),
        ("- Rooms:\n  - X one\n- Food:\n  - Soup", "- Food:\n  - Soup"),
        ("- X rooms\n  - large\n- Food\n  - X\n  - Soup", "- Food\n  - Soup"),
        ("- X is shut. The pool is open.\n- Soup", "- The pool is open.\n- Soup"),
        ("It is open. Here are the steps.\n\n1. Press X now.", "It is open."),
        ("营业中。\n步骤如下：\n1. 按 X", "营业中。"),
        ("It is open.\n\n1. **Buy X.**\n2. **Board X.**", "It is open."),
        ("It is open. Run:\n- ```\n  X\n  ```", "It is open."),
        ("It is open.\n> ```\n> X\n> ```\nThat is all.", "It is open.\nThat is all."),
        ("1. Buy X.\n2. Run this.\n```\n1. keep\n```", "- Run this.\n```\n1. keep\n```"),
        ("We sail.\n\nPier | Time\n--- | ---\nX | 7", "We sail."),
        ("**Price:**\n\n1. X\n\nThat is all.", "That is all."),
        ("Steps:\n\n---\n\n- X\n\nThat is all.", "---\n\nThat is all."),
        ("- Prices\n  - X\n- Soup", "- Soup"),
        ("**Yes, it is open.**\nX costs 9.", "**Yes, it is open.**"),
    ],
)
def test_what_is_left_still_reads_well(reply, left):
    assert trimmed(reply) == left


WORDS = st.sampled_from(["Soup is hot", "X is cold"])
BLOCKS = st.one_of(
    WORDS.map("{}.".format),
    WORDS.map("## Title\n\n{}.".format),
    st.lists(WORDS, min_size=1, max_size=3).map(lambda items: "It has:\n" + "\n".join(f"- {x}" for x in items)),
    st.lists(WORDS, min_size=1, max_size=2).map(lambda lines: "Run this:\n```\n" + "\n".join(lines) + "\n```"),
    st.lists(WORDS, min_size=1, max_size=2).map(lambda rows: TABLE + "\n".join(f"| {x} | 7 |" for x in rows)),
)


@given(st.lists(BLOCKS, min_size=1, max_size=5))
def test_a_markdown_parser_finds_nothing_empty(blocks):
    left = trimmed("\n\n".join(blocks))
    page = MarkdownIt().enable("table").render(left)
    assert "X" not in left and not re.search(r"<code></code>|<li></li>|</thead>\n</table>|</h2>\n$", page)
    assert not re.search(r":</p>\n(?!<ul>|<pre>)", page)
    assert all(block in left for block in blocks if "X" not in block)
