"""Second derivatives, absolute bumps, derivatives over time and the smoothed step."""

import csv
import io
import math
from pathlib import Path

import manypaths
import numpy as np
import pytest
from pytest import raises
from support import assert_same_bits, assert_within_errors, codes, command, source_of

CASES = [
    (line.split()[0], *map(float, line.split()[1:]))
    for line in Path(__file__).with_name("greeks.txt").read_text().splitlines()
    if not line.startswith("#")
]
FIRST = ["spot", "strike", "rate", "volatility"]


def greeks(**options):
    return manypaths.load(source_of("greeks")).run(
        **{"steps": 2, "no_paths": True, "quiet": True, **options}
    )


def estimates(result, kind, output):
    place = 0, result.outputs.index(output)
    return result[f"{kind}_mean"][place], result[f"{kind}_std_error"][place]


@pytest.mark.parametrize("case", CASES)
def test_first_and_second_derivatives_match_closed_forms(case):
    output, half_width, mean, *first, second = case
    is_sharp = output == "digital" and half_width == 0
    result = greeks(
        paths=2**21,
        parameters={"half_width": half_width},
        outputs=output,
        sensitivity=FIRST,
        differences=is_sharp,
        second_order="spot",
        bump={"spot": 2},
    )
    assert_within_errors(result.mean(output), mean, result.std_error(output))
    found, error = estimates(result, "sensitivity", output)
    assert_within_errors(found, first, error, bias=2e-3 * np.abs(first) * is_sharp)
    found, error = estimates(result, "second_order", output)
    assert_within_errors(found, second, error, bias=0.005 * abs(second))
    assert error < 0.5 * abs(second)
    assert result.warnings == []


def test_the_ramp_has_its_documented_bias():
    sharp, *ramps = (case for case in CASES if case[0] == "digital")
    d2 = (0.05 - 0.02) / 0.2
    by_strike_twice = math.exp(-0.05 - d2 * d2 / 2) / math.sqrt(2 * math.pi) * (0.2 - d2) / 20**2
    for _, half_width, mean, *_ in ramps:
        assert mean - sharp[2] == pytest.approx(half_width**2 / 6 * by_strike_twice, rel=0.06)


def test_a_sharp_step_is_withheld_and_a_smoothed_one_is_not():
    options = {"outputs": "digital", "sensitivity": "spot", "pathwise": True}
    assert "output_jumps" in codes(greeks(**options))
    assert "output_jumps" not in codes(greeks(parameters={"half_width": 1}, **options))
    assert "few_hits" in codes(greeks(outputs="digital", second_order="spot", paths=200))


def test_a_kink_of_the_mean_within_a_second_difference_is_warned_of():
    gbm = manypaths.load("gbm")
    options = {"steps": 1, "outputs": "call", "second_order": "spot", "quiet": True}
    at_kink = gbm.run(parameters={"volatility": 1e-4, "rate": 0}, **options)
    assert {"difference_biased", "bump_chosen"} & codes(at_kink)
    assert "difference_biased" not in codes(gbm.run(**options))


def test_an_absolute_bump_moves_its_own_parameter_by_that_amount():
    gbm, options = manypaths.load("gbm"), {"steps": 1, "paths": 4096, "outputs": "call"}
    both = gbm.run(sensitivity=["spot", "rate"], bump=["spot=5", 0.1], **options)
    for index, (name, down, up) in enumerate([("spot", 95, 105), ("rate", 0.045, 0.055)]):
        ends = gbm.run(scenarios={name: [down, up]}, **options).mean("call")
        assert both["sensitivity_mean"][0, 0, index] == pytest.approx(np.diff(ends) / (up - down))


@pytest.mark.parametrize("differences", [False, True])
@pytest.mark.parametrize("when", [{"observe_every": 1}, {"observe_at": [0, 0.25, 0.5, 1]}])
def test_derivatives_over_time_follow_black_and_scholes(differences, when):
    result = manypaths.load("gbm").run(
        steps=20,
        outputs=["price", "call"],
        sensitivity=["spot", "volatility"],
        differences=differences,
        antithetic=True,
        quiet=True,
        **when,
    )
    time = result["time"][1:]
    d1 = 0.35 * np.sqrt(time)
    delta = [(1 + math.erf(d / math.sqrt(2))) / 2 for d in d1]
    vega = 100 * np.sqrt(time / 2 / math.pi) * np.exp(-d1 * d1 / 2)
    found, error = (result[f"time_sensitivity_{part}"][0, 1, 1:] for part in ("mean", "std_error"))
    assert_within_errors(found, np.transpose([delta, vega]), error, bias=2e-3 * differences)
    assert_same_bits(result["time_sensitivity_mean"][:, :, -1], result["sensitivity_mean"])


def test_a_file_keeps_them_and_can_be_extended():
    words = [
        "run",
        "gbm",
        "--steps",
        "4",
        "--sensitivity",
        "spot",
        "--second-order",
        "spot,rate",
        "--bump",
        "spot=2",
        "--observe-every",
        "2",
        "--outputs",
        "call",
    ]
    command(*words, "--paths", 3000, "-o", "short.h5")
    command("resume", "short.h5", "--paths", 5000)
    command(*words, "--paths", 5000, "-o", "long.h5")
    for part, column in (("time", "sensitivity_mean_spot"), ("summary", "second_order_mean_rate")):
        short, long = (command("export", f"{n}.h5", "--what", part) for n in ("short", "long"))
        assert short == long
        assert all(row[column] for row in csv.DictReader(io.StringIO(short)))
    entry = manypaths.open("short.h5").to_dict()["scenarios"][0]["outputs"]["call"]
    assert entry["second_order"]["spot"].keys() == entry["sensitivities"]["spot"].keys()
    assert "spot moves by 2" in command("show", "short.h5")


def test_a_search_and_a_sampled_check_do_without_the_observations():
    words = ["run", "gbm", "--steps", 12, "--sensitivity", "spot", "--observe-every", 3]
    command(*words, "--tolerance", "call=0.2", "-o", "searched.h5")
    searched = manypaths.open("searched.h5", quiet=True)
    command(*words, "--paths", searched.attrs["paths"], "--no-paths", "-o", "fixed.h5")
    fixed = manypaths.open("fixed.h5", quiet=True)
    assert_same_bits(searched["time_sensitivity_mean"], fixed["time_sensitivity_mean"])
    assert "is verified" in command("verify", "fixed.h5", "--sample", 1)
    assert "--pathwise" in command("show", "--command", "fixed.h5")


@pytest.mark.parametrize(
    "options, cause",
    [
        ({"sensitivity": "spot", "bump": {"rate": 1}}, "no difference moves 'rate'"),
        ({"sensitivity": "spot", "bump": {"spot": 0}}, "above 0"),
        ({"second_order": "volatility", "bump": {"volatility": 0.5}}, "cannot move both ways"),
        ({"second_order": "spot", "precision": "single"}, "float32"),
        ({"sensitivity": "spot", "bump": {"spot": 1e-5}, "precision": "single"}, "float32"),
        ({"sensitivity": "spot", "pathwise": True, "precision": "single"}, "cannot be had"),
        ({"second_order": "spit"}, "did you mean 'spot'"),
        ({"sensitivity": "spot", "differences": True, "adjoint": True}, "keep one"),
    ],
)
def test_bad_options_are_refused_with_their_cause(options, cause):
    with raises(manypaths.InputError, match=cause):
        manypaths.load("gbm").run(steps=1, **options)


def test_pathwise_derivatives_go_with_parameter_rows_when_they_are_asked_for():
    volatilities = np.array([0.1, 0.3])
    options = {"path_params": {"volatility": volatilities}, "replicates": 20_000, "steps": 2}
    gbm = manypaths.load("gbm")
    found = gbm.run(sensitivity="spot", pathwise=True, outputs="price", quiet=True, **options)
    assert found.attrs["sensitivity_method"] == "pathwise"
    # The price is proportional to the spot on every path.
    assert found["sensitivity_mean"].item() == pytest.approx(found.mean("price") / 100, rel=1e-12)
