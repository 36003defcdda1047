"""Write the three reference pages of docs/, from the program's help and the sources.

Usage: python3 app/tools/make_references.py [PROGRAM], where PROGRAM is build/bin/manypaths unless
given. A new diagnostic first needs its entry in diagnostics.ini.
"""

import ast
import configparser
import re
import subprocess
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from diagnostic_codes import StaleError, find_codes, read_sources

ROOT = Path(__file__).resolve().parents[2]
ENTRIES = ROOT / "app/tools/diagnostics.ini"
PACKAGE = "app/python/manypaths"
NOTICE = "<!-- Generated. After a build, run: python3 app/tools/make_references.py -->"


def escaped(text: str) -> str:
    """Text for Markdown, in which only what stands in backticks is markup."""
    parts = " ".join(text.split()).split("`")
    parts[::2] = [re.sub(r"[*<\\]|(?<=\])\[", r"\\\g<0>", part) for part in parts[::2]]
    return "`".join(parts)


def table(header: list[str], rows: list[list[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    cells = [[escaped(cell).replace("|", r"\|") for cell in line] for line in lines]
    return "\n".join(f"|{'|'.join(line)}|" for line in cells)


def page(title: str, blocks: list[str]) -> str:
    return "\n\n".join([f"{NOTICE}\n# {title}", *blocks]) + "\n"


class Option(NamedTuple):
    group: str
    name: str
    value: str
    help: str


def help_of(program: Path, *command: str) -> str:
    return subprocess.check_output([program, *command, "--help"], encoding="utf-8")


def read_options(text: str) -> Iterator[Option]:
    """Those of one command's help, in which a deeper indent continues a line."""
    group = ""
    for line in re.sub(r"\n {3,}", "  ", text).splitlines():
        if not line.startswith(" "):
            group = line.removesuffix(":")
        elif found := re.fullmatch(r"  (?:(-\w) \[ )?(--[\w-]+)(?: \])?( \S+)?  +(.+)", line):
            short, name, value, meaning = found.groups("")
            name = f"{short}, {name}" if short else name
            # The page regroups the options, so one that refers to its heading must name it.
            meaning = re.sub("^its ", group.partition(" (")[0].lower() + "'s ", meaning)
            yield Option(group, name, value, " ".join(meaning.split()))
        else:
            raise StaleError(f"cannot read this line of the help: {line}")


def option_rows(uses: dict[str, Option], command_count: int) -> list[list[str]]:
    """One option's row, and a further one for each other meaning that a command gives it."""
    meanings: dict[tuple[str, str], list[str]] = {}
    for command, option in uses.items():
        meanings.setdefault((option.value, option.help), []).append(command)
    first = next(iter(uses.values()))
    rows: list[list[str]] = []
    for (value, meaning), commands in meanings.items():
        rows.append(
            [
                "" if rows else f"`{first.name}{value}`",
                "all" if len(commands) == command_count else ", ".join(commands),
                meaning if value == first.value else f"as `{value.strip()}`: {meaning}",
            ]
        )
    return rows


def options_page(program: Path) -> str:
    commands = re.findall(r"^  (\w+)( \S+)?  +(.+)$", help_of(program), re.MULTILINE)
    uses: dict[str, dict[str, Option]] = {}
    for command, _, _ in commands:
        for option in read_options(help_of(program, command)):
            uses.setdefault(option.name, {})[command] = option
    groups: dict[str, list[list[str]]] = {}
    for use in uses.values():
        title = use["run"].group if "run" in use else "Only in other commands"
        groups.setdefault(title, []).extend(option_rows(use, len(commands)))
    summaries = [[f"`{name}{operand}`", summary] for name, operand, summary in commands]
    blocks = [
        "Usage: `manypaths COMMAND [options]`. Each command's `--help` ends with an example, and\n"
        "`manypaths --version` prints the version.",
        table(["Command", "Purpose"], summaries),
    ]
    for title, rows in groups.items():
        blocks += [f"## {title}", table(["Option", "Commands", "Meaning"], rows)]
    return page("Commands and options", blocks)


def signature(function: ast.FunctionDef) -> str:
    """A property has only its type. The parameters' types are left to the docstring."""
    returns = ast.unparse(function.returns).strip("'") if function.returns else "None"
    if any(ast.unparse(one).endswith("property") for one in function.decorator_list):
        return f"{function.name}: {returns}"
    for node in ast.walk(function.args):
        if isinstance(node, ast.arg):
            node.annotation = None
    parameters = re.sub(r"^self(, )?", "", ast.unparse(function.args))
    result = "" if returns == "None" else " -> " + returns.replace("'", "")
    return f"{function.name}({parameters}){result}"


def paragraphs(name: str, docstring: str | None) -> list[str]:
    """A paragraph whose lines read "parameter: meaning" becomes a list."""
    if not docstring:
        raise StaleError(f"{name} is public, and needs a docstring")
    blocks = []
    for block in docstring.split("\n\n"):
        items = re.findall(r"^(\w+): (.*(?:\n .*)*)", block, re.MULTILINE)
        listed = "\n".join(f"- `{parameter}`: {escaped(text)}" for parameter, text in items)
        blocks.append(listed if re.match(r"\w+: ", block) else escaped(block))
    return blocks


def list_item(heading: str, docstring: str | None) -> str:
    text = "\n\n".join(paragraphs(heading, docstring))
    return f"- `{heading}`: " + re.sub(r"\n(?=.)", "\n  ", text.replace("\n\n-", "\n-"))


def members(owner: ast.ClassDef) -> Iterator[str]:
    """An attribute's docstring is the string that follows it."""
    for node, after in zip(owner.body, [*owner.body[1:], None], strict=True):
        if isinstance(node, ast.FunctionDef):
            if any(ast.unparse(one).endswith(".setter") for one in node.decorator_list):
                continue
            heading, docstring = signature(node), ast.get_docstring(node)
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            heading = ast.unparse(node).partition(" = ")[0]
            docstring = ast.get_docstring(ast.Module([after] if after else [], []))
        else:
            continue
        if not heading.startswith("_"):
            yield list_item(heading, docstring)


def public_definitions(sources: Mapping[str, str]) -> Iterator[ast.FunctionDef | ast.ClassDef]:
    """What the package imports from its own modules, with the errors last."""
    body = ast.parse(sources[f"{PACKAGE}/__init__.py"]).body
    imports = [line for line in body if isinstance(line, ast.ImportFrom) and line.level == 1]
    for line in sorted(imports, key=lambda line: line.module == "errors"):
        names = [alias.name for alias in line.names]
        for node in ast.parse(sources.get(f"{PACKAGE}/{line.module}.py", "")).body:
            if isinstance(node, ast.FunctionDef | ast.ClassDef) and node.name in names:
                yield node


def python_page(sources: Mapping[str, str]) -> str:
    functions, classes = [], []
    for node in public_definitions(sources):
        if isinstance(node, ast.FunctionDef):
            functions.append(list_item(signature(node), ast.get_docstring(node)))
        else:
            classes += [f"## {node.name}", *paragraphs(node.name, ast.get_docstring(node))]
            bases = [ast.unparse(base) for base in node.bases]
            classes += [f"Base: `{base}`." for base in bases if base.endswith(("Error", "Warning"))]
            classes += filter(None, ["\n".join(members(node))])
    introduction = (
        "Everything here is in the package `manypaths`, whose version is `__version__`.\n"
        "[The guide](python.md) has examples, and `**options` are [those of the "
        "commands](reference-options.md)."
    )
    return page("Python reference", [introduction, "## Functions", "\n".join(functions), *classes])


def read_entries(text: str) -> dict[str, list[list[str]]]:
    """By section, each code with its level, meaning and remedy."""
    parser = configparser.ConfigParser(interpolation=None)
    parser.read_string(text)
    return {
        title: [[code, *entry.splitlines()] for code, entry in parser[title].items()]
        for title in parser.sections()
    }


def check_entries(entries: list[list[str]], levels: Mapping[str, set[str]]) -> None:
    listed = [entry[0] for entry in entries]
    faults = [f"{code} has no entry" for code in sorted(levels.keys() - listed)]
    for code, *lines in entries:
        if code not in levels:
            faults.append(f"{code} is in no source")
        elif listed.count(code) > 1:
            faults.append(f"{code} has two entries")
        elif len(lines) != 3 or not all(line.endswith(".") for line in lines[1:]):
            faults.append(f"{code} needs a level, a meaning and a remedy, on a line each")
        elif not set(lines[0].split(" or ")) <= levels[code]:
            faults.append(f"{code} is a {' or '.join(sorted(levels[code]))} in the source")
    if faults:
        raise StaleError(f"{ENTRIES.relative_to(ROOT)}: {'; '.join(faults)}")


def diagnostics_page(sources: Mapping[str, str], entries: str) -> str:
    sections = read_entries(entries)
    check_entries([entry for rows in sections.values() for entry in rows], find_codes(sources))
    blocks = [
        "A warning is a reason to doubt a result, and a note says how it was reached. The command\n"
        "prints their messages; `--json` and Python's `result.diagnostics` add the codes. In\n"
        "Python, `few_hits` warns as `manypaths.FewHitsWarning`, and so on. A code keeps its\n"
        "meaning. Later versions add codes, and older files may hold some that are no longer given."
    ]
    for title, rows in sections.items():
        shown = [[f"`{code}`", *rest] for code, *rest in rows]
        blocks += [f"## {title}", table(["Code", "Level", "Meaning", "Remedy"], shown)]
    return page("Diagnostics", blocks)


def make_pages(program: Path) -> dict[Path, str]:
    sources, entries = read_sources(ROOT), ENTRIES.read_text("utf-8")
    return {
        ROOT / "docs/reference-options.md": options_page(program),
        ROOT / "docs/reference-python.md": python_page(sources),
        ROOT / "docs/reference-diagnostics.md": diagnostics_page(sources, entries),
    }


def main() -> None:
    program = Path(sys.argv[1]) if len(sys.argv) > 1 else ROOT / "build/bin/manypaths"
    try:
        for file, text in make_pages(program).items():
            file.write_text(text, "utf-8")
    except (StaleError, OSError, configparser.Error) as error:
        sys.exit(f"make_references.py: {error}")


if __name__ == "__main__":
    main()
