"""All that is done only so that what earlier releases stored still opens. tests/released has their files."""

import json
import logging
import sys
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, nullcontext, suppress
from dataclasses import replace
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType
from typing import Any
from unittest.mock import patch

logger = logging.getLogger(__name__)

Record = dict[str, Any]

# Pickles

_METHODS = ("truthrl", "faithrl", "rubric", "sopo")
# A module that pickles name, and the modules that now hold its classes.
_MOVED = {
    **{f"trainers.{method}_config": [f"methods.{method}.config"] for method in _METHODS},
    **{f"rewards.{method}": [f"methods.{method}.reward"] for method in _METHODS},
    "trainers": [],
    "trainers.warm_start": ["training.warm_start"],
    "rewards.rubric_settings": ["methods.rubric.settings"],
    "rollouts": [],
    "rollouts.greedy": ["generation.greedy"],
    "judges.assessor": ["methods.rubric.grading"],
    "judges.chains": ["methods.faithrl.grading"],
    "judges.embedder": ["methods.faithrl.reward"],
    "judges.grader": ["judges.grading"],
    "judges.nli": ["judges.local_model"],
    "judges.verifiers.llm": ["judges.llm"],
    "judges.verifiers.ledger": ["methods.faithrl.ledger"],
    "judges.verifiers.combined": ["judges.verifiers.grounding"],
    "judges.grounding.verifier": ["judges.verifiers.grounding"],
    "judges.verifiers.deberta": ["judges.local_model"],
    "judges.verifiers.small_talk": ["judges.local_model"],
    "scores": ["core.scores"],
    "answerer": ["evaluation.answerer"],
    "data.prompts": ["data.wording", "generation.prompt_settings", "generation.prompt_builder"],
}
_RENAMED = {
    "Grader": "AnswerGrader",
    "ChainGrader": "ReasoningGrader",
    "Assessor": "LongAnswerGrader",
    "DebertaNLI": "NLIModel",
    "SmallTalk": "PairModel",
    "CombinedVerifier": "GroundingVerifier",
    "_Model": "GroundingModel",
}
# By class, the attributes that some pickles lack.
_ADDED: dict[str, Record] = {
    "RubricSignals": {"abstention_text": None},
    "Answerer": {"_lacks_prompt": False, "_is_short": True, "_replays": False},
    "Policy": {"toolbox": ()},
    "PromptBuilder": {"shows_calls": False},
}


class _OldPaths(MetaPathFinder, Loader):
    def find_spec(self, name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        package, _, old = name.partition(".")
        return ModuleSpec(name, self, is_package=True) if package == __package__ and old in _MOVED else None

    def exec_module(self, module: ModuleType) -> None:
        for new in _MOVED[module.__name__.partition(".")[2]]:
            names = vars(import_module(f".{new}", __package__))
            vars(module).update({name: value for name, value in names.items() if not name.startswith("__")})
            vars(module).update({old: names[new] for old, new in _RENAMED.items() if new in names})


sys.meta_path.append(_OldPaths())


def restore(instance: Any, state: Record) -> None:
    """The `__setstate__` of each class whose attributes have changed."""
    if "small_talk" in state:  # a `CombinedVerifier`, on the same base model
        state = vars(type(instance)(state["model"].name, state["model"].device))
    if "ledger" in state:  # which held a `ReasoningGrader`'s verifier
        ledger = state.pop("ledger")
        state["verifier"] = ledger and ledger.verifier
    if "ranker" in state:  # a `ReplyReward` from before it had key points
        del state["ranker"]
        state["signals"].wanted.add("key_points")
    if "_refused_fields" in state and "extra_body" not in state:  # an `LLMClient` from before it was a `Server`
        body = state["settings"]
        state["extra_body"] = {name: body[name] for name in state.pop("_own_fields", ())}
        state["max_tokens"] = state.pop("_budget", body["max_completion_tokens"] or 1024)
        state["temperature"] = body["temperature"]
    vars(instance).update(_ADDED.get(type(instance).__name__, {}) | state)


# Rows, as `build-rubrics` and `compare` wrote them

_FLATTENED = ("logged_sources", "logged_details", "logged_turns", "logged_reply")


def flattened_record(row: Mapping[str, Any]) -> str | None:
    """As much of such a row's `Conversation` as a reward reads, for a stock trainer that is given the row."""
    if row.get("logged_sources") is None:
        return None
    fields = {
        "messages": row.get("logged_turns") or [{"role": "user", "content": row["question"]}],
        "turn_sources": [(text, "context", 0, "the log") for text in row["logged_sources"]],
        "details": [(row.get("logged_details") or "", "user", 0, "the log")],
    }
    return json.dumps(fields)


def unflattened(row: Record) -> Record:
    """A conversation that was spread over columns, as a log's row again."""
    if "logged_sources" not in row:
        return row
    logged = {name: value for name, value in row.items() if name not in (*_FLATTENED, "prompt")}
    if row.get("logged_reply") is not None:
        return logged | {"response": row["logged_reply"]}
    if row["logged_sources"] is None:  # a question in plain columns
        return logged
    del logged["question"]
    if not (turns := row.get("logged_turns")):
        return logged | {"messages": row["prompt"]}
    # The prompt's first message was given the passages and the documents.
    prompt = row["prompt"]
    messages = [turns[0], *prompt[1:]] if turns[0]["role"] == "system" else prompt[len(prompt) - len(turns) :]
    added = prompt[0]["content"].removeprefix(turns[0]["content"])
    documents = [text for text in row["logged_sources"] if text in added and text != turns[0]["content"]]
    messages[0] = messages[0] | {"retrieval_context": documents}
    return logged | {"messages": messages, "tools": prompt[0].get("offered_tools")}


# Recipes

RETIRED_SETTINGS = ("reply_opening",)


def recipe_without(values: Record, unused: Collection[str]) -> Record:
    """A command once took settings that it never read, or that are gone."""
    unused = (*unused, *RETIRED_SETTINGS)
    if ignored := [name for name in values if name in unused]:
        logger.warning(f"This command does not use {', '.join(ignored)}, so the recipe can do without.")
    return {name: value for name, value in values.items() if name not in unused}


# Checkpoints

FILLED_IN_BEFORE = ("reward_preset", "flagged_replies")  # settings that were stored with a value where none was given


def was_shown_calls(record: Mapping[str, Any] | None) -> bool:
    """A model was once trained without any calls and definitions that its chat template drops, and is asked so."""
    return record is None or record.get("shows_calls", False)


def base_revision_of(adapter: Path, base: str) -> str | None:
    """An adapter once named no revision of its base, but its run's checkpoints did."""
    for path in (*adapter.glob("run_settings.json"), *adapter.glob("checkpoint-*/run_settings.json")):
        saved = json.loads(path.read_bytes())
        if saved["model"]["name"] == base:
            return (saved["settings"].get("model_init_kwargs") or {}).get("revision")
    return None


def flagged_replies_of(checkpoint: Path) -> str | None:
    """A warm start goes on with the replies that it began with, which were once all kept by default."""
    path = checkpoint / "run_settings.json"
    settings = json.loads(path.read_bytes())["settings"] if path.exists() else {}
    return settings.get("flagged_replies", "keep")


def copy_weight_of(checkpoint: Path) -> float | None:
    """Pasting was once free by default. `None` is today's default."""
    path = checkpoint / "run_settings.json"
    return json.loads(path.read_bytes())["settings"].get("copy_weight") if path.exists() else 0.0


def _released_reading() -> ExitStack:
    """A `split` column was ignored, and a printed blank or a refusal was a gold answer like any other."""
    stack = ExitStack()
    stack.enter_context(patch(f"{__package__}.data.loading.in_marked_split", lambda rows, *_: rows))
    stack.enter_context(patch(f"{__package__}.data.canonical.without_blanks", list))
    stack.enter_context(patch(f"{__package__}.data.gold._is_refusal", lambda answer: False))
    return stack


def reading_of(data: Any) -> AbstractContextManager[Any]:
    """For building a trainer on the rows of what `as_trained_on` gave, since a trainer reads its rows again."""
    return getattr(data, "reading", nullcontext)()


def as_trained_on(data: Any, schema: Any, record: Mapping[str, Any] | None) -> Any:
    """The `DataArguments`, choosing rows as they once did, if that gives the rows in a model's `record`.

    Rows with nothing to train on were left out first, and chats were not kept together.
    """
    from .data.canonical import canonical_rows  # which import this module
    from .data.conversation import CONVERSATION, Conversation
    from .data.selection import fingerprint
    from .data.splits import hold_out

    class Released(type(data)):  # type: ignore[misc]
        reading = staticmethod(_released_reading)

        def all_rows(self, schema: Any, from_test_split: bool = False) -> Any:
            with nullcontext() if from_test_split else self.reading():
                return super().all_rows(schema, from_test_split)

        def test_rows(self, schema: Any) -> Any:
            rows = super().test_rows(schema)
            return canonical_rows(rows, schema) if "answers" in schema.required else rows

        def divided(self, rows: Any, schema: Any, held_out: bool) -> Any:
            if CONVERSATION not in rows.column_names:
                return super().divided(rows, schema, held_out)
            needs_reply = "completion" in schema.columns
            kept = [
                number
                for number, row in enumerate(rows)
                if not (Conversation.of(row).ends_in_call or (needs_reply and row.get("completion") == ""))
            ]
            rows = rows.select(kept)
            if self.holdout_fraction is None:
                return rows
            return hold_out(rows, self.holdout_fraction, self.holdout_by, keeps_chats=False)[held_out]

    if not (record and record.get("training_data")):
        return data
    released = Released(**vars(data))
    with suppress(ValueError):
        if fingerprint(released.train_rows(schema)) == record["training_data"]["fingerprint"]:
            return released
    return data


def lacks_folds(calibration: Mapping[str, Any], rows: Any) -> bool:
    """Whether a threshold was chosen on just these rows, and stored before thresholds had folds."""
    from .data.selection import fingerprint  # which imports this module

    return "folds" not in calibration and calibration.get("data_fingerprint") == fingerprint(rows)


def has_first_arms(folder: Path | None) -> bool:
    """Whether it holds a comparison of replies from before `sft`, which tested rows with no logged reply too."""
    with suppress(OSError, ValueError, KeyError, TypeError):  # the comparison itself says what is wrong with the file
        if folder:
            return "reply_opening" in json.loads((folder / "comparison.json").read_bytes())["settings"]["evaluate"]
    return False


def as_compared_before(args: Any, folder: Path | None) -> Any:
    """A comparison of replies once had fewer arms and no demonstrations of declining, and goes on so."""
    if not has_first_arms(folder):
        return args
    return replace(args, arms=args.arms or "filtered best_of_n rft dpo rl pasted reference".split(), declining_share=0)


def released_splits(folder: Path, splits: Record, read: Callable[[Path], Any]) -> Record:
    """A comparison of replies goes on with the splits that it began with, which were once made in another way."""
    files = {name: next(folder.glob(f"work/data/*/{name}.jsonl"), None) for name in splits}
    if not (all(files.values()) and b'"logged_sources": ' in Path(str(files["test"])).read_bytes()):
        return splits
    return {name: read(path) for name, path in files.items() if path}


# Progress files, which are named by a hash of their job


def released_policy(identity: Sequence[Any], weights: str | None) -> object:
    """It named the weights of the whole model, and not of each part."""
    return (identity[0], weights, *identity[2:])


def journalled_answer(entry: Any, calls_tools: bool) -> Record:
    """The fields of an `Answer`. An entry was once the bare output, or that and its tools' results."""
    if isinstance(entry, dict):
        return entry
    return {"output": entry[0], "tool_results": entry[1]} if calls_tools else {"output": entry}


def released_detections(job: Sequence[Any], flags: Mapping[str, Any]) -> object:
    """It named the flags that say which rows to read too, and not the verifier's code."""
    weights, verifier, agreement, _, _, checked = job
    newer = ("turns", "sources", "labels", "answer_max_tokens")
    blank = ("per_device_eval_batch_size", "overwrite_output_dir", "jsonl", "verifier_threshold")
    named = {name: value for name, value in flags.items() if name not in newer} | dict.fromkeys(blank)
    return weights, verifier, agreement, named, checked
