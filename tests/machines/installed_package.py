"""Checks the package that pip has installed into this interpreter's environment."""

import os
import re
import subprocess
import sys
import tempfile
from importlib import metadata
from pathlib import Path

import manypaths
import numpy as np

PACKAGE = Path(manypaths.__file__).parent
SYSTEM_LIBRARY = re.compile(
    r"(ld-linux.*|lib(c|m|dl|rt|z|expat|resolv|pthread|gcc_s|stdc\+\+))\.so.*"
)


def command(*words):
    subprocess.run([Path(sys.prefix, "bin/manypaths"), *words], check=True, capture_output=True)


def check_libraries():
    """Whatever the manylinux standard does not promise must come from the environment."""
    for binary in [*PACKAGE.glob("bin/*"), *PACKAGE.glob("libexec/*/*"), *PACKAGE.rglob("*.so")]:
        listing = subprocess.check_output(["ldd", binary], text=True)
        for name, place in re.findall(r"(\S+) => (\S+)", listing):
            assert place.startswith(sys.prefix) or SYSTEM_LIBRARY.fullmatch(name), (binary, name)


def check_notices():
    notices = " ".join(
        file.name for file in metadata.files("manypaths") if "licenses" in file.parts
    )
    for library in ("hdf5", "netcdf", "icu", "ssl", "udunits", "sbml", "boost", "nanobind"):
        assert library in notices, library
    assert "cuda-runtime" in notices


def check_kernels():
    """The shipped models carry theirs, and NVIDIA's wheels can compile a new one."""
    assert b"mp_gpu_codes" in (PACKAGE / "lib/manypaths/plugins/heston.so").read_bytes()
    if (PACKAGE.parent / "nvidia").exists():
        command("build", "mine.cpp")
        assert b"mp_gpu_codes" in Path("mine.so").read_bytes()


def check_model(name, model):
    command("run", name, "--paths", "1000", "--steps", "8", "-o", "result.h5", "--force")
    final = model.run(paths=1000, steps=8)["final"]
    assert final.std() > 0
    assert np.array_equal(final, manypaths.open("result.h5")["final"])


with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    assert PACKAGE.is_relative_to(sys.prefix)
    assert (PACKAGE / "py.typed").exists() and (PACKAGE / "lib/_engine.pyi").exists()
    check_libraries()
    check_model("heston", manypaths.load("heston"))
    command("new", "mine")
    check_model("mine.cpp", manypaths.compile(Path("mine.cpp").read_text()))
    network = PACKAGE / "share/manypaths/data/oscillator.xml"
    check_model(network, manypaths.load(network))
    check_notices()
    check_kernels()
    command("plot", "result.h5", "-o", "result.png")
    assert Path("result.png").read_bytes().startswith(b"\x89PNG")
