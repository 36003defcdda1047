"""The labels along the axes of pandas and xarray values. Position must never overrule them."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from ._arrays import Numbers, is_a, numbers, refuse_masked
from .errors import InputError


def indexes(value: Any) -> list[Any]:
    """The pandas Index of each axis, or None where it has none. A plain array gives no entries."""
    if is_a(value, "xarray", "DataArray"):
        return [value.indexes.get(dim) for dim in value.dims]
    is_labelled = is_a(value, "pandas", "Series") or is_a(value, "pandas", "DataFrame")
    return list(value.axes) if is_labelled else []


def labels(value: Any) -> list[list[str]]:
    """As text, since pandas reads a number as text in a header and as a number below it."""
    return [[] if index is None else [str(label) for label in index] for index in indexes(value)]


def require_one_order(axes: Iterable[tuple[str, list[str]]]) -> None:
    """Nothing is realigned, since an array without labels could follow either order."""
    seen: dict[tuple[str, ...], tuple[str, list[str]]] = {}
    for what, order in axes:
        other, expected = seen.setdefault(tuple(sorted(order)), (what, order))
        if order != expected:
            raise InputError(
                f"{other} and {what} have the same labels in different orders, {expected!s:.80} "
                f"and {order!s:.80}; arrays are paired by position, so put them in one order"
            )


def state_by_labels(value: Any, names: list[str], targets: list[str], ndim: int) -> Numbers:
    """Values for the state's numbers `targets`, which an axis of theirs may name in any order.

    names are all the state's numbers, and ndim is that of the part which is assigned.
    """
    refuse_masked(value, "the state")
    array = numbers(value, "the state")
    for axis, order in enumerate(labels(value)):
        if set(order).isdisjoint(names):
            continue
        if sorted(order) != sorted(targets):
            raise InputError(
                f"the values are labelled {order!s:.80}, but are assigned to {targets!s:.80}"
            )
        rows = np.moveaxis(array, axis, 0)[[order.index(name) for name in targets]]
        return rows[:, None] if rows.ndim < ndim else rows
    return array
