"""Megatron's start-up, twice. Transformer Engine needs a GPU, so the script's own flags get as far as the model's
and the optimizer's configs. The process groups, the model and its DDP or FSDP wrapper are then built from Megatron's
local layers, on hollow tensors.
"""

import contextlib
import functools
import itertools
import sys
from collections.abc import Callable, Iterator
from typing import Any
from unittest import mock

import torch
from hollow import FlashAttention, hollow
from megatron.core import parallel_state
from megatron.core.distributed.fsdp.mcore_adapter_v1 import FullyShardedDataParallelV1
from megatron.core.distributed.fsdp.src.megatron_fsdp import megatron_fsdp, param_and_grad_buffer
from megatron.core.enums import ModelType
from megatron.core.models.common.embeddings import RotaryEmbedding
from megatron.core.ops.norm.torch_norm import WrappedTorchNorm
from megatron.core.pipeline_parallel import get_forward_backward_func
from megatron.core.process_groups_config import ProcessGroupCollection
from megatron.core.transformer import multi_latent_attention
from megatron.core.transformer.dot_product_attention import DotProductAttention
from megatron.core.transformer.moe import token_dispatcher
from megatron.core.transformer.transformer_block import get_num_layers_to_build
from megatron.core.transformer.utils import is_layer_window_attention
from megatron.core.utils import get_attr_wrapped_model
from megatron.training import argument_utils, arguments, global_vars, initialize, training
from pretrain_gpt import forward_step
from torch.overrides import TorchFunctionMode
from try_frameworks import Launch, join_fake_world

PACKAGE = "megatron-core"
FOR_GOOD = contextlib.ExitStack()  # each launch has a process of its own
STREAMS = ("Stream", "Event", "stream", "current_stream", "default_stream", "synchronize")

# What only Transformer Engine or DeepEP provides, and the value that does without.
WITHOUT_KERNELS = {
    "transformer_impl": "local",
    "apply_rope_fusion": False,
    "masked_softmax_fusion": False,
    "moe_permute_fusion": False,
    "gradient_accumulation_fusion": False,
    "no_persist_layer_norm": True,
    "tp_comm_overlap": False,
    "fp8": None,
    "fp4": None,
    "fp8_param_gather": False,
    "fp4_param_gather": False,
    "reuse_grad_buf_for_mxfp8_param_ag": False,
    "cuda_graph_impl": "none",
    "cuda_graph_modules": [],
    "te_rng_tracker": False,
    "cpu_offloading": False,
    "optimizer_cpu_offload": False,
    "use_precision_aware_optimizer": False,
    "main_grads_dtype": torch.float32,
    "main_params_dtype": torch.float32,
    "exp_avg_dtype": torch.float32,
    "exp_avg_sq_dtype": torch.float32,
    "moe_token_dispatcher_type": "alltoall",
    "rerun_mode": "disabled",
    "use_gloo_process_groups": False,
}


class GpuOnCpu(TorchFunctionMode):
    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        if func is torch.Tensor.cuda:
            return args[0]
        if func is torch.Tensor.to and any(isinstance(arg, str) and arg == "cuda" for arg in args):
            args = (args[0], "cpu", *args[2:])
        if func is torch.device and args == ("cuda:cpu",):
            return func("cpu")
        if func is torch.Tensor.type and len(args) == 1:
            return func(*args).replace("torch.", "torch.cuda.")
        if str(kwargs.get("device")).startswith("cuda"):
            kwargs["device"] = "cpu"
        kwargs.pop("pin_memory", None)
        return func(*args, **kwargs)


@contextlib.contextmanager
def everywhere(name: str, value: Any) -> Iterator[None]:
    """Replaces a function in each of Megatron's modules that has imported it."""
    with contextlib.ExitStack() as patches:
        for title, module in list(sys.modules.items()):
            if title.startswith("megatron.") and name in vars(module):
                patches.enter_context(mock.patch.object(module, name, return_value=value))
        yield


def model_facts(args: Any, config: Any) -> dict[str, Any]:
    pp, vpp = config.pipeline_model_parallel_size, config.virtual_pipeline_model_parallel_size
    split = []
    for chunk in range(pp * (vpp or 1)):
        with (
            mock.patch.object(parallel_state, "get_virtual_pipeline_model_parallel_world_size", return_value=vpp),
            mock.patch.object(parallel_state, "get_pipeline_model_parallel_rank", return_value=chunk % pp),
        ):
            split.append(get_num_layers_to_build(config, chunk // pp if vpp else None, chunk % pp))
    layers = range(config.num_layers)
    pattern = config.moe_layer_freq
    windowed = [is_layer_window_attention(config.window_size, config.window_attn_skip_freq, n + 1) for n in layers]
    return {
        "micro_batches": args.global_batch_size // args.micro_batch_size // args.data_parallel_size,
        "stage_layers": split,
        "kv_heads": config.num_query_groups,
        "tied": not args.untie_embeddings_and_output_weights,
        "dropout": max(config.hidden_dropout, config.attention_dropout),
        "mlp_bias": config.add_bias_linear,
        "moe_layers": pattern if isinstance(pattern, list) else [int(bool(config.num_moe_experts)) for _ in layers],
        "windows": [config.window_size[0] + 1 if has_window else 0 for has_window in windowed],
    }


def plain_norm(_: Any, config: Any, hidden_size: int, **__: Any) -> torch.nn.Module:
    norm = torch.nn.RMSNorm if config.normalization == "RMSNorm" else torch.nn.LayerNorm
    return norm(hidden_size, dtype=config.params_dtype)


def attend(_: Any, query: torch.Tensor, key: torch.Tensor, value: torch.Tensor, *__: Any, **___: Any) -> torch.Tensor:
    return FlashAttention.apply(query, key, value).flatten(2)


@functools.cache
def modules_of(parent: torch.nn.Module) -> set[torch.nn.Module]:
    return set(parent.modules())


def is_submodule(module: torch.nn.Module, parent: torch.nn.Module, strict: bool = True) -> bool:
    """Megatron's own search is too slow where every expert is a module."""
    return module in modules_of(parent) and not (strict and module is parent)


def on_host(counts: Any, as_numpy: bool = False, **_: Any) -> Any:
    return counts.numpy() if as_numpy and torch.is_tensor(counts) else counts


def for_the_fake_world() -> list[Any]:
    return [
        everywhere("validate_uneven_dtensor", None),  # these two compare shards with the other ranks
        everywhere("update_uneven_dtensor_chunk_metadata", None),
        everywhere("get_nccl_options", None),  # the fake backend refuses them
    ]


def for_the_gpu(launch: Launch) -> list[Any]:
    return [
        mock.patch.multiple(torch.cuda, **{name: mock.MagicMock() for name in STREAMS}),
        mock.patch("torch.cuda.device_count", return_value=launch.per_node),
        mock.patch("torch.cuda.is_current_stream_capturing", lambda: False),
        mock.patch("torch.cuda.is_available", lambda: False),
        mock.patch("torch.cuda.current_device", lambda: "cpu"),
        mock.patch.object(RotaryEmbedding, "_get_cached_emb", lambda self, *asked: self._get_emb_and_scale(*asked[:2])),
        mock.patch.object(token_dispatcher, "maybe_move_tensor_to_cpu", on_host),
        mock.patch.object(multi_latent_attention, "QuantizedTensor", mock.Mock),
        mock.patch.object(param_and_grad_buffer, "is_submodule", is_submodule),
        mock.patch.object(megatron_fsdp, "is_submodule", is_submodule),
        mock.patch.object(initialize, "_set_random_seed"),
        everywhere("get_cuda_rng_tracker", mock.MagicMock()),
        everywhere("_get_all_rng_states", ()),
        everywhere("_set_all_rng_states", None),
        everywhere("is_inference_column_parallel_linear", False),
        everywhere("report_memory", None),
        mock.patch.object(WrappedTorchNorm, "__new__", plain_norm),  # these two refuse SP and CP
        mock.patch.object(DotProductAttention, "__init__", lambda self, *_, **__: torch.nn.Module.__init__(self)),
        mock.patch.object(DotProductAttention, "forward", attend),
        mock.patch.object(FullyShardedDataParallelV1, "sync_rng_states_across_tp_group"),
        GpuOnCpu(),
    ]


def wrapped_model(args: Any, launch: Launch) -> tuple[list[Any], Any]:
    vars(args).update(WITHOUT_KERNELS)
    if args.multi_latent_attention and not args.q_lora_rank:  # only Transformer Engine norms the keys' latent alone
        args.qk_layernorm = False
    config = argument_utils.pretrain_cfg_container_from_args(args)
    config.validate()
    global_vars.set_run_config(config)
    join_fake_world(launch)
    for stand_in in for_the_fake_world() + ([] if torch.cuda.is_available() else for_the_gpu(launch)):
        FOR_GOOD.enter_context(stand_in)
    groups = initialize.initialize_megatron(training=True, allow_no_cuda=True, skip_dependency_compilation=True)
    argument_utils.resolve_tokenizer_vocab_size(config)
    model, optimizer, _ = training.setup_model_and_optimizer(
        ModelType.encoder_or_decoder,
        cfg_container=config,
        pg_collection=groups or ProcessGroupCollection.use_mpu_process_groups(),
    )
    return model, optimizer


def parse(launch: Launch) -> tuple[Any, dict[str, Any]]:
    sys.argv = [launch.entry, *launch.words]
    with everywhere("is_te_min_version", True), everywhere("get_device_arch_version", launch.expected["sm"]):
        args = arguments.parse_and_validate_args()
        args.apply_rope_fusion = args.moe_permute_fusion = False
        return args, model_facts(args, argument_utils.core_transformer_config_from_args(args))


def trainer(launch: Launch) -> Callable[[], Any]:
    args, found = parse(launch)
    chunks, optimizer = wrapped_model(args, launch)
    text = itertools.repeat(torch.randint(args.vocab_size, (args.micro_batch_size, args.seq_length + 1)))

    def step() -> None:
        for chunk in chunks:
            chunk.zero_grad_buffer()
        optimizer.zero_grad()
        get_forward_backward_func()(
            forward_step_func=forward_step,
            data_iterator=[text] * len(chunks),
            model=chunks,
            num_microbatches=found["micro_batches"],
            seq_length=args.seq_length,
            micro_batch_size=args.micro_batch_size,
        )
        optimizer.step()

    return step


def facts(launch: Launch) -> dict[str, Any]:
    args, found = parse(launch)
    experts = (args.num_experts or 0) // args.expert_model_parallel_size * args.num_layers
    if args.use_megatron_fsdp and experts > 2048:
        raise ImportError(f"without Transformer Engine, FSDP takes too long to wrap {experts} experts")
    FOR_GOOD.enter_context(hollow())
    chunks, _ = wrapped_model(args, launch)
    pp, stage = args.pipeline_model_parallel_size, parallel_state.get_pipeline_model_parallel_rank()
    found["stage_layers"][stage::pp] = [len(get_attr_wrapped_model(chunk, "decoder").layers) for chunk in chunks]
    found["dp"] = parallel_state.get_data_parallel_world_size()
    found["etp"] = parallel_state.get_expert_tensor_parallel_world_size() if args.num_experts else 1
    return found
