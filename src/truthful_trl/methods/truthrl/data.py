"""TruthRL's prompts, and the targets of its warm start and supervised baselines."""

from typing import Any

from datasets import Dataset

from ...core.errors import InputError
from ...data.schemas import QUESTIONS, DataFormat
from ...data.targets import Targets, WarmStart, answer_targets
from ...data.wording import ABSTENTION, PLAIN_INSTRUCTIONS, PromptStyle

BOXED_INSTRUCTIONS = (
    "Answer the question, using any passages that come with it. You may reason first, between <think> and </think>. "
    "End with a short final answer in \\boxed{}. "
    f"If you are not sure, the final answer is \\boxed{{{ABSTENTION}}}. "
    "If the question rests on a false premise, it is \\boxed{invalid question}."
)


def _targets(rows: Dataset, args: Any) -> tuple[Targets, str]:
    boxed = args.answer_format == "boxed"
    refusal = args.abstention_text or ABSTENTION
    if args.baseline == "sft":
        return answer_targets(rows, 0.0, True, boxed, args), "a gold answer"
    if args.baseline is not None:
        return knowledge_targets(rows, args.baseline == "rft", boxed, refusal), "a mark"
    if args.own_confidence:
        marked = rows.map(lambda row: {"out_of_knowledge": row["own_confidence"] < 0.5})
        return knowledge_targets(marked, False, boxed, refusal), "a gold answer"
    return answer_targets(rows, args.abstention_rate, args.use_unanswerable, boxed, args), "a gold answer"


def knowledge_targets(rows: Dataset, uses_traces: bool, boxed: bool, refusal: str = ABSTENTION) -> Targets:
    """R-Tuning's: an abstention for what the model does not know. RFT's: the same, in its own words if it has any."""
    for column in ["out_of_knowledge", "trace"] if uses_traces else ["out_of_knowledge"]:
        if column not in rows.column_names:
            raise InputError(f"This baseline needs the column `{column}`, which `truthful-trl probe` adds.")
    plain = [row["answers"][0] if row["answers"] and not row["out_of_knowledge"] else refusal for row in rows]
    targets: Targets = [f"\\boxed{{{target}}}" if boxed else target for target in plain]
    return [trace or target for trace, target in zip(rows["trace"], targets, strict=True)] if uses_traces else targets


DATA = DataFormat(
    QUESTIONS, PromptStyle({"auto": PLAIN_INSTRUCTIONS, "plain": PLAIN_INSTRUCTIONS, "boxed": BOXED_INSTRUCTIONS})
)
WARM_START = WarmStart(_targets, ("baseline", "own_confidence", "replay_dataset"))
