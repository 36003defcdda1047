"""Times a book of Asian calls on one core, beside the same prices in NumPy.

Run it with the package installed, or with PYTHONPATH=build/python. Each figure is the least of six
runs, in seconds of processor time, and so leaves out compiling. Those of the command include its
start, and those of NumPy and Python leave out their imports.
"""

import os
import resource
import subprocess
import tempfile
from functools import partial
from pathlib import Path

import manypaths
import numpy as np
from manypaths.lib import _engine

MODEL = Path(__file__).resolve().parents[2] / "data/asian_book.cpp"
PROGRAM = _engine.installation_folder() / "bin/manypaths"
PATHS, STEPS = 100_000, 52
SPOT, RATE, VOLATILITY = 100, 0.05, 0.2


def in_numpy(strike, quantity):
    """The means and their standard errors. The payoffs are worked on in pieces that fit a cache."""
    generator = np.random.default_rng(0)
    sums, squares = np.zeros((2, len(strike)))
    rows = max(1, 65536 // len(strike))
    buffer = np.empty((rows, len(strike)))
    for first in range(0, PATHS, 1024):
        moves = generator.standard_normal((min(1024, PATHS - first), STEPS))
        moves *= VOLATILITY / np.sqrt(STEPS)
        moves += (RATE - VOLATILITY**2 / 2) / STEPS
        averages = SPOT * np.exp(np.cumsum(moves, axis=1, out=moves), out=moves).mean(axis=1)
        for part in np.split(averages, range(rows, len(averages), rows)):
            payoffs = np.subtract(part[:, None], strike, out=buffer[: len(part)])
            np.maximum(payoffs, 0, out=payoffs)
            sums += payoffs.sum(axis=0)
            squares += np.einsum("ij,ij->j", payoffs, payoffs)
    means, scale = sums / PATHS, quantity * np.exp(-RATE)
    return scale * means, abs(scale) * np.sqrt((squares / PATHS - means**2) / (PATHS - 1))


def least_seconds(work):
    def used():
        usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
        return sum(usage.ru_utime + usage.ru_stime for usage in usages)

    def once():
        before = used()
        work()
        return used() - before

    return min(once() for _ in range(6))


def compare(trades):
    generator = np.random.default_rng(1)
    strike, quantity = generator.uniform(80, 120, trades), generator.integers(1, 50, trades)
    rows = (f"T{i},{strike[i]},{quantity[i]}\n" for i in range(trades))
    Path("book.csv").write_text("id,strike,quantity\n" + "".join(rows))
    model = Path(f"book_{trades}.cpp").resolve()
    model.write_text(MODEL.read_text().replace("1, 1000)", f"1, {max(trades, 1000)})"))
    options = f"--book book.csv --paths {PATHS} --steps {STEPS} --backend cpu --threads 1".split()

    def command(*more):
        subprocess.run([PROGRAM, "run", model, *options, *more], capture_output=True, check=True)

    run = partial(
        manypaths.load(model).run,
        book="book.csv",
        paths=PATHS,
        steps=STEPS,
        backend="cpu",
        threads=1,
        no_paths=True,
        quiet=True,
    )
    means, errors = in_numpy(strike, quantity)
    assert (abs(run()["final_mean"][0] - means) < 5 * np.sqrt(2) * errors).all()
    ways = [
        partial(in_numpy, strike, quantity),
        run,
        command,
        partial(command, "--no-paths", "-o", "book.h5", "--force"),
    ]
    print(f"| {trades:,} |", *(f"{least_seconds(way):.3f} |" for way in ways))


if __name__ == "__main__":
    print(
        "| Trades | NumPy | From Python | Command | With `-o --no-paths` |\n|--:|--:|--:|--:|--:|"
    )
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for count in (100, 1000, 10000):
            compare(count)
