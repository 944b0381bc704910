import os

os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
os.environ["TRL_EXPERIMENTAL_SILENCE"] = "1"

import gc
import subprocess
import sys
import time
import urllib.request
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

LONGEST = (
    "test_reply_preferences",
    "test_sharding",
    "test_cheats",
    "test_docs",
    "test_resume",
    "test_recipes_and_examples",
)


def pytest_collection_modifyitems(items):
    """The longest files go first, so that the workers finish together."""
    items.sort(key=lambda item: item.path.stem not in LONGEST)


def pytest_collection_finish():
    """Trainers collect garbage often, and each pass would walk all that torch and transformers have imported."""
    gc.freeze()


@pytest.fixture(scope="session")
def tiny_model(tmp_path_factory):
    """The folder of a small random Llama with a chat template."""
    from support import save_tiny_model

    return save_tiny_model(tmp_path_factory.mktemp("tiny"))


@pytest.fixture(scope="session")
def public_data():
    folder = os.environ.get("TRUTHFUL_TRL_TEST_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("set TRUTHFUL_TRL_TEST_DATA to the folder of public data sets")
    return Path(folder)


@pytest.fixture(scope="session")
def local_judge():
    from truthful_trl.judges import LocalJudge

    return LocalJudge()


@pytest.fixture(scope="session")
def default_verifier():
    from truthful_trl.judges import load_verifier

    return load_verifier()


@pytest.fixture(scope="session")
def loaded_judges():
    return {}


@pytest.fixture(autouse=True)
def judges_load_once(request, loaded_judges, monkeypatch):
    """Downloaded judges take seconds to load, so tests share their weights. The judges' own tests load anew."""
    from truthful_trl.judges.local_model import LocalModel

    load = LocalModel.load

    def shared(model):
        key = type(model), model.name, getattr(model, "may_round", None)
        if model._loaded is not None or Path(model.name).exists():
            return load(model)
        model._loaded = loaded_judges.get(key)
        return loaded_judges.setdefault(key, load(model))

    if request.path.parent.name != "judges":
        monkeypatch.setattr(LocalModel, "load", shared)


@pytest.fixture(autouse=True)
def key_points_are_cached_apart(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.getbasetemp() / "key_points"
    monkeypatch.setattr("truthful_trl.methods.rubric.settings.default_cache_dir", lambda: folder)


@pytest.fixture(autouse=True)
def no_default_wait(monkeypatch):
    """A dead server fails at once, unless the test sets a wait of its own."""
    from truthful_trl.judges.server.client import LLMClient
    from truthful_trl.judges.server.outage import WAIT

    def set_attribute(client, name, value):
        object.__setattr__(client, name, 0.0 if (name, value) == ("wait", WAIT) else value)

    monkeypatch.setattr(LLMClient, "__setattr__", set_attribute)


@pytest.fixture
def cli(capsys):
    """Runs a command in this process, and returns its exit status, output and error output."""
    from truthful_trl.cli.main import main

    def run(*argv):
        capsys.readouterr()
        status = main([str(arg) for arg in argv])
        return status, *capsys.readouterr()

    return run


@pytest.fixture
def server(tmp_path, monkeypatch):
    """A scripted judge server, and a verdict cache of the test's own."""
    from fault_server import FaultServer

    monkeypatch.setattr("truthful_trl.judges.server.client.default_cache_dir", lambda: tmp_path / "verdicts")
    with FaultServer() as running:
        yield running


@pytest.fixture
def hub(monkeypatch):
    """A stand-in for the Hub, which `push` uses in this process."""
    from functools import partial

    from hub_stand_in import stand_in_hub
    from huggingface_hub import HfApi, constants

    with stand_in_hub() as running:
        monkeypatch.setattr("truthful_trl.reporting.upload.HfApi", partial(HfApi, endpoint=running.url))
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_XET", True)
        monkeypatch.setenv("HF_TOKEN", "hf_standIn")
        yield running


@pytest.fixture(scope="session")
def real_server(tmp_path_factory):
    """The URL of `transformers serve` with a small real model."""
    from support import SERVED_MODEL, free_port

    port, log = free_port(), tmp_path_factory.mktemp("serve") / "log"
    flags = f"serve {SERVED_MODEL} --host 127.0.0.1 --port {port} --device cpu --dtype float32".split()
    with log.open("w") as output:
        process = subprocess.Popen(
            [Path(sys.executable).with_name("transformers"), *flags], stdout=output, stderr=output
        )
    try:
        for _ in range(600):
            assert process.poll() is None, log.read_text()
            try:
                direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
                direct.open(f"http://127.0.0.1:{port}/health", timeout=5)
                break
            except OSError:
                time.sleep(0.5)
        yield f"http://127.0.0.1:{port}/v1"
    finally:
        process.kill()
        process.wait()
