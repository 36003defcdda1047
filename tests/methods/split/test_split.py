"""Multilevel splitting, against the exact probabilities of Euler chains."""

import json

import manypaths
import numpy as np
import pytest
from pytest import raises
from scipy import stats
from support import (
    assert_same_bits,
    assert_within_errors,
    codes,
    command,
    load_test_model,
    plugin_of,
)

DRIFT = {"a": -1, "b": 0, "start": 1, "lower": 0.1}
PULL = {"b": -1, "diffusion": 1}
WELL = {"b": 4, "c": -4, "start": -0.9, "lower": -1}

# The parameters, dt, steps, level and probability. Those come from each chain's integral equation,
# by Gauss-Legendre quadrature, to eight digits.
CASES = [
    (DRIFT | {"diffusion": 1 / 8}, 0.1, 10**6, 1.9, 3.59658807e-4),
    (DRIFT | {"diffusion": 1 / 8}, 0.01, 10**6, 1.9, 5.91168654e-4),
    (DRIFT | {"diffusion": 1 / 24}, 0.1, 10**6, 1.9, 1.20315468e-10),
    (DRIFT | {"diffusion": 1 / 24}, 0.01, 10**6, 1.9, 2.78253507e-10),
    (PULL | {"start": 1, "lower": 0}, 0.01, 10**6, 4, 1.20504252e-3),
    (PULL | {"start": 1, "lower": 0}, 0.01, 10**6, 8, 7.77995193e-14),
    (WELL | {"diffusion": 0.1}, 0.005, 10**6, 1, 1.45342313e-5),
    (WELL | {"diffusion": 0.025}, 0.005, 10**6, 1, 3.94125712e-18),
    (PULL, 0.01, 200, 4, 3.13219047e-4),
    (PULL, 0.01, 200, 8, 5.97235378e-15),
]


def split(parameters, dt, steps, level, **options):
    model = load_test_model("euler_chain")
    return model.split(level, parameters=parameters, dt=dt, steps=steps, quiet=True, **options)


@pytest.mark.parametrize("options", [{"generator": "fast"}, {"precision": "single"}])
def test_the_fast_generator_and_float32_find_the_same_probability(options):
    *case, truth = CASES[8]
    result = split(*case, paths=1024, **options)
    assert_probability(result, truth)
    on_cpu = split(*case, paths=1024, backend="cpu", threads=1, **options)
    assert_same_bits(result["probability_mean"], on_cpu["probability_mean"])


def assert_probability(result, truth):
    assert_within_errors(result["probability_mean"], truth, result["probability_std_error"])


@pytest.mark.parametrize("case", CASES)
def test_it_finds_the_exact_probability(case):
    result = split(*case[:4], paths=1024 if case[1] < 0.1 else 16384, islands=32)
    assert_probability(result, case[4])
    assert result["probability_std_error"] < 0.3 * case[4]


@pytest.mark.parametrize("paths", [2, 9, 40])
def test_ties_and_islands_that_die_leave_no_bias(paths):
    parameters = CASES[0][0] | {"grain": 0.19}
    result = split(parameters, 0.1, 10**6, 1.89, paths=paths, islands=2**19 // paths)
    assert_probability(result, CASES[0][4])
    assert result["probability_std_error"] < 0.1 * CASES[0][4]
    assert "population_died" in codes(result)


def test_the_levels_on_the_way_have_their_own_probabilities():
    result = split(PULL, 0.01, 200, [1, 2, 4, 8])
    paths = load_test_model("euler_chain").run(
        parameters=PULL, dt=0.01, steps=200, paths=2**14, keep_paths=2**14, seed=1, quiet=True
    )
    best = paths["trajectory"][0, 0].max(axis=0)
    counted = [(best >= level).mean() for level in (1, 2)]
    errors = np.hypot(result["level_probability_std_error"][0], [0.004, 0.003, 0, 0])
    assert_within_errors(
        result["level_probability_mean"][0], [*counted, CASES[8][4], CASES[9][4]], errors
    )

    chosen = split(PULL, 0.01, 200, 8)
    assert_same_bits(chosen["probability_mean"], result["probability_mean"])
    assert 8 <= len(chosen["score_level"]) <= 21
    assert (np.diff(chosen["level_probability_mean"][0]) <= 0).all()


def test_copies_keep_their_parents_time_on_uneven_steps():
    model = load_test_model("euler_chain")
    options = {"times": [0.5, 0.6, 2], "max_dt": 0.3, "parameters": {"b": -0.5}, "quiet": True}
    best = model.run(paths=2**18, keep_paths=2**18, seed=1, **options)["trajectory"][0, 0].max(
        axis=0
    )
    result = model.split(2.5, **options)
    error = np.hypot(result["probability_std_error"], stats.sem(best >= 2.5))
    assert_within_errors(result["probability_mean"], (best >= 2.5).mean(), error)


def test_double_well_agrees_with_counting():
    model = manypaths.load("double_well")
    options = {"parameters": {"diffusion": 0.2}, "horizon": 2, "steps": 100, "quiet": True}
    counted = model.run(paths=2**20, seed=1, no_paths=True, **options)["stopped"] / 2**20
    result = model.split(1, **options)
    error = np.hypot(result["probability_std_error"], np.sqrt(counted / 2**20))
    assert_within_errors(result["probability_mean"], counted, error)


def test_a_poor_score_is_said_to_have_killed_the_population():
    words = "split", plugin_of("euler_chain"), "--dt", 0.01, "--steps", 200, "--level", 8
    report = json.loads(command(*words, "--set", "grain=8", "--paths", 256, "--json", statuses=[4]))
    assert report["scenarios"][0]["probability"]["mean"] == 0
    assert "16 of 16 islands died out, at scores of 0 to 0" in report["warnings"][0]


def test_failed_paths_are_counted_and_rise_no_further():
    result = split(PULL | {"upper": 1}, 0.01, 200, 2, paths=64)
    assert result["failed"] > 0
    assert result["probability_mean"] == 0
    assert {"failed_particles", "zero_estimate"} <= codes(result)


@pytest.mark.parametrize(
    "model, level, options, cause",
    [
        ("gbm", 1, {}, "no score"),
        ("double_well", [1, 0], {}, "must rise"),
        ("double_well", None, {}, "needs level"),
        ("double_well", 1, {"paths": 1}, "at least 2"),
        ("double_well", 1, {"generator": "sobol"}, "use philox or fast"),
        ("double_well", 1, {"save_state": True}, "no outputs or states"),
    ],
)
def test_what_splitting_cannot_do_is_refused_with_the_reason(model, level, options, cause):
    with raises(manypaths.InputError, match=cause):
        manypaths.load(model).split(level, **options)
