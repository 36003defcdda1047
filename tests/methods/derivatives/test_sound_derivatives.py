"""A derivative is right or withheld: at jumps, kinks, overflows and heavy tails."""

import math
from statistics import NormalDist

import manypaths
import numpy as np
import pytest
from support import BACKEND, assert_same_bits, assert_within_errors, codes, command

NORMAL = NormalDist()

CLAIMS = """#include <manypaths/model.hpp>
template <class Real>
struct Claims {
  MP_PARAMETERS((spot, 100, mp::positive, "first price"), (level, 230, mp::positive, "of a bonus"),
                (bonus, 1e4, mp::any, "paid above it"), (barrier, 60, mp::positive, "knocks out"),
                (tilt, 0, mp::any, "sits on a kink"), (gap, 0, mp::any, "at an early time"));
  MP_TABLES((volatility, "time", 0.2, "of the price"),
            (coupon, "price", 0, "by the nearest node", mp::Interpolation::nearest));
  MP_STATE(price, highest, alive);
  MP_OUTPUTS(note, call, lookback, moneyness, whole, truncated, sign, window, knocked_out,
             logistic, softplus, cancelled, cone, early, stepped);
  static constexpr mp::Noise noise{.brownian = 1};
  static constexpr int default_steps = 1;

  MP_FN static State init(const Parameters& p, auto&) { return {p.spot, p.spot, 1}; }

  MP_FN static void step(State& s, const Parameters& p, auto& in) {
    const Real sigma = in.table(volatility, in.time());
    s.price *= mp::exp(-0.5 * sigma * sigma * in.dt() + sigma * in.dw(0));
    if (s.price > s.highest) s.highest = s.price;
    if (s.price < p.barrier) s.alive = 0;
  }

  MP_FN static Outputs observe(const State& s, const Parameters& p, auto& at) {
    const Real call = s.price > 100 ? s.price - 100 : Real{0};
    const bool is_in_window = s.price > 120 && s.price < 120.01;
    return {.note = call + (s.price > p.level ? p.bonus : Real{0}),
            .call = call,
            .lookback = s.highest - s.price,
            .moneyness = s.price / p.spot > 1.1 ? s.price : Real{0},
            .whole = mp::floor(s.price / 10),
            .truncated = static_cast<int>(s.price / 10) * 1.0,
            .sign = mp::copysign(1, s.price - 100),
            .window = is_in_window ? 1.0 : 0.0,
            .knocked_out = s.alive * call,
            .logistic = 1 / (1 + mp::exp((100 - s.price) / 0.02)),
            .softplus = mp::log(1 + mp::exp(mp::min(4 * s.price, 600))),
            .cancelled = s.price * (mp::max(p.tilt, 0) - mp::max(-p.tilt, 0)),
            .cone = mp::hypot(p.tilt, 0) * p.tilt + p.bonus,
            .early = s.price + (at.time() < 0.6 && s.price > 100 ? p.gap : Real{0}),
            .stepped = at.table(coupon, s.price)};
  }
};
MP_EXPORT(Claims, "claims");
"""

SQUARE_ROOT = """#include <manypaths/model.hpp>
template <class Real>
struct Root {
  MP_PARAMETERS((start, 0.04, mp::non_negative, "first level"), (edge, 1, mp::any, "fails above"));
  MP_STATE(v, drift, w);
  MP_OUTPUTS(total, rare);
  static constexpr mp::Noise noise{.brownian = 1};
  MP_FN static State init(const Parameters& p, auto&) { return {p.start, 0, 0}; }
  MP_FN static void step(State& s, const Parameters&, auto& in) {
    const Real v = mp::max(s.v, 0);
    s.v += 1.5 * (0.04 - v) * in.dt() + 0.8 * mp::sqrt(v) * in.dw(0);
    s.drift += 1.5 * (0.04 - v) * in.dt();
    s.w += in.dw(0);
  }
  // The noise in v has a mean of 0, so the mean of `total` is the start.
  MP_FN static Outputs observe(const State& s, const Parameters& p, auto&) {
    return {s.v - s.drift, mp::sqrt(p.edge - 1 + mp::max(4 - s.w, 0))};
  }
};
MP_EXPORT(Root, "root");
"""


@pytest.fixture(scope="module")
def claims_file(tmp_path_factory):
    """One file for all tests, so that the model is compiled once."""
    file = tmp_path_factory.mktemp("model") / "claims.cpp"
    file.write_text(CLAIMS)
    return file


@pytest.fixture(scope="module")
def claims(claims_file):
    return manypaths.load(claims_file)


def run(model, **options):
    return model.run(**{"backend": BACKEND, "no_paths": True, "quiet": True, **options})


def slope(result, output, name="spot", scenario=0):
    entry = result.to_dict()["scenarios"][scenario]["outputs"][output]["sensitivities"][name]
    return entry["mean"], entry["std_error"], entry["method"]


def digital_delta(level, spot=100):
    return NORMAL.pdf((math.log(spot / level) - 0.02) / 0.2) / (0.2 * spot)


def test_only_the_outputs_that_jump_go_by_differences(claims):
    result = run(claims, sensitivity="spot", paths=2**18, steps=4)
    methods = {output: slope(result, output)[2] for output in result.outputs}
    jumping = {"note", "whole", "truncated", "sign", "window", "knocked_out"}
    assert {name for name, method in methods.items() if method != "pathwise"} == jumping
    staircase = sum(digital_delta(level) for level in range(10, 500, 10))
    for output, truth in {
        "call": NORMAL.cdf(0.1),
        "whole": staircase,
        "truncated": staircase,
        "sign": 2 * digital_delta(100),
        "window": digital_delta(120) - digital_delta(120.01),
        "moneyness": NORMAL.cdf((0.02 - math.log(1.1)) / 0.2),
    }.items():
        assert_within_errors(slope(result, output)[0], truth, slope(result, output)[1])

    chosen = run(claims, sensitivity="spot", paths=2**18, steps=4, pathwise=True)
    for output in result.outputs:
        wanted = None if output in jumping else slope(result, output)[0]
        assert slope(chosen, output)[0] == wanted, output
    assert "output_jumps" in codes(chosen)


@pytest.mark.parametrize("paths", [2**14, 2**20])
def test_a_rare_jump_is_in_the_interval_even_where_no_path_straddles_it(claims, paths):
    result = run(claims, sensitivity=["spot", "bonus"], outputs="note", paths=paths)
    mean, error, _ = slope(result, "note")
    assert abs(mean - (NORMAL.cdf(0.1) + 1e4 * digital_delta(230))) < 3 * error
    assert error < 100 / math.sqrt(paths)
    assert slope(result, "note", "bonus")[2] == "pathwise"


def test_a_jump_is_found_in_one_scenario_and_at_one_time(claims):
    bonuses = [0.0] * 24
    options = {"sensitivity": "spot", "outputs": "note", "paths": 64}
    assert slope(run(claims, scenarios={"bonus": bonuses}, **options), "note")[2] == "pathwise"
    bonuses[2] = 1
    assert slope(run(claims, scenarios={"bonus": bonuses}, **options), "note")[2] == "differences"

    options = {"sensitivity": "spot", "outputs": "early", "steps": 4, "parameters": {"gap": 50}}
    assert slope(run(claims, **options), "early")[2] == "pathwise"
    over_time = run(claims, observe_at=[0.5, 1], **options)
    spread = 0.2 * math.sqrt(0.5)
    assert_within_errors(
        over_time["time_sensitivity_mean"][0, 0, :, 0],
        [1 + 50 * NORMAL.pdf(spread / 2) / (100 * spread), 1],
        over_time["time_sensitivity_std_error"][0, 0, :, 0],
    )


def test_a_table_that_is_read_at_its_nearest_node_jumps(claims):
    coupon = ([90, 110], [0, 1])
    result = run(claims, sensitivity="spot", outputs="stepped", tables={"coupon": coupon})
    mean, error, _ = slope(result, "stepped")
    assert_within_errors(mean, digital_delta(100), error)


def test_a_model_that_is_too_long_to_search_goes_by_differences(claims):
    result = run(claims, sensitivity="spot", outputs="call", steps=20000, paths=32)
    assert slope(result, "call")[2] == "differences"


@pytest.mark.parametrize("method", ["pathwise", "adjoint"])
def test_overflows_and_the_tip_of_a_cone_have_derivatives(claims, method):
    outputs = ["logistic", "softplus", "cone", "sign"]
    options = {"outputs": outputs, "paths": 2**18, method: True}
    if method == "adjoint":
        options |= {"tables": {"volatility": ([0, 1], [0.2, 0.2])}}
    names = ["spot", "bonus", "tilt"] + ["volatility"] * (method == "adjoint")
    result = run(claims, sensitivity=names, **options)
    below_cap = NORMAL.cdf((math.log(1.5) - 0.02) / 0.2)
    for output, truth in {"logistic": digital_delta(100), "softplus": 4 * below_cap}.items():
        assert_within_errors(slope(result, output)[0], truth, slope(result, output)[1])
    assert [slope(result, "cone", name)[0] for name in ("bonus", "tilt")] == [1, 0]
    assert slope(result, "sign")[0] is None
    if method == "adjoint":
        by_nodes = result["sensitivity_volatility_mean"][0]
        assert np.isnan(by_nodes).all(axis=1).tolist() == [False, False, False, True]


def test_a_path_on_a_kink_gives_no_one_sided_derivative(claims):
    result = run(claims, sensitivity="tilt", outputs="cancelled")
    mean, error, method = slope(result, "cancelled", "tilt")
    assert method == "differences"
    assert_within_errors(mean, 100, error)

    at_strike = {"parameters": {"volatility": 0, "rate": 0}, "steps": 1, "outputs": "call"}
    result = run(manypaths.load("gbm"), sensitivity="spot", **at_strike)
    mean, error, _ = slope(result, "call")
    assert mean - 1.96 * error < 0 < 1 < mean + 1.96 * error
    assert "difference_biased" in codes(result)


def test_a_heavy_tail_goes_by_differences_and_a_missing_derivative_is_withheld():
    root = manypaths.compile(SQUARE_ROOT)
    result = run(root, sensitivity="start", outputs="total", steps=100, paths=16384)
    mean, error, method = slope(result, "total", "start")
    assert (method, error < 0.1) == ("differences", True)
    assert_within_errors(mean, 1, error)

    # One path in 30,000 takes the root of 0, which no trial sees.
    result = run(root, sensitivity="edge", outputs="rare", steps=1, paths=2**19)
    assert slope(result, "rare", "edge")[:2] == (None, None)
    assert "derivative_not_finite" in codes(result)


def test_a_differences_interval_allows_for_its_bias():
    gbm, options = manypaths.load("gbm"), {"steps": 1, "outputs": "call", "paths": 2**20}
    wide = run(gbm, sensitivity="spot", second_order="spot", differences=True, bump=0.3, **options)
    for kind, truth in {
        "sensitivity": NORMAL.cdf(0.35),
        "second_order": NORMAL.pdf(0.35) / 20,
    }.items():
        miss = abs(wide[f"{kind}_mean"].item() - truth)
        assert 0.03 * truth < miss < 1.96 * wide[f"{kind}_std_error"].item() < 4 * miss
    assert run(gbm, sensitivity="spot", differences=True, **options)["sensitivity_bias_bound"] == 0


def test_a_file_keeps_each_outputs_method(claims_file):
    words = ["run", claims_file, "--sensitivity", "spot", "--outputs", "sign,call", "--steps", 2]
    words += ["--observe-every", 1, "--backend", BACKEND]
    command(*words, "--paths", 5000, "-o", "long.h5")
    command(*words, "--paths", 3000, "-o", "short.h5")
    command("resume", "short.h5", "--paths", 5000, "--model", claims_file)
    short, long = (manypaths.open(f"{name}.h5", quiet=True) for name in ("short", "long"))
    for name in ("sensitivity_mean", "sensitivity_std_error", "time_sensitivity_std_error"):
        assert_same_bits(short[name], long[name], name)
    assert [slope(short, output)[2] for output in ("sign", "call")] == ["differences", "pathwise"]
    assert "--pathwise" not in command("show", "--command", "short.h5")


SOLVED = """#include <manypaths/model.hpp>
template <class Real> struct M {
  MP_PARAMETERS((yield, 0.03, mp::any, ""), (frequency, 20, mp::any, ""));
  MP_STATE(w);
  MP_OUTPUTS(grown, wave);
  static constexpr mp::Noise noise{.brownian = 1};
  struct Constants : Parameters { Real rate; };
  static Constants prepare(const Parameters& p, double) {
    Real low = 0;
    for (double width = 0.5; width > 1e-8; width /= 2) {
      low += mp::expm1(low + width) < p.yield ? width : 0;
    }
    return {p, low};
  }
  MP_FN static State init(const Constants&, auto&) { return {}; }
  MP_FN static void step(State& s, const Constants&, auto& in) { s.w += 0.2 * in.dw(0); }
  MP_FN static Outputs observe(const State& s, const Constants& c, auto&) {
    return {(1 + c.yield) * mp::exp(c.rate + s.w - 0.02), mp::sin(2 * mp::pi * c.frequency)};
  }
};
MP_EXPORT(M, "m");"""


def test_a_bisection_goes_by_differences_and_a_quick_wave_does_not():
    options = {"steps": 2, "paths": 4096, "sensitivity": ["yield", "frequency"]}
    result = manypaths.compile(SOLVED).run(**options, quiet=True)
    found, errors = result["sensitivity_mean"][0], result["sensitivity_std_error"][0]
    assert_within_errors(found[0, 0], 2 * 1.03, errors[0, 0])
    assert errors[0, 0] < 0.01
    assert found[1, 1] == pytest.approx(2 * np.pi, rel=1e-12)


ROOT_FINDER = """#include <manypaths/model.hpp>
template <class Real> struct M {
  MP_PARAMETERS((scale, 2, mp::positive, ""));
  MP_TABLES((level, "x", 2, ""));
  MP_STATE(w);
  MP_OUTPUTS(floored);
  static constexpr mp::Noise noise{.brownian = 1};
  MP_FN static State init(const Parameters&, auto&) { return {}; }
  MP_FN static void step(State& s, const Parameters&, auto& in) { s.w += in.dw(0); }
  MP_FN static Outputs observe(const State& s, const Parameters& p, auto& at) {
    const Real square = p.scale * at.table(level, 0.5) * mp::exp(0.2 * s.w);
    Real low = 0;
    for (double width = 4; width > 1e-14; width /= 2) {
      low += (low + width) * (low + width) < square ? width : 0;
    }
    return {mp::max(low, 2.2)};
  }
};
MP_EXPORT(M, "m");"""


def test_a_bisection_is_found_behind_a_floor_and_bars_the_adjoint_pass():
    level = np.linspace(0, 1, 41), np.full(41, 2.0)
    options = {"steps": 1, "paths": 20000, "tables": {"level": level}, "quiet": True}
    model = manypaths.compile(ROOT_FINDER)
    result = model.run(**options, sensitivity=["scale", "level"])
    truth = 0.5 * math.exp(0.005) * NormalDist().cdf(0.1 - 10 * math.log(1.1))
    for kind in ("sensitivity", "sensitivity_level_total"):
        assert_within_errors(result[f"{kind}_mean"], truth, result[f"{kind}_std_error"])
    with pytest.raises(manypaths.InputError, match="bisection"):
        model.run(**options, sensitivity="level", adjoint=True)
