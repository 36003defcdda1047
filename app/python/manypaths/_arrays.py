"""Reads users' values: names, and those of NumPy, pandas and xarray, which it need not import."""

import os
import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .errors import InputError

Numbers = NDArray[np.float64]


def is_a(value: object, package: str, name: str) -> bool:
    return package in sys.modules and isinstance(value, getattr(sys.modules[package], name))


def is_name(value: object) -> bool:
    return isinstance(value, str | os.PathLike)


def file_name(value: Any, keyword: str) -> str:
    if not is_name(value) or "\0" in os.fsdecode(value) or not os.fsdecode(value):
        raise InputError(f"{keyword} is {value!r}, but must be a name")
    return os.fsdecode(value)


def on_host(value: Any) -> Any:
    """CuPy and PyTorch refuse to copy from a GPU unasked."""
    if is_a(value, "cupy", "ndarray"):
        return value.get()
    return value.detach().cpu() if is_a(value, "torch", "Tensor") else value


def _holds_mask(value: Any) -> bool:
    if not isinstance(value, list | tuple):
        return isinstance(value, np.ma.MaskedArray)
    kinds = set(map(type, value))
    may_hold = any(issubclass(kind, list | tuple | np.ma.MaskedArray) for kind in kinds)
    return may_hold and any(map(_holds_mask, value))


def masked_array(value: Any, what: str) -> NDArray[Any]:
    """An array that keeps every mask. NumPy drops those of a list's entries."""
    try:
        if isinstance(value, list | tuple) and _holds_mask(value):
            value = np.ma.stack([masked_array(entry, what) for entry in value])
        array: NDArray[Any] = np.asanyarray(
            value[...] if is_a(value, "netCDF4", "Variable") else on_host(value)
        )
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{what} must be an array of real numbers: {error}") from None
    return array


def numbers(value: Any, what: str) -> Numbers:
    """Real numbers in C order. A masked or missing one becomes NaN."""
    array = masked_array(value, what)
    try:
        if array.dtype.kind in "biufO" and not (
            array.dtype.kind == "O" and any(isinstance(x, str | bytes) for x in array.flat)
        ):
            return np.asarray(np.ma.filled(array.astype(float, copy=False), np.nan), order="C")
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{what} must be an array of real numbers: {error}") from None
    raise InputError(f"{what} must be real numbers, and not of the type {array.dtype}")


def refuse_masked(value: Any, what: str) -> None:
    if _holds_mask(value) and np.ma.is_masked(masked_array(value, what)):
        raise InputError(f"{what} has a masked value; drop it, or fill it")


def named_items(value: Any, what: str) -> list[tuple[str, Any]]:
    """The entries of a dict, or of a pandas or xarray value that acts as one."""
    if not hasattr(value, "items"):
        raise InputError(f"{what} takes a dict by name, and not {type(value).__name__}")
    items = list(value.items())
    for name, _ in items:
        if not isinstance(name, str) or not name.isprintable():
            raise InputError(f"{what} has the key {name!r}, which is not a name")
    return items
