"""Finds the code of every diagnostic that the sources can give.

A code is a literal, a named constant, or a conditional of those. A function that passes on its
parameter `code` is followed to its callers. Anything else is an error, so that no code is missed.
"""

import ast
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

EITHER = ("note", "warning")

# These files define the ways to give a diagnostic, or copy those of a result file.
LIST = "app/core/diagnostic.hpp"
OUTPUT_WARNING = "app/stats/warnings.cpp"
STORED = "app/store/stored_notes.cpp"
PYTHON_WARN = "app/python/manypaths/errors.py"

COMMENT_OR_LITERAL = re.compile(
    r"""//[^\n]*|/\*.*?\*/|R"(\w*)\(.*?\)\1"|"(?:\\.|[^"\\])*"|(?<!\w)'(?:\\.|[^'\\])+'""",
    re.DOTALL,
)
# The name of a function or a lambda, and its parameters before `code`.
TAKES_CODE = re.compile(r"(\w+)(?:\(\)| =\s*\[[^\]]*\])?\(([^()]*[\w&*]) code\s*[,)]")


class StaleError(Exception):
    """A reference cannot be made until its source is mended."""


def read_sources(root: Path) -> dict[str, str]:
    kinds = (".cpp", ".hpp", ".cu", ".cuh", ".py")
    files = sorted(file for file in (root / "app").rglob("*") if file.suffix in kinds)
    texts = {file.relative_to(root).as_posix(): file.read_text("utf-8") for file in files}
    return {name: text for name, text in texts.items() if not name.startswith("app/tools/")}


def without_prose(text: str) -> str:
    """Drop comments, and empty each literal that is more than a word. Lines keep their place."""

    def replace(match: re.Match[str]) -> str:
        if re.fullmatch(r'"\w+"', match[0]):
            return match[0]
        return ("" if match[0].startswith("/") else '""') + "\n" * match[0].count("\n")

    return COMMENT_OR_LITERAL.sub(replace, text)


def split_outside_brackets(text: str, separator: str) -> list[str]:
    """It stops at a closing bracket that the text did not open."""
    parts, depth = [""], 0
    for character in text:
        depth += (character in "([{") - (character in ")]}")
        if depth < 0:
            break
        if depth == 0 and character == separator:
            parts.append("")
        else:
            parts[-1] += character
    return [part.strip() for part in parts]


class CppSources:
    def __init__(self, sources: Mapping[str, str]) -> None:
        self.texts = {n: without_prose(text) for n, text in sources.items() if n[-3:] != ".py"}
        self.headers = "".join(text for name, text in self.texts.items() if name.endswith(".hpp"))

    def codes(self) -> Iterator[tuple[str, str]]:
        """Each code, with a level that it can have."""
        for file, text in self.texts.items():
            if file in (LIST, STORED):
                continue
            names = "|".join(["warn", *re.findall(r"OutputWarning (\w+)\{", text)])
            warns = rf"\b(?:{names})\(|OutputWarning\{{[^}}]*\}}\("
            builds = r"\bDiagnostic(?: \w+)?(?: =)?\s*\{|\.add\(\s*\{(?=\s*(?:true|false),)"
            for level, start, place in [
                ("warning", warns, 0),
                ("note", r"(?:\.|->)note\(", 0),
                *((level, builds, 1) for level in EITHER),
            ]:
                yield from ((code, level) for code in self.passed_to(start, place, file))
        # A sentence from a file of format 1.0 gets its code when it is read.
        for match in re.finditer(r'\{(?:"\w*"|true), ([\w:"]+)[,}]', self.texts[STORED]):
            yield from ((code, "warning") for code in self.values(match[1], STORED, match.start()))

    def passed_to(self, start: str, place: int, file: str, least: int = 2) -> Iterator[str]:
        """The values of one argument, in the calls that begin with the pattern `start`.

        A call with fewer than `least` arguments, such as events.note(line), has no code.
        """
        text = self.texts[file]
        for call in re.finditer(start, text):
            arguments = split_outside_brackets(text[call.end() :], ",")
            is_declaration = re.match(r"const |[\w:]+[&*]? \w+$", arguments[0])
            only_gathers = arguments == ["results", "warnings"]  # as Statistic::warn does
            if len(arguments) >= least and not is_declaration and not only_gathers:
                yield from self.values(arguments[place], file, call.start())

    def values(self, expression: str, file: str, offset: int) -> list[str]:
        """All that an expression at this place in a file can be."""
        before = self.texts[file][:offset]
        expression = re.sub(r"\w+::", "", expression)
        if literal := re.fullmatch(r'"(\w+)"', expression):
            return [literal[1]]
        if expression.startswith("(") and split_outside_brackets(expression, "?") == [expression]:
            return self.values(expression[1:-1].strip(), file, offset)
        if len(parts := split_outside_brackets(expression, ":")) > 1:
            branches = [split_outside_brackets(part, "?")[-1] for part in parts]
            return [code for one in branches for code in self.values(one, file, offset)]
        if re.fullmatch(r"\w+", expression):
            constant = rf"\bconst(?:expr)? [^;(){{}}=]*\b{expression} =\s*([^;]+);"
            takers = list(TAKES_CODE.finditer(before)) if expression == "code" else []
            if takers and not re.search(r"\bcode( \+?= |\{|;)", before[takers[-1].end() :]):
                return self.given_to(takers[-1], file)
            near = list(re.finditer(constant, before))
            if found := near[-1] if near else re.search(constant, self.headers):
                return self.values(found[1], file, found.start() if near else 0)
        line = before.count("\n") + 1
        raise StaleError(f"{file}:{line}: cannot tell which codes {expression!r} stands for")

    def given_to(self, taker: re.Match[str], file: str) -> list[str]:
        """The codes that the callers of a function or a lambda give it."""
        if (file, taker[1]) == (OUTPUT_WARNING, "operator"):
            return []
        files = [file] if "[" in taker[0] else list(self.texts)
        start, place = rf"\b{taker[1]}\(", taker[2].count(",")
        return [code for caller in files for code in self.passed_to(start, place, caller, 1)]


def python_values(node: ast.expr, tree: ast.Module, file: str) -> list[str]:
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        return [node.value]
    if isinstance(node, ast.IfExp):
        return python_values(node.body, tree, file) + python_values(node.orelse, tree, file)
    written = ast.unparse(node)
    for statement in tree.body:
        if isinstance(statement, ast.Assign) and ast.unparse(statement.targets[0]) == written:
            return python_values(statement.value, tree, file)
    raise StaleError(f"{file}:{node.lineno}: cannot tell which codes {written!r} stands for")


def python_codes(sources: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    for file, text in sources.items():
        if file.endswith(".py") and file != PYTHON_WARN:
            tree = ast.parse(text)
            for node in ast.walk(tree):
                if isinstance(node, ast.Call) and ast.unparse(node.func) in ("warn", "errors.warn"):
                    codes = python_values(node.args[0], tree, file)
                    yield from ((code, "warning") for code in codes)


def find_codes(sources: Mapping[str, str]) -> dict[str, set[str]]:
    """The levels that each code can have. `sources` has the text of each file, by its name."""
    levels: dict[str, set[str]] = {}
    for code, level in [*CppSources(sources).codes(), *python_codes(sources)]:
        levels.setdefault(code, set()).add(level)
    return levels
