"""What the rest of the package knows of SOPO."""

from ...core.registry import MethodSpec

SPEC = MethodSpec(
    title="SOPO",
    purpose="to point at the parts of a response that its context does not support",
    trainer=f"{__package__}.trainer:SOPOTrainer",
    evaluation=f"{__package__}.evaluate:SOPOEvaluation",
    data=f"{__package__}.data:DATA",
    warm_start=f"{__package__}.data:WARM_START",
    rates=("span_f1", "span_precision", "span_recall", "example_f1", "iou", "malformed"),
    curves=("first_turn_f1", "final_f1", "predicted_clean"),
    counts=("turns",),
    advice=(
        ("predicted_clean", ">", 0.9, "{:.0%} of first turns find nothing: warm start with `--balance_classes`."),
        ("malformed", ">", 0.25, "{:.0%} of answers do not parse: warm start, or try `--answer_format reasoned`."),
    ),
    train_flags=("algorithm", "teacher_base_url", "max_turns", "balance_classes"),
    check_columns={"response": "Ada lives in Leeds.", "spans": []},
)
