"""`build-rubrics`: have several served models propose each question's key points."""

from dataclasses import dataclass, field
from pathlib import Path

from ..builders.rubrics import build_rubrics, check_generator
from ..errors import InputError, json_object
from ..judges import LLMClient
from .data_arguments import DataArguments
from .output import FAILURES, OverwriteArguments, earlier_outputs, save_built_rows
from .parser import parse

_OUTPUT = "rubrics.jsonl"


@dataclass(kw_only=True)
class RubricArguments(OverwriteArguments):
    output_dir: str = field(metadata={"help": f"Where {_OUTPUT} goes. An interrupted run goes on from there."})
    generator_base_url: list[str] = field(metadata={"help": "An OpenAI-compatible server, or one for each model."})
    generator_model: list[str] | None = field(
        default=None, metadata={"help": "The models' names. The default is each server's only one."}
    )
    generator_api_key_env: list[str] | None = field(
        default=None, metadata={"help": "For each server, the environment variable that holds its key, or 'none'."}
    )
    generator_max_tokens: int = field(default=2048, metadata={"help": "A reply's budget, any reasoning included."})
    generator_temperature: float = field(default=0.0, metadata={"help": "Left out if a server refuses it."})
    generator_extra_body: dict | str | None = field(default=None, metadata={"help": "JSON added to each request."})
    generator_concurrency: int = field(default=32, metadata={"help": "The most requests in flight, for a server."})
    generator_timeout: float = field(default=120.0, metadata={"help": "Seconds for one attempt at one request."})

    def clients(self) -> list[LLMClient]:
        urls, models, keys = (
            [value] if isinstance(value, str) else value or []
            for value in (self.generator_base_url, self.generator_model, self.generator_api_key_env)
        )
        # One key for several servers would be sent to a server that it does not belong to.
        if keys and len(keys) != len(urls):
            raise InputError("Give one --generator_api_key_env for each server, with 'none' for no key.")
        servers = list(zip(urls, keys or ["none"] * len(urls), strict=True))
        servers *= len(models) if models and len(servers) == 1 else 1
        if models and len(models) != len(servers):
            raise InputError("Give one --generator_base_url, or one for each --generator_model.")
        return [
            LLMClient(
                url,
                models[index] if models else None,
                api_key_env=None if key == "none" else key,
                concurrency=self.generator_concurrency,
                timeout=self.generator_timeout,
                deadline=24 * 3600,  # no other rank is waiting, and each request has its own limit
                max_tokens=self.generator_max_tokens,
                temperature=self.generator_temperature,
                extra_body=json_object("generator_extra_body", self.generator_extra_body),
                cache_dir=Path(self.output_dir, ".proposals"),
                role="generator",
                trusts_cached_check=True,
            )
            for index, (url, key) in enumerate(servers)
        ]


def run(argv: list[str]) -> None:
    data, args = parse("build-rubrics", (DataArguments, RubricArguments), argv)
    earlier_outputs(Path(args.output_dir), (_OUTPUT, FAILURES), args.overwrite_output_dir)
    clients = args.clients()
    rows = data.test_rows("rubric") if data.dataset_test_split else data.train_rows("rubric")
    generators: dict[str, LLMClient] = {}
    for number, client in enumerate(clients, start=1):
        check_generator(client)
        generators[f"{client.model} ({number})" if client.model in generators else str(client.model)] = client
    save_built_rows(Path(args.output_dir, _OUTPUT), *build_rubrics(list(rows), generators))
