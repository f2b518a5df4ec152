"""Measures memory without a GPU. `./dev trace-memory` runs it.

Usage: trace_memory.py PLAN TABLE [ID...]

Each row of TABLE is exported by the program PLAN, and one rank of that script trains two steps on hollow tensors. The
second step's figures are written back into the row. Rows that are named also list their largest tensors at the peak.
"""

import contextlib
import importlib
import io
import logging
import multiprocessing
import sys
import tempfile
import warnings
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from types import ModuleType
from unittest import mock

import torch
from hollow import Storage, hollow, stand_in_for_kernels
from job_table import exported, read_rows, write_rows

LAYERS = ("TransformerBlock", "DecoderLayer", "TransformerLayer")


def framework_of(row: dict[str, str]) -> ModuleType:
    return importlib.import_module(f"on_{row['stack']}")


def trace(plan: Path, row: dict[str, str], folder: Path) -> tuple[dict[str, str], list[str]]:
    launch = exported(plan, row, folder)
    entering: list[dict[int, Storage]] = []
    with (
        mock.patch("torch.cuda.get_device_capability", return_value=(9, 0)),
        contextlib.redirect_stdout(io.StringIO()),
        hollow() as memory,
    ):
        step = framework_of(row).trainer(launch)
        step()
        memory.peak, memory.began_backward = 0, False

        def enter(module: torch.nn.Module, _: object) -> None:
            if is_layer(module) and not memory.began_backward and len(entering) < 16:
                entering.append(dict(memory.ledger))

        torch.nn.modules.module.register_module_forward_pre_hook(enter)
        step()
    # What the fourth and fifth layers made, and is still alive some layers on, when the sharding's buffers have gone.
    before, after, later = entering[3], entering[5], entering[-1]
    kept = sum(storage.size for serial, storage in later.items() if serial in after and serial not in before) / 2
    figures = {"layer_kept_mib": f"{kept / 2**20:.0f}", "peak_allocated_gib": f"{memory.peak / 2**30:.2f}"}
    return figures, memory.largest_at_peak()


def is_layer(module: torch.nn.Module) -> bool:
    return type(module).__name__.endswith(LAYERS) and not hasattr(module, "layers")


def main(plan: Path, table: Path, named: list[str]) -> None:
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    rows = read_rows(table)
    for row in rows:
        if named and row["id"] not in named:
            continue
        framework_of(row)
        # A process each, since the frameworks keep their groups in globals.
        with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
            figures, tensors = pool.submit(trace, plan, row, Path(folder)).result()
        row.update(figures)
        print(f"{row['id']}: {figures}", *(tensors if named else []), sep="\n", flush=True)
        write_rows(table, rows)


if __name__ == "__main__":
    stand_in_for_kernels()
    main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]).resolve(), sys.argv[3:])
