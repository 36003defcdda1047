"""Run clang-tidy on the given files, with the flags of the build translated for clang."""

import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

BUILD = Path("build/lint/flags").resolve()
SHIM = BUILD / "shim"
KERNELS = "plugins/basket.cpp"  # checked a second time as CUDA, which reaches the SDK's kernels
ADJOINT = "plugins/local_vol.cpp"  # checked with the adjoint code too, as C++ and as CUDA
ADJOINT_FLAGS = [
    f"-DMP_ADJOINT_{macro}"
    for macro in ("WIDTH=4", "LAYOUT=Lrrrr", "SEEDS=S_0x0", "OUTPUTS=2", "TABLES=1")
]
# Checked again as the benchmark's twins, in C++ and in CUDA, which reaches the stand-in SDK.
TWINS = [f"tests/benchmarks/users/{name}.cpp" for name in ("fission_chain", "tracer")]
TWIN_FLAGS = ["-Itests/benchmarks/users/twin"]
ENTRIES = json.loads((BUILD / "compile_commands.json").read_text())


def members(file: Path) -> list[Path]:
    """The sources that a unity build compiles as this file; otherwise the file itself."""
    if file.parent.name != "Unity":
        return [file]
    return [Path(name) for name in re.findall(r'#include "(.*)"', file.read_text())]


UNITS = [members(Path(entry["file"])) for entry in ENTRIES]
COMMANDS = {
    file: shlex.split(entry["command"])
    for entry, unit in zip(ENTRIES, UNITS, strict=True)
    for file in unit
}


def build_flags(file: str) -> list[str]:
    """The file's include folders and definitions; those of a neighbour if it is not built."""
    path = Path(file).resolve()
    nearest = max(
        COMMANDS, key=lambda other: (other == path, len(os.path.commonpath([other, path])))
    )
    words = COMMANDS[nearest]
    flags = [word for word in words if word.startswith(("-I", "-D", "-isystem="))]
    flags += [f"-isystem{words[i + 1]}" for i, word in enumerate(words) if word == "-isystem"]
    return [flag.replace("-isystem=", "-isystem") for flag in flags] + [
        "-Iinclude",
        "-Iapp",
        f"-I{BUILD}/app/generated",
        "-Itests",
    ]


def cuda_flags() -> list[str]:
    nvcc = next(word for words in COMMANDS.values() for word in words if word.endswith("/nvcc"))
    toolkit = Path(nvcc).resolve().parent.parent
    SHIM.mkdir(parents=True, exist_ok=True)
    (SHIM / "texture_fetch_functions.h").touch()  # clang asks for it, and CUDA 13 has dropped it
    return [
        *("-xcuda", "--cuda-host-only", f"--cuda-path={toolkit}", "-nocudalib"),
        *("-Wno-unknown-cuda-version", f"-I{SHIM}", f"-isystem{toolkit}/include/cccl"),
    ]


def groups(files: list[str]) -> list[list[str]]:
    """Files that the build compiles together are checked together, the largest groups first."""
    unit_of = {file: unit[0] for unit in UNITS for file in unit}
    found: dict[Path, list[str]] = {}
    for file in files:
        path = Path(file).resolve()
        found.setdefault(unit_of.get(path, path), []).append(file)
    return sorted(found.values(), key=len, reverse=True)


def as_one_file(group: list[str]) -> str:
    """The static analyser looks into included sources only from a file of this name."""
    if len(group) == 1:
        return group[0]
    joined = BUILD / f"UnifiedSource-{group[0].replace('/', '-')}"
    joined.write_text("".join(f'#include "{Path(file).resolve()}" // NOLINT\n' for file in group))
    return str(joined)


def passes(group: list[str], language: list[str]) -> bool:
    file = group[0]
    standard = "-std=c99" if file.endswith(".c") else "-std=c++20"
    command = ["clang-tidy-22", "--quiet", "--config-file=.clang-tidy", as_one_file(group), "--"]
    command += [standard, *language, *build_flags(file)]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        print(f"{file}:\n{result.stdout}{result.stderr}", flush=True)
    return result.returncode == 0


def main() -> int:
    files = sys.argv[1:]
    jobs = [(group, cuda_flags() if group[0].endswith(".cu") else []) for group in groups(files)]
    jobs += [([KERNELS], cuda_flags())] if KERNELS in files else []
    if ADJOINT in files:
        jobs += [([ADJOINT], language + ADJOINT_FLAGS) for language in ([], cuda_flags())]
    for twin in set(TWINS) & set(files):
        jobs += [([twin], language + TWIN_FLAGS) for language in ([], cuda_flags())]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(lambda job: passes(*job), jobs))
    print(f"clang-tidy: {sum(results)} of {len(results)} groups of files are clean")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
