"""What is compiled for a run, and when. None of it may change a number."""

import json
import logging
import os
import shutil
import subprocess
from pathlib import Path

import manypaths
import numpy as np
import pytest
from support import (
    BACKEND,
    PROGRAM,
    WALK,
    assert_same_bits,
    assert_same_results,
    command,
    interrupt,
    plugin_of,
    source_of,
)

TWO_TRADES = ["--set", "strike=90,110", "--set", "expiry=0.5,1"]
ON_CPU = ["--backend", "cpu", "--threads", "1"]
needs_nvcc = pytest.mark.skipif(not shutil.which("nvcc"), reason="there is no nvcc")
needs_gpu = pytest.mark.skipif(BACKEND != "cuda", reason="this needs a GPU")


@pytest.fixture(autouse=True)
def empty_cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("MANYPATHS_CACHE", str(tmp_path_factory.mktemp("cache")))


def attempt(*words, **variables):
    words = [PROGRAM, *map(str, words)]
    return subprocess.run(
        words, env=os.environ | variables, capture_output=True, text=True, check=False
    )


def compiles(*words):
    """How many builds the command announces."""
    done = attempt(*words)
    assert done.returncode == 0, done.stderr
    return done.stderr.count("compiling")


def opened(name):
    return manypaths.open(name, quiet=True)


def write_book(name, old="", new=""):
    source = source_of("book").read_text()
    assert old in source
    Path(name).write_text(source.replace(old, new))


def test_a_long_run_gets_its_lengths_compiled_in_and_a_short_one_does_not_wait():
    write_book("book.cpp")
    run = ["run", "book.cpp", *TWO_TRADES, "--steps", 8, "--observe-every", 4, "--quantiles", 0.9]
    run += ["--outputs", "total,payoff,state.payoff", "--sweep", "strike[1]=105,115"]
    assert compiles(*run, *ON_CPU, "--paths", 500, "-o", "general.h5") == 1
    assert compiles(*run, *ON_CPU, "--paths", 100_000, "-o", "long.h5") == 1
    # The general code is now the slower way.
    assert compiles(*run, *ON_CPU, "--paths", 500, "-o", "fixed.h5") == 0
    command(*run, "--backend", BACKEND, "--paths", 500, "-o", "own.h5")
    for name in ("fixed.h5", "own.h5"):
        assert_same_results(opened(name), opened("general.h5"))
        command("verify", name, "--all", "--model", "book.cpp", *ON_CPU)


def test_a_calibration_loop_compiles_its_lengths_once_and_never_a_value(caplog):
    caplog.set_level(logging.INFO)
    write_book("book.cpp")
    model = manypaths.load("book.cpp")
    caplog.clear()
    for strike in np.linspace(80, 120, 60):
        book = {"strike": [strike, 100], "expiry": [0.5, 1]}
        model.run(parameters=book, paths=8192, steps=8, threads=1, backend=BACKEND)
    # On a GPU, the kernel is compiled beside it, unannounced.
    assert caplog.text.count("compiling") == 1, caplog.text


def test_a_checkpoint_goes_between_general_and_fixed_code(monkeypatch, tmp_path):
    write_book("book.cpp")
    run = ["book.cpp", *TWO_TRADES, "--paths", 64, "--steps", 4_000_000]
    command("run", *run, *ON_CPU, "-o", "whole.h5")
    interrupt(*run)
    fixed_bytes = Path("cut.h5.partial").stat().st_size
    # This compiler cannot fix a length, so the general code takes over.
    picky = tmp_path / "picky"
    picky.write_text('#!/bin/sh\n! grep -qs MP_FIXED manypaths_shape.h && exec g++ "$@"\n')
    picky.chmod(0o755)
    with monkeypatch.context() as patch:
        patch.setenv("MANYPATHS_CXX", str(picky))
        command("resume", "cut.h5", "--model", "book.cpp", *ON_CPU)
        assert_same_results(opened("cut.h5"), opened("whole.h5"))
        Path("cut.h5").unlink()
        interrupt(*run)
    assert Path("cut.h5.partial").stat().st_size > fixed_bytes + 64 * 8 * 900
    resumed = json.loads(command("resume", "cut.h5", "--model", "book.cpp", "--json", *ON_CPU))
    assert resumed["resumed_path_steps"] > 0
    assert_same_results(opened("cut.h5"), opened("whole.h5"))


def test_a_braced_list_that_counts_on_the_room_keeps_the_general_code():
    # The 7 goes to payoff[2] where there is room for it, and otherwise to the total.
    write_book("book.cpp", "Outputs out{};", "Outputs out{0, 0, 7};")
    run = ["run", "book.cpp", *TWO_TRADES, "--steps", 2, "--threads", 1, "--backend", BACKEND]
    command(*run, "--paths", 160_000, "--outputs", "total,payoff", "-o", "r.h5")
    final = opened("r.h5")["final"][0]
    assert_same_bits(final[0], final[1] + final[2])


def test_a_built_plugin_is_compiled_again_with_the_headers_that_it_carries():
    Path("models/parts").mkdir(parents=True)
    Path("common").mkdir()
    Path("common/base.hpp").write_text("#pragma once\nconstexpr double base = 0.25;\n")
    Path("models/parts/more.hpp").write_text(
        '#include "../../common/base.hpp"\nconstexpr double more = 2 * base;\n'
    )
    includes = '#include "../common/base.hpp"\n#include "parts/more.hpp"\n'
    Path("models/walk.cpp").write_text(includes + WALK.replace("INCREMENT", "base + more"))
    command("build", "models/walk.cpp", "--cpu-only")
    for folder in ("models", "common"):
        shutil.rmtree(folder)
    run = ["run", "./walk.so", "--paths", 1, "--steps", 4, "--precision", "single"]
    assert compiles(*run, "-o", "r.h5") == 1
    assert opened("r.h5").mean("x") == 3
    assert compiles(*run) == 0


def test_a_plugin_of_an_earlier_release_is_compiled_again_or_refused_with_the_step():
    source = WALK.replace("INCREMENT", "0.5")
    run = ["run", plugin_of("other_version"), "--paths", 1, "--steps", 4, "--json"]
    done = attempt(*run, "--backend", BACKEND, CARRIED_SOURCE=source)
    assert json.loads(done.stdout)["scenarios"][0]["outputs"]["x"]["mean"] == 2
    for variables, cause in [
        ({"CARRIED_SOURCE": source + " ", "PATH": "/nowhere"}, "needs g++"),
        ({"CARRIED_SOURCE": "#ifdef OTHER\n#endif\n" + source}, "has an #if"),
        ({}, "carries no source"),
    ]:
        refused = attempt(*run, **variables)
        assert refused.returncode == 2
        assert "manypaths build" in refused.stderr and cause in refused.stderr
    shutil.copy(plugin_of("other_version"), "old.so")
    assert "From long ago" in attempt("list", MANYPATHS_PLUGIN_PATH=".").stdout


def test_processes_that_start_together_compile_once():
    Path("walk.cpp").write_text(WALK.replace("INCREMENT", "1"))
    words = [PROGRAM, "run", "walk.cpp", "--paths", "1", *ON_CPU]
    pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
    processes = [subprocess.Popen(words, **pipes) for _ in range(4)]
    assert sum(process.communicate()[1].count("compiling") for process in processes) == 1
    assert [process.returncode for process in processes] == [0] * 4


@needs_nvcc
def test_a_model_without_mp_fn_compiles_for_the_gpu_and_gives_the_same_bits():
    checked = command("check", source_of("unmarked"), "--steps", 50)
    assert "registers" in checked
    assert BACKEND == "cpu" or "ok       CPU = GPU" in checked


def test_only_a_long_run_wants_an_adjoint_pass_for_its_parameters():
    run = ["run", "basket", "--steps", 50, "--sensitivity", "spots", "--outputs", "call", *ON_CPU]
    assert compiles(*run, "--paths", 4096, "-o", "short.h5") == 0
    # One shard takes the method of its whole run. Without a compiler, that goes forwards after all.
    shard = ["--paths", 2**23, "--shard", "0/4096", "-o", "long.h5"]
    assert "there can be no adjoint pass" in attempt(*run, *shard, MANYPATHS_CXX="/no").stderr
    for name in ("short.h5", "long.h5"):
        assert opened(name).attrs["sensitivity_method"] == "pathwise"


@needs_gpu
def test_a_kernel_is_compiled_once_and_serves_every_value_and_the_pilot():
    run = ["run", "gbm", "--backend", "cuda", "--steps", 9, "--quantiles", 0.5, "--antithetic"]
    assert compiles(*run) == 1
    assert compiles(*run, "--set", "volatility=0.3", "--paths", 20000) == 0


@needs_gpu
def test_a_built_plugins_plain_runs_need_no_compiler_and_others_say_that_they_do():
    Path("walk.cpp").write_text(WALK.replace("INCREMENT", "1"))
    command("build", "walk.cpp")
    run = ["run", "./walk.so", "--json", "--paths", 9]
    broken = {"MANYPATHS_NVCC": "false", "MANYPATHS_CXX": "false"}
    assert json.loads(attempt(*run, **broken).stdout)["backend"] == "cuda"
    other = attempt(*run, "--times", "0.1,1", **broken)
    assert json.loads(other.stdout)["backend"] == "cpu"
    assert "running on the CPU, since" in other.stderr


@needs_gpu
@pytest.mark.parametrize(
    "options",
    [
        "gbm --times 0.1,0.3,1 --generator curand",
        "gbm --path-params rows.csv --replicates 2000 --generator curand --steps 9",
    ],
)
def test_curands_normals_go_with_calendars_and_rows(options):
    Path("rows.csv").write_text("volatility\n0.1\n0.3\n")
    for backend in ("cpu", "cuda"):
        command("run", *options.split(), "--backend", backend, "-o", f"{backend}.h5")
    assert opened("cuda.h5")["final"] == pytest.approx(opened("cpu.h5")["final"], abs=1e-9)
