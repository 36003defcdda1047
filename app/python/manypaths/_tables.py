"""Takes a user's curve, surface or field apart into its values and coordinates, for the engine."""

import re
from typing import Any

import numpy as np

from ._arrays import is_a, numbers
from ._labels import indexes
from ._variables import Variable, coordinate_of, values_of
from .errors import InputError
from .lib import _engine

Axes = list[tuple[Any, Any]]  # each one's name, or None, and its nodes


def _only_counts(nodes: Any) -> bool:
    """pandas gives such an index to data that has none."""
    return is_a(nodes, "pandas", "RangeIndex") and nodes.name is None


def _from_frame(frame: Any, axes: list[str], what: str) -> tuple[Axes, Any]:
    """A grid, or else columns with a row for each point."""
    keys = [column for column in frame.columns if str(column).lower() in map(str.lower, axes)]
    if frame.shape[1] == len(axes) + 1 and not keys and _only_counts(frame.index):
        raise InputError(
            f"{what} has the columns {list(frame.columns)}; name those of its nodes after the axes "
            f"{axes}, or make them its index"
        )
    frame = frame.set_index(keys) if keys else frame
    if len(keys) not in (0, len(axes)) or ((keys or len(axes) == 1) and frame.shape[1] != 1):
        raise InputError(
            f"{what} needs a column for each of the axes {axes}, and one for the value"
        )
    if frame.index.nlevels == len(axes) and frame.shape[1] == 1:
        return _from_series(frame.iloc[:, 0], what)
    return [(frame.index.name, frame.index), (frame.columns.name, frame.columns)], frame


def _from_series(series: Any, what: str) -> tuple[Axes, Any]:
    if series.index.has_duplicates:
        raise InputError(f"{what} has two values at {series.index[series.index.duplicated()][0]}")
    if series.index.nlevels == 1:
        return [(series.index.name, series.index)], series
    if series.index.nlevels > 2:
        field = series.to_xarray()
        if field.size != len(series):
            raise InputError(
                f"{what} needs a whole grid, but lacks {field.size - len(series)} rows"
            )
        return [(dim, field[dim]) for dim in field.dims], field
    grid = series.unstack()
    return [(grid.index.name, grid.index), (grid.columns.name, grid.columns)], grid


def _label_texts(nodes: Any, what: str) -> list[str]:
    """Equal for equal nodes, whatever their type."""
    array = coordinate_of(nodes, "", [""], what).values
    try:
        return [repr(float(node)) for node in np.ravel(array)]
    except (TypeError, ValueError):
        return [str(node) for node in np.ravel(array)]


def _from_tuple(value: tuple[Any, ...], axes: list[str], what: str) -> tuple[Axes, Any]:
    """It is read by position. Its parts may have other labels, but none that contradict that."""
    *given, values = value
    names = [getattr(nodes, "name", None) for nodes in given]
    for order in (
        names,
        getattr(values, "dims", ()) if is_a(values, "xarray", "DataArray") else (),
    ):
        for name, axis in zip(order, axes, strict=False):
            if any(_engine.is_same_axis(str(name), other) for other in axes if other != axis):
                raise InputError(
                    f"{what} has {name!r} in the place of {axis!r}: its axes are in another order "
                    f"than the model's {axes}"
                )
    if len(given) > 1 and indexes(values):
        nodes = [_label_texts(points, what) for points in given]
        for own, index in zip(nodes, indexes(values), strict=False):
            labels = own if index is None or _only_counts(index) else _label_texts(index, what)
            if labels != own and any(sorted(labels) == sorted(other) for other in nodes):
                raise InputError(
                    f"the labels of the values of {what} are its nodes in another order; give "
                    "those values alone, which are then read by their labels"
                )
    return list(zip([*axes, *[None] * len(given)], given, strict=False)), values


def _take_apart(value: Any, axes: list[str], what: str) -> tuple[Axes, Any]:
    if is_a(value, "pandas", "DataFrame"):
        return _from_frame(value, axes, what)
    if is_a(value, "pandas", "Series"):
        return _from_series(value, what)
    if isinstance(value, tuple) and value:
        return _from_tuple(value, axes, what)
    if not isinstance(value, dict):
        array = numbers(value, what)
        if array.ndim == 0:
            return [(axis, [0.0]) for axis in axes], array.reshape([1] * len(axes))
        if len(axes) == 1 and isinstance(value, np.ndarray) and array.shape[1:] == (2,):
            return [(axes[0], array[:, 0])], array[:, 1]
    raise InputError(
        f"{what} needs its nodes and its values as a tuple ({', '.join(axes)}, values), or as a "
        "pandas or xarray value"
    )


def _plain_name(name: Any) -> str:
    """A grid's corner, such as time/price, names the axis that runs down first."""
    return re.split(r"[/\\]", str(name).encode(errors="replace").decode())[0]


def table_variables(value: Any, axes: list[str], what: str) -> list[Variable]:
    """The values, and then their coordinates."""
    of_nodes = f"the nodes of {what}"
    if is_a(value, "xarray", "DataArray"):
        return [
            values_of(value, [*map(_plain_name, value.dims)], what),
            *(
                coordinate_of(nodes, _plain_name(name), [*map(_plain_name, nodes.dims)], of_nodes)
                for name, nodes in value.coords.items()
            ),
        ]
    given, values = _take_apart(value, axes, what)
    if any(_only_counts(nodes) for _, nodes in given):
        raise InputError(
            f"{what} has pandas' default index 0, 1, 2 in place of nodes; use set_index or "
            "index_col, or name the index if those are the nodes"
        )
    names = [
        _engine.unnamed_dimension(place) if name is None else _plain_name(name)
        for place, (name, _) in enumerate(given)
    ]
    grid = values_of(values, names, what)
    coordinates = [
        coordinate_of(nodes, name, [name], of_nodes)
        for name, (_, nodes) in zip(names, given, strict=True)
    ]
    shapes = [coordinate.values.shape for coordinate in coordinates]
    if len(given) != len(axes) or shapes != [(n,) for n in grid.values.shape]:
        raise InputError(
            f"{what} has the axes {axes}, and needs a value for each of their nodes, but its nodes "
            f"have the shapes {shapes} and its values {grid.values.shape}"
        )
    return [grid, *coordinates]
