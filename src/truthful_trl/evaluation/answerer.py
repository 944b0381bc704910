"""Ask a trained model from Python, as it was trained to be asked."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from os import PathLike, fspath
from typing import Any, overload

from ..core.errors import InputError, JudgeError
from ..data.layouts import as_context
from ..data.wording import ABSTENTION, Prompt, context_text
from ..generation.saved_prompts import read_record
from ..judges import AnswerJudge, ExactJudge, Failure, Outcome
from ..judges.grading import AnswerGrader, Verdict
from .answering import Policy
from .short_answers import NO_CONFIDENCE, ShortAnswerSettings, read_output

logger = logging.getLogger(__name__)

Context = str | Sequence[str] | None


@dataclass(frozen=True)
class Reply:
    text: str  # the answer without any reasoning or stated confidence, or else a refusal
    abstained: bool
    confidence: float | None  # in what the model wrote, from 0 to 1
    completion: str  # all that it wrote, even if the answer was withheld


class Answerer:
    """A model with the prompt that it was trained on, and the threshold that `calibrate` stored with it.

    ```python
    reply = Answerer("runs/truthrl").answer("Who designed the Orla Bridge?")
    reply.text, reply.abstained, reply.confidence
    ```

    Args:
        model: A folder, a Hub id, or the URL of an OpenAI-compatible server.
        base_url: A server that runs `model`, which then gives only the prompt, the tokenizer and the threshold.
        confidence_threshold: An answer with a lower confidence is withheld. It overrides the stored one.
        judge: Tells refusals from answers. The default knows the model's own refusal, and plain English ones.
        **settings: Flags of `evaluate`, such as `dtype`, `use_vllm`, `per_device_eval_batch_size` and `policy_model`.
    """

    def __init__(
        self,
        model: str | PathLike[str],
        *,
        base_url: str | None = None,
        confidence_threshold: float | None = None,
        judge: AnswerJudge | None = None,
        **settings: Any,
    ) -> None:
        is_url = fspath(model).lower().startswith(("http://", "https://"))
        name = None if is_url else fspath(model)
        settings = {"model_name_or_path": name, "policy_base_url": model if is_url else base_url, **settings}
        self.settings = ShortAnswerSettings(confidence_threshold=confidence_threshold, **settings)
        self.settings.check_greedy_settings(name)
        record = read_record(name, self.settings.model_revision) if name else None
        if record and record["method"] != self.settings.method:
            raise InputError(f"{name} was trained with {record['method']}, which gives no short answer to be sure of.")
        if record and record.get("own_prompts") and not settings.keys() & {"system_prompt", "prompt_template"}:
            raise InputError(
                f"{name} was trained on its data's own `prompt` column. Give its wording as `system_prompt` and "
                "`prompt_template`."
            )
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

    def answer_rows(self, rows: Sequence[Mapping[str, Any]]) -> list[Reply]:
        """A reply for each mapping with a `question`, and maybe a `context`."""
        rows = list(map(_checked, rows))
        prompts, size = list(map(self._prompt, rows)), self._policy.batch_size
        outputs = [output for i in range(0, len(rows), size) for output in self._policy(prompts[i : i + size])]
        if any(isinstance(output, Failure) for output in outputs):
            raise self._policy.error(outputs, advice="")
        read = list(map(read_output, outputs))
        verdicts = self._grader([{**row, "answers": ()} for row in rows], [r[1] for r in read]).verdicts
        return [self._reply(text, confidence, v) for (text, _, confidence), v in zip(read, verdicts, strict=True)]

    def _prompt(self, row: Mapping[str, Any]) -> Prompt:
        local = self._policy.local
        return self.settings.messages(row, context_text(row)) if local is None else local.prompts.build(row)[0]

    def _reply(self, completion: str, confidence: float | None, verdict: Verdict) -> Reply:
        if verdict.outcome is Outcome.UNJUDGED:
            raise JudgeError(f"The judge could not tell whether {completion[:80]!r} is a refusal: {verdict.reason}")
        if self.threshold and confidence is None and self.settings.wants_probability:
            raise InputError(NO_CONFIDENCE)
        declines = verdict.outcome is Outcome.ABSTENTION
        if self.threshold and confidence is None and not declines:
            logger.warning("The model stated no confidence, so its answer is withheld. Does the prompt ask for one?")
        if verdict.attempt and (declines or (confidence or 0.0) >= (self.threshold or 0.0)):
            return Reply(verdict.attempt.prediction, declines, confidence, completion)
        return Reply(self.settings.abstention_text or ABSTENTION, True, confidence, completion)


def _checked(row: Mapping[str, Any]) -> dict[str, Any]:
    question, context = row.get("question"), row.get("context")
    if not (isinstance(question, str) and question.strip()):
        raise InputError(f"A question must be text that is not empty; got {question!r}.")
    passages = [context] if isinstance(context, str) else [] if context is None else context
    if not (isinstance(passages, Sequence) and all(isinstance(passage, str) for passage in passages)):
        raise InputError(f"A context must be text or a list of texts; got {str(context)[:80]}.")
    return {
        **row,
        "question": question.strip(),
        "context": as_context(context if isinstance(context, str) else list(passages)),
    }
