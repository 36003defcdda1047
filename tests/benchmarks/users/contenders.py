"""Builds and times the programs that the benchmark compares."""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from catalogue import Model

HERE = Path(__file__).resolve().parent


class Failure(Exception):
    """A program could not be started, or ended with an error."""


@dataclass(frozen=True)
class Result:
    """The rate is in path-steps a second. The mean and variance are the first output's."""

    paths: int
    rate: float
    mean: float
    variance: float | None = None


def output_of(*command: object, folder: Path | None = None) -> str:
    words = [str(word) for word in command]
    try:
        ended = subprocess.run(words, capture_output=True, text=True, check=False, cwd=folder)
    except OSError as error:
        raise Failure(f"cannot start {words[0]}: {error.strerror}") from error
    if ended.returncode != 0:
        raise Failure(f"{' '.join(words)} ended with status {ended.returncode}:\n{ended.stderr}")
    return ended.stdout


def twin_name(model: Model, table: str) -> str:
    return f"{model.name}.{table}"


def build_twin(model: Model, table: str, architecture: str, folder: Path) -> Path:
    """The twins take none of the SDK's flags: they are built as their authors would build them."""
    if table == "gpu":
        usual = shutil.which("nvcc") or "/usr/local/cuda/bin/nvcc"
        compiler = os.environ.get("MANYPATHS_NVCC", usual)
        flags = [f"-arch={architecture}", "--expt-relaxed-constexpr", "-x", "cu"]
    else:
        compiler, flags = "g++", ["-march=native", "-fno-math-errno"]
    twin = folder / twin_name(model, table)
    output_of(compiler, "-std=c++20", "-O3", *flags, "-I", HERE / "twin", model.source, "-o", twin)
    return twin


def time_twin(twin: Path, model: Model, seconds: float, tables: Path) -> Result:
    """The twin chooses the number of paths that takes it so many seconds."""
    paths, rate, mean, *_ = output_of(twin, model.steps, seconds, folder=tables).split()
    return Result(int(paths), float(rate), float(mean))


def time_manypaths(program: Path, model: Model, paths: int, options: str, tables: Path) -> Result:
    """The rate is the program's own, which has the reduction in it but not the start-up."""
    words = f"--paths {paths} --steps {model.steps} {options} --json --quiet".split()
    words += [word.format(folder=tables) for word in model.options.split()]
    report = json.loads(output_of(program, "run", model.source, *words))
    output = report["scenarios"][0]["outputs"][model.output]
    return Result(paths, report["path_steps_per_second"], output["mean"], output["variance"])


def time_drjit(table: str, runs: int, paths: dict[str, int]) -> dict[str, Result]:
    """The best run of each model that Dr.Jit has; of none if it lacks the back end."""
    backend = "cuda" if table == "gpu" else "llvm"
    jobs = [f"{name}={count}" for name, count in paths.items()]
    lines = output_of(sys.executable, "-B", HERE / "drjit_models.py", backend, runs, *jobs)
    return {name: Result(**found) for name, found in map(json.loads, lines.splitlines())}
