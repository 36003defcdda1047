import os
import subprocess
import sys
from pathlib import Path

import manypaths
import numpy as np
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


def load_test_model(name):
    return manypaths.load(Path(os.environ["MANYPATHS_TEST_PLUGINS"], name + ".so"))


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
