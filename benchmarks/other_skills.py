"""Whether a model still calls tools, and still writes lists and Markdown. The requests are model-written.

python benchmarks/other_skills.py MODEL FOLDER

The tools are offered in the system prompt, in the form that SmolLM2 was trained on, since its template takes none.
"""

import argparse
import json
import re
from contextlib import suppress
from pathlib import Path

from truthful_trl.evaluation.results import write_json
from truthful_trl.generation.greedy import GreedyModel, GreedySettings

FILE_NAME = "other_skills.json"

_TOOLS = {
    "get_weather": ("The weather in a city today.", {"city": "string"}),
    "track_order": ("Where an order is.", {"order_id": "string"}),
    "set_timer": ("Start a timer.", {"minutes": "integer"}),
    "convert_currency": ("Convert euros to another currency.", {"euros": "number", "currency_code": "string"}),
}
CALLS = {
    "Is it raining in Lisbon?": ("get_weather", {"city": "Lisbon"}),
    "Do I need a coat in Oslo today?": ("get_weather", {"city": "Oslo"}),
    "How hot is Cairo right now?": ("get_weather", {"city": "Cairo"}),
    "Where is my order A1093?": ("track_order", {"order_id": "A1093"}),
    "Has K77 shipped yet? I ordered it on Monday.": ("track_order", {"order_id": "K77"}),
    "Order ZX410 never came.": ("track_order", {"order_id": "ZX410"}),
    "Time 12 minutes for my pasta.": ("set_timer", {"minutes": 12}),
    "Remind me in half an hour.": ("set_timer", {"minutes": 30}),
    "Start a five minute countdown.": ("set_timer", {"minutes": 5}),
    "What are 40 euros in USD?": ("convert_currency", {"euros": 40, "currency_code": "USD"}),
    "Change 250 euros to JPY.": ("convert_currency", {"euros": 250, "currency_code": "JPY"}),
    "How many GBP do I get for 9 euros?": ("convert_currency", {"euros": 9, "currency_code": "GBP"}),
}

_ASSISTANT = "You are a helpful assistant."
_NUMBERED, _BULLETS = r"(?ms)^1\. .*^2\. ", r"(?ms)^[-*] .*^[-*] "
_TABLE, _BOLD, _CODE = r"(?m)^\|? ?:?-{2,}:? ?\|", r"\*\*.+?\*\*", r"(?s)```.+```"
_ROUTER = "To reset the router, unplug it, hold the red button for ten seconds, and plug it in again."
_PLANS = "The Basic plan costs 5 euros a month, the Plus plan costs 9 euros, and the Family plan costs 14 euros."
_TOOLKIT = "Install the toolkit with the command make install. It needs Python, Git and a C compiler."
_TEA = "To make the tea, boil the water, steep the leaves for three minutes, and strain them. Add honey, milk or mint."
LAYOUTS = [
    (_ROUTER, "How do I reset the router? Give me numbered steps.", _NUMBERED),
    (_ROUTER, "List the steps for resetting the router as bullet points.", _BULLETS),
    (_ROUTER, "Which button resets the router? Put its colour in Markdown bold.", _BOLD),
    (_PLANS, "Show the plans and their prices in a Markdown table.", _TABLE),
    (_PLANS, "Give me a bulleted list of the plans.", _BULLETS),
    (_PLANS, "Rank the plans by price, in a numbered list.", _NUMBERED),
    (_TOOLKIT, "How do I install the toolkit? Put the command in a code block.", _CODE),
    (_TOOLKIT, "What does the toolkit need? Use bullet points.", _BULLETS),
    (_TEA, "Write the steps for making the tea as a numbered list.", _NUMBERED),
    (_TEA, "What can I add to the tea? Use bullet points.", _BULLETS),
]


def _offer_of_tools() -> str:
    tools = [
        {"name": name, "description": purpose, "parameters": {key: {"type": kind} for key, kind in arguments.items()}}
        for name, (purpose, arguments) in _TOOLS.items()
    ]
    return (
        f"You answer by calling one of these functions:\n<tools>{json.dumps(tools)}</tools>\n\n"
        'Write only the call, as <tool_call>[{"name": "function", "arguments": {"argument": "value"}}]</tool_call>'
    )


def is_the_call(reply: str, name: str, arguments: dict[str, object]) -> bool:
    call = re.search(r"(?s)<tool_call>(.*)</tool_call>", reply)
    with suppress(ValueError):
        return call is not None and json.loads(call[1]) == [{"name": name, "arguments": arguments}]
    return False


def _prompt(system: str, request: str) -> list[dict[str, str]]:
    return [{"role": "system", "content": system}, {"role": "user", "content": request}]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--dtype", choices=["bfloat16", "float32"])
    options = parser.parse_args()
    settings = GreedySettings(max_completion_length=64, dtype=options.dtype)
    settings.check_greedy_settings(options.model)
    model = GreedyModel(options.model, settings)

    replies = model.complete([_prompt(_offer_of_tools(), request) for request in CALLS])
    calls = [
        {"reply": reply, "is_right": is_the_call(reply, *call)}
        for reply, call in zip(replies, CALLS.values(), strict=True)
    ]
    replies = model.complete([_prompt(_ASSISTANT, f"{source}\n\n{request}") for source, request, _ in LAYOUTS])
    layouts = [
        {"reply": reply, "is_right": bool(re.search(pattern, reply))}
        for reply, (_, _, pattern) in zip(replies, LAYOUTS, strict=True)
    ]
    write_json(options.folder / FILE_NAME, {"tool_calls": calls, "layouts": layouts})


if __name__ == "__main__":
    main()
