"""Inputs mean what their attributes and labels say: units, packing, missing values and times."""

from pathlib import Path

import manypaths
import numpy as np
import pytest
from currents import (
    A_DAY,
    FORMS,
    HOURS,
    LAND,
    LAT,
    RISING,
    SHAPE,
    assert_moves,
    cftime,
    drift,
    in_every_form,
    netcdf,
    write,
    xr,
)
from pytest import approx, raises
from support import assert_same_bits, codes, command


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
