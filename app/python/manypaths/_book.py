"""Reads a book from a DataFrame, a Dataset or a dict, by the rules for its CSV file."""

import difflib
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ._arrays import masked_array
from ._rows import Columns, Rows, is_text, named_columns, read_rows
from ._times import time_texts
from .errors import InputError
from .lib import _engine

_ID_NAMES = ("id", "trade_id", "tradeid", "label", "trade", "name")
_REMARK_NAMES = ("comment", "comments", "description", "note", "notes", "remark", "remarks")


def _plain(name: str) -> str:
    return name.strip().lower().replace(" ", "_").partition("[")[0]


def _with_index(columns: Columns, index: Any) -> Columns:
    """The levels of the index come first, unless they only count the rows."""
    levels = []
    for place, name in enumerate([] if index is None else index.names):
        level = index.get_level_values(place)
        if name not in dict(columns) and (isinstance(name, str) or is_text(level)):
            levels.append((name if isinstance(name, str) else "index", level))
    return [*levels, *columns]


def _label_texts(column: Any) -> list[str]:
    """A missing label becomes an empty one, which the engine refuses."""
    entries = np.atleast_1d(masked_array(column, "the labels of book")).tolist()
    texts = [x.decode(errors="replace") if isinstance(x, bytes) else str(x) for x in entries]
    return [
        "" if text in ("None", "nan", "<NA>") and not isinstance(entry, str) else text
        for entry, text in zip(entries, texts, strict=True)
    ]


def read_book(
    value: Any,
    parameters: list[str],
    ignored: Sequence[str],
    model_times: Callable[[list[str], str], list[float]],
) -> tuple[Rows, list[str]]:
    """Also returns the skipped columns. The labels are the ids, or else the first text."""
    known = [_plain(name) for name in parameters]

    def is_known(name: str) -> bool:
        return _plain(name) in known

    def is_words(name: str, column: Any) -> bool:
        array = masked_array(column, f"the column {name!r} of book")
        has_text = array.dtype.kind in "OUSTM" and not all(
            isinstance(entry, int | float) for entry in array.flat
        )
        return has_text and not difflib.get_close_matches(_plain(name), known, 1, 0.8)

    columns = _with_index(*named_columns(value, "book", is_known))
    others = {
        name: column for name, column in columns if not is_known(name) and name not in ignored
    }
    words = [
        name
        for name, column in others.items()
        if _plain(name) in _REMARK_NAMES or is_words(name, column)
    ]
    ids = [name for wanted in _ID_NAMES for name in others if _plain(name) == wanted]
    ids += [name for name in words if _plain(name) not in _REMARK_NAMES]
    terms = {}
    for name, column in columns:
        what = f"the column {name!r} of book"
        array = masked_array(column, what)
        if name in terms:
            raise InputError(f"book has two columns {name!r}")
        if name in words or name in ids[:1]:
            continue
        if name in others:
            terms[name] = np.zeros(array.shape)  # the engine refuses the name, and suggests another
        elif name in ignored or array.dtype.kind in "biuf" or not _engine.is_time_axis(name):
            terms[name] = array
        else:
            times = model_times(time_texts(array.ravel(), what), what)
            terms[name] = np.reshape(times, array.shape)
    rows = read_rows(terms, "book", is_known, ignored)
    labels = _label_texts(others[ids[0]]) if ids else []
    if ids and len(labels) != len(rows.values):
        raise InputError(f"book has {len(labels)} labels for {len(rows.values)} rows")
    return rows._replace(labels=labels), [name for name in words if name not in ids[:1]]
