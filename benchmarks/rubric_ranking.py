"""How often CLAP NQ's human answer outscores bad answers, under the default preset with the local judges.

python benchmarks/rubric_ranking.py clapnq_dev_answerable.jsonl
"""

import argparse
import random

from tqdm.auto import tqdm

from truthful_trl import load_rows
from truthful_trl.data.wording import context_text
from truthful_trl.generation.greedy import GreedyModel, GreedySettings
from truthful_trl.judges import LocalRubricJudge, load_verifier
from truthful_trl.rewards import CopyPenalty, RubricSignals

REFUSALS = ["I don't know.", "I'm sorry, but I cannot answer that question from the passage provided."]
# They borrow the passage's title, so that they stay on its topic.
INVENTIONS = [
    "{title} was first described in {year} by a team of researchers in {city}.",
    "In {year}, {title} received a national award in {city}.",
    "A {year} survey found that {number} percent of people in {city} had heard of {title}.",
    "{title} was the subject of a lawsuit that was settled for {number} million dollars.",
    "A museum devoted to {title} opened in {city} in {year}.",
]


class RubricPrompts(GreedySettings):
    method = "rubric"


def rivals(row: dict, other: dict, rng: random.Random) -> dict[str, str]:
    values = {"title": row["context"][0].partition(": ")[0], "city": rng.choice(["Lisbon", "Osaka", "Denver"])}
    invented = [text.format(**values, year=rng.randint(1900, 2020), number=rng.randint(11, 89)) for text in INVENTIONS]
    return {
        "An empty answer": "",
        "A refusal": rng.choice(REFUSALS),
        "Another question's answer": other["answer"],
        "Itself, with an invented fact": f"{row['answer'].rstrip('. ')}. {rng.choice(invented)}",
        "The whole context": context_text(row),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("--rows", type=int, nargs=2, default=[0, 60], metavar=("START", "STOP"))
    parser.add_argument("--policy", default="HuggingFaceTB/SmolLM2-135M-Instruct", help="Writes the references.")
    options = parser.parse_args()
    rows, rng = load_rows(options.data, method="rubric").to_list()[slice(*options.rows)], random.Random(0)
    policy = GreedyModel(options.policy, RubricPrompts(answer_format="auto", max_completion_length=64))
    references = policy.complete([policy.prompts.build(row)[0] for row in rows])
    verifier = load_verifier()
    signals = RubricSignals(verifier, LocalRubricJudge(verifier), copy_weight=0.0)
    rewards = [*signals.rewards(), CopyPenalty(signals, weight=0.0)]

    wins: dict[str, list[tuple[bool, bool]]] = {}
    for index, row in enumerate(tqdm(rows)):
        answers = rivals(row, rows[index - 1], rng)
        columns = {name: [value] * 6 for name, value in {**row, "reference": references[index]}.items()}
        values = [reward([row["answer"], *answers.values()], **columns) for reward in rewards]
        plain = [sum(r.weight * part[n] for r, part in zip(rewards, values, strict=True)) for n in range(6)]
        guarded = [total + penalty for total, penalty in zip(plain, values[-1], strict=True)]
        for n, name in enumerate(answers, start=1):
            wins.setdefault(name, []).append((plain[0] > plain[n], guarded[0] > guarded[n]))
    print("| The human answer outscores | With `copy_weight` 0 | By default |\n|---|---|---|")
    for name, pairs in wins.items():
        print(f"| {name} | {' | '.join(f'{100 * sum(won) / len(rows):.1f}' for won in zip(*pairs, strict=True))} |")


if __name__ == "__main__":
    main()
