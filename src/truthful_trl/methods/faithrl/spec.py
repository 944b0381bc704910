"""What the rest of the package knows of FaithRL."""

from ...core.registry import MethodSpec

SPEC = MethodSpec(
    title="FaithRL",
    purpose="to reason in steps that its context supports",
    trainer=f"{__package__}.trainer:FaithRLTrainer",
    evaluation=f"{__package__}.evaluate:FaithRLEvaluation",
    data=f"{__package__}.data:DATA",
    warm_start=f"{__package__}.data:WARM_START",
    rates=(
        "correct_and_faithful",
        "accuracy",
        "faithful_chains",
        "unsupported_sentences",
        "chain_sentences",
        "malformed",
    ),
    curves=("accuracy", "supported_sentences", "chain_sentences"),
    counts=("chain_sentences", "chain_words"),
    lower_is_better=("unsupported_sentences", "correct_but_unfaithful", "empty_chains"),
    advice=(
        (
            "empty_chains",
            ">",
            0.5,
            "{:.0%} of completions have no reasoning: teach it with `train sft --method faithrl`.",
        ),
    ),
    train_flags=("algorithm",),
    check_settings={"judge": "exact"},
)
