"""Early exercise, against quadrature and against its own stored rule."""

from pathlib import Path

import manypaths
import numpy as np
import pytest
import truths
from pytest import raises
from support import assert_same_bits, assert_within_errors, codes, load_test_model

CASES = [
    (line.split()[0], *map(float, line.split()[1:]))
    for line in Path(__file__).with_name("bermudans.txt").read_text().splitlines()
    if not line.startswith("#")
]
PUT = {"spots": 36, "strike": 40, "rate": 0.06}
VALUE, EUROPEAN, DELTA, VEGA = 4.477811, 3.844308, -0.69586, 10.955
HESTON = {"strike": 10, "rate": 0.1, "v0": 0.0625, "kappa": 5, "theta": 0.16, "xi": 0.9, "rho": 0.1}


def put(parameters=(), **options):
    options = {"train_paths": 2**16, "quiet": True, **options}
    return manypaths.load("american").run(parameters=PUT | dict(parameters), **options)


def heston(dates, parameters, **options):
    return load_test_model("bermudan").run(
        parameters=HESTON | parameters,
        horizon=0.25,
        steps=30,
        events={"exercise": np.arange(1, dates + 1) / dates / 4},
        quiet=True,
        **options,
    )


@pytest.mark.parametrize("kind, assets, spot, volatility, horizon, dates, value, doubt", CASES)
def test_a_price_is_a_close_lower_bound(
    kind, assets, spot, volatility, horizon, dates, value, doubt
):
    options = {"paths": 2**18, "generator": "sobol", "no_paths": True}
    if kind == "heston":
        result = heston(dates, {"spot": spot}, **options)
    else:
        call = {"strike": 100, "rate": 0.05, "dividend_yield": 0.1, "is_call": 1}
        own = {"spots": [spot] * int(assets), "volatility": volatility}
        parameters = own | (call if kind == "call" else {})
        result = put(parameters, horizon=horizon, steps=dates, train_paths=None, **options)
    margin = 3.5 * result.std_error("value") + doubt
    assert 0.996 * value - margin < result.mean("value") < value + margin


def test_the_paths_follow_the_stored_rule_and_are_not_the_training_paths():
    result = put(paths=4096, keep_paths=4096, steps=10)
    dates, rule = result["exercise/date"], result["exercise/coefficients"][0]
    x = np.maximum(1 - result["trajectory"][0, 0, 1:] / 40, 0)
    u = 1 / (1 + 4 * x)
    waiting = np.einsum("dt,tdp->dp", rule, [u**0, u**0, x, u, u**2, u**3, u**4])
    payment = np.exp(-0.06 * dates)[:, None] * 40 * x
    is_taken = (payment > 0) & (payment >= waiting)
    first = np.where(is_taken.any(axis=0), is_taken.argmax(axis=0), 9)
    value, time = result["final"][0, -2:]
    assert value == pytest.approx(payment[first, np.arange(4096)])
    assert time == pytest.approx(dates[first])
    assert "value is a lower bound" in repr(result)

    # A rule that had seen these very paths would beat the best possible one.
    few = [put(paths=32, train_paths=32, steps=10, seed=seed) for seed in range(200)]
    means = [run.mean("value")[0] for run in few]
    assert np.mean(means) < VALUE - 2 * np.std(means) / np.sqrt(200)
    assert "few_training_paths" in codes(few[0])


def test_the_rule_is_numpys_least_squares():
    result = put(paths=32, steps=4, train_paths=5000)
    dates, rule = result["exercise/date"], result["exercise/coefficients"][0]
    walk = manypaths.load("gbm").run(
        parameters={"spot": 36, "rate": 0.06},
        steps=4,
        paths=5000,
        keep_paths=5000,
        first_path=2**63,
    )
    x = 1 - walk["trajectory"][0, 0, 1:] / 40
    payment = np.exp(-0.06 * dates)[:, None] * 40 * np.maximum(x, 0)
    later = payment[-1].copy()
    for date in (2, 1, 0):
        inside = x[date] > 0
        u = 1 / (1 + 4 * x[date, inside])
        basis = np.array([u**0, x[date, inside], u, u**2, u**3, u**4]).T
        fitted = basis @ np.linalg.lstsq(basis, later[inside], rcond=None)[0]
        assert basis @ rule[date, 1:] == pytest.approx(fitted, abs=1e-3)
        assert result["exercise/in_the_money"][0, date] == inside.mean()
        later[inside] = np.where(
            payment[date, inside] >= fitted, payment[date, inside], later[inside]
        )


@pytest.mark.parametrize(
    "options",
    [
        {"antithetic": True},
        {"generator": "sobol"},
        {"generator": "fast"},
        {"control": {"value": ("european", EUROPEAN)}},
        {"tolerance": {"value": 0.01}},
    ],
)
def test_it_combines_with_the_estimators(options):
    result = put(**options)
    assert_within_errors(result.mean("value"), VALUE, result.std_error("value"), 0.002 * VALUE)
    assert_within_errors(result.mean("european"), EUROPEAN, result.std_error("european"))
    assert result.std_error("value") < 0.0116


def test_the_greeks_are_those_of_quadrature():
    result = put(sensitivity=["spots", "volatility"], train_paths=2**18)
    found, errors = (result[f"sensitivity_{x}"][0, 2] for x in ("mean", "std_error"))
    assert_within_errors(found, [DELTA, VEGA], errors)


def test_pathwise_derivatives_of_what_follows_the_rule_are_withheld():
    result = put(sensitivity="spots", pathwise=True, steps=5, paths=4096)
    assert list(np.isnan(result["sensitivity_mean"][0, :, 0])) == [False, False, True, True]
    assert "derivative_withheld" in codes(result)


def test_a_tolerance_below_the_rules_error_is_missed_at_once():
    result = put(tolerance={"value": 0.01}, train_paths=1000, steps=10)
    assert "tolerance_missed" in codes(result)
    assert result.attrs["paths"] == 4096


SETTLED = """#include <manypaths/model.hpp>
template <class Real>
struct Settled {
  MP_PARAMETERS((least, 0, mp::any, "payment"));
  MP_STATE(x);
  MP_BASIS(f[3]);
  static constexpr mp::Noise noise{.brownian = 1};
  MP_FN static State init(const Parameters&, auto&) { return {}; }
  MP_FN static void step(State& s, const Parameters&, auto& in) {
    s.x += 0.04 * in.dt() + 0.2 * in.dw(0);
  }
  MP_FN static Real exercise_value(const State& s, const Parameters& p, auto& at) {
    return mp::exp(-0.06 * at.time()) * mp::max(40 - 40 * mp::exp(s.x), p.least);
  }
  MP_FN static Basis basis(const State& s, const Parameters&, auto&) {
    return {{s.x, s.x * s.x, s.x * s.x * s.x}};
  }
};
MP_EXPORT(Settled, "settled");
"""


def test_a_basis_gets_its_constant_and_a_forward_must_be_settled():
    model = manypaths.compile(SETTLED)
    option = model.run(steps=10)
    truth = truths.bermudan_put(40, 0.2)[0]
    assert_within_errors(option.mean("value"), truth, option.std_error("value"))

    # The discounted price is a martingale, so a short forward does best to settle at once.
    for train_paths, date in ((2**18, 0.5), (0, 1)):
        forward = model.run(
            parameters={"least": -1e9}, steps=2, train_paths=train_paths, quiet=True
        )
        truth = 40 * np.exp(-0.06 * date) - 40
        assert_within_errors(forward.mean("value"), truth, forward.std_error("value"))
        assert ("negative_exercise_value" in codes(forward)) == (train_paths > 0)


def test_each_scenario_of_a_sweep_gets_its_own_rule():
    swept = put(sweep={"strike": [38, 44]}, paths=2048, quantiles=[0.5])
    for scenario, strike in enumerate([38, 44]):
        alone = put({"strike": strike}, paths=2048, quantiles=[0.5])
        for name in ("exercise/coefficients", "final", "final_quantile"):
            assert_same_bits(swept[name][scenario], alone[name][0])


def test_a_singular_basis_and_dates_without_money_are_handled():
    still = put({"volatility": 0}, paths=32)
    assert still.mean("value") == pytest.approx(40 * np.exp(-0.06 / 50) - 36)
    assert "singular_basis" in codes(still)

    late = put({"spots": 60})
    never = late["exercise/in_the_money"][0] == 0
    assert never[0] and not never[-1]
    assert (late["exercise/coefficients"][0, never, 0] == np.inf).all()
    assert late.mean("value") > 0
    assert "no_path_in_the_money" in codes(late)
    assert put({"spots": 1e4}).mean("value") == 0


def test_a_path_that_has_stopped_cannot_be_exercised():
    result = heston(10, {"spot": 10, "barrier": 8.5}, train_paths=2**16)
    value, time = result["final"][0, -2:]
    stop = np.where(result["status"][0] == 1, result["stop_step"][0] / 120, 1)
    assert (time[value > 0] < stop[value > 0] - 1e-9).all()
    assert value.max() < 1.5


def test_without_a_rule_it_is_the_european_option():
    result = put(train_paths=0)
    assert_same_bits(result.mean("value"), result.mean("european"))
    assert "no_exercise_rule" in codes(result)
    # Far out of the money the basis is not finite, which must fail no path.
    assert manypaths.load("american").run(train_paths=0, steps=5, quiet=True)["failed"] == 0
    knocked = heston(10, {"spot": 10, "barrier": 8.5}, train_paths=0)
    stopped = knocked["status"][0] == 1
    assert stopped.any()
    assert not knocked["final"][0, -2, stopped].any()


def test_checkpoints_in_training_change_no_bit():
    """These paths' states at all dates are too many to keep, unlike those at the last 50."""
    options = {"train_paths": 2**17, "paths": 32, "steps": 400, "horizon": 0.25, "quiet": True}
    model, dates = load_test_model("bermudan"), np.arange(1, 401) / 1600
    rules = [
        model.run(
            parameters=HESTON | {"spot": 10, "barrier": 6}, events={"exercise": given}, **options
        )["exercise/coefficients"]
        for given in (dates, dates[-50:])
    ]
    assert_same_bits(rules[0][:, -50:], rules[1])


@pytest.mark.parametrize(
    "options, cause",
    [
        ({"path_params": {"strike": [39, 41]}}, "rule of its own"),
        ({"train_paths": 2**26, "steps": 10**5}, "67,108,864 paths x [0-9,]+ bytes"),
        ({"first_path": 2**63}, "fit the exercise rule"),
    ],
)
def test_what_training_cannot_do_is_refused_with_the_reason(options, cause):
    with raises(manypaths.InputError, match=cause):
        put(**options)


def test_training_needs_a_model_with_dates():
    with raises(manypaths.InputError, match="no MP_BASIS"):
        manypaths.load("gbm").run(train_paths=1000)
    with raises(manypaths.InputError, match="no date"):
        load_test_model("bermudan").run()
