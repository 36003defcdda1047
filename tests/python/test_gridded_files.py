"""A current of 0.1 m/s, as its makers really save it, carries a drifter equally far each time."""

import os
import re
import struct
import subprocess
from pathlib import Path

import manypaths
import numpy as np
import pytest
from pytest import approx, raises
from support import PROGRAM, assert_same_bits, codes, command

xr = pytest.importorskip("xarray")
h5py = pytest.importorskip("h5py")
netcdf = pytest.importorskip("netCDF4")
cftime = pytest.importorskip("cftime")

HOURS, LAT, LON = 24.0 * np.arange(4), np.array([-1.0, 0, 1]), np.arange(-20.0, 21, 10)
SHAPE = (4, 3, 5)
LAND = np.ma.masked_array(np.full(SHAPE, 0.1), np.broadcast_to(LON > -15, SHAPE))
# It averages 0.1 over the first day alone, so that a wrong time shows.
RISING = np.broadcast_to(0.2 * np.arange(4)[:, None, None], SHAPE)
A_DAY = np.degrees(0.1 * 86400 / 6371000)
FORMS = ["NETCDF4", "NETCDF3_64BIT_DATA"]


def write(values=0.1, kind="f4", form="NETCDF4", u=(), **axes):
    """Each axis may be given as a dict of its name, its nodes and its attributes."""
    usual = {
        "time": {"nodes": HOURS, "units": "hours since 2027-03-01"},
        "lat": {"nodes": LAT, "units": "degrees_north"},
        "lon": {"nodes": LON, "units": "degrees_east"},
    }
    with netcdf.Dataset("f.nc", "w", format=form) as file:
        for axis, attributes in usual.items():
            attributes |= axes.get(axis, {})
            name, nodes = attributes.pop("name", axis), attributes.pop("nodes")
            file.createDimension(name, len(nodes))
            file.createVariable(name, "f8", name)[:] = nodes
            file[name].setncatts(attributes)
        current = file.createVariable("u", kind, list(file.dimensions))
        current.setncatts({"units": "m s-1", **dict(u)})
        current[:] = values
    return "f.nc"


def plain(**more):
    """An open HDF5 file with the current, and no attributes."""
    file = h5py.File("f.h5", "w", userblock_size=more.pop("userblock_size", 0))
    contents = {"time": 3600 * HOURS, "lat": LAT, "lon": LON, "u": RISING} | more
    file.update({name: value for name, value in contents.items() if value is not None})
    return file


def drift(table, today="2027-03-01", **parameters):
    return manypaths.load("drifter").run(
        tables={"u": table, "v": 0},
        today=today,
        horizon="1D",
        steps=4,
        paths=1,
        parameters={"diffusivity": 0, **parameters},
    )


def assert_moves(table, **options):
    assert drift(table, **options)["final"].ravel() == approx([0, A_DAY, 0], rel=1e-5)


def in_every_form(file, decodes=True):
    """By name; opened by xarray without its decoding, and with it; and taken apart."""
    raw = xr.load_dataset(file, decode_cf=False)["u"]
    with netcdf.Dataset(file) as opened:
        yield from (file, raw, (*(raw[name] for name in raw.dims), raw))
        yield tuple(opened[name] for name in (*raw.dims, "u"))
    if decodes:
        yield xr.load_dataset(file)["u"]


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    "options",
    [
        {"values": 10, "u": {"units": "cm/s"}},
        {"values": 10, "u": {"units": "CM/S"}},
        {"values": 0.1 * 3600 / 1852, "u": {"units": "knots"}},
        {"values": 10, "kind": "i2", "u": {"units": "centimeter/s", "add_offset": 3.0}},
        {"kind": "i2", "u": {"scale_factor": 1e-4}},
        {"kind": "i1", "u": {"scale_factor": 5e-4, "_Unsigned": "true"}},
        {"kind": "i2", "u": {"scale_factor": 1e-4, "valid_range": np.float32([-1, 1])}},
        {"kind": "i2", "u": {"scale_factor": 1e-4, "valid_range": np.int16([900, 1100])}},
        {"lon": {"units": "Degrees East", "valid_range": [0.0, 5]}},
    ],
)
def test_values_are_unpacked_and_converted(options, form):
    for table in in_every_form(write(form=form, **options)):
        assert_moves(table)


@pytest.mark.parametrize("header", ["u (cm/s)", "u [cm s-1]", "u cm/s"])
def test_a_csv_header_may_state_units(header):
    Path("u.csv").write_text(f"time,lat,lon,{header}\n0,0,0,10\n86400,0,0,10\n")
    assert_moves("u.csv")


@pytest.mark.parametrize("name, cell", [("(%)", "25"), ("(%)", "25%"), ("(2027)", "0.25")])
def test_percentages_are_converted_once(name, cell):
    Path("v.csv").write_text(f"time,price,volatility {name}\n0,100,{cell}\n1,100,{cell}\n")
    result = manypaths.load("local_vol").run(tables={"volatility": "v.csv"}, paths=1)
    assert result["tables/volatility"] == approx(0.25)


def test_nodes_are_converted_too():
    speed = np.broadcast_to(0.01 * LAT[:, None] * 20, SHAPE)
    file = write(speed, lat={"nodes": np.radians(LAT), "units": "radians"})
    assert drift(file, start_lat=0.5).mean("lon") == approx(A_DAY, rel=1e-4)


@pytest.mark.parametrize("units", ["K", "s/m", "metres a second", "1"])
def test_other_units_are_refused(units):
    with raises(manypaths.InputError, match=f"is in '{units}', and the model takes 'm/s'"):
        drift(write(u={"units": units}))


def test_a_conversion_and_the_models_units_are_shown():
    assert "from 'cm/s' to 'm/s'" in str(drift(write(u={"units": "cm/s"})).diagnostics)
    assert "u(time, lat, lon) in m/s" in command("describe", "drifter")


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    "options",
    [
        {"values": LAND.filled(-9.99), "u": {"valid_range": np.float32([-5, 5])}},
        {"values": LAND.filled(-9.99), "u": {"valid_min": -5.0}},
        {"values": LAND.filled(99), "u": {"valid_max": 5}},
        {"values": LAND.filled(3), "kind": "i2", "u": {"scale_factor": 1e-4, "valid_max": 2000}},
        *(
            {"values": LAND, "kind": kind, "u": {"scale_factor": 1e-3}}
            for kind in ("i1", "u1", "i2", "u2", "i4", "u4", "i8")
        ),
        {"values": LAND, "kind": "f8"},
    ],
)
def test_land_is_missing_however_it_is_marked(options, form):
    for table in in_every_form(write(form=form, **options)):
        assert drift(table).mean("beached") == 1
        assert drift(table, start_lon=-21).mean("lon") == approx(A_DAY - 21)


@pytest.mark.parametrize(
    "time",
    [
        {"units": "hours since 2027-03-01 00:00:00 -06:00", "nodes": HOURS - 6},
        {"units": "hours since 2027-03-01 -06:00", "nodes": HOURS - 6},
        {"units": "hours since 2027-03-01T05:30:00+0530"},
        {"units": "hours since 2027-03-01 00:00 GMT"},
        {"units": "hours since 2027-03-01 UTC"},
        {"units": "Hrs Since 2027-3-1 0:0:0 +0000"},
        {"units": "hours since 20270301"},
        {"units": "days since 1-1-1 00:00:0.0", "nodes": 740042 + HOURS / 24},
        {"units": "fortnights", "nodes": HOURS / 336},
    ],
)
def test_times_in_any_units(time):
    for table in in_every_form(write(RISING, time=time), decodes=False):
        assert_moves(table)


@pytest.mark.parametrize(
    "calendar", ["standard", "proleptic_gregorian", "julian", "noleap", "all_leap", "360_day"]
)
def test_time_passes_by_the_files_calendar(calendar):
    units = "days since 1500-02-28 06:00"
    start = cftime.date2num(cftime.datetime(2028, 2, 28, calendar=calendar), units, calendar)
    time = {"units": units, "calendar": calendar, "nodes": start + HOURS / 24}
    for table in in_every_form(write(RISING, time=time)):
        assert_moves(table, today="2028-02-28")


@pytest.mark.parametrize(
    "time, cause",
    [
        ({"units": "days since 2027-13-01"}, "no moment of the standard calendar"),
        ({"units": "days since 01-03-2027"}, "no moment"),
        ({"units": "days since 2027-03-01 00:00 EST"}, "no moment"),
        ({"units": "months since 2027-03-01"}, "differ in length"),
        ({"units": "timesteps"}, "no unit of time"),
        ({"calendar": "none"}, "cannot be counted"),
        ({"calendar": "360_day"}, "lacks the date 2027-03-31"),
    ],
)
def test_unclear_times_are_refused(time, cause):
    with raises(manypaths.InputError, match=cause):
        drift(write(time=time), today="2027-03-31")


@pytest.mark.parametrize(
    "axes",
    [
        {"time": {"name": "valid_time", "standard_name": "time"}},
        {"time": {"name": "ocean_time"}, "lat": {"name": "yu"}, "lon": {"name": "xu"}},
        {
            "lat": {"name": "j", "units": "degrees", "axis": "Y"},
            "lon": {"name": "i", "units": "degrees", "standard_name": "longitude"},
        },
    ],
)
def test_axes_are_known_by_their_attributes(axes):
    for table in in_every_form(write(RISING, **axes)):
        assert_moves(table)


def test_other_grids_and_formats_are_named_with_a_remedy():
    rotated = {"name": "rlat", "units": "degrees", "axis": "Y", "standard_name": "grid_latitude"}
    lon, lat = np.meshgrid(LON, LAT)
    nodes = {"time": 3600 * HOURS, "nav_lat": (("y", "x"), lat, {"units": "degrees_north"})}
    curved = xr.DataArray(RISING, nodes | {"lon": (("y", "x"), lon)}, ("time", "y", "x"), "u")
    curved.to_netcdf("curved.nc")
    for table in (write(lat=rotated), "curved.nc", "curved.nc:time,nav_lat,lon,u", curved):
        with raises(manypaths.InputError, match=r"curvilinear or rotated.* regrid"):
            drift(table)
    with raises(manypaths.InputError, match="no coordinate 'lat'"):
        drift(write(lat={"name": "y", "units": "km", "axis": "Y"}))
    Path("f.grib").write_bytes(b"GRIB\0\0\0\2" + bytes(200))
    with raises(manypaths.InputError, match=r"a GRIB file.* convert it"):
        drift("f.grib")
    with plain(u=None) as file:
        file.create_dataset("u", data=RISING, compression="lzf")
    # In this process, h5py may have given HDF5 that filter.
    words = [PROGRAM, "run", "drifter", "--table", "u=f.h5"]
    assert re.search(
        r"lzf.* gzip", subprocess.run(words, capture_output=True, text=True, check=False).stderr
    )


def test_a_dataset_of_a_newer_hdf5_is_named_as_such():
    with plain(u=None) as file:
        file.create_dataset("u", data=RISING, compression="gzip", chunks=SHAPE)
    data = bytearray(Path("f.h5").read_bytes())
    layout = data.index(struct.pack("<4I", *SHAPE, 8)) - 11
    assert data[layout : layout + 3] == b"\3\2\4"  # its version, "chunked" and its rank
    data[layout] = 9
    Path("f.h5").write_bytes(data)
    for source in ("f.h5", "f.h5:u"):
        with raises(manypaths.InputError, match=r"newer HDF5.*h5repack"):
            drift(source)


@pytest.mark.parametrize(
    "more",
    [
        {"time": np.arange("2027-03-01", "2027-03-05", dtype="M8[D]").astype("S10")},
        {"run/root": h5py.SoftLink("/")},
        {"old": h5py.SoftLink("/gone"), "far": h5py.ExternalLink("gone.h5", "/u")},
        {"records": np.zeros(3, "f8,S3"), "nothing": h5py.Empty("f8"), "one": 1j},
        {"u": RISING.astype(">f4")},
        {"userblock_size": 1024},
    ],
)
def test_plain_hdf5_reads_whatever_else_it_holds(more):
    with plain(**more) as file:
        file["u"].attrs["rotation"] = file.attrs["rotation"] = np.eye(3)
        file["ring/back"] = file["/"]
        file["latest"] = h5py.SoftLink("/")
    for source in ("f.h5", "f.h5:u", "f.h5:latest/u"):
        assert_moves(source)


def test_scales_that_are_not_attached_do_not_decide_the_order():
    surface = np.array([[0.4, 0.2, 0.1]] * 3)
    with h5py.File("f.h5", "w") as file:
        file.update({"time": [0.0, 1, 2], "price": [50.0, 100, 150], "volatility": surface})
        file["time"].make_scale(), file["price"].make_scale()
    run = manypaths.load("local_vol").run
    with raises(manypaths.InputError, match="could run along several"):
        run(tables={"volatility": "f.h5"})
    named = run(tables={"volatility": "f.h5:time,price,volatility"}, paths=1)
    assert_same_bits(named["tables/volatility"], surface)


def write_virtual(days=4):
    layout = h5py.VirtualLayout(SHAPE, "f8")
    layout[:days] = h5py.VirtualSource("source.h5", "u", SHAPE)[:days]
    with plain(u=None) as file:
        file.create_virtual_dataset("u", layout)


def test_virtual_sources_must_be_there():
    write_virtual()
    with raises(manypaths.InputError, match=r"'source.h5'.* missing"):
        drift("f.h5:u")
    for contents, cause in [({"w": RISING}, "cannot be read"), ({"u": RISING[:1]}, "shape")]:
        with h5py.File("source.h5", "w") as file:
            file.update(contents)
        with raises(manypaths.InputError, match=cause):
            drift("f.h5:u")
    with h5py.File("source.h5", "w") as file:
        file["u"] = RISING
    assert_moves("f.h5:u")
    write_virtual(days=3)
    with raises(manypaths.InputError, match="has no source"):
        drift("f.h5:u")


def test_external_and_unwritten_values_must_be_there(monkeypatch):
    with plain(u=None, far=h5py.ExternalLink("gone.h5", "/u")) as file:
        file.create_dataset("u", data=RISING, external="u.bin")
        file.create_dataset("unwritten", SHAPE, "f8")
        file.create_dataset("begun", SHAPE, "f8", chunks=(1, 3, 5), compression="gzip")[0] = 1
    os.mkdir("elsewhere")
    monkeypatch.chdir("elsewhere")
    assert_moves("../f.h5:u")
    os.truncate("../u.bin", 100)
    causes = {"u": "truncated", "unwritten": "never", "begun": "never", "far": r"link to .*gone"}
    for name, cause in causes.items():
        with raises(manypaths.InputError, match=cause):
            drift("../f.h5:" + name)


@pytest.mark.parametrize("form", ["NETCDF3_CLASSIC", "NETCDF3_64BIT_OFFSET", FORMS[1]])
@pytest.mark.parametrize("unlimited", [[], ["time"]])
def test_a_truncated_classic_file_is_refused_though_its_header_is_padded(form, unlimited):
    field = xr.load_dataset(write(RISING), decode_times=False)
    with netcdf.Dataset("c.nc", "w", format=form) as file:
        file.history = "x" * 2000
        for name in ("time", "lat", "lon", "u"):
            if name != "u":
                file.createDimension(name, None if name in unlimited else field.sizes[name])
            file.createVariable(name, "f4", field[name].dims)[:] = field[name].values
            file[name].setncatts(field[name].attrs)
        del file.history  # whose room stays
    assert_moves("c.nc")
    whole = Path("c.nc").read_bytes()
    assert len(whole) > 2000
    for end in (-1, -100, 50):
        Path("cut.nc").write_bytes(whole[:end])
        with raises(manypaths.InputError, match="truncated"):
            drift("cut.nc")


@pytest.mark.parametrize("kind", ["M8[D]", ">M8[ns]", "m8[h]", "m8[us]"])
def test_npy_with_dates_for_nodes_and_another_writers_header(kind):
    days = np.arange(4).astype("m8[D]")
    np.save("time", (days + np.datetime64("2027-03-01") if "M" in kind else days).astype(kind))
    np.save("lat", LAT.astype("f2"))
    np.save("lon", LON)
    header = b'{"shape" : (4L, 3L, 5L), "fortran_order" : False, "descr" : "<f8"}\n'
    Path("u.npy").write_bytes(
        b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header + RISING.tobytes()
    )
    result = drift("u.npy:time.npy,lat.npy,lon.npy")
    assert result.mean("lon") == approx(A_DAY)
    assert_same_bits(result["tables/u.y"], LAT)
    with raises(manypaths.InputError, match="0 files of nodes"):
        drift("u.npy")


def test_saved_states_give_an_array_its_today():
    field = xr.load_dataset(write())["u"]
    run = manypaths.load("drifter").run
    options = {"tables": {"u": field, "v": 0}, "steps": 4, "parameters": {"diffusivity": 0}}
    for output in (None, "r.h5"):
        first = run(
            today="2027-03-01", horizon="1D", paths=1, save_state=True, output=output, **options
        )
        assert run(initial=output or first, **options).mean("lon") == approx(2 * A_DAY)


def test_a_list_of_times_is_converted():
    def steps(times):
        return manypaths.load("gbm").run(times=times, today="2027-03-01", paths=4)["final"]

    file = write(time={"units": "days since 2027-02-01", "nodes": [59, 89, 120, 181]})
    dates = ["2027-04-01", "2027-05-01", "2027-06-01", "2027-08-01"]
    np.save("months", np.array(dates, "M8[M]"))
    raw = xr.load_dataset(file, decode_cf=False)["time"]
    with netcdf.Dataset(file) as opened:
        for times in (raw, opened["time"], f"@{file}:time", "@months.npy"):
            assert_same_bits(steps(times), steps(dates))
    assert_same_bits(steps([cftime.Datetime360Day(2027, 4, 1)]), steps("30D"))


def test_a_matrix_is_read_by_its_labels_from_every_source():
    names = ["a", "bb", "c"]
    matrix = xr.DataArray([[1, 0.1, 0.2], [0.1, 1, 0.3], [0.2, 0.3, 1]], {"i": names, "j": names})
    shuffled = matrix.isel(j=[2, 0, 1]).rename("correlation")
    shuffled.to_netcdf("new.nc")
    shuffled.to_netcdf("classic.nc", engine="scipy")
    shuffled.to_pandas().to_csv("m.csv")
    for given in (shuffled, "@new.nc", "@classic.nc", "@m.csv"):
        parameters = {"spots": [1, 1, 1], "correlation": given}
        result = manypaths.load("basket").run(parameters=parameters, paths=1)
        assert_same_bits(result["parameters/correlation"][0], matrix.values)
        assert "aligned_columns" in codes(result)


def test_packed_parameters_and_columns_are_unpacked():
    spots = xr.DataArray(np.int16([900, 1100]), dims="i", attrs={"scale_factor": 0.1})
    result = manypaths.load("basket").run(parameters={"spots": spots}, paths=1)
    assert result["parameters/spots"][0] == approx([90, 110])
    run = manypaths.load("gbm").run
    expected = run(sweep={"strike": [90, 110]}, paths=8)["final"]
    for options in ({"scenarios": spots.rename("strike")}, {"scenarios": {"strike": spots}}):
        assert run(paths=8, **options)["final"] == approx(expected)
