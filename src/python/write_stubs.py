"""Writes the package's type stubs from the engine's table of commands: write_stubs.py MODULE_FOLDER OUTPUT."""

import importlib
import json
import sys
import textwrap
from pathlib import Path

HEAD = """\
# Generated from the table of commands.
from collections.abc import Iterable, Mapping
from os import PathLike
from typing import Literal, TypeAlias

from ._core import InputError as InputError
from ._core import MachineError as MachineError
from ._result import Result as Result

__version__: str

Switch: TypeAlias = bool | Iterable[bool]
Counts: TypeAlias = int | str | Iterable[int | str]
Numbers: TypeAlias = float | str | Iterable[float | str]
Words: TypeAlias = str | Iterable[str]
Paths: TypeAlias = str | PathLike[str] | Iterable[str | PathLike[str]]
"""


def main(module_folder: str, output: str) -> None:
    # The package is not assembled yet, so its two parts are imported where they lie.
    sys.path += [module_folder, str(Path(__file__).parent / "meshplan")]
    core, keywords = map(importlib.import_module, ("_core", "_keywords"))

    stubs = [HEAD]
    for command in json.loads(core.commands()):
        operands = command["operands"]
        parameters = []
        if operands["max"]:
            parameters.append(f"{operands['key']}: Paths" + ("" if operands["min"] else " | None = None"))
        if command["flags"]:
            parameters.append("*")
        for flag in command["flags"]:
            parameters.append(f"{keywords.parameter_name(flag['key'])}: {keywords.type_of(flag)} | None = None")
        listed = "".join(f"    {parameter},\n" for parameter in parameters)
        doc = textwrap.indent(f'r"""{keywords.docstring(command)}\n"""', "    ")
        stubs.append(f"def {command['name']}(\n{listed}) -> Result:\n{doc}\n")
    Path(output).write_text("\n".join(stubs), encoding="utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
