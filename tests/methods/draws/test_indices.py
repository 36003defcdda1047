"""Sobol indices against exact ones. tests/python/test_coverage.py checks their error bars."""

import csv
import json

import manypaths
import numpy as np
import pytest
import truths
from support import BACKEND, assert_same_bits, assert_within_errors, codes, command, source_of

ANGLES = dict.fromkeys(["x1", "x2", "x3"], f"uniform({-np.pi},{np.pi})")


def run(model, **options):
    options = {"backend": BACKEND, "quiet": True, "sobol_indices": True} | options
    return manypaths.load(source_of(model)).run(**options)


def check(result, kind, place, truth, most_error):
    error = result[f"{kind}_std_error"][place]
    assert_within_errors(result[f"{kind}_mean"][place], truth, error, 1e-12)
    assert (error <= most_error).all()


@pytest.mark.parametrize("generator, most_error", [("philox", 0.006), ("sobol", 0.003)])
def test_ishigami(generator, most_error):
    result = run("ishigami", draw=ANGLES | {"unused": "gamma(1,1)"}, generator=generator)
    for order, truth in (("first", truths.ISHIGAMI_FIRST), ("total", truths.ISHIGAMI_TOTAL)):
        check(result, f"final_sobol_{order}", (0, 0), [*truth, 0], most_error)
        plain, shifted, constant, rounding = result[f"final_sobol_{order}_mean"][0, :4]
        np.testing.assert_allclose(shifted, plain, atol=1e-8)
        assert plain[3] == 0
        assert np.isnan([constant, rounding]).all()
    undefined = next(entry for entry in result.diagnostics if entry.code == "indices_undefined")
    assert list(undefined.subjects) == ["constant", "rounding"]
    assert "final_noise_share_mean" not in result


@pytest.mark.parametrize(
    "design",
    [{}, {"replicates": 4, "antithetic": True}, {"generator": "sobol"}, {"generator": "fast"}],
)
def test_the_noise_has_its_share_at_each_time(design):
    draw = {"drift": "normal(5,2)", "spread": "uniform(0,3)"}
    result = run("kicked", draw=draw, steps=4, observe_every=1, **design)
    time = result["time"][1:]
    first, total, noise = truths.drifting_indices(time)
    for output in (0, 2):
        later = (0, output, slice(1, None))
        check(result, "time_sobol_first", later, first, 0.02)
        check(result, "time_sobol_total", later, total, 0.02)
        check(result, "time_noise_share", later, noise, 0.02)
    assert np.isnan(result["time_sobol_first_mean"][0, :, 0]).all()
    assert_same_bits(result["final_sobol_total_mean"], result["time_sobol_total_mean"][:, :, -1])


def test_a_rate_has_no_total_in_a_count_that_it_cannot_reach():
    # Around a mean of 10, the first count takes now one random number and now several.
    result = run("two_counts", draw={"a": "uniform(5,15)", "b": "uniform(19,21)"}, steps=10)
    of_a, of_b = 100 * 10**2 / 12, 100 * 2**2 / 12
    truth = [[of_a / (of_a + 100), 0], [0, of_b / (of_b + 200)], [0, 0]]
    check(result, "final_sobol_total", 0, truth, 0.02)
    assert "total, of the mean" in str(result)


def test_each_element_of_an_output_has_its_own():
    draw = {"gain[0]": "normal(0,1)", "gain[1]": "normal(0,1)"}
    table = run("kicked", draw=draw, steps=1, parameters={"drift": 1e3}).sobol_indices()
    assert table["total"]["copy[0]", "gain[1]"] == table["total"]["x", "gain[0]"] == 0
    assert table["first"]["copy[1]", "gain[1]"] == pytest.approx(1, abs=1e-3)
    assert table["total"]["x", "(noise)"] == 1


def test_they_change_no_path():
    options = {"draw": {"drift": "normal(0,1)"}, "steps": 8, "paths": 2048, "generator": "sobol"}
    with_indices, without = (run("kicked", sobol_indices=on, **options) for on in (True, False))
    for name in ("final", "draws", "final_mean", "final_std_error"):
        assert_same_bits(with_indices[name], without[name], name)


def test_a_failed_path_in_either_sample_withholds_them():
    options = {"draw": {"drift": "uniform(0,1)"}, "sweep": {"bad_drift": [0.99, 2]}, "steps": 1}
    results = [run("kicked", paths=64, seed=seed, **options) for seed in range(12)]
    withheld = [result for result in results if "indices_withheld" in codes(result)]
    assert {bool(result["failed"][0]) for result in withheld} == {False, True}
    for result in results:
        assert result in withheld or result["failed"][0] == 0
        assert np.isnan(result["final_sobol_total_mean"][0]).all() == (result in withheld)
        assert np.isfinite(result["final_sobol_total_mean"][1]).all()


def test_every_report_has_them():
    words = ["--draw", "drift=normal(0,1)", "--draw", "gain[0]=uniform(0,1)", "--sobol-indices"]
    words += ["--steps", 2, "--observe-every", 1, "--paths", 4096, "--backend", BACKEND]
    printed = command("run", source_of("kicked"), *words, "-o", "r.h5")
    assert "(noise)" in printed
    assert printed.partition("Sobol indices")[2] in command("show", "r.h5")
    result = manypaths.open("r.h5", quiet=True)
    mean, error = (result[f"final_sobol_total_{end}"][0, 1, 1] for end in ("mean", "std_error"))
    output = json.loads(command("show", "r.h5", "--json"))["scenarios"][0]["outputs"]["copy[0]"]
    entry = output["sobol_indices"]["gain[0]"]["total"]
    assert (entry["mean"], entry["std_error"]) == (mean, error)
    assert output["noise_share"]["mean"] == result["final_noise_share_mean"][0, 1]

    def exported(part):
        return list(csv.DictReader(command("export", "r.h5", "--what", part).splitlines()))

    line = exported("sobol-indices")[4]
    assert (line["output"], line["input"], float(line["total"])) == ("copy[0]", "gain[0]", mean)
    assert float(exported("summary")[1]["sobol_total_gain[0]_std_error"]) == error
    assert float(exported("time")[5]["sobol_total_gain[0]"]) == mean
    pytest.importorskip("matplotlib")
    bars = result.plot(outputs="copy[0]").axes[0].patches
    assert mean in [bar.get_width() for bar in bars]
    curves = result.plot("sobol-time", "copy[0]").axes[0].lines
    assert mean in [curve.get_ydata()[-1] for curve in curves]
