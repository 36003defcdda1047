"""A population's state, which acts as an array wherever it lies."""

from collections.abc import Callable
from typing import Any, Protocol

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from numpy.typing import ArrayLike

from ._arrays import Numbers, refuse_masked
from ._calls import Answer
from ._labels import labels, state_by_labels
from .errors import InputError
from .lib import _engine

_DLPACK_CPU = (1, 0)
_DLPACK_CUDA = 2


def find_rows(names: list[str], name: str, kind: str) -> int | slice:
    """The place of one number, or the places of all those of an array or a list."""
    if name in names:
        return names.index(name)
    found = [i for i, other in enumerate(names) if other.startswith((f"{name}[", f"{name}."))]
    if not found:
        known = dict.fromkeys(other.partition("[")[0] for other in names)
        raise InputError(f"there is no {kind} {name!r}; there are {', '.join(known)}")
    return slice(found[0], found[-1] + 1)


def _read_only(array: Any) -> Any:
    """Writing to a copy would change no path, so it is made to fail."""
    if isinstance(array, np.ndarray):
        array.flags.writeable = False
    return array


class Owner(Protocol):
    """What a state needs of its population."""

    _handle: _engine.Population
    _facts: dict[str, Any]
    state_names: list[str]
    backend: str

    def __len__(self) -> int: ...
    def _call(self, begin: Callable[..., "_engine.Call[Answer]"], *arguments: Any) -> Answer: ...


class State(NDArrayOperatorsMixin):
    """The present states of a population, as [number][path]. The first index may be a name.

    `numpy.array(state)` gives a copy on the host, and `state[key]` a read-only one.
    `state[key] = values` writes to the device. `from_dlpack(state)`, of CuPy, PyTorch, JAX or
    NumPy, shares the device's memory, which `advance` and `select` then change in place.
    """

    dtype = np.dtype(np.float64)
    """Always float64."""
    ndim = 2
    """Always 2."""

    def __init__(self, population: Owner) -> None:
        self._population: Owner
        object.__setattr__(self, "_population", population)

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"a state's numbers are assigned by key, as in state[{name!r}] = 0")

    def __contains__(self, name: object) -> bool:
        return name in self._population.state_names

    @property
    def shape(self) -> tuple[int, int]:
        """The count of numbers in a state, and that of paths."""
        return len(self), len(self._population)

    def __len__(self) -> int:
        return len(self._population.state_names)

    def _read(self, first: int, count: int) -> Numbers:
        return self._population._call(self._population._handle.read_state, first, count)

    def _write(self, first: int, values: Numbers) -> None:
        self._population._call(self._population._handle.write_state, first, values)

    def _narrow(self, key: Any) -> tuple[int, int, tuple[Any, ...]]:
        """The first and the count of the rows that a key needs, and the key within those."""
        parts = key if isinstance(key, tuple) and key else (key,)
        for part in parts:
            refuse_masked(part, "the key")
        rows = parts[0]
        if isinstance(rows, list) and rows and all(isinstance(name, str) for name in rows):
            names, every = self._population.state_names, np.arange(len(self))
            places = np.hstack([every[find_rows(names, name, "state number")] for name in rows])
            return 0, len(self), (places, *parts[1:])
        if isinstance(rows, str):
            rows = find_rows(self._population.state_names, rows, "state number")
            if isinstance(rows, slice):
                return rows.start, rows.stop - rows.start, (slice(None), *parts[1:])
        if isinstance(rows, int | np.integer) and not isinstance(rows, bool):
            if not -len(self) <= rows < len(self):
                raise IndexError(f"there is no number {rows} in a state of {len(self)}")
            return int(rows) % len(self), 1, (0, *parts[1:])
        return 0, len(self), parts

    def copy(self) -> Numbers:
        """A NumPy array of the present states."""
        return self._read(0, len(self))

    def replace(self, values: ArrayLike) -> None:
        """Assign all states. Unlike `state[:] = values`, it does not broadcast."""
        names = self._population.state_names
        array = np.atleast_2d(state_by_labels(values, names, names, 2))
        if array.shape != self.shape:
            raise InputError(
                f"the state is [number][path], with the shape {self.shape}, and not {array.shape}"
            )
        self._write(0, array)

    def __getitem__(self, key: Any) -> Any:
        first, count, within = self._narrow(key)
        return _read_only(self._read(first, count)[within])

    def __setitem__(self, key: Any, values: ArrayLike) -> None:
        first, count, within = self._narrow(key)
        rows, names = self._read(first, count), self._population.state_names
        picked = np.broadcast_to(np.arange(first, first + count)[:, None], rows.shape)[within]
        targets = [names[i] for i in dict.fromkeys(picked.flat)] if labels(values) else []
        given = state_by_labels(values, names, targets, picked.ndim)
        try:
            rows[within] = given
        except ValueError as error:
            raise InputError(f"the values do not fit that part of the state: {error}") from None
        self._write(first, rows)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        if copy is False:
            raise ValueError("NumPy gets a copy of the state; from_dlpack shares its memory")
        return np.asarray(self.copy(), dtype)

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **options: Any) -> Any:
        def copied(value: Any) -> Any:
            return _read_only(value.copy()) if isinstance(value, State) else value

        if method == "at":
            return NotImplemented
        target = options.get("out", (None,))[0]
        if isinstance(target, State):
            options["out"] = (target.copy(),)
        if any(map(labels, inputs)):
            raise InputError("a state has no labels to align with; give a NumPy array")
        answer = getattr(ufunc, method)(*map(copied, inputs), **options)
        if isinstance(target, State):
            target.replace(answer)
            return target
        return answer

    def __getattr__(self, name: str) -> Any:
        """NumPy's other members, such as mean and T, are those of a read-only copy."""
        if name.startswith("_") or not hasattr(np.ndarray, name):
            raise AttributeError(f"'State' object has no attribute {name!r}")
        return getattr(_read_only(self.copy()), name)

    def __dlpack_device__(self) -> tuple[int, int]:
        on_gpu = self._population.backend == "cuda"
        return (_DLPACK_CUDA, self._population._facts["device_number"]) if on_gpu else _DLPACK_CPU

    def __dlpack__(self, **options: Any) -> Any:
        """Our work is over when a call returns, so the consumer's stream need not wait."""
        device = tuple(options.get("dl_device") or self.__dlpack_device__())
        needs_copy = options.get("copy") or device != self.__dlpack_device__()
        if needs_copy and device == _DLPACK_CPU and options.get("copy") is not False:
            return self.copy().__dlpack__(**options)
        return self._population._call(self._population._handle.share_state).__dlpack__(**options)

    def __repr__(self) -> str:
        return f"State on {self._population.backend}, [number][path]:\n{self.copy()}"
