"""A masked value never runs as a number; and a filter's times in pandas' and xarray's forms."""

import manypaths
import numpy as np
import pytest
from support import assert_same_bits, load_test_model

pd = pytest.importorskip("pandas")
xr = pytest.importorskip("xarray")

HOLED = np.ma.array([0.5, 1.0], mask=[False, True])
DATES = np.ma.array(np.array(["2027-04-01", "2027-05-01"], "M8[D]"), mask=[False, True])


@pytest.mark.parametrize(
    "model, options",
    [
        ("gbm", {"sweep": {"strike": HOLED}}),
        ("gbm", {"sweep": {"strike": list(HOLED)}}),
        ("gbm", {"seed": np.ma.masked}),
        ("gbm", {"horizon": np.ma.array(2.0, mask=True)}),
        ("gbm", {"quantiles": HOLED / 2}),
        ("gbm", {"times": HOLED}),
        ("gbm", {"times": DATES, "today": "2027-03-01"}),
        ("gbm", {"parameters": {"strike": np.ma.masked}}),
        ("gbm", {"scenarios": {"strike": HOLED}}),
        ("gbm", {"scenarios": [{"strike": x} for x in HOLED]}),
        ("gbm", {"scenarios": np.ma.array([(1,), (2,)], [("strike", "f8")], mask=[(0,), (1,)])}),
        ("basket", {"parameters": {"spots": [1, 1], "correlation": [HOLED[::-1], HOLED]}}),
        ("basket", {"parameters": {"spots": [1, 1]}, "path_params": [{"spots": HOLED}] * 2}),
        ("heston", {"initial": [HOLED, HOLED]}),
        ("autocallable", {"events": {"fixing": HOLED}}),
        ("local_vol", {"tables": {"volatility": ([0, 1], [50, 150], [HOLED, HOLED])}}),
        ("local_vol", {"tables": {"volatility": (HOLED, [100], [[0.2], [0.2]])}}),
        ("local_vol", {"tables": {"volatility": (DATES, [100], [[0.2], [0.2]])}}),
    ],
)
def test_a_masked_value_is_refused(model, options):
    with pytest.raises(manypaths.InputError, match=r"masked|nan|finite"):
        manypaths.load(model).run(paths=2, **options)


def test_a_population_takes_no_masked_value():
    paths = manypaths.load("gbm").start(paths=2)
    with pytest.raises(manypaths.InputError, match="masked"):
        paths.select((2 * HOLED - 1).astype(int))
    with pytest.raises(manypaths.InputError, match="masked"):
        paths.state[0] = HOLED


def likelihood(data, **options):
    model = load_test_model("euler_chain")
    return model.filter(data, paths=64, dt=0.1, quiet=True, **options)["log_likelihood_mean"]


SEEN = {"y": [0.3, -0.2, 0.5], "z": [0.1, 0.1, np.nan]}
DAYS = pd.to_datetime(["2027-05-13", "2027-07-25", "2028-02-29"])


def test_a_masked_observation_is_missing():
    masked = SEEN | {"time": [1, 2, 3], "z": list(np.ma.masked_equal([0.1, 0.1, 9], 9))}
    assert_same_bits(likelihood(masked), likelihood(SEEN | {"time": [1, 2, 3]}))


@pytest.mark.parametrize(
    "data",
    [
        pd.DataFrame(SEEN, DAYS),
        pd.DataFrame(SEEN, DAYS.tz_localize("UTC").rename("Date")),
        pd.DataFrame(SEEN, DAYS - pd.Timestamp("2027-03-01")),
        pd.DataFrame(SEEN | {"sampled": DAYS, "name": [*"abc"], "ward": [1, 2, 3]}),
        pd.DataFrame(SEEN | {"date": DAYS.astype(str)}),
        pd.DataFrame(SEEN, DAYS.rename("date")).to_xarray(),
        xr.Dataset(
            {name: ("time", values) for name, values in SEEN.items()},
            {"time": ("time", [73, 146, 365], {"units": "days since 2027-03-01"})},
        ),
    ],
)
def test_observations_may_be_dated(data):
    expected = likelihood(SEEN | {"time": [0.2, 0.4, 1]})
    assert_same_bits(likelihood(data, today="2027-03-01"), expected)


def test_two_columns_of_dates_are_ambiguous():
    with pytest.raises(manypaths.InputError, match=r"\['onset', 'report'\]"):
        likelihood(SEEN | {"onset": DAYS, "report": DAYS}, today="2027-03-01")
