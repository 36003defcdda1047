"""A run's results, from memory or from a file."""

import contextlib
import html
import json
import math
import os
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._arrays import file_name
from ._calls import in_session, refusal
from .errors import Diagnostic, InputError, read_diagnostics, warn_of
from .lib import _engine

if TYPE_CHECKING:
    import pandas
    import xarray
    from matplotlib.figure import Figure


class _Dataset(NamedTuple):
    dimensions: list[str]
    shape: list[int]
    type: int | None  # None for text
    attributes: dict[str, str]
    values: Any  # if they came with the layout


# A file's smaller datasets are read at once, so that they outlast the file.
_MOST_EAGER_VALUES = 1 << 19
_PATH_AXES = ("path", "kept_path")


def _read_dataset(handle: _engine.Result, name: str, entry: _Dataset) -> NDArray[Any]:
    kind = entry.type
    if entry.values is not None or kind is None:
        return np.asarray(entry.values)
    return in_session(lambda session: session.read_dataset(handle, name, kind, entry.shape))


def _contents_of(handle: _engine.Result) -> tuple[dict[str, Any], dict[str, _Dataset]]:
    try:
        attributes, datasets = handle.contents()
    except _engine.Refusal as error:
        raise refusal(error) from None
    return attributes, {name: _Dataset(*entry) for name, entry in datasets.items()}


def _identity(handle: _engine.Result) -> Any:
    """Tells a file's run from any other: no two take the very same time."""
    attributes, datasets = _contents_of(handle)
    names = ("timing", "resume/arguments") if handle.is_whole() else ("resume/arguments",)
    return attributes, [_read_dataset(handle, name, datasets[name]).tolist() for name in names]


class Result(Mapping[str, NDArray[Any]]):
    """A mapping from the name of each dataset of a result file, such as "final_mean", to its array.

    The arrays of a run without a file are the engine's own memory. A file is not kept open: its
    datasets above 4 MB are read at first use. Of a partial file, only the finished paths are given.
    """

    outputs: list[str]
    """The labels of the axis "output"."""
    diagnostics: list[Diagnostic]
    """Every warning and note, with its code."""
    file: str | None
    """The result file, if there is one."""
    is_whole: bool
    """False for the partial file of an unfinished run."""

    def __init__(self, handle: _engine.Result, file: Any, quiet: bool) -> None:
        self._handle: _engine.Result | None = handle
        self._arrays: dict[str, NDArray[Any]] = {}
        self.file = None if file is None else os.path.abspath(file)
        self.outputs = handle.outputs()
        self.diagnostics = read_diagnostics(handle.diagnostics())
        self.is_whole = handle.is_whole()
        if self.file is not None:
            self._let_go_of_file(handle)
        warn_of(self.diagnostics, quiet)

    def _let_go_of_file(self, handle: _engine.Result) -> None:
        self._identity = _identity(handle)
        datasets = self._contents[1]
        names = ["progress"]
        names += [n for n in datasets if math.prod(datasets[n].shape) <= _MOST_EAGER_VALUES]
        for name in names:
            # A damaged dataset is reported to whoever asks for it.
            with contextlib.suppress(InputError):
                self[name]
        statistics = [n for n in datasets if not self._has_paths(n) and not n.startswith("record_")]
        has_few = all(name in self._arrays for name in statistics)
        for name in ("_text", "_scenario_names", *(["_json"] if has_few else [])):
            getattr(self, name)
        self._handle = None

    def _has_paths(self, name: str) -> bool:
        return self._contents[1][name].dimensions[-1] in _PATH_AXES

    def _opened(self) -> _engine.Result:
        """The engine's result; a file's is open only while the caller holds it."""
        if self._handle is not None:
            return self._handle
        file = self.file
        if file is None:
            raise InputError("initial is a result that was pickled; pass such states on in a file")
        handle = in_session(lambda session: session.open(file)) if os.path.exists(file) else None
        if handle is None or _identity(handle) != self._identity:
            raise InputError(
                f"the result is in {file}, which has since been replaced or removed; read its "
                "large datasets before that, or give each run a file of its own"
            )
        return handle

    @property
    def warnings(self) -> list[str]:
        """The reasons to doubt this result, and what is known of any paths that failed."""
        return [entry.message for entry in self.diagnostics if entry.level == "warning"]

    @cached_property
    def _contents(self) -> tuple[dict[str, Any], dict[str, _Dataset]]:
        return _contents_of(self._opened())

    @property
    def attrs(self) -> dict[str, Any]:
        """The attributes of the file's root, such as "seed" and "dt"."""
        return self._contents[0]

    def _read(self, name: str) -> NDArray[Any]:
        if isinstance(name, str) and self._handle is not None:
            computed = self._handle.computed_array(name)
            if computed is not None:
                return computed
        if name not in self:
            raise KeyError(f"the result has no dataset {name!r}; it has {', '.join(self)}")
        array = _read_dataset(self._opened(), name, self._contents[1][name])
        if not self.is_whole and self._has_paths(name):
            return array[..., : int(self["progress"][0])]
        return array

    def __getitem__(self, name: str) -> NDArray[Any]:
        if name not in self._arrays:
            self._arrays[name] = self._read(name)
        return self._arrays[name]

    def __contains__(self, name: object) -> bool:
        return name in self._contents[1]

    def __iter__(self) -> Iterator[str]:
        return iter(self._contents[1])

    def __len__(self) -> int:
        return len(self._contents[1])

    # A mapping's own comparison would stumble over the arrays.
    __eq__ = object.__eq__
    __hash__ = object.__hash__

    def _of_output(self, dataset: str, output: str) -> NDArray[np.float64]:
        if self.attrs.get("method") == "split":
            raise InputError("splitting has no outputs; see result['probability_mean']")
        if output in self.outputs:
            return self[dataset][:, self.outputs.index(output)]
        labels = self["output_label"].tolist() if "output_label" in self else []
        found = [i for i, label in enumerate(labels) if label and label == output]
        if not found:
            raise InputError(f"there is no output {output!r}; there are {', '.join(self.outputs)}")
        if len(found) > 1:
            names = ", ".join(self.outputs[i] for i in found)
            raise InputError(f"the label {output!r} is that of {names}; name one of them")
        return self[dataset][:, found[0]]

    def mean(self, output: str) -> NDArray[np.float64]:
        """An output's mean in each scenario. A trade's label can stand for its one output."""
        return self._of_output("final_mean", output)

    def std_error(self, output: str) -> NDArray[np.float64]:
        """The standard error of that mean."""
        return self._of_output("final_std_error", output)

    def draws(self, parameter: str) -> NDArray[np.float64]:
        """A drawn parameter's value on each path, as [scenario][path]."""
        if "draws" not in self:
            raise InputError("the result has no draws; they need draw, and stored paths")
        names = self["drawn_parameter"].tolist()
        if parameter not in names:
            raise InputError(f"{parameter!r} was not drawn; those that were are {', '.join(names)}")
        return self["draws"][:, names.index(parameter)]

    def sobol_indices(self) -> "pandas.DataFrame":
        """The first-order and total indices, with a row for each final output and input.

        The input "(noise)" is the model's own noise, which has only a total index. If the attribute
        has_totals_of_mean is set, the other totals are those of the output's mean over the noise.
        """
        import pandas

        if "final_sobol_first_mean" not in self:
            raise InputError("the result has no Sobol indices; they need draw and sobol_indices")
        inputs = self["drawn_parameter"].tolist()
        columns = {}
        for order in ("first", "total"):
            for ending in ("_mean", "_std_error"):
                parts = [self[f"final_sobol_{order}{ending}"]]
                if (noise := self.get(f"final_noise_share{ending}")) is not None:
                    parts.append(noise[..., None] * (1 if order == "total" else np.nan))
                columns[order + ending.removesuffix("_mean")] = np.concatenate(parts, -1).ravel()
        inputs += ["(noise)"] if "final_noise_share_mean" in self else []
        levels = [self._scenario_names, self.outputs, inputs]
        index = pandas.MultiIndex.from_product(levels, names=["scenario", "output", "input"])
        frame = pandas.DataFrame(columns, index=index)
        return frame if len(self._scenario_names) > 1 else frame.droplevel("scenario")

    @cached_property
    def _text(self) -> str:
        return self._opened().text()

    @cached_property
    def _scenario_names(self) -> list[str]:
        return self._opened().scenario_names()

    @cached_property
    def _json(self) -> str:
        return self._opened().json() if self.is_whole else ""

    def to_dict(self) -> dict[str, Any]:
        """What `manypaths run --json` prints."""
        if not self.is_whole:
            raise InputError(self.warnings[0])
        return dict(json.loads(self._json))

    def to_xarray(self, group: str = "") -> "xarray.Dataset":
        """The dataset that xarray.open_dataset gives for the file, or for one of its groups."""
        import xarray

        def short(name: str) -> str:
            return name.rpartition("/")[2]

        variables = {
            short(name): ([short(axis) for axis in entry.dimensions], self[name], entry.attributes)
            for name, entry in self._contents[1].items()
            if name.rpartition("/")[0] == group.strip("/")
        }
        if not variables:
            raise InputError(f"the result has no group {group!r}")
        attributes = {} if group.strip("/") else dict(self.attrs)
        coordinates = attributes.pop("coordinates", "").split()
        return xarray.Dataset(variables, attrs=attributes).set_coords(coordinates)

    def to_pandas(self) -> "pandas.DataFrame":
        """A row for each output of each scenario, and a column for each statistic of one number.

        With a book, the column "label" has each trade's. A filter and splitting have a row for
        each scenario, with their estimate.
        """
        import pandas

        if self.attrs.get("islands"):
            kind = "probability" if self.attrs["method"] == "split" else "log_likelihood"
            return pandas.DataFrame(
                {name: self[name] for name in (f"{kind}_mean", f"{kind}_std_error")},
                index=pandas.Index(self._scenario_names, name="scenario"),
            )
        columns = {
            name.removeprefix("final_"): self[name].ravel()
            for name, entry in self._contents[1].items()
            if entry.dimensions == ["scenario", "output"]
        }
        if "output_label" in self:
            labels = np.tile(self["output_label"], len(self._scenario_names))
            columns = {"label": labels, **columns}
        levels = [self._scenario_names, self.outputs]
        index = pandas.MultiIndex.from_product(levels, names=["scenario", "output"])
        frame = pandas.DataFrame(columns, index=index)
        return frame if len(self._scenario_names) > 1 else frame.droplevel("scenario")

    def records(self, name: str) -> "pandas.DataFrame":
        """The rows that the paths wrote to one of the model's records.

        The columns are path, step, scenario and the record's own. The rows are ordered by scenario,
        path and occurrence.
        """
        import pandas

        if not self.is_whole:
            raise InputError(self.warnings[0])
        known = self.attrs.get("records", "").splitlines()
        if name not in known:
            none = "none, since its model has no MP_RECORDS or it was run with no_records=True"
            raise InputError(
                f"the result has no record {name!r}; it has {', '.join(known) or none}"
            )
        group = f"record_{name}/"
        columns = {key.removeprefix(group): self[key] for key in self if key.startswith(group)}
        return pandas.DataFrame(columns)

    def plot(
        self,
        kind: str | Sequence[str] | None = None,
        outputs: str | Sequence[str] | None = None,
        scenarios: int | Sequence[int] | None = None,
    ) -> "Figure":
        """Draw what `manypaths plot` does: a "histogram", "fan", "sweep" or one of its other kinds.

        By default it takes the kind that suits the run, the last three outputs, and up to eight
        scenarios.
        """
        from matplotlib import pyplot

        from . import plotting

        if not self.is_whole:
            raise InputError(self.warnings[0])
        swept = {
            entry.attributes["parameter"]: self[name]
            for name, entry in self._contents[1].items()
            if "parameter" in entry.attributes
        }
        labels = self["scenario_label"].tolist() if "scenario_label" in self else []
        axes = {
            name.removeprefix("tables/"): entry.attributes["axis_names"].splitlines()
            for name, entry in self._contents[1].items()
            if "axis_names" in entry.attributes
        }
        source = plotting.Source(self, self.attrs, self.outputs, swept, labels, axes)
        kinds, names, numbers = (
            None if x is None else ",".join(map(str, np.atleast_1d(x)))
            for x in (kind, outputs, scenarios)
        )
        try:
            figure: Figure = plotting.draw(source, kinds, names, numbers, pyplot.figure)
        except plotting.PlotError as error:
            raise InputError(_engine.with_keywords(str(error))) from None
        return figure

    def __repr__(self) -> str:
        return "\n".join([self._text.rstrip(), *(f"warning: {line}" for line in self.warnings)])

    def _repr_html_(self) -> str:
        heading = "<br>".join(map(html.escape, self._text.partition("\n\n")[0].splitlines()))
        table = ""
        if self.is_whole and self.attrs.get("reduces", True):
            frame = self.to_pandas()
            shown = [
                name for name in frame if not name.endswith(("units", "nonzero", "hits", "count"))
            ]
            table = frame[shown].to_html(max_rows=60, float_format="{:.6g}".format)
        warned = "".join(f"<p><b>Warning:</b> {html.escape(line)}</p>" for line in self.warnings)
        return f"<div><p>{heading}</p>{table}{warned}</div>"

    def _hand_states_to(self, spec: _engine.Spec) -> None:
        handle = self._opened()
        if self.file is not None:
            spec.set("initial", [os.fsencode(self.file)], b"")
        else:
            spec.continue_from(handle)

    def __getstate__(self) -> dict[str, Any]:
        """A pickled result takes all its arrays along."""
        lazy = {
            name: getattr(self, name) for name in ("_contents", "_text", "_json", "_scenario_names")
        }
        return {**vars(self), **lazy, "_arrays": dict(self), "_handle": None}


def check_file(file: str) -> None:
    """A damaged file can crash or hang HDF5, so the command tries it first, in its own process."""
    program = _engine.installation_folder() / "bin/manypaths"
    command = [str(program), "show", "--json", os.path.abspath(file)]
    tried = subprocess.run(
        command,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        errors="backslashreplace",
        check=False,
    )
    if tried.returncode != 0:
        raise InputError(tried.stderr.rpartition("manypaths: error: ")[2].strip())


def open(file: str | os.PathLike[str], *, quiet: bool = False) -> Result:
    """Read a result file, or its .partial file if the run is unfinished. No code in it is run.

    The run's warnings are given again, unless `quiet` is true.
    """
    name = file_name(file, "file")
    if not os.path.exists(name) and os.path.exists(name + ".partial"):
        name += ".partial"
    check_file(name)
    return Result(in_session(lambda session: session.open(name)), name, quiet)
