"""The table of commands. It imports no library, so that `--help` answers at once."""

from dataclasses import dataclass
from pkgutil import resolve_name

from ..core.registry import method_specs


@dataclass(frozen=True)
class Command:
    name: str
    summary: str
    flags: str = ""  # that `--help` shows besides the common ones
    subcommands: tuple[str, ...] = ()

    def run(self, subcommand: str, argv: list[str]) -> None:
        """Its module is imported only now, since TRL takes seconds to load."""
        module = self.name.replace("-", "_").replace(" ", "_")
        arguments = (subcommand, argv) if subcommand else (argv,)
        resolve_name(f"{__package__}.{module}:run")(*arguments)


def commands() -> dict[str, Command]:
    methods = tuple(method_specs())
    table = [
        Command("quickstart-replies", "Measure a small assistant, train it with no labels, and measure again", "seed"),
        Command("quickstart", "Warm start, TruthRL and evaluation on built-in synthetic data", "seed reward_type"),
        Command("probe", "Mark the questions that a model cannot answer", "num_samples"),
        Command("build-attacks", "Have a served model write FaithRL's attack questions", "teacher_base_url"),
        Command(
            "build-rubrics",
            "Have served models write each question's key points",
            "generator_base_url generator_model",
        ),
        Command("train encoder", "Train a token classifier to find hallucinated spans", "max_length span_weight"),
        Command(
            "detect",
            "Flag the replies in a log that their sources do not support",
            "verifier_threshold labels answer_with answer_max_tokens detector_base_url response context jsonl",
        ),
        Command(
            "build-questions",
            "Have a served model turn documents into training rows",
            "generator_base_url generator_model questions_per_passage unanswerable_share validation_fraction "
            "test_fraction",
        ),
        Command("inspect", "Show how a data set is read", "held_out jsonl", methods),
        Command(
            "preflight", "See whether a model, data and judge will give a learning signal", "num_groups json", methods
        ),
        Command(
            "train",
            "Train a model; sft is the warm start",
            "method abstention_rate own_confidence flagged_replies",
            ("sft", "dpo", *methods, "encoder"),
        ),
        Command("evaluate", "Score a model, or a file of predictions", "confidence_threshold", methods),
        Command("calibrate", "Choose the confidence under which a model abstains", "max_risk"),
        Command(
            "compare",
            "Try RL and the simpler ways on questions or a chat log, and say which to ship",
            "task arms general_questions max_train_samples seed stages",
        ),
        Command("report", "Write one HTML page that compares runs", "output overwrite_output max_judged"),
        Command(
            "audit",
            "Measure a judge against labels, or against cheating answers",
            "balance_labels",
            ("answers", "support"),
        ),
        Command("export", "Write a trained model as merged weights, for transformers or vLLM"),
        Command("push", "Upload a saved model to the Hub, with its card", "hub_model_id merge_adapter"),
        Command("check", "Try each trainer on this machine's hardware, with no model to download", "vllm_method"),
    ]
    return {command.name: command for command in table}


def with_subcommands() -> dict[str, tuple[Command, str]]:
    """Everything that can be run, by the words that run it."""
    found: dict[str, tuple[Command, str]] = {}
    for command in commands().values():
        for subcommand in command.subcommands or [""]:
            found.setdefault(f"{command.name} {subcommand}".strip(), (command, subcommand))
    return found
