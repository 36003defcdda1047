"""The benchmark's models in Dr.Jit, in float64, each traced into one kernel with a symbolic loop.

Usage: drjit_models.py cuda|llvm RUNS MODEL=PATHS... Prints a line of JSON for each model that it
has, or nothing if the back end is missing. Those that need a list, or a sampler that Dr.Jit lacks,
are left out. As in the twins, normals are drawn in float32, and uniforms have 32 bits.
"""

import importlib
import itertools
import json
import math
import sys
import time
from collections.abc import Callable
from typing import Any, TypeAlias

import catalogue
import drjit as dr

BACKEND = sys.argv[1]
ARRAYS = importlib.import_module(f"drjit.{BACKEND}")
Real, UInt32 = ARRAYS.Float64, ARRAYS.UInt32
MAX_PATHS = 2**28  # each path's results are held in memory

Array: TypeAlias = Any
State: TypeAlias = list[Array]


class Paths:
    """A batch of paths, with a generator for each."""

    def __init__(self, count: int, steps: int) -> None:
        self.count, self.steps = count, steps
        # PCG32's streams are correlated unless their seeds are scrambled.
        seed = (dr.arange(ARRAYS.UInt64, count) + 1) * 0x9E3779B97F4A7C15
        seed = (seed ^ (seed >> 30)) * 0xBF58476D1CE4E5B9
        self.random = ARRAYS.PCG32(1, seed ^ (seed >> 27))
        self.taken = dr.zeros(UInt32, count)

    def normal(self) -> Array:
        return Real(self.random.next_float32_normal())

    def uniform(self) -> Array:
        return dr.fma(Real(self.random.next_uint32()), 2.0**-32, 2.0**-33)

    def walk(
        self,
        step: Callable[..., State],
        start: State,
        is_running: Callable[..., Array] = lambda *_: True,
    ) -> State:
        """Returns the final state. Both functions take the state's variables as arguments."""

        def body(taken: Array, random: Any, state: State) -> tuple[Array, Any, State]:
            self.taken, self.random = taken, random
            return taken + 1, random, step(*state)

        final: State
        self.taken, self.random, final = dr.while_loop(
            (self.taken, self.random, [Real(x) for x in start]),
            lambda taken, _, state: (taken < self.steps) & is_running(*state),
            body,
            mode="symbolic",
        )
        return final


def locate(x: Array, nodes: int) -> tuple[Array, Array]:
    """The cell of x among even nodes from 0 to 1, and its share of the way across."""
    position = dr.clip(x, 0, 1) * (nodes - 1)
    index = dr.minimum(UInt32(position), nodes - 2)
    return index, position - Real(index)


def hodgkin_huxley(paths: Paths) -> Array:
    dt = 40 / paths.steps

    def gate(x: Array, alpha: Array, beta: Array) -> Array:
        return x + dt * (alpha * (1 - x) - beta * x)

    def step(v: Array, m: Array, h: Array, n: Array, fired: Array) -> State:
        ionic = 120 * m**3 * h * (v - 50) + 36 * n**4 * (v + 77) + 0.3 * (v + 54.4)
        after = v + dt * (8 - ionic) + 2 * math.sqrt(dt) * paths.normal()
        return [
            after,
            gate(m, 0.1 * (v + 40) / (1 - dr.exp((v + 40) / -10)), 4 * dr.exp((v + 65) / -18)),
            gate(h, 0.07 * dr.exp((v + 65) / -20), 1 / (1 + dr.exp((v + 35) / -10))),
            gate(n, 0.01 * (v + 55) / (1 - dr.exp((v + 55) / -10)), dr.exp((v + 65) / -80) / 8),
            dr.select((v < 0) & (after >= 0), fired + 1, fired),
        ]

    return paths.walk(step, [-65, 0.053, 0.596, 0.318, 0])[-1]


def rotor_ring(paths: Paths) -> Array:
    size, dt = 6, 20 / paths.steps

    def step(*state: Array) -> State:
        theta, omega = list(state[:size]), list(state[size:])
        bond = [dr.sin(theta[(k + 1) % size] - theta[k]) for k in range(size)]
        for k in range(size):
            torque = bond[k] - bond[k - 1] - 0.5 * omega[k]
            omega[k] = omega[k] + dt * torque + 0.7 * math.sqrt(dt) * paths.normal()
            theta[k] = theta[k] + dt * omega[k]
        return theta + omega

    final = paths.walk(step, [0] * 2 * size)
    return dr.cos(final[1] - final[0])


def circadian_clock(paths: Paths) -> Array:
    names = ["free_a", "free_r", "bound_a", "bound_r", "rna_a", "rna_r", "a", "r", "complex"]
    # Each reaction has a rate constant, reactants and products.
    network = [
        (1, "a free_a", "bound_a"),
        (50, "bound_a", "a free_a"),
        (1, "a free_r", "bound_r"),
        (100, "bound_r", "a free_r"),
        (50, "free_a", "free_a rna_a"),
        (500, "bound_a", "bound_a rna_a"),
        (0.01, "free_r", "free_r rna_r"),
        (50, "bound_r", "bound_r rna_r"),
        (50, "rna_a", "rna_a a"),
        (5, "rna_r", "rna_r r"),
        (2, "a r", "complex"),
        (1, "complex", "r"),
        (10, "rna_a", ""),
        (0.5, "rna_r", ""),
        (1, "a", ""),
        (0.2, "r", ""),
    ]

    def step(hours: Array, *state: Array) -> State:
        counts = dict(zip(names, state, strict=True))
        rates = [k * math.prod(counts[name] for name in used.split()) for k, used, _ in network]
        *cumulative, total = itertools.accumulate(rates)
        hours = hours - dr.log(paths.uniform()) / total
        mark = total * paths.uniform()
        fired = dr.select(hours > 1, -1, sum(ARRAYS.Int32(x < mark) for x in cumulative))
        for name in names:
            changes = [
                made.split().count(name) - used.split().count(name) for _, used, made in network
            ]
            change = sum(by * ARRAYS.Int32(fired == j) for j, by in enumerate(changes) if by)
            counts[name] = counts[name] + Real(change)
        return [hours, *counts.values()]

    final = paths.walk(step, [0, 1, 1] + [0] * 7, lambda hours, *_: hours <= 1)
    return final[1 + names.index("a")]


def insurer(paths: Paths) -> Array:
    def step(reserve: Array) -> State:
        return [reserve - 1.2 * dr.log(paths.uniform()) + dr.log(paths.uniform())]

    (final,) = paths.walk(step, [2], lambda reserve: (reserve >= 0) & (reserve <= 6))
    return Real(final < 0)


def tracer(paths: Paths) -> Array:
    dt = 1 / paths.steps
    # Textures would interpolate with weights of 8 bits on a GPU, so the nodes are gathered.
    fields = [ARRAYS.Float32(field) for field in catalogue.current()]
    sizes = catalogue.FRAMES, catalogue.ROWS, catalogue.COLUMNS

    def velocity(*point: Array) -> State:
        cells, shares = zip(*map(locate, point, sizes), strict=True)
        corner = (cells[0] * sizes[1] + cells[1]) * sizes[2] + cells[2]

        def blend(field: Array, node: Array, axis: int) -> Array:
            if axis == len(sizes):
                return Real(dr.gather(ARRAYS.Float32, field, node))
            low = blend(field, node, axis + 1)
            high = blend(field, node + math.prod(sizes[axis + 1 :]), axis + 1)
            return dr.fma(shares[axis], high - low, low)

        return [blend(field, corner, 0) for field in fields]

    def step(x: Array, y: Array) -> State:
        now, kick = Real(paths.taken) * dt, 0.02 * math.sqrt(dt)
        u, v = velocity(now, y, x)
        u, v = velocity(now + dt / 2, y + dt / 2 * v, x + dt / 2 * u)
        return [x + u * dt + kick * paths.normal(), y + v * dt + kick * paths.normal()]

    return paths.walk(step, [0.4, 0.3])[0]


def pendulum_chain(paths: Paths) -> Array:
    size, dt = 6, 20 / paths.steps

    def step(*state: Array) -> State:
        theta, omega = list(state[:size]), list(state[size:])
        walled = [0, *theta, 0]
        for k in range(size):
            torque = walled[k] - 2 * theta[k] + walled[k + 2] - dr.sin(theta[k])
            omega[k] = omega[k] + dt * (torque - 0.05 * omega[k])
            theta[k] = theta[k] + dt * omega[k]
        return theta + omega

    return paths.walk(step, [0] * size + [2 * paths.uniform()] + [0] * (size - 1))[size] ** 2


def decision(paths: Paths) -> Array:
    tau, dt = 0.1, 2 / paths.steps

    def pool(own: Array, other: Array, evidence: float) -> Array:
        response = 0.5 * (1 + dr.tanh(1.6 * own - 1.2 * other + evidence))
        return own + (response - own) * (dt / tau) + 0.04 * math.sqrt(dt / tau) * paths.normal()

    def step(left: Array, right: Array) -> State:
        return [pool(left, right, 0.01), pool(right, left, -0.01)]

    paths.walk(step, [0.1, 0.1], lambda left, right: dr.abs(left - right) < 0.5)
    return Real(paths.taken) * dt


def drug_trial(paths: Paths) -> Array:
    dt = 24 / paths.steps
    absorption, volume, vmax = (median * dr.exp(0.3 * paths.normal()) for median in (1.1, 35, 25))

    def step(gut: Array, blood: Array, tissue: Array, effect: Array) -> State:
        absorbed = absorption * gut * dt
        concentration = (blood + absorbed) / volume
        cleared = vmax * concentration / (4 + concentration)
        to_tissue = 6 * (concentration - tissue / 60)
        binding = (concentration / 3) ** 1.7
        return [
            gut - absorbed,
            blood + absorbed - (cleared + to_tissue) * dt,
            tissue + to_tissue * dt,
            effect + binding / (1 + binding) * dt,
        ]

    return paths.walk(step, [300, 0, 0, 0])[-1]


def reservoir(paths: Paths) -> Array:
    memory, dt = 0.08, 2 / paths.steps
    curve = Real(catalogue.rule_curve())

    def step(storage: Array, wetness: Array, energy: Array) -> State:
        wetness = wetness * (1 - dt / memory) + 0.5 * math.sqrt(2 * dt / memory) * paths.normal()
        season = 0.6 * dr.cos(2 * math.pi * dt * Real(paths.taken))
        cell, share = locate(storage, catalogue.CURVE_SIZE)
        outflow = dr.lerp(dr.gather(Real, curve, cell), dr.gather(Real, curve, cell + 1), share)
        filled = storage + (2 * dr.exp(season + wetness) - outflow) * dt
        return [dr.minimum(filled, 1), wetness, energy + outflow * dr.sqrt(storage) * dt]

    return paths.walk(step, [0.5, 0, 0])[-1]


def sabr(paths: Paths) -> Array:
    nu, rho, dt = 0.4, -0.3, 2 / paths.steps

    def step(rate: Array, volatility: Array) -> State:
        dw = math.sqrt(dt) * paths.normal()
        dz = rho * dw + math.sqrt((1 - rho**2) * dt) * paths.normal()
        return [
            dr.maximum(rate + volatility * rate**0.6 * dw, 0),
            volatility * dr.exp(nu * dz - 0.5 * nu**2 * dt),
        ]

    return dr.maximum(paths.walk(step, [0.04, 0.04])[0] - 0.04, 0)


MODELS = {
    model.__name__: model
    for model in (
        hodgkin_huxley,
        rotor_ring,
        circadian_clock,
        insurer,
        tracer,
        pendulum_chain,
        decision,
        drug_trial,
        reservoir,
        sabr,
    )
}


def measure(name: str, count: int, steps: int) -> dict[str, float]:
    """Times the kernel and the sum of its output, but not the tracing."""
    paths = Paths(count, steps)
    output = MODELS[name](paths)
    dr.sync_thread()
    begun = time.perf_counter()
    dr.eval(output, paths.taken)
    mean = dr.sum(output)[0] / count
    seconds = time.perf_counter() - begun
    return {"paths": count, "rate": dr.sum(Real(paths.taken))[0] / seconds, "mean": mean}


def main() -> None:
    if not dr.has_backend(getattr(dr.JitBackend, BACKEND.upper())):
        return
    if BACKEND == "llvm":
        dr.set_thread_count(1)
    steps = {model.name: model.steps for model in catalogue.MODELS}
    for name, paths in (word.split("=") for word in sys.argv[3:]):
        if name in MODELS:
            count = min(int(paths), MAX_PATHS)
            # The first run compiles the kernel and allocates the memory.
            runs = [measure(name, count, steps[name]) for _ in range(1 + int(sys.argv[2]))]
            print(json.dumps([name, max(runs[1:], key=lambda run: run["rate"])]), flush=True)


if __name__ == "__main__":
    main()
