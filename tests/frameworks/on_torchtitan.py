"""torchtitan's start-up: its config loader and checks, the mesh, and the model on the meta device, split into this
rank's pipeline stages and wrapped in FSDP. It stops where the weights would get memory.
"""

import contextlib
import os
import sys
from typing import Any
from unittest import mock

import torch
from torchtitan import training_engine
from torchtitan.config import ConfigLoader
from torchtitan.trainer import Trainer
from try_frameworks import Launch

PACKAGE = "torchtitan"


class Wrapped(Exception):
    """The model is built and wrapped."""


def use_the_cpu(sm: int) -> None:
    stand_ins = {
        "device_type": "cpu",
        "device_module": mock.Mock(device_count=lambda: 1),
        "build_device_memory_monitor": mock.MagicMock(),
        "has_cuda_capability": lambda major, minor: (sm, 0) >= (major, minor),
    }
    for title, module in list(sys.modules.items()):
        if title.startswith("torchtitan."):
            vars(module).update({name: value for name, value in stand_ins.items() if name in vars(module)})


def facts(launch: Launch) -> dict[str, Any]:
    sys.argv = [launch.entry, *launch.words]
    use_the_cpu(launch.expected["sm"])
    config = ConfigLoader().load()
    config.metrics = mock.MagicMock()
    config.comm.backend = "fake"
    stage = launch.rank * config.parallelism.pipeline_parallel_degree // launch.gpus
    os.environ.update(NGPU=str(launch.gpus), FAKE_PP_RANK=str(stage))
    trainer = Trainer.__new__(Trainer)  # so that it outlives the exception
    with (
        mock.patch.object(training_engine.TrainingEngine, "close"),
        mock.patch.object(Trainer.Config, "to_dict"),
        mock.patch.object(torch.nn.Module, "to_empty", side_effect=Wrapped),
        contextlib.suppress(Wrapped),
    ):
        trainer.__init__(config)
    parallelism = config.parallelism
    return {
        "dp": parallelism.data_parallel_replicate_degree * parallelism.data_parallel_shard_degree,
        "micro_batches": trainer.gradient_accumulation_steps * trainer.num_pp_microbatches,
    }
