"""DeepSpeed's start-up, as far as a CPU goes: its argument parser, its config under the launch's mesh, and the
script's own model on the meta device. The engine is not made, since it allocates the weights and moves them.
"""

import argparse
import json
import runpy
from pathlib import Path
from typing import Any
from unittest import mock

import deepspeed
import torch
from deepspeed.runtime.config import DeepSpeedConfig
from try_frameworks import Launch, join_fake_world

PACKAGE = "deepspeed"


def facts(launch: Launch) -> dict[str, Any]:
    arguments = deepspeed.add_config_arguments(argparse.ArgumentParser()).parse_args(launch.words)
    settings = json.loads(Path(arguments.deepspeed_config).read_text())
    script = runpy.run_path(launch.entry)
    with torch.device("meta"):
        script["build_model"](torch.bfloat16)  # it stops unless the parameters are those that were planned
    join_fake_world(launch)
    deepspeed.init_distributed("fake", dist_init_required=False)
    tp = settings.get("tensor_parallel", {}).get("autotp_size", 1)
    dp = launch.gpus // len(script["STAGE_LAYERS"]) // tp // settings.get("sequence_parallel_size", 1)
    grid = mock.Mock(spec=["get_data_parallel_world_size"], get_data_parallel_world_size=lambda: dp)
    config = DeepSpeedConfig(settings, grid)
    return {
        "dp": dp,
        "micro_batches": config.gradient_accumulation_steps,
        "stage": config.zero_optimization_stage,
        "stage_layers": script["STAGE_LAYERS"],
    }
