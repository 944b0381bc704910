"""The commands that the docs give, run as written but for a tiny model and a few steps."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from dataclasses import fields

import pytest
from support import ROOT, demo_dataset, script, small_settings, update_of
from trl import GRPOConfig

import truthful_trl

SHORTER = {"train": "--max_steps 1", "preflight": "--num_groups 1", "evaluate": "--max_eval_samples 4"}


def blocks(page, language):
    return re.findall(f"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


def commands(page):
    variables = {}
    for line in "".join(blocks(page, "bash")).splitlines():
        line = re.sub(r"\$(\w+)", lambda name: variables[name[1]], line)
        if assignment := re.fullmatch(r'(\w+)="?(.*?)"?', line):
            variables[assignment[1]] = assignment[2]
        elif line.startswith("truthful-trl"):
            yield shlex.split(line, comments=True)[1:]


@pytest.fixture
def clone(tiny_model, tmp_path, monkeypatch):
    """A working folder in which the models' Hub ids are folders with the tiny model."""
    for name in ("recipes", "examples"):
        shutil.copytree(ROOT / name, tmp_path / name)
    for name in ("HuggingFaceTB/SmolLM2-135M-Instruct", "Qwen/Qwen3-4B"):
        shutil.copytree(tiny_model, tmp_path / name)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.parametrize(
    ("page", "result"), [("README.md", "runs/truthrl/report.html"), ("docs/tutorial.md", "runs/report.html")]
)
def test_a_pages_commands_run(cli, clone, page, result):
    first = [["quickstart", "--replay", "--max_steps", "1", "--max_eval_samples", "4"]] * (page == "README.md")
    for command in [*first, *commands(page)]:
        status, _, error = cli(*command, *SHORTER.get(command[0], "").split())
        assert status == 0, (command, error)
    assert (clone / result).exists()


def test_the_readmes_python_runs(clone):
    (code,) = blocks("README.md", "python")
    exec(code.replace('"out")', '"out", max_steps=1, max_completion_length=4)'), scope := {"dataset": demo_dataset()})
    assert scope["trainer"].state.global_step == 1


def test_an_installed_copy_runs_the_quick_start(tiny_model, tmp_path):
    source = tmp_path / "source"
    shutil.copytree(ROOT / "src/truthful_trl", source / "src/truthful_trl")
    for name in ("setup.cfg", "pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    subprocess.run(
        [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--target", tmp_path / "site", "."],
        cwd=source,
        check=True,
    )
    program = "import sys, truthful_trl.cli.main as cli; print(cli.__file__); sys.exit(cli.main())"
    flags = f"quickstart --model_name_or_path {tiny_model} --max_steps 1 --max_eval_samples 2 --judge exact".split()
    env = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    result = subprocess.run(
        [sys.executable, "-c", program, *flags], cwd=tmp_path, env=env, capture_output=True, text=True
    )
    assert result.returncode == 0 and result.stdout.startswith(str(tmp_path / "site")), result.stderr[-3000:]
    assert (tmp_path / "runs/quickstart/report.html").exists()


@pytest.mark.parametrize("page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        path = page.parent / target if target else page
        headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE) if anchor else []
        assert path.exists() and (
            not anchor or anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
        ), (target, anchor)


def test_the_new_method_of_the_guide_trains_and_evaluates(tiny_model, tmp_path):
    (code,) = blocks("docs/adding-a-method.md", "python")
    exec(code, scope := {"__name__": __name__})
    config = scope["ExtractiveConfig"](**small_settings(tmp_path), miss_reward=-2.0)
    trainer = scope["ExtractiveTrainer"](tiny_model, args=config, train_dataset=demo_dataset())
    script(trainer, lambda text, row: "." if row % 4 == 0 else "nowhere")
    assert update_of(trainer).abs().max() > 0
    assert trainer.state.log_history[0]["reward"] == (1 - 3 * 2) / 4
    assert trainer.evaluate(demo_dataset(8, "test"))["eval_extractive"] == 0.25


def test_the_reference_names_the_whole_interface():
    page = (ROOT / "docs/reference.md").read_text()
    names = [*truthful_trl.__all__, *truthful_trl.judges.__all__, *truthful_trl.rewards.__all__]
    assert [name for name in names if not re.search(rf"[`.]{name}[`(]", page)] == []


@pytest.mark.parametrize("method", ["TruthRL", "FaithRL", "Rubric", "SOPO"])
def test_every_setting_of_ours_is_in_the_manual(method):
    manual = "".join(page.read_text() for page in ROOT.glob("docs/*.md"))
    ours = {f.name for f in fields(getattr(truthful_trl, f"{method}Config"))} - {f.name for f in fields(GRPOConfig)}
    assert [name for name in sorted(ours) if not re.search(rf"`(--)?{name}\b", manual)] == []
