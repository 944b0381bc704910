"""Whether a hint helps a reasoning model to find the spans that it first got wrong.

python benchmarks/support_splits.py DATA SPLITS
python benchmarks/sopo_hints.py SPLITS/tune/ragtruth_qa.jsonl --policy_base_url URL --teacher_base_url URL

The policy's server is vLLM with SmolLM3-3B. It skips the turns that it has sampled.
"""

import argparse
import json
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path
from statistics import fmean

from openai import OpenAI
from tables import Record, table
from transformers import AutoConfig, AutoTokenizer

from truthful_trl import SOPOConfig, load_rows
from truthful_trl.core.scores import Ratio
from truthful_trl.data.selection import balanced_subsample
from truthful_trl.data.spans import gold_spans
from truthful_trl.data.wording import context_text
from truthful_trl.evaluation.figures import bounds, figure
from truthful_trl.evaluation.rates import paired_difference, rates
from truthful_trl.evaluation.results import write_json, write_json_lines
from truthful_trl.generation.prompt_builder import PromptBuilder
from truthful_trl.judges import LLMClient
from truthful_trl.judges.teacher import Lesson, LLMTeacher
from truthful_trl.methods.sopo.hints import Hint, Tutor
from truthful_trl.text.quotes import read_detection

POLICY = "HuggingFaceTB/SmolLM3-3B"
TRY_AGAIN = "That is not right. Try again."
_BUDGET = 1536  # tokens of a turn
_AT_ONCE = 96


class Student:
    """Continues a conversation from its tokens, as the trainer does."""

    def __init__(self, base_url: str, folder: Path) -> None:
        self.client = OpenAI(base_url=base_url, api_key="none", timeout=7200, max_retries=0)
        self.folder, self.settings = folder, SOPOConfig(answer_format="reasoned", use_cpu=True)
        self.tokenizer = AutoTokenizer.from_pretrained(POLICY)
        self.prompts = PromptBuilder(self.settings, self.tokenizer, AutoConfig.from_pretrained(POLICY), _BUDGET)

    def first_input(self, row: Record) -> list[int]:
        return self.prompts.encode(row["prompt"])

    def second_input(self, row: Record, first_turn: str, hint: str) -> list[int]:
        said = [*self.tokenizer.encode(first_turn), self.tokenizer.eos_token_id]
        return self.first_input(row) + said + self.prompts.encode_reply(row["prompt"], hint, said[-1])

    def turns(self, inputs: Mapping[str, list[int]]) -> dict[str, str]:
        """Each is saved under its name as it ends."""
        paths = {name: self.folder / f"{name}.txt" for name in inputs}
        with ThreadPoolExecutor(_AT_ONCE) as pool:
            started = {pool.submit(self._sample, inputs[name]): p for name, p in paths.items() if not p.exists()}
            for future in as_completed(started):
                started[future].write_text(future.result(), encoding="utf-8")
        return {name: path.read_text(encoding="utf-8") for name, path in paths.items()}

    def _sample(self, ids: list[int]) -> str:
        options = {"max_tokens": _BUDGET, "temperature": 0.6, "top_p": 0.95}  # as the model's makers advise
        return self.client.completions.create(model=POLICY, prompt=ids, **options).choices[0].text


def lesson_of(row: Record, turn: str) -> Lesson:
    gold, attempt = gold_spans(row["response"], row["spans"]), read_detection(turn, row["response"])
    return Lesson(context_text(row), row["question"], row["response"], gold, attempt)


def teachers_hints(base_url: str, lessons: Mapping[str, Lesson], path: Path) -> dict[str, Hint]:
    saved = json.loads(path.read_bytes()) if path.exists() else {}
    if new := [name for name in lessons if name not in saved]:
        client = LLMClient(base_url, timeout=3600, deadline=3600, concurrency=_AT_ONCE, cache=False)
        hints = Tutor(LLMTeacher(client))([lessons[name] for name in new])
        saved |= zip(new, map(vars, hints), strict=True)
        write_json(path, saved)
    return {name: Hint(**saved[name]) for name in lessons}


def record_of(arm: str, lessons: Sequence[Lesson], hints: Sequence[Hint] = ()) -> Record:
    return {
        "format_version": 1,
        "arm": arm,
        "overlaps": [lesson.attempt.overlap(lesson.gold) for lesson in lessons],
        "f1": [lesson.attempt.f1(lesson.gold) for lesson in lessons],
        "malformed": sum(lesson.attempt.spans is None for lesson in lessons),
        "leaks_caught": [hint.leaks_caught for hint in hints],
    }


def hint_table(records: Sequence[Record]) -> str:
    scores = {
        record["arm"]: [
            {"span_f1": Ratio(2 * shared, predicted + gold), "turn_f1": f1}
            for (shared, predicted, gold), f1 in zip(record["overlaps"], record["f1"], strict=True)
        ]
        for record in records
    }

    def gain(arm: str, name: str) -> str:
        gap, interval = paired_difference(scores["Try again"], scores[arm], name)
        return f"{figure(name, gap, signed=True)} ({bounds(name, interval, signed=True)})"

    rows = []
    for record in records:
        arm, is_hint = record["arm"], record["arm"].endswith("hint")
        cells = [arm]
        for name, rate in rates(scores[arm]).items():
            cells += [figure(name, rate), gain(arm, name) if is_hint else ""]
        rows.append([*cells, str(record["malformed"]), str(sum(map(bool, record["leaks_caught"]))) * is_hint])
    header = [f"{len(records[0]['f1'])} responses", "Span F1", "Minus trying again", "Mean F1 of a turn"]
    return table([*header, "Minus trying again", "Malformed", "Leaks caught"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", help="Responses with marked spans.")
    parser.add_argument("--policy_base_url", required=True)
    parser.add_argument("--teacher_base_url", required=True)
    parser.add_argument("--responses", type=int, default=96, help="Half of them have spans.")
    parser.add_argument("--output_dir", type=Path, default=Path("runs/sopo_hints"))
    options = parser.parse_args()
    options.output_dir.mkdir(parents=True, exist_ok=True)
    student = Student(options.policy_base_url, options.output_dir)
    chosen = balanced_subsample(load_rows(options.data, method="sopo"), options.responses, "spans")
    rows = {row["id"]: row for row in student.prompts.add_prompts(chosen)}

    first = student.turns({name: student.first_input(row) for name, row in rows.items()})
    attempts = {name: lesson_of(rows[name], turn) for name, turn in first.items()}
    readable = {name: lesson for name, lesson in attempts.items() if lesson.attempt.spans is not None}
    wrong = {name: own for name, own in readable.items() if own.attempt.f1(own.gold) < student.settings.hint_threshold}
    print(f"Of {len(rows)} first turns, {len(readable)} parse, and {len(wrong)} of those are wrong.")
    print(f"Their mean F1 is {fmean(own.attempt.f1(own.gold) for own in attempts.values()):.2f}.", flush=True)

    lessons = list(wrong.values())
    taught = teachers_hints(options.teacher_base_url, wrong, options.output_dir / "hints.json")
    arms = {
        "Try again": [Hint(TRY_AGAIN)] * len(lessons),
        "A rule-made hint": Tutor(None)(lessons),
        "A teacher's hint": list(taught.values()),
    }
    second = student.turns(
        {
            f"{name} {arm}": student.second_input(rows[name], first[name], hints[place].text)
            for place, name in enumerate(wrong)
            for arm, hints in arms.items()
        }
    )
    records = [record_of("The first turn", lessons)]
    for arm, hints in arms.items():
        records.append(record_of(arm, [lesson_of(rows[name], second[f"{name} {arm}"]) for name in wrong], hints))
    write_json_lines(options.output_dir / "sopo_hints.jsonl", records)
    print(hint_table(records))


if __name__ == "__main__":
    main()
