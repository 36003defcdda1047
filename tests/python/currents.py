"""A current of 0.1 m/s, as its makers really save it, carries a drifter equally far each time."""

import manypaths
import numpy as np
import pytest
from pytest import approx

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
