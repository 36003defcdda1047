"""Derivatives by nodes where there is no adjoint pass, against quadrature on moved curves."""

import json
from pathlib import Path

import manypaths
import numpy as np
import pytest
from scipy import stats
from support import (
    BACKEND,
    assert_same_results,
    assert_within_errors,
    command,
    examples,
    load_test_model,
    run_shell,
)

pytestmark = pytest.mark.filterwarnings("ignore")

TENORS = np.array([0.5, 1, 2, 3, 5, 10, 30])
ZEROS = np.array([0.041, 0.039, 0.0365, 0.0355, 0.0355, 0.038, 0.04])
CURVE = {"zero": (TENORS, ZEROS)}


def discount(zeros, times):
    return np.exp(-np.interp(times, TENORS, zeros) * times)


def deltas(price):
    return np.array([price(ZEROS + move) - price(ZEROS - move) for move in 1e-5 * np.eye(7)]) / 2e-5


def assert_deltas(result, output, truth):
    place = 0, result.outputs.index(output)
    found, errors = (result[f"sensitivity_zero_{end}"][place] for end in ("mean", "std_error"))
    assert_within_errors(found, truth, errors, 1e-6 * abs(truth).max())
    assert errors.max() < 0.03 * abs(truth).max()
    total, error = (result[f"sensitivity_zero_total_{end}"][place] for end in ("mean", "std_error"))
    assert_within_errors(total, truth.sum(), error, 1e-6 * abs(truth).max())


SWAPS = {"notional": [100, -60, 30], "rate": [0.035, 0.04, 0.03], "months": [360, 87, 14]}


def exposures(zeros, times, a=0.03, sigma=0.01):
    """In the forward measure of time t, each bond is lognormal about its forward price."""
    z = np.linspace(-8, 8, 4001)
    found = []
    for t in times:
        spread, worth = sigma * np.sqrt(-np.expm1(-2 * a * t) / (2 * a)), 0 * z
        for notional, rate, last in zip(*SWAPS.values(), strict=True):
            months = np.array([month for month in range(last, 0, -6) if month >= 12 * t - 1e-6])
            if months.size:
                flows = rate * np.minimum(months, 6) / 12 + (months == last)
                moves = -np.expm1(-a * (months / 12 - t)) / a * spread
                bonds = np.exp(-np.outer(z, moves) - moves**2 / 2) * discount(zeros, months / 12)
                worth += notional * (discount(zeros, t) - bonds @ flows)
        found.append(np.average(np.maximum(worth, 0), weights=stats.norm.pdf(z)))
    return np.array(found)


def test_the_cva_of_a_long_ladder_and_its_deltas():
    times = np.arange(1, 41) * 0.75
    chances = -0.6 * np.diff(np.exp(-0.02 * np.append(0, times)))
    options = {"parameters": SWAPS, "tables": CURVE, "horizon": 30, "steps": 40, "paths": 20000}
    result = manypaths.load("cva").run(
        **options, sensitivity="zero", observe_every=1, backend=BACKEND
    )
    profile = exposures(ZEROS, times)
    assert_within_errors(result["time_mean"][0, 1, 1:], profile, result["time_std_error"][0, 1, 1:])
    assert_within_errors(result.mean("cva"), chances @ profile, result.std_error("cva"))
    assert_deltas(result, "cva", deltas(lambda zeros: chances @ exposures(zeros, times)))


def test_the_cva_on_a_calendar_keeps_the_coupons_that_fall_just_before_its_dates():
    times = np.arange(1, 61) / 2
    chances = -0.6 * np.diff(np.exp(-0.02 * np.append(0, times)))
    options = {"parameters": SWAPS, "tables": CURVE, "steps": 60, "paths": 100000}
    result = manypaths.load("cva").run(**options, today="2027-03-15", dt="6M", backend=BACKEND)
    truth = chances @ exposures(ZEROS, times)
    # The dates lie up to nine days from the half years.
    assert_within_errors(result.mean("cva"), truth, result.std_error("cva"), 0.005 * truth)


# From QuantLib 1.44's FdHullWhiteSwaptionEngine on 25,600 steps and 401 rates. The deltas are its
# central differences over two basis points.
BERMUDAN = 0.0183885
BERMUDAN_DELTAS = np.array([0, -0.2510, -0.3099, -0.4505, 2.6675, 0, 0])


def test_the_deltas_of_a_bermudan_swaption():
    options = {"tables": CURVE, "paths": 2**18, "train_paths": 2**16, "backend": BACKEND}
    result = load_test_model("swaption").run(**options, sensitivity="zero")
    assert_within_errors(result.mean("value"), BERMUDAN, result.std_error("value"))
    assert_deltas(result, "value", BERMUDAN_DELTAS)


CVA = ["cva", "--table", "zero=curve.csv", "--steps", 10, "--sensitivity", "zero,hazard"]


@pytest.mark.parametrize("way", [[], ["--differences"], ["--bump", "zero=1e-4"]])
def test_shards_and_more_paths_give_the_file_of_one_run(way):
    np.savetxt("curve.csv", np.c_[TENORS, ZEROS], delimiter=",")
    words = ["run", *CVA, *way, "--outputs", "cva", "--backend", BACKEND]
    facts = json.loads(command(*words, "--paths", 4096, "-o", "whole.h5", "--json"))
    assert (
        facts["scenarios"][0]["outputs"]["cva"]["sensitivities"]["zero"]["method"] == "differences"
    )
    assert ("central" if way else "forward") + " differences on" in command("show", "whole.h5")
    for shard in (0, 1):
        command(*words, "--paths", 4096, "--shard", f"{shard}/2", "-o", f"{shard}.h5")
    command("merge", "0.h5", "1.h5", "-o", "merged.h5")
    command(*words, "--paths", 2048, "-o", "grown.h5")
    command("resume", "grown.h5", "--paths", 4096)
    for file in ("merged.h5", "grown.h5"):
        assert_same_results(manypaths.open(file), manypaths.open("whole.h5"))
    command("verify", "whole.h5")
    assert len(command("export", "whole.h5", "--what", "nodes").splitlines()) == 1 + TENORS.size


def test_a_wide_move_counts_its_bias():
    options = {"tables": CURVE, "steps": 10, "paths": 8192, "outputs": "cva", "sensitivity": "zero"}
    narrow, wide = (manypaths.load("cva").run(**options, **way) for way in ({}, {"bump": 0.4}))
    found, truth = wide["sensitivity_zero_mean"], narrow["sensitivity_zero_mean"]
    assert (abs(found - truth) > 5 * narrow["sensitivity_zero_std_error"]).any()
    assert_within_errors(found, truth, wide["sensitivity_zero_std_error"] / 2, 1e-9)


BISECTION = """#include <manypaths/model.hpp>
template <class Real> struct M {
  MP_PARAMETERS();
  MP_TABLES((par, "time", 0.04, "yearly rate"));
  MP_STATE(x);
  static State prepare(const Parameters&, double, auto& run) {
    Real low = 0;
    for (double width = 0.5; width > 1e-9; width /= 2) {
      low += mp::expm1(low + width) < run.table(par, 1) ? width : 0;
    }
    return {low};
  }
  MP_FN static State init(const State& start, auto&) { return start; }
  MP_FN static void step(State&, const State&, auto&) {}
};
MP_EXPORT(M, "m");"""


def test_a_rate_that_is_solved_to_a_tolerance_gets_a_move_above_that():
    result = manypaths.compile(BISECTION).run(sensitivity="par", steps=1, paths=2, backend="cpu")
    assert result["sensitivity_par_mean"].item() == pytest.approx(1 / 1.04, rel=1e-5)


def test_a_node_at_the_edge_of_its_range_moves_only_up():
    start, _, rest = BISECTION.partition("    Real low = 0;")
    body = 'mp::require(run.table(par, 1) >= 0, "negative"); return {3 * run.table(par, 1)};'
    model = manypaths.compile(start + body + rest.partition("return {low};")[2])
    options = {"tables": {"par": ([1, 2], [0, 0.01])}, "steps": 1, "paths": 2, "backend": "cpu"}
    found = model.run(**options, sensitivity="par")["sensitivity_par_mean"]
    assert found.ravel() == pytest.approx([3, 0])


def test_the_manuals_example_runs():
    Path("annuity.cpp").write_text(examples("shared-work.md", "cpp")[0])
    assert "by forward differences" in run_shell(examples("shared-work.md", "sh")[0])


AWKWARD = """#include <manypaths/model.hpp>
template <class Real> struct M {
  MP_PARAMETERS();
  MP_TABLES((zero, "time", 0.03, ""));
  MP_STATE(digital, discounted, larger);
  static constexpr mp::Noise noise{.brownian = 1};
  MP_FN static State init(const Parameters&, auto&) { return {}; }
  MP_FN static void step(State& s, const Parameters&, auto& in) {
    const Real near = in.table(zero, 1), far = in.table(zero, 10);
    s.digital = near + 0.01 * in.dw(0) > 0 ? 1 : 0;
    s.discounted = s.digital * mp::exp(-near);
    s.larger = mp::max(near, far) + in.dw(0);
  }
};
MP_EXPORT(M, "m");"""


def test_a_jump_that_few_paths_straddle_is_within_the_error_bar():
    model, rate = manypaths.compile(AWKWARD), 1e-5
    options = {"tables": {"zero": ([1, 10], [rate, 0.02])}, "steps": 1, "paths": 8192}
    slope = stats.norm.pdf(rate, scale=0.01)
    withheld = 0
    for seed in range(10):
        result = model.run(**options, sensitivity="zero", differences=True, seed=seed)
        found, errors = (result[f"sensitivity_zero_{end}"][0, :2] for end in ("mean", "std_error"))
        errors = np.nan_to_num(errors[:, 0], nan=np.inf)  # withheld after one or two hits
        assert_within_errors(found[:, 0], [slope, slope - 0.5], errors)
        withheld += np.isinf(errors).sum()
    assert withheld < 20, "no estimate had an error bar"


def test_at_a_kink_of_a_flat_curve_both_slopes_are_covered():
    options = {"tables": {"zero": ([1, 10], [0.03, 0.03])}, "steps": 1, "outputs": "larger"}
    result = manypaths.compile(AWKWARD).run(**options, sensitivity="zero", paths=8192)
    found, errors = (result[f"sensitivity_zero_{end}"] for end in ("mean", "std_error"))
    assert (np.maximum(found, 1 - found) < 2 * errors).all()
    assert result["sensitivity_zero_total_mean"].item() == pytest.approx(1)


SPREAD = """#include <manypaths/model.hpp>
template <class Real> struct M {
  MP_PARAMETERS();
  MP_TABLES((spread, "time", 0, "over the rate"));
  MP_STATE(x);
  MP_FN static State init(const Parameters&, auto&) { return {100}; }
  MP_FN static void step(State& s, const Parameters&, auto& in) {
    s.x *= 1 + (0.03 + in.table(spread, in.time())) * in.dt();
  }
};
MP_EXPORT(M, "m");"""


@pytest.mark.parametrize("size", [1e-6, 1e-9, 1e-15])
def test_the_move_of_tiny_nodes_is_not_lost_in_rounding(size):
    options = {"tables": {"spread": ([0, 1], [size, 2 * size])}, "steps": 2000, "paths": 32}
    result = manypaths.compile(SPREAD).run(**options, sensitivity="spread", backend=BACKEND)
    truth = 100 * (1 + 0.03 / 2000) ** 1999 * np.array([2001, 1999]) / 4000
    errors = result["sensitivity_spread_std_error"].ravel()
    assert_within_errors(result["sensitivity_spread_mean"].ravel(), truth, errors)
    assert (errors < 1e-4 * truth).all()


def test_nodes_that_are_tiny_in_their_own_units_keep_a_tiny_move():
    source = SPREAD.replace("0.03 + in.table(spread, in.time())", "1e12 * in.table(spread, 0)")
    options = {"tables": {"spread": ([0, 1], [1e-12, 1e-12])}, "steps": 100, "paths": 32}
    result = manypaths.compile(source).run(**options, sensitivity="spread", backend=BACKEND)
    assert result["sensitivity_spread_total_mean"].item() == pytest.approx(1e14 * 1.01**99, 1e-5)
