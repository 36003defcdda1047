"""The solvers have their orders, agree with SciPy and with exact laws, and fail where they must."""

import functools
from pathlib import Path

import manypaths
import numpy as np
import pytest
from scipy import stats
from scipy.integrate import solve_ivp
from support import (
    BACKEND,
    assert_keeps_vectors,
    assert_same_results,
    assert_within_errors,
    examples,
    per_path,
    run_shell,
    source_of,
)

pytestmark = pytest.mark.filterwarnings("ignore")

ADAPTIVE = """#include <manypaths/model.hpp>
template <class Real> struct M {
  MP_PARAMETERS((start[SIZE], 0, mp::any, ""), (mu, 1, mp::any, ""), (stiff, 0, mp::flag, ""),
                (relative, 1e-8, mp::any, ""), (absolute, 1e-12, mp::any, ""),
                (until, -1, mp::any, ""), (forgets, 0, mp::flag, ""));
  MP_STATE(y[SIZE], landings, (solver, mp::Solver<Real>));
  MP_FN static State init(const Parameters& p, auto&) {
    State s{};
    for (int i = 0; i < SIZE; ++i) s.y[i] = p.start[i];
    return s;
  }
  MP_FN static mp::Status step(State& s, const Parameters& p, auto& in) {
    const auto rates = [&](auto t, const auto& y, auto& dy) { RATES };
    const mp::Tolerances within{.relative = p.relative, .absolute = p.absolute, .until = p.until};
    const Real before = s.solver.time();
    const mp::Status status = p.stiff != 0 ? mp::rosenbrock(s.y, s.solver, in, rates, within)
                                           : mp::dopri5(s.y, s.solver, in, rates, within);
    s.landings += before < p.until && s.solver.time() == p.until ? 1 : 0;
    return p.forgets != 0 ? mp::running : status;
  }
};
MP_EXPORT(M, "m");
"""

# These are both C++ and Python.
FORCED = ["-2 * t * mu * y[0] * y[0]", "y[0]"]
VAN_DER_POL = ["y[1]", "mu * (1 - y[0] * y[0]) * y[1] - y[0]"]
HIRES = [
    "-1.71 * y[0] + 0.43 * y[1] + 8.32 * y[2] + 0.0007",
    "1.71 * y[0] - 8.75 * y[1]",
    "-10.03 * y[2] + 0.43 * y[3] + 0.035 * y[4]",
    "8.32 * y[1] + 1.71 * y[2] - 1.12 * y[3]",
    "-1.745 * y[4] + 0.43 * y[5] + 0.43 * y[6]",
    "-280 * y[5] * y[7] + 0.69 * y[3] + 1.71 * y[4] - 0.43 * y[5] + 0.69 * y[6]",
    "280 * y[5] * y[7] - 1.81 * y[6]",
    "-280 * y[5] * y[7] + 1.81 * y[6]",
]
# Four more equations take it beyond the size that is unrolled.
LONG_HIRES = [*HIRES, *(f"y[{i}] - 1000 * y[{i + 8}]" for i in range(4))]


@functools.cache
def load(source):
    Path("m.cpp").write_text(source)
    return manypaths.load(Path("m.cpp").resolve())


def adaptive(rates):
    body = "".join(f"dy[{i}] = {rate.replace('mu', 'p.mu')}; " for i, rate in enumerate(rates))
    return load(ADAPTIVE.replace("SIZE", str(len(rates))).replace("RATES", body))


def solved(model, steps=1, horizon=1, **parameters):
    return model.run(paths=8, steps=steps, horizon=horizon, parameters=parameters, backend=BACKEND)


def final(result, size):
    return np.array([result.mean(f"y[{i}]")[0] for i in range(size)])


def by_scipy(rates, start, horizon, mu=1):
    right = eval(f"lambda t, y: [{', '.join(rates)}]", {"mu": mu})
    return solve_ivp(right, (0, horizon), start, "LSODA", rtol=1e-12, atol=1e-16).y[:, -1]


def order_of(errors):
    """From errors at steps that are halved each time."""
    return -np.polyfit(np.arange(len(errors)), np.log2(errors), 1)[0]


@pytest.fixture(scope="module")
def fixed_steps():
    return manypaths.load(source_of("fixed_steps"))


def test_rk4_has_order_four(fixed_steps):
    runs = [fixed_steps.run(paths=1, steps=steps, backend=BACKEND) for steps in (16, 32, 64)]
    for output, truth in [("rk4[0]", 0.5), ("rk4[1]", np.pi / 4)]:
        errors = [abs(run.mean(output)[0] - truth) for run in runs]
        assert order_of(errors) == pytest.approx(4, abs=0.15)


@pytest.mark.parametrize(("method", "order"), [("euler", 0.5), ("milstein", 1), ("heun", 1)])
def test_strong_orders(fixed_steps, method, order):
    errors = []
    for steps in (256, 512, 1024, 2048):
        run = fixed_steps.run(paths=4096, steps=steps, backend=BACKEND)
        truths = np.exp(1 + 0.5 * per_path(run, "w[0]")), np.sinh(per_path(run, "w[1]"))
        errors.append([abs(per_path(run, f"{method}[{i}]") - truths[i]) for i in (0, 1)])
    for of_element in np.transpose(errors, (1, 0, 2)):
        means = of_element.mean(axis=1)
        # The error of a slope through four points, and a little for terms of higher order.
        slope_error = (stats.sem(of_element, axis=1) / means).max() / np.log(2) / np.sqrt(5)
        assert_within_errors(order_of(means), order, slope_error, bias=0.08)


@pytest.mark.parametrize(("stiff", "order"), [(0, 5), (1, 4)])
def test_adaptive_orders(stiff, order):
    model, errors = adaptive(FORCED), []
    for steps in (16, 32, 64):
        found = solved(model, steps, 2, start=[1, 0], stiff=stiff, absolute=1e9)
        errors.append(np.linalg.norm(final(found, 2) - [0.2, np.arctan(2)]))
    assert order_of(errors) == pytest.approx(order, abs=0.45)


@pytest.mark.parametrize("stiff", [0, 1])
def test_a_substep_ends_where_it_is_asked_to(stiff):
    result = solved(adaptive(FORCED), 3, start=[1, 0], stiff=stiff, until=0.4)
    assert result.mean("landings") == 1
    np.testing.assert_allclose(final(result, 2), [0.5, np.pi / 4], rtol=1e-7)


def test_float32_passes_a_stop_that_it_rounds_down():
    source = ADAPTIVE.replace("SIZE", "1").replace("RATES", "dy[0] = -y[0];")
    source = source.replace(".until = p.until", ".until = 0.7").replace(
        "mp::rosenbrock", "mp::dopri5"
    )
    parameters = {"start": [1], "relative": 1e-5}
    result = load(source).run(
        paths=2, steps=1, parameters=parameters, precision="single", backend=BACKEND
    )
    np.testing.assert_allclose(result.mean("y[0]"), np.exp(-1), rtol=1e-4)


@pytest.mark.parametrize(
    ("parameters", "reason"),
    [
        ({"mu": -2}, "could not meet its tolerance"),  # it blows up at t = 0.71
        ({"mu": -2, "stiff": 1}, "could not meet its tolerance"),
        ({"relative": 1e-18, "absolute": 0}, "could not meet its tolerance"),
        ({"forgets": 1}, "return the solver's status"),
    ],
)
def test_a_solver_fails_its_path_rather_than_be_wrong(parameters, reason):
    result = solved(adaptive(FORCED), start=[1, 0], **parameters)
    assert result["failed"] == 8
    assert any(reason in entry.message for entry in result.diagnostics)


@pytest.mark.parametrize(("mu", "horizon", "stiff"), [(1, 20, 0), (1, 20, 1), (1000, 2000, 1)])
def test_van_der_pol(mu, horizon, stiff):
    found = solved(adaptive(VAN_DER_POL), 3, horizon, start=[2, 0], mu=mu, stiff=stiff)
    np.testing.assert_allclose(final(found, 2), by_scipy(VAN_DER_POL, [2, 0], horizon, mu), 2e-6)


@pytest.mark.parametrize("stiff", [0, 1])
def test_hires(stiff):
    start = [1, 0, 0, 0, 0, 0, 0, 0.0057, 0, 0, 0, 0]
    found = solved(adaptive(LONG_HIRES), 1, 321.8122, start=start, stiff=stiff, absolute=1e-15)
    np.testing.assert_allclose(final(found, 12), by_scipy(LONG_HIRES, start, 321.8122), 1e-6)


def test_robertson_from_the_manual():
    Path("robertson.cpp").write_text(examples("equations.md", "cpp")[0])
    run_shell(examples("equations.md", "sh")[0].replace(" -o ", f" --backend {BACKEND} -o "))
    result = manypaths.open("robertson.h5")
    assert result.outputs == [f"{name}[{i}]" for name in "yk" for i in range(3)]
    for path in range(3):
        k = [per_path(result, f"k[{i}]")[path] for i in range(3)]
        slow, fast = f"({k[2]} * y[1] * y[2] - {k[0]} * y[0])", f"{k[1]} * y[1] * y[1]"
        truth = by_scipy([slow, f"-{slow} - {fast}", fast], [1, 0, 0], 4e5)
        np.testing.assert_allclose(result["final"][0, :3, path], truth, rtol=1e-5)
    model, options = manypaths.load("robertson.cpp"), {"paths": 200, "steps": 3, "horizon": 40}
    alone = model.run(**options, backend="cpu", simd="scalar")
    assert_same_results(model.run(**options, backend=BACKEND), alone)


def test_the_rate_from_the_manual_has_its_mean_and_derivative():
    model = load(examples("equations.md", "cpp")[1])
    result = model.run(paths=20000, steps=200, sensitivity="level", backend=BACKEND)
    decay = (1 - 2 / 200) ** 200
    assert_within_errors(result.mean("r[0]"), 0.04 - 0.02 * decay, result.std_error("r[0]"))
    found, error = result["sensitivity_mean"], result["sensitivity_std_error"]
    assert_within_errors(found, 1 - decay, error)


def test_the_gene_from_the_manual_has_its_exact_law():
    model = load(examples("equations.md", "cpp")[2])
    result = model.run(paths=100000, backend=BACKEND)
    mean = 10 * (1 - np.exp(-1))
    seen = np.bincount(np.minimum(per_path(result, "n[0]"), 16).astype(int))
    chances = np.append(stats.poisson.pmf(np.arange(16), mean), stats.poisson.sf(15, mean))
    assert stats.chisquare(seen, 100000 * chances).pvalue > 1e-4
    protein = 50 * ((1 - np.exp(-0.1)) / 0.1 - (np.exp(-0.1) - np.exp(-1)) / 0.9)
    assert_within_errors(result.mean("n[1]"), protein, result.std_error("n[1]"))
    alone = model.run(paths=500, backend="cpu", simd="scalar")
    assert_same_results(model.run(paths=500, backend=BACKEND), alone)


CHAIN = """#include <manypaths/model.hpp>
template <class Real> struct M {
  MP_PARAMETERS((rate, 30, mp::any, ""));
  MP_STATE(n[COUNT + 1], (solver, mp::Solver<Real>));
  static constexpr mp::Noise noise{.on_demand = true};
  MP_FN static State init(const Parameters&, auto&) { State s{}; s.n[COUNT] = 20; return s; }
  MP_FN static mp::Status step(State& s, const Parameters& p, auto& in) {
    static constexpr mp::Change changes[] = {CHANGES};
    return mp::gillespie<COUNT>(s.n, s.solver, in, [&](const auto& n, auto& a) {
      for (int r = 0; r < COUNT; ++r) a[r] = p.rate * n[r + 1];
    }, changes);
  }
};
MP_EXPORT(M, "m");
"""


def test_a_list_of_changes_may_name_a_species_twice():
    source = CHAIN.replace("CHANGES", "{0, 1, -1}, {0, 1, -1}, {0, 0, 1}").replace("COUNT", "1")
    assert load(source).run(paths=64, steps=1, backend=BACKEND)["final_mean"][0, :2].tolist() == [
        10,
        0,
    ]


def test_a_long_list_of_changes_must_be_sorted():
    source = CHAIN.replace("CHANGES", "{98, 99, -1}, {0, 0, 1}").replace("COUNT", "99")
    result = load(source).run(paths=4, steps=1, backend=BACKEND)
    assert any("not sorted by reaction" in entry.message for entry in result.diagnostics)


@pytest.mark.parametrize("reactions", [99, 165])
def test_a_large_network(reactions):
    """Molecules hop down a chain from its last species, so their distances are Poisson."""
    changes = ", ".join(f"{{{r}, {r + 1}, -1}}, {{{r}, {r}, 1}}" for r in range(reactions))
    model = load(CHAIN.replace("CHANGES", changes).replace("COUNT", str(reactions)))
    result = model.run(paths=2000, steps=4, backend=BACKEND)
    chances = stats.poisson.pmf(np.arange(15, 50), 30)
    errors = np.sqrt(20 * chances * (1 - chances) / 2000)
    assert_within_errors(result["final_mean"][0, reactions::-1][15:50], 20 * chances, errors)
    negative = model.run(paths=4, steps=1, parameters={"rate": -1}, backend=BACKEND)
    assert any("propensity was negative" in entry.message for entry in negative.diagnostics)


@pytest.mark.parametrize("options", [["--fast"], ["--precision", "single"]])
def test_the_stiff_solver_keeps_its_vectors_in_other_arithmetic(options):
    Path("robertson.cpp").write_text(examples("equations.md", "cpp")[0])
    assert_keeps_vectors("robertson.cpp", "--steps", "1", *options)
