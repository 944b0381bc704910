"""`push`: upload a saved model to the Hub, with its card and its measured results."""

from dataclasses import dataclass
from pathlib import Path

from ..core.settings import REQUIRED, setting
from ..reporting.upload import push_folder
from ..workflows.flags import parse


@dataclass
class PushArguments:
    model_name_or_path: str = setting(REQUIRED, "A folder that `train` saved. Results in it go in the card.")
    hub_model_id: str = setting(REQUIRED, "The repository, such as my-name/my-model.")
    merge_adapter: bool = setting(False, "Push full weights, which load without peft.")
    hub_private_repo: bool = setting(True, "Push only to a private repository; false makes a new one public.")
    hub_include_prompt: bool = setting(False, "Also push your system prompt, prompt template and template options.")


def run(argv: list[str]) -> None:
    (args,) = parse("push", (PushArguments,), argv)
    folder = Path(args.model_name_or_path)
    commit = push_folder(folder, args.hub_model_id, args.merge_adapter, args.hub_private_repo, args.hub_include_prompt)
    print(f"Pushed {commit.commit_url}")
