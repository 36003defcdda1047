"""Units of time, calendar months, the start of a run, and times that are not what they seem."""

import datetime
import math
from pathlib import Path

import manypaths
import numpy as np
import pytest
from pytest import raises
from support import BACKEND, assert_same_bits, assert_within_errors, command

DOSES = """#include <manypaths/model.hpp>
template <class Real>
struct Doses {
  MP_PARAMETERS((amount, 10, mp::any, "of each dose"), (rate, 0.5, mp::any, "of decay"));
  MP_EVENTS((dose, "times of the doses", "none"), (sample, "init ignores these", "none"));
  MP_STATE(level, first_decay, indices, first_end, last_end);
  static constexpr mp::Noise noise{.brownian = 1};
  struct Constants { Real amount, decay; };
  static Constants prepare(const Parameters& p, double dt) {
    return {p.amount, mp::exp(-p.rate * dt)};
  }
  MP_FN static State init(const Constants& c, auto& in) {
    const bool is_due = in.at(dose) && in.index(dose) == 0;
    return {is_due ? c.amount : Real{0}, c.decay, 0, in.end_time(), 0};
  }
  MP_FN static void step(State& s, const Constants& c, auto& in) {
    s.level = s.level * c.decay + (in.at(dose) ? c.amount : Real{0});
    s.indices += in.at(dose) ? in.index(dose) : 0;
    s.last_end = in.end_time();
  }
};
MP_EXPORT(Doses, "doses");
"""


@pytest.fixture(scope="module")
def doses(tmp_path_factory):
    source = tmp_path_factory.mktemp("model") / "doses.cpp"
    source.write_text(DOSES)
    return source


def run(model, **options):
    return manypaths.load(model).run(**{"paths": 64, "quiet": True, "backend": BACKEND, **options})


def test_init_has_the_first_steps_constants_and_end(doses):
    result = run(doses, times=[0.7, 0.8, 1])
    assert result.mean("first_decay") == pytest.approx(math.exp(-0.35), rel=1e-14)
    assert (result.mean("first_end"), result.mean("last_end")) == (0.7, 1)


def test_init_sees_an_event_at_the_start(doses):
    options = {"times": [0.7, 0.8, 2], "events": {"dose": [0, 0.8, 2]}}
    per_dose = math.exp(-1) + math.exp(-0.6) + 1
    result = run(doses, output="r.h5", observe_every=1, **options)
    assert result.mean("level") == pytest.approx(10 * per_dose, rel=1e-14)
    assert (result.mean("indices"), result.mean("first_end")) == (1 + 2, 0.7)
    assert result["time_mean"][0, 0, 0] == 10
    command("verify", "r.h5", "--all", "--model", doses)
    assert_same_bits(
        manypaths.resume("r.h5", paths=128, model=doses, quiet=True)["final"][..., :64],
        result["final"],
    )
    assert run(doses, times=[2], events={"dose": [1]}).mean("level") == pytest.approx(
        10 * math.exp(-0.5), rel=1e-15
    )


@pytest.mark.parametrize("method", ["pathwise", "adjoint"])
def test_derivatives_pass_through_an_event_at_the_start(doses, method):
    options = {"times": [0.7, 0.8, 2], "events": {"dose": [0, 0.8]}, method: True}
    result = run(doses, sensitivity=["amount", "rate"], outputs=["level", "first_decay"], **options)
    first, second = math.exp(-1), math.exp(-0.6)
    truth = [first + second, -20 * first - 12 * second, 0, -0.7 * math.exp(-0.35)]
    np.testing.assert_allclose(result["sensitivity_mean"].ravel(), truth, rtol=1e-12)


def test_an_event_that_would_be_lost_is_refused(doses):
    with raises(manypaths.InputError, match=r"test in\.at\(sample\) in init"):
        run(doses, times=[1], events={"dose": [0], "sample": [0, 1]})
    with raises(manypaths.InputError, match="replaces init"):
        run(doses, times=[1], events={"dose": [0]}, initial=np.zeros((5, 64)))
    with raises(manypaths.InputError, match=r"2026-12-15.* before the start.*2027-01-15"):
        run("autocallable", today="2027-01-15", events={"fixing": ["2026-12-15", "2027-06-15"]})


def test_every_shipped_model_declares_its_unit():
    assert all(manypaths.load(name).describe()["time_unit_seconds"] for name in manypaths.models())
    summary = command("run", "seir", "--horizon", "12W", "--steps", 168, "--paths", 8)
    assert "to time 84," in summary and "--horizon: 12W is 84 days" in summary
    with raises(manypaths.InputError, match="time has no unit"):
        run("lorenz96", horizon="12W")


def test_with_today_months_and_years_are_the_calendars():
    result = run("gbm", today="2027-02-01", horizon="1M", steps=1, paths=2**16)
    assert result.attrs["dt"] == 28 / 365
    assert_within_errors(result.mean("call"), 2.4020, result.std_error("call"))
    start = datetime.date(2027, 12, 31)
    ends = [datetime.date(2028, *day) for day in ((1, 31), (2, 29), (3, 31))]
    expected = [0] + [(end - start).days / 365 for end in ends]
    for steps in (
        {"dt": "1M", "steps": 3},
        {"times": ["1M", "2M", "3M"]},
        {"times": ends, "max_dt": "1M"},
    ):
        assert list(run("gbm", today=start, observe_every=1, **steps)["time"]) == expected
    assert run("gbm", today=start, horizon="10Y", max_dt="1M").attrs["steps"] == 120
    assert run("autocallable", today=start)["events/fixing"][-1] == 366 / 365


@pytest.mark.parametrize(
    "times", ["46492\n46583\n46767", "2027\n2028", "20270415", "1800000000\n1810000000"]
)
def test_dates_that_became_numbers_are_refused_without_today(times):
    Path("t.csv").write_text(f"time\n{times}\n")
    Path("curve.csv").write_text("".join(f"{time},0.03\n" for time in times.split()))
    for options in (
        {"events": {"fixing": Path("t.csv")}},
        {"times": Path("t.csv")},
        {"tables": {"zero_rate": "curve.csv"}},
    ):
        with raises(manypaths.InputError, match="a date that has become a number"):
            run("autocallable", **options)


def test_long_times_that_are_meant_still_run():
    for times in (["2027Y", "2028Y"], [1, 2027]):
        assert run("gbm", times=times, parameters={"rate": 0}).attrs["steps"] == 2


@pytest.mark.parametrize("absorption", [0, 2])
@pytest.mark.parametrize("layer", [{"scattering": 0}, {"anisotropy": 1}])
def test_a_clear_slab_obeys_beer_and_lambert(layer, absorption):
    result = run("photon_slab", paths=4096, parameters={"absorption": absorption, **layer})
    found, error = result.mean("transmittance"), result.std_error("transmittance")
    assert_within_errors(found, math.exp(-0.2 * absorption), error, 1e-12)
    assert result.mean("reflectance") == 0


def test_describe_gives_the_rate_law_of_two_like_molecules():
    assert "k X (X - 1) / 2" in command("describe", "reactions")
    pair = {"initial": [2, 0], "rates": [1], "reactants": [[2, 0]], "products": [[0, 1]]}
    result = run("reactions", parameters=pair, horizon=1, steps=1, paths=4096)
    assert_within_errors(result.mean("count[1]"), 1 - math.exp(-1), result.std_error("count[1]"))
