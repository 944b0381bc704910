"""What `evaluate` and the report need of a method."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import Any, ClassVar

from datasets import Dataset

from ..core.errors import InputError
from ..core.registry import method_spec
from ..core.scores import Scores
from ..core.settings import REQUIRED, OverwriteSettings, setting
from ..data.arguments import DataArguments
from ..data.leakage import count_trained_on
from ..data.records import Record
from ..data.transcripts import TOOL_RESULTS
from ..generation.models import weights_fingerprint
from ..generation.saved_prompts import read_record
from ..judges.protocols import Failure
from ..migrations import journalled_answer, released_policy
from .answering import Answer, Policy, PolicySettings
from .groups import GROUP, group_of
from .jobs import Journal, Ranks, work_through
from .predictions import read_completions, read_sample_columns
from .results import CUT_OFF, Results, with_columns

# A stretch of text, and the names of its highlights.
Piece = tuple[str, str]
# Rows and their outputs, to results.
Scorer = Callable[[Dataset, Sequence[Any]], Results]


@dataclass(frozen=True)
class Output:
    """A sample as the report shows it."""

    verdicts: list[str]  # what the examples can be filtered by; the first is the main one
    pieces: list[Piece]
    notes: list[Piece] = field(default_factory=list)


@dataclass(kw_only=True)
class Evaluation(PolicySettings, OverwriteSettings):
    """The flags of `evaluate METHOD`. A method fills in `scorer`, and may change how the report shows its samples."""

    headline: ClassVar[tuple[str, ...]]  # the metrics that the command prints
    baseline: ClassVar[str] = "Always abstain"  # the policy that does nothing, which the report compares runs with
    plot: ClassVar[tuple[str, str] | None] = None  # two rates that trade off
    unused_flags: ClassVar[str] = "judge_failure_patience"

    output_dir: str = setting(REQUIRED, "Where the results go.")
    predictions: str | None = setting(
        None, "Outputs to score in place of a model's: JSON Lines with `completion`, and optionally `id`."
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.names_a_model == (self.predictions is not None):
            raise InputError("Give either --model_name_or_path or --predictions; or, for a server, --policy_base_url.")
        self.check_greedy_settings(self.model_name_or_path)
        if (tools := model_record(self).get("tools")) and not self.tools:
            raise InputError(
                f"{self.model_name_or_path} was trained to call {', '.join(tools)}, and its calls would be "
                "graded as its answers. Give it the same --tools as in training."
            )

    def scorer(self, rows: Dataset) -> Scorer:
        """Its judges are ready, so that a bad one fails before any answer is generated."""
        raise NotImplementedError

    def off_task(self, source: DataArguments) -> tuple[Dataset, Callable[[Dataset], Scorer]]:
        """A further data set's rows, and what makes their scorer."""
        return source.test_rows(method_spec(type(self).method).schema), self.scorer

    def policy(self, device: Any) -> Any:
        """What gives the outputs, with the methods of a `Policy`."""
        return Policy(self, device)

    def answer(
        self, policy: Policy | None, rows: Dataset, ranks: Ranks
    ) -> tuple[Dataset, Sequence[Any], Journal | None]:
        """The rows as the model saw them, its answers or the file's, and where they are kept meanwhile."""
        if policy is None:
            outputs = self.read_predictions(rows)
            return with_columns(rows, read_sample_columns(Path(str(self.predictions)), rows)), outputs, None
        if GROUP not in rows.column_names:  # before one context is cut in different places
            rows = rows.add_column(GROUP, list(map(group_of, rows)))
        rows = policy.add_prompts(rows)
        prompts = list(rows["prompt"])
        journal = Journal(Path(self.output_dir), (policy.identity(), prompts))
        journal.take_over((released_policy(policy.identity(), weights_fingerprint(self.model_name_or_path)), prompts))
        if self.tools and self.overwrite_output_dir:  # their code or their data may have changed
            journal.remove()
        order = sorted(range(len(prompts)), key=lambda index: str(prompts[index]))  # a passage's questions go together

        def complete(part: list[int]) -> list[Any]:
            asked = [prompts[index] for index in part]
            found = policy.converse(asked) if isinstance(policy, Policy) else map(Answer, policy(asked))
            return [answer.output if isinstance(answer.output, Failure) else answer._asdict() for answer in found]

        entries = work_through(order, complete, policy.batch_size, ranks, journal, "Answering")
        if any(isinstance(entry, Failure) for entry in entries):
            raise policy.error(entries)
        answers = [Answer(**journalled_answer(entry, bool(self.tools))) for entry in entries]
        cut_off = [answer.is_cut_off for answer in answers]
        columns: dict[str, list[Any]] = {CUT_OFF: cut_off} if any(cut_off) else {}
        if self.tools:
            columns[TOOL_RESULTS] = [answer.tool_results for answer in answers]
        return with_columns(rows, columns), [answer.output for answer in answers], journal

    def shown_metrics(self, metrics: Record) -> Sequence[str]:
        return self.headline

    def read_predictions(self, rows: Dataset) -> Sequence[Any]:
        return read_completions(Path(str(self.predictions)), rows)

    def check_judged(self, results: Results) -> None:
        results.check_judged(getattr(self, "judge_max_failure_share", 1.0))

    @staticmethod
    def baseline_scores(sample: Record, metrics: Record) -> Scores:
        return {}

    @staticmethod
    def output(sample: Record) -> Output:
        marks = unsupported_marks(sample)
        outcome = sample.get("outcome", "scored")
        verdicts = [outcome, "unsupported"] if marks else [outcome]
        return Output(verdicts, highlighted(sample["completion"], marks))


def model_record(settings: PolicySettings) -> Record:
    """What training saved with the model. It is empty for a server, and for a model that we did not train."""
    if not settings.model_name_or_path:
        return {}
    return read_record(settings.model_name_or_path, settings.model_revision) or {}


def rows_trained_on(settings: PolicySettings, rows: Dataset) -> int:
    return count_trained_on(rows, model_record(settings).get("training_data"))


def highlighted(text: str, marks: Iterable[tuple[Record, str]]) -> list[Piece]:
    changes: dict[int, Counter[str]] = defaultdict(Counter, {0: Counter(), len(text): Counter()})
    for mark, kind in marks:
        changes[mark["start"]][kind] += 1
        changes[mark["end"]][kind] -= 1
    pieces = []
    depths = Counter[str]()
    for start, end in pairwise(sorted(changes)):
        depths.update(changes[start])
        pieces.append((text[start:end], " ".join(sorted(+depths))))
    return pieces


def unsupported_marks(sample: Record) -> list[tuple[Record, str]]:
    return [(s, "unsupported") for s in sample.get("sentences") or () if s["verdict"] == "unsupported"]
