"""Times models as users write them, beside their hand-wrapped twins and Dr.Jit.

It fails if any contender's mean disagrees with that of manypaths. MANYPATHS_TWINS may name a folder
that --build-twins has filled; twins that are not there are built. Dr.Jit is used if it is found.
"""

import argparse
import importlib.util
import json
import math
import os
import statistics
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from catalogue import MODELS, Model, write_tables
from contenders import (
    Failure,
    Result,
    build_twin,
    output_of,
    time_drjit,
    time_manypaths,
    time_twin,
    twin_name,
)

FAST = "--fast"
TWIN, DRJIT = "twin", "Dr.Jit"
MAX_STANDARD_ERRORS = 5
# A run of the twin lasts so many seconds, and a rate is the best of so many runs. Runs on a GPU
# vary little, and each pays for CUDA's start-up.
SECONDS = {"gpu": 0.2, "cpu": 0.08}
RUNS = {"gpu": 1, "cpu": 3}
SETS = {
    "all": MODELS,
    "tuned": [model for model in MODELS if not model.is_set_aside],
    "aside": [model for model in MODELS if model.is_set_aside],
} | {model.name: [model] for model in MODELS}

Row = dict[str, Result]


def columns_of(table: str, devices: dict[str, Any]) -> dict[str, str]:
    """The options of manypaths, by the column's title. The first column has the defaults."""
    if table == "gpu":
        return {"default": "--backend cuda", "--fast": f"--backend cuda {FAST}"}
    core, widest = "--backend cpu --threads 1", devices["cpu"]["simd"]
    narrower = {"avx2": f"{core} --simd avx2"} if widest == "avx512" else {}
    return {widest: core, **narrower, "--fast": f"{core} {FAST}"}


def workers() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(len(os.sched_getaffinity(0)))


class Table:
    """Measures the models on one processor. A failure leaves its cell empty, and is a problem."""

    def __init__(
        self, kind: str, devices: dict[str, Any], given: argparse.Namespace, folder: Path
    ) -> None:
        self.kind, self.given, self.folder = kind, given, folder
        self.device = (
            devices["gpus"][0]["name"] if kind == "gpu" else f"one core of {devices['cpu']['name']}"
        )
        self.columns = columns_of(kind, devices)
        self.runs = given.runs or RUNS[kind]
        self.rows: dict[Model, Row] = {model: {} for model in given.models}
        self.problems: list[str] = []
        self.notes: list[str] = []

    def find_twin(self, model: Model) -> Path:
        if self.given.twins and (ready := self.given.twins / twin_name(model, self.kind)).exists():
            return Path(ready)
        return build_twin(model, self.kind, self.given.arch, self.folder)

    def compile_all(self) -> dict[Model, Path]:
        """Fills the cache of manypaths by short runs, and returns the twins."""
        with workers() as pool:
            # A short run that fails will fail again when it is timed, and is reported then.
            for model in self.rows:
                for options in self.columns.values():
                    pool.submit(time_manypaths, self.given.program, model, 64, options, self.folder)
            return dict(zip(self.rows, pool.map(self.find_twin, self.rows), strict=True))

    def measure(self, model: Model, twin: Path) -> None:
        """The contenders take turns, so that a busy spell of the machine slows them alike."""
        row, columns = self.rows[model], dict(self.columns)
        seconds = model.time_share * (self.given.seconds or SECONDS[self.kind])
        for _ in range(self.runs):
            found = {TWIN: time_twin(twin, model, seconds, self.folder)}
            for title, options in list(columns.items()):
                try:
                    found[title] = time_manypaths(
                        self.given.program, model, found[TWIN].paths, options, self.folder
                    )
                except Failure as failure:
                    self.problems.append(str(failure))
                    del columns[title]
            row |= {
                title: new
                for title, new in found.items()
                if title not in row or new.rate > row[title].rate
            }

    def measure_drjit(self) -> None:
        if not importlib.util.find_spec("drjit"):
            self.notes.append("Dr.Jit is absent: install the package drjit, or set PYTHONPATH.")
            return
        paths = {model.name: row[TWIN].paths for model, row in self.rows.items()}
        try:
            found = time_drjit(self.kind, self.runs, paths)
        except Failure as failure:
            self.problems.append(str(failure))
            return
        if not found:
            self.notes.append("Dr.Jit lacks its back end here, or has none of these models.")
        for model, row in self.rows.items():
            if model.name in found:
                row[DRJIT] = found[model.name]

    def check_means(self, model: Model, row: Row) -> None:
        ours = row.get(next(iter(self.columns)))
        if ours is None:
            return
        for title, other in row.items():
            error = math.sqrt((ours.variance or 0) * (1 / ours.paths + 1 / other.paths))
            if not abs(other.mean - ours.mean) <= MAX_STANDARD_ERRORS * error:
                self.problems.append(
                    f"{model.name}: the mean of {model.output} is {other.mean:.7g} for {title} but "
                    f"{ours.mean:.7g} for manypaths, with a standard error of {error:.2g}"
                )

    def fill(self) -> None:
        begun = time.monotonic()
        twins = self.compile_all()
        compiled = time.monotonic()
        for model, twin in twins.items():
            self.measure(model, twin)
        if not self.given.no_drjit:
            self.measure_drjit()
        for model, row in self.rows.items():
            self.check_means(model, row)
        compiling, measuring = compiled - begun, time.monotonic() - compiled
        self.notes.append(f"Compiling took {compiling:.0f} s, and measuring {measuring:.0f} s.")

    def show(self) -> None:
        with_drjit = [row for row in self.rows.values() if DRJIT in row]
        titles = [*self.columns, *([DRJIT] if with_drjit else [])]
        unit, power = (1e9, 9) if self.kind == "gpu" else (1e6, 6)

        def line(label: str, twin: str, cells: list[str]) -> None:
            print(f"{label:<28}{twin:>8}{''.join(f'{cell:>16}' for cell in cells)}".rstrip())

        def cell(row: Row, title: str) -> str:
            if title not in row:
                return "-"
            return f"{row[title].rate / unit:.1f} ({row[title].rate / row[TWIN].rate:.2f})"

        def mean(rows: list[Row], title: str) -> str:
            if any(title not in row for row in rows):
                return "-"
            ratios = [row[title].rate / row[TWIN].rate for row in rows]
            return f"({statistics.geometric_mean(ratios):.2f})"

        print(f"Users' models on {self.device}: 10^{power} path-steps/s (ratio to the twin)")
        line("model (* is set aside)", TWIN, titles)
        for model, row in self.rows.items():
            label = model.name + " *" * model.is_set_aside
            line(label, f"{row[TWIN].rate / unit:.1f}", [cell(row, title) for title in titles])
        aside = [row for model, row in self.rows.items() if model.is_set_aside]
        for label, rows in [
            ("all", [*self.rows.values()]),
            ("set aside", aside),
            ("with Dr.Jit", with_drjit),
        ]:
            if rows:
                line(f"geometric mean, {label}", "", [mean(rows, title) for title in titles])
        print(*self.notes, "", sep="\n", flush=True)


def read_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    task = parser.add_mutually_exclusive_group(required=True)
    task.add_argument("program", nargs="?", type=Path, help="the path of manypaths")
    task.add_argument("--build-twins", type=Path, metavar="FOLDER", help="only build the twins")
    parser.add_argument(
        "--table", choices=["gpu", "cpu"], help="default: cpu, and gpu if there is one"
    )
    parser.add_argument("--models", default="all", help=f"some of {', '.join(SETS)}, with commas")
    parser.add_argument("--runs", type=int, help=f"a rate is the best of these; default: {RUNS}")
    parser.add_argument("--seconds", type=float, help=f"of a twin's run; default: {SECONDS}")
    parser.add_argument("--arch", default="native", help="of the GPU's twins, such as sm_90")
    parser.add_argument("--no-drjit", action="store_true", help="leave Dr.Jit out")
    given = parser.parse_args()

    names = given.models.split(",")
    if unknown := [name for name in names if name not in SETS]:
        parser.error(f"there is no model {unknown[0]}; choose from {', '.join(SETS)}")
    if any(number is not None and not number > 0 for number in (given.runs, given.seconds)):
        parser.error("--runs and --seconds must be positive")
    given.models = [model for model in MODELS if any(model in SETS[name] for name in names)]
    # The twins run in a scratch folder.
    twins = os.environ.get("MANYPATHS_TWINS")
    given.twins = Path(twins).absolute() if twins else None
    return given


def main() -> None:
    given = read_arguments()
    if folder := given.build_twins:
        folder.mkdir(parents=True, exist_ok=True)
        with workers() as pool:
            list(
                pool.map(
                    lambda model: build_twin(model, given.table or "cpu", given.arch, folder),
                    given.models,
                )
            )
        return

    devices = json.loads(output_of(given.program, "devices", "--json"))
    if given.table == "gpu" and not devices["gpus"]:
        raise Failure(f"there is no GPU: {devices['why_no_gpu']}")
    kinds = [given.table] if given.table else ["gpu", "cpu"] if devices["gpus"] else ["cpu"]
    problems = []
    with tempfile.TemporaryDirectory() as scratch:
        write_tables(Path(scratch))
        for kind in kinds:
            table = Table(kind, devices, given, Path(scratch))
            table.fill()
            table.show()
            problems += table.problems
    if problems:
        raise Failure("\n".join(problems))


if __name__ == "__main__":
    try:
        main()
    except Failure as failure:
        sys.exit(f"users.py: {failure}")
