"""A model's own answers to other questions, which keep a warm start from overwriting them."""

from typing import Any

from datasets import Dataset

from ..data.prompts import Prompt
from ..data.saved_prompts import prompt_record
from ..data.targets import Targets
from ..evaluation.jobs import Ranks, work_through
from ..generation.greedy import GreedyModel, GreedySettings
from ..text.sentences import split_sentences


def own_answers(model: str, rows: Dataset, args: Any) -> Targets:
    """Greedy answers to the rows' prompts, under the warm start's settings."""
    loading = {"model_revision": (args.model_init_kwargs or {}).get("revision"), "use_cpu": args.use_cpu}
    settings = GreedySettings(
        **prompt_record(args)["prompt_settings"],
        **loading,
        trust_remote_code=args.trust_remote_code,
        per_device_eval_batch_size=32,
    )
    ranks = Ranks(args.use_cpu)
    policy = GreedyModel(model, settings, ranks.device)
    prompts: list[Prompt] = list(rows["prompt"])
    answers = work_through(
        range(len(prompts)), lambda part: policy.complete([prompts[i] for i in part]), 32, ranks, None, "Replay"
    )
    return [_to_last_full_stop(answer) or None for answer in answers]


def _to_last_full_stop(answer: str) -> str:
    """An answer that the budget cut off would teach the model to stop in mid-sentence."""
    sentences = split_sentences(answer)
    is_cut = len(sentences) > 1 and sentences[-1].text[-1] not in ".!?}"
    return answer[: sentences[-2].end] if is_cut else answer.strip()
