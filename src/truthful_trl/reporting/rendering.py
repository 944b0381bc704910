"""Every page is one file, which extends `page.base.html`, and in which every value stays text."""

import base64
import hashlib
from importlib.resources import files
from pathlib import Path
from typing import Any

import jinja2

from ..evaluation.results import write_text
from ..text.terminal import escape_terminal


def write_html(path: Path, package: str, name: str, **values: Any) -> None:
    """From the package's `name`.html, and any `name`.js. By its hash, the page allows no other script."""
    environment = jinja2.Environment(
        loader=jinja2.ChoiceLoader([jinja2.PackageLoader(package, "."), jinja2.PackageLoader(__package__, ".")]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    script_file = files(package).joinpath(f"{name}.js")
    script = script_file.read_text(encoding="utf-8") if script_file.is_file() else ""
    script_hash = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    page = environment.get_template(f"{name}.html").render(values, script=script, script_hash=script_hash)
    write_text(path, escape_terminal(page.replace("\r", "")))
