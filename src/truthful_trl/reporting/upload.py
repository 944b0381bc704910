"""Push a saved model to the Hub, with its card and none of the data."""

from contextlib import suppress
from fnmatch import fnmatch
from glob import escape
from pathlib import Path
from typing import Any

from huggingface_hub import CommitInfo, HfApi
from huggingface_hub.errors import RepositoryNotFoundError

from ..core.errors import InputError, explained
from ..core.folders import scratch_folder
from ..generation.models import adapter_base
from .model_files import MODEL_FILES, saved_record, write_model

# Beside the model, since the system's temporary folder may be too small for it.
STAGING_PREFIX = "_upload-"
PUSH_FAILED = "Cannot push to the Hub"


def push_folder(
    folder: Path, repo_id: str, merge_adapter: bool = False, private: bool = True, include_prompt: bool = False
) -> CommitInfo:
    saved_record(folder)
    base = adapter_base(str(folder))
    if base is not None and Path(base).is_dir() and not merge_adapter:
        raise InputError(f"The adapter's base, {base}, is a local folder that no one else has. Pass --merge_adapter.")
    merged_as = merged_dtype(folder, merge_adapter)
    with explained(PUSH_FAILED):
        repo_id = _full_id(repo_id)
    with scratch_folder(folder, STAGING_PREFIX) as staging:
        write_model(folder, staging, repo_id, merged_as, include_prompt)
        return upload(staging, create_repo(repo_id, private))


def _full_id(name: str, token: str | None = None) -> str:
    return name if "/" in name else HfApi(token=token).get_full_repo_name(name)


def merged_dtype(folder: Path, merge_adapter: bool) -> str | None:
    if merge_adapter and adapter_base(str(folder)) is None:
        raise InputError(f"{folder} holds full weights, so there is no adapter to merge.")
    return "float32" if merge_adapter else None


def create_repo(name: str, private: bool, token: str | None = None) -> str:
    """Its full id."""
    with explained(PUSH_FAILED):
        repo_id = HfApi(token=token).create_repo(name, private=private, exist_ok=True).repo_id
    if private:
        refuse_public(repo_id, "model", token)
    return repo_id


def refuse_public(name: str, repo_type: str, token: str | None = None) -> None:
    """The Hub ignores `private` for a repository that exists."""
    api = HfApi(token=token)
    with explained(PUSH_FAILED), suppress(RepositoryNotFoundError):
        repo_id = _full_id(name, token)
        if not api.repo_info(repo_id, repo_type=repo_type).private:
            raise InputError(
                f"{repo_id} exists and is public, so nothing was uploaded. Make it private or name another, or pass "
                "--hub_private_repo false to publish there."
            )


def upload(staging: Path, repo_id: str, token: str | None = None, **commit: Any) -> CommitInfo:
    """Send what `write_model` wrote, in place of the repository's earlier model."""
    api = HfApi(token=token)
    with explained(PUSH_FAILED):
        present = api.list_repo_files(repo_id, revision=commit.get("revision"))
        stale = [escape(name) for name in present if _is_replaced(name, staging)]
        return api.upload_folder(repo_id=repo_id, folder_path=staging, delete_patterns=stale, **commit)


def _is_replaced(name: str, staging: Path) -> bool:
    """An earlier adapter would be loaded in place of the new weights, and its threshold applied to them."""
    top, is_nested, _ = name.partition("/")
    if is_nested and (staging / top).is_dir():  # a checkpoint
        return True
    return any(fnmatch(name, pattern) and name.count("/") == pattern.count("/") for pattern in MODEL_FILES)
