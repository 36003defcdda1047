"""Loading, compiling and running models."""

import json
import os
from collections.abc import Mapping
from types import MappingProxyType
from typing import Any

from ._arrays import file_name
from ._calls import Progress, in_session, refusal
from ._options import list_options, make_output, make_spec
from .errors import CompileError, InputError
from .lib import _engine
from .population import Population
from .result import Result, check_file

Name = str | os.PathLike[str]


class Model:
    """A model, from `load` or `compile`. If its file is edited, the next call takes the new one."""

    __slots__ = ("_kinetics", "_name", "_text")

    def __init__(self, name: str, text: str | None = None, kinetics: str | None = None) -> None:
        self._name = name
        self._text = text
        self._kinetics = kinetics

    def _spec(self, options: Mapping[str, Any]) -> _engine.Spec:
        """The options are read against the model that their own kinetics give."""
        kinetics = self._kinetics if options.get("kinetics") is None else options["kinetics"]
        model = self if kinetics is self._kinetics else Model(self._name, self._text, kinetics)
        return make_spec({**options, "kinetics": kinetics}, model)

    def _call(
        self, begin: Any, *arguments: Any, progress: Progress = False, quiet: bool = False
    ) -> Any:
        try:
            if self._text is not None and not os.path.exists(self._name):
                self._name = str(_engine.store_source(self._text))
            return in_session(
                lambda session: begin(session, self._name, *arguments), progress, quiet
            )
        except _engine.Refusal as error:
            raise refusal(error) from None
        except CompileError as error:
            shown = self._name if self._text is None else "<text>"
            raise CompileError(str(error).replace(self._name, shown)) from None

    def _describe(self) -> tuple[str, str, list[str]]:
        """An SBML model that only its rate equations can run is described by those."""
        try:
            facts, text, state = self._call(_engine.Session.describe, self._spec({}))
        except InputError:
            if self._kinetics is not None or not _engine.is_sbml(self._name):
                raise
            return Model(self._name, kinetics="ode")._describe()
        return facts, text, state

    def describe(self) -> dict[str, Any]:
        """What `manypaths describe --json` prints, less the kernel's figures."""
        return dict(json.loads(self._describe()[0]))

    @property
    def name(self) -> str:
        """The name that the model exports."""
        return str(self.describe()["model"])

    @property
    def parameters(self) -> Mapping[str, Any]:
        """Each parameter's default. Give other values to `run` or `start`."""
        declared = self.describe()["parameters"]
        return MappingProxyType({name: entry["default"] for name, entry in declared.items()})

    @property
    def tables(self) -> Mapping[str, Any]:
        """Each table's axes, default and help."""
        return MappingProxyType(self.describe()["tables"])

    @property
    def state_names(self) -> list[str]:
        """The name of each number in a path's state, in order."""
        return self._describe()[2]

    def __repr__(self) -> str:
        return self._describe()[1].rstrip()

    def run(
        self,
        *,
        output: Name | None = None,
        force: bool = False,
        checkpoint: float = 10,
        progress: Progress = None,
        quiet: bool = False,
        **options: Any,
    ) -> Result:
        """Simulate paths, and return the same statistics and outputs as `manypaths run`.

        output: an HDF5 file to write; without one, every path's outputs are kept in memory
        force: replace that file, once the new one is whole
        checkpoint: the most seconds of work that a kill can lose
        progress: whether to show a bar, or a function of the path-steps done and their total;
            by default a terminal or a notebook gets a bar after a second
        quiet: no bar, and no warnings but that of failed paths; the result still lists them

        Every other option is a keyword, with underscores for dashes; `--set`, `--table` and
        `--event` are `parameters`, `tables` and `events`. A flag takes True, NAME,NAME a list, and
        NAME=VALUE a dict. Inputs take NumPy, pandas and xarray values as well as file names.
        """
        return self._run("run", output, force, checkpoint, progress, quiet, **options)

    def filter(self, data: Any, **options: Any) -> Result:
        """Find the log-likelihood of data, and the filtered outputs, by a particle filter.

        data: a CSV file, DataFrame, Dataset or dict, with `time` and the model's MP_DATA

        The keywords are the options of `manypaths filter`, written as for `run`. Each scenario's
        estimate is in `result["log_likelihood_mean"]`.
        """
        return self._run("filter", data=data, **options)

    def split(self, level: Any, **options: Any) -> Result:
        """Find the chance that the model's score reaches a level, by multilevel splitting.

        The keywords are the options of `manypaths split`, written as for `run`. Each scenario's
        estimate is in `result["probability_mean"]`.
        """
        return self._run("split", level=level, **options)

    def _run(
        self,
        method: str,
        /,
        output: Name | None = None,
        force: bool = False,
        checkpoint: float = 10,
        progress: Progress = None,
        quiet: bool = False,
        **options: Any,
    ) -> Result:
        spec, file = self._spec(options), make_output(output, force, checkpoint)
        spec.choose_command(method)
        shown = False if quiet and progress is None else progress
        handle = self._call(_engine.Session.run, spec, file, progress=shown, quiet=quiet)
        return Result(handle, output, quiet)

    def start(self, *, quiet: bool = False, **options: Any) -> Population:
        """Make paths that stay on the device, for the caller to advance and to change.

        It takes the keywords of `run` that define a path or choose the device, and `outputs`. The
        step size is `dt`, or else `horizon / steps`; the paths can go on beyond that horizon.
        """
        handle = self._call(_engine.Session.start, self._spec(options), quiet=quiet)
        return Population(handle, quiet, knows_steps=options.get("steps") is not None)


list_options(Model.run)


def _find(model: Name) -> str:
    """A file is named absolutely, so that it is still found after a change of folder."""
    name = file_name(model, "the model")
    is_file = isinstance(model, os.PathLike) or "/" in name or "." in name
    return os.path.abspath(name) if is_file else name


def load(model: Name, *, kinetics: str | None = None) -> Model:
    """Load a model by its installed name, or from a plugin, a .cpp source or an SBML file.

    kinetics: for SBML, "exact" or "ode". It holds for each run that does not name its own.
    """
    if isinstance(model, str) and "MP_EXPORT" in model:
        raise InputError("load takes a name or a file; compile takes a model's text")
    loaded = Model(_find(model), kinetics=kinetics)
    if kinetics is None and _engine.is_sbml(loaded._name):
        loaded._call(_engine.Session.check_sbml)  # it is compiled once its kinetics are known
    else:
        loaded._describe()
    return loaded


def compile(text: str) -> Model:
    """Compile a model's C++ source, through the cache. An error raises CompileError."""
    if not isinstance(text, str):
        raise InputError(
            f"compile takes a model's text, and not {type(text).__name__}; load takes a file"
        )
    compiled = Model("", text)
    compiled._describe()
    return compiled


def models() -> list[str]:
    """The names of the installed models."""
    return _engine.installed_models()


def resume(
    file: Name,
    model: Model | Name | None = None,
    *,
    force: bool = False,
    checkpoint: float = 10,
    progress: Progress = None,
    quiet: bool = False,
    **options: Any,
) -> Result:
    """Finish the interrupted run that was to write this file, or with paths= extend a finished one.

    Give `model` unless it is a shipped one, since code that a result file names is never run.
    The other keywords are those of `Model.run` that choose the device.
    """
    name = file_name(file, "file").removesuffix(".partial")
    if inputs := options.keys() & {"book", "scenarios", "path_params"}:
        raise InputError(f"resume takes {min(inputs)} from the file")
    spec, output = make_spec(options, None), make_output(name, force, checkpoint)
    for existing in filter(os.path.exists, (name, name + ".partial")):
        check_file(existing)
    if model is not None and not isinstance(model, Model):
        model = Model(_find(model))
    shown = False if quiet and progress is None else progress
    if model is None:
        handle = in_session(lambda session: session.resume(None, spec, output), shown, quiet)
    else:
        handle = model._call(_engine.Session.resume, spec, output, progress=shown, quiet=quiet)
    return Result(handle, name, quiet)
