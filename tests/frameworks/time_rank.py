"""Times one rank of a large job on one GPU. `./dev time-rank` runs it.

Usage: time_rank.py PLAN TABLE [ID...]

Each row of TABLE trains under a fake process group, and these figures of a step are written back into it: its time,
the time of its kernels by kind, and their number. Jobs compile side by side, and are then timed one at a time.
The table was made on an H200 with torch 2.11.0, torchtitan 0.2.2, megatron-core 0.21.0 and deepspeed 0.20.4.
"""

import contextlib
import importlib
import io
import logging
import multiprocessing
import os
import re
import statistics
import sys
import tempfile
import time
import traceback
import warnings
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from job_table import exported, read_rows, write_rows
from torch._C._distributed_c10d import FakeWork

AT_ONCE = 8
STEPS = 9
TRAFFIC = "stand-in for traffic"
KINDS = {"attention_s": "flash|fmha|sdpa|attention", "gemm_s": "nvjet|gemm|cutlass", "other_s": ""}


def gather(output: torch.Tensor, own: torch.Tensor) -> None:
    output.view(-1, own.numel()).copy_(own.flatten().clone())


def scatter(output: torch.Tensor, whole: torch.Tensor) -> None:
    output.view(-1).copy_(whole.flatten()[: output.numel()])


def fill_collectives(device: str) -> torch.library.Library:
    """The fake group leaves its outputs unwritten, and a GPU draws less power on zeros or NaNs than on real numbers."""

    def stand_in(fill: Callable[..., None], returns_output: bool) -> Callable[..., Any]:
        def collective(outputs: Any, inputs: Any, *_: Any, **__: Any) -> Any:
            with torch.profiler.record_function(TRAFFIC):
                for pair in zip(outputs, inputs, strict=True) if isinstance(outputs, list) else [(outputs, inputs)]:
                    fill(*pair)
            return (outputs, FakeWork().boxed()) if returns_output else FakeWork().boxed()

        return collective

    library = torch.library.Library("c10d", "IMPL")
    library.impl("_allgather_base_", stand_in(gather, True), device)
    library.impl("allgather_into_tensor_coalesced_", stand_in(gather, False), device)
    library.impl("_reduce_scatter_base_", stand_in(scatter, True), device)
    library.impl("reduce_scatter_tensor_coalesced_", stand_in(scatter, False), device)
    library.impl("alltoall_base_", stand_in(scatter, False), device)
    return library


def trainer(plan: Path, row: dict[str, str], folder: Path) -> Callable[[], Any]:
    if row["stack"] == "torchtitan":
        return importlib.import_module("on_torchtitan_02").trainer(row)
    framework = row["stack"].removesuffix("-2021")  # Megatron's local layers are the descendants of that year's
    launch = exported(plan, {**row, "stack": framework}, folder)
    return importlib.import_module(f"on_{framework}").trainer(launch)


def seconds_of(step: Callable[[], Any]) -> float:
    began = time.perf_counter()
    step()
    torch.cuda.synchronize()
    return time.perf_counter() - began


def kernels_of(step: Callable[[], Any]) -> tuple[Counter[str], int]:
    """Seconds by name, and how many there are. The stand-ins' copies go by one name."""
    with torch.profiler.profile() as profile:
        seconds_of(step)
    seconds: Counter[str] = Counter()
    count = 0
    for event in profile.events():
        caller = event
        while caller and caller.name != TRAFFIC:
            caller = caller.cpu_parent
        for kernel in event.kernels:
            seconds[TRAFFIC if caller else kernel.name] += kernel.duration * 1e-6
            count += not caller
    return seconds, count


def figures_of(name: str, step: Callable[[], Any]) -> dict[str, str]:
    until = time.perf_counter() + 0.7  # the card reaches its power limit
    while time.perf_counter() < until:
        seconds_of(step)
    times = [seconds_of(step) for _ in range(STEPS)]
    seconds, count = kernels_of(step)
    largest = [f"{taken * 1e3:8.2f} ms {kernel[:140]}" for kernel, taken in seconds.most_common(24)]
    print(f"{name}: {min(times):.4f} to {max(times):.4f} s, loss {step()}", *largest, sep="\n", flush=True)
    figures = Counter({"step_time_s": statistics.median(times), "traffic_s": seconds.pop(TRAFFIC, 0)})
    for kernel, taken in seconds.items():
        figures[next(kind for kind, pattern in KINDS.items() if re.search(pattern, kernel, re.IGNORECASE))] += taken
    return {key: f"{figures[key]:.4f}" for key in ("step_time_s", "traffic_s", *KINDS)} | {"kernels": str(count)}


def run(plan: Path, row: dict[str, str], compiled: Any, turn: Any, results: Any) -> None:
    _library = fill_collectives("CUDA")
    step = None
    with tempfile.TemporaryDirectory() as folder:
        try:
            with contextlib.redirect_stdout(io.StringIO()):
                warming = trainer(plan, row, Path(folder))
                for _ in range(3):
                    warming()
                    torch.cuda.empty_cache()
            step = warming
        except Exception:  # noqa: BLE001 - the other jobs wait for this one
            print(f"{row['id']} FAILED: {traceback.format_exc(limit=-8)}", flush=True)
        finally:
            compiled.wait(timeout=300)
        with turn:
            if step:
                results[row["id"]] = figures_of(row["id"], step)
                torch.cuda.empty_cache()


def main(plan: Path, table: Path, named: list[str]) -> int:
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    os.chdir(table.parent)
    rows = read_rows(table)
    chosen = [row for row in rows if not named or row["id"] in named]
    context = multiprocessing.get_context("fork")
    results = context.Manager().dict()
    for first in range(0, len(chosen), AT_ONCE):
        wave = chosen[first : first + AT_ONCE]
        shared = (context.Barrier(len(wave)), context.Lock(), results)
        jobs = [context.Process(target=run, args=(plan, row, *shared)) for row in wave]
        for job in jobs:
            job.start()
        for job, row in zip(jobs, wave, strict=True):
            job.join()
            row.update(results.get(row["id"], {}))
        write_rows(table, rows)
    return int(len(results) < len(chosen))


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]).resolve(), sys.argv[3:]))
