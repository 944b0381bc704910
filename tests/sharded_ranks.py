"""Run by test_sharding.py on two ranks, with an accelerate config: `sharded_ranks.py MODEL ADAPTER FOLDER`."""

import gc
import importlib
import json
import os
import sys
from pathlib import Path

from accelerate import DistributedType, PartialState
from accelerate.state import AcceleratorState
from each_method import NAMES, build

from truthful_trl.judges import Claims, GroundingVerifier


def allow_fsdp_on_cpus():
    """PyTorch's FSDP2 runs on CPU ranks, but accelerate quietly picks DDP for them."""
    initialize = AcceleratorState.__init__

    def with_fsdp(self, *args, fsdp_plugin=None, **kwargs):
        initialize(self, *args, fsdp_plugin=fsdp_plugin, **kwargs)
        if (fsdp_plugin := fsdp_plugin or vars(self).get("fsdp_plugin")) is not None:
            self.distributed_type, self.fsdp_plugin = DistributedType.FSDP, fsdp_plugin

    AcceleratorState.__init__ = with_fsdp


def gradient_norms(trainer):
    return [log["grad_norm"] for log in trainer.state.log_history if "grad_norm" in log]


def main(model, adapter, folder):
    results = {}
    for method in NAMES:
        start, options = (adapter, {"peft_config": None}) if method == "truthrl" else (model, None)
        trainer = build(method, start, Path(folder, method), ranks=2, options=options, max_steps=3, max_grad_norm=1.0)
        trainer.train()
        trainer.save_model()
        results[method] = gradient_norms(trainer)
    results["kind"], rank = trainer.accelerator.distributed_type.value, trainer.accelerator.process_index
    resumed = build("sopo", model, Path(folder, "resumed"), ranks=2, max_steps=3, max_grad_norm=1.0)
    resumed.train(str(Path(folder, "sopo/checkpoint-1")))
    results["resumed"] = gradient_norms(resumed)
    if rank == 1:  # alone, so a sharded verifier would hang
        verifier = GroundingVerifier(may_round=False)  # 8-bit integers would magnify the last bit's differences
        results["support"] = verifier([Claims("Ada is a pilot.", ("Ada is a pilot.", "Ada is a cook."))])[0]
        Path(folder, "results.json").write_text(json.dumps(results))
    resumed.accelerator.wait_for_everyone()


if __name__ == "__main__":
    if os.environ.get("ACCELERATE_USE_FSDP") == "true":
        allow_fsdp_on_cpus()
    if os.environ.get("ACCELERATE_USE_DEEPSPEED") == "true":
        # An optional speed-up that takes minutes to compile. As an attribute, `deepspeed.comm.torch` is PyTorch.
        importlib.import_module("deepspeed.comm.torch").build_shm_op = lambda: None
    main(*sys.argv[1:])
    gc.collect()
    PartialState().destroy_process_group()
