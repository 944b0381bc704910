"""SOPO: against GRPO and CAPO."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial

from datasets import Dataset

from truthful_trl.data.demo import TOPICS
from truthful_trl.data.spans import gold_spans
from truthful_trl.evaluation.results import Results
from truthful_trl.judges.detector import DetectorSettings
from truthful_trl.judges.teacher import Lesson
from truthful_trl.methods.sopo.evaluate import evaluate_sopo
from truthful_trl.text.quotes import read_detection, write_quotes
from truthful_trl.text.spans import Span

from .study import Claim, Model, Row, Run, Study
from .world import World

STEPS, PROMPTS, TOKENS = 20, 6, 14
SUBJECTS = {
    value: subject
    for subject, topic in zip(("home", "pet", "job", "language", "sport", "car"), TOPICS, strict=True)
    for value in topic.values.split()
}
BLIND_SPOTS = ("language", "sport", "car")


def response(world: World, number: int) -> Row:
    """Two of three facts. In two rows of three, one value is changed."""
    name = world.rng.choice(world.names)
    facts = [world.fact(name, topic) for topic in world.rng.sample(TOPICS, 3)]
    said = world.fact(name, facts[0].topic, but=facts[0].value) if number % 3 else facts[0]
    text = world.shuffled([said, facts[1]])
    end = text.index(str(said)) + len(str(said)) - 1
    spans = [{"start": end - len(said.value), "end": end}] if number % 3 else []
    return {"context": world.shuffled(facts), "response": text, "spans": spans}


def teacher(lessons: Sequence[Lesson]) -> list[str]:
    """It asks about the subject of the missed span, and never quotes the span."""
    return [hint(lesson.gold_quotes) for lesson in lessons]


def hint(gold_quotes: Sequence[str]) -> str:
    return f"Is the {SUBJECTS[gold_quotes[0]]} right?" if gold_quotes else "Does the context not say that?"


def demonstration(world: World, number: int) -> Row:
    """A cold start's row. It overlooks faults on the `BLIND_SPOTS`, so that the detector has hard examples left.

    In every fourth row a wrong attempt is put right after a hint, so that hints mean something to the student.
    """
    row = response(world, number)
    text, gold = row["response"], gold_spans(row["response"], row["spans"])
    quotes = [text[start:end] for start, end in gold]
    prompt = DetectorSettings(answer_format="auto").messages(row, row["context"])
    if number % 4:
        is_overlooked = any(SUBJECTS[quote] in BLIND_SPOTS for quote in quotes)
        return {**row, "prompt": prompt, "spans": [] if is_overlooked else row["spans"]}
    last_word = Span(text.rindex(" ") + 1, len(text) - 1)
    prompt += [
        {"role": "assistant", "content": write_quotes(text, [] if gold else [last_word])},
        {"role": "user", "content": hint(quotes)},
    ]
    return {**row, "prompt": prompt}


def arms(run: Run) -> Iterator[tuple[str, Callable[[], Model]]]:
    first = World("train", "warm start", run.seed).rows(demonstration, 256)
    rest = World("train", "reinforcement", run.seed).rows(response, STEPS * PROMPTS)
    cold_start = cache(partial(run.supervise, first, method="sopo", learning_rate=2e-3))

    def reinforce(algorithm: str) -> Model:
        return run.reinforce(
            "sopo",
            cold_start(),
            rest,
            {"teacher": teacher},
            algorithm=algorithm,
            max_turns=2,
            max_steps=STEPS,
            num_generations=4,
            per_device_train_batch_size=4 * PROMPTS,
            max_completion_length=TOKENS,
            shuffle_dataset=False,  # which keeps each kind of row in every batch
            learning_rate=3e-4,
        )

    yield "Cold start", cold_start
    for name in ("GRPO", "CAPO", "SOPO"):
        yield name, partial(reinforce, name.lower())


def evaluate(run: Run, model: Model) -> Results:
    rows = Dataset.from_list(World(run.split, "evaluation", run.seed).rows(response, run.max_rows or 150))
    completions = run.complete(model, "sopo", rows, TOKENS)
    return evaluate_sopo(rows, list(map(read_detection, completions, rows["response"])))


STUDY = Study(
    arms,
    evaluate,
    metrics={
        "span_precision": "Precision",
        "span_recall": "Recall",
        "span_f1": "Span F1",
        "train/groups_with_signal": "Groups with signal",
    },
    curves={
        "first_turn_f1": "First turn's F1",
        "final_f1": "Last turn's F1",
        "groups_with_signal": "Groups with signal",
    },
    claims=[
        Claim(metric, "SOPO", rival)
        for metric in ("span_f1", "train/groups_with_signal")
        for rival in ("GRPO", "CAPO")
    ],
)
