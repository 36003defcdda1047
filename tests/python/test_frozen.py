"""What users hold from formats 1.1 and 1.2; see tests/frozen/README.md."""

import json
import re
import shlex
import shutil
import subprocess
import tarfile
from pathlib import Path

import manypaths
import pytest
from support import ROOT, assert_same_bits, assert_within_errors, command

FROZEN = ROOT / "tests/frozen"


def runs_of(version):
    with tarfile.open(FROZEN / f"results_{version}.tar.xz") as archive:
        lines = archive.extractfile("runs.txt").read().decode().splitlines()
    return {name: words for name, *words in map(shlex.split, lines)}


RUNS = runs_of("1_1")
RUNS_1_2 = runs_of("1_2")

# What docs/changelog.md lists as corrected, and so comes out otherwise when these runs finish.
CORRECTED = {
    "own_run": r".*std_error",
    "own_filter": r"(final|time)_(mean|std_error|variance|units)|log_likelihood_(std_error|ci95)",
    "own_split": r".*probability_(std_error|ci95)",
    "american": r"final_std_error",
    "influenza": r"(final|time)_(mean|std_error|variance|units|quantile.*)|.*_(std_error|ci95)",
    "double_well": r".*probability_(std_error|ci95)",
    "adjoint": r"sensitivity_volatility_std_error",
}


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    """One folder for all tests, so that each model is compiled once."""
    folder = tmp_path_factory.mktemp("frozen")
    for version in ("1_1", "1_2"):
        archive = FROZEN / f"results_{version}.tar.xz"
        subprocess.run(["tar", "-xf", archive, "-C", folder], check=True)
        shutil.copy(FROZEN / f"model_{version}.cpp", folder)
    return folder


def assert_holds(now, then, key=""):
    """Later versions may add keys, and reword messages."""
    if isinstance(then, dict):
        for name in then.keys() - {"warnings", "message"}:
            assert_holds(now[name], then[name], f"{key}/{name}")
    elif isinstance(then, list):
        for i, entry in enumerate(then):
            assert_holds(now[i], entry, f"{key}/{i}")
    else:
        assert now == then, key


def assert_has_numbers_of(file, released):
    found, wanted = (manypaths.open(name, quiet=True) for name in (file, released))
    left_out = "timing|resume/.*|" + CORRECTED.get(Path(released).stem, "")
    for name in wanted:
        if not re.fullmatch(left_out, name):
            assert_same_bits(found[name], wanted[name], name)


@pytest.mark.parametrize("name", RUNS)
def test_a_result_opens_verifies_resumes_and_merges(name, samples, monkeypatch):
    monkeypatch.chdir(samples)
    released, is_own = f"{name}.h5", name.startswith("own_")
    then = json.loads(Path(f"{name}.json").read_text())
    assert_holds(json.loads(command("show", released, "--json")), then)
    command("verify", released, "--all", *["--model", "model_1_1.cpp"] * is_own)
    if not is_own:
        assert json.loads(command("resume", f"{name}_killed.h5", "--json"))["resumed_path_steps"]
    if name == "multilevel":  # its later rounds follow the corrected estimate of the bias
        found, wanted = (manypaths.open(file) for file in ("multilevel_killed.h5", released))
        assert found["final_total_error"] <= 0.02
        assert_within_errors(found.mean("call"), wanted.mean("call"), 0.02)
        return
    if not is_own:
        assert_has_numbers_of(f"{name}_killed.h5", released)
    command(*RUNS[name], "--shard", "1/2", "-o", "new.h5", "--force")
    # A new shard of these is of another run: it takes differences, or the calendar's months.
    is_changed = name in ("own_run", "autocallable")
    for second in [f"{name}_1.h5", "new.h5"][: 1 if is_changed else 2]:
        command("merge", f"{name}_0.h5", second, "-o", "merged.h5", "--force")
        assert_has_numbers_of("merged.h5", released)


@pytest.mark.parametrize("name", RUNS_1_2)
def test_a_result_of_format_1_2_does_too(name, samples, monkeypatch):
    monkeypatch.chdir(samples)
    released, model = f"{name}.h5", RUNS_1_2[name][1]
    then = json.loads(Path(f"{name}.json").read_text())
    assert_holds(json.loads(command("show", released, "--json")), then)
    seconds = [f"{name}_1.h5"]
    if model.endswith(".xml"):  # a later release may write the network differently
        model = f"{name}.cpp"
        Path(model).write_text(command("show", released, "--source"))
    else:
        command(*RUNS_1_2[name], "--shard", "1/2", "-o", "new.h5", "--force")
        seconds.append("new.h5")
    command("verify", released, "--all", "--model", model)
    resumed = command("resume", f"{name}_killed.h5", "--model", model, "--json")
    assert json.loads(resumed)["resumed_path_steps"]
    assert_has_numbers_of(f"{name}_killed.h5", released)
    for second in seconds:
        command("merge", f"{name}_0.h5", second, "-o", "merged.h5", "--force")
        assert_has_numbers_of("merged.h5", released)
