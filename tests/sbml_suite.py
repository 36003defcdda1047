#!/usr/bin/python3
"""Run cases of the SBML Test Suite, and say which pass, which are refused, and which are wrong.

    tests/sbml_suite.py build/bin/manypaths FOLDER [CASE ...]

FOLDER holds the suite's folders `semantic` and `stochastic`, or a cases.tar.xz of them. A CASE is
the start of a case's name, such as stochastic or semantic/0095. The exit status is 1 if any case is
wrong, or fails in any way but a refusal.
"""

import argparse
import csv
import subprocess
import sys
import tarfile
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from xml.etree import ElementTree

import h5py
import numpy as np

# A correct simulator leaves one of the suite's 6,000 estimates this far off once in 300 runs.
MAX_ERRORS = 5


def read_settings(case):
    lines = (case / f"{case.name}-settings.txt").read_text().splitlines()
    return {key: value.strip() for key, _, value in (line.partition(":") for line in lines)}


def listed(text):
    return [name.strip() for name in text.split(",") if name.strip()]


def read_expected(case):
    rows = [row for row in csv.reader((case / f"{case.name}-results.csv").open()) if row]
    columns = np.array(rows[1:], float).T
    return dict(zip((name.strip() for name in rows[0][1:]), columns[1:], strict=True))


def compartment_of(model, species):
    parts = ElementTree.parse(model).iterfind(".//{*}species")
    return next(part.get("compartment") for part in parts if part.get("id") == species)


def time_course(result, name):
    """An output's, or else that of a parameter, which is constant."""
    outputs = list(result["output"].asstr())
    if name in outputs:
        return result["time_mean"][0, outputs.index(name)]
    return np.full(len(result["time"]), result["parameters"][name][0])


def semantic_faults(result, model, settings, expected):
    for name, truth in expected.items():
        found = time_course(result, name)
        if name in listed(settings["concentration"]):
            found = found / time_course(result, compartment_of(model, name))
        found = found[-len(truth) :]
        limits = float(settings["relative"]), float(settings["absolute"])
        for row in np.flatnonzero(~np.isclose(found, truth, *limits, equal_nan=True))[:1]:
            yield f"{name} is {found[row]:.9g} in row {row}, not {truth[row]:.9g}"


def stochastic_faults(result, settings, expected):
    """The suite's own test of a variance takes the counts for normal, and fails a correct simulator
    on heavy tails. This one takes the variance's error from the paths' fourth moment."""
    outputs = list(result["output"].asstr())
    for name in listed(settings["variables"]):
        paths = result["trajectory"][0, outputs.index(name)]
        mean, sd = expected[name + "-mean"], expected[name + "-sd"]
        squares = (paths - mean[:, None]) ** 2
        for what, values, truth, spread in (
            ("mean", paths, mean, sd),
            ("variance", squares, sd**2, np.maximum(squares.std(axis=1), sd**2 / 2)),
        ):
            found = values.mean(axis=1)
            limit = MAX_ERRORS * spread / np.sqrt(paths.shape[1]) + 1e-5 * abs(truth)
            for row in np.flatnonzero(~(abs(found - truth) <= limit))[:1]:
                yield f"the {what} of {name} is {found[row]:.6g} in row {row}, not {truth[row]:.6g}"


def run_case(case, options):
    """The verdict, and its reason. The model is that of the latest level and version."""
    model, settings = max(case.glob("*-sbml-l*.xml")), read_settings(case)
    if not settings.get("duration"):
        return "skipped", "it is no time course"
    is_exact = case.parent.name == "stochastic"
    start, duration = float(settings["start"]), float(settings["duration"])
    steps = round(int(settings["steps"]) * (start + duration) / duration)
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "result.h5")
        words = [options.program, "run", model, "--horizon", start + duration, "--steps", steps]
        words += ["--observe-every", 1, "--backend", options.backend, "--threads", 1, "--quiet"]
        if is_exact:
            words += ["--paths", options.paths, "--keep-paths", options.paths]
        else:
            words += ["--kinetics", "ode", "--paths", 1]
        words = [*map(str, words), "-o", file]
        done = subprocess.run(words, capture_output=True, text=True, check=False)
        if done.returncode != 0:
            is_refusal = done.returncode == 2 and f"{model}: " in done.stderr
            reason = done.stderr.strip().replace(f"{model}: ", "")
            return "refused" if is_refusal else "failed", reason[:2000]
        with h5py.File(file) as result:
            expected = read_expected(case)
            try:
                faults = list(
                    stochastic_faults(result, settings, expected)
                    if is_exact
                    else semantic_faults(result, model, settings, expected)
                )
            except KeyError as error:
                return "failed", f"the result lacks a variable: {error}"
    return ("wrong", "; ".join(faults[:3])) if faults else ("passed", "")


def run_suite(folder, options):
    cases = [
        case
        for case in sorted(folder.glob("s*/[0-9]*"))
        if case.parent.name in ("semantic", "stochastic")
        and f"{case.parent.name}/{case.name}".startswith(tuple(options.cases) or "")
    ]
    if not cases:
        sys.exit(f"{options.folder} has no such cases")
    counts = Counter()
    with ThreadPoolExecutor(options.jobs) as pool:
        verdicts = pool.map(lambda case: run_case(case, options), cases)
        for case, (verdict, reason) in zip(cases, verdicts, strict=True):
            counts[case.parent.name, verdict] += 1
            print(f"{case.parent.name}/{case.name} {verdict} {reason}".strip(), flush=True)
    for (kind, verdict), count in sorted(counts.items()):
        print(f"{kind}: {count} {verdict}")
    return any(verdict in ("wrong", "failed") for _, verdict in counts)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("program", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("cases", nargs="*")
    parser.add_argument("--paths", type=int, default=10_000, help="of a stochastic case")
    parser.add_argument("--backend", default="cpu")
    parser.add_argument("--jobs", type=int, default=1, help="cases at a time")
    options = parser.parse_args()
    if not (archive := options.folder / "cases.tar.xz").exists():
        return run_suite(options.folder, options)
    with tempfile.TemporaryDirectory() as folder, tarfile.open(archive) as cases:
        for member in cases:
            if member.isfile():
                file = Path(folder, *Path(member.name).parts[-3:]).resolve()
                if file.is_relative_to(Path(folder).resolve()):
                    file.parent.mkdir(parents=True, exist_ok=True)
                    file.write_bytes(cases.extractfile(member).read())
        return run_suite(Path(folder), options)


if __name__ == "__main__":
    sys.exit(main())
