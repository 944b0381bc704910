"""Processes for real vLLM, whose engines keep their memory and their process groups to the end."""

import multiprocessing
import os
import signal
import subprocess
import sys
import time
import urllib.request
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

import torch
from support import free_port

os.environ |= {"VLLM_NO_USAGE_STATS": "1", "VLLM_HOST_IP": "127.0.0.1", "GLOO_SOCKET_IFNAME": "lo"}
os.environ["PYTHONPATH"] = os.pathsep.join(sys.path)
GPUS = torch.cuda.device_count()
# Forking spares each test the imports, and is unsafe with CUDA.
CONTEXT = multiprocessing.get_context("spawn" if GPUS else "forkserver")
CONTEXT.set_forkserver_preload(["cpu_shims", "each_method", "truthful_trl.cli.train"])


def isolated(function, *args, **kwargs):
    with ProcessPoolExecutor(1, CONTEXT) as pool:
        return pool.submit(function, *args, **kwargs).result()


def _main(argv):
    from truthful_trl.cli.main import main

    return main(argv)


def command(words, **flags):
    """Run a command of ours, and give its exit status."""
    argv = [*words.split(), *(part for name, value in flags.items() for part in (f"--{name}", str(value)))]
    return isolated(_main, argv)


@contextmanager
def served(model, log, *flags, gpu=0):
    port = free_port()
    program = [Path(sys.executable).with_name("vllm")] if GPUS else [sys.executable, "-m", "cpu_shims"]
    flags += ("--gpu-memory-utilization", "0.1") if GPUS else ("--worker-extension-cls", "cpu_shims.WeightsFromFile")
    env = os.environ | {"VLLM_SERVER_DEV_MODE": "1"} | ({"CUDA_VISIBLE_DEVICES": str(gpu)} if GPUS else {})
    argv = [*program, "serve", model, "--host", "127.0.0.1", "--port", str(port), "--dtype", "float32", *flags]
    with log.open("w") as output:
        process = subprocess.Popen(argv, stdout=output, stderr=output, env=env, start_new_session=True)
    try:
        direct, deadline = urllib.request.build_opener(urllib.request.ProxyHandler({})), time.monotonic() + 600
        while True:
            assert process.poll() is None and time.monotonic() < deadline, log.read_text()[-4000:]
            with suppress(OSError):
                direct.open(f"http://127.0.0.1:{port}/health", timeout=5)
                break
            time.sleep(1)
        yield f"http://127.0.0.1:{port}"
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def train_two_steps(method, model, folder, has_adapter, settings):
    """Returns the logs, which shortcuts were on, and a colocated engine's dtype."""
    from each_method import build
    from support import lora

    if not GPUS:
        sys.modules["cpu_shims"].send_weights_by_file()
    settings = {"use_vllm": True, "use_cpu": not GPUS, "max_steps": 2, "save_strategy": "no", **settings}
    trainer = build(method, model, folder, options={"peft_config": lora() if has_adapter else None}, **settings)
    trainer.train()
    trainer.evaluate(trainer.train_dataset.select(range(4)))
    engine = getattr(trainer.vllm_generation, "llm", None)
    return trainer.state.log_history, trainer.sharing, engine and engine.llm_engine.model_config.dtype
