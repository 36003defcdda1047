"""Dates, durations and tenors, as the text that the engine reads."""

import datetime
from typing import Any, NamedTuple

import numpy as np

from .errors import InputError
from .lib import _engine


def written_time(value: Any) -> str | None:
    """The text of a date or a duration, and None for anything else. Dates count in UTC."""
    if isinstance(value, datetime.datetime) and value.tzinfo is not None:
        value = value.astimezone(datetime.timezone.utc).replace(tzinfo=None)
    if not isinstance(value, datetime.date | np.datetime64 | datetime.timedelta | np.timedelta64):
        return None
    try:
        if isinstance(value, datetime.date | np.datetime64):
            return str(np.datetime64(value).astype("datetime64[us]")).removesuffix(
                "T00:00:00.000000"
            )
        return f"{float(np.timedelta64(value) / np.timedelta64(1, 's'))!r}S"
    except (TypeError, ValueError):
        raise InputError(f"{value!r} is not a date, or a duration of fixed length") from None


class TimeScale(NamedTuple):
    """The date of time 0, or "", and the model's unit in seconds, or 0."""

    today: str
    unit: float

    def convert(self, nodes: Any, what: str) -> Any:
        """The nodes with numbers in place of any dates, durations and tenors."""
        array = np.asarray(nodes)
        if array.dtype.kind not in "mMOU" or array.ndim != 1:
            return nodes
        return [_engine.parse_time(written_time(node) or str(node), what, *self) for node in array]
