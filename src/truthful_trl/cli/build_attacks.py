"""`build-attacks`: write FaithRL's attack questions with a served model."""

from dataclasses import dataclass
from pathlib import Path

from ..builders.attacks import build_attacks, check_writer
from ..errors import InputError
from ..evaluation.answering import Answerer
from ..evaluation.resumable import Ranks
from ..judges.settings import TeacherSettings
from .data_arguments import DataArguments
from .evaluate import answer
from .evaluations import FaithRLEvaluation
from .output import FAILURES, earlier_outputs, save_built_rows
from .parser import parse

_OUTPUT = "attacks.jsonl"


@dataclass(kw_only=True)
class AttackArguments(TeacherSettings, FaithRLEvaluation):
    def __post_init__(self) -> None:
        super().__post_init__()
        if self.teacher_base_url is None and self.judge_base_url is None:
            raise InputError("A served model writes the questions: give --teacher_base_url, or --judge_base_url.")


def run(argv: list[str]) -> None:
    data, args = parse("build-attacks", (DataArguments, AttackArguments), argv)
    earlier_outputs(Path(args.output_dir), (_OUTPUT, FAILURES), args.overwrite_output_dir)
    rows = data.test_rows("faithrl")
    writer = args.build_teacher_client() if args.teacher_base_url else args.build_client()
    check_writer(writer)
    scorer, ranks = args.scorer(rows), Ranks(args.use_cpu)
    rows, completions, journal = answer(
        args, Answerer(args, ranks.device) if args.names_a_model else None, rows, ranks
    )
    if not ranks.release():
        return
    results = scorer(rows, completions)
    attacks, failures = build_attacks(rows.to_list(), results.samples, writer)
    print(f"{len(attacks) + len(failures):,} of {len(rows):,} answers were right, yet had an unsupported step.")
    save_built_rows(Path(args.output_dir, _OUTPUT), attacks, failures)
    args.check_judged(results)
    if journal:
        journal.remove()
