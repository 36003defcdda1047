"""Loading and compiling."""

import logging
import pickle
from pathlib import Path

import manypaths
import pytest
from support import BACKEND, WALK


def end_of(model):
    return model.run(paths=4, steps=10, backend=BACKEND).mean("x")[0]


def test_text_is_compiled_once_and_again_when_it_changes(caplog, monkeypatch, tmp_path):
    monkeypatch.setenv("MANYPATHS_CACHE", str(tmp_path / "cache"))
    caplog.set_level(logging.INFO, "manypaths")
    first = manypaths.compile(WALK.replace("INCREMENT", "1"))
    second = manypaths.compile(WALK.replace("INCREMENT", "2"))
    again = pickle.loads(pickle.dumps(manypaths.compile(WALK.replace("INCREMENT", "1"))))
    assert [end_of(first), end_of(second), end_of(again)] == [10, 20, 10]
    assert caplog.text.count("compiling") == 2


def test_a_model_follows_its_file_and_its_headers(monkeypatch):
    Path("size.hpp").write_text("#define INCREMENT 3\n")
    Path("walk.cpp").write_text('#include "size.hpp"\n' + WALK)
    model = manypaths.load("walk.cpp")
    assert end_of(model) == 30
    Path("size.hpp").write_text("#define INCREMENT 4\n")
    assert end_of(model) == 40
    Path("walk.cpp").write_text(WALK.replace("INCREMENT", "5"))
    monkeypatch.chdir("/")
    assert end_of(model) == 50


def test_a_compile_error_leads_with_its_line():
    with pytest.raises(manypaths.CompileError) as error:
        manypaths.compile(WALK.replace("INCREMENT", "misspelt"))
    first, *rest = str(error.value).splitlines()
    assert "<text>:7:" in first and "misspelt" in first
    assert any("s.x += misspelt" in line for line in rest)


def test_a_model_describes_itself():
    heston = manypaths.load("heston")
    assert (heston.name, heston.parameters["kappa"]) == ("heston", 1.5)
    assert heston.state_names == ["log_return", "variance"]
    assert "volatility of the variance" in repr(heston)
    assert "heston" in manypaths.models()


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("hestn", "did you mean 'heston'"),
        ("no.cpp", "No such file"),
        (3, "name"),
        (WALK, "compile"),
    ],
)
def test_what_is_no_model_is_refused(name, message):
    with pytest.raises(manypaths.InputError, match=message):
        manypaths.load(name)
