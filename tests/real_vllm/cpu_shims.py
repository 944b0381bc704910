"""What vLLM lacks on a CPU. Importing this applies it; as a script, it is the `vllm` command."""

import os

os.environ |= {
    "VLLM_CPU_KVCACHE_SPACE": "1",
    "VLLM_CPU_OMP_THREADS_BIND": "nobind",
    "VLLM_ENABLE_V1_MULTIPROCESSING": "0",
    "TORCH_COMPILE_DISABLE": "1",
}

from tempfile import NamedTemporaryFile

import numpy as np
import torch
import vllm._custom_ops
from vllm.config import VllmConfig
from vllm.engine.arg_utils import EngineArgs
from vllm.v1.outputs import SamplingMaskLists
from vllm.v1.sample.sampler import Sampler
from vllm.v1.worker.cpu_model_runner import CPUModelRunner

vllm._custom_ops._supports_onednn = False  # it packs weights, which could then not be updated


def wraps(owner, name):
    def replace(wrapper):
        original = getattr(owner, name)
        setattr(owner, name, lambda *args, **kwargs: wrapper(original, *args, **kwargs))

    return replace


@wraps(EngineArgs, "create_engine_config")
def _(original, args, *rest, **kwargs):
    args.enforce_eager, args.enable_sleep_mode, args.kv_cache_memory_bytes = True, False, 2**26
    args.async_scheduling, args.gpu_memory_utilization = False, 0.02
    args.distributed_executor_backend = args.distributed_executor_backend or "uni"
    return original(args, *rest, **kwargs)


# vLLM collects sampling masks in a Triton kernel. Here they are read from its sampler's own log-probs.
VllmConfig._verify_sampling_replay_config = lambda self: None


@wraps(Sampler, "sample")
def _(original, sampler, *args, **kwargs):
    tokens, sampler.latest_logprobs = original(sampler, *args, **kwargs)
    return tokens, sampler.latest_logprobs


@wraps(CPUModelRunner, "sample_tokens")
def _(original, runner, *args, **kwargs):
    output = original(runner, *args, **kwargs)
    if runner.model_config.return_sampling_mask and output is not None:
        kept = runner.sampler.latest_logprobs.isfinite().numpy()
        offsets = np.concatenate([[0], kept.sum(axis=1).cumsum()])
        output.sampling_masks = SamplingMaskLists(kept.nonzero()[1].astype(np.int32), offsets)
    return output


class WeightsFromFile:
    """A server's worker extension, in place of NCCL."""

    def load_file(self, path):
        self.model_runner.model.load_weights(torch.load(path).items())


def send_weights_by_file():
    from trl.generation.vllm_client import VLLMClient

    def update_named_params(client, metadata, params):
        with NamedTemporaryFile() as file:
            torch.save({name: tensor.detach() for name, tensor in params}, file.name)
            client._post(f"{client.base_url}/collective_rpc", json={"method": "load_file", "args": [file.name]})

    VLLMClient.init_communicator, VLLMClient.update_named_params = lambda self, device: None, update_named_params


if __name__ == "__main__":
    from vllm.entrypoints.cli.main import main

    main()
