"""`probe`: mark the questions that a model cannot answer."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from transformers import set_seed

from ..builders.failures import failure_record
from ..builders.knowledge import probe_rows
from ..errors import InputError, check_range
from ..evaluation.answering import Answerer, PolicySettings
from ..evaluation.resumable import Journal, Ranks, work_through
from ..judges import Failure
from ..judges.grader import Grader
from ..judges.protocols import describe
from ..judges.settings import JudgeSettings
from ..models import pick_device
from ..rollouts.greedy import Sampling
from .data_arguments import DataArguments
from .output import FAILURES, OverwriteArguments, earlier_outputs, save_built_rows
from .parser import parse

_OUTPUT = "probed.jsonl"


@dataclass(kw_only=True)
class ProbeArguments(JudgeSettings, PolicySettings, OverwriteArguments):
    output_dir: str = field(metadata={"help": f"Where {_OUTPUT} goes. An interrupted run goes on from there."})
    num_samples: int = field(default=256, metadata={"help": "Out of knowledge means none of this many is correct."})
    temperature: float = field(default=0.6, metadata={"help": "Of the samples."})
    top_p: float = field(default=0.9, metadata={"help": "Of the samples."})
    seed: int = field(default=0, metadata={"help": "Of the samples."})

    def __post_init__(self) -> None:
        if not self.names_a_model:
            raise InputError("Give --model_name_or_path, or --policy_base_url.")
        self.check_greedy_settings(self.model_name_or_path)
        self.check_judge_settings()
        check_range("num_samples", self.num_samples, at_least=1)
        check_range("temperature", self.temperature, above=0)
        check_range("top_p", self.top_p, above=0, at_most=1)
        check_range("seed", self.seed, at_least=0, below=2**32)


def run(argv: list[str]) -> None:
    data, args = parse("probe", (DataArguments, ProbeArguments), argv)
    folder = Path(args.output_dir)
    earlier_outputs(folder, (_OUTPUT, FAILURES), args.overwrite_output_dir)
    ranks = Ranks(args.use_cpu)
    rows = data.test_rows("truthrl") if data.dataset_test_split else data.train_rows("truthrl")
    grader = Grader(args.build_judge(ranks.device or pick_device(args.use_cpu)), args.answer_format)
    answerer = Answerer(args, ranks.device, Sampling(args.temperature, args.top_p))
    asked = answerer.add_prompts(rows).select_columns(["prompt", "question", "answers"]).to_list()
    journal = Journal(folder, (answerer.identity(), describe(grader.judge), args.num_samples, args.seed, asked))

    def probe(indices: list[int]) -> list[Any]:
        set_seed((args.seed + indices[0]) % 2**32)  # so that a resumed run draws what a whole one would
        part = [asked[index] for index in indices]
        return probe_rows(part, answerer, grader, args.num_samples, args.judge_max_failure_share)

    marks = work_through(range(len(rows)), probe, min(answerer.batch_size, 32), ranks, journal, "Probing")
    if not ranks.release():
        return
    marked, failures = [], []
    for number, (row, mark) in enumerate(zip(rows, marks, strict=True), start=1):
        if isinstance(mark, Failure):
            failures.append(failure_record(number, row, mark.cause))
        else:
            marked.append(row | mark)
    print(f"{sum(row['out_of_knowledge'] for row in marked):,} of {len(marked):,} questions are out of knowledge.")
    save_built_rows(folder / _OUTPUT, marked, failures)
    journal.remove()
