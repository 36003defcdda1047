"""The package's exceptions and warnings."""

import sys
import warnings
from collections.abc import Iterable
from types import FrameType
from typing import NamedTuple


class InputError(ValueError):
    """Input that is refused before anything is computed or changed."""


class CompileError(InputError):
    """A model that does not compile. The message has the first error, then the compiler's text."""


class Diagnostic(NamedTuple):
    """A warning or a note about a run."""

    code: str
    """A name such as "few_hits", which keeps its meaning in later versions."""
    level: str
    """Either "warning", for a reason to doubt a result, or "note"."""
    message: str
    """One line for people, whose wording may change."""
    subjects: list[str]
    """The outputs, parameters or tables that it is about."""


class ManypathsWarning(UserWarning):
    """The base of all the package's warnings. Each diagnostic code has a subclass."""

    code = ""
    """The diagnostic code of the subclass."""

    @staticmethod
    def of(code: str) -> type["ManypathsWarning"]:
        """The subclass for a code. That of "few_hits" is also manypaths.FewHitsWarning."""
        name = code.title().replace("_", "") + "Warning"
        members = {"code": code, "__module__": "manypaths"}
        if name not in _categories:
            _categories.setdefault(name, type(name, (ManypathsWarning,), members))
        return _categories[name]


_categories: dict[str, type[ManypathsWarning]] = {}


def read_diagnostics(entries: Iterable[tuple[str, str, str, list[str]]]) -> list[Diagnostic]:
    return [Diagnostic(*entry) for entry in entries]


def warn(code: str, message: str) -> None:
    """Warn at the line outside this package that led here."""
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame is not None and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, ManypathsWarning.of(code), stacklevel=level)


def warn_of(diagnostics: Iterable[Diagnostic], quiet: bool = False) -> None:
    """As on the command line, failed paths are reported even by a quiet run."""
    for code, level, message, _ in diagnostics:
        if level == "warning" and (not quiet or code == "failed_paths"):
            warn(code, message)
