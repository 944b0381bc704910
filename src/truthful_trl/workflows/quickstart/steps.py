"""The flags and the steps of `quickstart`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import datasets
import transformers
from datasets import Dataset
from peft import LoraConfig

from ...core.folders import earlier_outputs, locks_output_dir, remove
from ...core.settings import OverwriteSettings, setting
from ...data.demo import demo_rows
from ...evaluation.jobs import Ranks
from ...evaluation.results import OFF_TASK_FOLDER, REPORT_FILE, Results, write_json_lines
from ...generation.models import load_tokenizer_and_config
from ...judges import AnswerJudge
from ...judges.settings import JudgeSettings
from ...methods.truthrl.config import TruthRLConfig
from ...methods.truthrl.evaluate import TruthRLEvaluation
from ...methods.truthrl.trainer import TruthRLTrainer
from ...reporting.page import write_report
from ...training.output_folder import TRAINING_OUTPUTS, protect_model
from ...training.progress import show_compact_progress
from ...training.warm_start import WarmStartConfig, WarmStartTrainer
from ..evaluate import Task, evaluate_tasks
from .closed_book import capital_rows, replay_rows
from .rehearsal import Rehearsal

STAGES = {"base": "Base", "warm_start": "Warm start", "truthrl": "TruthRL"}
CAPITALS = f"{OFF_TASK_FOLDER}/capitals"
_PROMPTS_PER_STEP = 8
_WARM_START_STEPS = 16


@dataclass
class QuickstartArguments(JudgeSettings, OverwriteSettings):
    output_dir: str = setting("runs/quickstart", "Where the models and results go.")
    seed: int = setting(0, "Seeds the generated data and both stages of training.", at_least=0, below=2**32)
    reward_type: str = setting(
        "ternary", "'ternary', or 'binary' to see abstention vanish.", choices=("ternary", "binary")
    )
    model_name_or_path: str = setting("HuggingFaceTB/SmolLM2-135M-Instruct", "The model to start from.")
    replay: bool = setting(True, "Rehearse other questions in each step, so that the model does not forget them.")
    max_steps: int = setting(40, "TruthRL steps.", at_least=1)
    max_eval_samples: int = setting(300, "Held-out questions.", at_least=1)


@locks_output_dir
def quickstart(args: QuickstartArguments) -> dict[str, dict[str, Results]]:
    """The results of each stage, on each data set."""
    folder = Path(args.output_dir)
    outputs = [f"{stage}/{name}" for stage in STAGES for name in TRAINING_OUTPUTS]
    outputs += ["data/train.jsonl", "data/test.jsonl", "capitals.jsonl", REPORT_FILE]
    stale = prepare_run(folder, outputs, args.model_name_or_path, args.overwrite_output_dir)
    judge = args.build_judge()
    remove(stale)

    # The warm start uses the answerable half of its rows.
    warm_up_size = 2 * _PROMPTS_PER_STEP * _WARM_START_STEPS
    train_size = warm_up_size + _PROMPTS_PER_STEP * args.max_steps
    train = _written(folder / "data" / "train.jsonl", demo_rows("train", train_size, args.seed))
    test = _written(folder / "data" / "test.jsonl", demo_rows("test", args.max_eval_samples, args.seed))
    capitals = _written(folder / "capitals.jsonl", capital_rows("test")[: args.max_eval_samples])
    sets = {".": (test, folder / "data"), CAPITALS: (capitals, folder / "capitals.jsonl")}

    def evaluated(stage: str, model: str | Path) -> dict[str, Results]:
        settings = TruthRLEvaluation(
            output_dir=str(folder / stage),
            model_name_or_path=str(model),
            max_completion_length=12,
            per_device_eval_batch_size=100,
        )
        tasks = {
            name: Task(rows, {"dataset_name": str(path)}, settings.scorer(rows, judge))
            for name, (rows, path) in sets.items()
        }
        return evaluate_tasks(settings, tasks, Ranks(), report=False)

    print("1/3 The base model, told that it may abstain")
    results = {"base": evaluated("base", args.model_name_or_path)}
    print("2/3 A warm start, which shows how to abstain but not when")
    trainer = _warm_start(args, train.take(warm_up_size))
    rehearsals = [Rehearsal(trainer.model, trainer.prompts, replay_rows())] if args.replay else []
    _train(trainer, rehearsals)
    results["warm_start"] = evaluated("warm_start", folder / "warm_start")
    print(f"3/3 TruthRL, with the {args.reward_type} reward")
    trainer = _reinforcement(args, train.skip(warm_up_size), judge)
    _train(trainer, rehearsals)
    results["truthrl"] = evaluated("truthrl", folder / "truthrl")
    write_report([folder / stage for stage in STAGES], folder / REPORT_FILE)
    return results


def prepare_run(folder: Path, outputs: list[str], model: str, overwrite: bool) -> list[Path]:
    """Silence the libraries and check a quick start's model. Returns the earlier results, which may then go."""
    stale = earlier_outputs(folder, outputs, overwrite)
    protect_model(model, folder, stale)
    datasets.disable_progress_bars()
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    load_tokenizer_and_config(model)  # a mistyped name must not cost the earlier results
    return stale


def _written(path: Path, rows: list[dict[str, Any]]) -> Dataset:
    write_json_lines(path, rows)
    return Dataset.from_list(rows)


def _training_settings(args: QuickstartArguments, stage: str) -> dict[str, Any]:
    return {
        "output_dir": str(Path(args.output_dir, stage)),
        "seed": args.seed,
        "bf16": False,
        "activation_checkpointing": False,
        "save_strategy": "no",
        "logging_steps": 1,
        "report_to": "none",
    }


def _warm_start(args: QuickstartArguments, rows: Dataset) -> Any:
    config = WarmStartConfig(
        **_training_settings(args, "warm_start"),
        abstention_rate=0.15,
        learning_rate=1e-3,
        num_train_epochs=1,
        max_completion_length=16,
        per_device_train_batch_size=_PROMPTS_PER_STEP,
    )
    _, model_config = load_tokenizer_and_config(args.model_name_or_path)
    layers = model_config.get_text_config().num_hidden_layers
    # Adapting the top layers alone halves the backward pass.
    top_layers = "|".join(map(str, range(max(layers - 16, 0), layers)))
    lora = LoraConfig(r=16, lora_alpha=32, target_modules=rf".*\.({top_layers})\.\w+\.\w+_proj", task_type="CAUSAL_LM")
    trainer = WarmStartTrainer(args.model_name_or_path, config, rows, peft_config=lora)
    show_compact_progress(trainer, ("loss",))
    return trainer


def _reinforcement(args: QuickstartArguments, rows: Dataset, judge: AnswerJudge) -> Any:
    config = TruthRLConfig(
        **_training_settings(args, "truthrl"),
        reward_type=args.reward_type,
        max_steps=args.max_steps,
        num_generations=8,
        max_completion_length=5,
        per_device_train_batch_size=8 * _PROMPTS_PER_STEP,
        # Balanced batches keep "always abstain" and "never abstain" from winning a step, the temperature keeps both
        # being sampled, and a learning rate that decays to 0 ends the run on a stable policy.
        balance_answerability=True,
        temperature=1.2,
        learning_rate=2e-4,
        lr_scheduler_type="linear",
    )
    return TruthRLTrainer(str(Path(args.output_dir, "warm_start")), args=config, train_dataset=rows, judge=judge)


def _train(trainer: transformers.Trainer, callbacks: list[Rehearsal]) -> None:
    for callback in callbacks:
        trainer.add_callback(callback)
    trainer.train()
    trainer.save_model()
    trainer.save_state()
