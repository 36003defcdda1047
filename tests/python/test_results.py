"""A result equals its file, and shows itself."""

import gc
import pickle
import shutil
import tarfile
from pathlib import Path

import manypaths
import numpy as np
import pytest
from support import ROOT, assert_same_bits, assert_same_results, command, plugin_of

OPTIONS = {
    "paths": 2000,
    "steps": 20,
    "dt": 0.02,
    "scenarios": {"label": ["<calm>", "wild"], "diffusion": [1, 3]},
    "observe_every": 5,
    "keep_paths": 3,
    "quantiles": [0.1, 0.9],
    "histograms": True,
    "save_state": True,
}


@pytest.fixture
def result():
    return manypaths.load("double_well").run(**OPTIONS)


def test_the_dataset_is_the_files(result):
    pytest.importorskip("netCDF4")
    xr = pytest.importorskip("xarray")
    written = manypaths.load("double_well").run(output="r.h5", **OPTIONS)
    for group in ("", "parameters"):
        with xr.open_dataset("r.h5", engine="netcdf4", group=group or None) as file:
            xr.testing.assert_identical(written.to_xarray(group), file)
            xr.testing.assert_identical(manypaths.open("r.h5").to_xarray(group), file)
            untimed = [
                one.drop_vars("timing", errors="ignore") for one in (result.to_xarray(group), file)
            ]
            xr.testing.assert_equal(*untimed)


def test_released_files_open_whole():
    pytest.importorskip("netCDF4")
    xr = pytest.importorskip("xarray")
    with tarfile.open(ROOT / "tests/frozen/shipped_1_0.tar.xz") as archive:
        for member in archive:
            if member.name.endswith(".h5"):
                Path(Path(member.name).name).write_bytes(archive.extractfile(member).read())
    files = [ROOT / "tests/frozen/result_1_0.h5", *Path().glob("*.h5")]
    assert len(files) > 10
    for name in files:
        with xr.open_dataset(name, engine="netcdf4") as file:
            xr.testing.assert_identical(manypaths.open(name).to_xarray(), file)


def test_a_partial_file_opens_with_a_warning():
    shutil.copy(ROOT / "tests/frozen/killed_1_0.h5.partial", "r.h5.partial")
    with pytest.warns(manypaths.PartialResultWarning):
        partial = manypaths.open("r.h5")
    assert not partial.is_whole and "PARTIAL" in repr(partial)
    assert partial["progress"][0] < partial.attrs["paths"]


def test_damaged_files_are_refused():
    manypaths.load("gbm").run(paths=100, steps=2, output="r.h5")
    whole = Path("r.h5").read_bytes()
    for content in (
        b"",
        b"a,b\n1,2\n",
        whole[: len(whole) // 2],
        whole[:600] + bytes(3000) + whole[3600:],
    ):
        Path("bad.h5").write_bytes(content)
        with pytest.raises(manypaths.InputError, match=r"bad\.h5"):
            manypaths.open("bad.h5")
    with pytest.raises(manypaths.InputError, match="No such file"):
        manypaths.open("absent.h5")


def test_arrays_are_the_engines_memory_and_outlive_the_result():
    result = manypaths.load("gbm").run(paths=5000, steps=2)
    for name in ("final", "final_mean"):
        assert np.shares_memory(result[name], result._handle.computed_array(name))
    final, expected = result["final"], result["final"].copy()
    del result
    gc.collect()
    manypaths.load("gbm").run(paths=5000, steps=2, seed=1)
    assert_same_bits(final, expected)


def test_text_and_tables(result):
    pytest.importorskip("pandas")
    x = result.outputs.index("x")
    assert result.to_pandas().loc[("wild, diffusion=3", "x"), "mean"] == result["final_mean"][1, x]
    assert_same_bits(result.std_error("x"), result["final_std_error"][:, x])
    assert repr(result).startswith("double_well: 2 scenarios of 2,000 paths")
    assert "had not stopped" in repr(result)
    page = result._repr_html_()
    assert "<table" in page and f"{result.mean('x')[0]:.6g}" in page and "had not stopped" in page
    assert "&lt;calm&gt;" in page and "<calm>" not in page
    with pytest.raises(KeyError, match="final_mean"):
        result["mean"]


@pytest.mark.parametrize("kind", ["histogram", "fan", "survival", "sweep"])
def test_the_picture_is_the_commands(result, kind):
    image = pytest.importorskip("matplotlib.image")
    manypaths.load("double_well").run(output="r.h5", **OPTIONS)
    command("plot", "r.h5", "--kind", kind, "--outputs", "x", "-o", "command.png")
    result.plot(kind, ["x"]).savefig("package.png", dpi=150)
    assert_same_bits(image.imread("package.png"), image.imread("command.png"))


def test_a_picture_that_needs_another_run_is_refused():
    pytest.importorskip("matplotlib")
    with pytest.raises(manypaths.InputError, match="a run with observe_every"):
        manypaths.load("gbm").run(paths=10, steps=2).plot("fan")


def test_a_result_can_be_pickled(result):
    copy = pickle.loads(pickle.dumps(result))
    assert_same_results(copy, result)
    assert (repr(copy), copy.to_dict()) == (repr(result), result.to_dict())


@pytest.mark.filterwarnings("ignore")
def test_the_slots_of_a_list_keep_their_statistics_over_time_in_a_merge():
    words = ["run", plugin_of("lists"), "--steps", 4, "--paths", 4096, "--observe-every", 1]
    command(*words, "-o", "whole.h5")
    for shard in (0, 1):
        command(*words, "--shard", f"{shard}/2", "-o", f"{shard}.h5")
    command("merge", "0.h5", "1.h5", "-o", "merged.h5")
    merged = manypaths.open("merged.h5")
    assert merged["time_mean"][0, merged.outputs.index("arrivals.items[0]"), 1] == 0
    assert_same_results(merged, manypaths.open("whole.h5"))
