"""The CPU's vector loop gives the bits of its scalar one, whatever a step does."""

import logging
import subprocess
import threading

import manypaths
import numpy as np
import pytest
from support import (
    BACKEND,
    PROGRAM,
    ROOT,
    assert_keeps_vectors,
    assert_same_results,
    load_test_model,
    plugin_of,
    source_of,
)

BINS = {"visits": "-3:9:12", "counts.x": "0:5:3", "counts.y": "0:2:2"}
SOURCE = """#include <manypaths/model.hpp>
template <class Real> struct M {
  MP_PARAMETERS();
  MP_TABLES((level, "x", 2, "a field", mp::Interpolation::nearest));
  MP_STATE(x);
  static constexpr mp::Noise noise{.on_demand = true};
  MP_FN static Real by_value(auto in, Real x) { return in.table(level, x); }
  MP_FN static State init(const Parameters&, auto&) { return {}; }
  MP_FN static void step(State& s, const Parameters&, auto& in) { STEP }
};
MP_EXPORT(M, "m");
"""


def tables(nodes, dtype, order, missing):
    rng = np.random.default_rng(1)
    y, x = nodes(7), nodes(9)
    flow = np.asarray(rng.random((3, 7, 9)), dtype, order)
    if missing:
        flow[:, 0, 3] = flow[1, 4, :] = np.nan
    return {
        "flow": ([0, 0.4, 1], y, x, flow),
        "kind": (y, x, 1 + rng.random((7, 9))),
        "ring": (x, rng.random(9)),
    }


def exact(count):
    return np.linspace(0, 2, count, endpoint=False)


def rounded(count):
    return exact(count) + 1e-3 * np.sin(np.arange(count))


def uneven(count):
    return exact(count) ** 2 / 2


@pytest.mark.parametrize(
    "options",
    [
        {"tables": tables(exact, "f4", "C", False)},
        {"tables": tables(rounded, "f8", "F", True), "generator": "fast"},
        {"tables": tables(uneven, "f4", "F", True), "antithetic": True},
        {"set": {"size": 3000, "hazard": 0.3}, "generator": "fast", "antithetic": True},
        {"set": {"size": 1, "hazard": 0}},
        {"tables": tables(uneven, "f8", "C", False), "times": [0.1, 0.15, 0.4, 0.45, 1]},
        {"set": {"flaw": 0.002}, "generator": "fast"},
    ],
)
@pytest.mark.filterwarnings("ignore")
def test_every_width_gives_the_scalar_results(options):
    options = {**options, "paths": 3000, "bins": BINS}
    options.setdefault("steps", None if "times" in options else 70)
    options["parameters"] = options.pop("set", {})
    model = load_test_model("lanes")
    scalar = model.run(**options, backend="cpu", simd="scalar")
    assert_same_results(model.run(**options), scalar)
    if BACKEND == "cpu" and "scalar" not in model.run(paths=1, steps=1).attrs["device"]:
        assert_same_results(model.run(**options, simd="avx2"), scalar)


@pytest.mark.parametrize(
    "options",
    [
        {"parameters": {"low": -8, "high": 1}, "antithetic": True},
        {"parameters": {"low": 0, "high": 16}, "generator": "fast", "antithetic": True},
        {"fast": True},
    ],
)
def test_samplers_give_the_scalar_results_over_their_ranges(options):
    model = manypaths.load(source_of("sampler_ranges"))
    options = {**options, "paths": 8192, "steps": 200}
    assert_same_results(model.run(**options), model.run(**options, backend="cpu", simd="scalar"))


def test_a_step_with_a_sampler_and_a_shared_divisor_keeps_its_vectors_when_fused():
    assert_keeps_vectors(ROOT / "tests/benchmarks/users/rainfall.cpp", "--fast", "--steps", "100")


def test_a_long_step_with_scores_keeps_its_vectors():
    assert_keeps_vectors(plugin_of("lanes"), "--steps", "20", "--bins", "visits=-3:9:12")


def written(step):
    with open("m.cpp", "w") as file:
        file.write(SOURCE.replace("STEP", step))
    return manypaths.load("m.cpp")


def advice(caplog):
    return [record.message for record in caplog.records if record.levelno >= logging.WARNING]


def test_a_loop_that_a_likely_value_would_never_end_runs_scalar_and_says_so_once(caplog):
    model = written(
        "do s.x = mp::gamma(in, 5); while (s.x > 3); while (mp::uniform(in) > 0.01) s.x += 1;"
    )
    results = [model.run(paths=2000, steps=3) for _ in range(2)]
    assert abs(results[0].mean("x") - 99 - 2.3) < 4 * results[0].std_error("x")
    has_vectors = BACKEND == "cpu" and "scalar" not in results[0].attrs["device"]
    assert len(advice(caplog)) == has_vectors
    assert all("one path at a time" in line for line in advice(caplog))


def test_a_copy_of_the_context_reads_fields():
    model = written("s.x += by_value(in, s.x);")
    assert model.run(paths=200, steps=3, tables={"level": ([0, 9], [7, 1])}).mean("x") == 9


@pytest.mark.parametrize(
    "step",
    [
        "do s.x += 0.1; while (mp::uniform(in) > in.table(level, s.x) - 1);",
        "for (Real left = 1; left > 0; left -= in.table(level, 1) - 1) s.x += 1;",
        "const Real rate = in.table(level, 1) - 1; for (s.x = 0; s.x < 2;) s.x += rate;",
        "for (double n = mp::pow(mp::uniform(in), -0.7); n > 1; --n) s.x += mp::exponential(in);",
    ],
)
def test_a_loop_ends_whatever_stands_in_for_a_field_or_a_draw(step):
    model = written(step)
    options = {"paths": 200, "steps": 3, "tables": {"level": ([0, 1], [1, 1.5])}, "quiet": True}
    assert_same_results(model.run(**options), model.run(**options, backend="cpu", simd="scalar"))


@pytest.mark.filterwarnings("ignore")
def test_float32_gives_the_scalar_results():
    model = manypaths.load(source_of("lanes"))
    options = {"paths": 2000, "steps": 40, "bins": BINS, "precision": "single"}
    options["tables"] = tables(rounded, "f4", "C", True)
    assert_same_results(model.run(**options), model.run(**options, backend="cpu", simd="scalar"))


def test_a_long_run_is_told_of_fast():
    words = [PROGRAM, "run", "gbm", "--paths", "1e12", "--backend", BACKEND]
    with subprocess.Popen(words, stderr=subprocess.PIPE, text=True) as process:
        watchdog = threading.Timer(120, process.kill)
        watchdog.start()
        is_told = any("--fast would shorten" in line for line in process.stderr)
        watchdog.cancel()
        process.kill()
    assert is_told
