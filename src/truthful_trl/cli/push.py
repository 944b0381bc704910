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
    hub_private_repo: bool | None = setting(None, "Make a new repository private.")


def run(argv: list[str]) -> None:
    (args,) = parse("push", (PushArguments,), argv)
    commit = push_folder(Path(args.model_name_or_path), args.hub_model_id, args.merge_adapter, args.hub_private_repo)
    print(f"Pushed {commit.commit_url}")
