"""--total-error, against closed forms and the exact moments of Euler steps."""

import csv
import io
import json
import signal

import manypaths
import numpy as np
import pytest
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
TRUTHS = {
    "call": 10.450583572,
    "asian": 5.763087903,
    "lookback": 17.216802237,
    "digital": 53.232481545,
}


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
    "output, error", [("call", 0.04), ("asian", 0.03), ("lookback", 0.5), ("digital", 0.4)]
)
def test_the_true_error_over_200_seeds_is_within_the_one_asked_for(output, error):
    results = [run(output, error, seed=seed) for seed in range(200)]
    errors = np.array([result.mean(output)[0] for result in results]) - TRUTHS[output]
    assert error / 3 < np.sqrt(np.mean(errors**2)) <= error
    assert all(result["final_total_error"] <= error for result in results)
    assert not any(result.warnings for result in results)


def test_an_euler_call_takes_twenty_times_fewer_path_steps_than_plain_sampling():
    result = run("call", 0.002)
    assert abs(result.mean("call") - TRUTHS["call"]) < 3 * 0.002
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
    assert_within_errors(result.mean("call"), [TRUTHS["call"], 100], result["final_total_error"].T)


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
