"""From keywords to the engine's spec. Numbers stay numbers on the way."""

import difflib
import os
import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple, Protocol

import numpy as np

from ._arrays import file_name, is_a, is_name, named_items, numbers, on_host, refuse_masked
from ._book import read_book
from ._calls import refusal
from ._fields import ALIASES, FIELDS, Field
from ._labels import labels, require_one_order
from ._rows import IsKnown, element_labels, read_data, read_rows
from ._tables import table_variables
from ._times import written_time
from ._variables import coordinate_of, decoded, has_time_units
from .errors import InputError
from .lib import _engine
from .result import Result
from .result import open as open_result

Item = int | float | str


class Described(Protocol):
    """What options need to know of a model."""

    @property
    def parameters(self) -> Iterable[str]: ...
    @property
    def state_names(self) -> list[str]: ...
    def describe(self) -> dict[str, Any]: ...


class Value(NamedTuple):
    """What an option is given once, with the NAME of NAME=VALUE."""

    items: list[Item]
    name: str = ""

    def give(self, spec: _engine.Spec, option: str) -> None:
        items = [os.fsencode(item) if isinstance(item, str) else item for item in self.items]
        spec.set(option, items, os.fsencode(self.name.strip()))


def refuse_unknown(kind: str, name: str, known: Iterable[str]) -> InputError:
    known = list(known)
    close = difflib.get_close_matches(name, known, 1)
    hint = f"did you mean {close[0]!r}?" if close else f"there are {', '.join(known) or 'none'}"
    return InputError(f"there is no {kind} {name!r}; {hint}")


def _item(value: Any, keyword: str) -> Item:
    """One value, exactly. A whole number that can be a count becomes an int."""
    if is_name(value):
        return file_name(value, keyword)
    refuse_masked(value, keyword)
    if getattr(value, "ndim", None) == 0:
        value = np.asarray(on_host(value))[()]
    if time := written_time(value):
        return time
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, bool) or not isinstance(value, int | float):
        raise InputError(f"{keyword} takes numbers or text, and not {value!r:.60}")
    if isinstance(value, float):
        return int(value) if 1 <= value < 2**64 and value.is_integer() else float(value)
    return int(value) if 0 <= value < 2**64 else str(value)


def _each(value: Any) -> list[Any]:
    is_one = is_name(value) or not isinstance(value, Iterable) or getattr(value, "ndim", 1) == 0
    is_stored = is_a(value, "netCDF4", "Variable")
    return [value] if is_one else list(value[...] if is_stored else on_host(value))


def _items(value: Any, keyword: str) -> list[Item]:
    return [_item(item, keyword) for item in _each(decoded(value, keyword))]


def _named_values(field: Field, name: str, entry: Any, keyword: str) -> list[Value]:
    """Those of one entry of a dict. A control has a pair, or a list of pairs."""
    if field.option == "bins" and isinstance(entry, tuple) and len(entry) == 3:
        raise InputError(
            f"the bins of {name} could be a range or three edges; give 'FROM:TO:N' or a list"
        )
    if field.option == "event" and isinstance(entry, os.PathLike):
        return [Value(["@" + file_name(entry, keyword)], name)]
    if ":" not in field.form or is_name(entry):
        return [Value(_items(entry, keyword), name)]
    pairs = entry if isinstance(entry, list) and entry and isinstance(entry[0], tuple) else [entry]
    return [
        Value([item for side in _each(pair) for item in _items(side, keyword)], name)
        for pair in pairs
    ]


def _list_values(field: Field, value: Any, keyword: str) -> list[Value]:
    if isinstance(value, set | frozenset):
        raise InputError(f"{keyword} takes a list, since a set has no order")
    if "=" not in field.form and isinstance(value, Mapping):
        raise InputError(f"{keyword} takes a list, and not a dict")
    if "=" in field.form and hasattr(value, "items"):
        entries = named_items(value, keyword)
        return [
            one for name, entry in entries for one in _named_values(field, name, entry, keyword)
        ]
    items = [_item(item, keyword) for item in _each(value)]
    if field.form != "TIMES":
        return [Value([item]) for item in items]
    return [Value([f"@{items[0]}"] if isinstance(value, os.PathLike) else items)]


def _values(field: Field, value: Any, keyword: str) -> list[Value]:
    if field.kind == "flag":
        if not isinstance(value, bool | np.bool_):
            raise InputError(f"{keyword} is {value!r:.60}, but must be True or False")
        return [Value([])] if value else []
    if field.kind == "list":
        return _list_values(field, value, keyword)
    if field.option == "level" or ("/" in field.form and isinstance(value, tuple)):
        return [Value(_items(value, keyword))]
    return [Value([_item(value, keyword)])]


def _set_parameters(spec: _engine.Spec, value: Any, options: Mapping[str, Any]) -> None:
    labelled = []
    for name, entry in named_items(value, "parameters"):
        if isinstance(entry, float):
            spec.add_parameter(name, [[entry]], False)
        elif isinstance(entry, os.PathLike):
            Value(["@" + file_name(entry, name)], name).give(spec, "set")
        elif isinstance(entry, str):
            Value([entry], name).give(spec, "set")
        elif entry is None:
            raise InputError(f"the parameter {name} is None; leave it out to take its default")
        else:
            what = f"the parameter {name}"
            array, axes = numbers(decoded(entry, what), what), labels(entry)
            if array.ndim > 2:
                raise InputError(f"{what} has {array.ndim} axes, and a parameter at most 2")
            rows = np.atleast_2d(array).tolist()
            if len(axes) == 2 and (aligned := spec.align_columns(rows, axes[0], axes[1], what)):
                rows, axes = aligned, axes[:1]
            labelled += [(what, order) for order in axes]
            spec.add_parameter(name, rows, array.ndim > 0)
    if labelled:
        for keyword in ("scenarios", "path_params"):
            labelled += element_labels(options.get(keyword))
        require_one_order(labelled)


def _is_among(names: Callable[[], Iterable[str]]) -> IsKnown:
    """Compares names less their case and their elements, as in spots[1] and spots.2."""

    def stem(name: str) -> str:
        return re.split(r"[.\[]", name.strip().lower().removeprefix("state."))[0]

    return lambda name: stem(name) in map(stem, names())


def _today(options: Mapping[str, Any]) -> str:
    """The date of time 0, or "". As in the engine, a dated start or saved states may give it."""
    today, start, initial = (options.get(keyword) for keyword in ("today", "start", "initial"))
    if today is not None:
        return str(_item(today, "today"))
    if (
        start is not None
        and not has_time_units(start)
        and _engine.is_date(str(_item(start, "start")))
    ):
        return str(_item(start, "start"))
    if is_name(initial) and _engine.is_hdf5(file := file_name(initial, "initial")):
        initial = open_result(file, quiet=True)
    return str(initial.attrs.get("today", "")) if isinstance(initial, Result) else ""


def _time_scale(model: Described, options: Mapping[str, Any]) -> tuple[str, float]:
    """The date of time 0, and the model's unit in seconds."""
    return _today(options), model.describe()["time_unit_seconds"]


def _set_tables(
    spec: _engine.Spec, value: Any, model: Described, options: Mapping[str, Any]
) -> None:
    declared = model.describe()["tables"]
    for name, entry in named_items(value, "tables"):
        table = declared.get(name, declared.get(f"{name}[0]"))
        if table is None:
            raise refuse_unknown("table", name, declared)
        if is_name(entry):
            Value([file_name(entry, name)], name).give(spec, "table")
        else:
            variables = table_variables(entry, table["axes"], f"the table {name}")
            spec.set_table(name, table, variables, *_time_scale(model, options))


def _set_book(spec: _engine.Spec, value: Any, model: Described, options: Mapping[str, Any]) -> None:
    def model_times(texts: list[str], what: str) -> list[float]:
        return spec.read_times(texts, what, *_time_scale(model, options))

    ignored = _each(options.get("ignore_columns") or [])
    rows, skipped = read_book(value, list(model.parameters), ignored, model_times)
    spec.note_skipped_columns("book", skipped)
    spec.set_rows("book", *rows)
    # A Series in parameters is paired with the book's rows by position.
    given = options.get("parameters")
    entries = given.items() if isinstance(given, Mapping) else []
    axes = [(f"the parameter {name}", axis) for name, entry in entries for axis in labels(entry)]
    require_one_order([("the book", rows.labels), *axes])


def _set_initial(spec: _engine.Spec, value: Any, model: Described) -> None:
    if isinstance(value, Result):
        return value._hand_states_to(spec)
    has_names = hasattr(value, "items") or is_a(value, "xarray", "DataArray")
    if has_names or getattr(getattr(value, "dtype", None), "names", None):
        rows = read_rows(value, "initial", _is_among(lambda: model.state_names))
        return spec.set_rows("initial", *rows)
    names, array = model.state_names, np.atleast_2d(numbers(value, "initial"))
    array = array[0] if array.ndim == 3 and len(array) == 1 else array
    if array.ndim != 2 or len(array) != len(names):
        raise InputError(
            f"initial has the shape {array.shape}, but an array must be [number][path], with the "
            f"{len(names)} numbers of state_names; a dict or a DataFrame can name them instead"
        )
    return spec.set_rows("initial", names, np.ascontiguousarray(array.T), [])


def _set_option(
    spec: _engine.Spec, keyword: str, options: Mapping[str, Any], model: Described | None
) -> None:
    value = options[keyword]
    keyword = ALIASES.get(keyword, keyword)
    if keyword not in FIELDS:
        raise refuse_unknown("option", keyword, [*FIELDS, "output", "force", "progress", "quiet"])
    field = FIELDS[keyword]

    def model_times(times: Any) -> Any:
        if model is None or not has_time_units(times):
            return times
        variable = coordinate_of(times, "", [""] * np.ndim(times), keyword)
        return spec.decode_times(variable, keyword, *_time_scale(model, options))

    if keyword in ("times", "observe_at", "horizon", "dt", "max_dt", "start"):
        value = model_times(value)
    elif keyword == "events" and isinstance(value, Mapping):
        value = {name: model_times(times) for name, times in value.items()}
    is_text = is_name(value) or (isinstance(value, list) and all(map(is_name, value)))
    if keyword == "parameters" and not is_text:
        _set_parameters(spec, value, options)
    elif keyword == "params" and hasattr(value, "items"):
        raise InputError("params takes the name of a TOML file; parameters takes values by name")
    elif keyword in ("scenarios", "path_params") and not is_name(value) and model is not None:
        ignored = _each(options.get("ignore_columns") or [])
        rows = read_rows(value, keyword, _is_among(lambda: model.parameters), ignored)
        spec.set_rows(field.option, *rows)
    elif keyword == "book" and not is_name(value) and model is not None:
        _set_book(spec, value, model, options)
    elif keyword == "tables" and not is_text and model is not None:
        _set_tables(spec, value, model, options)
    elif keyword == "data" and not is_name(value) and model is not None:
        facts = model.describe()
        is_known = _is_among(lambda: ["time", *facts["data"]])
        spec.set_rows("data", *read_data(value, is_known, model_times))
    elif keyword == "initial" and not is_name(value) and model is not None:
        _set_initial(spec, value, model)
    else:
        for one in _values(field, value, keyword):
            one.give(spec, field.option)


def make_spec(options: Mapping[str, Any], model: Described | None) -> _engine.Spec:
    """An option that is None is not given."""
    spec = _engine.Spec()
    try:
        for keyword, value in options.items():
            if value is not None or ALIASES.get(keyword, keyword) not in FIELDS:
                _set_option(spec, keyword, options, model)
    except _engine.Refusal as error:
        raise refusal(error) from None
    return spec


def make_output(file: Any, force: bool, checkpoint: Any) -> _engine.Output:
    if not isinstance(force, bool | np.bool_):
        raise InputError(f"force is {force!r:.60}, but must be True or False")
    seconds = (
        numbers(checkpoint, "checkpoint")
        if not isinstance(checkpoint, int)
        else np.float64(checkpoint)
    )
    if seconds.ndim != 0:
        raise InputError("checkpoint takes one number of seconds")
    return _engine.Output(
        "" if file is None else file_name(file, "output"), bool(force), float(seconds)
    )


def list_options(function: Callable[..., Any]) -> None:
    """End the function's docstring with the field table's options."""
    lines = [
        f"        {keyword}: {field.help}"
        for keyword, field in FIELDS.items()
        if not field.commands
    ]
    function.__doc__ = "\n".join([(function.__doc__ or "").rstrip(), "", *lines])
