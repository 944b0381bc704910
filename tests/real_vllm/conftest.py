import json

import pytest
from engines import GPUS, served
from support import save_tiny_model

# The smallest heads that vLLM's kernels take.
SIZES = {"hidden_size": 128, "num_attention_heads": 2, "num_key_value_heads": 1, "max_position_embeddings": 8192}
SIZES["initializer_range"] = 0.1


@pytest.fixture(scope="session")
def model(tmp_path_factory):
    """Its generation config has a repetition penalty, which a server would apply."""
    folder = tmp_path_factory.mktemp("model")
    save_tiny_model(folder, **SIZES)
    config = folder / "generation_config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | {"repetition_penalty": 3.0, "eos_token_id": 1}))
    return str(folder)


@pytest.fixture(scope="session")
def openai_server(model, tmp_path_factory):
    compact = json.dumps({"backend": "xgrammar", "disable_any_whitespace": True})  # a random model would never stop
    with served(model, tmp_path_factory.mktemp("server") / "log", "--structured-outputs-config", compact) as url:
        yield f"{url}/v1"


@pytest.fixture(scope="module")
def training_server(model, tmp_path_factory):
    """As docs/scaling.md starts it."""
    if GPUS == 1:
        pytest.skip("NCCL needs the server on a GPU of its own")
    flags = ["--logprobs-mode", "processed_logprobs", "--enable-scale-out", "--return-sampling-mask"]
    flags += ["--max-model-len", "600", *["--weight-transfer-config", '{"backend": "nccl"}'] * bool(GPUS)]
    with served(model, tmp_path_factory.mktemp("server") / "log", *flags, gpu=1) as url:
        yield url
