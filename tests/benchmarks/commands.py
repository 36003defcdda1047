"""Runs manypaths for the scripts beside this one, which all take: PROGRAM cpu|cuda MPIRUN..."""

import json
import os
import statistics
import subprocess
import sys
import time

PROGRAM, BACKEND, *MPIRUN = sys.argv[1:]
ON_GPU = BACKEND == "cuda"


def start(arguments, backend=BACKEND, launcher=()):
    words = [PROGRAM, "run", *arguments.split(), "--backend", backend, "--json", "--quiet"]
    return subprocess.Popen([*launcher, *words], stdout=subprocess.PIPE)


def run(arguments, backend=BACKEND, launcher=()):
    """The JSON, with the whole command's seconds and its peak of memory in MB."""
    begun = time.monotonic()
    process = start(arguments, backend, launcher)
    result = json.load(process.stdout)
    _, process.returncode, usage = os.wait4(process.pid, 0)
    assert process.returncode == 0, arguments
    result |= {"seconds": time.monotonic() - begun, "peak": usage.ru_maxrss / 1000}
    if os.path.exists("r.h5"):
        result["bytes"] = os.path.getsize("r.h5")
        os.remove("r.h5")
    return result


def median(key, arguments, runs=3):
    return statistics.median(run(arguments)[key] for _ in range(runs))


def independent_processes(count, arguments):
    """The slowest one's seconds of simulating, and the seconds of all, on one thread each."""
    begun = time.monotonic()
    apart = [start(f"{arguments} --threads 1", "cpu") for _ in range(count)]
    slowest = max(json.loads(process.communicate()[0])["simulate_seconds"] for process in apart)
    return slowest, time.monotonic() - begun
