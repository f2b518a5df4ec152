"""Training without a GPU or its memory. Every large tensor is real to PyTorch, but its pages are never touched: an
operator on one only works out the shapes of its results. Small tensors and integers are computed, so that the code
around the kernels, which reads token counts and norms, takes its usual path.
"""

import contextlib
import itertools
import mmap
import weakref
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple
from unittest import mock

import torch
from torch._C._distributed_c10d import FakeWork
from torch._dynamo.backends.common import aot_autograd
from torch._functorch.aot_autograd import make_boxed_func
from torch._functorch.partitioners import min_cut_rematerialization_partition
from torch._inductor.decomposition import select_decomp_table
from torch.utils import _pytree as pytree
from torch.utils._python_dispatch import TorchDispatchMode, is_traceable_wrapper_subclass_type

LARGE = 4096  # elements
MAP_NORESERVE = 0x4000
aten = torch.ops.aten
RESHAPING = (aten._unsafe_view, aten.set_)


def is_large(value: Any) -> bool:
    if not isinstance(value, torch.Tensor) or not value.is_cpu:
        return False
    return value.numel() > LARGE and (value.is_floating_point() or value.is_complex())


def on_meta(value: Any) -> Any:
    if isinstance(value, torch.Tensor):
        return torch.empty_strided(value.shape, value.stride(), dtype=value.dtype, device="meta")
    return torch.device("meta") if isinstance(value, torch.device) else value


def hollow_like(meta: torch.Tensor) -> torch.Tensor:
    size = meta.untyped_storage().nbytes()
    if size > 2**34:  # Linux refuses to promise more than it has
        pages = mmap.mmap(-1, size, mmap.MAP_PRIVATE | MAP_NORESERVE)
        return torch.frombuffer(pages, dtype=meta.dtype).as_strided(meta.shape, meta.stride())
    tensor = torch.empty_strided(meta.shape, meta.stride(), dtype=meta.dtype, device="cpu")
    return tensor if is_large(tensor) or size > 2**26 else tensor.zero_()


def makes_large(func: Any, args: Any, kwargs: dict[str, Any]) -> bool:
    """Whether it is a factory, such as zeros, that is asked for a large tensor."""
    sizes = [arg for arg, formal in zip(args, func._schema.arguments, strict=False) if formal.name == "size"]
    if func is aten.empty_like.default and args[0].is_meta:
        sizes = [args[0].shape]
    floating = (kwargs.get("dtype") or torch.float).is_floating_point
    on_cpu = str(kwargs.get("device")) == "cpu"
    return on_cpu and floating and bool(sizes) and torch.Size(sizes[0]).numel() > LARGE


class Storage(NamedTuple):
    size: int
    made_by: str


class Hollow(TorchDispatchMode):
    """Skips the kernels, and keeps a ledger of the storage that is alive."""

    def __init__(self) -> None:
        super().__init__()
        self.ledger: dict[int, Storage] = {}
        self.serials: dict[int, int] = {}  # by the id of a storage, which Python uses again
        self.next_serial = itertools.count()
        self.allocated = self.peak = 0
        self.at_peak: dict[int, Storage] = {}
        self.began_backward = False
        self.shapes: dict[Any, Any] = {}

    @classmethod
    def ignore_compile_internals(cls) -> bool:
        return True

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if any(map(is_traceable_wrapper_subclass_type, types)):
            return NotImplemented
        kwargs = kwargs or {}
        if torch._guards.active_fake_mode():  # PyTorch is working out shapes itself
            return func(*args, **kwargs)
        self.began_backward |= torch._C._current_graph_task_id() >= 0
        leaves, tree = pytree.tree_flatten((args, kwargs))
        reshapes = func.is_view or torch.Tag.inplace_view in func.tags or func.overloadpacket in RESHAPING
        large = any(map(is_large, leaves)) or makes_large(func, args, kwargs)
        if large and not reshapes and str(kwargs.get("device")) != "meta":
            result = self.skip(func, leaves, tree)
        else:
            result = func(*args, **kwargs)
        for tensor in pytree.tree_leaves(result):
            if isinstance(tensor, torch.Tensor) and tensor.is_cpu:
                self.count(tensor.untyped_storage(), f"{func.__name__} {list(tensor.shape)} {tensor.dtype}")
        return result

    def skip(self, func: Any, leaves: list[Any], tree: Any) -> Any:
        if func.namespace == "c10d":
            done = FakeWork().boxed()
            return (pytree.tree_unflatten(leaves, tree)[0][0], done) if len(func._schema.returns) > 1 else done
        if func.namespace == "_c10d_functional" and "wait" in func.__name__:
            return leaves[0]
        key = (func, *((x.shape, x.stride(), x.dtype) if isinstance(x, torch.Tensor) else str(x) for x in leaves))
        if key not in self.shapes:
            metas = list(map(on_meta, leaves))
            args, kwargs = pytree.tree_unflatten(metas, tree)
            self.shapes[key] = func(*args, **kwargs), {id(meta): i for i, meta in enumerate(metas)}, metas
        shapes, given, _ = self.shapes[key]
        result = pytree.tree_map_only(
            torch.Tensor, lambda meta: leaves[given[id(meta)]] if id(meta) in given else hollow_like(meta), shapes
        )
        if func is aten.topk.default:  # routing is balanced
            result[1].copy_(torch.arange(result[1].numel()).view_as(result[1]) % leaves[0].shape[-1])
        return result

    def count(self, storage: torch.UntypedStorage, label: str) -> None:
        if id(storage) not in self.serials:
            self.serials[id(storage)] = next(self.next_serial)
            weakref.finalize(storage, self.free, id(storage))
        serial = self.serials[id(storage)]
        before = self.ledger.get(serial, Storage(0, label))
        self.ledger[serial] = before._replace(size=storage.nbytes())
        self.allocated += storage.nbytes() - before.size
        if self.allocated > self.peak * 1.0005:
            self.peak, self.at_peak = self.allocated, dict(self.ledger)

    def free(self, key: int) -> None:
        self.allocated -= self.ledger.pop(self.serials.pop(key)).size

    def largest_at_peak(self) -> list[str]:
        counts = Counter(self.at_peak.values())
        totals = sorted(((kind.size * count, count, kind.made_by) for kind, count in counts.items()), reverse=True)
        return [f"{size / 2**30:8.2f} GiB {count:5} x {made_by}" for size, count, made_by in totals[:24]]


class FlashAttention(torch.autograd.Function):
    """Holds what the real one does: its inputs, output and statistics, and then the queries' gradient in FP32."""

    @staticmethod
    def forward(ctx: Any, query: torch.Tensor, key: torch.Tensor, value: torch.Tensor) -> torch.Tensor:
        width = value.shape[-1]
        output = torch.empty_like(query if query.shape[-1] == width else query[..., :width])
        ctx.save_for_backward(query, key, value, output, query.new_empty(query.shape[:-1], dtype=torch.float))
        return output

    @staticmethod
    def backward(ctx: Any, _: torch.Tensor) -> tuple[torch.Tensor, ...]:
        inputs = ctx.saved_tensors[:3]
        _summed = torch.empty_like(inputs[0], dtype=torch.float)
        return tuple(map(torch.empty_like, inputs))


class RmsNorm(torch.autograd.Function):
    """PyTorch fuses it only on a GPU."""

    @staticmethod
    def forward(ctx: Any, hidden: torch.Tensor, weight: torch.Tensor) -> torch.Tensor:
        ctx.save_for_backward(hidden, weight, hidden.new_empty(hidden.shape[:-1], dtype=torch.float))
        return hidden.new_empty(hidden.shape)

    @staticmethod
    def backward(ctx: Any, _: torch.Tensor) -> tuple[torch.Tensor, ...]:
        return tuple(tensor.new_empty(tensor.shape) for tensor in ctx.saved_tensors[:2])


def one_kernel(region: torch.fx.GraphModule, _: Any) -> Any:
    """What a compiler makes of a region: only those of its results that are not views of its inputs take memory."""
    inputs = [node.meta["val"] for node in region.graph.find_nodes(op="placeholder")]
    results = [node and node.meta["val"] for node in region.graph.output_node().args[0]]

    def run(*given: Any) -> list[Any]:
        pairs = zip(inputs, given, strict=True)
        bases = {id(traced.untyped_storage()): real for traced, real in pairs if torch.is_tensor(real)}

        def make(result: torch.Tensor) -> torch.Tensor:
            key = id(result.untyped_storage())
            if key not in bases:
                bases[key] = hollow_like(result)
            offset = bases[key].storage_offset()
            return torch.empty(0, dtype=result.dtype).set_(bases[key].untyped_storage(), offset, result.shape, result.stride())

        return pytree.tree_map_only(torch.Tensor, make, results)

    return make_boxed_func(run)


def stand_in_for_kernels() -> None:
    """Call it before a framework is imported. A compiled region keeps what Inductor's partitioner chooses."""
    compile_ = torch.compile
    backend = aot_autograd(
        fw_compiler=one_kernel, partition_fn=min_cut_rematerialization_partition, decompositions=select_decomp_table
    )
    torch.compile = lambda region=None, **_: compile_(region, backend=backend, dynamic=False)
    torch.nn.functional.rms_norm = lambda hidden, shape, weight, eps: RmsNorm.apply(hidden, weight)
    torch.nn.functional.scaled_dot_product_attention = lambda *qkv, **_: FlashAttention.apply(*qkv[:3])


@contextlib.contextmanager
def hollow() -> Iterator[Hollow]:
    mode, resize = Hollow(), torch.UntypedStorage.resize_

    def resize_and_count(storage: torch.UntypedStorage, size: int) -> None:
        resize(storage, size)
        mode.count(storage, "resized")

    with mock.patch.object(torch.UntypedStorage, "resize_", resize_and_count), mode:
        yield mode
