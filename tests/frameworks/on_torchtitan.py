"""torchtitan's start-up: its config loader and checks, the mesh, and the model on the meta device, split into this
rank's pipeline stages and wrapped in FSDP. `facts` stops where the weights would get memory, and `trainer` goes on.
"""

import contextlib
import os
import sys
from collections.abc import Callable
from typing import Any
from unittest import mock

import torch
from hollow import FlashAttention
from torchtitan import training_engine
from torchtitan.config import ConfigLoader
from torchtitan.models.common.attention import attention, cp_attention
from torchtitan.trainer import Trainer
from try_frameworks import Launch

PACKAGE = "torchtitan"


class Wrapped(Exception):
    """The model is built and wrapped."""


def use_the_cpu(sm: int) -> None:
    stand_ins = {
        "device_type": "cpu",
        "device_module": mock.Mock(device_count=lambda: 1),
        "build_device_memory_monitor": lambda: mock.Mock(get_peak_stats=lambda: mock.Mock(max_reserved_gib=0, max_reserved_pct=0)),
        "activate_flash_attention_impl": mock.Mock(),
        "has_cuda_capability": lambda major, minor: (sm, 0) >= (major, minor),
    }
    for title, module in list(sys.modules.items()):
        if title.startswith("torchtitan."):
            vars(module).update({name: value for name, value in stand_ins.items() if name in vars(module)})


def load_config(launch: Launch) -> Any:
    sys.argv = [launch.entry, *launch.words]
    use_the_cpu(launch.expected["sm"])
    config = ConfigLoader().load()
    config.metrics = mock.MagicMock()
    config.metrics.build().gpu_peak_flops = 0
    config.comm.backend = "fake"
    stage = launch.rank * config.parallelism.pipeline_parallel_degree // launch.gpus
    os.environ.update(NGPU=str(launch.gpus), FAKE_PP_RANK=str(stage))
    return config


def trainer(launch: Launch) -> Callable[[], Any]:
    config = load_config(launch)
    attention._varlen_attn = lambda query, key, value, *_, **__: FlashAttention.apply(query, key, value)
    attention.FlexInnerAttention._compiled_flex_attn = lambda *qkv, **_: (FlashAttention.apply(*qkv), None)
    attention.create_attention_mask = lambda *_, **__: mock.Mock(spec=attention.BlockMask)
    cp_attention.AllGatherKVFlex.prepare_cp_metadata = lambda mask, **_: mask
    with mock.patch.object(Trainer.Config, "to_dict"):
        whole = Trainer(config)
    whole.metrics_processor.should_log.return_value = False
    data = whole.microbatch_generator(whole.dataloader)
    return lambda: whole.train_step(data)


def facts(launch: Launch) -> dict[str, Any]:
    config = load_config(launch)
    started = Trainer.__new__(Trainer)  # so that it outlives the exception
    with (
        mock.patch.object(training_engine.TrainingEngine, "close"),
        mock.patch.object(Trainer.Config, "to_dict"),
        mock.patch.object(torch.nn.Module, "to_empty", side_effect=Wrapped),
        contextlib.suppress(Wrapped),
    ):
        started.__init__(config)
    parallelism = config.parallelism
    return {
        "dp": parallelism.data_parallel_replicate_degree * parallelism.data_parallel_shard_degree,
        "micro_batches": started.gradient_accumulation_steps * started.num_pp_microbatches,
    }
