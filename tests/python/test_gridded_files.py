"""Tables from HDF5, classic NetCDF and .npy files, whole or damaged."""

import os
import re
import struct
import subprocess
from pathlib import Path

import manypaths
import numpy as np
import pytest
from currents import (
    A_DAY,
    FORMS,
    HOURS,
    LAT,
    LON,
    RISING,
    SHAPE,
    assert_moves,
    drift,
    h5py,
    netcdf,
    plain,
    write,
    xr,
)
from pytest import approx, raises
from support import PROGRAM, assert_same_bits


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
