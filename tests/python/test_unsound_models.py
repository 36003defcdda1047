"""Models and precisions that would give wrong numbers get the right ones, or a refusal."""

from pathlib import Path

import manypaths
import numpy as np
import pytest
from support import BACKEND, assert_within_errors, codes, command

MODEL = """#include <chrono>
#include <cstdlib>
#include <manypaths/model.hpp>
#include <random>
{outside}
template <class Real>
struct Own {{
  MP_PARAMETERS((a, 1, mp::any, "a number"));
  MP_TALLIES((charge, "x", "a signed weight"));
  MP_STATE(x, (list, mp::Vector<Real, 2>));
  static constexpr mp::Noise noise{{.on_demand = true}};
  static constexpr int default_steps = 1;
  MP_FN static Real less(Real a, Real b) {{ return a - b; }}
  MP_FN static Real wait(auto& in) {{ return mp::exponential(in); }}
  MP_FN static Real now(auto& in) {{ return in.time(); }}
  MP_FN static State init(const Parameters& p, auto&) {{ return {{p.a - 1}}; }}
  MP_FN static void step(State& s, const Parameters& p, auto& in) {{
    {step}
  }}
}};
MP_EXPORT(Own, "own");
"""


def own(step, outside=""):
    return manypaths.compile(MODEL.format(step=step, outside=outside))


@pytest.mark.parametrize(
    "step, outside, cause",
    [
        ("s.x = less(mp::uniform(in),\n wait(in));", "", "line 19 .* two draws"),
        (
            "if (in.path() == 999) s.x = rand() + std::random_device()();",
            "",
            r"rand\(\), std::rand",
        ),
        ("s.x = std::chrono::system_clock::now().time_since_epoch().count() > 0;", "", "a clock"),
        ("static const Real first = 2 * p.a; s.x = first;", "", "line 18 .* static variable"),
        ("s.x = generator();", "std::mt19937 generator;", "when they are run again"),
    ],
)
def test_a_hidden_input_is_refused(step, outside, cause):
    if BACKEND != "cpu":
        cause += "|__device__"  # nvcc finds most of them first
    with pytest.raises(manypaths.InputError, match=cause):
        own(step, outside).run(backend="cpu")


def test_two_draws_in_a_sum_are_refused_where_the_sum_is_a_call():
    with pytest.raises(manypaths.InputError, match="two draws"):
        own("s.x = p.a * mp::uniform(in) + mp::normal(in);").run(backend="cpu", fast=True)


def test_ordered_draws_empty_slots_and_signed_weights():
    result = own(
        """static constexpr double half = 0.5;  // less(wait(in), wait(in))
        const Real first = wait(in), both[] = {wait(in), mp::uniform(in)};
        if (mp::uniform(in) < half && mp::uniform(in) < 1) s.list.push_back(10);
        s.x = less(now(in), mp::poisson(in, mp::gamma(in, 2))) + mp::normal(in) + first - both[0];
        in.tally(charge, 0.5, 1);
        in.tally(charge, -5, 50);
        in.tally(charge, 5, -50);"""
    ).run(bins={"charge": "0:1:1"}, observe_every=1, backend=BACKEND, quiet=True)
    assert_within_errors(result.mean("x"), -2, result.std_error("x"))
    assert result.mean("list.items[0]") == 10
    assert np.isnan(result.mean("list.items[1]"))
    assert result["time_mean"][0, result.outputs.index("list.items[0]"), -1] == 10
    assert result["tally_charge_outside"].item() == 100
    assert result["tally_charge_not_finite"].item() == 0
    assert "tally_outside" in codes(result)


def test_float32_is_refused_where_rounding_would_show():
    model = own(
        """s.x += 0.01 * in.dt();
        in.tally(charge, 0.5, (1 + 1e-7 * mp::exponential(in)) - 1);"""
    )
    options = {"precision": "single", "steps": 1000, "paths": 64, "backend": "cpu", "outputs": "x"}
    assert model.run(**options).mean("x") == pytest.approx(0.01, rel=1e-4)
    # The bias is in the fifth digit of the value, but is a seventh of the way that it has come.
    with pytest.raises(manypaths.InputError, match="too coarse for x"):
        model.run(scenarios={"a": [1, 1, 46, 1, 1, 1]}, **options)
    with pytest.raises(manypaths.InputError, match="the total of the tally charge"):
        model.run(bins={"charge": "0:1:2"}, **options | {"steps": 50})


def test_every_scenario_is_tried_against_a_tables_edges():
    Path("spots.csv").write_text("spot\n" + "100\n" * 2 + "5000\n" + "100\n" * 21)
    Path("surface.csv").write_text("time,10,900\n0,0.2,0.2\n1,0.2,0.2\n")
    words = [
        "local_vol",
        "--table",
        "volatility=surface.csv",
        "--steps",
        9,
        "--paths",
        64,
        "--json",
    ]
    assert "table_beyond_edges" in command("run", *words, "--scenarios", "spots.csv")
    assert "table_beyond_edges" not in command("run", *words)
