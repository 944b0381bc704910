"""The flags and the steps of `detect`."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

from ...core.calling import code_fingerprint
from ...core.errors import InputError
from ...core.folders import DETECTIONS, METRICS_FILE, earlier_outputs, locks_output_dir
from ...core.registry import DEFAULT_METHOD, method_spec
from ...core.settings import OverwriteSettings, check_choice, setting
from ...data.arguments import column_names
from ...data.conversation import SOURCE_KINDS, Conversation
from ...data.left_out import left_out_lines
from ...data.loading import is_read_as_data
from ...data.selection import sampled_numbers
from ...data.wording import PromptStyle
from ...evaluation.answerer import Answerer
from ...evaluation.groups import GROUP, group_of
from ...evaluation.jobs import Journal, Ranks, work_through
from ...evaluation.results import CUT_OFF, REPORT_FILE, Results
from ...generation.greedy import GreedySettings
from ...generation.models import pick_device, weights_fingerprint
from ...generation.saved_prompts import read_record
from ...judges import Failure, GroundingVerifier, LLMClient
from ...judges.detector import DetectorSettings, SpanDetector
from ...judges.protocols import NOT_ENGLISH, Verifier, describe
from ...judges.server.client import GREEDY_DECODING, is_served
from ...judges.server.settings import server_setting
from ...judges.settings import VerifierSettings
from ...methods.sopo.reward import QuoteSettings
from ...migrations import released_detections
from ..flags import parse
from .anew import answered_anew, count_rows_trained_on
from .findings import find, record_of, why_unchecked
from .folder import write_run
from .labels import NO_LABELS, Labels, in_column, in_file, label_column
from .logs import EARLY_TURN, LoggedReply, contexts_of, logged_replies, read_replies
from .measurement import cut_off_metrics, metrics_of

_WORDING = ("system_prompt", "prompt_template", "chat_template_kwargs")  # which a push may withhold
_BATCH = 128  # small enough for a server's deadline
# Flags left out of a progress file's key: they only select the rows, which the key holds, or use the findings.
_NO_PART_OF_THE_JOB = (
    "dataset_name dataset_config dataset_test_split columns turns sources max_eval_samples answer_with labels "
    "answer_max_tokens per_device_eval_batch_size output_dir overwrite_output_dir jsonl verifier_threshold"
).split()


@dataclass(kw_only=True)
class DetectArguments(QuoteSettings, DetectorSettings, VerifierSettings, OverwriteSettings):
    unused_flags = "judge judge_failure_patience judge_max_failure_share"

    model_name_or_path: str | None = setting(None, "A trained detector, in place of a verifier.")
    detector_base_url: str | None = setting(None, "An OpenAI-compatible server with a trained detector.")
    detector_model: str | None = server_setting("model")
    detector_api_key_env: str | None = server_setting("api_key_env")
    detector_max_tokens: int = server_setting("max_tokens", 4096)
    verifier_threshold: float | None = setting(  # type: ignore[assignment]
        None, "A reply with less support is flagged. The default is 0.5, or fitted to any labels.", above=0, at_most=1
    )
    context: str | None = setting(None, "The text that should support the response.")
    response: str | None = setting(None, "The text to check.")
    question: str = setting("", "What the response answers.")
    dataset_name: str | None = setting(None, "A log: rows with `messages`, or with `context` and `response`.")
    dataset_config: str | None = setting(None, "The Hub data set's configuration.")
    dataset_test_split: str | None = setting(None, "The split to read.")
    columns: list[str] | None = setting(None, "Your own column names: response=Antwort")
    turns: str = setting("last", "Check the assistant's last turn, or all its turns.", choices=("last", "all"))
    sources: list[str] | None = setting(
        None, "What counts as evidence: tool context system user. The default is the first three, and a pasted text."
    )
    max_eval_samples: int | None = setting(None, "Check a fixed random subset.", at_least=1)
    answer_with: str | None = setting(
        None, "A model or a server that replies to each row anew, to be checked instead."
    )
    answer_max_tokens: int | None = setting(
        None, "The most tokens in a reply from `answer_with`. The default is 512.", at_least=1
    )
    labels: str | None = setting(
        None, "A file of row ids and `hallucinated`, as the report saves it, or the log's column of labels."
    )
    jsonl: bool = setting(False, "Print JSON Lines, not highlighted text.")
    output_dir: str | None = setting(None, f"Where {DETECTIONS}, {METRICS_FILE} and {REPORT_FILE} go.")

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check_greedy_settings(self.model_name_or_path)
        if sum(name is not None for name in (self.model_name_or_path, self.detector_base_url, self.verifier)) > 1:
            raise InputError("Give at most one of --verifier, --model_name_or_path and --detector_base_url.")
        self.sources = self.sources.split() if isinstance(self.sources, str) else self.sources
        for kind in self.sources or ():
            check_choice("sources", kind, SOURCE_KINDS)
        if self.judge_base_url is not None and self.verifier is None:
            raise InputError("To have the server at --judge_base_url check the replies, add --verifier llm.")

    @property
    def has_detector(self) -> bool:
        return self.model_name_or_path is not None or self.detector_base_url is not None

    @property
    def style(self) -> PromptStyle:  # type: ignore[override]
        """The prompt flags are the detector's, or else those of the model that answers."""
        is_answerers = self.answer_with is not None and not self.has_detector
        return method_spec(DEFAULT_METHOD).data_format.prompt if is_answerers else DetectorSettings.style

    def answerer(self, model: str) -> Answerer:
        record = None if "://" in model else read_record(model)
        withheld = (record or {}).get("withheld", ())
        if withheld and self.has_detector:
            raise InputError(
                f"{model} was pushed without its `{withheld[0]}`, and here that flag is the detector's. Name the "
                "detector with --verifier, or push the model with --hub_include_prompt."
            )
        wording = {} if self.has_detector else {name: getattr(self, name) for name in _WORDING}
        for name in ("system_prompt", "prompt_template"):
            if wording.get(name) is not None and name not in withheld:
                raise InputError(f"{model} gets the log's messages or its own saved prompt, so leave out --{name}.")
        return Answerer(model, use_cpu=self.use_cpu, max_completion_length=self.answer_max_tokens, **wording)

    def replies(self, given: Iterable[Mapping[str, Any]] | None) -> list[LoggedReply]:
        has_rows = bool(self.dataset_name) or given is not None
        has_texts = [self.context is not None, self.response is not None]
        if (has_rows and any(has_texts)) or not (has_rows or all(has_texts)):
            raise InputError("Give either --context and --response, or --dataset_name.")
        if not has_rows:
            row = {"row": 1, "response": self.response, "question": self.question}
            return [LoggedReply(Conversation.of(row | {"context": self.context}), row)]
        source = str(self.dataset_name) if given is None else given
        if self.labels and self.dataset_name and is_read_as_data(Path(self.labels), Path(self.dataset_name)):
            raise InputError(f"{self.labels} lies in the folder of logs, and would be read as one. Move it out.")
        columns = column_names(self.columns)
        column = label_column(self.labels, columns)
        rows = read_replies(source, self.dataset_test_split, self.dataset_config, columns, [column] if column else [])
        if column and (self.turns == "all" or self.answer_with):
            flag = "--answer_with" if self.answer_with else "--turns all"
            raise InputError(f"A column labels only each row's last logged reply. With {flag}, --labels takes a file.")
        are_prompts = self.answer_with is not None and not any(rows["response"])
        every = list(logged_replies(rows, self.turns == "all", self.sources, are_prompts))
        replies = [every[number] for number in sampled_numbers(len(every), self.max_eval_samples)]
        last_of_row = {reply.row["row"]: reply for reply in replies}  # a row's turns stay together
        groups = {n: group_of(last.row, last.conversation) or f"/row {n}" for n, last in last_of_row.items()}
        return [replace(reply, row=reply.row | {GROUP: groups[reply.row["row"]]}) for reply in replies]

    def labels_of(self, replies: Sequence[LoggedReply]) -> Labels:
        if self.labels is None or self.labels == NO_LABELS:
            return Labels([None] * len(replies))
        if column := label_column(self.labels, column_names(self.columns)):
            return in_column([reply.row for reply in replies], column, self.labels)
        return in_file(Path(self.labels).expanduser(), replies, self.max_eval_samples is not None)

    def checker(self, device: Any, given: Verifier | None) -> Any:
        if not self.has_detector:
            return self.build_verifier(device or pick_device(self.use_cpu), given)
        if given is not None:
            raise InputError("Give a `verifier` or a trained detector, not both.")
        model = self.model_name_or_path or LLMClient.from_settings(
            self, "detector", cache=False, wait=self.judge_wait, extra_body=GREEDY_DECODING
        )
        settings = self.values_of(GreedySettings)
        return SpanDetector(model, device=device, fuzzy_threshold=self.fuzzy_threshold, **settings)


@dataclass(frozen=True)
class Detections(Results):
    samples: list[dict[str, Any]]
    files: Sequence[Path] = ()  # those that were written

    @property
    def rows(self) -> list[dict[str, Any]]:
        """As in detections.jsonl."""
        return self.samples


def detect(
    rows_or_path: str | PathLike[str] | Iterable[Mapping[str, Any]] | None = None,
    verifier: Verifier | str | PathLike[str] | None = None,
    **flags: Any,
) -> Detections:
    """Check each reply in a log against the sources that the assistant was given.

    ```python
    found = truthful_trl.detect("logs.jsonl")
    found.metrics["flagged_rate"], found.rows[0]["spans"]
    ```

    Args:
        rows_or_path: A file, a folder or a Hub id; or rows, such as a list of dicts or a `Dataset`.
        verifier: Any `Verifier`, or a name that `--verifier` takes.
        **flags: Those of `truthful-trl detect`. Nothing is written unless `output_dir` is among them.

    Returns:
        The metrics and a record for each row. A reply with no verdict is in no rate, and counts as `unjudged`.
    """
    is_named = isinstance(rows_or_path, str | PathLike)
    is_given = callable(verifier)
    named = {"dataset_name": rows_or_path if is_named else None, "verifier": None if is_given else verifier}
    (args,) = parse("detect", (DetectArguments,), [], **flags | {name: v for name, v in named.items() if v})
    return check_replies(args, None if is_named else rows_or_path, verifier if is_given else None)[0]


@locks_output_dir
def check_replies(args: DetectArguments, given: Any = None, verifier: Any = None) -> tuple[Detections, bool]:
    """The detections, and whether this is the rank that writes them."""
    folder = None if args.output_dir is None else Path(args.output_dir)
    if folder is not None:
        earlier_outputs(folder, [DETECTIONS], args.overwrite_output_dir)
    ranks = Ranks(args.use_cpu)
    replies = args.replies(given)
    checker = args.checker(ranks.device, verifier)
    trained_on = 0
    if args.answer_with is not None:
        answerer = args.answerer(args.answer_with)
        trained_on = count_rows_trained_on(replies, answerer, ranks)
        # A server may have other weights by now, but labels are of the replies that were kept.
        starts_over = bool(args.overwrite_output_dir and answerer.settings.policy_base_url and args.labels is None)
        replies = answered_anew(replies, answerer, ranks, folder, starts_over)
    labels = args.labels_of(replies)
    findings, journal = _findings(args, checker, replies, ranks, folder)
    is_first = ranks.release()
    metrics = metrics_of(checker, replies, findings, labels, args.verifier_threshold)
    if args.sources is not None:
        metrics["sources"] = sorted(set(args.sources))
    metrics |= {"dataset_name": args.dataset_name, "answered_by": args.answer_with}
    if trained_on:
        metrics["trained_on"] = trained_on
    records = [record_of(*pair, metrics["threshold"]) for pair in zip(replies, findings, strict=True)]
    if args.answer_with is not None and any(reply.row.get(CUT_OFF) for reply in replies):
        for record, reply in zip(records, replies, strict=True):
            record[CUT_OFF] = bool(reply.row.get(CUT_OFF))
        metrics |= cut_off_metrics(records)
    found = Detections(metrics, records)
    if folder is None or journal is None or not is_first:
        return found, is_first
    files = write_run(folder, found, replies, labels)
    # Any answers and the default verifier's findings stay, so that labels cost no second pass. Others could go stale.
    if not (isinstance(checker, GroundingVerifier) or any(isinstance(finding, Failure) for finding in findings)):
        journal.remove()
    return replace(found, files=files), True


def _findings(
    args: DetectArguments, checker: Any, replies: Sequence[LoggedReply], ranks: Ranks, folder: Path | None
) -> tuple[list[Any], Journal | None]:
    """Each reply's finding, or the reason why it was not checked; and where the findings are kept meanwhile."""
    findings: list[Any] = [why_unchecked(reply, checker) for reply in replies]
    # Stored progress files number these two kinds too.
    listed = [index for index, reason in enumerate(findings) if reason in (None, EARLY_TURN, NOT_ENGLISH)]
    wanted = [number for number, index in enumerate(listed) if findings[index] is None]
    if not wanted:
        raise InputError(" ".join(["No row can be checked.", *left_out_lines(Counter(findings))]))
    journal = None if folder is None else _journal(args, checker, replies, listed, folder)

    def check(numbers: list[int]) -> list[Any]:
        return find(checker, [replies[listed[number]] for number in numbers])

    size = _BATCH if is_served(checker) or args.use_vllm else args.per_device_eval_batch_size
    for number, finding in zip(wanted, work_through(wanted, check, size, ranks, journal, "Detecting"), strict=True):
        findings[listed[number]] = finding
    return findings, journal


def _journal(
    args: DetectArguments, checker: Any, replies: Sequence[LoggedReply], listed: Sequence[int], folder: Path
) -> Journal:
    weights = weights_fingerprint(args.model_name_or_path or args.verifier)
    rows = [reply.row for reply in replies]
    contexts = contexts_of(replies)
    checked: list[Any] = [
        {"context": contexts[index], "question": rows[index].get("question"), "response": rows[index]["response"]}
        for index in listed
    ]
    checked += filter(None, (replies[index].conversation.earlier_details for index in listed))
    agreement = getattr(checker, "agreement", None)  # which changes whenever the default verifier does
    flags = {name: value for name, value in vars(args).items() if name not in _NO_PART_OF_THE_JOB}
    code = code_fingerprint(checker)
    job = (weights, describe(checker), agreement, code, flags, checked)
    journal = Journal(folder, job)
    journal.take_over(released_detections(job, vars(args)))
    if code and args.overwrite_output_dir:  # what a user's code imports or reads may have changed too
        journal.remove()
    return journal
