"""Puts a user's curve, surface or field in the order of the model's axes, with rising nodes."""

from typing import Any

import numpy as np

from ._arrays import Numbers, is_a, numbers
from ._labels import indexes
from ._times import TimeScale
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


def _from_tuple(
    value: tuple[Any, ...], axes: list[str], what: str, scale: TimeScale
) -> tuple[Axes, Any]:
    """The values may have labels in other units, but not the same nodes in another arrangement."""
    *given, values = value
    nodes = [
        _nodes(points, f"the nodes of {what}", axis, scale).tolist()
        for points, axis in zip(given, [*axes, *[""] * len(given)], strict=False)
    ]
    for own, index in zip(nodes, indexes(values), strict=False):
        if index is None or _only_counts(index) or len(given) < 2:
            continue
        try:
            labels = _nodes(index, what, "", scale).tolist()
        except InputError:
            continue
        if labels != own and any(np.array_equal(np.sort(labels), np.unique(n)) for n in nodes):
            raise InputError(
                f"the labels of the values of {what} are its nodes in another order; give those "
                "values alone, which are then read by their labels"
            )
    return list(zip([*axes, None], nodes, strict=False)), values


def _take_apart(value: Any, axes: list[str], what: str, scale: TimeScale) -> tuple[Axes, Any]:
    if is_a(value, "xarray", "DataArray"):
        spare = [dim for dim in value.dims if value.sizes[dim] == 1 and dim not in axes]
        value = value.squeeze(spare) if value.ndim == len(axes) + len(spare) else value
        if missing := [dim for dim in value.dims if dim not in value.coords]:
            raise InputError(f"{what} has no coordinates along {missing[0]!r}")
        return [(dim, value[dim]) for dim in value.dims], value
    if is_a(value, "pandas", "DataFrame"):
        return _from_frame(value, axes, what)
    if is_a(value, "pandas", "Series"):
        return _from_series(value, what)
    if isinstance(value, tuple) and value:
        return _from_tuple(value, axes, what, scale)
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


def _nodes(given: Any, what: str, axis: str, scale: TimeScale) -> Numbers:
    """pandas reads the numbers in a file's header as text."""
    if _engine.is_time_axis(axis):
        given = scale.convert(given, f"one of {what}")
    if is_a(given, "pandas", "Index") and all(isinstance(node, str) for node in given):
        try:
            given = [float(node) for node in given]
        except ValueError as error:
            raise InputError(f"{what} must be numbers: {error}") from None
    return numbers(given, what)


def _cf_units(nodes: Any) -> tuple[str, str] | None:
    """The units and calendar of an xarray coordinate that has not been decoded."""
    if is_a(nodes, "xarray", "DataArray") and nodes.dtype.kind in "iuf" and "units" in nodes.attrs:
        return str(nodes.attrs["units"]), str(nodes.attrs.get("calendar", ""))
    return None


def _check_numbers(nodes: list[Numbers], grid: Any, axes: list[str], what: str) -> None:
    """The nodes are sorted. A field's values may be missing, and it gives no grid."""
    for axis, points in zip(axes, nodes, strict=True):
        if len(bad := points[~np.isfinite(points)]):
            raise InputError(f"{what} needs finite nodes, but has one at {axis} {bad[0]}")
        if len(repeated := points[1:][points[1:] == points[:-1]]):
            raise InputError(f"{what} has two nodes at {axis} {repeated[0]}")
    if grid is not None and len(places := np.argwhere(~np.isfinite(grid))):
        at = " and ".join(f"{axes[a]} {nodes[a][i]}" for a, i in enumerate(places[0]))
        raise InputError(f"{what} needs finite values, but has {grid[tuple(places[0])]} at {at}")


def _model_order(spec: _engine.Spec, name: str, given: Axes, axes: list[str]) -> list[int]:
    """For each of the model's axes, its place among the given ones."""
    names = [str(axis) for axis, _ in given]
    places = [
        next((i for i, own in enumerate(names) if _engine.is_same_axis(own, axis)), None)
        for axis in axes
    ]
    unnamed = {*names} == {"None"}
    if len(axes) > 2 and None in places and not unnamed:
        raise InputError(
            f"the table {name} has the axes {names}; rename them to the model's {axes}"
        )
    if len(axes) == 2 and places == [None, None] and not unnamed:
        message = (
            f"the table {name} has the axes {[axis for axis, _ in given]}, which were taken in "
            f"this order for the model's {axes}; give them those names to be sure"
        )
        spec.warn("table_orientation", message, [name])
    others = (i for i in range(len(axes)) if i not in places)
    return [next(others) if place is None else place for place in places]


def set_table(
    spec: _engine.Spec, name: str, value: Any, declared: dict[str, Any], scale: TimeScale
) -> None:
    what, axes = f"the table {name}", declared["axes"]
    given, values = _take_apart(value, axes, what, scale)
    if any(_only_counts(points) for _, points in given):
        raise InputError(
            f"{what} has pandas' default index 0, 1, 2 in place of nodes; use set_index or "
            "index_col, or name the index if those are the nodes"
        )
    is_float32 = getattr(values, "dtype", None) == np.float32
    grid = numbers(values, what, np.float32 if is_float32 else np.float64)
    shapes = [np.shape(points) for _, points in given]
    if len(given) != len(axes) or shapes != [(n,) for n in grid.shape]:
        raise InputError(
            f"{what} has the axes {axes}, and needs a value for each of their nodes, but its nodes "
            f"have the shapes {shapes} and its values {grid.shape}"
        )
    places = _model_order(spec, name, given, axes)
    grid, nodes = grid.transpose(places), []
    for axis, place in enumerate(places):
        points = _nodes(given[place][1], f"the nodes of {what}", axes[axis], scale)
        if _engine.is_time_axis(axes[axis]) and (units := _cf_units(given[place][1])):
            points = np.array(spec.convert_cf_times(points.tolist(), *units, name, *scale))
        if (np.diff(points) < 0).any():
            order = np.argsort(points)
            points, grid = points[order], grid.take(order, axis)
        nodes.append(points)
    _check_numbers(nodes, None if declared["is_field"] else grid, axes, what)
    spec.set_table(name, [points.tolist() for points in nodes], np.ascontiguousarray(grid))
