"""The flags and the steps of `quickstart`."""

from dataclasses import dataclass
from pathlib import Path

from datasets import Dataset

from ...core.folders import locks_output_dir, remove
from ...core.settings import OverwriteSettings, setting
from ...data.demo import demo_rows
from ...evaluation.jobs import Ranks
from ...evaluation.results import OFF_TASK_FOLDER, Results
from ...judges.settings import JudgeSettings
from ...methods.truthrl.evaluate import TruthRLEvaluation
from ...reporting.page import write_report
from ...training.output_folder import TRAINING_OUTPUTS
from ..evaluate import Task, evaluate_tasks
from .closed_book import capital_rows, replay_rows
from .rehearsal import Rehearsal
from .run import RECIPES, WARM_START, Run

STAGES = {"base": "Base", WARM_START: "Warm start", "truthrl": "TruthRL"}
CAPITALS = f"{OFF_TASK_FOLDER}/capitals"
_RECIPE = RECIPES["answers"]
_WARM_START_ROWS = 256  # of which it uses the answerable half
_QUESTIONS_PER_STEP = _RECIPE["truthrl"]["per_device_train_batch_size"] // _RECIPE["truthrl"]["num_generations"]
_ADAPTED_LAYERS = 16  # adapting the top layers alone halves the backward pass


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
    outputs = [f"{stage}/{name}" for stage in STAGES for name in TRAINING_OUTPUTS]
    outputs += [f"{name}.jsonl" for name in ("data/train", "data/test", "capitals", WARM_START, "truthrl")]
    run = Run(args, _RECIPE, outputs)
    judge = args.build_judge()
    remove(run.stale)
    train = demo_rows("train", _WARM_START_ROWS + _QUESTIONS_PER_STEP * args.max_steps, args.seed)
    test = demo_rows("test", args.max_eval_samples, args.seed)
    capitals = capital_rows()[: args.max_eval_samples]
    run.write("data/train", train)
    sets = {".": (test, run.write("data/test", test).parent), CAPITALS: (capitals, run.write("capitals", capitals))}

    def evaluated(stage: str, model: str | Path) -> dict[str, Results]:
        places = {"model_name_or_path": str(model), "output_dir": str(run.folder / stage)}
        settings = TruthRLEvaluation(**_RECIPE["evaluate"] | places)
        tasks = {}
        for name, (records, path) in sets.items():
            rows = Dataset.from_list(records)
            tasks[name] = Task(rows, {"dataset_name": str(path)}, settings.scorer(rows, judge))
        return evaluate_tasks(settings, tasks, Ranks(), report=False)

    print("1/3 The base model, told that it may abstain")
    results = {"base": evaluated("base", args.model_name_or_path)}
    print("2/3 A warm start, which shows how to abstain but not when")
    rehearsal = Rehearsal(args.model_name_or_path, replay_rows()) if args.replay else None
    data = run.write(WARM_START, train[:_WARM_START_ROWS])
    top_layers = _top_layers(run.model_config.num_hidden_layers)
    model = run.train("sft", WARM_START, data, rehearsal, lora_target_modules=top_layers)
    results[WARM_START] = evaluated(WARM_START, model)
    print(f"3/3 TruthRL, with the {args.reward_type} reward")
    data = run.write("truthrl", train[_WARM_START_ROWS:])
    flags = args.values_of(JudgeSettings) | {"reward_type": args.reward_type, "max_steps": args.max_steps}
    model = run.train("truthrl", "truthrl", data, rehearsal, **flags)
    results["truthrl"] = evaluated("truthrl", model)
    write_report([run.folder / stage for stage in STAGES], run.report)
    return results


def _top_layers(count: int) -> str:
    numbers = "|".join(map(str, range(count)[-_ADAPTED_LAYERS:]))
    return rf".*\.({numbers})\.\w+\.\w+_proj"
