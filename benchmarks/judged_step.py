"""A whole judged step beside stock TRL's, the local judge's throughput, and our decoding loop beside `generate`.

python benchmarks/judged_step.py

It downloads nothing. The policy and the judge have random weights at their real sizes, and the text is made-up words.
The policy is trained in full, with fp32 weights, AdamW and no vLLM. With no GPU, the policy and the texts are tiny.
"""

import argparse
import gc
import random
import string
import tempfile
import time
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import torch
import transformers
from datasets import Dataset, disable_progress_bars
from machine import describe_machine
from recipe_shapes import DEVICE, DTYPE, ON_GPU, batch, cost, random_model, sample
from step_time import by_position, timing
from tables import table
from tokenizers import Tokenizer, models, pre_tokenizers
from transformers import AutoConfig, AutoModelForSequenceClassification, PreTrainedTokenizerFast, PrinterCallback
from trl import GRPOConfig, GRPOTrainer

from truthful_trl import RubricConfig, RubricTrainer
from truthful_trl.evaluation.results import write_json_lines
from truthful_trl.judges import Claims, GroundingVerifier, LocalKeyPointJudge
from truthful_trl.judges.key_points.protocol import Answered, Asked
from truthful_trl.rewards import RubricSignals
from truthful_trl.workflows.selfcheck import CHAT_TEMPLATE

POLICY = "qwen3-1.7b"
# Tokens of sources and of a reply, conversations in a step, and the rollouts of each.
SOURCES, REPLY, CONVERSATIONS, GROUP = (4096, 128, 4, 8) if ON_GPU else (64, 8, 1, 2)
STEPS = 3  # the first pays for the first calls, and is not counted
SENTENCE, POINTS = 16, 4  # tokens in one, and the key points of a conversation
_COMMON = "the of a to is in and".split()
_JUDGE = {"hidden_size": 768, "num_hidden_layers": 12, "num_attention_heads": 12, "intermediate_size": 3072}
_JUDGE |= {"pooler_hidden_size": 768, "num_labels": 3, "position_buckets": 256}
_DISTANCES = {"relative_attention": True, "share_att_key": True, "pos_att_type": ["p2c", "c2p"]}

Record = dict[str, Any]


class RandomVerifier(GroundingVerifier):
    def check(self) -> None:
        """Random weights get the known claims wrong."""


class Text:
    """Words that are one token each. They share few stems, so that a random reply finds evidence in random sources."""

    def __init__(self, vocabulary_size: int) -> None:
        self.rng = random.Random(0)
        stems = ["".join(self.rng.choices(string.ascii_lowercase, k=5)) for _ in range(vocabulary_size // 64)]
        special = {"pad_token": "<|pad|>", "eos_token": "<|end|>", "cls_token": "<|start|>"}
        special |= {"sep_token": "<|sep|>", "unk_token": "<|unknown|>"}
        fixed = [*special.values(), ".", *_COMMON]
        self.words = [f"{self.rng.choice(stems)}{number}" for number in range(vocabulary_size - len(fixed))]
        tokens = fixed + [word if number % SENTENCE else f"{word}.\n" for number, word in enumerate(self.words)]
        backend = Tokenizer(models.WordLevel({token: id_ for id_, token in enumerate(tokens)}, special["unk_token"]))
        backend.pre_tokenizer = pre_tokenizers.Whitespace()
        self.tokenizer = PreTrainedTokenizerFast(tokenizer_object=backend, chat_template=CHAT_TEMPLATE, **special)

    def sentences(self, tokens: int) -> list[str]:
        def words() -> list[str]:
            return self.rng.choices(_COMMON, k=4) + self.rng.choices(self.words, k=SENTENCE - 5)

        return [f"{' '.join(words())}." for _ in range(max(tokens // SENTENCE, 1))]

    def conversation(self) -> Record:
        sources = self.sentences(SOURCES)
        rubric = [{"text": text, "required": True} for text in sources[:POINTS]]
        context, (question,) = "\n".join(sources), self.sentences(SENTENCE)
        prompt = [{"role": "system", "content": context}, {"role": "user", "content": question}]
        return {"prompt": prompt, "question": question, "context": context, "rubric": rubric}


def random_verifier(text: Text, folder: Path) -> RandomVerifier:
    config = AutoConfig.for_model("deberta-v2", vocab_size=len(text.tokenizer), **_JUDGE, **_DISTANCES)
    with torch.device(DEVICE):
        AutoModelForSequenceClassification.from_config(config).save_pretrained(folder)
    text.tokenizer.save_pretrained(folder)
    return RandomVerifier(str(folder))


def judge_throughput(text: Text, verifier: RandomVerifier) -> Iterator[Record]:
    judge = LocalKeyPointJudge(model=verifier.model)
    for is_timed in (False, True):
        rows = [text.conversation() for _ in range(2 * CONVERSATIONS if is_timed else 1)]
        asked = [Asked(row["context"], (), row["question"]) for row in rows]
        replies = [
            Answered(own, tuple(point["text"] for point in row["rubric"]), tuple(text.sentences(2 * REPLY)))
            for own, row in zip(asked, rows, strict=True)
            for _ in range(GROUP)
        ]
        claims = [Claims(reply.asked.sources, reply.sentences, question=reply.asked.question) for reply in replies]
        jobs = {"key points": (judge.find_key_points, asked), "support": (verifier, claims)}
        for job, (work, items) in (jobs | {"coverage": (judge.read_replies, replies)}).items():
            measured = cost(partial(work, items))
            if is_timed:
                yield {"judge": job, "items": len(items), "sources": SOURCES, "reply": 2 * REPLY, **(measured or {})}


def decoding() -> Iterator[Record]:
    model, rows = random_model(POLICY, DTYPE), CONVERSATIONS * GROUP
    for length in (64, SOURCES):
        prompts = torch.cat([batch(length, GROUP, 0)["input_ids"] for _ in range(CONVERSATIONS)])
        for name, shares in (("stock", False), ("ours", True)):
            sample(model, prompts, shares, 2)
            measured = cost(partial(sample, model, prompts, shares, REPLY))
            yield {"decoding": name, "shape": [length, rows, REPLY], **(measured or {})}


def judged_steps(is_stock: bool, text: Text, verifier: RandomVerifier, folder: Path) -> Record:
    rows = Dataset.from_list([text.conversation() for _ in range(STEPS * CONVERSATIONS)])
    settings: Record = {"output_dir": str(folder), "use_cpu": not ON_GPU, "bf16": ON_GPU, "max_steps": STEPS}
    settings |= {"num_generations": GROUP, "per_device_train_batch_size": GROUP}
    settings |= {"gradient_accumulation_steps": CONVERSATIONS, "max_completion_length": REPLY}
    settings |= {"generation_kwargs": {"min_new_tokens": REPLY}, "save_strategy": "no", "disable_tqdm": True}
    model = random_model(POLICY, torch.float32, is_prepared=False)
    common = {"train_dataset": rows, "processing_class": text.tokenizer}
    # A random judge may give a group equal rewards, and our trainer would skip it.
    if is_stock:
        rewards = [*RubricSignals(verifier, reward_preset="replies").rewards(), by_position]
        trainer = GRPOTrainer(model, rewards, GRPOConfig(**settings), **common)
    else:
        config = RubricConfig(reward_preset="replies", compact_logs=False, show_samples_steps=0, **settings)
        trainer = RubricTrainer(model, by_position, config, verifier=verifier, **common)
    trainer.remove_callback(PrinterCallback)
    seconds, ends = Counter[str](), []
    timing(trainer, "_generate", "sampling", seconds)
    timing(trainer, "_generate_and_score_completions", "sampling_and_judging", seconds)

    class Clock(transformers.TrainerCallback):
        def on_step_end(self, *args: object, **kwargs: object) -> None:
            torch.get_device_module(DEVICE).synchronize()
            ends.append(time.perf_counter())
            if len(ends) == 1:
                seconds.clear()

    trainer.add_callback(Clock())
    measured = cost(trainer.train)
    record = {"step": "stock" if is_stock else "ours", "shape": [SOURCES, CONVERSATIONS * GROUP, REPLY]}
    if measured is None:
        return record
    parts = {name: total / (STEPS - 1) for name, total in seconds.items()}
    return record | {"seconds": (ends[-1] - ends[0]) / (STEPS - 1), **parts, "peak_gb": measured["peak_gb"]}


def measurements(folder: Path) -> Iterator[Record]:
    """One with no `seconds` ran out of memory."""
    text = Text(151936 if ON_GPU else 400)
    verifier = random_verifier(text, folder / "judge")
    yield from judge_throughput(text, verifier)
    yield from decoding()
    for is_stock in (False, True):
        gc.collect()  # the last model's memory
        yield judged_steps(is_stock, text, verifier, folder / "run")


def step_table(records: Sequence[Mapping[str, Any]]) -> str:
    def title(record: Mapping[str, Any]) -> str:
        if "judge" in record:
            return f"The local judge: {record['judge']}, for {record['items']} items"
        work = "step" if "step" in record else "decoding"
        return f"{work.capitalize()}, {' x '.join(f'{size:,}' for size in record['shape'])}, {record[work]}"

    def cell(record: Mapping[str, Any], name: str) -> str:
        return f"{record[name]:.1f}" if record.get(name) else ""

    columns = {"seconds": "Seconds", "sampling": "Of those, sampling", "peak_gb": "Peak GB"}
    rows = [[title(record), *(cell(record, name) for name in columns)] for record in records]
    return table(["Prompt x rows x completion", *columns.values()], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--output", type=Path, default=Path("runs/judged_step.jsonl"), help="The raw results.")
    output, records = parser.parse_args().output, []
    disable_progress_bars()
    transformers.logging.disable_progress_bar()
    torch.manual_seed(0)
    with tempfile.TemporaryDirectory() as folder:
        for record in measurements(Path(folder)):
            print({name: round(value, 2) if isinstance(value, float) else value for name, value in record.items()})
            records.append({"format_version": 1, **record, "policy": POLICY, "machine": describe_machine()})
            write_json_lines(output, records)


if __name__ == "__main__":
    main()
