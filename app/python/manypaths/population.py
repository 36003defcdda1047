"""Paths that stay on the device while the user steers them."""

import os
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._arrays import on_host, refuse_masked
from ._calls import Answer, Progress, finish
from .errors import Diagnostic, InputError, read_diagnostics, warn, warn_of
from .lib import _engine
from .state import State, find_rows


class Population:
    """Paths that advance together, from `Model.start`. `len` gives their number.

    Path i always takes the random numbers of path i, whatever state it is given. So advancing in
    pieces gives the bits of one run, and copies of one state diverge at the next step.
    """

    state_names: list[str]
    """The name of each row of `state`."""
    outputs: list[str]
    """The name of each row that `observe` returns."""
    diagnostics: list[Diagnostic]
    """The warnings and notes from the start."""
    dt: float
    """The step size."""
    seed: int
    """The seed of the random numbers."""
    backend: str
    """Either "cpu" or "cuda"."""

    def __init__(self, handle: _engine.Population, quiet: bool, knows_steps: bool) -> None:
        self._handle = handle
        self._process = os.getpid()
        self._quiet = quiet
        self._facts = facts = handle.facts()
        self.state_names, self.outputs = facts["state_names"], facts["outputs"]
        self.dt, self.seed, self.backend = facts["dt"], facts["seed"], facts["backend"]
        # The trial behind that warning runs for the default count of steps.
        self.diagnostics = [
            entry
            for entry in read_diagnostics(facts["diagnostics"])
            if knows_steps or entry.code != "table_beyond_edges"
        ]
        warn_of(self.diagnostics, quiet)
        self._is_started = True

    if not TYPE_CHECKING:

        def __setattr__(self, name: str, value: object) -> None:
            if name != "state" and hasattr(self, "_is_started"):
                raise AttributeError(f"only a population's state can be assigned, and not {name!r}")
            super().__setattr__(name, value)

    def _call(
        self,
        begin: Callable[..., "_engine.Call[Answer]"],
        *arguments: Any,
        progress: Progress = False,
    ) -> Answer:
        if os.getpid() != self._process:
            raise RuntimeError(
                "a population cannot be used after a fork; start one in this process"
            )
        return finish(lambda: begin(*arguments), progress)

    def __len__(self) -> int:
        return self._call(self._handle.paths)

    @property
    def step(self) -> int:
        """The step that the running paths have reached."""
        return self._call(self._handle.step)

    @property
    def time(self) -> float:
        """The time of that step."""
        return self._call(self._handle.time)

    def advance(self, steps: int = 1, *, progress: Progress = None) -> None:
        """Take the running paths this many steps on. After Ctrl-C, they are all at `step`."""
        is_number = isinstance(steps, int | float | np.integer) and not isinstance(steps, bool)
        if not (is_number and 0 <= steps < 2**63 and steps == int(steps)):
            raise InputError(f"steps is {steps!r:.60}, but must be a whole number of at least 0")
        shown = False if self._quiet and progress is None else progress
        self._call(self._handle.advance, int(steps), progress=shown)

    @property
    def state(self) -> State:
        """The paths' states, as [number][path]. Assigning to it, or to part of it, changes them."""
        return State(self)

    @state.setter
    def state(self, values: ArrayLike) -> None:
        State(self).replace(values)

    @property
    def status(self) -> NDArray[np.int8]:
        """For each path, 0 if it runs, 1 if it has stopped, and 2 if it has failed."""
        status = self._call(self._handle.observe, False)[1]
        status.flags.writeable = False
        return status

    @property
    def stop_step(self) -> NDArray[np.int64]:
        """The step at which each path ended, or the present one if it runs."""
        return self._call(self._handle.observe, False)[2]

    def observe(self, output: str | None = None) -> NDArray[np.float64]:
        """The outputs of a run that ended here, as [output][path], or just those of one name.

        Those of a failed path are NaN. Looking changes no path.
        """
        rows = slice(None) if output is None else find_rows(self.outputs, output, "output")
        values, status, _ = self._call(self._handle.observe, True)
        if failed := np.count_nonzero(status == 2):
            share = f"{failed:,} of {len(status):,} paths"
            warn("failed_paths", f"{share} failed, and their outputs are NaN")
        return values[rows]

    def select(self, indices: ArrayLike) -> None:
        """Make path i a copy of path indices[i], with its status: to reorder, resample or thin.

        A mask keeps the paths where it is true. The copying is done on the device.
        """
        count = len(self)
        refuse_masked(indices, "select")
        try:
            chosen = np.asarray(on_host(indices))
        except ValueError as error:
            raise InputError(f"select takes an array of indices: {error}") from None
        if chosen.dtype.kind == "b" and chosen.shape == (count,):
            chosen = np.flatnonzero(chosen)
            if chosen.size == 0:
                raise InputError("the mask keeps no path, and a population needs one or more")
        if chosen.dtype.kind not in "iu" or chosen.ndim != 1 or chosen.size == 0:
            raise InputError(
                f"select takes the indices of one or more paths, or a mask of all {count}, and not "
                f"{chosen.dtype} of the shape {chosen.shape}"
            )
        least, most = chosen.min(), chosen.max()
        if not 0 <= least <= most < count:
            raise InputError(f"the indices run from {least} to {most}, and there are {count} paths")
        self._call(self._handle.select, chosen.astype(np.uint32))

    def restart_stopped(self) -> int:
        """Let the paths that have stopped go on from the present step. Returns their number."""
        return self._call(self._handle.restart_stopped)

    def __repr__(self) -> str:
        running, stopped, failed = np.bincount(self.status, minlength=3)
        return (
            f"{self._facts['model']}: {len(self):,} paths at step {self.step:,}, time "
            f"{self.time:.6g}; {running:,} running, {stopped:,} stopped, {failed:,} failed\n"
            f"{self.backend} ({self._facts['device']})"
        )

    def __reduce__(self) -> Any:
        raise TypeError("a population stays on its device; copy its state with numpy.array")
