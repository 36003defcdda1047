"""Weighted distributions, and the error bars of quantiles and tail means."""

import manypaths
import numpy as np
import pytest
from pytest import raises
from scipy import stats
from support import assert_same_results, assert_within_errors, codes, command

SHIFTED = """#include <manypaths/model.hpp>
template <class Real>
struct Shifted {
  MP_PARAMETERS((shift, 0, mp::any, "of the sampled drift"), (scale, 1, mp::any, "of the weight"),
                (start, 0, mp::any, "of x"));
  MP_STATE(w);
  MP_OUTPUTS(x, weight);
  static constexpr mp::Noise noise{.brownian = 2};
  static constexpr int default_steps = 1;
  MP_FN static State init(const Parameters&, auto&) { return {}; }
  MP_FN static void step(State& s, const Parameters&, auto& in) {
    s.w += 0.6 * in.dw(0) + 0.8 * in.dw(1);
  }
  MP_FN static Outputs observe(const State& s, const Parameters& p, auto& at) {
    const Real drift = p.shift * at.time();
    return {p.start + s.w + drift, p.scale * mp::exp(-p.shift * (s.w + 0.5 * drift))};
  }
};
MP_EXPORT(Shifted, "shifted");
"""


@pytest.fixture(scope="module")
def model():
    return manypaths.compile(SHIFTED)


def normal_tails(levels):
    """The quantiles of a standard normal, and the means beyond them."""
    levels = np.array(levels)
    quantiles = stats.norm.ppf(levels)
    return quantiles, stats.norm.pdf(quantiles) / np.where(levels >= 0.5, 1 - levels, -levels)


DESIGNS = {
    "plain": {},
    "antithetic": {"antithetic": True},
    "sobol": {"generator": "sobol"},
    "weighted": {"weight": "weight", "parameters": {"shift": 0.7, "scale": 1e-12}},
    "ratios": {"weight": "weight", "likelihood_ratio": True, "parameters": {"shift": 1}},
    "rows": {"replicates": 4},
}


@pytest.mark.parametrize("design", DESIGNS)
def test_the_intervals_cover_the_truth(model, design):
    levels, seeds, covered = [0.3, 0.95], 200, []
    for seed in range(seeds):
        options = DESIGNS[design] | {"quantiles": levels, "tail_means": levels, "seed": seed}
        if design == "rows":
            options["path_params"] = {"start": np.random.default_rng(seed).normal(size=2048)}
        result = model.run(paths=8192, outputs="x", **options)
        truth = np.array(normal_tails(levels)) * (np.sqrt(2) if design == "rows" else 1)
        found, errors = (
            np.array([result[f"final_{name}{suffix}"][0, 0] for name in ("quantile", "tail_mean")])
            for suffix in ("", "_std_error")
        )
        covered.append(
            abs(found - truth) <= stats.t.ppf(0.975, result["final_units"][0, 0] - 1) * errors
        )
    assert (abs(np.mean(covered, axis=0) - 0.95) < 3.5 * np.sqrt(0.95 * 0.05 / seeds)).all(), (
        np.mean(covered, axis=0)
    )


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
    x, weight = result["final"][0]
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
