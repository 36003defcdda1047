"""What surrounds the kernel: small runs, the reduction, where tables lie, and all CPU cores."""

import os
from pathlib import Path

from commands import ON_GPU, independent_processes, median, run

RATE = "path_steps_per_second"


def default_run():
    large = median(RATE, "basket --paths 2^22 --no-reduce")
    small = median(RATE, "basket -o r.h5", 5)
    seconds = median("seconds", "basket -o r.h5", 5)
    print(f"the default run: {small / large:.0%} of the large-run rate; {seconds:.2f} s in all")


def large_run():
    start_up = median("seconds", "basket --paths 1 --steps 1")
    # With one batch and no statistics, the time is that of the kernel alone.
    kernel = 2e11 / median(RATE, "basket --paths 2^24 --batch 2^24 --no-reduce")
    bare = run("basket --paths 1e8 --no-reduce")
    whole = run("basket --paths 1e8 --no-paths -o r.h5")
    print(
        f"1e8 paths: {whole['seconds']:.2f} s, less {start_up:.2f} s of start-up, against "
        f"{kernel:.2f} s of kernel ({(whole['seconds'] - start_up) / kernel - 1:+.1%}); the "
        f"reduction adds {whole['simulate_seconds'] / bare['simulate_seconds'] - 1:+.2%}"
    )


def table_placement():
    for times, prices in [(2, 40), (8, 1000), (50, 20_000)]:
        header = ",".join(f"{50 + 150 * i / prices:.6f}" for i in range(prices))
        row = ",".join(f"{0.2 + 0.01 * (i % 7):.2f}" for i in range(prices))
        rows = "".join(f"{i / (times - 1)},{row}\n" for i in range(times))
        Path("table.csv").write_text(f"time,{header}\n{rows}")
        job = "local_vol --table volatility=table.csv --paths 2^20 --steps 50 --params-memory"
        rates = [median(RATE, f"{job} {where}") for where in ("global", "zero-copy")]
        print(
            f"a table of {8 * (times + 1) * prices / 1000:,.0f} kB: {rates[0]:.3g} path-steps/s "
            f"in global memory, {rates[0] / rates[1]:.1f} times as slow in zero-copy"
        )


def all_cores():
    count = len(os.sched_getaffinity(0))
    each = 2**16
    apart, _ = independent_processes(count, f"basket --paths {each}")
    together = run(f"basket --paths {each * count}", "cpu")
    print(
        f"{count} cores: {together[RATE]:.3g} path-steps/s, "
        f"{apart / together['simulate_seconds']:.0%} of {count} processes"
    )


if ON_GPU:
    default_run()
    large_run()
    table_placement()
all_cores()
