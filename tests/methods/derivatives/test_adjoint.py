"""The adjoint pass, against closed forms, pathwise derivatives and moved tables.

Each choice of outputs and sensitivities is compiled, so the tests share a few.
"""

import csv
import io
import json
import math
import signal

import manypaths
import numpy as np
import pytest
from support import (
    BACKEND,
    PROGRAM,
    assert_same_bits,
    assert_same_results,
    assert_within_errors,
    command,
    interrupt,
    run_on_ranks,
    source_of,
)

TIMES, PRICES = np.linspace(0, 1, 36), 50 + 3.7 * np.arange(30)
VEGAS = [
    "local_vol",
    "--table",
    "volatility=surface.csv",
    "--set",
    "strike=110",
    "--sensitivity",
    "volatility",
]

random = np.random.default_rng(1)
TABLES = {
    "pull": ([[0, 0.4, 1], [1, 0.3, 0, -1]], 0.5 + random.random((3, 4))),
    "curves[0]": ([[-1, 0.1, 2]], random.random(3)),
    "curves[1]": ([[0, 0.5]], random.random(2)),
    "ring": ([[0, 1], [0, 1], [0, 0.3, 0.7, 1.2, 1.5]], random.random((2, 2, 5))),
}
PARAMETERS = ["start", "noise_size", "kick", "limit"]


@pytest.fixture(autouse=True)
def surface(scratch_folder):
    rows = [["time", *PRICES], *([time] + [0.2] * len(PRICES) for time in TIMES)]
    with open("surface.csv", "w", newline="") as file:
        csv.writer(file).writerows(rows)


def result_of(*words, file="result.h5"):
    command("run", *words, "-o", file, "--force")
    return manypaths.open(file, quiet=True)


def normal_cdf(x):
    return (1 + math.erf(x / math.sqrt(2))) / 2


def hats(nodes, points):
    """Each node's weight in a look-up at each point."""
    return np.array([np.interp(points, nodes, row) for row in np.eye(len(nodes))])


def exact_vegas(steps):
    """Each step has an equal share of the vega, spread over a Brownian bridge to the strike."""
    d1 = (math.log(100 / 110) + 0.07) / 0.2
    vega = 100 * math.exp(-d1 * d1 / 2) / math.sqrt(2 * math.pi)
    z = np.linspace(-7, 7, 4001)
    weights = np.exp(-z * z / 2) / np.exp(-z * z / 2).sum()
    times = np.arange(steps) / steps
    prices = (100 * 1.1**t * np.exp(0.2 * math.sqrt(t * (1 - t)) * z) for t in times)
    return vega / steps * hats(TIMES, times) @ [hats(PRICES, at) @ weights for at in prices]


def test_the_vegas_of_a_surface_are_exact():
    result = result_of(*VEGAS, "--steps", 156, "--paths", 2**17, "--no-paths")
    truth = exact_vegas(156)
    assert truth[1, 14] == pytest.approx(0.418130616, rel=1e-4)
    mean, error, hits = (
        result[f"sensitivity_volatility_{part}"][0, 1] for part in ("mean", "std_error", "hits")
    )
    sure = (hits == 32) & (truth > 1e-3)
    deviations = (mean - truth)[sure] / error[sure]
    assert sure.sum() > 500
    assert abs(deviations).max() < 5.5  # Student's t, with 31 degrees of freedom
    assert 0.8 < deviations.std() < 1.25
    assert (hits[np.isnan(error)] < 16).all()
    assert_within_errors(mean[~sure], truth[~sure], np.nan_to_num(error[~sure]), bias=0.003)
    call = result.to_dict()["scenarios"][0]["outputs"]["call"]["sensitivities"]["volatility"]
    assert_within_errors(call["total"], 39.576048, call["total_std_error"])
    assert (call["method"], call["mean"]) == ("adjoint", mean.tolist())
    assert result.warnings == []


def test_the_greeks_of_three_processes_are_exact():
    names = ["spot", "rate", "v0", "kappa", "theta", "xi", "rho", "speed", "target", "sigma", "x0"]
    result = manypaths.load(source_of("greeks")).run(
        parameters={"kappa": 5, "xi": 0.25, "rho": -0.5},
        outputs=["heston_call", "x_squared"],
        sensitivity=names,
        adjoint=True,
        steps=100,
        paths=2**16,
        quiet=True,
    )
    assert result.attrs["sensitivity_method"] == "adjoint"
    mean, error = result["sensitivity_mean"][0], result["sensitivity_std_error"][0]
    heston = [0.6557455, 55.1148822, 18.3919591, 0.0055159, 74.3412298, -0.1465552, -0.0780553]
    assert_within_errors(mean[0, :7], heston, error[0, :7], bias=0.005 * np.abs(heston))
    chain = [0.2063271628, 1.5046976696, 0.2480838519, 0.2300632186]
    assert_within_errors(mean[1, 7:], chain, error[1, 7:])
    assert not mean[0, 7:].any()
    assert not mean[1, :7].any()


def test_ninety_derivatives_go_through_prepare():
    spots, volatilities = np.arange(90, 114, 2), 0.15 + 0.02 * np.arange(12)
    result = manypaths.load(source_of("geometric_basket")).run(
        parameters={"spots": spots, "volatilities": volatilities},
        sensitivity=["spots", "volatilities", "correlation"],
        adjoint=True,
        steps=2,
        paths=2**20,
        no_paths=True,
    )
    correlation = 0.3 + 0.7 * np.eye(12)
    sd = math.sqrt(volatilities @ correlation @ volatilities) / 12
    forward = math.exp(np.log(spots).mean() - (volatilities**2).mean() / 2 + sd * sd / 2)
    d1 = (math.log(forward / 100) + 0.05) / sd + sd / 2
    by_log = forward * normal_cdf(d1)
    by_variance = by_log / 2 + forward * math.exp(-d1 * d1 / 2) / math.sqrt(8 * math.pi) / sd
    truth = [
        *by_log / 12 / spots,
        *by_variance * correlation @ volatilities / 72 - by_log * volatilities / 12,
        *by_variance * np.outer(volatilities, volatilities)[np.triu_indices(12, 1)] / 72,
    ]
    assert [truth[k] for k in (0, 12, 24)] == pytest.approx([0.0560571, 1.4171822, 0.05325245])
    assert result.attrs["sensitivity_method"] == "adjoint"
    assert_within_errors(result["sensitivity_mean"][0, 0], truth, result["sensitivity_std_error"])


def tabled(tables=TABLES, **options):
    """Its five outputs make two groups of three, the second with an empty place."""
    outputs = ["smooth", "capped", "product", "state.x", "state.y"]
    options = {"paths": 1100, "steps": 70, "outputs": outputs, **options}
    return manypaths.load(source_of("tabled")).run(
        tables={name: (*axes, values) for name, (axes, values) in tables.items()},
        events={"payday": [0.33, 1]},
        quiet=True,
        **options,
    )


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"steps": 5000, "paths": 40},
        {"antithetic": True, "scenarios": {"start": [0.1, 0.4], "kick": [0, 1]}},
        {"generator": "sobol", "steps": 700, "paths": 64},
        {"parameters": {"limit": 0.6}, "independent": True, "scenarios": {"kick": [0, 1]}},
        {"parameters": {"limit": 0.4}, "steps": 400},
    ],
)
def test_it_agrees_with_pathwise_derivatives_and_with_moved_tables(options):
    result = tabled(sensitivity=[*PARAMETERS, "pull", "curves", "ring"], **options)
    assert result.attrs["sensitivity_method"] == "adjoint"  # since the tables have over 32 nodes
    pathwise = tabled(sensitivity=PARAMETERS, **options)
    assert result["failed"].all() == ("parameters" in options)
    assert result["final_mean"] == pytest.approx(pathwise["final_mean"], rel=1e-9, abs=1e-12)
    # Which paths fail moves with the parameters, and no pathwise derivative sees that.
    assert np.isnan(result["sensitivity_mean"]).any() == ("parameters" in options)
    if "parameters" in options:
        return
    assert pathwise.attrs["sensitivity_method"] == "pathwise"
    for name in ("sensitivity_mean", "sensitivity_std_error", "sensitivity_count"):
        assert result[name] == pytest.approx(pathwise[name], rel=1e-9, abs=1e-12)
    for name, (axes, values) in TABLES.items():
        move = 1e-8 * np.random.default_rng(2).normal(size=values.shape)
        up, down = (
            tabled(TABLES | {name: (axes, values + sign * move)}, **options)["final_mean"]
            for sign in (1, -1)
        )
        rising = move[np.ix_(*map(np.argsort, axes))]
        found = np.tensordot(result[f"sensitivity_{name}_mean"], rising, values.ndim)
        assert found == pytest.approx((up - down) / 2, rel=1e-4, abs=1e-13), name


def test_the_bits_depend_on_no_processor_batch_shard_or_extension():
    words = [*VEGAS, "--steps", 300, "--sweep", "spot=90,100"]
    whole = result_of(*words, "--paths", 5000)
    plain = "--backend", "cpu", "--simd", "scalar", "--threads", 1, "--batch", 1
    assert_same_results(result_of(*words, "--paths", 5000, *plain, file="plain.h5"), whole)
    for shard in range(2):
        result_of(*words, "--paths", 5000, "--shard", f"{shard}/2", file=f"part{shard}.h5")
    command("merge", "part1.h5", "part0.h5", "-o", "merged.h5")
    assert_same_results(manypaths.open("merged.h5", quiet=True), whole)
    result_of(*words, "--paths", 1500, file="short.h5")
    command("resume", "short.h5", "--paths", 5000)
    assert_same_results(manypaths.open("short.h5", quiet=True), whole)
    for how in (["--all"], ["--sample", 64]):
        assert "is verified" in command("verify", "result.h5", *how)
    run_on_ranks("run", *words, "--paths", 5000, "--batch", 1, "-o", "ranks.h5")
    assert_same_results(manypaths.open("ranks.h5", quiet=True), whole)


needs_gpu = pytest.mark.skipif(BACKEND == "cpu", reason="it compares a GPU with the CPU")


@needs_gpu
@pytest.mark.parametrize("nodes, antithetic", [(1, False), (33, True), (80, False), (120, False)])
def test_the_bits_depend_on_no_share_of_the_sums_that_fits_on_the_chip(nodes, antithetic):
    """On a card with 227 kB a block, these keep 32, 4, 1 and none of the groups' sums there."""
    values = 0.1 + 0.1 * np.random.default_rng(3).random((nodes, nodes))
    surface = np.linspace(0.1, 0.9, nodes), np.geomspace(70, 140, nodes), values
    options = {"tables": {"volatility": surface}, "sensitivity": "volatility", "quiet": True}
    options |= {"paths": 70_002, "steps": 80, "antithetic": antithetic}
    model = manypaths.load("local_vol")
    assert_same_results(model.run(**options), model.run(backend="cpu", **options))


@needs_gpu
@pytest.mark.parametrize("wanted", [["pull", "curves", "ring"], ["curves[1]"]])
def test_groups_of_outputs_give_the_bits_of_the_cpu(wanted):
    options = {
        "sensitivity": [*PARAMETERS, *wanted],
        "adjoint": True,
        "scenarios": {"limit": [0.4, 9]},
        "steps": 300,
    }
    assert_same_results(tabled(**options), tabled(backend="cpu", **options))


def test_a_killed_run_resumes_to_the_same_bits():
    words = [*VEGAS, "--steps", 200, "--no-paths", "--paths", 2**16, "--batch", 2048]
    whole = result_of(*words)
    interrupt(*words, how=signal.SIGKILL)
    assert json.loads(command("resume", "cut.h5", "--json"))["resumed_path_steps"] > 0
    assert_same_results(manypaths.open("cut.h5", quiet=True), whole)


def test_a_batch_that_is_resumed_half_way_gives_the_same_bits():
    """Its pass has to find the states that an unbroken batch keeps on its way."""
    words = [*VEGAS, "--steps", 8000, "--paths", 4096, "--batch", 4096]
    whole = result_of(*words)
    interrupt(*words, "--simd", "scalar")
    resumed = json.loads(command("resume", "cut.h5", "--json"))["resumed_path_steps"]
    assert 256 * 4096 <= resumed < 8000 * 4096
    assert_same_results(manypaths.open("cut.h5", quiet=True), whole)


def test_the_pass_never_steps_a_path_that_has_failed():
    """Its stored state is all NaN, and this model would take an index from that."""
    source = """#include <manypaths/model.hpp>
        template <class Real>
        struct Seasons {
          MP_PARAMETERS((drift, 1, mp::any, "in the first of four seasons"));
          MP_STATE(x, season);
          static constexpr mp::Noise noise{.brownian = 1};
          MP_FN static State init(const Parameters&, auto&) { return {0, 0}; }
          MP_FN static void step(State& s, const Parameters& p, auto& in) {
            const double shares[] = {1, 0.5, 0.25, 0.25};
            s.x += p.drift * shares[static_cast<int>(s.season)] * in.dt() + in.dw(0);
            s.x += 0 * mp::sqrt(1 - s.x);
            s.season = s.season < 3 ? s.season + 1 : 0;
          }
        };
        MP_EXPORT(Seasons, "seasons");"""
    options = {"sensitivity": "drift", "adjoint": True, "steps": 600, "paths": 100, "quiet": True}
    result = manypaths.compile(source).run(**options)
    assert 0 < result["failed"][0] < 100
    assert result["sensitivity_mean"][0, 0] == pytest.approx(0.5)


def test_observations_change_no_derivative_by_a_node():
    words = [*VEGAS, "--steps", 600, "--paths", 1100]
    unobserved = result_of(*words)["sensitivity_volatility_mean"]
    for when in (["--observe-every", 100], ["--observe-every", 256], ["--observe-at", "0,0.5"]):
        observed = result_of(*words, *when, file="observed.h5")
        assert_same_bits(observed["sensitivity_volatility_mean"], unobserved)


def test_a_search_for_a_tolerance_ends_with_the_vegas():
    for more in ([], ["--no-paths"]):
        found = result_of(*VEGAS, "--steps", 8, "--tolerance", "call=0.1", *more, file="found.h5")
        fixed = result_of(*VEGAS, "--steps", 8, "--paths", found.attrs["paths"], *more)
        assert_same_results(found, fixed)


def test_the_nodes_are_exported_and_drawn():
    result = result_of(*VEGAS, "--steps", 36, "--paths", 2048)
    rows = list(csv.DictReader(io.StringIO(command("export", "result.h5", "--what", "nodes"))))
    assert [float(row["mean"]) for row in rows] == [*result["sensitivity_volatility_mean"].flat]
    assert (float(rows[31]["time"]), float(rows[31]["price"])) == (TIMES[1], PRICES[1])
    assert result.plot(outputs="call").axes[0].get_xlabel() == "price"
    command("plot", "result.h5")


def test_every_function_has_its_derivative_and_a_jump_by_a_table_is_withheld():
    model, options = (
        manypaths.load(source_of("smooth_math")),
        {"steps": 3, "paths": 100, "quiet": True},
    )
    result = model.run(sensitivity=["b", "curve"], adjoint=True, **options)
    by_a, by_b = model.run(sensitivity=["a", "b"], bump=1e-7, **options)["sensitivity_mean"][0, 0]
    assert result["sensitivity_mean"][0, 0] == pytest.approx(by_b, rel=1e-6)
    assert 0.7 * result["sensitivity_curve_mean"][0, 0] == pytest.approx(0.4 * by_a, rel=1e-6)
    jumps = [entry.subjects for entry in result.diagnostics if entry.code == "output_jumps"]
    assert jumps == [["staircase"]]


def test_a_built_plugin_gets_a_pass_from_the_source_that_it_carries():
    with open("own.cpp", "w") as file:
        file.write((PROGRAM.parents[1] / "share/manypaths/models/local_vol.cpp").read_text() + "\n")
    command("build", "own.cpp", "--derivatives", "--cpu-only")
    options = {"steps": 1, "paths": 100, "backend": "cpu", "adjoint": True, "quiet": True}
    own, shipped = (
        manypaths.load(name).run(sensitivity="volatility", **options)["sensitivity_volatility_mean"]
        for name in ("./own.so", "local_vol")
    )
    assert own.any()
    assert_same_bits(own, shipped)
