"""Times the Python package: a warm call, the manual's calibration, and the answer to Ctrl-C.

Run it with the package installed, or with PYTHONPATH=build/python. It takes a GPU if it can.
"""

import os
import re
import signal
import statistics
import threading
import time
import timeit
from functools import partial
from pathlib import Path

import manypaths

MANUAL = Path(__file__).resolve().parents[2] / "docs/python.md"


def warm_call(name):
    call = partial(manypaths.load(name).run, paths=1024, steps=4)
    backend = call().attrs["backend"]
    seconds = statistics.median(timeit.repeat(call, number=1, repeat=2000))
    print(f"{name}, 1,024 paths of 4 steps on the {backend}: {1e3 * seconds:.2f} ms")


def calibration():
    (example,) = re.findall(r"Example: calibrating.*?```python\n(.*?)```", MANUAL.read_text(), re.S)
    first, second = timeit.repeat(lambda: exec(example, {}), number=1, repeat=2)
    print(f"the calibration: {first:.2f} s with its imports, and {second:.2f} s after them")


def interrupt(what, call):
    delay = 1.0
    began = time.perf_counter()
    threading.Timer(delay, os.kill, (os.getpid(), signal.SIGINT)).start()
    try:
        call()
    except KeyboardInterrupt:
        print(f"Ctrl-C ends {what} after {time.perf_counter() - began - delay:.2f} s")
    else:
        raise SystemExit(f"{what} ended before Ctrl-C")


if __name__ == "__main__":
    for shipped in ("gbm", "heston", "basket"):
        warm_call(shipped)
    calibration()
    basket = manypaths.load("basket")
    interrupt("a run", partial(basket.run, paths=10**10, no_paths=True))
    interrupt("an advance", partial(basket.start(paths=2**20).advance, 10**7))
