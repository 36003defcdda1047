"""Dates, durations and tenors, as the text that the engine reads."""

import datetime
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._arrays import is_a
from .errors import InputError
from .lib import _engine

_DATES = (datetime.date, np.datetime64)
_DURATIONS = (datetime.timedelta, np.timedelta64)


def written_time(value: Any) -> str | None:
    """The text of a date or a duration, and None for anything else. Dates count in UTC."""
    if is_a(value, "cftime", "datetime"):
        if value.calendar not in ("standard", "gregorian", "proleptic_gregorian"):
            raise InputError(
                f"{value} is a date of the {value.calendar} calendar, which is taken only in a "
                "list of times; give the duration since time 0"
            )
        return str(value.change_calendar("proleptic_gregorian").isoformat())
    if isinstance(value, datetime.datetime) and value.tzinfo is not None:
        value = value.astimezone(datetime.timezone.utc).replace(tzinfo=None)
    try:
        if isinstance(value, _DATES):
            text = str(np.datetime64(value).astype("datetime64[us]"))
            return text.removesuffix("T00:00:00.000000")
        if isinstance(value, _DURATIONS):
            return f"{float(np.timedelta64(value) / np.timedelta64(1, 's'))!r}S"
    except (TypeError, ValueError):
        raise InputError(f"{value!r} is not a date, or a duration of fixed length") from None
    return None


def holds_dates(array: NDArray[Any]) -> bool:
    """Whether it is a column of dates or durations, as objects or as text, by its first entry."""
    if array.dtype.kind not in "mMOUT" or array.ndim != 1 or array.size == 0:
        return False
    first = array[0]
    return (
        array.dtype.kind in "mM"
        or isinstance(first, _DATES + _DURATIONS)
        or is_a(first, "cftime", "datetime")
        or _engine.is_written_time(str(first).encode(errors="replace").decode())
    )


def time_texts(array: NDArray[Any], what: str) -> list[str]:
    """The text of each entry, whether it is a time or not."""
    if np.ma.is_masked(array):
        raise InputError(f"{what} has a masked entry; drop it, or fill it")
    texts = (x.decode(errors="replace") if isinstance(x, bytes) else x for x in array)
    return [(written_time(x) or str(x)).encode(errors="replace").decode() for x in texts]
