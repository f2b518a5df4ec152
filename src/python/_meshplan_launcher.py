"""The commands `plan` and `meshplan`. It stands outside the package, which would take longer to import than to run."""

import os
import sys


def main() -> None:
    program = os.path.join(os.path.dirname(__file__), "meshplan", "plan")
    os.execv(program, [program, *sys.argv[1:]])
