"""`audit`: measure a judge against labels, or against cheating answers."""

from dataclasses import dataclass
from pathlib import Path

from datasets import Dataset

from ..core.errors import InputError
from ..core.folders import RESULT_FILES, earlier_outputs, locks_output_dir
from ..core.settings import REQUIRED, OverwriteSettings, setting
from ..data.arguments import SourceArguments, column_names
from ..data.labelled import load_answer_rows, load_support_rows
from ..data.selection import balanced_subsample, fingerprint, subsample
from ..evaluation.audit import audit_answers, audit_support
from ..evaluation.results import Results
from ..generation.models import pick_device
from ..judges.grading import AnswerGrader
from ..judges.settings import VerifierSettings
from ..text.answers import ANSWER_FORMATS

_QUESTIONS_FOR_CHEATS = 100


@dataclass(kw_only=True)
class AuditArguments(VerifierSettings, OverwriteSettings):
    unused_flags = "judge_failure_patience"

    output_dir: str = setting(REQUIRED, "Where metrics.json and samples.jsonl go.")
    judge_check: bool = setting(False, "Refuse a served judge that fails an easy first test, and do not measure it.")
    balance_labels: bool = setting(False, "Take a fixed random subset with as many true labels as false ones.")
    answer_format: str = setting("auto", "'auto', 'boxed' or 'plain'.", choices=ANSWER_FORMATS)
    abstention_text: str | None = setting(None, "Your wording of a refusal.")
    use_cpu: bool = setting(False, "Use the CPU even if there is an accelerator.")


@locks_output_dir
def audit(args: AuditArguments, data: SourceArguments, method: str) -> Results:
    """`method` is "answers" for a judge, or "support" for a verifier."""
    if method == "answers" and args.verifier is not None:
        raise InputError("--verifier is for `audit support`. For answers, use --judge and --judge_model.")
    if method == "support" and args.verifier is None and (args.judge or args.judge_model or args.judge_base_url):
        raise InputError("`audit support` measures a --verifier: name a model, or 'llm' for the judge's server.")
    earlier_outputs(Path(args.output_dir), RESULT_FILES, args.overwrite_output_dir)
    load = load_answer_rows if method == "answers" else load_support_rows
    rows = load(data.dataset_name, data.dataset_test_split, data.dataset_config, column_names(data.columns))
    rows = _select(rows, data.max_eval_samples, args.balance_labels)
    device = pick_device(args.use_cpu)
    if method == "answers":
        grader = AnswerGrader(args.build_judge(device), args.answer_format, False, args.abstention_text)
        results = audit_answers(rows, grader)
    else:
        results = audit_support(rows, args.build_verifier(device), args.verifier_threshold)
    judged_on = ("question", "answers", "context", "sentence", "completion", "label")
    results.save(
        Path(args.output_dir),
        data={**vars(data), "balance_labels": args.balance_labels},
        data_fingerprint=fingerprint(rows, judged_on),
    )
    results.check_judged(args.judge_max_failure_share)
    return results


def _select(rows: Dataset, size: int | None, balance: bool) -> Dataset:
    if "label" in rows.column_names:
        return balanced_subsample(rows, size) if balance else subsample(rows, size)
    if balance:
        raise InputError("--balance_labels needs a `label` column.")
    answerable = [number for number, answers in enumerate(rows["answers"]) if answers]
    return subsample(rows.select(answerable), size or _QUESTIONS_FOR_CHEATS)
