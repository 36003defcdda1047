"""Weighted distributions, and the error bars of quantiles and tail means."""

import manypaths
import numpy as np
import pytest
from pytest import raises
from scipy import stats
from support import assert_same_results, assert_within_errors, codes, command, source_of


@pytest.fixture(scope="module")
def model():
    return manypaths.load(source_of("shifted"))


def normal_tails(levels):
    """The quantiles of a standard normal, and the means beyond them."""
    levels = np.array(levels)
    quantiles = stats.norm.ppf(levels)
    return quantiles, stats.norm.pdf(quantiles) / np.where(levels >= 0.5, 1 - levels, -levels)


def test_a_sobol_quantile_is_never_surer_than_a_path_or_two():
    result = manypaths.load("gbm").run(steps=1, generator="sobol", quantiles=[0.95], seed=152)
    truth = 100 * np.exp(0.03 + 0.2 * stats.norm.ppf(0.95))
    found, error = result["final_quantile"][0, 0], result["final_quantile_std_error"][0, 0]
    assert_within_errors(found, truth, error)
    assert error < 0.02


def test_a_level_that_the_paths_do_not_reach_has_no_number(model):
    levels = [0.01, 0.05, 0.9, 0.999]
    result = model.run(paths=100, outputs="x", quantiles=levels, tail_means=levels, quiet=True)
    for name, is_known in (("quantile", [0, 1, 1, 0]), ("tail_mean", [0, 0, 1, 0])):
        for suffix in ("", "_std_error"):
            assert list(np.isfinite(result[f"final_{name}{suffix}"][0, 0])) == is_known
    assert "quantile_unresolved" in codes(result)


def test_a_small_run_has_a_small_pilot_until_it_is_extended():
    words = "run", "lorenz96", "--steps", 100, "--outputs", "x[0]", "--quantiles", 0.5
    command(*words, "--paths", 32, "-o", "grown.h5")
    small = manypaths.open("grown.h5", quiet=True)
    assert small.attrs["pilot_paths"] == 32
    assert small["final_quantile"] == np.quantile(small["final"], 0.5, method="inverted_cdf")
    command("resume", "grown.h5", "--paths", 3000)
    command(*words, "--paths", 3000, "-o", "whole.h5")
    assert_same_results(manypaths.open("grown.h5"), manypaths.open("whole.h5"))


def test_likelihood_ratios_reach_one_in_a_billion(model):
    options = {
        "weight": "weight",
        "quantiles": [1 - 1e-9],
        "tail_means": [1 - 1e-9],
        "parameters": {"shift": 6},
    }
    result = model.run(likelihood_ratio=True, **options)
    for name, truth in zip(("quantile", "tail_mean"), normal_tails([1 - 1e-9]), strict=True):
        error = result[f"final_{name}_std_error"][0, 0]
        assert error < 0.003
        assert_within_errors(result[f"final_{name}"][0, 0], truth, error)
    assert "not_likelihood_ratio" not in codes(result)
    assert "uneven_weights" in codes(model.run(**options))


def test_histograms_and_times_are_weighted(model):
    result = model.run(
        weight="weight",
        quantiles=[0.1],
        parameters={"shift": -1},
        steps=4,
        observe_at=[0.25, 1],
        observe="x",
    )
    x, weight = result["final"][0, :2]
    edges = result["final_histogram_edges"][0, 0]
    np.testing.assert_allclose(
        result["final_histogram"][0, 0], np.histogram(x, edges, weights=weight)[0], 1e-6, 1e-9
    )
    truth = stats.norm.ppf(0.1) * np.array([[0.5], [1]])
    assert_within_errors(
        result["time_quantile"][0, 0], truth, result["time_quantile_std_error"][0, 0]
    )


def test_bad_weights_give_no_numbers(model):
    for scale in (-1, 0, 1e-60, 1e60):
        result = model.run(
            weight="weight", quantiles=[0.5], parameters={"scale": scale}, paths=1000
        )
        assert "bad_weights" in codes(result)
        assert np.isnan(result["final_quantile"]).all()
    options = {"weight": "weight", "likelihood_ratio": True, "parameters": {"scale": 2}}
    assert "not_likelihood_ratio" in codes(model.run(histograms=True, **options))
    with raises(manypaths.InputError, match="which are missing"):
        model.run(weight="weight")


def test_weights_add_up_to_the_same_bits_in_shards():
    words = [
        "gbm",
        "--steps",
        4,
        "--paths",
        5000,
        "--weight",
        "price",
        "--quantiles",
        0.9,
        "--tail-means",
        0.1,
    ]
    words += ["--antithetic", "--observe-every", 2, "--sweep", "spot=1e-9,1e9"]
    command("run", *words, "--backend", "cpu", "--batch", 1024, "-o", "whole.h5")
    for shard in range(2):
        command("run", *words, "--shard", f"{shard}/2", "-o", f"{shard}.h5")
    command("merge", "0.h5", "1.h5", "-o", "merged.h5")
    assert_same_results(manypaths.open("merged.h5"), manypaths.open("whole.h5"))
    command("verify", "merged.h5", "--all")
