"""Stands in for Megatron-LM's pretrain_gpt.py, which the megatron-core package leaves out.

It hands random tokens to Megatron's own training loop, so that an exported script for one GPU trains without a
checkout of Megatron-LM: MEGATRON_DIR=tests/frameworks ./run.sh
"""

from collections.abc import Callable, Iterator
from typing import Any
from unittest import mock

import torch
from megatron.core.enums import ModelType
from megatron.training import get_args, pretrain
from megatron.training.argument_utils import pretrain_cfg_container_from_args
from megatron.training.arguments import parse_and_validate_args
from megatron.training.global_vars import set_run_config


def datasets(samples: list[int], vp_stage: int | None = None) -> tuple[Any, None, None]:
    args = get_args()
    return torch.randint(args.vocab_size, (samples[0], args.seq_length + 1)), None, None


def summed_loss(losses: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor, dict[str, torch.Tensor]]:
    total = losses.float().sum()
    tokens = torch.full((), losses.numel(), dtype=torch.int, device=losses.device)
    return total, tokens, {"lm loss": torch.stack([total.detach().clone(), tokens])}


def forward_step(batches: Iterator[torch.Tensor], model: torch.nn.Module) -> tuple[torch.Tensor, Callable[..., Any]]:
    text = next(batches).cuda(non_blocking=True)
    tokens, labels = text[:, :-1].contiguous(), text[:, 1:].contiguous()
    positions = torch.arange(tokens.size(1), device=tokens.device).expand_as(tokens)
    return model(tokens, positions, None, labels=labels), summed_loss


if __name__ == "__main__":
    # The package has the data helpers compiled already, and no Makefile for them.
    with mock.patch("megatron.core.datasets.utils.compile_helpers"):
        config = pretrain_cfg_container_from_args(parse_and_validate_args())
        set_run_config(config)
        pretrain(config, datasets, ModelType.encoder_or_decoder, forward_step)
