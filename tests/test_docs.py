"""The commands that the docs give, run as written but for a tiny model and a few steps."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tomllib

import pytest
import question_writer
from support import ROOT, demo_dataset, read_jsonl, script, small_settings, update_of, write_jsonl

import truthful_trl
from truthful_trl.core.registry import method_spec, method_specs

SHORTER = {"train": "--max_steps 1", "preflight": "--num_groups 1", "evaluate": "--max_eval_samples 4"}
SHORTER |= {
    "audit": "--max_eval_samples 3",
    "compare": "--max_steps 1 --max_eval_samples 4 --max_train_samples 16",
}


def blocks(page, language):
    return re.findall(f"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


def commands(page):
    variables = {}
    for line in "".join(blocks(page, "bash")).replace("\\\n", "").splitlines():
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


def run_all(cli, found, *flags):
    for command in found:
        status, _, error = cli(*command, *SHORTER.get(command[0], "").split(), *flags)
        assert status == 0, (command, error)


@pytest.mark.parametrize(
    ("page", "result"),
    [
        ("README.md", "runs/logs/report.html"),
        ("docs/rlcr.md", "runs/rlcr/report.html"),
        ("docs/faithrl.md", "runs/faithrl/report.html"),
        ("docs/sopo.md", "runs/sopo/report.html"),
        ("docs/rubric.md", "runs/rubric/adapter_model.safetensors"),
        ("docs/confidence.md", "runs/model/calibration.json"),
        ("docs/judges.md", "runs/audit/metrics.json"),
    ],
)
@pytest.mark.slow
def test_a_pages_commands_run(cli, clone, page, result):
    run_all(cli, commands(page))
    assert (clone / result).exists()


@pytest.mark.parametrize(
    ("page", "printed"),
    [("data", "250 unanswerable"), ("logs", "Fernpost"), ("monitoring", "gradient"), ("commands", "--reward_type")],
)
def test_a_pages_first_command_prints_what_it_says(cli, clone, page, printed):
    command = next(commands(f"docs/{page}.md"))
    status, out, error = cli(*command, *SHORTER.get(command[0], "").split() * (command[0] == "preflight"))
    assert status == 0 and printed in out, error


@pytest.mark.slow
def test_the_tutorial_runs_and_its_confidence_is_the_answers_probability(cli, clone):
    run_all(cli, commands("docs/tutorial.md"))
    assert "sft_threshold" in (clone / "runs/report.html").read_text()
    exec(*blocks("docs/tutorial.md", "python"), scope := {})
    folder, reply = clone / "runs/compare/sft_threshold", scope["reply"]
    usage = re.findall(r"```python\n(from transformers .*?)```", (folder / "README.md").read_text(), re.DOTALL)
    exec(re.sub("name = .*", f"name = {str(folder)!r}", usage[0], count=1).replace("Leeds", "Rome"), plain := {})
    start, tokens = plain["inputs"]["input_ids"].size(1), plain["output"]
    chances = plain["model"](tokens).logits[0, start - 1 : -1].softmax(-1).gather(1, tokens[0, start:, None])
    assert reply.completion == plain["tokenizer"].decode(tokens[0, start:], skip_special_tokens=True)
    assert reply.confidence == pytest.approx(chances.prod().item(), rel=1e-3, abs=0)
    threshold = json.loads((folder / "calibration.json").read_text())["threshold"]
    assert reply.abstained == (reply.confidence < threshold)


@pytest.mark.slow
def test_from_documents_to_a_trained_model(cli, clone, server):
    server.answer = question_writer.answer
    (building,) = commands("docs/build-questions.md")
    run_all(cli, [[server.url if part.startswith("http://") else part for part in building]])
    steps = {
        " ".join(command[:2]): [*command[:2], "--dataset_name", "runs/questions", *command[6:]]
        for command in commands("docs/tutorial.md")
    }
    run_all(cli, [steps["train sft"]], "--abstention_text", "That is not in our help center.")
    run_all(cli, [steps["train truthrl"], steps["evaluate truthrl"]], "--max_completion_length", 32)
    assert "That is not in our help center." in (clone / "runs/truthrl/truthful_trl.json").read_text()


@pytest.mark.slow
def test_from_logs_to_an_exported_model_and_the_same_measurement_afterwards(cli, clone):
    run_all(cli, commands("docs/own-assistant.md"))
    exec(*blocks("docs/own-assistant.md", "python"), scope := {})
    assert scope["reply"].text and "pairs of replies" in (clone / "runs/change.html").read_text()
    card = (clone / "runs/exported/README.md").read_text()
    assert "to give complete replies" in card and "2608.12337" in card
    before, after = (read_jsonl(clone / f"runs/{name}/detections.jsonl") for name in ("before", "after"))
    assert [row["id"] for row in before if row["spans"]] == ["chat-3", "chat-5", "chat-8"]
    assert [(row["id"], row["question"]) for row in after] == [(row["id"], row["question"]) for row in before]
    assert not {row["response"] for row in after} & {row["response"] for row in before}


@pytest.mark.slow
def test_the_page_on_tools_runs(cli, clone, monkeypatch):
    tool, asking = blocks("docs/tools.md", "python")
    (clone / "library.py").write_text(tool)
    monkeypatch.syspath_prepend(clone)
    run_all(cli, commands("docs/tools.md"), "--max_completion_length", 300)  # the tiny model's tokens are short
    exec(asking, scope := {})
    assert scope["search"]("Where does Ada live?") == "Ada lives in Leeds." and scope["reply"].completion
    assert json.loads((clone / "runs/truthrl/metrics.json").read_text())["tool_calls"] == 0  # it is a random model


@pytest.mark.parametrize("page", ["README.md", "docs/truthrl.md"])
def test_a_pages_python_trains(clone, page):
    (code,) = blocks(page, "python")
    exec(
        re.sub(r"max_steps=\d+, max_completion_length=\d+", "max_steps=1, max_completion_length=4", code), scope := {}
    )
    assert scope["trainer"].state.global_step == 1


@pytest.mark.slow
def test_the_quick_start_for_replies_measures_on_other_subjects(cli, tiny_model, tmp_path, caplog):
    command = ["quickstart-replies", "--model_name_or_path", tiny_model, "--output_dir", tmp_path]
    status, out, error = cli(*command, "--max_steps", 1, "--max_train_samples", 8, "--max_eval_samples", 2)
    assert status == 0 and f"the report in {tmp_path / 'report.html'}" in out, error
    train, test = (read_jsonl(tmp_path / f"data/{split}.jsonl") for split in ("train", "test"))
    articles = [{row["messages"][0]["content"] for row in rows} for rows in (train, test)]
    assert not articles[0] & articles[1] and (tmp_path / "warm_start/adapter_model.safetensors").exists()
    for stage, model in (("before", None), ("after", str(tmp_path / "assistant"))):
        assert json.loads((tmp_path / stage / "metrics.json").read_text())["answered_by"] == model
        assert {row["id"] for row in read_jsonl(tmp_path / stage / "detections.jsonl")} <= {row["id"] for row in test}
    assert "already holds results" in cli(*command)[2]
    replay = ["detect", "--dataset_name", tmp_path / "data/test.jsonl", "--answer_with", tiny_model, "--jsonl"]
    short = cli(*replay, "--verifier", "stand_ins:Lookup", "--max_eval_samples", 2, "--answer_max_tokens", 2)[1]
    assert all(0 < len(json.loads(line)["response"]) < 20 for line in short.splitlines())
    assert "2 of 2 replies were cut off at `answer_max_tokens` (2)" in caplog.text
    assert cli(*command, "--overwrite_output_dir", "--model_name_or_path", tmp_path / "absent")[0] == 2
    assert (tmp_path / "report.html").exists()


@pytest.mark.slow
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
    program = "import sys, truthful_trl.cli.main as cli; print(cli.__file__); flags = sys.argv[1:]; "
    program += "sys.exit(cli.main(['quickstart', '--judge', 'exact', *flags]) "
    program += "or cli.main(['quickstart-replies', '--max_train_samples', '8', *flags]))"
    flags = f"--model_name_or_path {tiny_model} --max_steps 1 --max_eval_samples 2".split()
    env = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    result = subprocess.run(
        [sys.executable, "-c", program, *flags], cwd=tmp_path, env=env, capture_output=True, text=True
    )
    assert result.returncode == 0 and result.stdout.startswith(str(tmp_path / "site")), result.stderr[-3000:]
    assert all((tmp_path / "runs" / name / "report.html").exists() for name in ("quickstart", "quickstart-replies"))


PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *sorted(ROOT.glob("benchmarks/**/README.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        path = page.parent / target if target else page
        headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE) if anchor else []
        assert path.exists() and (
            not anchor or anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
        ), (target, anchor)


@pytest.fixture
def extractive(tmp_path, monkeypatch):
    """The guide's method, installed as a package of its own."""
    page, package = (ROOT / "docs/adding-a-method.md").read_text(), tmp_path / "site/extractive"
    package.mkdir(parents=True)
    for name, code in re.findall(r"```python\n# extractive/(\S+)\n(.*?)```", page, re.DOTALL):
        (package / name).write_text(code)
    ((group, entries),) = tomllib.loads(*blocks("docs/adding-a-method.md", "toml"))["project"]["entry-points"].items()
    (metadata := tmp_path / "site/extractive-1.dist-info").mkdir()
    (metadata / "METADATA").write_text("Name: extractive\nVersion: 1\n")
    (metadata / "entry_points.txt").write_text(f"[{group}]\n" + "".join(f"{n} = {v}\n" for n, v in entries.items()))
    monkeypatch.syspath_prepend(tmp_path / "site")
    method_specs.cache_clear()
    yield method_spec("extractive")
    method_specs.cache_clear()


def test_the_guides_method_trains_and_evaluates(extractive, tiny_model, tmp_path):
    config = extractive.trainer_class.config_class(**small_settings(tmp_path), miss_reward=-2.0)
    trainer = extractive.trainer_class(tiny_model, args=config, train_dataset=demo_dataset())
    script(trainer, lambda text, row: "." if row % 4 == 0 else "nowhere")
    assert update_of(trainer).abs().max() > 0
    assert trainer.state.log_history[0]["reward"] == (1 - 3 * 2) / 4
    assert trainer.evaluate(demo_dataset(8, "test"))["eval_extractive"] == 0.25


def test_a_method_from_another_package_gets_every_command(extractive, cli, tiny_model, tmp_path):
    folder, data = tmp_path / "run", write_jsonl(tmp_path / "rows.jsonl", demo_dataset(4))
    flags = [
        "--dataset_name",
        data,
        "--model_name_or_path",
        tiny_model,
        "--max_completion_length",
        4,
        "--max_steps",
        2,
    ]
    assert "--miss_reward" in cli("train", "extractive", "--help")[1]
    assert "4 rows" in cli("inspect", "extractive", "--dataset_name", data)[1]
    assert "extractive (%)" in cli("preflight", "extractive", *flags, "--num_groups", 1)[1]
    assert cli("train", "sft", "--method", "extractive", *flags, "--output_dir", tmp_path / "warm")[0] == 0
    assert cli("train", "extractive", *flags, "--miss_reward", -3, "--output_dir", folder)[0] == 0
    assert extractive.purpose in (folder / "README.md").read_text()

    evaluate = ["evaluate", "extractive", "--dataset_name", data, "--output_dir"]
    assert cli(*evaluate, folder, "--model_name_or_path", folder, "--max_completion_length", 4)[0] == 0
    answers = write_jsonl(tmp_path / "answers.jsonl", [{"completion": text} for text in (".", "-", "-", "-")])
    assert cli(*evaluate, tmp_path / "given", "--predictions", answers)[0] == 0
    assert json.loads((tmp_path / "given/metrics.json").read_text())["extractive"] == 0.25
    assert cli("report", folder, tmp_path / "given", "--output", tmp_path / "report.html")[0] == 0
    page = (tmp_path / "report.html").read_text()
    assert "Extractive: rows.jsonl" in page and "<td>25.0 " in page and 'alt="extractive by step"' in page


def test_the_reference_names_the_whole_interface():
    page = (ROOT / "docs/reference.md").read_text()
    names = [*truthful_trl.__all__, *truthful_trl.judges.__all__, *truthful_trl.rewards.__all__]
    assert [name for name in names if not re.search(rf"[`.]{name}[`(]", page)] == []


def test_a_broken_method_from_another_package_stops_no_other(extractive, cli, tmp_path):
    (tmp_path / "site/extractive-1.dist-info/entry_points.txt").write_text(
        "[truthful_trl.methods]\nbad = absent:SPEC\n"
    )
    method_specs.cache_clear()
    with pytest.warns(UserWarning, match="'bad' .* No module named 'absent'"):
        assert cli("train", "truthrl", "--help")[0] == 0
