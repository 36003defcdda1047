"""--total-error, against closed forms and the exact moments of Euler steps."""

import csv
import io
import json
import signal

import manypaths
import numpy as np
import pytest
import truths
from pytest import raises
from support import (
    assert_same_results,
    assert_within_errors,
    codes,
    command,
    interrupt,
    run_on_ranks,
    source_of,
)

MODEL = source_of("euler_options")


def run(goal, error, **options):
    options = {"steps": 1, "outputs": goal, "quiet": True, **options}
    return manypaths.load(MODEL).run(total_error={goal: error}, **options)


def exact_moments(level):
    """The mean and variance of a level's price, and those of its difference from the coarse one."""
    steps = 2**level
    growth, variance = 1 + 0.05 / steps, 0.04 / steps
    coarse_growth = 2 * growth - 1
    mean, coarse_mean = 100 * growth**steps, 100 * coarse_growth ** (steps / 2)
    square = 1e4 * (growth**2 + variance) ** steps
    coarse_square = 1e4 * (coarse_growth**2 + 2 * variance) ** (steps / 2)
    product = 1e4 * (growth**2 * coarse_growth + 2 * growth * variance) ** (steps / 2)
    gap = mean - coarse_mean
    return mean, square - mean**2, gap, square - 2 * product + coarse_square - gap**2


def test_each_level_has_the_exact_mean_and_variance():
    assert exact_moments(5)[2:] == pytest.approx((0.00409349037, 0.28620620820))
    result = run("price", 0.01)
    count, mean, error, variance, value_variance = (
        result[f"level_{name}"][0, 0, 1:]
        for name in ("count", "mean", "std_error", "variance", "value_variance")
    )
    truth = np.transpose([exact_moments(level) for level in range(1, len(count) + 1)])
    assert len(count) >= 4
    assert_within_errors(mean, truth[2], error)
    # The corrections have a kurtosis of 9 at most, and the prices one below 4.
    assert_within_errors(variance, truth[3], truth[3] * np.sqrt(8 / count))
    assert_within_errors(value_variance, truth[1], truth[1] * np.sqrt(3 / count))


@pytest.mark.parametrize(
    "output, truth",
    [("energy", 0.54), ("dosed", 1), ("swung", 1), ("shaken", (1.079375 * 2 / np.pi) ** 0.5)],
)
def test_a_bias_that_the_first_levels_hide_is_found(output, truth):
    result = manypaths.load(source_of("hidden_bias")).run(total_error={output: 0.03}, quiet=True)
    assert "tolerance_missed" not in codes(result)
    assert abs(result.mean(output) - truth) < 3 * 0.03


def test_a_peak_that_even_the_trial_misses_is_read_from_the_table():
    """A volatility of 20 for 4e-4 of a year adds 0.16 to the variance, and 9.4 to the put."""
    # The peak lies between the starts of two of the trial's finest steps, 614 and 615 of 2,048.
    times = [0, 0.29985, 0.29985 + 1e-9, 0.30025, 0.30025 + 1e-9, 1]
    table = (times, [100], np.c_[[0.2, 0.2, 20, 20, 0.2, 0.2]])
    model = manypaths.load("local_vol")
    options = {"tables": {"volatility": table}, "outputs": "put", "quiet": True}
    result = model.run(total_error={"put": 2}, steps=64, **options)
    put = truths.call(variance=0.2) - 100 + 100 * np.exp(-0.05)
    assert abs(result.mean("put") - put) < 3 * 2
    checked = model.run(check_step=True, paths=64, **options)
    assert "peak_unresolved" in codes(checked)
    assert np.isnan(checked["step_difference_mean"]).all()


def test_a_model_that_counts_its_steps_is_refused():
    with raises(manypaths.InputError, match="does not depend on dt"):
        manypaths.load("photon_slab").run(total_error={"reflectance": 0.1}, steps=4)


def test_an_euler_call_takes_twenty_times_fewer_path_steps_than_plain_sampling():
    result = run("call", 0.002)
    assert abs(result.mean("call") - truths.call()) < 3 * 0.002
    # Plain sampling does best with a third of the squared error as its bias, which is c / steps.
    steps = result.to_dict()["level_steps"][3:]
    weights = 1 / (result["level_std_error"][0, 0, 3:] * steps) ** 2
    c = np.average(result["level_mean"][0, 0, 3:] * steps, weights=weights)
    plain = abs(c) * 3**0.5 / 0.002 * result["final_variance"][0, 0] / (2 / 3 * 0.002**2)
    assert plain > 20 * result["timing"][2]


def test_sweeps_pairs_calendars_and_relative_goals_meet_theirs():
    result = run(
        "call",
        "0.2%",
        antithetic=True,
        steps=None,
        times=[0.1, 0.5, 1],
        scenarios={"strike": [100, 0]},
    )
    assert result.attrs["estimator"] == "antithetic+multilevel"
    assert (result["final_total_error"] <= 0.002 * result["final_mean"]).all()
    assert_within_errors(result.mean("call"), [truths.call(), 100], result["final_total_error"].T)


def test_a_bias_that_does_not_fall_ends_the_run():
    words = "run", MODEL, "--total-error", "travel=0.1", "--json"
    report = json.loads(command(*words, statuses=[4]))
    assert {"bias_not_falling", "tolerance_missed"} <= {d["code"] for d in report["diagnostics"]}
    assert report["scenarios"][0]["outputs"]["travel"]["total_error"] is None


def test_steps_too_long_for_a_steep_drift_are_warned_of():
    model = manypaths.compile("""#include <manypaths/model.hpp>
        template <class Real>
        struct Well {
          MP_PARAMETERS((wall, 1e308, mp::positive, "x goes no further from 0"));
          MP_STATE(x);
          static constexpr mp::Noise noise{.brownian = 1};
          MP_FN static State init(const Parameters&, auto&) { return {-1}; }
          MP_FN static void step(State& s, const Parameters& p, auto& in) {
            s.x += 4 * s.x * (1 - s.x * s.x) * in.dt() + 1.4 * in.dw(0);
            s.x = mp::max(-p.wall, mp::min(s.x, p.wall));
          }
        };
        MP_EXPORT(Well, "well");""")
    # With no wall the variance overflows. With one, it is only large.
    for steps, wall, is_unstable in [(4, 1e308, True), (4, 50, True), (32, 1e308, False)]:
        result = model.run(
            parameters={"wall": wall}, steps=steps, total_error={"x": 0.3}, quiet=True
        )
        assert ("levels_unstable" in codes(result)) == is_unstable, (steps, wall)

    # Left to itself, the run starts from steps that the model bears.
    chosen = model.run(total_error={"x": 0.02}, quiet=True)
    plain = model.run(steps=1000, paths=2**15)
    assert codes(chosen) == {"levels_start_finer"}
    assert_within_errors(chosen.mean("x"), plain.mean("x"), np.hypot(0.02, plain.std_error("x")))
    # A goal that the cap rules out ends the run before its long rounds.
    hopeless = model.run(parameters={"wall": 1e6}, steps=4, total_error={"x": 0.01}, quiet=True)
    assert "tolerance_missed" in codes(hopeless)
    assert hopeless["timing"][2] < 2**29


def test_a_goal_without_hits_is_missed_and_holds_no_other_up():
    result = run("call", 0.05, scenarios={"strike": [100, 1e6]})
    assert {"few_hits", "tolerance_missed"} <= codes(result)
    assert result["final_total_error"][0, 0] <= 0.05


def test_uncoupled_levels_are_warned_of_and_still_right():
    result = manypaths.load("heston").run(
        parameters={"rate": 0, "kappa": 0.5, "xi": 1, "rho": -0.9},
        horizon=10,
        steps=10,
        total_error={"call": 0.12},
        outputs="call",
        quiet=True,
    )
    assert [entry.code for entry in result.diagnostics].count("levels_uncoupled") == 2
    assert abs(result.mean("call") - 13.08467) < 3 * 0.12


def test_failed_paths_are_counted_and_explained():
    result = run("price", 0.1, parameters={"limit": 170})
    assert result["failed"][0] > 0
    assert "an output is not" in result.to_dict()["failure_reasons"][0]
    assert "half_step_failures" in codes(result)


WORDS = [MODEL, "--total-error", "call=0.01", "--total-error", "lookback=0.3"]


def result_of(file, *more, statuses=(0,)):
    command("run", *WORDS, "-o", file, *more, statuses=statuses)
    return manypaths.open(file, quiet=True)


def test_the_bits_depend_on_no_processor_batch_kill_or_rank():
    whole = result_of("whole.h5")
    assert_same_results(
        result_of("cpu.h5", "--backend", "cpu", "--threads", 1, "--batch", 1), whole
    )
    interrupt(*WORDS, how=signal.SIGKILL)
    assert json.loads(command("resume", "cut.h5", "--model", MODEL, "--json"))["resumed_path_steps"]
    assert_same_results(manypaths.open("cut.h5", quiet=True), whole)
    for how in (["--all"], ["--sample", 1]):
        assert "is verified" in command("verify", "whole.h5", "--model", MODEL, *how)
    run_on_ranks("run", *WORDS, "-o", "ranks.h5")
    assert_same_results(manypaths.open("ranks.h5", quiet=True), whole)


def test_a_run_that_met_its_cap_goes_on_with_a_higher_one():
    assert "tolerance_missed" in codes(result_of("capped.h5", "--paths", 10**5, statuses=[4]))
    command("resume", "capped.h5", "--model", MODEL, "--paths", 10**9)
    assert_same_results(manypaths.open("capped.h5", quiet=True), result_of("whole.h5"))
    command("resume", "whole.h5", "--model", MODEL, "--paths", 10**11, statuses=[2])


def test_the_levels_are_shown_exported_and_drawn():
    printed = command("run", MODEL, "--total-error", "call=0.05", "-o", "result.h5")
    assert "Levels of call" in printed
    assert printed[printed.index("Levels of") :] in command("show", "result.h5")
    result = manypaths.open("result.h5", quiet=True)
    rows = list(csv.DictReader(io.StringIO(command("export", "result.h5", "--what", "levels"))))
    corrections = [float(row["mean"]) for row in rows if row["output"] == "call"]
    assert sum(corrections) == pytest.approx(result.mean("call"))
    assert [axes.get_title()[:4] for axes in result.plot().axes] == ["call"] * 3
    command("plot", "result.h5")


@pytest.mark.parametrize(
    "options, cause",
    [
        ({"quantiles": 0.5}, "final means alone"),
        ({"sensitivity": "spot"}, "final means alone"),
        ({"shard": (0, 2)}, "mpirun"),
        ({"generator": "sobol"}, "philox or fast"),
        ({"paths": 1000}, "first round"),
        ({"total_error": {"cal": 1}}, "did you mean 'call'"),
    ],
)
def test_bad_options_are_refused_with_their_cause(options, cause):
    with raises(manypaths.InputError, match=cause):
        manypaths.load("gbm").run(**{"total_error": {"call": 0.1}, **options})
