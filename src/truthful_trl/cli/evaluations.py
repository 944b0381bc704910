"""Each method's flags for `evaluate`, and how it scores with them."""

import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from datasets import Dataset

from ..data.prompts import context_text
from ..errors import InputError
from ..evaluation import faithrl, rubric, sopo, truthrl
from ..evaluation.answering import PolicySettings
from ..evaluation.predictions import read_completions, read_span_predictions
from ..evaluation.results import Results
from ..judges import AnswerJudge
from ..judges.assessor import COVERAGE, GROUNDING, Assessor
from ..judges.chains import ChainGrader
from ..judges.grader import Grader
from ..judges.settings import JudgeSettings, RubricJudgeSettings, VerifierSettings
from ..models import pick_device
from ..rewards.rubric_settings import RubricMetricSettings
from ..rewards.sopo import QuoteSettings
from ..rewards.truthrl import TruthfulnessSettings
from ..text.quotes import read_detection
from .output import OverwriteArguments

logger = logging.getLogger(__name__)

# Rows and their outputs, to results.
Scorer = Callable[[Dataset, Sequence[Any]], Results]


@dataclass(kw_only=True)
class Evaluation(PolicySettings, OverwriteArguments):
    output_dir: str = field(metadata={"help": "Where the results go."})
    predictions: str | None = field(
        default=None,
        metadata={"help": "Or outputs to score: JSON Lines with `completion` (for sopo, or `spans`) and maybe `id`."},
    )

    def __post_init__(self) -> None:
        if self.names_a_model == (self.predictions is not None):
            raise InputError("Give either --model_name_or_path or --predictions; or, for a server, --policy_base_url.")
        self.check_greedy_settings(self.model_name_or_path)

    def scorer(self, rows: Dataset) -> Scorer:
        """Its judges are ready, so that a bad one fails before any answer is generated."""
        raise NotImplementedError

    def shown_metrics(self, metrics: Mapping[str, Any]) -> Sequence[str]:
        raise NotImplementedError

    def read_predictions(self, rows: Dataset) -> Sequence[Any]:
        return read_completions(Path(str(self.predictions)), rows)

    def check_judged(self, results: Results) -> None:
        pass


@dataclass(kw_only=True)
class _JudgedEvaluation(JudgeSettings, Evaluation):
    def __post_init__(self) -> None:
        super().__post_init__()
        self.check_judge_settings()

    def check_judged(self, results: Results) -> None:
        results.check_judged(self.judge_max_failure_share)


@dataclass(kw_only=True)
class TruthRLEvaluation(TruthfulnessSettings, _JudgedEvaluation):
    def __post_init__(self) -> None:
        super().__post_init__()
        self.check_truthfulness_weights()

    def scorer(self, rows: Dataset, judge: AnswerJudge | None = None) -> Scorer:
        ready = self.build_judge(pick_device(self.use_cpu), judge)
        return lambda rows, completions: truthrl.evaluate_truthrl(
            rows, completions, Grader(ready, self.answer_format), self.truthfulness_weights
        )

    def shown_metrics(self, metrics: Mapping[str, Any]) -> Sequence[str]:
        extra = ("abstention_precision", "abstention_recall") if "abstention_recall" in metrics else ()
        return (*truthrl.HEADLINE, *extra)


@dataclass(kw_only=True)
class FaithRLEvaluation(VerifierSettings, _JudgedEvaluation):
    method = "faithrl"

    neutral_steps: bool = field(
        default=True, metadata={"help": "A sentence that states no fact is left out. If false it is unsupported."}
    )

    def scorer(self, rows: Dataset) -> Scorer:
        device = pick_device(self.use_cpu)
        judge, verifier = self.build_judge(device), self.build_verifier(device)

        def score(rows: Dataset, completions: Sequence[str]) -> Results:
            answers = Grader(judge, self.answer_format)
            chains = ChainGrader(answers, verifier, self.verifier_threshold, self.neutral_steps)
            return faithrl.evaluate_faithrl(rows, completions, chains)

        return score

    def shown_metrics(self, metrics: Mapping[str, Any]) -> Sequence[str]:
        return faithrl.HEADLINE


@dataclass(kw_only=True)
class RubricEvaluation(RubricMetricSettings, RubricJudgeSettings, _JudgedEvaluation):
    method = "rubric"

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check_metric_settings()

    def scorer(self, rows: Dataset) -> Scorer:
        signals = [GROUNDING, COVERAGE] if "rubric" in rows.column_names and any(rows["rubric"]) else [GROUNDING]
        verifier, judge = self.build_rubric_judges(signals, pick_device(self.use_cpu))
        assessor = Assessor(verifier, judge, self.verifier_threshold, self.min_answer_words)
        if lacking := sum(not assessor.can_ground(context_text(row), row.get("evidence")) for row in rows):
            logger.warning(
                f"{lacking} of {len(rows)} rows have neither `context` nor `evidence`, which a local verifier needs, "
                "so they are left out of the grounding metrics. An LLM verifier can check them: --judge_base_url."
            )
        return lambda rows, completions: rubric.evaluate_rubric(rows, completions, assessor, signals, self)

    def shown_metrics(self, metrics: Mapping[str, Any]) -> Sequence[str]:
        kinds = [kind for kind in ("grounded_prompts", "open_prompts") if f"{kind}/words" in metrics]
        split = [f"{kind}/{name}" for kind in kinds for name in ("grounded", "coverage") if len(kinds) > 1]
        return (*rubric.HEADLINE, *split)


@dataclass(kw_only=True)
class SOPOEvaluation(QuoteSettings, Evaluation):
    method = "sopo"

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check_quote_settings()

    def read_predictions(self, rows: Dataset) -> Sequence[Any]:
        return read_span_predictions(Path(str(self.predictions)), rows)

    def scorer(self, rows: Dataset) -> Scorer:
        def score(rows: Dataset, outputs: Sequence[Any]) -> Results:
            detections = [
                read_detection(output, response, fuzzy_threshold=self.fuzzy_threshold)
                if isinstance(output, str)
                else output
                for output, response in zip(outputs, rows["response"], strict=True)
            ]
            return sopo.evaluate_sopo(rows, detections)

        return score

    def shown_metrics(self, metrics: Mapping[str, Any]) -> Sequence[str]:
        tasks = [*metrics["tasks"], "task_mean"] if len(metrics["tasks"]) > 1 else []
        return (*sopo.HEADLINE, *(f"{task}/span_f1" for task in tasks))


EVALUATIONS: dict[str, type[Evaluation]] = {
    "truthrl": TruthRLEvaluation,
    "faithrl": FaithRLEvaluation,
    "rubric": RubricEvaluation,
    "sopo": SOPOEvaluation,
}
