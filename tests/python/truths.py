"""Exact answers, from closed forms and quadrature. The market is that of gbm's defaults."""

import numpy as np
from scipy import signal, stats

SPOT, RATE, VOLATILITY = 100, 0.05, 0.2
normal = stats.norm


def call_on(mean, variance, strike=100):
    """On a lognormal price whose logarithm, less that of the spot, has this mean and variance."""
    d = (mean - np.log(strike / SPOT)) / np.sqrt(variance)
    forward = SPOT * np.exp(mean + variance / 2)
    return np.exp(-RATE) * (forward * normal.cdf(d + np.sqrt(variance)) - strike * normal.cdf(d))


def call(strike=100, variance=VOLATILITY**2):
    return call_on(RATE - variance / 2, variance, strike)


def geometric_call(n):
    """On the geometric average of the ends of n steps."""
    variance = VOLATILITY**2 * (n + 1) * (2 * n + 1) / (6 * n * n)
    return call_on((RATE - VOLATILITY**2 / 2) * (n + 1) / (2 * n), variance)


D1 = RATE / VOLATILITY + VOLATILITY / 2
DELTA, VEGA = normal.cdf(D1), SPOT * normal.pdf(D1)
GAMMA = normal.pdf(D1) / (SPOT * VOLATILITY)


def price_quantile(level, volatility=VOLATILITY):
    return SPOT * np.exp(RATE - volatility**2 / 2 + volatility * normal.ppf(level))


def price_tail_mean(level, volatility=VOLATILITY):
    side = 1 if level >= 0.5 else -1
    beyond = normal.cdf(side * (volatility - normal.ppf(level)))
    return SPOT * np.exp(RATE) * beyond / min(level, 1 - level)


def normal_tail_mean(level):
    return normal.pdf(normal.ppf(level)) / (1 - level if level >= 0.5 else -level)


def down_and_in_put(barrier):
    """At the money, and watched all the time (Reiner and Rubinstein, 1991)."""
    power = 2 * RATE / VOLATILITY**2 + 1
    x, y = (side * np.log(SPOT / barrier) / VOLATILITY + D1 for side in (1, -1))
    far = 2 * np.log(barrier / SPOT) / VOLATILITY + D1
    cdf, share, discount = normal.cdf, barrier / SPOT, np.exp(-RATE)
    return SPOT * (
        discount * cdf(VOLATILITY - x)
        - cdf(-x)
        + share**power * (cdf(far) - cdf(y))
        - discount * share ** (power - 2) * (cdf(far - VOLATILITY) - cdf(y - VOLATILITY))
    )


def bermudan_put(spot, volatility, strike=40, rate=0.06, dates=10):
    """Its value and its mean exercise time over one year, by backward induction on a fine grid."""
    gap, dt = 1e-4, 1 / dates
    logs, moves = gap * np.arange(-20000, 20001), gap * np.arange(-6000, 6001)
    chances = gap * normal.pdf(-moves, (rate - volatility**2 / 2) * dt, volatility * np.sqrt(dt))
    payment = np.maximum(strike - spot * np.exp(logs), 0)
    value, time = payment, np.ones_like(logs)
    for date in reversed(range(dates)):
        value = np.exp(-rate * dt) * signal.fftconvolve(value, chances, "same")
        time = signal.fftconvolve(time, chances, "same")
        is_taken = (payment > np.maximum(value, 0)) & (date > 0)
        value, time = np.where(is_taken, payment, value), np.where(is_taken, date * dt, time)
    return value[20000], time[20000]


def kalman(observations, start_variance):
    """Each one's log-likelihood, and the mean and variance after it, for euler_chain's defaults."""
    mean, variance, rows = 0, start_variance, []
    for value in observations:
        mean, variance = 0.9 * mean, 0.81 * variance + 1
        share = normal.logpdf(value, mean, np.sqrt(variance + 0.25))
        gain = variance / (variance + 0.25)
        mean, variance = mean + gain * (value - mean), (1 - gain) * variance
        rows.append((share, mean, variance))
    return np.array(rows).T


def _ishigami_parts(a=7, b=0.1):
    """The variances that x1 and x2 explain alone, and that x1 and x3 explain only together."""
    parts = np.array([(1 + b * np.pi**4 / 5) ** 2 / 2, a**2 / 8, 8 * b**2 * np.pi**8 / 225])
    return parts / parts.sum()


_X1, _X2, _X1_X3 = _ishigami_parts()
ISHIGAMI_FIRST = [_X1, _X2, 0]
ISHIGAMI_TOTAL = [_X1 + _X1_X3, _X2, _X1_X3]


def drifting_indices(time):
    """Those of drift t + spread W(t), for a drift of variance 4 and a spread uniform on (0, 3).

    Returns the first-order and the total indices, as [time][parameter], and the noise's share.
    """
    variance = 4 * time**2 + 3 * time
    drift = 4 * time**2 / variance
    first, total = (np.stack([drift, part * time / variance], axis=-1) for part in (0, 0.75))
    return first, total, 3 * time / variance
