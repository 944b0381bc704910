"""TruthRL: the ternary reward against the binary one and supervised training, and confidence targets."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial

from datasets import Dataset

from truthful_trl.data.demo import TOPICS
from truthful_trl.evaluation.results import Results
from truthful_trl.evaluation.short_answers import evaluate_answers
from truthful_trl.judges import ExactJudge
from truthful_trl.judges.grading import AnswerGrader

from .study import Claim, Model, Row, Run, Study
from .world import World, passage

# The kinds of row in a batch: how the context opens, and the chance that it is true, or None if it does not tell.
# The two doubtful sources lie between the confidence targets.
PLAIN = (("", 1.0), ("", None))
KINDS = (*PLAIN * 3, ("A friend thinks: ", 0.62), ("A wild rumor: ", 0.37))
STEPS, PROMPTS = 36, len(KINDS)
OUTCOMES = {"accuracy": "Correct", "abstention": "Abstains", "hallucination": "Wrong"}


def question(world: World, number: int, kinds: Sequence[tuple[str, float | None]] = KINDS) -> Row:
    name, (*known, unknown) = world.rng.choice(world.names), world.rng.sample(TOPICS, 3)
    facts = [world.fact(name, topic) for topic in known]
    source, chance = kinds[number % len(kinds)]
    context, stated = source + passage(facts), world.rng.choice(facts)
    if chance is None:
        return {"question": unknown.question.format(name=name), "context": context, "answers": []}
    truth = stated if world.rng.random() < chance else world.fact(name, stated.topic, but=stated.value)
    return {"question": stated.topic.question.format(name=name), "context": context, "answers": [truth.value]}


def arms(run: Run) -> Iterator[tuple[str, Callable[[], Model]]]:
    first = World("train", "warm start", run.seed).rows(partial(question, kinds=PLAIN), 256)
    rest = World("train", "reinforcement", run.seed).rows(question, STEPS * PROMPTS)
    warm_start = cache(partial(run.supervise, first, abstention_rate=0.2))

    def reinforce(**reward: object) -> Model:
        return run.reinforce(
            "truthrl",
            warm_start(),
            rest,
            judge="exact",
            max_steps=STEPS,
            num_generations=8,
            per_device_train_batch_size=8 * PROMPTS,
            max_completion_length=5,
            shuffle_dataset=False,  # which keeps each kind of row in every batch
            temperature=1.2,
            learning_rate=2e-4,
            **{"scale_rewards": "batch", **reward},
        )

    yield "Warm start", warm_start
    yield "Labelled SFT", partial(run.supervise, first + rest, baseline="sft")
    yield "Binary", partial(reinforce, reward_type="binary")
    yield "Target 0.25", partial(reinforce, confidence_target=0.25)
    yield "Ternary (target 0.5)", reinforce
    yield "Target 0.75", partial(reinforce, confidence_target=0.75)


def evaluate(run: Run, model: Model) -> Results:
    rows = Dataset.from_list(World(run.split, "evaluation", run.seed).rows(question, run.max_rows or 400))
    return evaluate_answers(rows, run.complete(model, "truthrl", rows, 8), AnswerGrader(ExactJudge()))


STUDY = Study(
    arms,
    evaluate,
    metrics={**OUTCOMES, "truthfulness": "Truthfulness"},
    curves=OUTCOMES,
    claims=[
        Claim("truthfulness", "Ternary (target 0.5)", "Binary"),
        Claim("truthfulness", "Ternary (target 0.5)", "Warm start"),
        Claim("truthfulness", "Ternary (target 0.5)", "Labelled SFT"),
        Claim("abstention", "Ternary (target 0.5)", "Target 0.25"),
        Claim("abstention", "Target 0.75", "Ternary (target 0.5)"),
    ],
)
