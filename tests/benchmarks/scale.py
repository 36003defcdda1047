"""Long and large runs: memory, 2^32 paths, the cost of checkpoints and of the file, and ranks."""

import os
import shutil
import time

from commands import MPIRUN, ON_GPU, independent_processes, median, run

BLACK_SCHOLES_CALL = 10.450583572185565


def plain_write_seconds(size):
    piece = os.urandom(4 << 20)
    begun = time.monotonic()
    with open("plain", "wb", buffering=0) as file:
        for _ in range(size // len(piece)):
            file.write(piece)
        os.fsync(file.fileno())
    seconds = time.monotonic() - begun
    os.remove("plain")
    return seconds


def memory():
    for name, options in [("with", ""), ("without", "--no-paths")]:
        peaks = [
            run(f"basket --paths {n} --steps 4 -o r.h5 {options}")["peak"] for n in ("1e7", "1e8")
        ]
        print(f"peak MB {name} stored paths, at 1e7 and 1e8: {peaks[0]:.0f}, {peaks[1]:.0f}")


def past_2_to_the_32():
    paths = 2**32 + 12345
    result = run(f"gbm --paths {paths} --steps 1 --outputs call")
    call = result["scenarios"][0]["outputs"]["call"]
    errors = (call["mean"] - BLACK_SCHOLES_CALL) / call["std_error"]
    assert call["count"] == paths
    assert abs(errors) < 4
    print(
        f"{paths:,} paths, all counted, in {result['seconds']:.1f} s: call {call['mean']:.5f} +- "
        f"{call['std_error']:.5f}, {errors:+.1f} standard errors from Black-Scholes"
    )


def checkpoints():
    size = "--paths 2^19 --steps 600000" if ON_GPU else "--paths 2^14 --steps 40000"
    bare = run(f"basket {size}")["simulate_seconds"]
    saved = run(f"basket {size} --no-paths --checkpoint 1 -o r.h5")
    print(
        f"a checkpoint a second, with paths in flight: {saved['simulate_seconds']:.2f} s against "
        f"{bare:.2f} s ({saved['simulate_seconds'] / bare - 1:+.1%}), peak {saved['peak']:.0f} MB"
    )


def writing():
    start_up = median("seconds", "basket --paths 1 --steps 1")
    for steps in (4, 8000 if ON_GPU else 40):
        job = f"basket --paths 2e7 --steps {steps}"
        compute = run(job)["seconds"]
        both = run(f"{job} -o r.h5")
        write = plain_write_seconds(both["bytes"])
        ratio = (both["seconds"] - start_up) / max(compute - start_up, write)
        print(
            f"{both['bytes'] / 1e9:.1f} GB after {steps} steps: {both['seconds']:.2f} s, against "
            f"{compute:.2f} s with no file and {write:.2f} s for a plain write; less "
            f"{start_up:.2f} s of start-up, {ratio:.2f} times the larger"
        )


def ranks():
    count = min(8, len(os.sched_getaffinity(0)))
    each = 2**17
    alone, seconds = independent_processes(count, f"basket --paths {each}")
    launcher = [*MPIRUN, "-n", str(count)]
    together = run(f"basket --paths {each * count} --threads 1", "cpu", launcher)
    print(
        f"{count} CPU ranks against {count} processes: {alone / together['simulate_seconds']:.0%} "
        f"of the throughput, or {seconds / together['seconds']:.0%} with mpirun's start-up"
    )


memory()
checkpoints()
writing()
if ON_GPU:
    past_2_to_the_32()
if shutil.which(MPIRUN[0]):
    ranks()
