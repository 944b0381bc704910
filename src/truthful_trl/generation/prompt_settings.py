"""The settings that turn a canonical row into messages."""

import re
import string
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ..core.errors import InputError
from ..core.registry import DEFAULT_METHOD, method_spec
from ..core.settings import Settings, check_choice, check_range, setting
from ..data.wording import ABSTENTION, PromptStyle
from ..text import control_tokens
from ..text.normalize import words


@dataclass(kw_only=True)
class PromptSettings(Settings):
    """How questions are put to the model. Use the same settings to warm start, train and evaluate."""

    method = DEFAULT_METHOD  # not a field: each method's settings name their own

    answer_format: str = setting(
        "auto",
        "'boxed' asks for the answer in \\boxed{} and requires it. 'plain' takes the text after any "
        "reasoning. 'auto' asks as 'plain' does, and takes a boxed answer if there is one. "
        "A detector takes 'auto', 'reasoned' (check each claim first) or 'checklist' (judge each sentence).",
    )
    abstention_text: str | None = setting(
        None, f"The wording of a refusal, for the prompt, the warm start and the judge. The default is {ABSTENTION!r}."
    )
    system_prompt: str | None = setting(
        None, "The instructions. The default is the method's own; '' sends no system message."
    )
    prompt_template: str | None = setting(
        None, "The user message, with {question}, {context} and any other column in braces."
    )
    max_prompt_length: int | None = setting(
        None,
        "A prompt's budget in tokens. A longer one loses the end of its context, and a chat its oldest turns. The "
        "default is what the model's window leaves beside the completion.",
        at_least=1,
    )

    @property
    def style(self) -> PromptStyle:
        return method_spec(self.method).data_format.prompt

    def is_own_method(self, method: str) -> bool:
        """Whether the prompt settings of a model that this method trained apply here."""
        return method == self.method

    def check_prompt_settings(self) -> None:
        style = self.style
        check_choice("answer_format", self.answer_format, style.instructions)
        check_range("max_prompt_length", self.max_prompt_length, at_least=1)
        for name in ("system_prompt", "prompt_template", "abstention_text"):
            if not isinstance(getattr(self, name), str | None):
                raise InputError(f"`{name}` must be text; in YAML, put it in quotes.")
        if self.abstention_text is not None and not words(self.abstention_text):
            raise InputError(f"`abstention_text` must have at least one word; got {self.abstention_text!r}.")
        if self.prompt_template is not None:
            try:
                fields = {name for _, name, _, _ in string.Formatter().parse(self.prompt_template)}
            except ValueError as error:
                raise InputError(f"`prompt_template` is malformed: {error}. Write a literal brace twice.") from error
            if style.subject not in fields or "" in fields:
                raise InputError(
                    f"`prompt_template` must hold {{{style.subject}}}, and any literal brace written twice."
                )

    def _instructions(self) -> str:
        text = self.style.instructions[self.answer_format]
        if self.abstention_text is None or self.style.subject != "question":
            return text
        text = text if ABSTENTION in text else f'{text} If you cannot answer, say "{ABSTENTION}".'
        if self.abstention_text[-1] in ".!?":  # which then ends the instruction's sentence too
            text = text.replace(f'{ABSTENTION}".', f'{ABSTENTION}"')
        return text.replace(ABSTENTION, self.abstention_text)

    def messages(
        self, row: Mapping[str, Any], context: str, control: re.Pattern[str] = control_tokens.USUAL
    ) -> list[dict[str, str]]:
        """`control` finds the model's control tokens, which only the settings may hold, and never the data."""
        style = self.style
        instructions = self.system_prompt
        appendix = style.appendices[self.answer_format](row, context) if self.answer_format in style.appendices else ""
        row, context, appendix = control_tokens.as_text([{**row, "context": None}, context, appendix], control)
        if instructions is None:
            instructions = row.get("system_instruction") or self._instructions()
        if self.prompt_template is None:
            request = style.request(row, context)
        else:
            try:
                request = self.prompt_template.format_map({**row, "context": context})
            except KeyError as error:
                raise InputError(f"`prompt_template` names the column {error}, which the data lacks.") from error
            except (AttributeError, IndexError, TypeError, ValueError) as error:
                raise InputError(f"`prompt_template` does not fit the data: {error}.") from error
        system = [{"role": "system", "content": instructions}] if instructions else []
        return [*system, {"role": "user", "content": request + appendix}]
