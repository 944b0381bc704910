"""What a few sampled groups say about a run that has not started."""

from collections.abc import Mapping

# The rate, the side of the limit that is a problem, the limit, and what to do. The limits are rules of thumb.
_RULES = (
    ("unjudged_share", ">", 0.05, "The judge fails on {:.0%} of samples: mend it first."),
    ("completions/clipped_ratio", ">", 0.25, "{:.0%} of completions are cut off: raise `max_completion_length`."),
    ("context_cut", ">", 0.1, "{:.0%} of prompts lose context, and perhaps their answer: raise `max_prompt_length`."),
    ("malformed", ">", 0.3, "{:.0%} of outputs do not parse: teach the format first, with `train sft`."),
    ("abstention", "<", 0.05, "It all but never abstains ({:.1%}): warm start first, with `train sft`."),
    ("answerable/abstention", ">", 0.8, "It abstains on {:.0%} of answerable questions: lower `abstention_rate`."),
    (
        "answerable/accuracy",
        "<",
        0.4,
        "It is right on only {:.0%} of answerable questions, so it may learn to always abstain: use a stronger "
        "model, easier questions or a longer warm start.",
    ),
    ("empty_chains", ">", 0.5, "{:.0%} of completions have no reasoning: teach it with `train sft --method faithrl`."),
    ("grounded", "<", 0.05, "Only {:.0%} of answers are wholly grounded: try `grounding_mode='fraction'`."),
    ("too_short", ">", 0.5, "{:.0%} of answers are too short to judge: check the prompt, or warm start."),
    ("predicted_clean", ">", 0.9, "{:.0%} of first turns find nothing: cold start with `--balance_classes`."),
    (
        "groups_with_signal",
        "<",
        0.2,
        "Only {:.0%} of groups give a gradient: raise `temperature` or `num_generations`, or use data on which the "
        "model is sometimes right.",
    ),
    ("judging_share", ">", 0.5, "Judging takes {:.0%} of a step: raise `judge_concurrency`, or use a faster judge."),
)


def advise(rates: Mapping[str, float]) -> list[str]:
    return [
        advice.format(rates[name])
        for name, side, limit, advice in _RULES
        if name in rates and (rates[name] > limit if side == ">" else rates[name] < limit)
    ]
