"""Runs give the command line's bits, and every option is a keyword."""

import json
import random
import re
from pathlib import Path

import manypaths
import numpy as np
import pytest
from support import BACKEND, assert_same_bits, assert_same_results, command

# Each with two outputs, a parameter to vary between two values, and one to differentiate by.
MODELS = [
    ("gbm", "call", "price", "strike", 90, 110, "spot"),
    ("basket", "call", "put", "strike", 90, 110, "spots[1]"),
    ("barrier", "out_call", "hit", "barrier", 80, 90, "volatility"),
    ("heston", "call", "variance", "rho", -0.9, 0, "v0"),
    ("local_vol", "call", "put", "rate", 0, 0.1, "spot"),
    ("merton", "call", "price", "jump_intensity", 1, 5, "spot"),
    ("double_well", "passage_time", "x", "diffusion", 1, 3, None),
    ("seir", "infections", "incidence", "transmission", 0.04, 0.1, None),
]


def write_csv(name, header, rows):
    lines = [",".join(repr(float(x)) for x in row) for row in rows]
    Path(name).write_text("\n".join([header, *lines]))
    return name


def draw_options(rng):
    """The same run as keywords and as words, written apart so that each checks the other."""
    model, first, second, name, low, high, sensitivity = rng.choice(MODELS)
    keywords, words = {}, []

    def add(text, chance=1.0, **values):
        if rng.random() < chance:
            words.extend(text.split())
            keywords.update(values)

    seed, paths, steps = rng.randrange(2**64), 6 * rng.randrange(100, 900), rng.randrange(4, 40)
    add(f"--seed {seed} --paths {paths} --steps {steps}", seed=seed, paths=paths, steps=steps)
    add(f"--dt {1 / 365}", 0.5, dt=1 / 365)
    values = np.array([rng.uniform(low, high) for _ in range(3)])
    design = rng.choice(["set", "sweep", "scenarios", "rows"])
    if design == "set":
        add(f"--set {name}={values[0]}", parameters={name: values[0]})
    elif design == "sweep":
        add(f"--sweep {name}={','.join(map(str, values))}", sweep={name: values})
        add("--independent", 0.3, independent=True)
    elif design == "scenarios":
        add(f"--scenarios {write_csv('s.csv', name, values[:, None])}", scenarios={name: values})
    else:
        rows = np.resize(values, paths // 6)
        add(f"--path-params {write_csv('r.csv', name, rows[:, None])}", path_params={name: rows})
        add("--replicates 6", replicates=6)
    if model == "local_vol":
        grid = np.array([[rng.uniform(0.1, 0.4) for _ in range(3)] for _ in range(2)])
        write_csv("v.csv", "time,50,100,200", np.c_[[0, 1], grid])
        add("--table volatility=v.csv", tables={"volatility": ([0, 1], [50, 100, 200], grid)})
    generators = ["philox", "fast"] + (["sobol"] if design != "rows" and model != "seir" else [])
    generator = rng.choice(generators)
    add(f"--generator {generator}", generator=generator)
    add("--precision single", 0.3 if model == "gbm" else 0, precision="single")
    add("--antithetic", 0.3, antithetic=True)
    add(
        "--first-path 8589934592",
        0.3 if design != "rows" and generator != "sobol" else 0,
        first_path=2**33,
    )
    add(f"--outputs {first},{second},state", 0.5, outputs=[first, second, "state"])
    add("--no-paths", 0.2, no_paths=True)
    add("--save-state", 0.3, save_state=True)
    add("--observe-every 7 --keep-paths 5", 0.3, observe_every=7, keep_paths=5)
    add("--quantiles 0.05,0.5", 0.3, quantiles=np.array([0.05, 0.5]))
    add("--tail-means 0.9", 0.2, tail_means=0.9)
    for flag in ("histograms", "covariance", "skewness"):
        add(f"--{flag}", 0.2, **{flag: True})
    add(
        f"--control {first}={second}:1",
        0.2 if design in ("set", "rows") else 0,
        control={first: (second, 1)},
    )
    add(f"--sensitivity {sensitivity}", 0.3 if sensitivity else 0, sensitivity=[sensitivity])
    add("--check-step", 0.2 if model != "seir" else 0, check_step=True)
    return model, keywords, words


@pytest.mark.parametrize("number", range(40))
def test_random_options_give_the_command_lines_bits(number):
    h5py = pytest.importorskip("h5py")
    model, keywords, words = draw_options(random.Random(number))
    printed = command("run", model, *words, "--backend", "cpu", "-o", "r.h5", "--json")
    result = manypaths.load(model).run(backend=BACKEND, **keywords)
    assert result.to_dict()["scenarios"] == json.loads(printed)["scenarios"]
    with h5py.File("r.h5") as file:
        for name in set(result) - {"timing"}:
            if result[name].dtype.kind == "U":
                assert list(result[name]) == list(file[name].asstr()), name
            else:
                assert_same_bits(result[name], file[name][...], name)
    assert_same_results(result, manypaths.open("r.h5"))


def test_every_option_of_the_command_is_a_documented_keyword():
    options = set(re.findall(r"^  (?:-o \[ )?--([a-z-]+)", command("run", "--help"), re.MULTILINE))
    renamed = {"set": "parameters", "table": "tables", "event": "events"}
    assert len(options) > 40
    for option in options - {"json"}:
        keyword = renamed.get(option, option.replace("-", "_"))
        assert f" {keyword}: " in manypaths.Model.run.__doc__


def test_a_tolerance_and_a_shard_take_python_values():
    gbm = manypaths.load("gbm")
    command("run", "gbm", "--steps", 2, "--tolerance", "call=0.1", "-o", "t.h5")
    assert_same_results(gbm.run(steps=2, tolerance={"call": 0.1}), manypaths.open("t.h5"))
    half = gbm.run(steps=2, paths=4096.0, shard=(1, 2))
    assert_same_bits(half["final"], gbm.run(steps=2, paths=4096)["final"][..., 2048:])


@pytest.mark.parametrize("file", [None, "first.h5"])
def test_a_result_with_states_is_continued(file):
    well = manypaths.load("double_well")
    options = {"dt": 0.01, "sweep": {"diffusion": [1, 3]}, "save_state": True}
    first = well.run(steps=30, paths=3000, seed=7, output=file, **options)
    rest = well.run(steps=50, initial=first, **options)
    whole = well.run(steps=80, paths=3000, seed=7, **options)
    assert 0 < first["stopped"][1] < whole["stopped"][1]
    for name in ("final", "state", "status", "stop_step", "final_mean"):
        assert_same_bits(rest[name], whole[name], name)
    assert "resampled_states" not in [entry.code for entry in rest.diagnostics]


def test_states_that_were_edited_in_a_result_are_noticed():
    gbm = manypaths.load("gbm")
    first = gbm.run(steps=2, paths=100, save_state=True)
    first["state"][..., 0] = first["state"][..., 1]
    with pytest.warns(manypaths.ResampledStatesWarning):
        gbm.run(steps=2, initial=first)
    first["status"][0, 3] = 9
    with pytest.raises(manypaths.InputError, match="path 3 is out of range"):
        gbm.run(steps=2, initial=first)


def test_a_file_from_python_verifies_extends_and_is_not_replaced_unasked():
    heston = manypaths.load("heston")
    options = {"steps": 5, "scenarios": {"xi": [0.2, 0.4]}}
    first = heston.run(paths=2000, output=Path("r.h5"), **options)
    command("verify", "r.h5")
    with pytest.raises(manypaths.InputError, match="force=True"):
        heston.run(paths=10, output="r.h5")
    assert_same_results(manypaths.resume("r.h5", paths=5000), heston.run(paths=5000, **options))
    assert_same_results(first, heston.run(paths=2000, **options))
    with pytest.raises(manypaths.InputError, match="takes seed from the file"):
        manypaths.resume("r.h5", seed=3)
