"""Times the methods warm; filters and early exercise beside NumPy, CuPy, JAX and QuantLib.

    PYTHONPATH=build/python python3 tests/benchmarks/methods.py cuda|cpu

On the CPU everything gets one core. A peer that is not installed is left out, and named.
"""

import importlib.util
import math
import statistics
import sys
import time
from functools import partial
from pathlib import Path

import manypaths
import numpy as np

CASES = [1, 6, 26, 73, 222, 293, 258, 236, 191, 124, 69, 26, 11, 4]
DATA = {"time": np.arange(1, 15), "cases": CASES}
STEPS = 12 * len(CASES)
CONFINE, RECOVER = -math.expm1(-1 / 12), -math.expm1(-512 / 1540 / 12)


def timed(work, repeats=5):
    """The median seconds after one call to warm up, and the last answer."""
    work()
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        answer = work()
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds), answer


def array_filters(xp, betas, particles):
    """One filter for each beta, side by side, in NumPy or CuPy."""
    random, shape = xp.random.default_rng(0), (len(betas), particles)
    hazard, rows = xp.asarray(betas)[:, None] / 763 / 12, xp.arange(len(betas))[:, None]
    s, i, r = (xp.full(shape, count) for count in (762, 1, 0))
    total = 0
    for cases in CASES:
        for _ in range(12):
            infected = random.binomial(s, -xp.expm1(-hazard * i))
            confined, recovered = random.binomial(i, CONFINE), random.binomial(r, RECOVER)
            s, i, r = s - infected, i + infected - confined, r + confined - recovered
        mean = 0.9 * r + 1e-6
        logs = cases * xp.log(mean) - mean
        top = logs.max(axis=1, keepdims=True)
        sums = xp.exp(logs - top).cumsum(axis=1)
        total += top[:, 0] + xp.log(sums[:, -1] / particles)
        points = (xp.arange(particles) + random.random((len(betas), 1))) / particles
        chosen = xp.searchsorted((sums / sums[:, -1:] + rows).ravel(), (points + rows).ravel())
        s, i, r = (x.ravel()[chosen].reshape(shape) for x in (s, i, r))
    return float(total.mean())


def jax_filters(betas, particles):
    """Gives a compiled function for the same, in float32."""
    import jax
    from jax import numpy as jnp

    def one_filter(key, beta):
        def step(state, key):
            s, i, _ = state
            chances = jnp.stack(
                [-jnp.expm1(-beta / 763 / 12 * i), 0 * s + CONFINE, 0 * s + RECOVER]
            )
            moved = jax.random.binomial(key, state, chances)
            return state - moved + jnp.concatenate([0 * moved[:1], moved[:2]]), None

        def day(state, given):
            keys = jax.random.split(given[0], 13)
            state = jax.lax.scan(step, state, keys[1:])[0]
            mean = 0.9 * state[2] + 1e-6
            logs = given[1] * jnp.log(mean) - mean
            points = (jnp.arange(particles) + jax.random.uniform(keys[0])) / particles
            chosen = jnp.searchsorted(jax.nn.softmax(logs).cumsum(), points)
            return state[:, chosen], jax.nn.logsumexp(logs) - jnp.log(particles)

        start = jnp.array([762.0, 1, 0])[:, None] * jnp.ones(particles)
        return jax.lax.scan(day, start, (jax.random.split(key, 14), jnp.array(CASES)))[1].sum()

    compiled = jax.jit(jax.vmap(one_filter))
    keys = jax.random.split(jax.random.key(0), len(betas))
    return lambda: float(compiled(keys, jnp.asarray(betas)).mean())


def quantlib_put(paths):
    import QuantLib as ql

    today, days = ql.Date(1, 1, 2027), ql.Actual365Fixed()
    ql.Settings.instance().evaluationDate = today
    process = ql.BlackScholesProcess(
        ql.QuoteHandle(ql.SimpleQuote(36)),
        ql.YieldTermStructureHandle(ql.FlatForward(today, 0.06, days)),
        ql.BlackVolTermStructureHandle(ql.BlackConstantVol(today, ql.NullCalendar(), 0.2, days)),
    )
    option = ql.VanillaOption(
        ql.PlainVanillaPayoff(ql.Option.Put, 40), ql.AmericanExercise(today, today + 365)
    )
    sizes = {"timeSteps": 50, "requiredSamples": paths, "nCalibrationSamples": paths}
    option.setPricingEngine(ql.MCAmericanEngine(process, "pseudorandom", seed=1, **sizes))
    return option.NPV()


def has(package):
    found = importlib.util.find_spec(package) is not None
    if not found:
        print(f"  {package} is not installed")
    return found


def time_filters(where, filters, particles):
    model, betas = manypaths.load("influenza"), np.linspace(2, 3, filters)
    sizes = {"paths": particles, "scenarios": {"beta": betas}, "independent": True, **where}

    def report(name, work, repeats=5, islands=1):
        seconds = timed(work, repeats)[0]
        rate = islands * filters * particles * STEPS / seconds
        print(f"  {name}: {1e3 * seconds:.1f} ms, {rate:.3g} path-steps a second")

    print(f"{filters} influenza filters of {particles} particles")
    report("plain run of as many paths", lambda: model.run(no_paths=True, **sizes))
    report("filter", lambda: model.filter(DATA, islands=1, **sizes))
    if filters == 1:
        report("filter with 16 islands", lambda: model.filter(DATA, **sizes), islands=16)
    if where["backend"] == "cpu":
        report("NumPy", lambda: array_filters(np, betas, particles))
        return
    if has("cupy"):
        report("CuPy", lambda: array_filters(importlib.import_module("cupy"), betas, particles), 1)
    if has("jax"):
        report("JAX", jax_filters(betas, particles), 1)


def time_splitting(where):
    model = manypaths.load("double_well")
    options = {
        "parameters": {"diffusion": 0.05},
        "horizon": 2,
        "steps": 200,
        "paths": 8192,
        **where,
    }
    seconds, result = timed(lambda: model.split(1, **options), 3)
    mean, error = result["probability_mean"][0], result["probability_std_error"][0]
    print(f"splitting: {mean:.3g} with an error of {error / mean:.1%}, in {1e3 * seconds:.1f} ms")


def time_exercise(where):
    model, paths = manypaths.load("american"), 10**6
    options = {"parameters": {"spots": 36, "strike": 40, "rate": 0.06}, "no_paths": True, **where}
    seconds, result = timed(lambda: model.run(paths=paths, train_paths=paths, **options), 3)
    print(f"a put with 50 dates: {result.mean('value')[0]:.4f} in {1e3 * seconds:.1f} ms")
    if where["backend"] == "cpu" and has("QuantLib"):
        start = time.perf_counter()
        print(f"  QuantLib: {quantlib_put(paths):.4f} in {time.perf_counter() - start:.3g} s")


def print_derivatives_cost(label, run, **wanted):
    plain_seconds, plain = timed(run, 3)
    seconds, result = timed(partial(run, **wanted), 3)
    simulating, _, path_steps = plain["timing"]
    print(f"{label}, in plain runs at {path_steps / plain_seconds:.3g} path-steps a second:")
    print(f"  {seconds / plain_seconds:.3g}, or {result['timing'][0] / simulating:.3g} simulating")


def time_derivatives(where):
    scale = 2000 if where["backend"] == "cuda" else 4
    local_vol = partial(manypaths.load("local_vol").run, paths=scale * 2**15, steps=156, **where)
    surfaces = [(36, 30, "call"), (36, 30, None), (60, 60, None), (90, 90, None), (120, 120, None)]
    for times, prices, outputs in surfaces:
        nodes = np.linspace(0, 1, times), np.linspace(50, 157.3, prices)
        tables = {"volatility": (*nodes, np.full((times, prices), 0.2))}
        options = {"tables": tables, "parameters": {"strike": 110}, "outputs": outputs}
        label = f"local_vol by {times} x {prices} nodes, of {outputs or 'all outputs'}"
        run = partial(local_vol, no_paths=True, **options)
        print_derivatives_cost(label, run, sensitivity="volatility")

    basket = partial(manypaths.load("basket").run, paths=scale * 2**12, steps=252, **where)
    for outputs, way in [("call", "adjoint"), (None, "adjoint"), (None, "pathwise")]:
        label = f"basket by spots and volatilities, {way}, of {outputs or 'all outputs'}"
        run = partial(basket, no_paths=True, outputs=outputs)
        print_derivatives_cost(label, run, sensitivity=["spots", "volatilities"], **{way: True})


def time_total_error(where):
    model = manypaths.load(Path(__file__).parents[1] / "models/euler_options.cpp")
    for steps in (1, 4):
        goal = {"total_error": {"call": 0.002}, "outputs": "call", "steps": steps}
        seconds, result = timed(partial(model.run, **goal, **where), 1)
        print(f"an Euler call to 0.002 from {steps} steps: {result['timing'][2]:.3g} path-steps")
        print(f"  {result.mean('call')[0]:.4f} in {seconds:.3g} s")


def main():
    where = {"backend": sys.argv[1], "threads": 1, "quiet": True}
    time_derivatives(where)
    time_total_error(where)
    time_splitting(where)
    time_exercise(where)
    time_filters(where, 1, 2000)
    time_filters(where, 1024 if where["backend"] == "cuda" else 8, 4096)


if __name__ == "__main__":
    main()
