"""scikit-build-core's build backend, with auditwheel run on each wheel.

auditwheel copies the shared libraries into the wheel under names of their own. The wheel then needs
none of them installed, and its HDF5 cannot be mixed up with that of h5py or netCDF4.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from scikit_build_core import build
from scikit_build_core.build import (
    build_sdist,
    get_requires_for_build_sdist,
    get_requires_for_build_wheel,
)

__all__ = [
    "build_sdist",
    "build_wheel",
    "get_requires_for_build_sdist",
    "get_requires_for_build_wheel",
]


def build_wheel(
    wheel_directory: str,
    config_settings: dict[str, Any] | None = None,
    metadata_directory: str | None = None,
) -> str:
    with tempfile.TemporaryDirectory() as work:
        plain = Path(work, build.build_wheel(work, config_settings, metadata_directory))
        repaired = Path(work, "repaired")
        command: list[str | Path] = [
            sys.executable,
            "-m",
            "auditwheel",
            "repair",
            "--wheel-dir",
            repaired,
            plain,
        ]
        subprocess.run(command, check=True)
        (name,) = os.listdir(repaired)
        shutil.copyfile(repaired / name, Path(wheel_directory, name))
        return name
