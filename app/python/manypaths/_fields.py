"""The engine's table of options, under the names that they have in Python."""

import re
from typing import NamedTuple

from .lib import _engine


class Field(NamedTuple):
    option: str
    kind: str  # flag, count, real, text or list
    form: str  # of its value on the command line, such as NAME=VALUES
    help: str
    choices: list[str]


_RENAMED = {"set": "parameters", "table": "tables", "event": "events"}

FIELDS = {
    _RENAMED.get(entry[0], entry[0].replace("-", "_")): Field(*entry) for entry in _engine.fields()
}
ALIASES = _RENAMED

_KEYWORDS = {field.option: keyword for keyword, field in FIELDS.items()}
_KEYWORDS |= {name: name for name in ("force", "checkpoint", "model")}

# Text in quotes is the user's own, or a command, and is left as it is.
_FLAG = re.compile(r"(?<!\w)'[^']*'|(?<![\w-])(?:-o\b|--([a-z][a-z-]*[a-z])( \w+=FILE| [\w-]+)?)")


def _as_keyword(match: re.Match[str]) -> str:
    option, rest = match[1], match[2] or ""
    if option not in _KEYWORDS:
        return "output" if match[0] == "-o" else match[0]
    keyword, word = _KEYWORDS[option], rest.strip()
    field = FIELDS.get(keyword, Field(option, "flag" if option == "force" else "text", "", "", []))
    if field.kind == "flag":
        return f"{keyword}=True{rest}"
    if word.endswith("=FILE"):
        return f"{keyword}={{{word.removesuffix('=FILE')!r}: ...}}"
    if word.isdecimal():
        return f"{keyword}={word}"
    return f"{keyword}={word!r}" if word in field.choices else keyword + rest


def in_python_terms(message: str) -> str:
    """Turn "use --backend cpu" into "use backend='cpu'", and so on."""
    return _FLAG.sub(_as_keyword, message)
