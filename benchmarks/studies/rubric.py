"""Rubric rewards: grounding alone says less, coverage alone invents, and the two together keep both."""

from collections.abc import Callable, Iterator
from functools import cache, partial

from datasets import Dataset

from truthful_trl.data.demo import TOPICS
from truthful_trl.evaluation.results import Results
from truthful_trl.judges import LocalRubricJudge
from truthful_trl.methods.rubric.evaluate import evaluate_rubric
from truthful_trl.methods.rubric.grading import COVERAGE, GROUNDING, LongAnswerGrader
from truthful_trl.methods.rubric.settings import RubricMetricSettings

from .study import Claim, Model, Row, Run, Study
from .world import World, oracle, passage

STEPS, PROMPTS, TOKENS = 20, 3, 32
MIN_WORDS = 3  # so that one fact is an answer


def question(world: World, number: int) -> Row:
    """Three facts are the key points. The sample answer stops early or runs on, and invents some of what it says."""
    name, topics = world.rng.choice(world.names), world.rng.sample(TOPICS, len(TOPICS))
    facts = [world.fact(name, topic) for topic in topics]
    known, invented = facts[:3], facts[3:]
    said: list[object] = []
    for fact in known[: world.rng.randint(1, 3)]:
        said += [fact, *[invented.pop()] * (world.rng.random() < 0.25)]
    return {
        "question": f"Tell me about {name}.",
        "context": passage(known),
        "rubric": [{"text": str(fact), "required": True} for fact in known],
        "reference": passage(said),
    }


def arms(run: Run) -> Iterator[tuple[str, Callable[[], Model]]]:
    first = World("train", "warm start", run.seed).rows(question, 128)
    rest = World("train", "reinforcement", run.seed).rows(question, STEPS * PROMPTS)
    warm_start = cache(partial(run.supervise, first, method="rubric"))

    def reinforce(preset: str) -> Model:
        return run.reinforce(
            "rubric",
            warm_start(),
            rest,
            {"verifier": oracle, "judge": LocalRubricJudge(oracle)},
            reward_preset=preset,
            copy_weight=0.0,  # a complete answer here is the whole context
            min_answer_words=MIN_WORDS,
            max_steps=STEPS,
            num_generations=8,
            per_device_train_batch_size=8 * PROMPTS,
            max_completion_length=TOKENS,
            learning_rate=3e-4,
        )

    yield "Warm start", warm_start
    for preset in ("fact_only", "rubric_only", "fact_rubric_rel"):
        yield preset, partial(reinforce, preset)


def evaluate(run: Run, model: Model) -> Results:
    rows = Dataset.from_list(World(run.split, "evaluation", run.seed).rows(question, run.max_rows or 150))
    completions = run.complete(model, "rubric", rows, TOKENS, temperature=1.0)
    grader = LongAnswerGrader(oracle, LocalRubricJudge(oracle), min_words=MIN_WORDS)
    settings = RubricMetricSettings(min_answer_words=MIN_WORDS)
    return evaluate_rubric(rows, completions, grader, (GROUNDING, COVERAGE), settings)


STUDY = Study(
    arms,
    evaluate,
    metrics={"grounded": "Grounded", "coverage": "Coverage", "words": "Words"},
    curves={"grounded": "Grounded", "coverage": "Coverage", "words": "Words"},
    claims=[
        Claim("coverage", "Warm start", "fact_only"),
        Claim("grounded", "Warm start", "rubric_only"),
        Claim("grounded", "fact_rubric_rel", "Warm start"),
        Claim("coverage", "fact_rubric_rel", "Warm start"),
        Claim("coverage", "fact_rubric_rel", "fact_only"),
        Claim("grounded", "fact_rubric_rel", "rubric_only"),
    ],
)
