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


def numbers(value: Any, what: str, kind: Any = np.float64) -> Numbers:
    """Real numbers of this kind, in C order. A masked or missing one becomes NaN."""
    try:
        array = np.asanyarray(on_host(value))
        if array.dtype.kind in "biufO" and not (
            array.dtype.kind == "O" and any(isinstance(x, str | bytes) for x in array.flat)
        ):
            return np.asarray(np.ma.filled(array.astype(kind, copy=False), np.nan), order="C")
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{what} must be an array of real numbers: {error}") from None
    raise InputError(f"{what} must be real numbers, and not of the type {array.dtype}")


def named_items(value: Any, what: str) -> list[tuple[str, Any]]:
    """The entries of a dict, or of a pandas or xarray value that acts as one."""
    if not hasattr(value, "items"):
        raise InputError(f"{what} takes a dict by name, and not {type(value).__name__}")
    items = list(value.items())
    for name, _ in items:
        if not isinstance(name, str) or not name.isprintable():
            raise InputError(f"{what} has the key {name!r}, which is not a name")
    return items
