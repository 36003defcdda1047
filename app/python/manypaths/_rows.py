"""Reads named columns of scenarios, parameter rows or initial states, in any of their forms."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ._arrays import Numbers, is_a, masked_array, named_items, numbers, on_host
from ._labels import indexes
from ._times import holds_dates, time_texts
from ._variables import decoded, has_time_units
from .errors import InputError

Columns = list[tuple[str, Any]]
IsKnown = Callable[[str], bool]  # whether the model has a number of this name

_LABEL_NAMES = ("label", "name", "scenario")
_COUNTER_NAMES = ("chain", "draw", "index", "path", "sample")


class Rows(NamedTuple):
    names: list[str]
    values: Numbers  # [row][name]
    labels: list[str]  # one a row, or none


def is_text(column: Any) -> bool:
    array = np.asarray(on_host(column))
    is_textual = array.ndim == 1 and array.dtype.kind in "OUT" and array.size > 0
    return is_textual and all(isinstance(entry, str) for entry in array)


def _xarray_columns(value: Any, what: str, is_known: IsKnown) -> tuple[Columns, Any]:
    if is_a(value, "xarray", "DataArray"):
        value = (
            value.squeeze("scenario") if value.sizes.get("scenario") == 1 < value.ndim else value
        )
        named = [dim for dim in value.dims if dim in value.coords and is_text(value[dim])]
        if value.ndim == 1 and isinstance(value.name, str):
            value = value.to_dataset()
        elif value.ndim == 2 and named:
            value = value.to_dataset(dim="state_name" if "state_name" in named else named[-1])
        else:
            raise InputError(
                f"{what} as a DataArray needs one dimension and a name, or two dimensions of which "
                f"one has a coordinate of names; it has the dimensions {value.dims}"
            )
    if {"chain", "draw"} <= set(value.dims):
        value = value.stack(_row=("chain", "draw"))
    shared = [dim for dim in value.dims if all(dim in v.dims for v in value.data_vars.values())]
    if len(shared) != 1 and "_row" not in shared:
        raise InputError(
            f"{what} needs its rows along the one dimension that all its variables share, but they "
            f"share {shared or 'none'}; give a dict of arrays, with the rows first"
        )
    rows = "_row" if "_row" in shared else shared[0]
    columns = [
        (name, np.asarray(decoded(column.transpose(rows, ...), f"the column {name!r} of {what}")))
        for name, column in named_items(value, what)
    ]
    columns[:0] = [
        (name, coordinate.values)
        for name, coordinate in value.coords.items()
        if coordinate.dims in ((), (rows,)) and name not in value.indexes and is_known(str(name))
    ]
    return columns, value.indexes.get(rows)


def _shared_index(columns: Columns, what: str) -> Any:
    found = [(name, axes[0]) for name, column in columns if (axes := indexes(column))]
    found = [(name, index) for name, index in found if index is not None]
    for name, index in found[1:]:
        if not index.equals(found[0][1]):
            raise InputError(
                f"the columns {found[0][0]!r} and {name!r} of {what} have different indexes; give "
                "a DataFrame to pair them by label, or NumPy arrays to pair them by position"
            )
    return found[0][1] if found else None


def named_columns(value: Any, what: str, is_known: IsKnown) -> tuple[Columns, Any]:
    """The named columns, and the pandas Index of their rows if there is one."""
    if is_a(value, "xarray", "Dataset") or is_a(value, "xarray", "DataArray"):
        return _xarray_columns(value, what, is_known)
    if is_a(value, "pandas", "Series"):
        return named_columns(value.to_frame(), what, is_known)
    if is_a(value, "pandas", "DataFrame"):
        return named_items(value, what), value.index
    if isinstance(value, np.ndarray) and value.dtype.names:
        return [(name, value[name]) for name in value.dtype.names], None
    if isinstance(value, list) and all(isinstance(row, Mapping) for row in value):
        if any(row.keys() != value[0].keys() for row in value):
            raise InputError(f"the rows of {what} do not all have the same names")
        value = {name: [row[name] for row in value] for first in value[:1] for name in first}
    if not isinstance(value, Mapping):
        raise InputError(
            f"{what} needs names for its columns: give a dict of arrays, a DataFrame, a Dataset or "
            f"a file's name, and not {type(value).__name__}"
        )
    columns = named_items(value, what)
    return columns, _shared_index(columns, what)


def _read_index(index: Any, what: str, is_known: IsKnown) -> tuple[Columns, list[str]]:
    """A named level is a column, as in a CSV file, unless it only counts or labels the rows."""
    columns, texts = [], []
    if {"chain", "draw"} < set(index.names):
        draws = index.to_frame(index=False)[["chain", "draw"]]
        if draws.duplicated().any():
            raise InputError(
                f"{what} has several rows for one draw, along the index {list(index.names)}; give "
                "the Dataset itself, or a column for each element"
            )
    for place, name in enumerate(index.names):
        level = index.get_level_values(place)
        if isinstance(name, str) and is_known(name):
            columns.append((name, level))
        elif is_text(level) or level.dtype.kind == "M":
            texts.append(level.astype(str))
        elif isinstance(name, str) and name not in _COUNTER_NAMES:
            is_count = level.dtype.kind in "iu" and level[0] in (0, 1) and all(np.diff(level) == 1)
            columns += [] if is_count else [(name, level)]
    return columns, [", ".join(parts) for parts in zip(*texts, strict=True)]


def read_rows(value: Any, what: str, is_known: IsKnown, ignored: Sequence[str] = ()) -> Rows:
    """A column with further axes stands for an array's elements, and a number fills its column."""
    columns, index = named_columns(value, what, is_known)
    labels: list[str] = []
    if index is not None and len(index) > 0:
        levels, labels = _read_index(index, what, is_known)
        # set_index(drop=False) leaves the same values in both places.
        given = dict(columns)
        columns[:0] = [
            (n, level) for n, level in levels if not np.array_equal(given.get(n, []), level)
        ]
    names, parts = [], []
    for name, column in columns:
        if name.lower() in _LABEL_NAMES and np.ndim(column) == 1 and not is_known(name):
            labels = [str(label) for label in masked_array(column, what)]
            continue
        # The engine drops an ignored column, and so must see its name.
        own = f"the column {name!r} of {what}"
        array = numbers(np.nan if name in ignored else decoded(column, own), own)
        for place in np.ndindex(array.shape[1:]):
            names.append(name + "".join(f"[{i}]" for i in place))
            parts.append(array[(..., *place)])
    lengths = {len(part) for part in parts if part.ndim == 1} | ({len(labels)} - {0})
    if len(lengths) > 1 or not parts or 0 in lengths:
        found = f"the lengths {sorted(lengths)}" if parts else "none"
        raise InputError(f"{what} needs columns of one length above 0, but has {found}")
    values = np.empty((max(lengths, default=1), len(parts)))
    for i, part in enumerate(parts):
        values[:, i] = part
    return Rows(names, values, labels)


def _data_columns(value: Any, is_known: IsKnown) -> dict[str, Any]:
    """With the index as a column, unless it only counts the rows."""
    columns, index = named_columns(value, "data", is_known)
    if len(dict(columns)) < len(columns):
        raise InputError("data has two columns of one name")
    for place, name in enumerate([] if index is None else index.names):
        level = index.get_level_values(place)
        if name not in dict(columns) and (isinstance(name, str) or holds_dates(np.asarray(level))):
            columns.insert(0, (name if isinstance(name, str) else "index", level))
    found = dict(columns)
    for name, column in columns:
        if is_known(name) and masked_array(column, "data").ndim == 0:
            raise InputError(f"the column {name!r} of data must be an array, with a value a row")
        if is_a(value, "xarray", "Dataset") and np.ndim(column) == 1:
            found[name] = value[name]  # which has its attributes
        elif is_a(column, "pandas", "Series"):
            is_holed = column.hasnans and column.dtype.kind not in "mM"
            found[name] = column.to_numpy(na_value=np.nan) if is_holed else column.to_numpy()
    return found


def read_data(value: Any, is_known: IsKnown, model_times: Callable[[Any], Any]) -> Rows:
    """A filter's observations. Times that are not numbers go as the rows' labels.

    They are in the column time, or else in the only one of dates or durations. Failing both, the
    engine looks among the columns of numbers, as it does in a file.
    """
    columns, texts = _data_columns(value, is_known), []
    others = {
        name: masked_array(column, f"the column {name!r} of data")
        for name, column in columns.items()
        if not is_known(name)
    }
    found = [name for name in columns if name.lower() == "time"] or [
        name
        for name, array in others.items()
        if holds_dates(array) or has_time_units(columns[name], dates_only=True)
    ]
    if len(found) > 1:
        raise InputError(f"data has times in the columns {found}; name one of them 'time'")
    if found:
        what = "the times of data"
        times = masked_array(model_times(columns.pop(found[0])), what)
        texts = [] if times.dtype.kind in "biuf" else time_texts(times.ravel(), what)
        columns = {"time": np.full(len(texts), np.nan) if texts else times, **columns}
    ignored = [
        name
        for name, array in others.items()
        if found or array.ndim != 1 or array.dtype.kind not in "iuf"
    ]
    plain = {name: masked_array(decoded(own, "data"), "data") for name, own in columns.items()}
    return read_rows(plain, "data", is_known, ignored)._replace(labels=texts)


def element_labels(value: Any) -> list[tuple[str, list[str]]]:
    """Each column's labels of text, which may name the elements of an array."""
    columns = value.items() if isinstance(value, Mapping) else []
    return [
        (f"the column {name!r}", list(index))
        for name, column in columns
        if len(indexes(column)) > 1
        for index in indexes(column)
        if index is not None and is_text(index)
    ]
