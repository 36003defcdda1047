"""A step that returns mp::again is called again within its time step."""

import manypaths
import numpy as np
import pytest
from support import (
    BACKEND,
    assert_same_bits,
    assert_same_results,
    assert_within_errors,
    codes,
    command,
    interrupt,
    load_test_model,
    per_path,
    plugin_of,
)

pytestmark = pytest.mark.filterwarnings("ignore")


@pytest.fixture(scope="module")
def model():
    return load_test_model("repeats")


def test_calls_share_declared_noise_and_get_fresh_draws(model):
    result = model.run(paths=20000, steps=10, observe_every=1, backend=BACKEND)
    assert result.mean("mismatches") == result.mean("left") == 0
    assert result.mean("ended_at") == 1
    assert_within_errors(result.mean("calls"), 10 * 5.5, result.std_error("calls"))
    # A uniform that came twice would add 1/12.
    assert_within_errors(result.mean("squares"), 0, result.std_error("squares"))
    assert_within_errors(np.var(per_path(result, "walk")), 1, np.sqrt(2 / 20000))
    assert "paths_unfinished" not in codes(result)


@pytest.mark.parametrize(
    "options",
    [
        {"steps": 70},
        {"steps": 70, "generator": "fast", "antithetic": True, "observe_every": 7},
        {"steps": 8, "generator": "sobol", "parameters": {"mean_calls": 0.1}},
        {"times": [0.1, 0.15, 0.4, 1], "parameters": {"mean_calls": 300, "hazard": 1e-3}},
        {"steps": 5, "sweep": {"hazard": [0, 0.1]}, "observe_every": 1, "check_step": True},
    ],
)
def test_the_bits_depend_on_no_back_end_or_batch(model, options):
    options = {**options, "paths": 2048}
    scalar = model.run(**options, backend="cpu", simd="scalar", threads=1)
    assert_same_results(model.run(**options, backend=BACKEND), scalar)
    assert_same_results(model.run(**options, backend=BACKEND, batch=1024), scalar)


def test_one_path_alone_has_its_bits_in_the_run(model):
    whole = model.run(paths=100, steps=9, backend=BACKEND)
    alone = model.run(paths=1, first_path=77, steps=9, backend=BACKEND)
    assert_same_bits(per_path(alone, "counted"), per_path(whole, "counted")[77:78])


def test_a_step_that_never_ends_fails_its_path(model):
    result = model.run(paths=64, steps=5, parameters={"endless_path": 9}, backend=BACKEND)
    assert np.flatnonzero(np.isnan(per_path(result, "calls"))).tolist() == [9]
    assert any("had not ended after 2000000 calls" in d.message for d in result.diagnostics)


@pytest.mark.parametrize("more", [[], ["--generator", "fast", "--observe-every", 1]])
def test_a_checkpoint_is_taken_within_a_step(more):
    words = [plugin_of("repeats"), "--paths", 512, "--steps", 1, "--set", "mean_calls=1e5", *more]
    interrupt(*words)
    command("resume", "cut.h5", "--model", words[0], "--backend", BACKEND)
    command("run", *words, "-o", "whole.h5", "--backend", BACKEND)
    assert_same_results(manypaths.open("cut.h5"), manypaths.open("whole.h5"))
