"""The commands, and their short help. It imports no library, so that `--help` answers at once."""

from dataclasses import replace

from ..core.registry import Command, method_specs

# The flags that people need, by group. `--help-all` asks the command's own parser for the rest.
SHARED_FLAGS = {
    "Model and output": {
        "config": "A YAML recipe of flags, which the command line overrides",
        "model_name_or_path": "A Hub id or a folder, with full weights or an adapter",
        "policy_base_url": "Or an OpenAI-compatible server that answers",
        "predictions": "Or a JSON Lines file of completions to score",
        "output_dir": "Where the results go",
        "overwrite_output_dir": "Replace an earlier run's results there",
        "use_peft": "Train a LoRA adapter, not all weights",
        "use_vllm": "Generate with vLLM",
    },
    "Data": {
        "dataset_name": "A Hub id, a file or a folder",
        "dataset_config": "A Hub configuration, a subfolder, a sheet or a JSON key",
        "dataset_test_split": "The split to evaluate on",
        "columns": "Your own column names, as in: question=Frage answers=Antwort",
        "holdout_fraction": "Hold out this share for evaluation; give every command the same",
        "max_eval_samples": "Evaluate on a fixed random subset",
    },
    "Prompts": {
        "system_prompt": "The instructions, in place of the method's own",
        "abstention_text": "Your own wording of a refusal, in place of I don't know",
        "tools": "A function that the model may call, or a list of them, as package.module:name",
        "max_prompt_length": "A prompt's budget in tokens; a longer one loses the end of its context",
        "max_completion_length": "A completion's budget in tokens",
    },
    "Training": {
        "learning_rate": "The peak learning rate",
        "max_steps": "Stop after this many optimizer steps",
        "per_device_train_batch_size": "Sequences in a micro-batch (default: 8)",
        "gradient_accumulation_steps": "Micro-batches in an optimizer step (default: 1)",
        "num_generations": "Completions for each prompt (default: 8)",
        "eval_strategy": "'steps' or 'epoch' evaluates during training (default: no)",
        "resume_from_checkpoint": "A checkpoint; 'true' for the last one; or 'auto', for that if there is one",
    },
    "Judges": {
        "judge": "'local', 'llm', 'exact', or your own as package.module:name",
        "judge_base_url": "An LLM judge's OpenAI-compatible server, such as http://localhost:8001/v1",
        "judge_model": "The model's name there",
        "verifier": "What checks sentences: a model's Hub id or folder, 'llm', or package.module:name",
        "teacher_base_url": "A teacher's OpenAI-compatible server",
    },
}
_SFT_FLAGS = {
    "method": "The method to prepare for; by default, the one whose columns the data has",
    "abstention_rate": "For truthrl: the share of answers replaced by an abstention (default: 0.3)",
    "own_confidence": "Abstain, or state a confidence, by the starting model's own confidence",
    "flagged_replies": "For a chat log: 'drop' (default), 'trim' or 'keep' what the verifier flags",
}
_DATA = "dataset_name dataset_config columns holdout_fraction"
_OUTPUT = "output_dir overwrite_output_dir"
_TRAINING = (
    f"config model_name_or_path use_peft {_DATA} system_prompt abstention_text max_prompt_length "
    "max_completion_length learning_rate max_steps per_device_train_batch_size gradient_accumulation_steps"
)
_EVALUATION = f"{_OUTPUT} dataset_test_split max_eval_samples"


def commands() -> dict[str, Command]:
    methods = tuple(method_specs())
    every = {
        "quickstart-replies": Command(
            "Measure a small assistant, train it with no labels, and measure again",
            f"{__package__}.quickstart_replies:run",
            f"model_name_or_path {_OUTPUT} max_steps max_eval_samples",
            {"seed": "Seeds training (default: 0)"},
        ),
        "quickstart": Command(
            "Warm start, TruthRL and evaluation on built-in synthetic data",
            f"{__package__}.quickstart:run",
            f"model_name_or_path {_OUTPUT} max_steps max_eval_samples",
            {"seed": "Seeds the data and training (default: 0)", "reward_type": "'binary' makes abstention vanish"},
        ),
        "probe": Command(
            "Mark the questions that a model cannot answer",
            f"{__package__}.probe:run",
            f"model_name_or_path policy_base_url use_vllm {_OUTPUT} {_DATA} judge judge_base_url",
            {"num_samples": "Out of knowledge means that none of this many is correct (default: 256)"},
        ),
        "build-attacks": Command(
            "Have a served model write FaithRL's attack questions",
            f"{__package__}.build_attacks:run",
            f"model_name_or_path predictions {_OUTPUT} {_DATA} judge_base_url verifier teacher_base_url",
        ),
        "build-rubrics": Command(
            "Have served models write each question's key points",
            f"{__package__}.build_rubrics:run",
            f"{_OUTPUT} {_DATA}",
            {"generator_base_url": "One or more OpenAI-compatible servers", "generator_model": "Their models' names"},
        ),
        "train encoder": Command(
            "Train a token classifier to find hallucinated spans",
            f"{__package__}.train_encoder:run",
            f"config model_name_or_path {_OUTPUT} {_DATA} learning_rate max_steps eval_strategy "
            "per_device_train_batch_size gradient_accumulation_steps resume_from_checkpoint",
            {
                "max_length": "An input's tokens; a longer context gives its closest sentences",
                "span_weight": "The loss's weight for hallucinated tokens (default: 2.0)",
            },
        ),
        "detect": Command(
            "Flag the replies in a log that their sources do not support",
            f"{__package__}.detect:run",
            f"{_OUTPUT} dataset_name columns max_eval_samples verifier judge_base_url judge_model",
            {
                "verifier_threshold": "A reply with less support is flagged: 0.5, or fitted to any labels",
                "labels": "The file that the report's page saves, or the log's column of labels",
                "answer_with": "A model or a server that replies anew, to measure it on the same log",
                "model_name_or_path": "A trained detector, in place of a verifier",
                "detector_base_url": "Or a server with one",
                "response": "One text to check, in place of a data set",
                "context": "The text that should support it",
                "jsonl": "Print JSON Lines, not highlighted text",
            },
        ),
        "build-questions": Command(
            "Have a served model turn documents into training rows",
            f"{__package__}.build_questions:run",
            _OUTPUT,
            {
                "dataset_name": "A folder of Markdown, text, HTML, PDF or DOCX documents",
                "generator_base_url": "The OpenAI-compatible server that writes and checks the questions",
                "generator_model": "The model's name there",
                "questions_per_passage": "Answerable questions to ask for (default: 3)",
                "unanswerable_share": "Of the rows (default: 0.25)",
                "validation_fraction": "Of the documents (default: 0.1)",
                "test_fraction": "Of the documents (default: 0.1)",
            },
        ),
        "inspect": Command(
            "Show how a data set is read",
            f"{__package__}.inspect:run",
            f"{_DATA} system_prompt",
            {"held_out": "Show the evaluation rows", "jsonl": "Print only the canonical rows, as JSON Lines"},
            methods,
        ),
        "preflight": Command(
            "See whether a model, data and judge will give a learning signal",
            f"{__package__}.preflight:run",
            _TRAINING,
            {"num_groups": "Prompts to sample for (default: 16)", "json": "Print the findings as JSON"},
            methods,
        ),
        "train": Command(
            "Train a model; sft is the warm start",
            f"{__package__}.train:run",
            f"{_TRAINING} {_OUTPUT} eval_strategy resume_from_checkpoint",
            subcommands=("sft", "dpo", *methods),
        ),
        "evaluate": Command(
            "Score a model, or a file of predictions",
            f"{__package__}.evaluate:run",
            f"model_name_or_path policy_base_url predictions use_vllm {_DATA} {_EVALUATION} "
            "max_completion_length abstention_text",
            subcommands=methods,
        ),
        "calibrate": Command(
            "Choose the confidence under which a model abstains",
            f"{__package__}.calibrate:run",
            f"model_name_or_path policy_base_url predictions use_vllm {_DATA} {_EVALUATION} judge judge_base_url",
            {"max_risk": "Promise at most this share of wrong answers; the default is the best truthfulness"},
        ),
        "compare": Command(
            "Try RL and the simpler ways on questions or a chat log, and say which to ship",
            f"{__package__}.compare:run",
            f"config model_name_or_path {_DATA} {_EVALUATION} abstention_text max_completion_length judge "
            "judge_base_url verifier",
            {
                "task": "'answers' or 'replies', which is the default for a chat log with no gold answers",
                "arms": "For replies: only these arms, such as: sft rl",
                "general_questions": "For replies: questions with gold answers, to show what each model still knows",
                "max_train_samples": "Train every arm on the same random subset",
                "max_steps": "The most steps of any training stage",
                "seed": "Seeds every training stage (default: 0)",
                "stages": "JSON, or a mapping in the recipe: flags for each stage by its name",
            },
        ),
        "report": Command(
            "Write one HTML page that compares runs",
            f"{__package__}.report:run",
            own_flags={
                "output": "The page to write (default: report.html)",
                "overwrite_output": "Replace it",
                "judge_base_url": "A served judge, which also gives its blind preference between the runs' replies",
                "max_judged": "The most conversations whose replies the judge compares (default: 200)",
            },
        ),
        "audit": Command(
            "Measure a judge against labels, or against cheating answers",
            f"{__package__}.audit:run",
            f"dataset_name columns {_EVALUATION} judge judge_base_url judge_model",
            {"balance_labels": "Take as many true labels as false ones"},
            ("answers", "support"),
        ),
        "export": Command(
            "Write a trained model as merged weights, for transformers or vLLM",
            f"{__package__}.export:run",
            f"model_name_or_path {_OUTPUT}",
        ),
        "push": Command(
            "Upload a saved model to the Hub, with its card",
            f"{__package__}.push:run",
            own_flags={
                "model_name_or_path": "A folder that `train` saved",
                "hub_model_id": "Such as my-name/my-model",
                "merge_adapter": "Push full weights, not an adapter",
            },
        ),
        "check": Command(
            "Try each trainer on this machine's hardware, with no model to download",
            f"{__package__}.check:run",
            own_flags={"vllm_method": "Check only this method, with colocated vLLM"},
        ),
    }
    # Such as "train encoder", which is listed among the subcommands of `train`.
    for first, second in (name.split() for name in every if " " in name):
        every[first] = replace(every[first], subcommands=(*every[first].subcommands, second))
    return every


def usage() -> str:
    lines = [f"  {' '.join([name, '|'.join(c.subcommands)]):<40} {c.summary}" for name, c in commands().items()]
    return "\n".join(
        ["usage: truthful-trl COMMAND [METHOD] [flags]", "", *lines, "", "Add --help for a command's flags."]
    )


def command_help(name: str, subcommand: str = "") -> str:
    command = commands()[name]
    shared = command.flags
    specific = dict(command.own_flags)
    spec = None if name == "inspect" else method_specs().get(subcommand)
    if spec:
        shared += f" {spec.judge_flags}"
        if subcommand not in ("faithrl", "sopo"):
            shared += " tools"
        if name != "evaluate":
            shared += " num_generations use_vllm"
            specific |= spec.train_flags
        elif spec.confidence:
            specific["confidence_threshold"] = "Less confident answers count as abstentions; overrides the stored one"
    elif subcommand == "support":
        shared += " verifier"
    elif subcommand == "sft":
        shared += " tools verifier judge_base_url"
        specific |= _SFT_FLAGS
    title = " ".join(filter(None, [name, subcommand or "|".join(command.subcommands)]))
    groups = {group: {f: flags[f] for f in flags if f in shared.split()} for group, flags in SHARED_FLAGS.items()}
    folders = " DIR..." if name == "report" else ""
    lines = [f"usage: truthful-trl {title}{folders} [flags]", "", f"{command.summary}."]
    for group, flags in (groups | {f"For {title}": specific}).items():
        lines += ["", f"{group}:", *(f"  --{flag:<29} {text}" for flag, text in flags.items())] if flags else []
    more = "Name the METHOD, and use --help-all" if command.subcommands and not subcommand else "Use --help-all"
    return "\n".join([*lines, "", f"{more} for every flag and its default."])
