"""`build-rubrics`: have several served models propose each question's key points."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path
from typing import Any

from ...core.errors import InputError
from ...core.folders import earlier_outputs, locks_output_dir
from ...core.settings import REQUIRED, OverwriteSettings, setting
from ...data.arguments import DataArguments
from ...data.records import Record
from ...evaluation.jobs import judging_batches
from ...evaluation.results import FAILURES, BuiltRows, failure_record
from ...judges import LLMClient
from ...judges.key_points.protocol import Asked
from ...judges.key_points.served import LLMKeyPointJudge, points_request
from ...judges.protocols import Failure
from ...judges.settings import GeneratorSettings
from ...text.evidence import word_units
from ...text.normalize import FUNCTION_WORDS, stem
from ...text.refusals import spell_out
from .data import DATA, FORMAT_VERSION
from .key_points import asked_in

_LEAST_SHARED = 0.75
_QUALIFIERS = frozenset(
    map(
        stem,
        "not no never without rarely seldom hardly except unless only less least more most few always may".split(),
    )
)
_OUTPUT = "rubrics.jsonl"


@dataclass(kw_only=True)
class RubricArguments(GeneratorSettings, OverwriteSettings):
    output_dir: str = setting(REQUIRED, f"Where {_OUTPUT} goes. An interrupted run resumes from there.")
    generator_base_url: list[str] = setting(REQUIRED, "An OpenAI-compatible server, or one for each model.")
    generator_model: list[str] | None = setting(None, "The models' names. The default is each server's only one.")
    generator_api_key_env: list[str] | None = setting(
        None, "For each server, the environment variable that holds its key, or 'none'."
    )

    def clients(self) -> list[LLMClient]:
        urls, models, keys = (
            [value] if isinstance(value, str) else value or []
            for value in (self.generator_base_url, self.generator_model, self.generator_api_key_env)
        )
        # One key for several servers would be sent to a server that it does not belong to.
        if keys and len(keys) != len(urls):
            raise InputError("Give one --generator_api_key_env for each server, with 'none' for no key.")
        servers = list(zip(urls, keys or ["none"] * len(urls), strict=True))
        if models and len(servers) == 1:
            servers *= len(models)
        if models and len(models) != len(servers):
            raise InputError("Give one --generator_base_url, or one for each --generator_model.")
        cache = Path(self.output_dir, ".proposals")
        return [
            self.build_generator(cache, base_url=url, model=model, api_key_env=None if key == "none" else key)
            for (url, key), model in zip_longest(servers, models)
        ]


@locks_output_dir
def build_rubrics(args: RubricArguments, data: DataArguments) -> BuiltRows:
    earlier_outputs(Path(args.output_dir), (_OUTPUT, FAILURES), args.overwrite_output_dir)
    clients = args.clients()
    rows = data.named_rows(DATA.schema)
    generators: dict[str, LLMKeyPointJudge] = {}
    for number, client in enumerate(clients, start=1):
        client.check(points_request(Asked("", (), "How long is a week?")))
        name = f"{client.model} ({number})" if client.model in generators else str(client.model)
        generators[name] = LLMKeyPointJudge(client)
    return BuiltRows(Path(args.output_dir, _OUTPUT), *propose_rubrics(list(rows), generators)).save()


def propose_rubrics(
    rows: Sequence[Record], generators: Mapping[str, LLMKeyPointJudge]
) -> tuple[list[Record], list[Record]]:
    """The rows with rubrics, and the failures. A row needs every generator, so that no union is silently partial."""
    built: list[Record] = []
    failures: list[Record] = []
    for part in judging_batches(len(rows), 64, "Proposing"):
        with ThreadPoolExecutor(len(generators)) as threads:
            asked = list(map(asked_in, rows[part]))
            futures = [threads.submit(generator.find_key_points, asked) for generator in generators.values()]
            replies = [future.result() for future in futures]
        for number, (row, *row_replies) in enumerate(zip(rows[part], *replies, strict=True), start=part.start + 1):
            proposals = dict(zip(generators, row_replies, strict=True))
            causes = [f"{name}: {reply.cause}" for name, reply in proposals.items() if isinstance(reply, Failure)]
            if row.get("rubric") == []:  # the user has marked it as a question to decline
                built.append({**row, "format_version": FORMAT_VERSION})
            elif causes:
                failures.append(failure_record(number, row, "; ".join(causes)))
            else:
                built.append({**row, "rubric": merge_points(proposals), "format_version": FORMAT_VERSION})
    return built, failures


def merge_points(proposals: Mapping[str, Any]) -> list[dict[str, Any]]:
    """A point keeps its first wording, and is required if any generator says so."""
    points: list[dict[str, Any]] = []
    for generator, rubric in proposals.items():
        for proposed in rubric:
            point = next((point for point in points if _same_point(point["text"], proposed["text"])), None)
            if point is None:
                point = {**proposed, "proposed_by": []}
                points.append(point)
            point["required"] |= proposed["required"]
            if generator not in point["proposed_by"]:
                point["proposed_by"].append(generator)
    return points


def _same_point(first: str, second: str) -> bool:
    """Whether one's stems are a subsequence of the other's, with few extra words and no extra qualifier or number."""
    fewer, more = sorted((_stems(first), _stems(second)), key=len)
    rest = iter(more)
    changes_meaning = any(word in _QUALIFIERS or word[0].isdigit() for word in set(more) - set(fewer))
    return all(word in rest for word in fewer) and len(fewer) >= _LEAST_SHARED * len(more) and not changes_meaning


def _stems(text: str) -> list[str]:
    return [stem(word) for word in word_units(spell_out(text)) if word not in FUNCTION_WORDS or word in _QUALIFIERS]
