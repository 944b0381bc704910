"""Verifiers, judges and rows whose right results can be worked out by hand."""

import json
import re
from dataclasses import replace

from datasets import Dataset
from fault_server import says, user_text

from truthful_trl.data.transcripts import Transcript
from truthful_trl.judges import NO_FACT
from truthful_trl.judges.key_points.protocol import Reading, Role
from truthful_trl.text.sentences import split_sentences

FACTS = "Ada lives in Leeds. Ada is a pilot. Bo is a cook."
QUESTION = {"question": "Where does Ada live?", "context": FACTS, "answers": ["Leeds"]}
RESPONSE = "Ada lives in Paris and is a pilot."
SPAN_ROW = {"context": FACTS, "response": RESPONSE, "spans": [{"start": 13, "end": 18}]}
RUBRIC_ROW = {
    "question": "Who is Ada?",
    "context": FACTS,
    "rubric": [{"text": "Ada lives in Leeds.", "required": True}, {"text": "Ada is a pilot.", "required": False}],
}


def dataset(*rows):
    return Dataset.from_list(list(rows))


def quoting(*quotes):
    return json.dumps({"hallucinated_spans": quotes})


class Lookup:
    """A verifier for which a sentence is supported if the context has it word for word."""

    def __init__(self):
        self.asked = []

    def __call__(self, batch):
        self.asked += batch
        return [
            None
            if any("CRASH" in sentence for sentence in claims.sentences)
            else [NO_FACT if s.startswith("Let me") else float(s in claims.context) for s in claims.sentences]
            for claims in batch
        ]


class LookupJudge:
    """A point is covered if the answer has it word for word, and the longer answer is the better."""

    def __init__(self):
        self.asked = []

    def judge_coverage(self, checklists):
        self.asked += checklists
        return [None if "BREAK" in c.answer else [point in c.answer for point in c.points] for c in checklists]

    def judge_relevance(self, comparisons):
        self.asked += comparisons
        return [float(len(c.first) > len(c.second)) for c in comparisons]


class LookupPoints:
    """The key points are the sources' sentences that start with a word of the question, made only word for word."""

    OPENINGS = {"I ": Role.REFUSAL, "Which": Role.CLARIFICATION, "Let me": Role.SMALL_TALK}

    def __init__(self):
        self.asked = []

    def find_key_points(self, batch):
        self.asked += batch
        return [
            [
                {"text": sentence.text, "required": True}
                for sentence in split_sentences(asked.sources)
                if sentence.text.split()[0] in re.findall(r"\w+", asked.question)
            ]
            for asked in batch
        ]

    def read_replies(self, batch):
        return [
            Reading(
                [float(point in reply.sentences) for point in reply.points],
                list(map(self._role, reply.sentences)),
                [float(s in reply.points and s not in reply.sentences[:n]) for n, s in enumerate(reply.sentences)],
                "Thanks" not in reply.asked.question,
            )
            for reply in batch
        ]

    def _role(self, text):
        return next((role for opening, role in self.OPENINGS.items() if text.startswith(opening)), Role.STATEMENT)


class LenientPoints(LookupPoints):
    """For a random model, all of whose statements make every point."""

    def read_replies(self, batch):
        return [
            replace(reading, covered=[1.0] * len(reading.covered), relevance=[1.0] * len(reading.roles))
            for reading in super().read_replies(batch)
        ]


def first_choices(request, delay=0.0):
    """A server's reply that takes each field's first allowed value: supported, present, first or correct."""
    fields = request["response_format"]["json_schema"]["schema"]["properties"]
    chosen = {name: field["enum"][0] if "enum" in field else ["A fact."] for name, field in fields.items()}
    return says(json.dumps(chosen), delay=delay)


def tag(request, name):
    return re.search(f"<{name}>(.*?)</{name}>", user_text(request), re.DOTALL)[1]


def grades_of(reward, completions, **columns):
    """What a reward knows of these completions besides their values. Each column is the same for all of them."""
    return reward.grade([columns] * len(completions), list(map(Transcript.of, completions)))


def graded(grader, question, answers, completions, **columns):
    """The grader's verdicts on several completions for one row."""
    rows = [{"question": question, "answers": answers, **columns}] * len(completions)
    return grader(rows, list(map(Transcript.of, completions))).verdicts
