"""Meshes that all paths score into."""

import csv
import io
import json
import os

import manypaths
import numpy as np
import pytest
from pytest import raises
from scipy import stats
from support import (
    assert_same_bits,
    assert_same_results,
    codes,
    command,
    interrupt,
    load_test_model,
)

SCORED = os.path.join(os.environ["MANYPATHS_TEST_PLUGINS"], "scored.so")
EDGES = [-np.inf, -1, 0, 0.5, np.inf]


def run(**options):
    return load_test_model("scored").run(**options)


@pytest.mark.parametrize("bins, edges", [("-1:2:6", np.linspace(-1, 2, 7)), (EDGES, EDGES)])
def test_the_cells_hold_what_numpy_bins_from_the_paths(bins, edges):
    result = run(
        bins={"visits.time": "0:1:10", "visits.x": bins, "signs": bins},
        sweep={"weight": [0.5, -3e9]},
        steps=10,
        paths=3001,
        keep_paths=3001,
    )
    for scenario, weight in enumerate([0.5, -3e9]):
        x = result["trajectory"][scenario, 0, 1:]
        counts = np.array([np.histogram(row, edges)[0] for row in x])
        np.testing.assert_allclose(
            result["tally_visits_mean"][scenario], weight * counts / 3001, 1e-15
        )
        assert result["tally_visits_outside"][scenario] == pytest.approx(
            weight * (x.size - counts.sum()) / 3001, 1e-15
        )
        sums = np.histogram(x, edges, weights=weight * x)[0]
        np.testing.assert_allclose(result["tally_signs_mean"][scenario], sums / 3001, 1e-11)
    assert ("tally_outside" in codes(result)) == (bins != EDGES)


def test_four_axes_lie_in_the_models_order_and_a_missing_one_is_summed():
    bins = {f"corners.{axis}": [0, 1, 2] for axis in "dcba"}
    assert (16 * run(bins=bins, paths=160)["tally_corners_mean"]).ravel().tolist() == list(
        range(16)
    )
    result = run(bins={"corners.b": "0:1:2"}, paths=160)
    assert (16 * result["tally_corners_mean"]).tolist() == [[[[[44]], [[76]]]]]
    assert "tally_visits_mean" not in result
    assert result.to_xarray()["tally_corners_mean"].dims[2] == "corners.b"


@pytest.mark.parametrize("design", ["plain", "antithetic", "sobol", "rows", "sorted rows"])
def test_the_intervals_cover_the_truth(design):
    """After one step, x is normal about its start, which in the rows is itself normal."""
    truth = np.diff(stats.norm.cdf(EDGES, scale=np.sqrt(2) if "rows" in design else 1))
    covered = []
    for seed in range(400):
        options = {"paths": 1024, "antithetic": design == "antithetic"}
        if design == "sobol":
            options["generator"] = "sobol"
        if "rows" in design:
            starts = np.random.default_rng(seed).normal(size=200)
            starts = np.sort(starts) if design == "sorted rows" else starts
            options = {"path_params": {"start": starts}, "replicates": 6}
        result = run(bins={"visits.x": EDGES}, steps=1, seed=seed, **options)
        margin = (
            stats.t.ppf(0.975, result["tally_visits_units"][0] - 1)
            * result["tally_visits_std_error"][0, 0]
        )
        covered.append((abs(result["tally_visits_mean"][0, 0] - truth) <= margin)[[0, 1, 3]])
    assert (abs(np.mean(covered, axis=0) - 0.95) < 3.5 * np.sqrt(0.95 * 0.05 / 400)).all()


def test_the_error_under_pairs_is_that_of_the_pairs():
    """A path and its mirror image spend the whole time above 0 between them."""
    result = run(bins={"visits.x": [0, np.inf]}, antithetic=True)
    assert result["tally_visits_mean"].item() == 2
    assert result["tally_visits_std_error"].item() == 0


def test_no_way_of_running_changes_a_bit():
    words = [
        SCORED,
        "--bins",
        "signs=-3:3:50",
        "--steps",
        9000,
        "--sweep",
        "start=0,1",
        "--independent",
    ]
    words += ["--set", "weight=1000.1", "--first-path", 7]
    command("run", *words, "--paths", 2500, "-o", "whole.h5")
    command(
        "run",
        *words,
        "--paths",
        2500,
        "--backend",
        "cpu",
        "--threads",
        3,
        "--batch",
        1024,
        "-o",
        "threads.h5",
    )
    command("run", *words, "--paths", 1500, "-o", "extended.h5")
    command("resume", "extended.h5", "--model", SCORED, "--paths", 2500)
    interrupt(*words, "--paths", 2500)
    assert (
        json.loads(command("resume", "cut.h5", "--model", SCORED, "--json"))["resumed_path_steps"]
        > 0
    )
    for shard in range(3):
        command("run", *words, "--paths", 2500, "--shard", f"{shard}/3", "-o", f"{shard}.h5")
    command("merge", "2.h5", "0.h5", "1.h5", "-o", "merged.h5")
    for name in ("threads.h5", "extended.h5", "cut.h5", "merged.h5"):
        assert_same_results(manypaths.open(name), manypaths.open("whole.h5"))
    command("verify", "merged.h5", "--model", SCORED, "--all")


def test_shards_from_python_and_the_command_line_merge():
    run(paths=2048, bins={"signs": [-1.0, 0.0, 0.5]}, shard=(0, 2), output="0.h5")
    words = ["--paths", 2048, "--bins", "signs=-1.0,0.0,0.5", "--shard", "1/2"]
    command("run", SCORED, *words, "-o", "1.h5")
    command("merge", "0.h5", "1.h5", "-o", "merged.h5")
    whole = run(paths=2048, bins={"signs": "-1,0,0.5"})
    assert_same_bits(manypaths.open("merged.h5")["tally_signs_mean"], whole["tally_signs_mean"])


def test_pilots_variants_and_searches_score_nothing_of_their_own():
    plain = run(bins={"signs": "-3:3:6"}, paths=4096)
    busy = run(
        bins={"signs": "-3:3:6"}, paths=4096, quantiles=[0.5], sensitivity="start", check_step=True
    )
    assert_same_bits(busy["tally_signs_mean"], plain["tally_signs_mean"])
    assert_same_bits(run(paths=4096)["final"], plain["final"])
    for no_paths in (False, True):
        searched = run(bins={"signs": "-3:3:6"}, tolerance={"x": 0.01}, no_paths=no_paths)
        fixed = run(bins={"signs": "-3:3:6"}, paths=searched.attrs["paths"])
        assert_same_bits(searched["tally_signs_mean"], fixed["tally_signs_mean"])


def test_nothing_is_lost_in_silence():
    bins = {"visits.x": [-np.inf, np.inf]}
    with raises(manypaths.InputError, match="would overflow"):
        run(bins=bins, parameters={"weight": 1e20})
    result = run(bins=bins, parameters={"weight": 1e-20})
    assert "tally_rounding" in codes(result)
    assert np.isnan(result["tally_visits_mean"]).all()
    for weight in (1e20, 1e-20):
        result = run(bins=bins, parameters={"weight": weight}, tally_scale={"visits": weight})
        assert result["tally_visits_mean"].item() == pytest.approx(4 * weight, rel=1e-15, abs=0)
        assert "tally_rounding" not in codes(result)
    result = run(bins=bins, parameters={"divisor": 0}, paths=10)
    assert "tally_not_finite" in codes(result)
    assert result["tally_visits_not_finite"].item() == 40
    assert np.isnan(result["tally_visits_total"]).all()
    result = run(bins=bins, parameters={"fails_above": 0.5})
    assert "tally_failed_paths" in codes(result)
    assert result["tally_visits_total"].item() == result["stop_step"].mean()


@pytest.mark.parametrize(
    "bins, cause",
    [
        ({"visits.y": "0:1:2"}, "did you mean 'visits.x'"),
        ({"visits": "0:1:2"}, "no tally axis"),
        ({"signs": "1:0:2"}, "edges that rise"),
        ({"signs": [0, 2, 1]}, "edges that rise"),
        ({"signs": (0, 1, 10)}, "a range or three edges"),
        ({f"corners.{axis}": "0:1:100000" for axis in "abcd"}, "the limit is"),
    ],
)
def test_bad_bins_are_refused(bins, cause):
    with raises(manypaths.InputError, match=cause):
        run(bins=bins)


def test_show_export_and_plot_know_them():
    result = run(bins={"visits.x": "-1:1:3", "visits.time": "0:1:2", "signs": EDGES}, output="r.h5")
    shown = json.loads(command("show", "r.h5", "--json"))["scenarios"][0]["tallies"]["visits"]
    assert shown["mean"] == result["tally_visits_mean"][0].tolist()
    assert shown["edges"]["time"] == [0, 0.5, 1]
    assert "2 time x 3 x" in command("show", "r.h5")
    rows = list(csv.DictReader(io.StringIO(command("export", "r.h5", "--what", "tallies"))))
    assert [float(row["mean"]) for row in rows[:6]] == result["tally_visits_mean"].ravel().tolist()
    assert [rows[3][name] for name in ("tally", "time_low", "x_low")] == ["visits", "0.5", "-1"]
    assert [rows[6][name] for name in ("tally", "time_low", "x_low")] == ["signs", "", "-inf"]
    pytest.importorskip("matplotlib")
    heat_map, _, profile = result.plot().axes
    assert_same_bits(
        heat_map.collections[0].get_array().data.ravel(), result["tally_visits_mean"].ravel()
    )
    assert_same_bits(profile.patches[-1].get_data().values, result["tally_signs_mean"][0])
