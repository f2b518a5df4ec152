"""Tables of jobs, whose columns are the flags of `plan export` and then the figures that were measured."""

import csv
import subprocess
from pathlib import Path

from try_frameworks import Launch, capture

NOT_FLAGS = ("id", "set", "memory_rank", "kernels")
UNITS = ("_mib", "_gib", "_s")


def read_rows(table: Path) -> list[dict[str, str]]:
    return list(csv.DictReader(table.read_text().splitlines()))


def write_rows(table: Path, rows: list[dict[str, str]]) -> None:
    with table.open("w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)


def exported(plan: Path, row: dict[str, str], folder: Path) -> Launch:
    script = folder / ("1.sh" if row.get("memory_rank") == "last" else "0.sh")
    given = {key: value for key, value in row.items() if value and key not in NOT_FLAGS and not key.endswith(UNITS)}
    flags = [f"--{key.replace('_', '-')}={value}" for key, value in given.items()]
    script.write_bytes(subprocess.run([plan, "export", "--slurm", *flags], capture_output=True, check=False).stdout)
    script.with_suffix(".json").write_text('{"sm": 9}')
    return capture(script)
