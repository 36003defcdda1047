"""Builds the cases of test_coverage.py: a run for each seed, and the exact answers to compare."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import manypaths
import numpy as np
import truths
from scipy import signal, stats
from support import load_test_model, source_of
from truths import normal


@dataclass
class Claim:
    """The estimate `array`[0, *place], with the error and the sample units that go with it."""

    array: str
    place: tuple
    truth: float
    scenario: int = 0

    def interval(self, result):
        at = (self.scenario, *self.place)
        kind = self.array.removesuffix("_mean") if "tail" not in self.array else self.array
        estimate, error = result[self.array][at], result[f"{kind}_std_error"][at]
        if f"{kind}_ci95" in result:
            low, high = result[f"{kind}_ci95"][at]
        else:
            if "final_total_error" in result:
                error, margin = result["final_total_error"][at], result["final_margin"][at]
            else:
                margin = student(self.units(result, kind, at)) * error
            low, high = estimate - margin, estimate + margin
        return low <= self.truth <= high, abs(estimate - self.truth) / error, np.isfinite(error)

    @staticmethod
    def units(result, kind, at):
        if f"{kind}_units" in result:
            return result[f"{kind}_units"][at[: result[f"{kind}_units"].ndim]]
        return result["final_units"][at[:2]]


@functools.cache
def student(units):
    return stats.t.ppf(0.975, units - 1)


@dataclass
class Case:
    run: Callable  # from a seed to a result
    claims: list
    seeds: int = 400
    most_withheld: float = 0.01
    goal: float = 0  # of the root-mean-square error
    most_covered: float = 0.99


@functools.cache
def model(name):
    if name == "euler_chain":
        return load_test_model(name)
    return manypaths.load(source_of(name) if source_of(name).exists() else name)


def runs(name, method="run", *arguments, **options):
    """An option that is a function gets the seed."""

    def run(seed):
        own = {key: value(seed) if callable(value) else value for key, value in options.items()}
        return getattr(model(name), method)(*arguments, seed=seed, quiet=True, threads=1, **own)

    return run


def gbm(output, **options):
    return runs("gbm", **{"steps": 1, "paths": 4096, "outputs": output, "no_paths": True} | options)


def mean(truth, output=0):
    return Claim("final_mean", (output,), truth)


def everything(**design):
    """The call has controls, and the rest has the design alone."""
    options = {"sensitivity": "spot", "check_step": True, "steps": 4, "observe_every": 2}
    controls = [
        f"call=price:{100 * np.exp(0.05)}",
        f"call=geometric_call:{truths.geometric_call(4)}",
    ]
    halving = truths.geometric_call(4) - truths.geometric_call(8)
    return Case(
        gbm(["call", "geometric_call"], control=controls, **options, **design),
        [
            mean(truths.call()),
            mean(truths.geometric_call(4), 1),
            Claim("time_mean", (2, 1), 100 * np.exp(0.025)),
            Claim("sensitivity_mean", (0, 0), truths.DELTA),
            Claim("step_difference_mean", (1,), halving),
        ],
    )


def price_tails(levels, volatility=0.2, means=True, seeds=400, **options):
    claims = [
        Claim("final_quantile", (0, i), truths.price_quantile(level, volatility))
        for i, level in enumerate(levels)
    ]
    if means:
        options["tail_means"] = levels
        claims += [
            Claim("final_tail_mean", (0, i), truths.price_tail_mean(level, volatility))
            for i, level in enumerate(levels)
        ]
    parameters = {"volatility": volatility}
    return Case(gbm("price", quantiles=levels, parameters=parameters, **options), claims, seeds)


def normal_tails(sd=1, **options):
    levels = [0.3, 0.95]
    return Case(
        runs("shifted", paths=8192, outputs="x", quantiles=levels, tail_means=levels, **options),
        [Claim("final_quantile", (0, i), sd * normal.ppf(p)) for i, p in enumerate(levels)]
        + [
            Claim("final_tail_mean", (0, i), sd * truths.normal_tail_mean(p))
            for i, p in enumerate(levels)
        ],
    )


def chains(correlation, count, length, is_interleaved=False):
    """Draws of a standard normal, from stationary autoregressive chains."""

    def draws(seed):
        noise = np.random.default_rng(seed).normal(size=(count, length))
        noise[:, 1:] *= np.sqrt(1 - correlation**2)
        values = signal.lfilter([1], [1, -correlation], noise)
        return (values.T if is_interleaved else values).ravel()

    return draws


def posterior(draws, **options):
    run = runs("shifted", outputs="x", path_params=lambda seed: {"start": draws(seed)}, **options)
    return Case(run, [mean(0)], most_withheld=0.03)


def event(level, **options):
    run = runs("shifted", outputs="is_above", parameters={"level": level}, **options)
    return Case(run, [mean(normal.sf(level))])


def bermudan(**options):
    def value(spot=36, volatility=0.2):
        return truths.bermudan_put(spot, volatility)[0]

    parameters = {"spots": 36, "strike": 40, "rate": 0.06}
    options |= {"outputs": ["value", "exercise_time"], "sensitivity": ["spots", "volatility"]}
    return Case(
        runs("american", parameters=parameters, steps=10, no_paths=True, **options),
        [
            mean(value()),
            mean(truths.bermudan_put(36, 0.2)[1], 1),
            Claim("sensitivity_mean", (0, 0), (value(36.05) - value(35.95)) / 0.1),
            Claim("sensitivity_mean", (0, 1), (value(36, 0.201) - value(36, 0.199)) / 0.002),
        ],
        200,
    )


def levels(name, output, goal, truth, seeds=200, **options):
    run = runs(name, total_error={output: goal}, outputs=output, **options)
    return Case(run, [mean(truth)], seeds, 0, goal)


Y = np.loadtxt(Path(__file__).parents[1] / "methods/filter/autoregression.txt").ravel()


def filtered(observations, **options):
    data = {"time": 1 + np.arange(len(observations)), "y": observations, "z": np.nan * observations}
    parameters = {"start_sd": 0.19**-0.5}
    return runs("euler_chain", "filter", data, dt=1, parameters=parameters, outputs="x", **options)


def kalman(observations, times=(), levels=(), seeds=400, **options):
    shares, means, variances = truths.kalman(observations, 1 / 0.19)
    claims = [Claim("time_mean", (0, time), means[time]) for time in times]
    claims += [
        Claim("final_quantile", (0, i), normal.ppf(level, means[-1], np.sqrt(variances[-1])))
        for i, level in enumerate(levels)
    ]
    if not times:
        claims.append(Claim("log_likelihood_mean", (), shares.sum()))
    return Case(filtered(observations, quantiles=list(levels) or None, **options), claims, seeds)


def forecast():
    saved = filtered(Y[:8], paths=256, save_state=True)
    truth = 0.9 * truths.kalman(Y[:8], 1 / 0.19)[1, -1]
    return Case(runs("euler_chain", steps=1, outputs="x", initial=saved), [mean(truth)], 400)


def splitting(**options):
    """The probability comes from the chain's integral equation, by quadrature."""
    parameters = {"a": -1, "b": 0, "start": 1, "lower": 0.1, "diffusion": 1 / 8}
    run = runs("euler_chain", "split", 1.9, parameters=parameters, dt=0.1, steps=10**6, **options)
    return Case(run, [Claim("probability_mean", (), 3.59658807e-4)], 400, 0.05)


def indices(output, first, total):
    return [
        Claim(f"final_sobol_{order}_mean", (output, parameter), truth)
        for order, own in (("first", first), ("total", total))
        for parameter, truth in enumerate(own)
    ]


def ishigami(**options):
    draw = dict.fromkeys(["x1", "x2", "x3"], f"uniform({-np.pi},{np.pi})")
    return Case(
        runs("ishigami", draw=draw, sobol_indices=True, outputs="y", no_paths=True, **options),
        [mean(3.5), *indices(0, truths.ISHIGAMI_FIRST, truths.ISHIGAMI_TOTAL)],
    )


def noisy_indices(**design):
    first, total, noise = truths.drifting_indices(np.float64(1))
    draw = {"drift": "normal(5,2)", "spread": "uniform(0,3)"}
    return Case(
        runs("kicked", draw=draw, sobol_indices=True, outputs="x", steps=2, paths=2048, **design),
        [mean(5), *indices(0, first, total), Claim("final_noise_share_mean", (0,), noise)],
    )


def event_indices():
    """The first count has the mean a b, and c only changes which events the noise picks."""
    draw = {"a": "uniform(0,6)", "b": "uniform(0,2)", "c": "uniform(0,10)"}
    variance = 12 * 4 / 3 - 3**2 + 3  # of a b, and then the Poisson's own
    first, total = np.array([[3, 3, 0], [4, 4, 0]]) / variance
    return Case(
        runs("births", draw=draw, sobol_indices=True, steps=1, paths=1024, no_paths=True),
        [*indices(0, first, total), Claim("final_noise_share_mean", (0,), 3 / variance)],
    )


def skewed_indices(paths):
    """Of exp(x1 + x2 / 2), which is lognormal. Its bars are wide, to allow for heavier tails."""
    logs = np.array([0.5, 0.4]) ** 2
    first = np.expm1(logs) / np.expm1(logs.sum())
    draw = {"x1": "normal(0,0.5)", "x2": "normal(0,0.8)"}
    return Case(
        runs("ishigami", draw=draw, sobol_indices=True, outputs="skewed", paths=paths),
        indices(0, first, 1 - first[::-1]),
        most_covered=1,
    )


def rare_indices():
    """Of an event that needs two things to happen, with the chances 0.03 and 0.5."""
    first = np.array([0.03 * 0.97, 0.03**2]) / 4 / (0.015 * 0.985)
    draw = {"x1": "uniform(2.03,3.03)", "x2": "uniform(-1,1)"}
    return Case(
        runs("ishigami", draw=draw, sobol_indices=True, outputs="rare", paths=2048),
        indices(0, first, 1 - first[::-1]),
    )
