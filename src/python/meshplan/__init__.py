"""Plans the training and serving of large models on NVIDIA clusters.

Each command of `plan` is a function, and each of its flags a keyword argument:

    result = meshplan.search(model="llama70b", gpus=64)
    result["recommended"]["step_time_s"]
"""

from ._calls import functions as _functions
from ._core import InputError, MachineError
from ._core import version as __version__
from ._result import Result

globals().update(_functions)

# `from meshplan import *` must not hide the built-in `list`.
__all__ = ["InputError", "MachineError", "Result", "__version__"]
__all__ += [name for name in _functions if name != "list"]
