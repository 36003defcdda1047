"""What a run takes over from the one that saved its states."""

from pathlib import Path

import manypaths
import pytest
from pytest import raises
from support import assert_same_bits


def run(**options):
    return manypaths.load("local_vol").run(**{"paths": 64, "quiet": True, **options})


@pytest.mark.parametrize("output", [None, "r.h5"])
@pytest.mark.parametrize("table", ["t,50,150\n0,0.1,0.3\n1,0.5,0.2\n", "t,s,v\n0,100,0.4\n"])
def test_the_longest_step_and_the_tables_carry_over(table, output):
    Path("v.csv").write_text(table)
    options = {"max_dt": 1 / 16, "tables": {"volatility": "v.csv"}}
    whole = run(horizon=1.5, **options)
    saving = {"save_state": True, "output": output, "force": True}
    result = run(horizon=0.5, **options, **saving)
    Path("v.csv").unlink()
    for further in ({"steps": 4}, {"times": [1]}, {"times": [1.5]}):
        result = run(initial=result, **further, **saving)
    assert_same_bits(result["final"], whole["final"])
    assert run(initial=result, times=[2], max_dt=1).attrs["steps"] == 1


def test_a_copy_without_groups_keeps_its_parameters_or_is_refused():
    xr = pytest.importorskip("xarray")

    def copy_of(**options):
        run(save_state=True, output="r.h5", force=True, parameters={"rate": 0.3}, **options)
        with xr.open_dataset("r.h5") as saved:
            saved.to_netcdf("copy.h5")
        return "copy.h5"

    found = run(initial=copy_of(steps=4), steps=4)
    assert_same_bits(found["final"], run(initial="r.h5", steps=4)["final"])
    with raises(manypaths.InputError, match="uneven steps and events are lost"):
        run(initial=copy_of(times=[0.1, 1]), times=[2])
    Path("v.csv").write_text("t,s,v\n0,100,0.4\n")
    with raises(manypaths.InputError, match="without the saved run's table volatility"):
        run(initial=copy_of(steps=4, tables={"volatility": "v.csv"}), steps=4)
