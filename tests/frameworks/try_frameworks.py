"""Starts exported scripts on the real frameworks, without a GPU. `./dev try-frameworks` runs it.

Usage: try_frameworks.py megatron|torchtitan|deepspeed FOLDER

Each N.sh in FOLDER is run by bash, with a stand-in for torchrun that only records its arguments and environment.
on_FRAMEWORK.py then starts one rank of that launch, under a fake process group, as far as the wrapped model.
It defines PACKAGE, and facts(launch), whose every key must have the value that N.json expects.
Its trainer(launch) is for trace_memory.py and time_rank.py.
"""

import contextlib
import importlib
import importlib.metadata
import io
import json
import logging
import multiprocessing
import os
import subprocess
import sys
import traceback
import warnings
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any
from unittest import mock

import torch
from torch.distributed.run import parse_args

NOT_TRIED = 77  # the script needs a package, such as DeepEP, that a machine without a GPU cannot have
STAND_INS = {
    "torchrun": 'printf "%s\\0" "$@" > argv; env -0 > environment',
    "srun": 'exec "$@"',
    "scontrol": "echo localhost",
}


@dataclass
class Launch:
    gpus: int
    per_node: int
    rank: int  # the one to play: the first for even scripts, the last for odd ones
    entry: str  # the program or module that torchrun starts
    words: list[str]
    expected: dict[str, Any]


def capture(script: Path) -> Launch:
    """Runs the script, and takes on the folder and the environment that it gives to one rank."""
    os.chdir(script.parent)
    Path("bin").mkdir(exist_ok=True)
    for command, body in STAND_INS.items():
        Path("bin", command).write_text(f"#!/bin/bash\n{body}\n")
        Path("bin", command).chmod(0o755)
    start = {"PATH": f"{script.parent / 'bin'}:/usr/bin:/bin", "SLURM_JOB_NODELIST": "localhost"}
    subprocess.run(["bash", script], env=start, check=True)
    environment = dict(line.split("=", 1) for line in Path("environment").read_text().split("\0")[:-1])
    del environment["PATH"]
    run = parse_args(Path("argv").read_text().split("\0")[:-1])
    per_node = int(run.nproc_per_node)
    gpus = int(run.nnodes) * per_node
    rank = gpus - 1 if int(script.stem) % 2 else 0
    os.environ.update(environment, WORLD_SIZE=str(gpus), RANK=str(rank), LOCAL_RANK=str(rank % per_node))
    sys.path[:0] = environment.get("PYTHONPATH", "").split(os.pathsep)
    os.environ["LOCAL_WORLD_SIZE"] = str(per_node)
    expected = json.loads(script.with_suffix(".json").read_text())
    return Launch(gpus, per_node, rank, run.training_script, run.training_script_args, expected)


def join_fake_world(launch: Launch) -> None:
    """A process group of all the launch's ranks, whose collectives do nothing."""
    from torch.testing._internal.distributed.fake_pg import FakeStore

    torch.distributed.init_process_group("fake", store=FakeStore(), rank=launch.rank, world_size=launch.gpus)


def try_script(framework: ModuleType, script: Path) -> None:
    try:
        launch = capture(script)
        with (
            mock.patch("torch.cuda.get_device_capability", return_value=(launch.expected["sm"], 0)),
            contextlib.redirect_stdout(io.StringIO()),
        ):
            facts = framework.facts(launch)
        wrong = {key: value for key, value in facts.items() if value != launch.expected[key]}
        complaint = "".join(f"{key}: {value}, not {launch.expected[key]}\n" for key, value in wrong.items())
    except ImportError as error:
        print(f"NOT TRIED {script}: {error}")
        sys.exit(NOT_TRIED)
    except (Exception, SystemExit):  # noqa: BLE001 - any refusal by the framework is the finding
        complaint = traceback.format_exc(limit=-4, chain=False)
    if complaint:
        sys.exit(f"REFUSED {script}: {complaint}")


def main(name: str, folder: Path) -> int:
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    framework = importlib.import_module(f"on_{name}")
    scripts = sorted(folder.glob("*.sh"))
    codes = []
    for script in scripts:  # a process each, since the frameworks keep their groups in globals
        process = multiprocessing.get_context("fork").Process(target=try_script, args=(framework, script))
        process.start()
        process.join()
        codes.append(process.exitcode)
    started, tried = codes.count(0), len(codes) - codes.count(NOT_TRIED)
    version = importlib.metadata.version(framework.PACKAGE)
    print(f"{framework.PACKAGE} {version} starts {started} of the {tried} scripts that it could try, out of {len(scripts)}")
    return 0 if 0 < started == tried else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], Path(sys.argv[2]).resolve()))
