"""scikit-build-core's build backend, with a CUDA compiler before it and auditwheel after it.

A wheel always gets the GPU back end, since pip does not tell a build which extras are wanted. Where
the machine has no usable toolkit, the build takes NVIDIA's wheels.

auditwheel copies the shared libraries into the wheel under names of their own. The wheel then needs
none of them installed, and its HDF5 cannot be mixed up with that of h5py or netCDF4.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from importlib import metadata
from pathlib import Path
from typing import Any

from scikit_build_core import build
from scikit_build_core.build import build_sdist, get_requires_for_build_sdist
from wheel_notices import add_notices, output_of

__all__ = [
    "build_sdist",
    "build_wheel",
    "get_requires_for_build_sdist",
    "get_requires_for_build_wheel",
]

# The extra `cuda` of pyproject.toml, and the headers of cuRAND.
TOOLKIT = [
    *(f"nvidia-{part}==13.0.*" for part in ("cuda-nvcc", "cuda-crt", "cuda-runtime", "cuda-cccl")),
    "nvidia-nvvm==13.0.*",
    "nvidia-curand==10.4.0.*",
]

Settings = dict[str, Any] | None


def wants_cuda() -> bool:
    return "-DMANYPATHS_CUDA=OFF" not in os.environ.get("CMAKE_ARGS", "")


def lacks_toolkit() -> bool:
    """Whether there is no nvcc of CUDA 12 or later where app/cmake/ManypathsPlugin.cmake looks."""
    homes = [os.environ.get("CUDA_HOME"), os.environ.get("CUDA_PATH")]
    names = [os.environ.get("CUDACXX"), *(f"{home}/bin/nvcc" for home in homes if home)]
    for name in filter(None, [*names, "nvcc", "/usr/local/cuda/bin/nvcc"]):
        if shutil.which(name):
            release = re.search(r"release (\d+)", " ".join(output_of(name, "--version")))
            return release is None or int(release[1]) < 12
    return True


def get_requires_for_build_wheel(config_settings: Settings = None) -> list[str]:
    # The runtime's wheel also has the licence of the runtime that the program is linked with.
    toolkit = TOOLKIT if lacks_toolkit() else ["nvidia-cuda-runtime==13.0.*"]
    own: list[str] = build.get_requires_for_build_wheel(config_settings)
    return own + (toolkit if wants_cuda() else [])


def file_of(distribution: str, name: str) -> Path:
    files = metadata.files(distribution) or []
    return next(Path(file.locate()) for file in files if file.match(name))


def lay_out_toolkit(home: Path) -> None:
    """NVIDIA's wheels lack the folder lib64, and the names without a version that CMake seeks."""
    wheels = file_of("nvidia-cuda-nvcc", "bin/nvcc").parents[1]
    shutil.copytree(wheels / "bin", home / "bin")
    for folder in ("include", "nvvm"):
        (home / folder).symlink_to(wheels / folder)
    (home / "lib64").mkdir()
    for library in (wheels / "lib").glob("lib*"):
        for name in {library.name, library.name.rstrip(".0123456789")}:
            (home / "lib64" / name).symlink_to(library)


def run_module(*words: str | Path) -> None:
    subprocess.run([sys.executable, "-m", *words], check=True)


def build_wheel(
    wheel_directory: str, config_settings: Settings = None, metadata_directory: str | None = None
) -> str:
    notices = {"nanobind.LICENSE": file_of("nanobind", "LICENSE")}
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        if wants_cuda():
            notices["cuda-runtime.License.txt"] = file_of("nvidia-cuda-runtime", "License.txt")
        if wants_cuda() and lacks_toolkit():
            lay_out_toolkit(work / "cuda")
            os.environ["CUDACXX"] = str(work / "cuda/bin/nvcc")
        plain = work / build.build_wheel(folder, config_settings, metadata_directory)
        run_module("auditwheel", "repair", "-z", "0", "--wheel-dir", work / "repaired", plain)
        (repaired,) = (work / "repaired").iterdir()
        run_module("wheel", "unpack", "--dest", work / "unpacked", repaired)
        (unpacked,) = (work / "unpacked").iterdir()
        add_notices(unpacked, notices)
        run_module("wheel", "pack", "--dest-dir", work / "unpacked", unpacked)
        (packed,) = (work / "unpacked").glob("*.whl")
        shutil.copyfile(packed, Path(wheel_directory, packed.name))
        return packed.name
