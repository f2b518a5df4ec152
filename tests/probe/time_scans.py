"""Times the reference kernels of Mamba-2 (mamba_ssm) or gated DeltaNet (fla), as rows of scans.csv.

python3 tests/probe/time_scans.py mamba2
"""

import sys

import torch
from triton.testing import do_bench

TOKENS = [(16, 4096), (4, 16384)]  # so many that the time is the kernels' and not the launches'
# Heads, head size, state or key size and groups: Nemotron 3 Nano and Super; Qwen3.5 35B.
LAYERS = {"mamba2": [(64, 64, 128, 8), (128, 64, 128, 8)], "deltanet": [(32, 128, 128, 32)]}


def normal(*shape, dtype=torch.bfloat16):
    return torch.randn(shape, device="cuda", dtype=dtype, requires_grad=True)


def mamba2(batch, length, heads, head_dim, state, groups):
    from mamba_ssm.ops.triton.ssd_combined import mamba_chunk_scan_combined

    x, dt = normal(batch, length, heads, head_dim), normal(batch, length, heads)
    b, c = normal(batch, length, groups, state), normal(batch, length, groups, state)
    a = (-torch.rand(heads, device="cuda")).requires_grad_()
    return lambda: mamba_chunk_scan_combined(x, dt, a, b, c, 128, dt_softplus=True), [x, dt, a, b, c]


def deltanet(batch, length, heads, head_dim, key_dim, _groups):
    from fla.ops.gated_delta_rule import chunk_gated_delta_rule

    q, k = normal(batch, length, heads, key_dim), normal(batch, length, heads, key_dim)
    v = normal(batch, length, heads, head_dim)
    g = (-torch.rand(batch, length, heads, device="cuda")).requires_grad_()
    beta = torch.rand(batch, length, heads, device="cuda", dtype=torch.bfloat16, requires_grad=True)
    return lambda: chunk_gated_delta_rule(q, k, v, g, beta, use_qk_l2norm_in_kernel=True)[0], [q, k, v, g, beta]


def times(forward, inputs):
    output = forward()
    gradient = torch.randn_like(output)
    forward_us = 1e3 * do_bench(forward, return_mode="median")
    print(f"{forward_us:.0f},", end="", flush=True)
    return 1e3 * do_bench(lambda: torch.autograd.grad(output, inputs, gradient, retain_graph=True), return_mode="median")


kernel = sys.argv[1]
for layer in LAYERS[kernel]:
    for tokens in TOKENS:
        print(kernel, *tokens, *layer, sep=",", end=",")
        print(f"{times(*{'mamba2': mamba2, 'deltanet': deltanet}[kernel](*tokens, *layer)):.0f}", flush=True)
