"""The engine's table of options, by the keywords that they have in Python."""

from typing import NamedTuple

from .lib import _engine


class Field(NamedTuple):
    option: str
    kind: str  # flag, count, real, text or list
    form: str  # of its value on the command line, such as NAME=VALUES
    help: str
    commands: list[str]  # that alone take it, if any


FIELDS = {entry[0]: Field(*entry[1:]) for entry in _engine.fields()}

# An option's own name serves too.
ALIASES = {field.option.replace("-", "_"): keyword for keyword, field in FIELDS.items()}
