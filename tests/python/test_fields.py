"""Tables of up to four axes, and the binary files that they come from."""

import os
from pathlib import Path

import manypaths
import numpy as np
import pytest
from pytest import raises
from scipy.interpolate import RegularGridInterpolator
from support import assert_same_bits, codes, command, load_test_model, plugin_of

xr = pytest.importorskip("xarray")
h5py = pytest.importorskip("h5py")

RANDOM = np.random.default_rng(1)
NODES = {"time": np.array([0, 1, 3.0]), "y": np.linspace(-1, 1, 5), "x": np.array([0, 2, 2.5, 7.0])}
CUBE = xr.DataArray(RANDOM.integers(-99, 99, (3, 5, 4)) / 4, NODES, list(NODES), name="cube")
POINTS = {
    name: RANDOM.uniform(-2, 8, 500) / scale
    for name, scale in zip("tzyx", (2, 1, 4, 1), strict=True)
}


def read(name, table, points=POINTS, **options):
    result = load_test_model("gridded").run(tables={name: table}, path_params=points, **options)
    return result["final"][0, result.outputs.index("of_" + name.partition("[")[0])]


def by_scipy(field, method="linear", points=POINTS):
    nodes = [field[dim].values for dim in field.dims]
    held = [
        np.clip(points[dim[0]], axis[0], axis[-1])
        for dim, axis in zip(field.dims, nodes, strict=True)
    ]
    return RegularGridInterpolator(nodes, field.values, method)(np.transpose(held))


def test_linear_and_nearest_agree_with_scipy():
    box = CUBE.expand_dims({"z": [0, 1.5, 6]}, axis=1) * RANDOM.random((3, 3, 5, 4))
    np.testing.assert_allclose(read("box", box), by_scipy(box), atol=1e-12)
    np.testing.assert_allclose(read("cube", CUBE), by_scipy(CUBE), atol=1e-12)
    assert_same_bits(read("cells", CUBE[0]), by_scipy(CUBE[0], "nearest"))
    on_nodes = {"t": np.full(4, 3), "y": np.full(4, 0.5), "x": NODES["x"]}
    assert_same_bits(read("cube", CUBE, on_nodes), CUBE.values[2, 3])


@pytest.mark.parametrize("nodes", [np.arange(8.0), np.arange(8) + 0.5])
def test_a_periodic_axis_finds_its_period(nodes):
    wave = np.cos(nodes * np.pi / 4)
    expected = np.interp(3 * POINTS["x"], nodes[:8], wave[:8], period=8)
    np.testing.assert_allclose(
        read("ring", ([0], nodes, [wave]), {"x": 3 * POINTS["x"]}), expected, atol=1e-12
    )


@pytest.mark.parametrize(
    "nodes, period",
    [
        (np.arange(1, 13), 12),
        (np.arange(12), 12),
        (np.arange(13), 12),
        (np.arange(0, 361, 30), 360),
        (np.array([0, 6, 9, 24]), 24),
        (np.arange(8), 7),
        (np.arange(0, 101, 10), 100),
        (np.arange(1, 10), None),
        (np.arange(1, 367), None),
        (np.array([15, 46, 74, 349]), None),
    ],
)
def test_equal_ends_alone_do_not_decide_a_period(nodes, period):
    values = np.array([3, *range(4, len(nodes) + 2), 3])
    if period is None:
        with raises(manypaths.InputError, match="its period is unclear"):
            read("ring", ([0], nodes, [values]))
    else:
        found = read("ring", ([0], nodes, [values]), {"x": [nodes[2] + 5 * period]})
        assert found == values[2]


@pytest.mark.parametrize("months", [False, True])
def test_a_result_keeps_the_period_that_it_ran_with(months):
    nodes = np.arange(1, 13) if months else np.arange(11)
    ring = ([0], nodes, [[3, *range(4, len(nodes) + 2), 3]])
    load_test_model("gridded").run(
        tables={"ring": ring}, parameters={"x": 67}, paths=1, output="r.h5"
    )
    words = "verify", "r.h5", "--model", plugin_of("gridded")
    command(*words)
    with h5py.File("r.h5", "a") as file:
        del file["tables/ring"].attrs["periods"]  # as in a result of 0.2.0
    command(*words, statuses=[2 if months else 0])


def test_many_equal_values_close_a_cycle_and_unequal_ends_of_a_day_are_unclear():
    values = np.arange(3.0)[:, None] + [0, 1, 2, 3, 0]
    assert read("ring", (range(3), range(5), values), {"x": [9.0]}) == 1
    with raises(manypaths.InputError, match="it is 24 if"):
        read("ring", ([0], range(25), [range(25)]))


def test_a_valid_node_does_not_need_its_missing_neighbours():
    holed = CUBE.where(np.indices(CUBE.shape).sum(axis=0) % 2 == 0)
    grid = np.meshgrid(*NODES.values(), indexing="ij")
    points = dict(zip("tyx", map(np.ravel, grid), strict=True))
    assert_same_bits(read("cube", holed, points), holed.fillna(-999).values.ravel())


def test_a_period_may_be_declared_and_must_fit():
    expected = np.interp(5 * POINTS["x"], NODES["x"], [1, 2, 4, 8], period=10)
    np.testing.assert_allclose(
        read("globe", (NODES["x"], [1, 2, 4, 8]), {"x": 5 * POINTS["x"]}), expected
    )
    with raises(manypaths.InputError, match="period of 10 once"):
        read("globe", ([0, 11], [1, 2]))
    with raises(manypaths.InputError, match="its period is unclear"):
        read("ring", CUBE[0])


def test_leaving_a_failing_table_or_an_array_fails_the_path():
    rows = {"x": [-0.1, 0, 1, 1.1, 0.5], "which": [0, 0, 1, 1, 2]}
    tables = {"fenced": ([0, 1], [1, 1]), "curves": ([0, 1], [0, 1]), "curves[1]": ([0, 1], [5, 7])}
    result = load_test_model("gridded").run(tables=tables, path_params=rows, output="r.h5")
    assert result["status"].tolist() == [[2, 0, 0, 2, 2]]
    assert result["final"][0, -1, 1:3].tolist() == [0, 7]
    reasons = command("show", "r.h5", "--json", statuses=(0, 3))
    assert "coordinate 1 was -0.1" in reasons
    assert "beyond the end of its array" in reasons


def test_derivatives_and_float32_reach_a_field():
    model = manypaths.compile((Path(__file__).parents[1] / "models/gridded.cpp").read_text())
    options = {
        "tables": {"cube": CUBE},
        "parameters": {"t": 0.3, "y": 0.2, "x": 2.2},
        "outputs": "of_cube",
        "paths": 1,
    }
    pathwise = model.run(sensitivity=["t", "y", "x"], **options)
    assert pathwise.attrs["sensitivity_method"] == "pathwise"
    bumped = model.run(sensitivity=["t", "y", "x"], differences=True, **options)
    np.testing.assert_allclose(pathwise["sensitivity_mean"], bumped["sensitivity_mean"], rtol=1e-9)
    beside_land = options | {
        "tables": {"cube": CUBE.where(CUBE.y == 0)},
        "parameters": {"t": 0.3, "y": 0, "x": 2.2},
        "sensitivity": ["t", "x"],
    }
    assert_same_bits(
        model.run(**beside_land)["sensitivity_mean"],
        model.run(**beside_land | {"tables": {"cube": CUBE}})["sensitivity_mean"],
    )
    np.testing.assert_allclose(
        model.run(precision="single", **options)["final"], pathwise["final"], rtol=1e-5
    )


PACKED = {"dtype": "int16", "scale_factor": 0.25, "add_offset": 10.0, "_FillValue": -32768}
SHUFFLED = CUBE.transpose("x", "time", "y").isel(y=slice(None, None, -1), x=slice(None, None, -1))


@pytest.mark.parametrize(
    "field", [CUBE, SHUFFLED, CUBE.expand_dims(depth=[5], axis=1).rename(time="T")]
)
@pytest.mark.parametrize(
    "engine, form, encoding",
    [
        ("scipy", None, {}),
        ("scipy", "NETCDF3_CLASSIC", PACKED),
        ("netCDF4", None, {"zlib": True, "dtype": "float32"}),
        ("netCDF4", "NETCDF3_64BIT", {"_FillValue": -9e9}),
        ("h5netcdf", None, PACKED | {"compression": "gzip", "scale_factor": np.float32(0.25)}),
    ],
)
def test_netcdf_as_xarray_writes_it(field, engine, form, encoding):
    pytest.importorskip(engine)
    holed = field.where(field != CUBE[1, 2, 1].item())
    holed.to_netcdf("f.nc", engine=engine.lower(), format=form, encoding={"cube": encoding})
    expected = np.nan_to_num(
        by_scipy(CUBE.where(np.not_equal(CUBE, CUBE[1, 2, 1].item()))), nan=-999
    )
    inside = (
        (abs(POINTS["t"] - 1.5) < 1.5) & (abs(POINTS["y"]) < 1) & (abs(POINTS["x"] - 3.5) < 3.5)
    )
    assert (expected[inside] == -999).any()
    np.testing.assert_allclose(read("cube", "f.nc:cube")[inside], expected[inside], atol=1e-12)
    assert_same_bits(read("cube", "f.nc"), read("cube", holed))


def write_hdf5(field, how, kind="f8"):
    with h5py.File("f.h5", "w") as file:
        group = file.create_group("sea")
        data = group.create_dataset("cube", data=field.values.astype(kind), compression="gzip")
        for axis, dim in enumerate(field.dims):
            nodes = group.create_dataset(dim, data=field[dim].values)
            if how == "scales":
                nodes.make_scale(dim)
                data.dims[axis].attach_scale(nodes)
            elif how == "labels":
                data.dims[axis].label = dim


@pytest.mark.parametrize("how", ["scales", "labels", "bare"])
def test_hdf5_as_h5py_writes_it(how):
    for kind in ("f8", ">f4"):
        write_hdf5(SHUFFLED, how, kind)
        assert_same_bits(read("cube", "f.h5:sea/cube"), read("cube", CUBE))
    square = CUBE[:, :4]
    write_hdf5(square.transpose("time", "x", "y"), how)
    if how == "bare":
        with raises(manypaths.InputError, match="could run along several"):
            read("cube", "f.h5:sea/cube")
        write_hdf5(square, how)
    assert_same_bits(read("cube", "f.h5:time,y,x,/sea/cube"), read("cube", square))


@pytest.mark.parametrize(
    "kind, order", [("<f8", "C"), ("<f4", "F"), (">f8", "F"), ("<i2", "C"), (">i8", "C")]
)
def test_npy_as_numpy_writes_it(kind, order):
    field = 4 * CUBE[:, ::-1]
    np.save("f.npy", field.values.astype(kind, order=order))
    for dim in field.dims:
        np.save(dim, field[dim])
    assert_same_bits(read("cube", "f.npy:time.npy,y.npy,x.npy"), read("cube", field))
    assert "table_nodes" in codes(load_test_model("gridded").run(tables={"cube": "f.npy"}))


def test_a_list_of_points_in_csv_or_pandas():
    CUBE.to_dataframe().sample(frac=1, random_state=1).to_csv("f.csv")
    for table in ("f.csv", SHUFFLED.to_series(), CUBE.to_dataframe().reset_index()):
        assert_same_bits(read("cube", table), read("cube", CUBE))


def test_dates_in_netcdf_count_from_today():
    dates = np.datetime64("2027-03-01", "ns") + (365 * NODES["time"]).astype("timedelta64[D]")
    dated = CUBE.assign_coords(time=dates)
    dated.to_netcdf("f.nc", engine="scipy")
    for table in ("f.nc", dated):
        assert_same_bits(read("cube", table, today="2027-03-01"), read("cube", CUBE))
    with raises(manypaths.InputError, match="needs today"):
        read("cube", "f.nc")
    CUBE.assign_coords(time=("time", NODES["time"], {"units": "days"})).to_netcdf("f.nc")
    with raises(manypaths.InputError, match="give the model a time_unit"):
        read("cube", "f.nc")


def test_units_that_the_model_does_not_declare_are_shown():
    result = load_test_model("gridded").run(tables={"cube": CUBE.assign_attrs(units="cm/s")})
    assert "the table cube is in 'cm/s'" in str(result.diagnostics)
    assert_same_bits(result["tables/cube"], CUBE.values)


def test_masked_integers_without_a_fill_value_are_missing():
    packed = CUBE.astype("int16")
    packed[0, 0, 0] = -32767
    packed.to_netcdf("f.nc", engine="scipy")
    assert_same_bits(read("cube", "f.nc"), read("cube", packed.where(packed > -32767)))


def test_land_at_the_ends_does_not_decide_a_period():
    x, values = np.arange(8.0), np.array([[np.nan, *range(1, 8)]] * 2)
    assert read("ring", ([0, 1], x, values), {"x": [10.0]}) == 2
    values[:, -1] = np.nan
    with raises(manypaths.InputError, match="its period is unclear"):
        read("ring", ([0, 1], x, values))


def test_array_parameters_come_from_binary_files():
    matrix = np.arange(6.0).reshape(2, 3)
    np.save("c.npy", matrix)
    np.save("f.npy", np.asfortranarray(matrix, np.float32))
    with h5py.File("m.h5", "w") as file:
        file["a/dividends"], file["other"] = matrix, [1]
    for source in ("c.npy", "f.npy", "m.h5:a/dividends"):
        options = {"events": {"ex_date": [0.1, 0.2]}, "parameters": {"dividends": "@" + source}}
        result = manypaths.load("autocallable").run(paths=1, **options)
        assert_same_bits(result["parameters/dividends"][0], matrix)


def test_what_is_damaged_or_unclear_is_refused():
    def save(name, field):
        field.to_netcdf(name, engine="scipy")

    save("renamed.nc", CUBE.rename(y="j", x="i"))
    assert_same_bits(read("cube", "renamed.nc:time,j,i,cube"), read("cube", CUBE))
    save("bare.nc", CUBE.drop_vars("y"))
    save("unsorted.nc", CUBE.isel(x=[1, 0, 2, 3]))
    save("deep.nc", CUBE.expand_dims(z=[0, 1]))
    save("two.nc", xr.Dataset({"a": CUBE, "b": CUBE}))
    save("holed.nc", CUBE[0].where(CUBE[0] > 0).drop_vars("time"))
    save("whole.nc", CUBE)
    Path("cut.nc").write_bytes(Path("whole.nc").read_bytes()[:-1])
    np.save("whole.npy", CUBE)
    Path("cut.npy").write_bytes(Path("whole.npy").read_bytes()[:-1])
    np.save("objects.npy", np.array([None]))
    np.savez("many.npz", CUBE)
    with h5py.File("huge.h5", "w") as file:
        file.create_dataset("cube", (2**14, 2**15, 2**16), "f8", chunks=(1, 1, 64))
        for dim, power in zip(NODES, (14, 15, 16), strict=True):
            file[dim] = np.arange(2**power)
    Path("cut.h5").write_bytes(Path("huge.h5").read_bytes()[:-9000])
    for name, source, cause in [
        ("cube", "renamed.nc", "no coordinate 'y'"),
        ("cube", "bare.nc", "no coordinate 'y'"),
        ("cube", "unsorted.nc", "rise or fall"),
        ("cube", "deep.nc", "do not pair off"),
        ("cube", "two.nc", "choose one"),
        ("cube", "two.nc:c", "no variable 'c'"),
        ("plain", "holed.nc", "missing"),
        ("cube", "cut.nc", "truncated"),
        ("cube", "cut.npy", "truncated"),
        ("cube", "cut.h5", "damaged"),
        ("cube", "objects.npy", "type"),
        ("cube", "many.npz", "archive"),
        ("cube", "huge.h5", "there is room for"),
        ("cube", CUBE.rename(y="j"), "rename them"),
    ]:
        with raises(manypaths.InputError, match=cause):
            read(name, source)


def test_a_large_table_goes_into_the_result_as_its_path_and_hash():
    nodes = {"time": np.linspace(0, 1, 2100), "price": np.geomspace(1, 1000, 2000)}
    surface = xr.DataArray(RANDOM.uniform(0.1, 0.3, (2100, 2000)).astype("f4"), nodes, list(nodes))
    os.mkdir("old")
    surface.to_netcdf("old/f.nc", engine="scipy")
    run = manypaths.load("local_vol").run
    result = run(tables={"volatility": "old/f.nc"}, paths=1024, steps=20, output="r.h5")
    assert os.path.getsize("r.h5") < 300_000
    assert_same_bits(
        result["final"], run(tables={"volatility": surface}, paths=1024, steps=20)["final"]
    )
    command("verify", "r.h5")
    os.rename("old/f.nc", "old/moved.nc")
    with raises(manypaths.InputError, match="is gone"):
        manypaths.resume("r.h5", paths=2048)
    os.rename("old/moved.nc", "f.nc")
    assert manypaths.resume("r.h5", paths=2048).attrs["paths"] == 2048
    surface[7, 7] += 0.01
    surface.to_netcdf("f.nc", engine="scipy")
    with raises(manypaths.InputError, match="has changed"):
        manypaths.resume("r.h5", paths=4096)
