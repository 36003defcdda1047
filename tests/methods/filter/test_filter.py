"""The particle filter, against the Kalman filter and the forward algorithm."""

import json
from pathlib import Path

import manypaths
import numpy as np
import pytest
from pytest import raises
from scipy import stats
from support import (
    BACKEND,
    ROOT,
    assert_same_bits,
    assert_same_results,
    assert_within_errors,
    codes,
    command,
    load_test_model,
    plugin_of,
)

Y = np.loadtxt(Path(__file__).with_name("autoregression.txt")).ravel()
DATA = {"time": np.arange(1, 101), "y": Y, "z": np.nan * Y}
START_VARIANCE = 1 / 0.19
OUTBREAK = ROOT / "data/influenza_1978.csv"


def fit(data=DATA, parameters=(), **options):
    parameters = {"start_sd": START_VARIANCE**0.5, **dict(parameters)}
    options = {"dt": 1, "quiet": True, **options}
    return load_test_model("euler_chain").filter(data, parameters=parameters, **options)


def kalman(data, dt=1, b=-0.1):
    """Each observation's log-likelihood, and the mean and variance after it."""
    mean, variance, now, rows = 0, START_VARIANCE, 0, []
    for time, *seen in zip(data["time"], data["y"], data["z"], strict=True):
        steps = int(np.ceil((time - now) / dt))
        for _ in range(steps):
            decay = 1 + b * (time - now) / steps
            mean, variance = decay * mean, decay**2 * variance + (time - now) / steps
        now, share = time, 0
        for value in filter(np.isfinite, seen):
            share += stats.norm.logpdf(value, mean, np.sqrt(variance + 0.25))
            gain = variance / (variance + 0.25)
            mean, variance = mean + gain * (value - mean), (1 - gain) * variance
        rows.append((share, mean, variance))
    return np.array(rows).T


def assert_likelihood(result, truth, bias=0):
    found = result["log_likelihood_mean"], truth, result["log_likelihood_std_error"]
    assert_within_errors(*found, bias)


def test_it_matches_the_kalman_filter_at_every_observation():
    shares, mean, variance = kalman(DATA)
    assert shares.sum() == pytest.approx(-170.66709687285172)
    levels = [0.05, 0.5, 0.95]
    result = fit(islands=64, outputs="x", quantiles=levels)
    assert_likelihood(result, shares.sum())
    assert result["time_log_likelihood"].sum() == pytest.approx(result["log_likelihood_mean"][0])

    # An island's weights have the relative variance paths / size - 1.
    effective = 64 * result["time_effective_sample_size"][0]
    assert_within_errors(result["time_log_likelihood"][0], shares, np.sqrt(2 / effective))
    assert_within_errors(result["time_mean"][0, 0], mean, result["time_std_error"][0, 0])
    assert_within_errors(result["time_variance"][0, 0], variance, variance * np.sqrt(4 / effective))
    quantiles = stats.norm.ppf(levels, mean[:, None], np.sqrt(variance)[:, None])
    errors = result["time_quantile_std_error"][0, 0]
    assert_within_errors(result["time_quantile"][0, 0], quantiles, errors)
    assert_same_bits(result["final_quantile"][0, 0], result["time_quantile"][0, 0, -1])


def test_the_effective_sample_size_is_that_of_the_weights():
    first = {name: column[:1] for name, column in DATA.items()}
    square = stats.norm.pdf(Y[0], 0, np.sqrt(START_VARIANCE + 0.125)) / np.sqrt(np.pi)
    share = stats.norm.pdf(Y[0], 0, np.sqrt(START_VARIANCE + 0.25)) ** 2 / square
    found = fit(first, paths=65536)["time_effective_sample_size"][0, 0] / 65536
    assert_within_errors(found, share, np.sqrt(share / 65536 / 16))


@pytest.mark.parametrize(
    "parameters, truth",
    [({}, -86.2193), ({"beta": 3.372667251, "mu_i": 1.580721635, "rho": 0.8559834274}, -74.4392)],
)
def test_influenza_has_the_likelihood_of_the_forward_algorithm(parameters, truth):
    paths = 2**14 if BACKEND == "cpu" else 2**22
    model = manypaths.load("influenza")
    result = model.filter(OUTBREAK, parameters=parameters, paths=paths, quiet=True)
    assert_likelihood(result, truth, 0.002)
    assert result["log_likelihood_std_error"] < (4 if BACKEND == "cpu" else 1.1)


def test_islands_that_agree_by_missing_a_heavy_tail_still_cover():
    parameters = {"beta": 3.4, "mu_i": 1.6}
    result = manypaths.load("influenza").filter(
        OUTBREAK, parameters=parameters, seed=37, quiet=True
    )
    low, high = result["log_likelihood_ci95"][0]
    assert result["island_log_likelihood"].std() < 1
    assert low < -74.49 < high


@pytest.mark.parametrize("options", [{}, {"generator": "fast"}, {"precision": "single"}])
def test_data_may_be_uneven_and_have_gaps(options):
    if "precision" in options:
        model = manypaths.load(ROOT / "tests/models/euler_chain.cpp")
    else:
        model = load_test_model("euler_chain")
    data = {"time": [0, 0.3, 1, 1.05, 4, 7.5], "y": Y[:6].copy(), "z": Y[:6] + 0.3}
    data["z"][[1, 3]] = data["y"][3] = np.nan
    parameters = {"start_sd": START_VARIANCE**0.5}
    result = model.filter(data, dt=0.4, parameters=parameters, quiet=True, **options)
    shares, mean, _ = kalman(data, dt=0.4)
    assert_likelihood(result, shares.sum())
    assert_within_errors(result["time_mean"][0, 0], mean, result["time_std_error"][0, 0], 1e-3)
    assert result["time_mean"][0, 1] == pytest.approx(data["time"])
    assert result["time_log_likelihood"][0, 3] == pytest.approx(0, abs=1e-12)
    assert result.attrs["steps"] == 1 + 2 + 1 + 8 + 9


def test_a_sweep_gives_the_filters_that_separate_runs_do():
    swept = fit(paths=300, sweep={"b": [-0.3, -0.1]})
    for scenario, b in enumerate([-0.3, -0.1]):
        alone = fit(paths=300, parameters={"b": b})
        for name in ("island_log_likelihood", "time_mean"):
            assert_same_bits(swept[name][scenario], alone[name][0])
    assert_likelihood(swept, [kalman(DATA, b=b)[0].sum() for b in (-0.3, -0.1)])


@pytest.mark.parametrize("times", [[1, 2, 3, 4], [1, 2, 2.5, 3.5]])
def test_a_forecast_goes_on_from_the_saved_particles(times):
    data = {"time": times, "y": Y[:4], "z": Y[:4]}
    _, mean, variance = kalman(data)[:, -1]
    model = load_test_model("euler_chain")
    for output in (None, "fit.h5"):
        saved = fit(data, save_state=True, output=output)
        ahead = model.run(initial=saved, steps=2, quiet=True)
        assert ahead.mean("time") == times[-1] + 2
        assert_within_errors(ahead.mean("x"), 0.81 * mean, ahead.std_error("x"))
        spread = 0.81**2 * variance + 0.81 + 1
        assert_within_errors(ahead["final_variance"][0, 0], spread, spread * np.sqrt(4 / 65536))
        by_times = model.run(initial=saved, times=times[-1] + 2, quiet=True)
        assert (by_times.attrs["steps"], by_times.mean("x")) == (2, ahead.mean("x"))


def test_particles_that_have_stopped_are_weighted_where_they_stopped():
    data = {"time": [1, 2, 3], "y": [-1, -1.2, -0.8], "z": [np.nan] * 3}
    result = fit(data, parameters={"lower": -0.5})
    paths = load_test_model("euler_chain").run(
        parameters={"lower": -0.5, "start_sd": START_VARIANCE**0.5},
        dt=1,
        steps=3,
        paths=2**18,
        keep_paths=2**18,
        seed=1,
        quiet=True,
    )["trajectory"][0]
    weights = stats.norm.pdf(np.array(data["y"])[:, None], paths[0, 1:], 0.5).prod(axis=0)
    assert_likelihood(result, np.log(weights.mean()), 4 * stats.sem(weights) / weights.mean())
    for output in range(2):
        truth = np.average(paths[output, -1], weights=weights)
        error = np.hypot(result["final_std_error"][0, output], paths[output, -1].std() / 200)
        assert_within_errors(result["final_mean"][0, output], truth, error)


def test_a_collapse_is_named_with_its_observation():
    Path("far.csv").write_text("time,y,z\n1,0,\n2,0.5,\n3,80,\n4,0,\n")
    words = "filter", plugin_of("euler_chain"), "--data", "far.csv", "--dt", 1, "--json"
    report = json.loads(command(*words, "--set", "error_bound=3", statuses=[4]))
    assert any("-infinity" in w and "observation 3 (time 3, y=80" in w for w in report["warnings"])
    assert report["scenarios"][0]["observations"]["collapsed"] == [0, 0, 16, 16]
    report = json.loads(command(*words, statuses=[4]))
    assert any("no particle comes near observation 3" in w for w in report["warnings"])
    assert report["scenarios"][0]["log_likelihood"]["std_error"] is None

    some = fit({"time": [1], "y": [0], "z": [0]}, paths=8, parameters={"error_bound": 0.3})
    assert 0 < some["time_collapsed"][0, 0] < 16
    assert np.isfinite([some["log_likelihood_mean"], some.mean("x")]).all()
    assert "weights_collapsed" in codes(some)


def test_a_log_likelihood_of_nan_and_a_failed_particle_are_named():
    blind = fit({"time": [1, 2], "y": [0, np.nan], "z": [0, 0]})
    assert any("NaN" in w and "observation 2 (time 2, y missing" in w for w in blind.warnings)
    assert blind["log_likelihood_mean"] == -np.inf

    lost = fit({"time": [1], "y": [0], "z": [0]}, parameters={"upper": 0})
    assert_within_errors(lost["failed"], 32768, 128)
    assert "failed_particles" in codes(lost)


def test_data_gives_one_result_in_every_form():
    expected = fit(
        {"time": [1, 2, 4], "y": [0.5, np.nan, 1.25], "z": [1, np.nan, np.nan]}, paths=64
    )
    texts = [
        "time,y,z\n1,0.5,1\n2,,\n4,1.25,NA\n",
        '"","Z","time","y","town"\n"1",1,1,0.5,"a"\n"2",NA,2,NA,"b"\n"3",NA,4,1.25,"c"\n',
        "\ufefftime;y;z\r\n1;0,5;1\r\n2\r\n4;1,25;NaN\r\n",
    ]
    for text in texts:
        Path("data.csv").write_text(text, newline="")
        assert_same_results(fit("data.csv", paths=64), expected)
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame(
        {"y": [0.5, None, 1.25], "z": pandas.array([1, None, None], "Int64"), "town": list("abc")},
        index=pandas.Index([1, 2, 4], name="time"),
    )
    assert_same_results(fit(frame, paths=64), expected)

    dated = {"time": pandas.to_datetime(["1978-01-22", "1978-01-24"]), "cases": [1, 26]}
    flu = manypaths.load("influenza").filter(dated, today="1978-01-21", paths=64, quiet=True)
    assert list(flu["time"]) == [1, 3]


@pytest.mark.parametrize(
    "text, cause",
    [
        ("time,y\n1,0\n", "no column 'z'"),
        ("site,y,z\n1,0,0\n", "no column of times"),
        ("time,y,z,y\n1,0,0,1\n", "more than one column 'y'"),
        ("time,y,z\n2,0,0\n1,0,0\n", "data.csv:3: the time is 1, after 2"),
        ("time,y,z\n1,0,0\n,0,0\n", "data.csv:3: column 1 is empty"),
        ("time,y,z\n-1,0,0\n1,0,0\n", "starts at 0"),
        ("time,y,z\n0,0,0\n", "a time after 0"),
        ("time,y,z\n1/2024,0,0\n2/2024,0,0\n", "a month or a fraction"),
        ("time,y,z\n1,<5,0\n2,0,0\n", "data.csv:2: column 2"),
    ],
)
def test_bad_data_is_refused_with_its_place(text, cause):
    Path("data.csv").write_text(text)
    with raises(manypaths.InputError, match=cause):
        fit("data.csv")


@pytest.mark.parametrize(
    "options, cause",
    [
        ({"dt": None}, "needs dt"),
        ({"steps": 5}, "fix the steps"),
        ({"antithetic": True}, "pairs"),
        ({"generator": "sobol"}, "whole paths"),
        ({"sensitivity": "b"}, "jumps"),
        ({"covariance": True}, "independent paths"),
        ({"paths": 2**26, "sweep": {"b": "0:1:100"}}, "67,108,864 paths x 100 scenarios x"),
        ({"islands": 2**20, "paths": 2}, "1,048,576 islands x 1 scenario x 700 numbers"),
    ],
)
def test_what_a_filter_cannot_do_is_refused_with_the_reason(options, cause):
    with raises(manypaths.InputError, match=cause):
        fit(**options)


def test_a_model_without_a_likelihood_is_told_what_to_add():
    with raises(manypaths.InputError, match="MP_DATA"):
        manypaths.load("gbm").filter(DATA, dt=1)
