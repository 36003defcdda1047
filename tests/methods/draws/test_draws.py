"""Parameters that each path draws from a law."""

import csv
import json
from pathlib import Path

import manypaths
import numpy as np
import pytest
from scipy import stats
from support import (
    BACKEND,
    ROOT,
    assert_same_bits,
    assert_same_results,
    assert_within_errors,
    codes,
    command,
    examples,
    interrupt,
    run_on_ranks,
    run_shell,
    source_of,
)

LAWS = {
    "uniform(-1,3)": stats.uniform(-1, 4),
    "normal(2,0.5)": stats.norm(2, 0.5),
    "lognormal(3,0.7)": stats.lognorm(0.7, scale=3),
    "loguniform(1e-3,10)": stats.loguniform(1e-3, 10),
    "gamma(2.5,4)": stats.gamma(2.5, scale=4),
    "gamma(0.05,1)": stats.gamma(0.05),
    "gamma(1e4,1e-4)": stats.gamma(1e4, scale=1e-4),
    "beta(2,5)": stats.beta(2, 5),
    "beta(0.5,0.5)": stats.beta(0.5, 0.5),
    "beta(300,0.3)": stats.beta(300, 0.3),
}
KICKED = {"drift": "normal(1,0.5)", "spread": "gamma(4,0.25)", "gain[1]": "beta(2,3)"}
KICKED |= {"size": "loguniform(0.1,2)", "wall": "uniform(1,3)"}
KICKS = {"steps": 70, "events": {"kick": [0.13, 0.5]}}
KICKED_WORDS = [source_of("kicked"), "--steps", 70, "--event", "kick=0.13,0.5"]
KICKED_WORDS += [word for pair in KICKED.items() for word in ("--draw", "=".join(pair))]


def run(model, **options):
    name = source_of(model) if model in ("ishigami", "kicked") else model
    return manypaths.load(name).run(**{"backend": BACKEND, "quiet": True} | options)


def rows_of(result, scenario=0):
    return dict(zip(result["drawn_parameter"], result["draws"][scenario], strict=True))


@pytest.mark.parametrize("law", LAWS)
def test_a_draw_is_the_quantile_of_its_uniform(law):
    uniforms = run("ishigami", draw={"x1": "uniform(0,1)"}, paths=4096).draws("x1")[0]
    assert stats.kstest(uniforms, "uniform").pvalue > 1e-3
    found = run("ishigami", draw={"x1": law}, paths=4096).draws("x1")[0]
    np.testing.assert_allclose(
        found, LAWS[law].ppf(uniforms), rtol=1e-9, atol=1e-14 * (found < 0).any()
    )


def test_the_parameters_and_the_noise_are_independent():
    result = run("kicked", draw={"size": "normal(0,1)", "gain": "normal(0,1)"}, steps=1)
    correlations = np.corrcoef([*result["draws"][0], result["final"][0, 0]])
    assert_within_errors(correlations, np.eye(3), 1 / 256, 1e-12)


@pytest.mark.parametrize("options", [{}, {"replicates": 5}, {"precision": "single"}])
def test_the_paths_are_those_that_each_draw_gives_alone(options):
    options = KICKS | options
    drawn = run("kicked", draw=KICKED, paths=1500, **options)
    assert 0 < drawn["stopped"] < 1500
    rows = {name: row[:: options.get("replicates", 1)] for name, row in rows_of(drawn).items()}
    given = run("kicked", path_params=rows, **options)
    for name in ("final", "stop_step", "final_mean", "final_std_error"):
        assert_same_bits(drawn[name], given[name], name)
    first = run("kicked", parameters={k: row[0] for k, row in rows.items()}, paths=1, **KICKS)
    if "precision" not in options:
        assert_same_bits(drawn["final"][..., 0], first["final"][..., 0])


def test_a_model_prepares_each_draw_for_each_step_size_and_scenario():
    options = {"times": [0.1, 0.25, 1], "sweep": {"strike": [90, 110]}, "check_step": True}
    draw = {"rho": "uniform(-0.9,0)", "xi": "lognormal(0.4,0.2)"}
    drawn = run(ROOT / "plugins/heston.cpp", draw=draw, paths=1100, **options)
    given = run("heston", path_params=rows_of(drawn), **options)
    for name in ("final", "difference_mean", "step_difference_mean"):
        assert_same_bits(drawn[name], given[name], name)


def test_independent_scenarios_have_draws_of_their_own():
    options = {"draw": {"x1": "uniform(0,1)"}, "sweep": {"x2": [0, 1]}, "paths": 2000}
    shared, apart = (run("ishigami", independent=own, **options) for own in (False, True))
    assert_same_bits(*shared.draws("x1"))
    assert_same_bits(apart.draws("x1")[0], shared.draws("x1")[0])
    assert_within_errors(np.corrcoef(apart.draws("x1"))[0, 1], 0, 2000**-0.5)
    np.testing.assert_allclose(
        apart["final"][1, 0], np.sin(apart.draws("x1")[1]) + 7 * np.sin(1) ** 2
    )


def test_antithetic_pairs_mirror_their_draws():
    found = run("ishigami", draw={"x1": "normal(0,1)"}, antithetic=True, paths=64).draws("x1")[0]
    assert_same_bits(found[::2], -found[1::2])


@pytest.mark.parametrize("replicates", [1, 4])
def test_each_of_sobols_replicates_fills_the_square_evenly(replicates):
    draw = {"drift": "uniform(0,1)", "size": "uniform(0,1)"}
    options = {"generator": "sobol", "steps": 4, "replicates": replicates}
    result = run("kicked", draw=draw, paths=32 * 256 * replicates, **options)
    points = result["draws"][0].reshape(2, 256, replicates, 32)
    assert (points == points[:, :, :1]).all()
    cells = (points[0, :, 0] * 16).astype(int) * 16 + (points[1, :, 0] * 16).astype(int)
    assert (np.arange(256) == np.sort(cells, axis=0).T).all()
    assert_within_errors(result.mean("x"), 0.5, result.std_error("x"))
    assert result["final_sampling_gain"][0, 0] > 30 or replicates > 1


def test_the_fan_includes_the_spread_of_the_draws():
    options = {"steps": 4, "observe_every": 1, "quantiles": [0.05, 0.95], "outputs": "x"}
    result = run("kicked", draw={"drift": "normal(10,20)"}, **options)
    time = result["time"][1:, None]
    truth = stats.norm(10 * time, np.sqrt(400 * time**2 + time)).ppf([0.05, 0.95])
    found, error = (result[f"time_quantile{end}"][0, 0, 1:] for end in ("", "_std_error"))
    assert_within_errors(found, truth, error)
    assert (error < 0.02 * abs(truth)).all()


@pytest.mark.parametrize("design", ["--replicates 3", "--generator sobol --replicates 2"])
def test_batches_shards_ranks_and_extensions_change_no_bit(design):
    words = [*KICKED_WORDS, *design.split(), "--sobol-indices", "--sweep", "bad_drift=9,10"]
    words += ["--observe-every", 36]
    own = ["--backend", BACKEND]
    model = ["--model", source_of("kicked")]
    command("run", *words, *own, "--paths", 4608, "-o", "whole.h5")
    scalar = ["--backend", "cpu", "--simd", "scalar"] if BACKEND != "cpu" else own
    command(
        "run", *words, *scalar, "--paths", 4608, "--batch", 1024, "--threads", 3, "-o", "small.h5"
    )
    for shard in (0, 1):
        command("run", *words, *own, "--paths", 4608, "--shard", f"{shard}/2", "-o", f"{shard}.h5")
    command("merge", "0.h5", "1.h5", "-o", "merged.h5")
    command("run", *words, *own, "--paths", 1920, "-o", "extended.h5")
    command("resume", "extended.h5", "--paths", 4608, *model, *own)
    whole = manypaths.open("whole.h5", quiet=True)
    for name in ("small", "merged", "extended"):
        assert_same_results(manypaths.open(f"{name}.h5", quiet=True), whole)
    command("verify", "whole.h5", "--all", *model, *own)
    command("verify", "whole.h5", "--sample", 300, *model, *own)
    run_on_ranks("run", *words, *own, "--paths", 4608, "--batch", 1024, "-o", "ranks.h5")
    assert_same_results(manypaths.open("ranks.h5", quiet=True), whole)


def test_an_interrupted_run_resumes_to_the_same_bits():
    words = [*KICKED_WORDS[:1], "--steps", 20000, "--draw", "drift=normal(0,1)", "--paths", 2048]
    words += ["--sobol-indices"]
    interrupt(*words)
    command("resume", "cut.h5", "--model", source_of("kicked"), "--backend", BACKEND)
    command("run", *words, "--backend", BACKEND, "-o", "whole.h5")
    assert_same_results(*(manypaths.open(name, quiet=True) for name in ("cut.h5", "whole.h5")))


def test_the_draws_are_exported_traced_and_checked():
    h5py = pytest.importorskip("h5py")
    command(
        "run", *KICKED_WORDS, "--paths", 60, "--replicates", 3, "--backend", BACKEND, "-o", "r.h5"
    )
    result = manypaths.open("r.h5", quiet=True)
    lines = list(csv.DictReader(command("export", "r.h5", "--what", "paths").splitlines()))
    assert_same_bits([float(line["gain[1]"]) for line in lines], result.draws("gain[1]")[0])
    traced = command("trace", *KICKED_WORDS, "--replicates", 3, "--path", 41).splitlines()
    assert float(traced[-1].split(",")[-1]) == result["final"][0, 0, 41]
    assert json.loads(command("show", "r.h5", "--json"))["draws"] == KICKED
    assert "'wall=uniform(1,3)'" in command("show", "r.h5", "--command")
    with h5py.File("r.h5", "a") as file:
        file["draws"][0, 1, 7] = 1
    command("export", "r.h5", "--what", "paths", statuses=(2,))


def test_a_search_for_a_tolerance_draws_as_it_goes():
    result = run(
        "kicked", draw={"drift": "normal(2,3)"}, steps=1, replicates=3, tolerance={"x": 0.03}
    )
    assert result.std_error("x") <= 0.03
    assert result.attrs["paths"] > 3 * 9 / 0.03**2
    assert_within_errors(result.mean("x"), 2, result.std_error("x"))


def test_a_draw_outside_its_range_gives_no_number():
    """The law leaves the range once in 137,000 draws, which a few seeds in a hundred meet."""
    refused = 0
    for seed in range(100):
        try:
            result = run("ishigami", draw={"unused": "normal(4.335,1)"}, paths=12000, seed=seed)
            assert result["draws"].min() > 0
        except manypaths.InputError as error:
            assert "drew unused = -" in str(error)
            refused += 1
    assert 2 <= refused <= 20


@pytest.mark.parametrize(
    "model, draw, options, message",
    [
        ("gbm", "volatility=normal(0.2,0.1)", {}, "one in 100 draws .* is -0.03"),
        ("gbm", "volatility=uniform(-1,1e-9)", {}, "must be 0 or more|at least 0"),
        ("gbm", "spot=lognormal(1,400)", {}, "is inf or more"),
        ("gbm", "volatilty=uniform(0,1)", {}, "did you mean 'volatility'"),
        ("gbm", "rate=uniform(1,0)", {}, "a must be below b"),
        ("gbm", "rate=lognormal(-1,1)", {}, "not its logarithm"),
        ("gbm", "rate=cauchy(0,1)", {}, "is not a law; there are uniform"),
        ("gbm", "rate=normal(0,1", {}, r"must have the form normal\(mean,sd\)"),
        ("gbm", "rate=normal(0,nan)", {}, "second number"),
        ("gbm", "average_includes_spot=uniform(0,1)", {}, "no law gives whole numbers"),
        ("gbm", ["rate=normal(0,1)"] * 2, {}, "twice"),
        ("gbm", "rate=normal(0,1)", {"sweep": {"rate": [0, 1]}}, "both drawn and varied"),
        ("gbm", "rate=normal(0,1)", {"replicates": 3, "paths": 100}, "nearest are 99 and 102"),
        ("gbm", "rate=normal(0,1)", {"path_params": {"spot": [1, 2]}}, "both give each path"),
        ("gbm", "rate=normal(0,1)", {"save_state": True}, "lack their draws"),
        ("gbm", "rate=normal(0,1)", {"sensitivity": "spot"}, "jumps"),
        ("gbm", "rate=normal(0,1)", {"total_error": {"call": 1}}, "levels cannot draw"),
        ("gbm", None, {"sobol_indices": True}, "which is missing"),
        ("american", "rate=normal(0,1)", {}, "exercise rule of its own"),
        (
            "basket",
            "correlation=uniform(-0.9,0.9)",
            {"parameters": {"spots": [1] * 4}},
            "drew corr",
        ),
        ("ishigami", "x1=normal(0,1)", {"replicates": 2}, "repeat the same path"),
    ],
)
def test_what_cannot_give_a_right_number_is_refused(model, draw, options, message):
    with pytest.raises(manypaths.InputError, match=message):
        run(model, draw=draw, **options)


def test_a_value_that_is_set_and_drawn_is_warned_of():
    result = run("ishigami", draw={"x1": "uniform(2,4)"}, parameters={"x1": 7.0}, paths=32)
    assert "overridden_setting" in codes(result)
    assert result["parameters/x1"] == 3


def test_the_manual():
    pytest.importorskip("matplotlib")
    page = "parameter-uncertainty.md"
    assert "Sobol indices" in run_shell("".join(examples(page, "sh")))
    assert Path("fan.png").exists() and Path("indices.png").exists()
    names = {}
    exec(examples(page, "python")[0], names)
    assert names["table"]["first"].idxmax() == ("call", "spot")
