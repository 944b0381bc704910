"""The quick start's synthetic data: two invented facts, and a question that they may or may not answer."""

import random
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Topic:
    fact: str
    question: str
    values: str


TOPICS = (
    Topic("{name} lives in {value}.", "Where does {name} live?", "Paris Rome London Tokyo Berlin Boston Madrid Cairo"),
    Topic("{name} has a pet {value}.", "What pet does {name} have?", "cat dog rat fish horse bird rabbit snake"),
    Topic("{name} is a {value}.", "What is {name}'s job?", "doctor nurse teacher lawyer pilot farmer chef dentist"),
    Topic("{name} speaks {value}.", "What language does {name} speak?", "French German Spanish Greek Dutch Polish"),
    Topic("{name} plays {value}.", "What sport does {name} play?", "tennis golf soccer hockey rugby cricket"),
    Topic("{name}'s car is {value}.", "What color is {name}'s car?", "red blue green black white yellow"),
)

# No name is in two splits, so a model cannot pass by remembering people.
NAMES = {
    "train": "Alice Bob Carol David Emma Frank Grace Henry Jack Karen Leo Maria Nick Oscar Paul Rose Sam Tom "
    "Victor Wendy Adam Ben Clara Daniel Eric George Hannah Ivan Julia Kevin",
    "validation": "Amy Brian Chris Diana Edward Fred Gary Harry Jane Luke Mark Nancy Ruth Steve",
    "test": "Anna Bruce Charles Donna Ellen Felix Helen James Laura Martin Peter Rachel Sarah Tony",
}


def demo_rows(split: str, size: int, seed: int) -> list[dict[str, Any]]:
    """Canonical rows, every second one unanswerable."""
    rng = random.Random(f"{split}-{seed}")
    names = NAMES[split].split()
    rows = []
    for number in range(size):
        name = rng.choice(names)
        *known, unknown = rng.sample(TOPICS, 3)
        values = [rng.choice(topic.values.split()) for topic in known]
        facts = [topic.fact.format(name=name, value=value) for topic, value in zip(known, values, strict=True)]
        asked = rng.randrange(2)
        answerable = number % 2 == 0
        rows.append(
            {
                "id": f"{split}-{number}",
                "question": (known[asked] if answerable else unknown).question.format(name=name),
                "context": " ".join(facts),
                "answers": [values[asked]] if answerable else [],
            }
        )
    return rows
