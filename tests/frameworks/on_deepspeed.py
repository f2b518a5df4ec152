"""DeepSpeed's start-up: its argument parser, and then the script's own model, mesh and engine."""

import argparse
import json
import runpy
from collections.abc import Callable
from pathlib import Path
from typing import Any

import deepspeed
from deepspeed.accelerator import get_accelerator
from deepspeed.comm import torch as backend
from hollow import hollow
from torch.nn.attention import SDPBackend, sdpa_kernel
from try_frameworks import Launch, join_fake_world

PACKAGE = "deepspeed"


def start(launch: Launch) -> tuple[dict[str, Any], Any, Callable[[], Any]]:
    arguments = deepspeed.add_config_arguments(argparse.ArgumentParser()).parse_args(launch.words)
    settings = json.loads(Path(arguments.deepspeed_config).read_text())
    script = runpy.run_path(launch.entry)
    join_fake_world(launch)
    backend.build_shm_op = lambda: None  # collectives through the host's memory would wait for the other ranks
    as_a_gpu = {"is_fp16_supported": lambda: True, "total_memory": lambda: 2**60, "pin_memory": lambda x, **_: x}
    vars(get_accelerator()).update(as_a_gpu)
    deepspeed.init_distributed("fake", dist_init_required=False)
    tp = settings.get("tensor_parallel", {}).get("autotp_size", 1)
    cp = settings.get("sequence_parallel_size", 1)
    engine, data = script["start"](settings, tp, cp), script["batches"](settings, tp, cp)
    if "tensor_parallel" in settings:  # it would compare this rank's data with the others'
        engine.first_dataloader_check.remove()

    def step() -> Any:
        with sdpa_kernel([*script["KERNELS"], SDPBackend.MATH], set_priority=True):
            return script["train_step"](engine, data, cp)

    return script, engine, step


def trainer(launch: Launch) -> Callable[[], Any]:
    return start(launch)[2]


def facts(launch: Launch) -> dict[str, Any]:
    with hollow():
        script, engine, _ = start(launch)
    return {
        "dp": engine.dp_world_size or engine.seq_dp_world_size // engine.sequence_parallel_size,
        "ep": max(getattr(module, "ep_size", 1) for module in engine.modules()),
        "micro_batches": engine.gradient_accumulation_steps(),
        "stage": engine.zero_optimization_stage(),
        "stage_layers": script["STAGE_LAYERS"],
    }
