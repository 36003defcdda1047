"""Monte Carlo paths on a GPU or a CPU, with the same bits on both.

>>> model = manypaths.load("heston")
>>> result = model.run(paths=2**16, steps=50, sweep={"strike": [90, 100]})
>>> result.mean("call"), result.std_error("call")
"""

# Python must load its own libcrypto before libnetcdf brings in the system's, which may be too old
# for the libssl of a conda environment.
import hashlib  # noqa: F401
import re

from .errors import CompileError, Diagnostic, InputError, ManypathsWarning
from .lib._engine import version as __version__
from .model import Model, load, models, resume
from .model import compile as compile
from .population import Population
from .result import Result
from .result import open as open
from .state import State

# open and compile are left out, so that a star import does not hide Python's own.
__all__ = [
    "CompileError",
    "Diagnostic",
    "InputError",
    "ManypathsWarning",
    "Model",
    "Population",
    "Result",
    "State",
    "__version__",
    "load",
    "models",
    "resume",
]


def __getattr__(name: str) -> type[ManypathsWarning]:
    """FewHitsWarning is the category of the code few_hits, and so on."""
    if not re.fullmatch("([A-Z][a-z0-9]+)+Warning", name):
        raise AttributeError(f"module 'manypaths' has no attribute {name!r}")
    return ManypathsWarning.of("_".join(re.findall("[A-Z][a-z0-9]+", name)[:-1]).lower())
