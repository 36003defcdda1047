"""What users hold from format 1.1; see tests/frozen/README.md."""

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
with tarfile.open(FROZEN / "results_1_1.tar.xz") as archive:
    LINES = archive.extractfile("runs.txt").read().decode().splitlines()
RUNS = {name: words for name, *words in map(shlex.split, LINES)}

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
    """One folder for all tests, so that the model is compiled once."""
    folder = tmp_path_factory.mktemp("frozen")
    subprocess.run(["tar", "-xf", FROZEN / "results_1_1.tar.xz", "-C", folder], check=True)
    shutil.copy(FROZEN / "model_1_1.cpp", folder)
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
