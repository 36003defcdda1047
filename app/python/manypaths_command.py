"""The `manypaths` command of a wheel. It stands outside the package, which is slow to import."""

import os
import signal
import sys


def main() -> None:
    program = os.path.join(os.path.dirname(__file__), "manypaths", "bin", "manypaths")
    os.environ.setdefault("MANYPATHS_PYTHON", sys.executable)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and exec would pass that on
    os.execv(program, sys.argv)
