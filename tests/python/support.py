import contextlib
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import manypaths
import numpy as np
import pytest
from manypaths.lib import _engine

BACKEND = os.environ.get("MANYPATHS_TEST_BACKEND", "cpu")
PROGRAM = _engine.installation_folder() / "bin/manypaths"
ROOT = Path(__file__).resolve().parents[2]

WALK = """#include <manypaths/model.hpp>
template <class Real>
struct Walk {
  MP_PARAMETERS();
  MP_STATE(x);
  MP_FN static State init(const auto&, auto&) { return {}; }
  MP_FN static void step(State& s, const auto&, auto&) { s.x += INCREMENT; }
};
MP_EXPORT(Walk, "walk");
"""


def command(*words, statuses=(0,)):
    done = subprocess.run([PROGRAM, *map(str, words)], capture_output=True, text=True, check=False)
    assert done.returncode in statuses, done.stderr
    return done.stdout


def plugin_of(name):
    return Path(os.environ["MANYPATHS_TEST_PLUGINS"], name + ".so")


def load_test_model(name):
    return manypaths.load(plugin_of(name))


def examples(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)


def run_shell(script):
    """With the program on the path, and the example files at hand."""
    if not os.path.exists("data"):
        os.symlink(ROOT / "data", "data")
    variables = os.environ | {"PATH": f"{PROGRAM.parent}:{os.environ['PATH']}"}
    words = ["bash", "-e", "-c", script]
    done = subprocess.run(words, env=variables, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout


def interrupt(*words, method="run", how=signal.SIGTERM, checkpoints=2):
    """Start a long run on one core, and stop it once its checkpoint has some work."""
    options = ["-o", "cut.h5", "--backend", "cpu", "--threads", "1", "--checkpoint", "0.05"]
    with subprocess.Popen([PROGRAM, method, *map(str, words), *options]) as process:
        # Each checkpoint lies at another position than the last. The first may hold only a pilot.
        partial, positions = Path("cut.h5.partial"), {0}
        while len(positions) <= checkpoints and process.poll() is None:
            # A quick processor would otherwise finish between two looks.
            process.send_signal(signal.SIGSTOP)
            time.sleep(0.02 if partial.exists() else 0)
            # The file may be absent, or grow while it is being opened.
            with contextlib.suppress(manypaths.InputError):
                positions.add(manypaths.open(partial, quiet=True)["resume/checkpoint"][0])
            process.send_signal(signal.SIGCONT)
            time.sleep(0.002)
        process.send_signal(how)
    assert partial.exists()


def assert_within_errors(found, truth, error, bias=0):
    """Of up to some thousand estimates, none should be 4.5 standard errors off."""
    assert (abs(np.asarray(found) - truth) <= 4.5 * np.asarray(error) + bias).all(), (
        found,
        truth,
        error,
    )


def per_path(result, output):
    """In the first scenario."""
    return result["final"][0, result.outputs.index(output)]


def codes(result):
    return {entry.code for entry in result.diagnostics}


def in_new_process(script, *arguments):
    words = [sys.executable, "-c", script, *arguments]
    done = subprocess.run(words, capture_output=True, text=True, timeout=200, check=False)
    assert done.returncode == 0, done.stderr
    return done


def assert_same_bits(found, expected, what=""):
    found, expected = np.asarray(found), np.asarray(expected)
    assert (found.shape, found.dtype) == (expected.shape, expected.dtype), what
    assert found.tobytes() == expected.tobytes(), what


def assert_same_results(found, expected):
    """All datasets but those that say how a result was reached."""

    def names(result):
        return {name for name in result if name != "timing" and not name.startswith("resume/")}

    assert names(found) == names(expected)
    for name in names(found):
        assert_same_bits(found[name], expected[name], name)


def source_of(name):
    return ROOT / "tests/models" / (name + ".cpp")


def run_on_ranks(*words):
    """On three of them; skips the test in a build without MPI."""
    if not shutil.which("mpirun") or "libmpi" not in subprocess.getoutput(f"ldd '{PROGRAM}'"):
        pytest.skip("this build has no MPI")
    launch = (
        "mpirun --allow-run-as-root --oversubscribe --bind-to none --mca plm isolated "
        "--mca pml ob1 --mca btl self,vader --mca oob_tcp_if_include lo -n 3"
    )
    subprocess.run([*launch.split(), PROGRAM, *map(str, words)], check=True, timeout=200)


def assert_keeps_vectors(model, *options):
    words = [PROGRAM, "run", model, *options, "--paths", "4096", "--backend", "cpu"]
    done = subprocess.run(words, capture_output=True, text=True, check=True)
    if "avx" not in done.stdout:
        pytest.skip("this processor has no vector code")
    assert "one path at a time" not in done.stderr, done.stderr
