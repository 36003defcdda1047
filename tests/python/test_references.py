"""The generated pages docs/reference-*.md are current, and their checks can fail."""

import inspect
import re
import sys

import manypaths
import pytest
from support import PROGRAM, ROOT, command

sys.path.append(str(ROOT / "app/tools"))

import make_references
from diagnostic_codes import STORED, StaleError, find_codes, read_sources

SOURCES = read_sources(ROOT)
ENTRIES = make_references.ENTRIES.read_text("utf-8")


def reference(name):
    return (ROOT / f"docs/reference-{name}.md").read_text("utf-8")


def test_the_pages_are_current():
    for file, text in make_references.make_pages(PROGRAM).items():
        assert file.read_text("utf-8") == text, "run python3 app/tools/make_references.py"


def test_each_option_stands_once_with_the_commands_that_take_it():
    commands = re.findall(r"^  (\w+) ", command("--help"), re.MULTILINE)
    expected = {
        (option, name)
        for name in commands
        for option in re.findall(r"^  (?:-\w \[ )?(--[\w-]+)", command(name, "-h"), re.MULTILINE)
    }
    options, found = [], set()
    row = r"^\|(?:`(?:-\w, )?(--[\w-]+)[^`]*`)?\|([a-z, ]+)\|"
    for option, takers in re.findall(row, reference("options"), re.MULTILINE):
        options += [option] if option else []
        found |= {(options[-1], n) for n in (commands if takers == "all" else takers.split(", "))}
    assert ("--islands", "split") in found
    assert found == expected
    assert len(options) == len(set(options))


def test_every_public_name_of_the_package_is_described():
    sections = dict(part.split("\n", 1) for part in reference("python").split("\n## ")[1:])
    model = manypaths.load("gbm")
    instances = [model.run(paths=64, steps=2), model.start(paths=64)]
    for name in {*manypaths.__all__, "open", "compile"} - {"__version__"}:
        value = getattr(manypaths, name)
        if not inspect.isclass(value):
            assert f"- `{name}(" in sections["Functions"]
            continue
        owners = [value, *(one for one in instances if isinstance(one, value))]
        public = {member for owner in owners for member in vars(owner) if member[0] != "_"}
        assert public <= set(re.findall(r"^- `(\w+)", sections[name], re.MULTILINE)), name


def test_a_public_name_needs_a_docstring():
    file = "app/python/manypaths/state.py"
    sources = SOURCES | {file: SOURCES[file] + "\n    def bare(self) -> None: ...\n"}
    with pytest.raises(StaleError, match=r"bare\(\) is public, and needs a docstring"):
        make_references.python_page(sources)


def codes_of(text, file="app/a.cpp"):
    header = 'inline constexpr std::string_view shared = "from_header";'
    return find_codes({STORED: "", "app/a.hpp": header, file: text})


@pytest.mark.parametrize(
    "text, codes",
    [
        ('notes.warn(\n  "a", "it\'s (odd", {name});', "a"),
        ('if (n > 1\'000) { plan->note("a", f(\'"\', 2\'000)); notes.note("b", text); }', "a b"),
        ("notes.warn(codes::shared, text);", "from_header"),
        ('constexpr auto own = "a"; void f() { notes.warn(own, text); }', "a"),
        ('notes.warn(f(x, y) == Flaw::jump ? codes::shared : "a", text);', "a from_header"),
        ('notes.warn(x ? "a" : y ? "b" : (z ? "c" : "d"), text);', "a b c d"),
        ('const char* code = x ? "a" : "b"; notes.warn(code, text);', "a b"),
        ('OutputWarning{results, warnings}("a", text, test);', "a"),
        ('const OutputWarning doubt{results, warnings}; doubt("a", text, test);', "a"),
        ('auto say = [&](int n, const char* code) { w.warn(code, text); }; say(1, "a");', "a"),
        ('void say(std::string_view code) { w.note(code, text); } void f() { say("a"); }', "a"),
        ('notes.add({true, "a", text, {}}); notes.add(Diagnostic{false, "b", text, {}});', "a b"),
        ('// notes.warn("a", text);\nf(R"(notes.warn("b", text))"); events.note("c");', ""),
    ],
)
def test_a_code_is_found_however_it_is_passed(text, codes):
    assert sorted(codes_of(text)) == codes.split()


def test_codes_are_found_in_python():
    text = 'OWN = "a"\nwarn(OWN if odd else "b", text)'
    assert codes_of(text, "app/a.py") == {"a": {"warning"}, "b": {"warning"}}


@pytest.mark.parametrize(
    "file, text",
    [
        ("app/a.cpp", 'notes.warn("tally_" + kind, text);'),
        ("app/a.cpp", 'notes.warn(odd ? "a" : code_of(flaw), text);'),
        ("app/a.cpp", 'std::string code = "a"; code += "b"; notes.note(code, text);'),
        ("app/a.cpp", "void f(int code) {} void g() { auto code = h(); notes.note(code, text); }"),
        ("app/a.cpp", "void say(const char* name) { notes.note(name, text); }"),
        ("app/a.py", 'warn(f"tally_{kind}", text)'),
    ],
)
def test_a_computed_code_is_refused(file, text):
    with pytest.raises(StaleError, match=f"{file}:2: cannot tell which codes"):
        codes_of("\n" + text, file)


@pytest.mark.parametrize(
    "old, new, fault",
    [
        ('"rounding_bias"', '"fresh"', "fresh has no entry; rounding_bias is in no source"),
        ('= "too_coarse"', '= "fresh"', "fresh has no entry; too_coarse is in no source"),
        ('"tally_outside"', '"fresh"', "fresh has no entry; tally_outside is in no source"),
        ('"lost_work"', '"fresh"', "fresh has no entry; lost_work is in no source"),
        ('note("warm_up_draws"', 'warn("warm_up_draws"', "warm_up_draws is a warning in the"),
    ],
)
def test_a_change_of_code_in_the_real_sources_is_caught(old, new, fault):
    changed = {file: text.replace(old, new) for file, text in SOURCES.items()}
    with pytest.raises(StaleError, match=fault):
        make_references.diagnostics_page(changed, ENTRIES)


def test_an_entry_needs_its_remedy():
    entries = ENTRIES.replace("  Take a power of two.\n", "")
    with pytest.raises(StaleError, match="sobol_count needs a level, a meaning and a remedy"):
        make_references.diagnostics_page(SOURCES, entries)
