"""Installs packages of conda-forge in a folder, without root or conda: conda_tools.py FOLDER SPEC..."""

import asyncio
import os
import sys
import tempfile
from pathlib import Path

import rattler


async def install(folder: Path, specs: list[str], downloads: Path) -> None:
    packages = await rattler.solve(
        [os.environ.get("MESHPLAN_CONDA_CHANNEL", "conda-forge")],
        specs,
        gateway=rattler.Gateway(cache_dir=downloads),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(packages, folder, cache_dir=downloads, show_progress=False)


def main(folder: Path, specs: list[str]) -> None:
    receipt = folder / "installed.txt"
    if receipt.exists() and receipt.read_text().splitlines() == specs:
        return
    print(f"installing {', '.join(specs)} from conda-forge in {folder}", file=sys.stderr)
    folder.mkdir(parents=True, exist_ok=True)
    # On the same disk, files are linked and not copied. Nothing stays in a home folder that has a quota.
    with tempfile.TemporaryDirectory(dir=folder.parent) as downloads:
        asyncio.run(install(folder, specs, Path(downloads)))
    receipt.write_text("\n".join(specs))


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute(), sys.argv[2:])
