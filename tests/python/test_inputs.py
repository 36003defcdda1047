"""Each form of an input gives the plain form's bits, or else InputError."""

import io
from pathlib import Path

import manypaths
import numpy as np
import pytest
from support import assert_same_bits, assert_same_results

pd = pytest.importorskip("pandas")
xr = pytest.importorskip("xarray")

TIMES, PRICES = [0.0, 0.5, 1.0], [60.0, 100.0, 180.0]
GRID = np.array([[0.5, 0.25, 0.125], [0.375, 0.25, 0.1875], [0.25, 0.21875, 0.25]])
CSV = pd.DataFrame(GRID, pd.Index(TIMES, name="time"), PRICES).to_csv()
SURFACE = xr.DataArray(GRID, {"time": TIMES, "price": PRICES}, ("time", "price"))


def run(model, **options):
    return manypaths.load(model).run(**{"paths": 64, "steps": 6, **options})


@pytest.mark.parametrize(
    "table",
    [
        (TIMES, PRICES, GRID),
        (TIMES[::-1], PRICES, np.asfortranarray(GRID[::-1], ">f4")),
        (TIMES, PRICES, SURFACE.to_pandas().rename(index=lambda years: 365 * years)),
        SURFACE,
        SURFACE.T,
        SURFACE.T.rename(price="spot").isel(spot=[2, 0, 1]),
        SURFACE.to_pandas(),
        SURFACE.to_pandas().T,
        SURFACE.T.to_series(),
        SURFACE.T.to_dataframe("vol").reset_index(),
        pd.read_csv(io.StringIO(CSV), index_col=0),
    ],
)
def test_a_surface_in_any_form(table):
    Path("v.csv").write_text(CSV)
    expected = run("local_vol", tables={"volatility": "v.csv"})
    assert_same_results(run("local_vol", tables={"volatility": table}), expected)


def test_percentages_are_warned_of():
    with pytest.warns(manypaths.TableScaleWarning):
        run("local_vol", tables={"volatility": 100 * SURFACE})


SPOTS = np.array([[90.0, 95], [100, 105], [110, 115], [120, 125]])
STRIKES = [80.0, 90, 100, 110]
COLUMNS = {"strike": STRIKES, "spots[0]": SPOTS[:, 0], "spots[1]": SPOTS[:, 1]}
POSTERIOR = xr.Dataset(
    {
        "strike": (("chain", "draw"), np.reshape(STRIKES, (2, 2))),
        "spots": (("asset", "chain", "draw"), SPOTS.T.reshape(2, 2, 2)),
    }
)


@pytest.mark.parametrize("keyword", ["scenarios", "path_params"])
@pytest.mark.parametrize(
    "rows",
    [
        {"strike": STRIKES, "spots": SPOTS},
        pd.DataFrame(COLUMNS),
        pd.DataFrame(COLUMNS).to_dict("records"),
        pd.DataFrame(COLUMNS).to_records(index=False),
        pd.DataFrame(COLUMNS).to_xarray(),
        xr.DataArray(pd.DataFrame(COLUMNS)).T,
        pd.DataFrame(
            {"lp__": np.nan, "strike": STRIKES, "spots.1": SPOTS[:, 0], "spots.2": SPOTS[:, 1]}
        ),
        POSTERIOR,
        pd.DataFrame(COLUMNS).set_index("strike"),
        pd.DataFrame(COLUMNS).set_index("strike", drop=False),
        pd.DataFrame(COLUMNS).set_index(["strike", "spots[0]"]),
        pd.DataFrame(COLUMNS).set_index("strike").to_xarray(),
        pd.DataFrame(COLUMNS).to_xarray().set_coords("strike"),
        dict(pd.DataFrame(COLUMNS).set_index("strike")),
        pd.DataFrame(COLUMNS).rename_axis("member"),
    ],
)
def test_rows_in_any_form(keyword, rows):
    pd.DataFrame(COLUMNS).to_csv("rows.csv", index=False)
    options = {"paths": 4, "parameters": {"spots": [1, 1]}}
    expected = run("basket", **options, **{keyword: "rows.csv"})
    assert_same_results(run("basket", **options, **{keyword: rows}), expected)


def test_labels_and_ignored_columns():
    frame = pd.DataFrame({"strike": [90, 110], "desk": ["a", "b"]}, ["low", "$high$"])
    result = run("gbm", scenarios=frame, ignore_columns="desk")
    assert list(result["scenario_label"]) == ["low", "$high$"]
    assert_same_bits(result["final"], run("gbm", sweep={"strike": [90, 110]})["final"])


@pytest.mark.parametrize(
    ("rows", "labels"),
    [
        ({"strike": [90, 110], "label": [2008, 2020]}, ["2008", "2020"]),
        ({"strike": pd.Series({"low": 90, "high": 110})}, ["low", "high"]),
        ({"strike": pd.Series({("a", "x"): 90, ("a", "y"): 110})}, ["a, x", "a, y"]),
    ],
)
def test_other_forms_of_labels(rows, labels):
    assert list(run("gbm", scenarios=rows)["scenario_label"]) == labels


MATRIX = pd.DataFrame([[1, 0.1, 0.2], [0.1, 1, 0.3], [0.2, 0.3, 1]], [*"102"], [*"102"])
SHUFFLED = MATRIX[[*"210"]]


@pytest.mark.parametrize("matrix", [SHUFFLED, SHUFFLED.rename(index=int), xr.DataArray(SHUFFLED)])
def test_a_labelled_matrix_is_read_by_its_labels(matrix):
    given = {"spots": pd.Series([90, 100, 110], MATRIX.index), "correlation": matrix}
    found = run("basket", parameters=given)
    assert_same_bits(found["parameters/correlation"][0], MATRIX.to_numpy())
    assert_same_bits(found["parameters/spots"][0], [90.0, 100, 110])


def test_a_results_states_as_a_data_array():
    first = run("heston", save_state=True)
    expected = run("heston", initial=first["state"])
    assert_same_results(run("heston", initial=first.to_xarray()["state"]), expected)


def test_initial_states_in_any_form():
    states = np.random.default_rng(1).uniform(0, 0.1, (2, 64))
    frame = pd.DataFrame({"variance": states[1], "log_return": states[0]})
    frame.to_csv("states.csv", index=False)
    expected = run("heston", initial="states.csv")
    for initial in (states, states[None], frame, frame.add_prefix("state."), frame.to_xarray()):
        assert_same_results(run("heston", initial=initial), expected)


AB, BA = pd.Series({"a": 0.1, "b": 0.2}), pd.Series({"b": 0.2, "a": 0.1})
NAMED_POSTERIOR = POSTERIOR.assign_coords(asset=["a", "b"])
LONG = SURFACE.to_dataframe("vol").reset_index()

BAD = [
    ("basket", {"parameters": {"spots": AB, "volatilities": BA}}, "different orders"),
    ("basket", {"parameters": {"weights": BA}, "path_params": NAMED_POSTERIOR}, "different orders"),
    ("basket", {"path_params": NAMED_POSTERIOR.to_dataframe()}, "several rows for one draw"),
    ("gbm", {"scenarios": {"strike": AB, "spot": BA}}, "different indexes"),
    ("gbm", {"scenarios": pd.DataFrame({"spot": 1}, pd.Index([8, 9], name="strik"))}, "'strik'"),
    ("gbm", {"scenarios": []}, "has none"),
    ("gbm", {"params": {"strike": 1}}, "parameters takes values"),
    ("gbm", {"outputs": {"call": 1}}, "not a dict"),
    ("local_vol", {"tables": {"volatility": (TIMES, PRICES, SURFACE.T)}}, "another order"),
    ("local_vol", {"tables": {"volatility": pd.DataFrame(GRID[:, :2], None, [1, 2])}}, "default"),
    ("local_vol", {"tables": {"volatility": LONG.add_prefix("my_")}}, "after the axes"),
    ("local_vol", {"tables": {"volatility": LONG.to_dict("list")}}, "as a tuple"),
    ("gbm", {"path": 5}, "did you mean 'paths'"),
    ("gbm", {"paths": -1}, "^paths "),
    ("gbm", {"paths": 1.5}, "^paths "),
    ("gbm", {"paths": True}, "takes numbers"),
    ("gbm", {"paths": [1, 2]}, "takes numbers"),
    ("gbm", {"paths": 1e12}, "no_paths=True"),
    ("gbm", {"dt": np.nan}, "^dt "),
    ("gbm", {"seed": 2**64}, "^seed "),
    ("gbm", {"antithetic": "no"}, "True or False"),
    ("gbm", {"generator": "a\0b"}, "must be a name"),
    ("gbm", {"generator": "--set"}, "^generator is '--set'"),
    ("gbm", {"horizon": 1, "dt": 0.1}, "horizon and dt .* steps=10"),
    ("gbm", {"output": 3}, "must be a name"),
    ("gbm", {"output": "r.csv"}, "^output is 'r.csv'"),
    ("gbm", {"outputs": {"call", "put"}}, "no order"),
    ("gbm", {"checkpoint": "soon"}, "checkpoint"),
    ("gbm", {"parameters": [1, 2]}, "dict by name"),
    ("gbm", {"parameters": {1: 2}}, "not a name"),
    ("gbm", {"parameters": {"strik": 1}}, "^parameters: .* did you mean 'strike'"),
    ("gbm", {"parameters": {"strike": np.nan}}, "strike is nan"),
    ("gbm", {"parameters": {"strike": None}}, "strike is None"),
    ("gbm", {"parameters": {"strike": 1j}}, "real numbers"),
    ("gbm", {"parameters": {"strike": 10**400}}, "real numbers"),
    ("gbm", {"parameters": {"strike": [1, 2]}}, "needs one"),
    ("gbm", {"parameters": {"strike": []}}, "no values"),
    ("gbm", {"parameters": {"\udcff": 1}}, "not a name"),
    ("basket", {"parameters": {"spots": [[1, 2], [3]]}}, "real numbers"),
    ("basket", {"parameters": {"spots": np.ones((2, 2, 2))}}, "at most 2"),
    ("basket", {"parameters": {"spots": np.ma.array([1, 2], mask=[0, 1])}}, r"spots\[1\] is nan"),
    ("gbm", {"sweep": {"strike": []}}, "sweep"),
    ("gbm", {"sweep": {"strike": np.ones((2, 2))}}, "takes numbers"),
    ("gbm", {"scenarios": np.ones((2, 2))}, "needs names"),
    ("gbm", {"scenarios": {"strike": [1, 2], "spot": [1]}}, "one length"),
    ("gbm", {"scenarios": {"strike": []}}, "one length"),
    ("gbm", {"scenarios": {"strike": ["1", "2"]}}, "real numbers"),
    ("gbm", {"scenarios": {"strike": [1, np.inf]}}, "strike is inf in row 1"),
    ("gbm", {"scenarios": pd.DataFrame({"strike": pd.array([1, None])})}, "strike"),
    ("gbm", {"scenarios": pd.DataFrame([[1, 2]], columns=["spot", "spot"])}, "twice"),
    ("gbm", {"path_params": {"strik": [1, 2]}, "paths": 2}, "^path_params: .* 'strik'"),
    ("heston", {"initial": np.ones((64, 2))}, r"\[number\]\[path\]"),
    ("heston", {"initial": {"variance": np.ones(64)}}, "no column 'log_return'"),
    ("heston", {"initial": np.full((2, 64), np.nan)}, "finite"),
    ("local_vol", {"tables": {"vol": 0.2}}, "no table 'vol'"),
    ("local_vol", {"tables": {"volatility": GRID}}, "needs its nodes"),
    ("local_vol", {"tables": {"volatility": (TIMES, PRICES[:2], GRID)}}, "shapes"),
    ("local_vol", {"tables": {"volatility": ([0, 0, 1], PRICES, GRID)}}, "two nodes at time 0"),
    (
        "local_vol",
        {"tables": {"volatility": SURFACE.where(SURFACE < 0.4)}},
        "the first at time 0 and price 60",
    ),
    ("local_vol", {"tables": {"volatility": SURFACE.drop_vars("time")}}, "no coordinate 'time'"),
    ("local_vol", {"tables": {"volatility": SURFACE[0]}}, "no coordinate 'time'"),
    ("local_vol", {"tables": {"volatility": SURFACE.rename(time="a", price="b")}}, "rename them"),
    ("local_vol", {"tables": {"volatility": (SURFACE.price, TIMES, GRID)}}, "another order"),
    (
        "local_vol",
        {"tables": {"volatility": SURFACE.assign_coords(time=pd.date_range("2030", periods=3))}},
        "needs today",
    ),
]


@pytest.mark.parametrize(("model", "options", "message"), BAD)
def test_bad_input_is_refused_in_pythons_terms(model, options, message):
    with pytest.raises(manypaths.InputError, match=message) as refusal:
        run(model, **options)
    assert "--" not in str(refusal.value).replace("'--set'", "")
