"""What the rest of the package knows of the rubric rewards."""

from ...core.registry import MethodSpec

SPEC = MethodSpec(
    title="Rubric",
    purpose="to give long answers that are grounded and complete",
    trainer=f"{__package__}.trainer:RubricTrainer",
    evaluation=f"{__package__}.evaluate:RubricEvaluation",
    data=f"{__package__}.data:DATA",
    warm_start=f"{__package__}.data:WARM_START",
    rates=(
        "grounded",
        "unsupported",
        "helpful",
        "reward",
        "supported_sentences",
        "coverage",
        "required_coverage",
        "refusal",
        "right_refusal",
        "needless_refusal",
        "copying",
        "similarity",
        "words",
    ),
    curves=("grounded", "coverage", "words"),
    counts=("claims", "words"),
    lower_is_better=("too_short", "unsupported", "needless_refusal", "copying"),
    advice=(
        (
            "grounded",
            "<",
            0.05,
            "Only {:.0%} of answers are wholly grounded: try `grounding_mode='fraction'`, or on a log, warm start.",
        ),
        ("too_short", ">", 0.5, "{:.0%} of answers are too short to judge: check the prompt, or warm start."),
        ("refusal", ">", 0.5, "{:.0%} of answers are refusals: check that the rows' sources answer their questions."),
        (
            "unanswerable",
            ">",
            0.5,
            "The judge finds no answer in the sources of {:.0%} of conversations, so declining will pay there: read "
            "the points that `evaluate rubric` shows.",
        ),
        (
            "copying",
            ">",
            0.5,
            "{:.0%} of the answers' text is pasted: use the preset 'replies', or raise `copy_weight`.",
        ),
    ),
    train_flags=("reward_preset", "copy_weight", "tools"),
    check_settings={"reward_preset": "fact_rubric", "min_answer_words": 1},
    check_columns={"rubric": ["Ada lives in Leeds."]},
)
