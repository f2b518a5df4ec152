"""Times PyTorch's grouped GEMM on the uneven groups in an output of `plan-probe bench`, and compares the two.

    plan-probe bench --sets grouped > bench.txt && python3 tests/probe/race_pytorch.py bench.txt

The method is the probe's: normal data that does not stay in L2, a CUDA graph, and a card at its power limit.
"""

import math
import re
import statistics
import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch

ROW = re.compile(r"(bf16 (\w\w) (\d+)x(\d+)x(\d+) in (\d+) groups \+-(\d+)%) +sustained +\S+ +(\S+)")
COPIES = 3


def group_sizes(mean: int, groups: int, spread: int) -> list[int]:
    """As groups_of in src/probe/host/groups.cpp."""
    step = 8 if mean % 8 == 0 else 1
    draws = np.random.RandomState(5489).randint(2**32, size=groups, dtype=np.uint32)  # std::mt19937
    sizes: list[int] = []
    for i, draw in enumerate(draws):
        sizes.append(mean + int(mean * spread // 100 * (2 * i - groups + 1) / (groups - 1) / step) * step)
        other = int(draw) % (i + 1)
        sizes[i], sizes[other] = sizes[other], sizes[i]
    return sizes


def operands(form: str, m: int, n: int, k: int, groups: int) -> tuple[torch.Tensor, torch.Tensor]:
    def normal(*shape: int) -> torch.Tensor:
        return torch.randn(shape, dtype=torch.bfloat16, device="cuda")

    if form == "tn":
        return normal(groups * k, m).T, normal(groups * k, n)
    return normal(groups * m, k), normal(groups, n, k).mT if form == "nt" else normal(groups, k, n)


def seconds_for(work: Callable[[], object], duration: float) -> float:
    start, stop = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
    calls, elapsed = 0, 0.0
    start.record()
    while elapsed < duration:
        for _ in range(10):
            work()
        calls += 10
        stop.record()
        stop.synchronize()
        elapsed = start.elapsed_time(stop) / 1e3
    return elapsed / calls


def rate(form: str, m: int, n: int, k: int, groups: int, spread: int, settle: float) -> float:
    sizes = group_sizes(k if form == "tn" else m, groups, spread)
    ends = torch.tensor(sizes, device="cuda").cumsum(0, dtype=torch.int32)
    inputs = [operands(form, m, n, k, groups) for _ in range(COPIES)]
    torch._grouped_mm(*inputs[0], offs=ends)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        for a, b in inputs:
            torch._grouped_mm(a, b, offs=ends)
    seconds_for(graph.replay, settle)
    return 2 * m * n * k * groups * COPIES / seconds_for(graph.replay, 0.2) / 1e12


def main() -> None:
    rows = ROW.findall(Path(sys.argv[1]).read_text())
    if not rows:
        sys.exit(f"{sys.argv[1]} has no uneven BF16 groups")
    print(f"{'PyTorch ' + torch.__version__:48}{'PyTorch':>9}{'ours':>9}{'ratio':>8}")
    ratios: list[float] = []
    for name, form, *sizes, ours in rows:
        m, n, k, groups, spread = map(int, sizes)
        theirs = rate(form, m, n, k, groups, spread, settle=0.15 if ratios else 2)
        ratios.append(float(ours) / theirs)
        print(f"{name:48}{theirs:9.1f}{ours:>9}{ratios[-1]:8.3f}")
    mean = math.exp(statistics.fmean(map(math.log, ratios)))
    print(f"{mean:.3f} (geometric mean of {len(ratios)} ratios, from {min(ratios):.3f} to {max(ratios):.3f})")


if __name__ == "__main__":
    main()
