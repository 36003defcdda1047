"""Uneven steps, events and dates."""

import datetime
import json
import math
from pathlib import Path

import manypaths
import numpy as np
import pytest
from pytest import raises
from support import (
    assert_same_bits,
    assert_same_results,
    assert_within_errors,
    codes,
    command,
    interrupt,
    load_test_model,
)

TIMES = [0.01, 0.02, 0.3, 0.31, 1, 2.5]


def values(result, name):
    return result["final"][0, result.outputs.index(name)]


def black_scholes(maturity):
    d1 = 0.07 * maturity / (0.2 * math.sqrt(maturity))
    low, high = (math.erfc(-d / math.sqrt(2)) / 2 for d in (d1 - 0.2 * math.sqrt(maturity), d1))
    return 100 * high - 100 * math.exp(-0.05 * maturity) * low


def test_each_step_has_its_own_time_size_and_constants():
    result = load_test_model("dated").run(
        times=TIMES, events={"fixing": [0.02, 0.7, 2.5]}, tables={"curve": ([0, 5], [1, 11])}
    )
    grid = np.array([0, *sorted([*TIMES, 0.7])])
    expected = {"decayed": math.exp(-2.5), "elapsed": 2.5, "time": 2.5, "at_fixing": 1}
    expected |= {"area": ((1 + 2 * grid[:-1]) * np.diff(grid)).sum()}
    expected |= {f"fixing_times[{i}]": time for i, time in enumerate([0.02, 0.7, 2.5])}
    expected |= {f"of_run[{i}]": fact for i, fact in enumerate([2.5, 7, 6, 3])}
    for name, value in expected.items():
        np.testing.assert_allclose(values(result, name), value, rtol=1e-14, err_msg=name)


@pytest.mark.parametrize("generator", ["philox", "fast", "sobol"])
@pytest.mark.parametrize("max_dt", [None, 0.007])
def test_the_brownian_motion_has_the_right_covariance(generator, max_dt):
    fixings = np.array([0.02, 0.31, 2.5])
    result = load_test_model("dated").run(
        times=TIMES, max_dt=max_dt, events={"fixing": fixings}, generator=generator, paths=2**14
    )
    w = np.array([values(result, f"fixed[{i}]") for i in range(3)])
    products = w[:, None] * w[None]
    errors = products.std(axis=2) / 2**7
    assert_within_errors(products.mean(axis=2), np.minimum.outer(fixings, fixings), errors)


@pytest.mark.parametrize(
    "days", [[1, 2, 3, 200, 365], [d for d in range(1, 366) if d % 7 not in (5, 6)]]
)
def test_sobol_gains_as_much_on_uneven_steps(days):
    """The call depends only on the sum over time, which is the first dimension of either bridge."""
    run = manypaths.load("gbm").run
    uneven = run(times=np.array(days) / 365, generator="sobol", outputs="call", paths=2**13)
    even = run(steps=len(days), generator="sobol", outputs="call", paths=2**13)
    np.testing.assert_allclose(uneven["final"], even["final"], atol=1e-10)


def test_halving_keeps_the_events_and_the_brownian_paths():
    result = load_test_model("dated").run(
        events={"fixing": [0.123, 0.5, 0.77]},
        check_step=True,
        outputs=["fixed", "fixing_times", "decayed"],
        paths=1024,
    )
    assert abs(result["step_difference_mean"]).max() < 1e-14
    assert "step_check_invalid" not in codes(result)


def test_a_model_that_knows_no_calendar_is_right_at_each_date():
    dates = [datetime.date(2027, 1, 8), datetime.date(2027, 7, 1), datetime.date(2029, 1, 1)]
    result = manypaths.load("basket").run(
        today=datetime.date(2027, 1, 1),
        times=dates,
        max_dt="3M",
        observe_at=np.array(dates, "datetime64[D]"),
        parameters={"spots": [100, 100], "weights": [1, 0]},
        outputs="call",
    )
    assert list(result["time"]) == [7 / 365, 181 / 365, 731 / 365]
    truth = [black_scholes(time) for time in result["time"]]
    assert_within_errors(result["time_mean"][0, 0], truth, result["time_std_error"][0, 0])


def test_observing_at_times_is_a_part_of_observing_at_every_step():
    options = {"steps": 100, "paths": 3000, "quantiles": [0.5], "keep_paths": 5}
    options["events"] = {"last": [0.05, 0.65, 0.9]}
    run = load_test_model("dated").run
    some, every = run(observe_at=[0.07, 0.64, 0.65], **options), run(observe_every=1, **options)
    for name in ("time_mean", "time_quantile", "trajectory"):
        assert_same_bits(some[name], every[name][:, :, [7, 64, 65]], name)
    assert_same_bits(some["time_running"], every["time_running"][:, [7, 64, 65]])
    assert_same_bits(some["final"], every["final"])
    assert "Means at each observation time" in repr(some)


def test_a_path_that_stopped_keeps_its_own_time():
    options = {"events": {"last": [0.3, 1], "fixing": [0.3]}, "paths": 2000}
    dated = load_test_model("dated")
    whole = dated.run(times=TIMES, observe_every=1, **options)
    assert set(values(whole, "time")) == {0.3, 1, 2.5}
    assert ((values(whole, "time") == 0.3) == (values(whole, "at_fixing") == 1)).all()

    first = dated.run(times=TIMES[:4], save_state=True, output="first.h5", **options)
    for initial in (first, "first.h5"):
        rest = dated.run(times=TIMES[4:], initial=initial)
        assert_same_bits(rest["final"][:, :12], whole["final"][:, :12])
    with raises(manypaths.InputError, match=r"give times after 0\.31"):
        dated.run(initial=first)

    paths = dated.start(times=TIMES, **options)
    paths.advance(3)
    assert paths.time == 0.3
    paths.advance(3)
    assert_same_bits(paths.observe(), whole["final"][0])


def test_rows_scenarios_and_derivatives_get_their_own_constants():
    result = load_test_model("dated").run(
        times=TIMES, path_params={"rate": [1.0, 2, 3]}, replicates=2, antithetic=True
    )
    np.testing.assert_allclose(values(result, "decayed"), np.exp(-2.5 * np.repeat([1, 2, 3], 2)))
    result = manypaths.load("basket").run(
        times=TIMES,
        sweep={"rate": [0, 0.1]},
        parameters={"volatilities": 0},
        sensitivity="rate",
        outputs="price[0]",
        paths=64,
    )
    forwards = 100 * np.exp([0, 0.25])
    np.testing.assert_allclose(result["final_mean"].ravel(), forwards)
    np.testing.assert_allclose(result["sensitivity_mean"].ravel(), 2.5 * forwards)


def test_saved_states_keep_their_date_and_their_count_of_events():
    model = load_test_model("dated")
    start = {"today": "2027-01-01", "times": [0.2], "events": {"fixing": [0.1, 0.3]}}
    first = model.run(**start, save_state=True, paths=8)
    with raises(manypaths.InputError, match="count their time from 2027-01-01"):
        model.run(initial=first, today="2027-03-01", times=[1])
    for fixings in ([0.5], [0.1, 0.5]):
        result = model.run(initial=first, times=[1], events={"fixing": fixings})
        assert [values(result, f"fixing_times[{i}]")[0] for i in range(2)] == [0.1, 0.5]
    with raises(manypaths.InputError, match=r"passed the time 0\.2 .*without it"):
        model.run(initial=first, times=[1], events={"fixing": [0.1, 0.2, 0.5]})


def test_a_dated_run_survives_an_interruption_and_shards():
    words = ["autocallable", "--max-dt", "1/3000", "--event", "fixing=0.1,0.45,1", "--paths", 4096]
    words += ["--observe-at", "0.1,0.45", "--set", "call_level=1.2"]
    command("run", *words, "-o", "whole.h5")
    interrupt(*words)
    assert json.loads(command("resume", "cut.h5", "--json"))["resumed_path_steps"] > 0
    for shard in range(2):
        command("run", *words, "--shard", f"{shard}/2", "-o", f"{shard}.h5")
    command("merge", "0.h5", "1.h5", "-o", "merged.h5")
    for name in ("cut.h5", "merged.h5"):
        assert_same_results(manypaths.open(name), manypaths.open("whole.h5"))
    command("verify", "whole.h5", "--all")
    command(
        "run",
        *[str(word).replace("0.45,1", "0.45,0.9") for word in words],
        "--shard",
        "1/2",
        "-o",
        "other.h5",
    )
    command("merge", "0.h5", "other.h5", "-o", "mixed.h5", statuses=[2])


@pytest.mark.parametrize(
    "text",
    [
        "2190H\n4380H\n",
        "date\r\n2027-04-02T06:00\r\n0.5\r\n",
        ",time\n0,0.25\n1,0.5\n",
        "1/4,1/2",
        "Zeit\n0,25\n0,5\n",
    ],
)
def test_times_come_from_files(text):
    Path("t.csv").write_text(text)
    result = load_test_model("dated").run(
        events={"fixing": Path("t.csv")}, today="2027-01-01", paths=1
    )
    assert list(result["events/fixing"]) == [0.25, 0.5]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("fixing\n46492\n46583\n", "a date that has become a number"),
        ("fixing\n20270415\n", "a date that has become a number"),
        ("fixing\n15/04/2027\n15/07/2027\n", "dates such as 2027-03-19"),
        ("fixing\n2027-04-15\n15.07.2027\n", "'15.07.2027'.* a date such as 2027-03-19"),
    ],
)
def test_dates_in_other_forms_are_refused(text, cause):
    Path("t.csv").write_text(text)
    with raises(manypaths.InputError, match=cause):
        load_test_model("dated").run(events={"fixing": Path("t.csv")}, today="2027-01-01", paths=1)


@pytest.mark.parametrize(
    "text",
    [
        "time,price,volatility\n3M,90,.1\n3M,110,.2\n1Y,90,.3\n1Y,110,.4\n",
        ",90,110\n3M,.1,.2\n2028-01-01,.3,.4\n",
        ",3M,1Y\n90,.1,.3\n110,.2,.4\n",
        "price;3M;1Y\n90;0,1;0,3\n110;0,2;0,4\n",
        '"","X3M","X1Y"\n"90",0.1,0.3\n"110",0.2,0.4\n',
    ],
)
def test_a_time_axis_takes_tenors_and_dates(text):
    Path("t.csv").write_text(text)
    result = manypaths.load("local_vol").run(
        tables={"volatility": "t.csv"}, today="2027-01-01", paths=1
    )
    assert list(result["tables/volatility.x"]) == [90 / 365, 1]
    assert result["tables/volatility"].tolist() == [[0.1, 0.2], [0.3, 0.4]]


def test_a_curve_takes_them_from_pandas_too():
    pd = pytest.importorskip("pandas")
    Path("t.csv").write_text("Tenor,Rate\n73D,1\n1Y,2\n")
    for curve in (
        "t.csv",
        pd.Series([1.0, 2], ["73D", "1Y"]),
        pd.Series([1.0, 2], pd.to_datetime(["2027-03-15", "2028-01-01"])),
        pd.Series([1.0, 2], pd.to_timedelta([73, 365], unit="D")),
    ):
        result = load_test_model("dated").run(tables={"curve": curve}, today="2027-01-01", paths=1)
        assert list(result["tables/curve.x"]) == [0.2, 1]
    with raises(manypaths.InputError, match="needs today"):
        load_test_model("dated").run(
            tables={"curve": pd.Series([1.0], pd.to_datetime(["2027-03-15"]))}
        )
    Path("t.csv").write_text("time,price,volatility\n1,1M,0.2\n")
    with raises(manypaths.InputError, match="column 2 is '1M'"):
        manypaths.load("local_vol").run(tables={"volatility": "t.csv"})
