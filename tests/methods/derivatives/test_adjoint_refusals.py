"""Runs that can have no adjoint pass are refused with the cause, or take another scheme."""

import manypaths
import numpy as np
import pytest
from pytest import raises
from support import codes, source_of


@pytest.mark.parametrize(
    "model, options, cause",
    [
        (
            "local_vol",
            {"sensitivity": "volatility", "precision": "single", "adjoint": True},
            "float32",
        ),
        ("local_vol", {"second_order": "volatility"}, "is a table"),
        ("heston", {"sensitivity": "spot", "adjoint": True}, "can jump"),
        ("american", {"sensitivity": "strike", "adjoint": True}, "early exercise"),
    ],
)
def test_what_cannot_have_a_pass_is_refused_with_its_cause(model, options, cause):
    with raises(manypaths.InputError, match=cause):
        manypaths.load(model).run(steps=2, **options)


def test_a_table_is_refused_where_another_in_its_array_is_too_large_for_an_index():
    np.save("x.npy", np.linspace(-2, 2, 2**22 + 1))
    np.save("large.npy", np.ones(2**22 + 1, np.float32))
    tables = {"curves[0]": "large.npy:x.npy", "curves[1]": ([0, 1], [1, 2])}
    with raises(manypaths.InputError, match=r"curves\[0\] has over 4,194,304 values"):
        manypaths.load(source_of("tabled")).run(
            tables=tables, sensitivity="curves[1]", steps=2, adjoint=True
        )


def test_a_table_that_prepare_reads_has_no_pass_even_at_a_node_of_0():
    source = """#include <manypaths/model.hpp>
        template <class Real>
        struct Reader {
          MP_PARAMETERS((b, 1, mp::any, "above 2, the table is read"));
          MP_TABLES((curve, "x", 0, "of the start"));
          MP_STATE(x);
          static State prepare(const Parameters& p, double, auto& run) {
            return {p.b > 2 ? run.table(curve, 0) : 0};
          }
          MP_FN static State init(const State& start, auto&) { return start; }
          MP_FN static void step(State&, const State&, auto&) {}
        };
        MP_EXPORT(Reader, "reader");"""
    options = {"tables": {"curve": ([0, 1], [0, 1])}, "scenarios": {"b": [1, 3]}}
    model, options = manypaths.compile(source), options | {"sensitivity": "curve", "quiet": True}
    assert model.run(**options)["sensitivity_curve_mean"].tolist() == [[[0, 0]], [[1, 0]]]
    with raises(manypaths.InputError, match="reads curve in prepare"):
        model.run(adjoint=True, **options)


def test_a_look_up_that_is_kept_in_a_double_gets_differences_or_the_remedy():
    source = """#include <manypaths/model.hpp>
        template <class Real>
        struct Plain {
          MP_PARAMETERS();
          MP_TABLES((curve, "time", 1, "the speed"));
          MP_STATE(x);
          MP_FN static State init(const Parameters&, auto&) { return {0}; }
          MP_FN static void step(State& s, const Parameters&, auto& in) {
            const double speed = in.table(curve, in.time());
            s.x += speed * in.dt();
          }
        };
        MP_EXPORT(Plain, "plain");"""
    model, options = manypaths.compile(source), {"sensitivity": "curve", "steps": 2, "quiet": True}
    with raises(manypaths.InputError, match=r"in place of Real, .*:9:.*; use Real for every"):
        model.run(**options, backend="cpu", adjoint=True)
    result = model.run(**options, tables={"curve": (np.arange(40), np.ones(40))}, backend="cpu")
    assert result["sensitivity_curve_mean"][0, 0, :3] == pytest.approx([0.75, 0.25, 0])


def test_an_observed_run_takes_its_derivatives_forwards():
    options = {"sensitivity": "spots", "outputs": "call", "steps": 2, "paths": 100, "quiet": True}
    basket = manypaths.load("basket")
    for more in ({"observe_every": 1}, {"pathwise": True}):
        result = basket.run(**options, **more)
        assert result.attrs["sensitivity_method"] == "pathwise"
        assert "final_sensitivities" not in codes(result)
