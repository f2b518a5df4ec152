"""One function for each command in the engine's table."""

import json
import logging
import os
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from . import _core, _keywords
from ._result import Result

_LEVELS = (logging.DEBUG, logging.INFO, logging.WARNING, logging.ERROR)
_log = logging.getLogger("meshplan")


def _words(key: str, value: object) -> list[str]:
    """A value as it would be typed after its flag."""
    if isinstance(value, str | bytes | os.PathLike):
        return [os.fsdecode(value)]
    if isinstance(value, Mapping):
        if key != "set":
            raise _core.InputError(f"{key} cannot be a mapping; save it as a JSON file, and pass the path")
        return [f"{name}={item}" for name, item in value.items()]
    if isinstance(value, Iterable):
        return [word for item in value for word in _words(key, item)]
    if isinstance(value, float) and value.is_integer():  # as a count comes out of a frame
        return [str(int(value))]
    return [str(value).lower() if isinstance(value, bool) else str(value)]


def _function(command: _keywords.Command) -> Callable[..., Result]:
    name, operand_key = command["name"], command["operands"]["key"]

    # The engine checks the keywords, so that a slip gets its "did you mean".
    def call(*operands: object, **keywords: object) -> Result:
        if operands and not operand_key:
            raise TypeError(f"{name}() takes only keyword arguments, such as model={operands[0]!r}")
        given = [*((operand_key, operand) for operand in operands), *keywords.items()]
        settings = [(key.removesuffix("_"), _words(key, value)) for key, value in given if value is not None]
        folders = [folder for folder in os.environ.get("MESHPLAN_PATH", "").split(":") if folder]
        answer, messages = _core.run(name, settings, folders)
        for level, message in messages:
            _log.log(_LEVELS[level], "%s", message)
        return Result(answer)

    described: Any = call
    described.__name__ = described.__qualname__ = name
    described.__module__ = "meshplan"
    described.__doc__ = _keywords.docstring(command)
    described.__signature__ = _keywords.signature(command)
    return call


functions = {command["name"]: _function(command) for command in json.loads(_core.commands())}
