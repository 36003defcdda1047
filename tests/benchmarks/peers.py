"""The benchmark's models in other frameworks, in float64.

Usage: peers.py gpu|cpu [PATHS]. Prints {model: {framework: measurement}} for those installed.
"""

import importlib.util
import json
import math
import os
import statistics
import sys
import time

import numpy as np

STEPS = 2000
DT = 1 / STEPS
SIZE = 12
FACTOR = 0.2 * np.linalg.cholesky(0.5 + 0.5 * np.eye(SIZE))
DRIFT = 0.05 - 0.5 * 0.2**2
STARTS = {"basket": np.zeros(SIZE), "lorenz96": 8 + 0.01 * np.eye(SIZE)[0]}


def drift(xp, model, x):
    """Of states whose first axis runs over the variables."""
    if model == "basket":
        return xp.full_like(x, DRIFT)
    return (xp.roll(x, -1, 0) - xp.roll(x, 2, 0)) * xp.roll(x, 1, 0) - x + 8


def step(xp, model, x, z):
    shock = FACTOR @ z if model == "basket" else 0.5 * z
    return x + drift(xp, model, x) * DT + math.sqrt(DT) * shock


def result(model, x):
    if model == "basket":
        return math.exp(-0.05) * np.maximum(100 * np.exp(x).mean(0) - 100, 0)
    return x[0]


def with_numpy(model, paths):
    def simulate():
        generator = np.random.default_rng(1)
        x = np.repeat(STARTS[model][:, None], paths, 1)
        for _ in range(STEPS):
            x = step(np, model, x, generator.standard_normal(x.shape))
        return x

    return simulate


def import_jax():
    import jax

    jax.config.update("jax_enable_x64", True)
    return jax, jax.numpy


def with_jax(model, paths):
    jax, jnp = import_jax()

    @jax.jit
    def simulate(key):
        def advance(x, own_key):
            return step(jnp, model, x, jax.random.normal(own_key, x.shape)), None

        first = jnp.repeat(STARTS[model][:, None], paths, 1)
        return jax.lax.scan(advance, first, jax.random.split(key, STEPS))[0]

    return lambda: simulate(jax.random.key(1)).block_until_ready()


def with_diffrax(model, paths):
    jax, jnp = import_jax()
    import diffrax

    diffusion = jnp.asarray(FACTOR if model == "basket" else 0.5 * np.eye(SIZE))

    def one_path(key):
        terms = diffrax.MultiTerm(
            diffrax.ODETerm(lambda _t, x, _args: drift(jnp, model, x)),
            diffrax.ControlTerm(
                lambda _t, _x, _args: diffusion, diffrax.UnsafeBrownianPath((SIZE,), key)
            ),
        )
        first = jnp.asarray(STARTS[model])
        options = {"adjoint": diffrax.ForwardMode(), "max_steps": STEPS + 1}
        return diffrax.diffeqsolve(terms, diffrax.Euler(), 0, 1, DT, first, **options).ys[0]

    simulate = jax.jit(jax.vmap(one_path, out_axes=1))
    keys = jax.random.split(jax.random.key(1), paths)
    return lambda: simulate(keys).block_until_ready()


def with_numba(model, paths):
    np.row_stack = np.vstack  # NumPy has dropped this name, which numba-cuda looks up
    import numba
    from numba import cuda
    from numba.cuda.random import create_xoroshiro128p_states, xoroshiro128p_normal_float64

    is_basket = model == "basket"
    scaled = np.ascontiguousarray(FACTOR * math.sqrt(DT))
    first = STARTS[model]
    kick = 0.5 * math.sqrt(DT)

    @cuda.jit
    def kernel(generators, out):
        path = cuda.grid(1)
        factor = cuda.const.array_like(scaled)
        start = cuda.const.array_like(first)
        x = cuda.local.array(SIZE, numba.float64)
        z = cuda.local.array(SIZE, numba.float64)
        for i in range(SIZE):
            x[i] = start[i]
        for _ in range(STEPS):
            for i in range(SIZE):
                z[i] = xoroshiro128p_normal_float64(generators, path)
            if is_basket:
                for i in range(SIZE):
                    x[i] += DRIFT * DT
                    for j in range(i + 1):
                        x[i] += factor[i, j] * z[j]
            else:
                for i in range(SIZE):
                    shear = x[(i + 1) % SIZE] - x[(i + SIZE - 2) % SIZE]
                    z[i] = (shear * x[(i + SIZE - 1) % SIZE] - x[i] + 8) * DT + kick * z[i]
                for i in range(SIZE):
                    x[i] += z[i]
        for i in range(SIZE):
            out[i, path] = x[i]

    generators = create_xoroshiro128p_states(paths, seed=1)
    out = cuda.device_array((SIZE, paths))

    def simulate():
        kernel[paths // 128, 128](generators, out)
        cuda.synchronize()
        return out

    return simulate


def with_quantlib(_model, paths):
    import QuantLib as ql

    today = ql.Settings.instance().evaluationDate
    days = ql.Actual365Fixed()
    process = ql.BlackScholesProcess(
        ql.QuoteHandle(ql.SimpleQuote(100)),
        ql.YieldTermStructureHandle(ql.FlatForward(today, 0.05, days)),
        ql.BlackVolTermStructureHandle(ql.BlackConstantVol(today, ql.NullCalendar(), 0.2, days)),
    )
    assets = ql.StochasticProcessArray([process] * SIZE, (0.5 + 0.5 * np.eye(SIZE)).tolist())
    payoff = ql.AverageBasketPayoff(ql.PlainVanillaPayoff(ql.Option.Call, 100), SIZE)

    def simulate():
        option = ql.BasketOption(payoff, ql.EuropeanExercise(today + 365))
        option.setPricingEngine(
            ql.MCEuropeanBasketEngine(
                assets, "pseudorandom", timeSteps=STEPS, requiredSamples=paths, seed=1
            )
        )
        return option.NPV(), option.errorEstimate()

    return simulate


def measure(model, paths, simulate):
    """The median of three runs, after one that compiles."""
    seconds = []
    for _ in range(4):
        begun = time.perf_counter()
        final = simulate()
        seconds.append(time.perf_counter() - begun)
    if not isinstance(final, tuple):
        values = result(model, final.copy_to_host() if hasattr(final, "copy_to_host") else final)
        final = float(values.mean()), float(values.std()) / math.sqrt(paths)
    rate = paths * STEPS / statistics.median(seconds[1:])
    return {"rate": rate, "mean": final[0], "std_error": final[1]}


PEERS = {
    "gpu": [
        ("Numba CUDA", "numba", with_numba, 2**19),
        ("JAX", "jax", with_jax, 2**19),
        ("Diffrax", "diffrax", with_diffrax, 2**19),
    ],
    "cpu": [("NumPy", "numpy", with_numpy, 1024), ("QuantLib", "QuantLib", with_quantlib, 256)],
}


def main():
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    found = {model: {} for model in STARTS}
    for name, module, prepare, usual_paths in PEERS[sys.argv[1]]:
        paths = int(sys.argv[2]) if len(sys.argv) > 2 else usual_paths
        for model in ["basket"] if name == "QuantLib" else STARTS:
            if importlib.util.find_spec(module):
                found[model][name] = measure(model, paths, prepare(model, paths))
    print(json.dumps(found))


main()
