"""Inputs, checkpoints and what users add to a result are never lost."""

import json
import os
import shutil
from pathlib import Path

import h5py
import manypaths
import numpy as np
import pytest
from pytest import raises
from support import WALK, assert_same_bits, assert_same_results, command, interrupt

LONG_RUN = ["gbm", "--paths", 30000, "--steps", 2000, "--outputs", "call", "--batch", 1024]


def test_no_file_that_the_run_read_is_replaced():
    Path("model").mkdir()
    Path("step.hpp").write_text("#define INCREMENT 1\n")
    Path("model/walk.cpp").write_text('#include "../step.hpp"\n' + WALK)
    Path("states.txt").write_text("x\n0\n")
    Path("times.partial").write_text("1\n")
    np.save("nodes.npy", [0.0, 1])
    np.save("rates.npy", [0.01, 0.02])
    for model, options, output, read in [
        ("model/walk.cpp", {}, "step.hpp", "step.hpp"),
        ("double_well", {"initial": "states.txt"}, "states.txt", "states.txt"),
        ("gbm", {"times": "@times.partial"}, "times", "times.partial"),
        (
            "autocallable",
            {"tables": {"zero_rate": "rates.npy:nodes.npy"}},
            "nodes.npy",
            "nodes.npy",
        ),
    ]:
        before = Path(read).read_bytes()
        with raises(manypaths.InputError, match="is an input of this run"):
            manypaths.load(model).run(output=output, force=True, **options)
        assert Path(read).read_bytes() == before


def add_to(name):
    with h5py.File(name, "a") as file:
        file.attrs["author"] = "Ada"
        file["final"].attrs["limits"] = [[1, 2], [3, 4]]
        file.create_dataset("notes/weights", data=np.arange(5000.0), compression="gzip")
        file["notes/weights"].attrs["tags"] = ["a", "bc"]
        file["notes/up"] = file["notes"]
        file["latest"] = h5py.SoftLink("/final")
        file["elsewhere"] = h5py.ExternalLink("absent.h5", "/x")


def assert_has_additions(name):
    with h5py.File(name) as file:
        assert file.attrs["author"] == "Ada"
        assert file["final"].attrs["limits"].tolist() == [[1, 2], [3, 4]]
        assert_same_bits(file["notes/up/weights"], np.arange(5000.0))
        assert list(file["notes/weights"].attrs["tags"]) == ["a", "bc"]
        assert file["latest"] == file["final"]
        assert file.get("elsewhere", getlink=True).filename == "absent.h5"


@pytest.mark.parametrize("goal", [[], ["--tolerance", "call=0.2"]])
def test_additions_survive_more_paths(goal):
    words = ["gbm", "--steps", 2, *goal]
    command("run", *words, "--paths", 2048, "-o", "r.h5", statuses=(0, 4))
    add_to("r.h5")
    command("resume", "r.h5", "--paths", 20000)
    assert_has_additions("r.h5")
    command("run", *words, "--paths", 20000, "-o", "whole.h5")
    assert_same_results(manypaths.open("r.h5"), manypaths.open("whole.h5"))


def test_what_xarray_added_keeps_its_dimensions():
    xr = pytest.importorskip("xarray")
    pytest.importorskip("netCDF4")
    command("run", "gbm", "--steps", 2, "--paths", 1024, "-o", "r.h5")
    added = {"score": ("path", np.ones(1024)), "rank": (("output", "judge"), np.ones((6, 2)))}
    xr.Dataset(added).to_netcdf("r.h5", mode="a", engine="netcdf4")
    command("resume", "r.h5", "--paths", 2048)
    with xr.open_dataset("r.h5", engine="netcdf4") as file:
        assert dict(file["score"].sizes) == {"path_1024": 1024}
        assert file["rank"].dims == ("output", "judge") and file.sizes["path"] == 2048


def test_a_partial_file_can_be_read_and_added_to():
    command("run", *LONG_RUN, "-o", "whole.h5")
    whole = manypaths.open("whole.h5")
    interrupt(*LONG_RUN)
    partial = manypaths.open("cut.h5", quiet=True)
    done = partial["progress"][0]
    assert 0 < done < 30000 and np.isnan(partial.mean("call"))
    for name in ("final", "status"):
        assert_same_bits(partial[name], whole[name][..., :done])

    shutil.copy("cut.h5.partial", "added.h5.partial")
    h5py.File("cut.h5.partial", "a").close()
    add_to("added.h5.partial")
    for name in ("cut.h5", "added.h5"):
        assert json.loads(command("resume", name, "--json"))["resumed_path_steps"] >= 2000 * done
        assert_same_results(manypaths.open(name), whole)
    assert_has_additions("added.h5")
    assert os.path.getsize("cut.h5") <= os.path.getsize("whole.h5") + 4096


def test_results_hold_no_descriptor():
    model = manypaths.load("gbm")
    options = {"steps": 1, "force": True, "quiet": True}
    small = model.run(paths=64, output="small.h5", **options)
    before = len(os.listdir("/proc/self/fd"))
    large = [model.run(paths=100000, output=f"{i}.h5", seed=i, **options) for i in range(2)]
    large.append(manypaths.open("0.h5"))
    assert large[0]["final"][0, 1].mean() == pytest.approx(large[0].mean("call"))
    assert len(os.listdir("/proc/self/fd")) == before

    os.remove("small.h5")
    assert small["final"].shape == (1, 6, 64) and small.to_dict()["paths"] == 64
    model.run(paths=100000, output="1.h5", seed=9, **options)
    assert large[1].attrs["seed"] == 1 and np.isfinite(large[1].mean("call"))
    with raises(manypaths.InputError, match="has since been replaced"):
        large[1]["final"]
