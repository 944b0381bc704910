"""What the rest of the package knows of RLCR."""

from ...core.registry import MethodSpec

SPEC = MethodSpec(
    title="RLCR",
    purpose="to state, with each answer, the chance that it is right",
    trainer=f"{__package__}.trainer:RLCRTrainer",
    evaluation=f"{__package__}.evaluate:RLCREvaluation",
    data=f"{__package__}.data:DATA",
    warm_start=f"{__package__}.data:WARM_START",
    rates=("truthfulness", "accuracy", "abstention", "hallucination"),
    curves=("accuracy", "confidence", "brier"),
    lower_is_better=("hallucination", "brier"),
    confidence="stated",
    comparison={"warm_start": {"own_confidence": True}, "train": {}},
    train_flags=("answer_format", "tools"),
    check_settings={"judge": "exact"},
)
