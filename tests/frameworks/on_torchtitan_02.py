"""torchtitan 0.2, for time_rank.py: the last release that runs on PyTorch 2.11. `plan export` does not write for it,
so a row is turned into its settings here.
"""

import dataclasses
import itertools
import os
from collections.abc import Callable
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import torch
from torchtitan.config import JobConfig
from torchtitan.protocols import train_spec
from torchtitan.train import Trainer

FLAVOURS = {
    "llama8b": ("llama3", "8B"),
    "llama70b": ("llama3", "70B"),
    "qwen3-30b-a3b": ("qwen3", "30B-A3B"),
    "deepseek-v2-lite": ("deepseek_v3", "16B"),
}


def config_of(row: dict[str, str]) -> JobConfig:
    config = JobConfig()
    config.comm.mode = "fake_backend"
    config.debug.seed = 0
    config.debug.moe_force_load_balance = True
    config.training.seq_len = int(row["seq_len"])
    config.training.global_batch_size = int(row["global_batch"])
    config.training.local_batch_size = int(row["micro_batch"])
    config.parallelism.tensor_parallel_degree = int(row["tp"])
    config.parallelism.expert_parallel_degree = int(row["ep"])
    config.activation_checkpoint.mode = row["recompute"]
    config.activation_checkpoint.selective_ac_option = "op"
    config.compile.enable = row["compile"] == "true"
    config.optimizer.lr = 1e-6  # the weights stay as they were drawn
    return config


def trainer(row: dict[str, str]) -> Callable[[], Any]:
    os.environ.update(NGPU=row["gpus"], LOCAL_RANK="0")
    config = config_of(row)
    model, _, layers = Path(row["model"]).stem.rpartition("-l")
    family, config.model.flavor = FLAVOURS[model]
    spec = train_spec.get_train_spec(family)
    shape = spec.model_args[config.model.flavor]
    shape.n_layers = int(layers)
    tokenizer = SimpleNamespace(eos_id=-1)  # a sequence is one document
    unused = {"build_dataloader_fn": None, "state_dict_adapter": None}
    train_spec.register_train_spec("timed", dataclasses.replace(spec, build_tokenizer_fn=lambda _: tokenizer, **unused))
    config.model.name = "timed"

    whole = Trainer(config)
    losses = []
    whole.metrics_processor.should_log = lambda _: True
    whole.metrics_processor.log = lambda _, loss, *__, **___: losses.append(loss)
    text = torch.randint(shape.vocab_size, (config.training.local_batch_size, config.training.seq_len + 1))
    data = (({"input": text[:, :-1].contiguous()}, text[:, 1:].contiguous()) for _ in itertools.count())
    return lambda: whole.train_step(data) or losses[-1]
