"""Each path gets what prepare_step gave for its own step, scenario and parameters."""

import os
import subprocess
from pathlib import Path

import manypaths
import numpy as np
import pytest
from scipy import stats
from support import (
    BACKEND,
    PROGRAM,
    assert_same_results,
    assert_within_errors,
    command,
    examples,
    load_test_model,
    plugin_of,
    source_of,
)

pytestmark = pytest.mark.filterwarnings("ignore")

LEVEL = {"level": ([0, 0.3, 1], [0.2, 1.0, -0.4])}
CALENDAR = {"events": {"kick": [0.21, 0.5]}, "max_dt": 0.05, "horizon": 1}
ROWS = {"speed": np.linspace(-2, 2, 50)}


def run(**options):
    return load_test_model("prepared").run(**{"paths": 200, "backend": BACKEND} | options)


@pytest.mark.parametrize(
    "options",
    [
        {"steps": 7},
        CALENDAR,
        CALENDAR | {"sweep": {"speed": [1, 2, 3]}, "independent": True, "observe_every": 3},
        CALENDAR | {"precision": "single", "generator": "fast"},
        {"steps": 5000, "observe_every": 700, "sweep": {"speed": [1, 2]}},  # in several windows
        {"steps": 90, "path_params": ROWS, "replicates": 4, "sweep": {"limit": [5, 6]}},
        {"steps": 30, "draw": {"speed": "normal(0,1)"}, "sweep": {"limit": [5, 6]}},
        {"steps": 30, "check_step": True, "sweep": {"speed": [1, 2]}, "params_memory": "constant"},
    ],
)
def test_a_step_gets_its_own_share(options):
    if BACKEND == "cpu":
        options = {key: value for key, value in options.items() if key != "params_memory"}
    result = run(tables=LEVEL, **options)
    assert not result["final"][:, 1].any()
    assert result["final"][:, 0].all()
    others = {key: value for key, value in options.items() if key != "params_memory"}
    assert_same_results(result, run(tables=LEVEL, **others, backend="cpu", simd="scalar"))


def test_a_population_a_trace_a_filter_and_splitting_get_it_too():
    model = load_test_model("prepared")
    paths = model.start(paths=40, dt=0.001, backend=BACKEND)
    for steps in (3, 5000):
        paths.advance(steps)
        assert not paths.observe("gap").any()
    last = (
        command("trace", plugin_of("prepared"), "--steps", 3000, "--path", 0)
        .splitlines()[-1]
        .split(",")
    )
    assert (last[0], float(last[-1])) == ("3000", 0)

    # With one step, x is normal with the mean 0.5 and the variance 1.
    fit = model.filter({"time": [1], "seen": [2]}, dt=1, backend=BACKEND)
    truth = stats.norm.logpdf(2, 0.5, np.sqrt(2))
    assert_within_errors(fit["log_likelihood_mean"], truth, fit["log_likelihood_std_error"])
    rare = model.split(level=3, steps=8, backend=BACKEND)
    plain = run(paths=200_000, steps=8, observe_every=1, keep_paths=200_000)
    hits = plain["trajectory"][0, 0].max(axis=0) >= 3
    error = np.hypot(rare["probability_std_error"], hits.std() / np.sqrt(hits.size))
    assert_within_errors(rare["probability_mean"], hits.mean(), error)


def test_memory_does_not_grow_with_the_steps():
    def peak(steps):
        words = [PROGRAM, "run", plugin_of("prepared"), "--paths", "1", "--steps", str(steps)]
        with subprocess.Popen([*words, "--backend", "cpu"], stdout=subprocess.DEVNULL) as process:
            _, status, usage = os.wait4(process.pid, 0)
        assert status == 0
        return usage.ru_maxrss

    assert peak(40_000) < peak(4000) + 100_000  # in kB; all steps at once would take 1.3 GB


def test_its_refusal_ends_the_run():
    with pytest.raises(manypaths.InputError, match="past its limit"):
        run(steps=10, parameters={"limit": 0.5})


def test_derivatives_go_through_it():
    model = manypaths.load(source_of("prepared"))
    result = model.run(
        paths=64, steps=10, tables=LEVEL, outputs="x", sensitivity="speed,level", backend=BACKEND
    )
    nodes, values = LEVEL["level"]
    weights = [np.interp(np.arange(1, 11) / 10, nodes, row).mean() for row in np.eye(3)]
    np.testing.assert_allclose(result["sensitivity_mean"].ravel(), np.dot(weights, values), 1e-12)
    np.testing.assert_allclose(result["sensitivity_level_mean"].ravel(), weights, 1e-6)


# g++ 12 would fuse the complex products of this loop if it vectorised it.
ROTATION = """#include <manypaths/model.hpp>
template <class Real> struct M {
  MP_PARAMETERS();
  MP_STATE(z[128]);
  static constexpr mp::Noise noise{.brownian = 1};
  struct Prepared { Real turn[128]; int count; };
  static Prepared prepare_step(const Parameters&, auto& at) {
    Prepared w{.count = 128};
    for (int i = 0; i < 128; ++i) w.turn[i] = mp::sin(i + at.time());
    return w;
  }
  MP_FN static State init(const Parameters&, auto&) { return {}; }
  MP_FN static void step(State& s, const Parameters&, auto& in) {
    const Prepared w = in.prepared();
    for (int i = 0; i < w.count; ++i) s.z[i] += in.dw(0);
    for (int i = 0; i < w.count / 2; ++i) {
      const Real a = s.z[2 * i], b = s.z[2 * i + 1], c = w.turn[2 * i], d = w.turn[2 * i + 1];
      s.z[2 * i] = a * c - b * d, s.z[2 * i + 1] = b * c + a * d;
    }
  }
};
MP_EXPORT(M, "m");
"""


@pytest.mark.parametrize(
    "source", [ROTATION, examples("shared-work.md", "cpp")[0]], ids=["rotation", "manual"]
)
def test_vectors_in_a_steps_own_loops_change_no_bit(source):
    Path("m.cpp").write_text(source)
    model, options = manypaths.load("m.cpp"), {"paths": 100, "steps": 20}
    assert_same_results(
        model.run(**options, backend=BACKEND), model.run(**options, backend="cpu", simd="scalar")
    )
