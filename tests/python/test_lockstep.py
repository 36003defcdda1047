"""A step with a long loop keeps the CPU's vectors, and the bits of paths that are stepped alone."""

from pathlib import Path

import manypaths
import pytest
from support import (
    BACKEND,
    assert_keeps_vectors,
    assert_same_results,
    command,
    examples,
    load_test_model,
    plugin_of,
)

pytestmark = pytest.mark.filterwarnings("ignore")

ANNUITY = examples("shared-work.md", "cpp")[0]
CURVE = {"curve": ([-1, 0, 0.5, 2], [0.2, 1.0, -0.4, 3])}


def assert_bits_of_single_paths(model, ways=({"backend": BACKEND},), **options):
    alone = model.run(**options, backend="cpu", simd="scalar")
    for way in ways:
        assert_same_results(model.run(**options, **way), alone)


@pytest.mark.parametrize(
    "parameters",
    [
        {"ways": 1},
        {"ways": 3},  # several passes
        {"ways": 40},  # too few lanes agree
        {"ways": 1, "terms": 0},
        {"ways": 1, "terms": 2000},  # the rows run out
        {"ways": 1, "scale": 600},  # exp overflows in some lanes
        {"edge": 0.8, "cliff": 1.2},
    ],
    ids=str,
)
def test_lanes_in_lockstep_change_no_bit(parameters):
    ways = [{"backend": BACKEND}]
    if " avx2" in Path("/proc/cpuinfo").read_text():
        ways.append({"backend": "cpu", "simd": "avx2"})
    options = {"paths": 300, "steps": 30, "tables": CURVE, "parameters": parameters}
    assert_bits_of_single_paths(load_test_model("lockstep"), ways, **options)


def test_they_fuse_as_single_paths_do():
    options = {"paths": 300, "steps": 30, "tables": CURVE, "fast": True}
    assert_bits_of_single_paths(load_test_model("lockstep"), **options)
    assert_keeps_vectors(plugin_of("lockstep"), "--steps", "12", "--fast")


def test_a_long_loop_keeps_the_vectors():
    Path("annuity.cpp").write_text(ANNUITY)
    for model in (plugin_of("lockstep"), "cva", "annuity.cpp"):
        assert_keeps_vectors(model, "--steps", "12")
    report = command("check", "annuity.cpp", "--paths", 64, "--steps", 12, "--backend", "cpu")
    assert "is vectorised" in report


SAME = "template <class T> MP_FN T kick(T z) { return z; }"
KICKED = "s.shift += p.sigma * kick(in.dw(0));"
# The first does not compile in lockstep, and the others would give other numbers there.
NEEDS_DOUBLES = {
    "a double": ("", "const double z = in.dw(0); s.shift += p.sigma * z;"),
    "its bits": ("", "const Real z = in.dw(0); s.shift += std::bit_cast<long>(z) < 0 ? -1 : 1;"),
    "an overload": (SAME + "MP_FN double kick(double z) { return -z; }", KICKED),
    "a specialisation": (SAME + "template <> MP_FN double kick<>(double z) { return -z; }", KICKED),
    "a macro": ("#define kick(z) (std::is_same_v<Real, double> ? -z : z)", KICKED),
}


@pytest.mark.parametrize("case", NEEDS_DOUBLES)
def test_a_step_that_needs_plain_doubles_gets_them(case):
    helpers, line = NEEDS_DOUBLES[case]
    source = ANNUITY.replace("s.shift += p.sigma * in.dw(0);", line)
    assert source != ANNUITY
    source = source.replace("model.hpp>\n", f"model.hpp>\n{helpers}\n")
    Path("m.cpp").write_text(source)
    assert_bits_of_single_paths(manypaths.load("m.cpp"), [{"backend": "cpu"}], paths=100, steps=12)
    with pytest.raises(AssertionError, match="one path at a time"):
        assert_keeps_vectors("m.cpp", "--steps", "12")
