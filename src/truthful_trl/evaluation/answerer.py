"""Ask a trained model from Python, as it was trained to be asked."""

import logging
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from os import PathLike, fspath
from typing import Any, overload

from pydantic_core import to_jsonable_python

from ..core.errors import InputError, JudgeError, explained
from ..core.registry import method_spec
from ..data.conversation import Conversation
from ..data.layouts import as_context
from ..data.left_out import Unreadable
from ..data.logs.reader import read_conversation
from ..data.wording import ABSTENTION, Prompt, context_text
from ..generation.prompt_builder import PromptTooLong
from ..generation.saved_prompts import read_record
from ..judges import AnswerJudge, ExactJudge, Failure, Outcome
from ..judges.grading import AnswerGrader, Verdict, with_usual_refusal
from ..migrations import restore
from ..text.reasoning import split_reasoning
from ..text.refusals import is_abstention
from .answering import Answer, Policy
from .short_answers import NO_CONFIDENCE, ShortAnswerSettings, read_output

logger = logging.getLogger(__name__)

Context = str | Sequence[str] | None


@dataclass(frozen=True)
class Reply:
    text: str  # the answer without any reasoning or stated confidence, or else a refusal
    abstained: bool
    confidence: float | None  # in what the model wrote, from 0 to 1
    completion: str  # all that it wrote, even if the answer was withheld
    is_cut_off: bool = False  # whether it reached `max_completion_length` before it had finished


class Answerer:
    """A model with the prompt that it was trained on, and the threshold that `calibrate` stored with it.

    ```python
    reply = Answerer("runs/truthrl").answer("Who designed the Orla Bridge?")
    reply.text, reply.abstained, reply.confidence
    Answerer("runs/assistant").chat([{"role": "user", "content": "Where is my parcel?"}]).text
    ```

    Args:
        model: A folder, a Hub id, or the URL of an OpenAI-compatible server.
        base_url: A server that runs `model`, which then gives only the prompt, the tokenizer and the threshold.
        confidence_threshold: An answer with a lower confidence is withheld. It overrides the stored one.
        judge: Tells refusals from answers. The default knows the model's own refusal, and plain English ones.
        tools: Functions that the model may call. The reply is what it says once it has their results.
        **settings: Flags of `evaluate`, such as `dtype`, `use_vllm`, `per_device_eval_batch_size` and `policy_model`.
    """

    __setstate__ = restore

    def __init__(
        self,
        model: str | PathLike[str],
        *,
        base_url: str | None = None,
        confidence_threshold: float | None = None,
        judge: AnswerJudge | None = None,
        tools: Sequence[Callable] | str | None = None,
        **settings: Any,
    ) -> None:
        is_url = fspath(model).lower().startswith(("http://", "https://"))
        name = None if is_url else fspath(model)
        settings = {
            "tools": tools,
            "model_name_or_path": name,
            "policy_base_url": model if is_url else base_url,
            **settings,
        }
        self.settings = ShortAnswerSettings(confidence_threshold=confidence_threshold, **settings)
        record = read_record(name, self.settings.model_revision) if name else None
        if record and (
            record.get("is_encoder") or method_spec(record["method"]).data_format.prompt.subject != "question"
        ):
            raise InputError(f"{name} is a detector, which gives no answers. Use it with `SpanDetector`.")
        if record:
            self.settings.method = record["method"]
        self.settings.check_greedy_settings(name)
        # Passing a setting that a push to the Hub left out restores the model's prompt, and is no new wording.
        new_wording = {"system_prompt", "prompt_template"}.difference((record or {}).get("withheld", ()))
        has_new_wording = any(settings.get(name) is not None for name in new_wording)
        self._lacks_prompt = bool(record and record.get("own_prompts") and not has_new_wording)
        self._is_short = method_spec(self.settings.method).confidence is not None
        # A model that learned short answers to our prompt would be lost in a conversation.
        self._replays = self._lacks_prompt or not (has_new_wording or (record and self._is_short))
        self.threshold = self.settings.threshold()
        self._policy = Policy(self.settings)
        judge = ExactJudge() if judge is None else judge
        self._grader = AnswerGrader(judge, self.settings.answer_format, False, self.settings.abstention_text)

    @overload
    def answer(self, question: str, context: Context = None, **columns: Any) -> Reply: ...
    @overload
    def answer(self, question: list[str], context: str | Sequence[Context] | None = None) -> list[Reply]: ...
    def answer(self, question: Any, context: Any = None, **columns: Any) -> Reply | list[Reply]:
        """A reply to one question, or a list of replies to a list of questions, which are answered in batches.

        Args:
            context: A passage or a list of them. For several questions: one passage for all, or a context for each.
            **columns: Any others that the model's `prompt_template` names.
        """
        if unused := [name for name in columns if f"{{{name}" not in (self.settings.prompt_template or "{query_time")]:
            raise InputError(f"The model's prompt has no place for `{unused[0]}`. A passage goes in `context`.")
        if isinstance(question, str | Mapping) or not isinstance(question, Iterable):
            return self.answer_rows([{**columns, "question": question, "context": context}])[0]
        questions = list(question)
        contexts = [context] * len(questions) if isinstance(context, str | None) else list(context)
        if len(contexts) != len(questions):
            raise InputError(f"There are {len(questions)} questions and {len(contexts)} contexts.")
        pairs = zip(questions, contexts, strict=True)
        return self.answer_rows([{**columns, "question": asked, "context": shown} for asked, shown in pairs])

    def identity(self) -> object:
        """All that its replies depend on."""
        return self._policy.identity(), self.threshold

    def answer_rows(self, rows: Sequence[Mapping[str, Any]]) -> list[Reply]:
        """A reply for each mapping with a `question`, and maybe a `context`."""
        if self._lacks_prompt and self.settings.prompt_template is None:
            raise InputError(
                f"{self.settings.model_name_or_path} was trained on its data's own prompts. Give it messages with "
                "`chat`, or give its wording as `system_prompt` and `prompt_template`."
            )
        rows = list(map(_checked, rows))
        built = list(map(self._policy.build, rows))
        if cuts := sum(len(shown) < len(context_text(row)) for (_, shown), row in zip(built, rows, strict=True)):
            self._warn_of_cuts(f"{cuts} of {len(rows)} contexts were cut short")
        return self._replies(rows, [prompt for prompt, _ in built], self._is_short)

    def chat(self, messages: Sequence[Any], tools: Sequence[Mapping[str, Any]] | None = None) -> Reply:
        """The assistant's next turn. The model gets these messages and tools' definitions, and no prompt of ours.

        Only a model that was trained to give short answers to our prompt is asked in that way, with the last question
        and the conversation's sources.
        """
        with explained("`messages` and `tools` must be as an API takes them", ValueError):
            given = to_jsonable_python({"messages": messages, "tools": tools})
        try:
            read = read_conversation(given) if isinstance(given["messages"], list) and messages else None
            if read is None or read.reply is not None or not read.question:
                raise InputError(
                    "`messages` must be a list that has a user's turn, and does not end in the assistant's."
                )
            if tools and not read.tools:
                raise InputError("`tools` must be a list of definitions, each with a name and its parameters.")
            shown, prompt = self.fit(read)
        except Unreadable as reason:
            raise InputError(f"The conversation cannot be continued, since {reason}.") from None
        if len(shown.messages) < len(read.messages) or shown.evidence != read.evidence:
            self._warn_of_cuts("The conversation lost its oldest turns or some context")
        return self.reply_to([shown], [prompt])[0]

    def _warn_of_cuts(self, what: str) -> None:
        budget = self._policy.budget
        logger.warning(f"{what} to fit in {budget} tokens. To show the model more, raise `max_prompt_length`.")

    def fit(self, conversation: Conversation) -> tuple[Conversation, Prompt]:
        """As much of it as the model is shown, and the prompt. Raises `Unreadable` if it cannot be shown."""
        if self._takes_messages(conversation):
            return self._policy.fit(conversation)
        try:
            prompt, context = self._policy.build(_as_row(conversation))
        except PromptTooLong:
            raise Unreadable("its question alone is over `max_prompt_length`") from None
        is_cut = context != conversation.evidence
        return replace(conversation, context=context, turn_sources=()) if is_cut else conversation, prompt

    def _takes_messages(self, conversation: Conversation) -> bool:
        return self._lacks_prompt or (self._replays and not conversation.is_flat)

    def reply_to(self, conversations: Sequence[Conversation], prompts: Sequence[Prompt]) -> list[Reply]:
        """A reply to each conversation and prompt that `fit` returned."""
        is_short = bool(self.threshold) if any(map(self._takes_messages, conversations)) else self._is_short
        return self._replies(list(map(_as_row, conversations)), prompts, is_short)

    def _replies(self, rows: Sequence[Mapping[str, Any]], prompts: Sequence[Prompt], is_short: bool) -> list[Reply]:
        size = self._policy.batch_size
        answers = [
            answer for i in range(0, len(rows), size) for answer in self._policy.converse(prompts[i : i + size])
        ]
        outputs = [answer.output for answer in answers]
        if any(isinstance(output, Failure) for output in outputs):
            raise self._policy.error(outputs, advice="")
        if not is_short:
            return list(map(self._whole_reply, answers, rows))
        texts = [text for _, text, _ in map(read_output, outputs)]
        verdicts = self._grader([{**row, "answers": ()} for row in rows], texts).verdicts
        return list(map(self._short_reply, answers, verdicts))

    def _whole_reply(self, answer: Answer, row: Mapping[str, Any]) -> Reply:
        completion, _, _ = read_output(answer.output)
        text = split_reasoning(completion)[1].strip()
        declines = is_abstention(with_usual_refusal(text, self.settings.abstention_text), row["question"])
        return Reply(text, bool(text) and declines, None, completion, answer.is_cut_off)

    def _short_reply(self, answer: Answer, verdict: Verdict) -> Reply:
        completion, _, confidence = read_output(answer.output)
        if verdict.outcome is Outcome.UNJUDGED:
            raise JudgeError(f"The judge could not tell whether {completion[:80]!r} is a refusal: {verdict.reason}")
        if self.threshold and confidence is None and self.settings.wants_probability:
            raise InputError(NO_CONFIDENCE)
        declines = verdict.outcome is Outcome.ABSTENTION
        if self.threshold and confidence is None and not declines:
            logger.warning("The model stated no confidence, so its answer is withheld. Does the prompt ask for one?")
        if verdict.attempt and (declines or (confidence or 0.0) >= (self.threshold or 0.0)):
            return Reply(verdict.attempt.prediction, declines, confidence, completion, answer.is_cut_off)
        return Reply(self.settings.abstention_text or ABSTENTION, True, confidence, completion, answer.is_cut_off)


def _as_row(conversation: Conversation) -> dict[str, str]:
    return {"question": conversation.short_question, "context": conversation.evidence}


def _checked(row: Mapping[str, Any]) -> dict[str, Any]:
    question = row.get("question")
    context = row.get("context")
    if not (isinstance(question, str) and question.strip()):
        raise InputError(f"A question must be text that is not empty; got {question!r}.")
    passages = [] if context is None else context
    if not isinstance(passages, str):
        if not (isinstance(passages, Sequence) and all(isinstance(passage, str) for passage in passages)):
            raise InputError(f"A context must be text or a list of texts; got {str(context)[:80]}.")
        passages = list(passages)
    return {**row, "question": question.strip(), "context": as_context(passages)}
