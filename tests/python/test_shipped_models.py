"""The models of real things against independent truths, and their pages in the manual."""

from itertools import pairwise
from pathlib import Path

import manypaths
import numpy as np
import pytest
from scipy.integrate import solve_ivp
from scipy.interpolate import RegularGridInterpolator
from support import ROOT, assert_within_errors, codes, examples, run_shell

SLABS = [
    [float(word) for word in line.split()]
    for line in Path(__file__).with_name("slabs.txt").read_text().splitlines()
    if not line.startswith("#")
]


def follow_page(page, old="", new=""):
    """Run the page's Python, and then its commands with one change."""
    pytest.importorskip("matplotlib")
    for example in examples(page, "python"):
        exec(example, {})
    run_shell("".join(examples(page, "sh")).replace(old, new))


@pytest.mark.parametrize("slab", SLABS)
def test_photon_slab_matches_discrete_ordinates(slab):
    names = ["absorption", "scattering", "anisotropy", "thickness", "index_inside"]
    result = manypaths.load("photon_slab").run(
        parameters=dict(zip(names, slab, strict=False)),
        bins={"absorbed.z": f"0:{slab[3]}:20"},
        paths=200_000,
    )
    assert_within_errors(result["final_mean"][0], slab[5:7], result["final_std_error"][0], 1e-6)
    assert result["tally_absorbed_outside"][0] == 0
    if slab[7:]:
        assert_within_errors(
            result["tally_absorbed_mean"][0, 0],
            slab[7:],
            np.nan_to_num(result["tally_absorbed_std_error"][0, 0]),  # none below three hits
            1e-6,
        )


def test_the_photon_page():
    follow_page("tallies.md")
    result = manypaths.open("slab.h5")
    assert result["tally_absorbed_mean"].shape == (1, 100, 100)
    absorbed = result["tally_absorbed_total"] + result["tally_absorbed_outside"]
    assert_within_errors(absorbed, 1 - sum(SLABS[1][5:7]), result["tally_absorbed_total_std_error"])


def price_note_with_numpy(paths):
    """The note of the manual's page, from its files, on a grid of days of its own making."""
    pd = pytest.importorskip("pandas")
    folder, today = ROOT / "data", pd.Timestamp("2027-01-15")

    def days(dates):
        return list((pd.to_datetime(dates) - today).days)

    def years(tenors):
        return [int(tenor[:-1]) / {"M": 12, "Y": 1}[tenor[-1]] for tenor in tenors]

    fixings = days(pd.read_csv(folder / "note_fixings.csv", index_col=0).index)
    dividends = pd.read_csv(folder / "note_dividends.csv", index_col=0)
    ex_days = days(dividends.index)
    curve = pd.read_csv(folder / "note_curve.csv", index_col=0).iloc[:, 0]
    surfaces = [pd.read_csv(folder / f"note_volatility_{i}.csv", index_col=0) for i in range(3)]
    grids = [(years(surface.index), surface.columns.astype(float)) for surface in surfaces]
    knots = sorted({0, *fixings, *ex_days})
    ends = np.concatenate([np.linspace(a, b, -((a - b) // 7) + 1)[1:] for a, b in pairwise(knots)])

    def discount(day):
        return np.exp(-np.interp(day / 365, years(curve.index), curve) * day / 365)

    random = np.random.default_rng(1)
    price = np.full((paths, 3), 100.0)
    value, owed, alive = np.zeros(paths), np.zeros(paths), np.ones(paths, bool)
    life = np.zeros(paths)
    for start, end in pairwise([0, *ends]):
        dt = (end - start) / 365
        z = random.multivariate_normal(np.zeros(3), 0.5 + 0.5 * np.eye(3), paths)
        for i, (times, prices) in enumerate(grids):
            smile = [np.interp(start / 365, times, column) for column in surfaces[i].values.T]
            sigma = np.interp(price[:, i], prices, smile)
            price[:, i] *= (
                discount(start)
                / discount(end)
                * np.exp(sigma * np.sqrt(dt) * z[:, i] - sigma**2 * dt / 2)
            )
        if end in ex_days:
            price = np.maximum(price - dividends.values[ex_days.index(end)], 0)
        if end in fixings:
            worst, is_last = price.min(axis=1) / 100, end == fixings[-1]
            owed += 2
            ending = alive & ((worst >= 1) | is_last)
            flow = np.where(worst >= 0.7, owed, 0) + ending * np.where(
                worst < 0.6, 100 * worst, 100
            )
            value += alive * flow * discount(end)
            owed[worst >= 0.7], life[ending] = 0, end / 365
            alive &= ~ending
    return len(ends), {"value": value, "life": life}


def test_the_autocallable_page_matches_numpy():
    # Equal shares of the paths give the comparison its precision most cheaply.
    follow_page("calendars.md", "--paths 1e6", "--paths 340000")
    result = manypaths.open("note.h5")
    steps, samples = price_note_with_numpy(340_000)
    assert result.attrs["steps"] == steps
    for name, sample in samples.items():
        error = np.hypot(result.std_error(name), sample.std() / np.sqrt(len(sample)))
        assert_within_errors(result.mean(name), sample.mean(), error)


def test_the_drifter_page_matches_scipy():
    xr = pytest.importorskip("xarray")
    follow_page("fields.md")
    assert 0 < manypaths.open("drift.h5").mean("beached") < 1
    current = xr.load_dataset("current.nc").sortby("lat").transpose("time", "lat", "lon", ...)
    seconds = (current.time.values - current.time.values[0]) / np.timedelta64(1, "s")
    values = np.stack([current.u, current.v], axis=-1).astype(float)
    velocity = RegularGridInterpolator((seconds, current.lat.values, current.lon.values), values)

    def rates(time, point):
        east, north = velocity([time, point[1], point[0]])[0]
        return np.degrees([east / np.cos(np.radians(point[1])), north]) / 6371000

    starts = {"start_lon": [-18.5, -17.2, -12.8], "start_lat": [41.5, 42.0, 42.9]}
    result = manypaths.load("drifter").run(
        tables={"u": "current.nc", "v": "current.nc"},
        today="2027-03-01",
        horizon="10D",
        steps=2400,
        parameters={"diffusivity": 0},
        path_params=starts,
    )
    for path, start in enumerate(zip(*starts.values(), strict=True)):
        truth = solve_ivp(rates, (0, 864000), start, rtol=1e-10, atol=1e-10, max_step=3600).y[:, -1]
        assert abs(truth - start).max() > 0.5
        np.testing.assert_allclose(result["final"][0, 1:, path], truth, atol=1e-5, rtol=0)


def test_drifters_spread_as_their_diffusivity_says_and_fail_beyond_the_data():
    drifter = manypaths.load("drifter")
    result = drifter.run(steps=5, parameters={"diffusivity": 50}, outputs="lat")
    variance = 2 * 50 * 864000 * np.degrees(1 / 6371000) ** 2
    assert_within_errors(result["final_variance"], variance, variance * np.sqrt(2 / 65536))
    short = (["0D", "9D"], [0], [0], np.zeros((2, 1, 1)))
    assert drifter.run(tables={"u": short}, paths=10)["failed"] == 10


def test_the_manuals_payoff_on_heston_by_normals_alone():
    (source,) = [example for example in examples("sdk.md", "cpp") if "HestonEuler" in example]
    options = {"steps": 64, "generator": "sobol", "paths": 2**15, "outputs": "call"}
    result = manypaths.compile(source).run(sensitivity=["spot", "v0"], check_step=True, **options)
    exact = manypaths.load("heston").run(sensitivity=["spot", "v0"], **options)
    assert result.attrs["sensitivity_method"] == "pathwise"
    assert "step_check_invalid" not in codes(result)
    bias = 2 * abs(result["step_difference_mean"])
    assert_within_errors(
        result["final_mean"],
        exact["final_mean"],
        np.hypot(result["final_std_error"], exact["final_std_error"]),
        bias,
    )
    errors = np.hypot(result["sensitivity_std_error"], exact["sensitivity_std_error"])
    assert_within_errors(
        result["sensitivity_mean"],
        exact["sensitivity_mean"],
        errors,
        0.01 * abs(exact["sensitivity_mean"]),
    )
