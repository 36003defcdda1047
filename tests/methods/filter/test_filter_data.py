"""A filter's times: their column, their unit, their start, and several observations at one."""

from pathlib import Path

import manypaths
import numpy as np
import pytest
from pytest import raises
from scipy import stats
from support import (
    BACKEND,
    assert_same_bits,
    assert_same_results,
    assert_within_errors,
    command,
)

WALK = """#include <manypaths/model.hpp>
template <class Real>
struct SeenWalk {
  MP_PARAMETERS();
  MP_STATE(x, began);
  MP_DATA(cases);
  static constexpr mp::Noise noise{.brownian = 1};
  MP_FN static State init(const Parameters&, auto& in) { return {0, in.time()}; }
  MP_FN static void step(State& s, const Parameters&, auto& in) { s.x += in.dw(0); }
  MP_FN static Real log_likelihood(const State& s, const Parameters&, const Data& data, auto&) {
    return mp::normal_log_density(data.cases, s.x, 1);
  }
};
MP_EXPORT(SeenWalk, "seen_walk");
"""


@pytest.fixture(scope="module")
def walk(tmp_path_factory):
    source = tmp_path_factory.mktemp("model") / "seen_walk.cpp"
    source.write_text(WALK)
    return source


def fit(model, text, columns="", **options):
    Path("d.csv").write_text(text)
    options = {"dt": 1, "quiet": True, "backend": BACKEND, **options}
    return manypaths.load(model).filter("d.csv" + columns, **options)


def assert_is_exact(result, elapsed, cases):
    """The observations of a walk through unit noise are jointly normal."""
    walk = np.minimum.outer(elapsed, elapsed)
    covariance = walk + np.eye(len(cases))
    truth = stats.multivariate_normal(cov=covariance).logpdf(cases)
    assert_within_errors(result["log_likelihood_mean"], truth, result["log_likelihood_std_error"])
    last = walk[-1] @ np.linalg.solve(covariance, cases)
    assert_within_errors(result.mean("x"), last, result.std_error("x"))


@pytest.mark.parametrize("start", [2000, -3])
def test_the_paths_begin_at_the_start(walk, start):
    text = f"time,cases\n{start + 1},1\n{start + 2},0\n{start + 3},2\n"
    result = fit(walk, text, start=start, save_state=True, output="r.h5")
    assert_is_exact(result, [1, 2, 3], [1, 0, 2])
    assert result.mean("began") == start and list(result["time"] - start) == [1, 2, 3]
    command("verify", "r.h5", "--all", "--model", walk)
    forecast = manypaths.load(walk).run(initial=result, steps=2, observe_every=1, quiet=True)
    assert list(forecast["time"] - start) == [3, 4, 5]


@pytest.mark.parametrize("first", [2001, 46492, 20270101])
def test_years_and_dates_need_a_start(walk, first):
    with raises(manypaths.InputError, match=r"d\.csv:2: .* with start"):
        fit(walk, f"time,cases\n{first},1\n{first + 1},0\n")


def test_two_observations_at_one_time_both_count(walk):
    text = "time,cases\n1,1\n2,2\n2,3\n"
    result = fit(walk, text, output="r.h5")
    assert_is_exact(result, [1, 2, 2], [1, 2, 3])
    assert list(result["time"]) == [1, 2, 2]
    assert_same_results(result, fit(walk, text))
    command("verify", "r.h5", "--all", "--model", walk)


@pytest.mark.parametrize(
    ("text", "columns", "options"),
    [
        ("day,cases\n7,1\n14,5\n", "", {}),
        ("week,cases\n1,1\n2,5\n", "", {}),
        ("cases,date\n1,2027/01/08\n5,2027/01/15\n", "", {"today": "2027-01-01"}),
        (",cases\n2027-01-08,1\n2027-01-15,5\n", "", {"start": "2027-01-01"}),
        ("day,date,cases\n7,2027-01-08,1\n14,2027-01-15,5\n", ":day", {}),
        ("n,in bed,cases\n7,1,0\n14,5,0\n", ":n,in bed", {}),
    ],
)
def test_the_column_of_times_is_found_or_named(text, columns, options):
    expected = fit("influenza", "time,cases\n7,1\n14,5\n", paths=64)
    assert_same_results(fit("influenza", text, columns, paths=64, **options), expected)


def test_arrays_follow_the_same_rule():
    expected = fit("influenza", "time,cases\n7,1\n14,5\n", paths=64)
    data = {"week": [1, 2], "cases": [1, 5]}
    found = manypaths.load("influenza").filter(data, dt=1, paths=64, quiet=True)
    assert_same_bits(found["log_likelihood_mean"], expected["log_likelihood_mean"])


def test_monthly_data_take_one_step_a_month(walk):
    text = "date,cases\n2027-01-31,1\n2027-02-28,0\n2027-03-31,1\n2027-04-30,1\n"
    assert fit(walk, text, start="2026-12-31", dt="1M", paths=64).attrs["steps"] == 4


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        ("day,date,cases\n1,2027-01-02,1\n", {}, "more than one column of times"),
        ("date,cases\n2027-01-02,1\n", {}, "needs today or start"),
        ("week,cases\n40,1\n41,2\n", {"start": 39}, "write it with its unit"),
        ("time,cases\n1,1\n", {"start": 2}, "starts at 2"),
    ],
)
def test_unclear_times_are_refused(text, options, cause):
    with raises(manypaths.InputError, match=cause):
        fit("influenza", text, **options)
