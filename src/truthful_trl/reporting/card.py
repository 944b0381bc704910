"""Our sections of a model card. They take the place of TRL's general quick start, above its citations."""

import html
import json
import logging
import os
import pprint
import re
import textwrap
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from huggingface_hub import ModelCard

from ..core.errors import InputError
from ..core.folders import METRICS_FILE
from ..core.registry import method_spec
from ..evaluation.calibration import METRICS
from ..evaluation.figures import cautions, shown_rate, with_unit
from ..evaluation.results import write_text
from ..generation.models import weights_fingerprint
from ..generation.prompt_settings import PromptSettings
from ..generation.saved_prompts import WORDING
from ..text.terminal import escape_terminal
from .runs import read_evaluation, result_folders, without_address

logger = logging.getLogger(__name__)

CARD_FILE = "README.md"
_SIGNATURE = "It was trained with truthful_trl"
_TO_NEXT_HEADING = r"\n(?:^(`{3,}).*?^\1$|.)*?(?=^#{1,6} |\Z)"  # outside a block of code
_QUICK_START, _JUDGES, _RESULTS = (
    re.compile(f"^## {title}{_TO_NEXT_HEADING}", re.DOTALL | re.MULTILINE)
    for title in ("Quick start", "What judged its training", "Measured results")
)
_OUR_CODE = re.compile(r"^````python\nfrom (?:transformers|truthful_trl) import .*?^````$", re.DOTALL | re.MULTILINE)
_PLACEHOLDER = re.compile(r"(?<!{){(\w+)")
_DETECTOR = """\
from truthful_trl import SpanDetector

print(SpanDetector({name!r}).detect("{context}", "{response}").spans)"""
_ANSWERER = """\
from truthful_trl import Answerer

reply = Answerer({name!r}).answer("{question}", context="{context}"{columns})
print(reply.text, reply.abstained, reply.confidence)"""
_USAGE = """\
from transformers import {auto}, AutoTokenizer{imports}

name = {name!r}
tokenizer = AutoTokenizer.from_pretrained(name)
model = {loaded}

{prompt}
output = model.generate(**inputs, max_new_tokens={budget}, do_sample=False{stops})
print(tokenizer.decode(output[0, inputs["input_ids"].shape[1] :], skip_special_tokens=True))"""
_FILLED_IN = """messages = [{"role": role, "content": text.format(**row)} for role, text in template.items()]\n"""
_OWN_MESSAGES = """\
messages = [
    {{"role": "system", "content": "Your own instructions. {context}"}},
    {{"role": "user", "content": "{question}"}},
]
"""
_AS_CHAT = """\
inputs = tokenizer.apply_chat_template(messages, add_generation_prompt=True, return_tensors="pt"{options})"""
_AS_TEXT = r"""inputs = tokenizer("\n\n".join(template.values()).format(**row) + "\nAnswer:", return_tensors="pt")"""
_ROW = {"context": "Ada lives in Leeds.", "question": "Where does Ada live?", "response": "Ada lives in Paris."}


def published_card(
    model: Path,
    draft: Path,
    record: Mapping[str, Any],
    name: str,
    is_adapter: bool,
    calibration: Mapping[str, Any] | None,
) -> ModelCard:
    """From training's `draft`, with any edits outside our sections. Any other README may be somebody's notes."""
    # Our code holds the prompt, and an edit may have put it under another heading.
    text = _OUR_CODE.sub("", _text_of(draft))
    ours = _QUICK_START.search(text)
    if not (ours and _SIGNATURE in ours[0]):
        text = f"---\ntags: []\n---\n# {as_title(name)}"
    results = evaluated_results(model) or results_on_card(model) or training_results(record)
    card = ModelCard(with_our_sections(text, record, name, is_adapter, results, calibration))
    card.data["library_name"] = "peft" if is_adapter else "transformers"
    base = card.data.get("base_model") or record.get("base_model", {}).get("name")
    card.data["base_model"] = None if Path(str(base)).is_dir() else base  # the Hub refuses a path
    if card.data.get("tags"):  # PEFT names the base in one
        card.data["tags"] = [tag for tag in card.data["tags"] if not tag.startswith("base_model:")]
    return card


def with_our_sections(
    card: str,
    record: Mapping[str, Any],
    name: str,
    is_adapter: bool,
    results: list[str],
    calibration: Mapping[str, Any] | None = None,
) -> str:
    """`record` is the model's `truthful_trl.json`, and `results` are tables."""
    judges = [f"- {role.capitalize()}: {_code(judge)}" for role, judge in record.get("judges", {}).items()]
    trained = f" in {record['precision']}, on {record['hardware']}," if "precision" in record else ""
    purpose = record.get("purpose") or method_spec(record["method"]).purpose
    parts = [
        "## Quick start",
        f"{_SIGNATURE}{trained} {purpose}. It can still be wrong, above all on data unlike its training data.",
    ]
    if record.get("is_encoder"):
        parts.append(_python_block(_DETECTOR.format(name=name, **_ROW)))
    else:
        parts += _how_to_prompt(record, name, is_adapter, calibration)
    if judges:
        parts += ["## What judged its training", "\n".join(judges)]
    parts.append(_results_section(results))
    card = card.replace("[None](https://huggingface.co/None)", "a local model")
    sections = "\n\n".join(parts) + "\n\n"
    for section in (_JUDGES, _RESULTS):
        card = section.sub("", card, count=1)
    card, was_replaced = _QUICK_START.subn(lambda _: sections, card, count=1)
    return card if was_replaced else f"{card}\n\n{sections}"


def _how_to_prompt(
    record: Mapping[str, Any], name: str, is_adapter: bool, calibration: Mapping[str, Any] | None
) -> list[str]:
    parts = []
    if tools := ", ".join(map(_code, record.get("tools", ()))):
        parts.append(
            f"It learnt to call {tools}. Give it the same functions as `tools`, which the code below leaves out."
        )
    if method_spec(record["method"]).confidence and not (record.get("own_prompts") or record.get("withheld")):
        parts.append(_python_block(_answerer_usage(record, name)))
    if calibration:
        parts.append(_threshold_note(calibration))
    if record["prompt_settings"]["answer_format"] in method_spec(record["method"]).data_format.prompt.appendices:
        if record.get("withheld"):
            parts.append(_note_on_the_prompt(record))
        parts.append(_python_block(_DETECTOR.format(name=name, **_ROW)))  # since no template can show an appendix
    else:
        parts += [_note_on_the_prompt(record), _python_block(_usage(record, name, is_adapter))]
    if refusal := record["prompt_settings"]["abstention_text"]:
        parts.append(f"It declines with these words:\n\n{textwrap.indent(refusal, '    ')}")
    return parts


def _python_block(code: str) -> str:
    return f"````python\n{code}\n````"


def _note_on_the_prompt(record: Mapping[str, Any]) -> str:
    if withheld := " and ".join(map(_code, record.get("withheld", ()))):
        return f"It was published without its {withheld}, which you must supply. The prompt below is only an example."
    if record.get("own_prompts"):
        return (
            "It was trained on its data's own prompts, so give it yours in the same form, with your own instructions."
        )
    return "With transformers alone, prompt it as it was trained. truthful_trl reads how from `truthful_trl.json`."


def _results_section(results: list[str]) -> str:
    none = "None are stored with the model. `truthful-trl evaluate` adds them here."
    return "\n\n".join(["## Measured results", *(results or [none])])


def add_results(model: Path, evaluation: Path) -> None:
    """Put an evaluation of the model on its card, if that is one of ours. The results in its own folder come first."""
    readme = model / CARD_FILE
    if not os.access(model, os.W_OK):
        return
    card = _text_of(readme)
    folders = dict.fromkeys([model.resolve(), evaluation.resolve()])
    if _RESULTS.search(card) and (tables := [t for folder in folders for t in evaluated_results(model, folder)]):
        section = _results_section([*dict.fromkeys(tables), _weights_mark(model)]) + "\n\n"
        write_text(readme, _RESULTS.sub(lambda _: section, card, count=1))


def results_on_card(model: Path) -> list[str]:
    """What `add_results` wrote from another folder, unless the weights have changed since."""
    if not (found := _RESULTS.search(_text_of(model / CARD_FILE))):
        return []
    _heading, _, body = found[0].partition("\n")
    tables, mark, _ = body.partition(_weights_mark(model))
    return [tables.strip()] if mark else []


def _text_of(card: Path) -> str:
    return card.read_text(encoding="utf-8", errors="replace") if card.is_file() else ""


def _weights_mark(model: Path) -> str:
    return f"<!-- weights {weights_fingerprint(str(model))} -->"


def one_line(text: str) -> str:
    return " ".join(escape_terminal(text).split())


def as_title(text: str) -> str:
    """Markdown shows it as it is."""
    return re.sub(r"[\\`*\[\]#!|~$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", html.escape(one_line(text), quote=False))


def _code(text: str) -> str:
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    pad = " " if len(fence) > 1 else ""
    return f"{fence}{pad}{one_line(text)}{pad}{fence}"


def _answerer_usage(record: Mapping[str, Any], name: str) -> str:
    named = _PLACEHOLDER.findall(record["prompt_settings"]["prompt_template"] or "")
    columns = "".join(f', {key}="..."' for key in dict.fromkeys(named) if key not in ("question", "context"))
    return _ANSWERER.format(name=name, columns=columns, **_ROW)


def _threshold_note(calibration: Mapping[str, Any]) -> str:
    return (
        f"`Answerer` withholds any answer whose confidence is under {calibration['threshold']:.4g}, the threshold in "
        "`calibration.json`. transformers alone applies no threshold."
    )


def _usage(record: Mapping[str, Any], name: str, is_adapter: bool) -> str:
    saved = record["prompt_settings"]
    settings = PromptSettings(**{key: saved[key] for key in WORDING if key != "chat_template_kwargs"})
    settings.method = record["method"]
    request = settings.prompt_template
    settings.prompt_template = None
    *system, user = settings.messages({key: f"{{{key}}}" for key in _ROW}, "{context}")
    template = {"system": system[0]["content"].replace("{", "{{").replace("}", "}}")} if system else {}
    template["user"] = request or user["content"]
    if not record.get("has_system_role", True):
        template = {"user": "\n\n".join(template.values())}
    options = "".join(f", {key}={value!r}" for key, value in (saved["chat_template_kwargs"] or {}).items())
    row = json.dumps({key: _ROW.get(key, "...") for key in _PLACEHOLDER.findall(template["user"])})
    prompt = f"row = {row}\ntemplate = {pprint.pformat(template, width=100, sort_dicts=False)}\n"
    if not record.get("has_chat_template", True):
        prompt += _AS_TEXT
    else:
        is_own = record.get("own_prompts") and record.get("has_system_role", True)
        prompt = (_OWN_MESSAGES.format(**_ROW) if is_own else prompt + _FILLED_IN) + _AS_CHAT.format(options=options)
    auto = "AutoModelForImageTextToText" if record.get("is_multimodal") else "AutoModelForCausalLM"
    loading = {"imports": "", "loaded": f"{auto}.from_pretrained(name)", "stops": ""}
    if is_adapter:  # transformers would take the base's newest weights, and stop only where the base does
        loading["loaded"] += "  # an adapter, so it needs peft"
        loading["stops"] = f", eos_token_id={record['stop_tokens']}"
        if (base := record.get("base_model", {})).get("revision"):
            pinned = f"{auto}.from_pretrained({base['name']!r}, revision={base['revision']!r})"
            loading |= {
                "imports": "\nfrom peft import PeftModel",
                "loaded": f"PeftModel.from_pretrained({pinned}, name)",
            }
    return _USAGE.format(name=name, auto=auto, prompt=prompt, budget=saved["max_completion_length"] or 512, **loading)


def evaluated_results(model: Path, folder: Path | None = None) -> list[str]:
    """A table for each data set on which `evaluate` scored the model, from `folder` or the model's own."""
    tables = []
    weights = weights_fingerprint(str(model))
    folder = folder or model
    for place in result_folders(folder):
        try:
            result = read_evaluation(model.name, place, place != folder)
        except InputError:  # such as those of `detect`
            logger.warning(f"{place / METRICS_FILE} is no readable result of `evaluate`, so no card has it.")
            continue
        metrics = result.metrics
        if metrics.get("weights_fingerprint") != weights:
            logger.warning(f"The results in {result.folder} are not known to be of these weights, and are left out.")
        elif metrics.get("trained_on"):
            logger.warning(f"The results in {result.folder} are on rows that trained the model, so no card has them.")
        else:
            judges = [_code(without_address(metrics[role])) for role in ("judge", "verifier") if metrics.get(role)]
            title = f"On {metrics['n']:,} examples of {_code(result.data_name)}"
            if result.is_off_task:
                title += " (off task)"
            if threshold := metrics.get("confidence_threshold"):
                title += f", with a confidence threshold of {threshold:.4g}"
            if judges:
                title += f", judged by {' and '.join(judges)}"
            title = " ".join([f"{title}, with {metrics['unjudged']:,} unjudged.", *cautions(metrics)])
            tables.append(_table(title, metrics["method"], metrics))
    return tables


def training_results(record: Mapping[str, Any]) -> list[str]:
    if not (metrics := record.get("evaluation")):
        return []
    return [_table(f"On the evaluation data, at step {metrics['step']}:", record["method"], metrics)]


def _table(title: str, method: str, metrics: Mapping[str, Any]) -> str:
    names = [name for name in (*method_spec(method).rates, *METRICS) if metrics.get(name) is not None]
    rows = [f"| {with_unit(name)} | {' | '.join(shown_rate(metrics, name))} |" for name in names]
    return "\n".join([title, "", "| Metric | Value | 95% interval |", "|---|---|---|", *rows])
