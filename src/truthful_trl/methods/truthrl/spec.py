"""What the rest of the package knows of TruthRL."""

from ...core.registry import MethodSpec

SPEC = MethodSpec(
    title="TruthRL",
    purpose="to answer when it knows, and to decline when it does not",
    trainer=f"{__package__}.trainer:TruthRLTrainer",
    evaluation=f"{__package__}.evaluate:TruthRLEvaluation",
    data=f"{__package__}.data:DATA",
    warm_start=f"{__package__}.data:WARM_START",
    counts=("tool_calls", "tools/call_frequency"),
    rates=("truthfulness", "accuracy", "abstention", "hallucination"),
    curves=("accuracy", "abstention", "hallucination"),
    lower_is_better=("hallucination",),
    confidence="probability",
    comparison={
        "warm_start": {"own_confidence": True},
        "train": {"abstention_baseline": "majority", "scale_rewards": "none"},
    },
    advice=(
        ("abstention", "<", 0.05, "It almost never abstains ({:.1%}): warm start first, with `train sft`."),
        ("answerable/abstention", ">", 0.8, "It abstains on {:.0%} of answerable questions: lower `abstention_rate`."),
        (
            "answerable/accuracy",
            "<",
            0.4,
            "It is right on only {:.0%} of answerable questions, so it may learn to always abstain: use a stronger "
            "model, easier questions or a longer warm start.",
        ),
    ),
    train_flags=("reward_type", "confidence_target", "balance_answerability", "tools"),
    check_settings={"judge": "exact"},
)
