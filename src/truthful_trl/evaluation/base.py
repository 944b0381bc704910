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
from ..data.records import Record
from ..data.transcripts import TOOL_RESULTS
from ..generation.models import weights_fingerprint
from ..judges.protocols import Failure
from ..migrations import released_policy
from .answering import Policy, PolicySettings
from .groups import GROUP, group_of
from .jobs import Journal, Ranks, work_through
from .predictions import read_completions
from .results import Results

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
    predictions: str | None = setting(None, "Or outputs to score: JSON Lines with `completion`, and maybe `id`.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.names_a_model == (self.predictions is not None):
            raise InputError("Give either --model_name_or_path or --predictions; or, for a server, --policy_base_url.")
        self.check_greedy_settings(self.model_name_or_path)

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
            return rows, self.read_predictions(rows), None
        if GROUP not in rows.column_names:  # before one context is cut in different places
            rows = rows.add_column(GROUP, list(map(group_of, rows)))
        rows = policy.add_prompts(rows)
        prompts = list(rows["prompt"])
        journal = Journal(Path(self.output_dir), (policy.identity(), prompts))
        journal.take_over((released_policy(policy.identity(), weights_fingerprint(self.model_name_or_path)), prompts))
        if self.tools and self.overwrite_output_dir:  # their code or their data may have changed
            journal.remove()
        order = sorted(range(len(prompts)), key=lambda index: str(prompts[index]))  # a passage's questions go together
        calls_tools = bool(self.tools)

        def complete(part: list[int]) -> list[Any]:
            if not calls_tools:
                return policy([prompts[index] for index in part])
            found = policy.converse([prompts[index] for index in part])
            return [output if isinstance(output, Failure) else (output, results) for output, results in found]

        completions = work_through(order, complete, policy.batch_size, ranks, journal, "Answering")
        if any(isinstance(completion, Failure) for completion in completions):
            raise policy.error(completions)
        if calls_tools:
            completions, results = map(list, zip(*completions, strict=True))
            rows = rows.add_column(TOOL_RESULTS, results)
        return rows, completions, journal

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
        verdicts = [sample.get("outcome", "scored"), *["unsupported"] * bool(marks)]
        return Output(verdicts, highlighted(sample["completion"], marks))


def highlighted(text: str, marks: Iterable[tuple[Record, str]]) -> list[Piece]:
    changes: dict[int, Counter[str]] = defaultdict(Counter, {0: Counter(), len(text): Counter()})
    for mark, kind in marks:
        changes[mark["start"]][kind] += 1
        changes[mark["end"]][kind] -= 1
    pieces, depths = [], Counter[str]()
    for start, end in pairwise(sorted(changes)):
        depths.update(changes[start])
        pieces.append((text[start:end], " ".join(sorted(+depths))))
    return pieces


def unsupported_marks(sample: Record) -> list[tuple[Record, str]]:
    return [(s, "unsupported") for s in sample.get("sentences") or () if s["verdict"] == "unsupported"]
