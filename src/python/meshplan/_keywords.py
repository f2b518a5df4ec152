"""How a command's flags look as a function's parameters, both at run time and in the type stubs."""

import keyword
import re
import textwrap
from inspect import Parameter, Signature
from typing import Any

Command = dict[str, Any]  # an item of api::commands_json()


def parameter_name(key: str) -> str:
    return key + "_" if keyword.iskeyword(key) else key


def type_of(flag: dict[str, Any]) -> str:
    """Every setting also takes text, such as "8k", and a search takes lists."""
    value = flag["value"]
    if not value:
        return "Switch"
    if flag["choices"]:
        return f"Literal[{', '.join(map(repr, flag['choices']))}] | Words"
    if "FILE" in value or "DIR" in value:
        return "Paths"
    if value.startswith("NAME=VALUE"):
        return "Mapping[str, object] | Words"
    return "Counts" if value.startswith("N") and not value.startswith("NAME") else "Numbers"


def signature(command: Command) -> Signature:
    operands = command["operands"]
    parameters = []
    if operands["max"]:
        default = Parameter.empty if operands["min"] else None
        parameters.append(Parameter(operands["key"], Parameter.POSITIONAL_OR_KEYWORD, default=default))
    for flag in command["flags"]:
        parameters.append(Parameter(parameter_name(flag["key"]), Parameter.KEYWORD_ONLY, default=None))
    return Signature(parameters)


def docstring(command: Command) -> str:
    lines = [command["summary"], "", *textwrap.wrap(command["description"], 100)]
    for group in dict.fromkeys(flag["group"] for flag in command["flags"]):
        lines += ["", group + ":"]
        for flag in command["flags"]:
            if flag["group"] == group:
                choices = f" [{', '.join(flag['choices'])}]" if flag["choices"] else ""
                entry = f"{parameter_name(flag['key'])}: {flag['help']}{choices}"
                lines += textwrap.wrap(entry, 100, initial_indent="    ", subsequent_indent="        ")
    # --micro-batch is micro_batch here.
    return re.sub(r"--([a-z][a-z0-9-]*)", lambda flag: f"`{flag[1].replace('-', '_')}`", "\n".join(lines))
