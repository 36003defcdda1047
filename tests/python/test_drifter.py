"""The drifter on the whole sphere."""

import manypaths
import numpy as np
import pytest
from pytest import approx
from support import assert_within_errors, codes

xr = pytest.importorskip("xarray")

RADIUS = 6371000
A_DAY = np.degrees(0.1 * 86400 / RADIUS)


def drift(u=0, v=0, horizon="1D", steps=24, paths=1, **parameters):
    return manypaths.load("drifter").run(
        tables={"u": u, "v": v},
        horizon=horizon,
        steps=steps,
        paths=paths,
        parameters={"diffusivity": 0, **parameters},
    )


def along_the_equator(lon, speeds):
    return [0], [0], lon, [[speeds]]


@pytest.mark.parametrize("start", [-15.5, 344.5, 704.5])
@pytest.mark.parametrize(
    "lon", [np.arange(0, 360, 10), np.arange(-180, 181, 10), np.arange(-10, 371, 10), [330, 350]]
)
def test_longitude_wraps(lon, start):
    result = drift(
        along_the_equator(lon, np.where(np.mod(lon, 360) > 180, -0.1, 0.1)), start_lon=start
    )
    assert result.mean("lon") == approx(start - A_DAY, abs=1e-9)
    assert not result.warnings


def test_the_gap_of_a_global_grid_is_one_more_cell():
    lon = np.arange(0, 360, 10)
    table = along_the_equator(lon, np.where(lon == 0, 2e-4, 0))
    assert drift(table, start_lon=-5).mean("lon") + 5 == approx(A_DAY / 1000, rel=1e-4)


def test_a_region_may_straddle_the_seam():
    field = xr.DataArray(
        [[[0.3, 0.1, 0.1, 0.2]]], {"time": [0], "lat": [0], "lon": [170, 175, -175, -170]}, name="u"
    )
    field.to_netcdf("f.nc", engine="scipy")
    for table in ("f.nc", field, field.sortby("lon")):
        assert drift(table, start_lon=179.99).mean("lon") == approx(179.99 + A_DAY, abs=1e-9)
        beyond = drift(table, start_lon=-100)
        assert beyond.mean("lon") == approx(-100 + 2 * A_DAY, abs=1e-9)
        assert any("table" in code for code in codes(beyond)) and beyond.warnings


@pytest.mark.parametrize("side", [1, -1])
@pytest.mark.parametrize("start", [0, 3])
def test_a_particle_goes_over_the_pole(side, start):
    """The sphere turns about the axis through longitude 90 on the equator."""
    lat, lon = side * np.linspace(80, 90, 41), np.arange(0, 360, 0.25)
    north, east = np.radians(lat)[:, None], np.radians(lon)
    u = 0.5 * side * np.sin(north) * np.sin(east)
    v = 0.5 * side * np.cos(east) + 0 * north
    tables = (([0], lat, lon, [speeds]) for speeds in (u, v))
    result = drift(*tables, "10D", 240, start_lat=side * 89, start_lon=start)

    def point(lon, lat):
        lon, lat = np.radians([lon, lat])
        return np.array([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)])

    turn, (x, y, z) = side * 0.5 * 864000 / RADIUS, point(start, side * 89)
    truth = [x * np.cos(turn) - z * np.sin(turn), y, x * np.sin(turn) + z * np.cos(turn)]
    _, end_lon, end_lat = result["final"].ravel()
    assert abs(end_lat) < 88
    assert RADIUS * np.linalg.norm(point(end_lon, end_lat) - truth) < 10


def test_a_current_towards_the_pole_stops_there():
    assert 89.98 < drift(v=0.5, horizon="10D", steps=240, start_lat=89).mean("lat") <= 90
    assert drift(v=5, horizon="10D", steps=1, start_lat=70)["failed"] == 1


def test_diffusion_around_the_pole():
    """On a sphere, the mean sine of the latitude decays at the rate 2 K / R^2."""
    result = drift(horizon="10D", steps=10, paths=2**14, start_lat=89, diffusivity=2e4)
    heights = np.sin(np.radians(result["final"][0, 2]))
    truth = np.sin(np.radians(89)) * np.exp(-2 * 2e4 * 864000 / RADIUS**2)
    assert_within_errors(heights.mean(), truth, heights.std() / 2**7)
    assert result["final"][0, 2].max() <= 90
