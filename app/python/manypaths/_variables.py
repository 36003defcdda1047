"""Hands arrays and their attributes, as they are, to the engine's decoder of gridded data."""

import sys
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._arrays import is_a, is_name, masked_array, numbers
from ._times import holds_dates, time_texts
from .lib import _engine

_PACKING = ("scale_factor", "add_offset", "_Unsigned")
_MEANING = ("units", "calendar", "standard_name", "axis")


class Variable(NamedTuple):
    name: str
    dimensions: list[str]
    values: NDArray[Any]
    attributes: dict[str, Any]  # text, or an array of one axis
    stored_type: Any = None  # the dtype before xarray unpacked the values
    has_default_fill: bool = False  # whether NetCDF's may mark missing values

    def copy_into(self, target: NDArray[Any]) -> None:
        np.copyto(target, np.ma.getdata(self.values), casting="unsafe")
        if np.ma.is_masked(self.values):
            target[np.ma.getmaskarray(self.values)] = np.nan


def _attribute(value: Any) -> Any:
    array = np.ravel(value)
    if array.dtype.kind in "iuf":
        return array
    return " ".join(x.decode(errors="replace") if isinstance(x, bytes) else str(x) for x in array)


def _attributes(given: Any) -> dict[str, Any]:
    """Those of xarray, h5py or netCDF4."""
    found = vars(given) if is_a(given, "netCDF4", "Variable") else getattr(given, "attrs", {})
    return {name: _attribute(found[name]) for name in _engine.decoded_attributes if name in found}


def _stored_values(variable: Any) -> Any:
    """Of a netCDF4 variable, which would mask and unpack them by rules of its own."""
    mask, scale = variable.mask, variable.scale
    variable.set_auto_maskandscale(False)
    try:
        return variable[...]
    finally:
        variable.set_auto_mask(mask)
        variable.set_auto_scale(scale)


def values_of(given: Any, dimensions: Sequence[str], what: str, name: str = "") -> Variable:
    if is_a(given, "netCDF4", "Variable"):
        return Variable(name, [*dimensions], _stored_values(given), _attributes(given), None, True)
    array = masked_array(given, what)
    array = array if array.dtype.kind in "biuf" else numbers(array, what)
    attributes, encoding = _attributes(given), getattr(given, "encoding", {})
    packing = {key: _attribute(encoding[key]) for key in _PACKING if key in encoding}
    is_unpacked = packing and array.dtype.kind == "f" and attributes.keys().isdisjoint(_PACKING)
    attributes |= packing if is_unpacked else {}
    return Variable(
        name,
        list(dimensions),
        array,
        attributes,
        np.dtype(encoding.get("dtype", array.dtype)) if is_unpacked else None,
        "_FillValue" not in encoding and ("source" in encoding or "scale_factor" in attributes),
    )


def coordinate_of(given: Any, name: str, dimensions: Sequence[str], what: str) -> Variable:
    """Dates go as text, except those of cftime, which need their calendar."""
    array = masked_array(given, what)
    if array.dtype.kind in "biuf":
        return values_of(given, dimensions, what, name)
    attributes = {k: v for k, v in _attributes(given).items() if k in ("standard_name", "axis")}
    if array.ndim == 1 and len(array) and all(is_a(node, "cftime", "datetime") for node in array):
        import cftime

        attributes |= {"units": "seconds since 1970-01-01", "calendar": array[0].calendar}
        array = np.asarray(cftime.date2num(array, attributes["units"], array[0].calendar), float)
    elif array.ndim == 1:
        attributes |= {"axis": "T"} if holds_dates(array) else {}
        array = np.array(time_texts(array, what), str)
    return Variable(name, list(dimensions), array, attributes)


def has_time_units(given: Any, dates_only: bool = False) -> bool:
    """Whether it holds numbers that need their units, or cftime's dates, which need a calendar."""
    if is_name(given) or isinstance(given, Mapping) or not hasattr(given, "__len__"):
        return False
    units = str(_attributes(given).get("units", ""))
    array = masked_array(given, "the times") if "cftime" in sys.modules or units else np.empty(0)
    if array.dtype.kind in "iuf":
        return " since " in units.lower() if dates_only else units != ""
    return array.ndim == 1 and array.size > 0 and is_a(array[0], "cftime", "datetime")


def decoded(given: Any, what: str) -> Any:
    """The numbers that a DataArray stands for, if they may be packed or missing; else the value."""
    if not is_a(given, "xarray", "DataArray") or given.dtype.kind not in "iuf" or given.size == 0:
        return given
    variable = values_of(given, [""] * given.ndim, what)
    is_plain = variable.attributes.keys() <= {*_MEANING} and not variable.has_default_fill
    return given.values if is_plain else _engine.decode_values(variable, what)
