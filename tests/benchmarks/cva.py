"""Times the model cva on one core, with and without its curve's deltas, beside the same in NumPy.

Run it as books.py is run. Each figure is the least of six runs, in seconds of processor time.
"""

import manypaths
import numpy as np
from books import least_seconds

PATHS, SWAPS = 8192, 100
A, SIGMA, HAZARD, LOSS = 0.03, 0.01, 0.02, 0.6
TENORS = np.array([1 / 12, 0.25, 0.5, 1, 2, 3, 5, 7, 10, 30])
ZEROS = np.array([4.1, 4.02, 3.91, 3.72, 3.51, 3.46, 3.49, 3.58, 3.71, 3.88]) / 100


def duration(a, t):
    return -np.expm1(-a * t) / a


def variance(t):
    return (SIGMA / A) ** 2 * (t - 2 * duration(A, t) + duration(2 * A, t))


def in_numpy(book, months):
    """The mean and its standard error. A date's bonds are valued together, in one buffer."""
    payment, ending = np.zeros((2, months + 1))
    for notional, rate, end in zip(*book.values(), strict=True):
        ending[end] += notional
        payment[end] -= notional
        due = np.arange(end, 0, -6)
        payment[due] -= notional * rate * np.minimum(due, 6) / 12
    times = np.arange(months + 1) / 12
    log_price = -np.interp(times, TENORS, ZEROS) * times - variance(times) / 2
    carry = duration(A, times[1])
    shared = (SIGMA * carry) ** 2 / 2
    covariance = [[SIGMA**2 * duration(2 * A, times[1]), shared], [shared, variance(times[1])]]
    root, generator = np.linalg.cholesky(covariance), np.random.default_rng(0)
    losses, buffer = [], np.empty((months, 512))
    for _ in range(PATHS // 512):
        x, integral, loss = np.zeros((3, 512))
        for month in range(1, months + 1):
            moves = root @ generator.standard_normal((2, 512))
            integral += carry * x + moves[1]
            x = np.exp(-A / 12) * x + moves[0]
            left = times[: months + 1 - month]
            amounts = payment[month:] * np.exp(log_price[month:] + variance(left) / 2)
            bonds = np.multiply.outer(-duration(A, left), x, out=buffer[: left.size])
            worth = amounts @ np.exp(bonds, out=bonds)
            worth += ending[month:].sum() * np.exp(log_price[month])
            chance = LOSS * np.exp(-HAZARD * times[month]) * np.expm1(HAZARD / 12)
            loss += chance * np.maximum(worth, 0) * np.exp(-integral)
        losses.append(loss)
    return np.mean(losses), np.std(losses) / np.sqrt(PATHS)


def compare(years):
    generator, months = np.random.default_rng(1), 12 * years
    book = {
        "notional": generator.uniform(-50, 50, SWAPS),
        "rate": generator.uniform(0.025, 0.045, SWAPS),
        "months": generator.integers(7, months + 1, SWAPS),
    }
    model = manypaths.load("cva")

    def run(**more):
        options = {"paths": PATHS, "steps": months, "horizon": years, "outputs": "cva"}
        options |= {"backend": "cpu", "threads": 1, "quiet": True}
        return model.run(book=book, tables={"zero": (TENORS, ZEROS)}, **options, **more)

    mean, error = in_numpy(book, months)
    assert abs(run().mean("cva") - mean) < 5 * np.sqrt(2) * error
    ways = [lambda: in_numpy(book, months), run, lambda: run(sensitivity="zero")]
    print(f"| {years} |", *(f"{least_seconds(way):.3f} |" for way in ways))


if __name__ == "__main__":
    print("| Years | NumPy | manypaths | With 10 deltas |\n|--:|--:|--:|--:|")
    for horizon in (10, 30):
        compare(horizon)
