"""Check that the shipped diffusion models' float32 step loops hold no float64 instruction.

Usage: machine_code.py ROOT, where ROOT has include/ and share/manypaths/models/. It needs nvcc and
cuobjdump, but no GPU. A step loop is a shortest loop that reads the table of normals.
"""

import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

MODELS = ("barrier", "basket", "double_well", "gbm", "heston", "local_vol", "lorenz96", "merton")
PHILOX, FAST = 0, 1  # the kernels' features, as in abi.h
SINGLE = ("-DMP_SINGLE=1", "-DMP_SHAPE_CODES=16")
FLOAT64 = re.compile(r"\bD(ADD|MUL|FMA|SETP|MNMX)\b|\.F64|64H\b")
TABLE_ROW = re.compile(r"LOP3.*0xea")  # the and_or that gives a row's address
SKIPPED = 77


def step_loops(listing):
    """The instructions of each step loop of one kernel."""
    code = [(int(a, 16), text) for a, text in re.findall(r"/\*([0-9a-f]{4,})\*/ +(.*?);", listing)]
    jumps = ((re.search(r"BRA.* 0x([0-9a-f]+)", text), at) for at, text in code)
    spans = [(int(jump[1], 16), at) for jump, at in jumps if jump and int(jump[1], 16) < at]
    found = set()
    for at, text in code:
        around = [(first, last) for first, last in spans if first <= at <= last]
        if around and TABLE_ROW.search(text):
            found.add(min(around, key=lambda span: span[1] - span[0]))
    return [[text for at, text in code if first <= at <= last] for first, last in found]


def float64_in_loops(root, model, kernel, flags):
    with tempfile.TemporaryDirectory() as folder:
        cubin = Path(folder) / "model.cubin"
        source = root / "share/manypaths/models" / f"{model}.cpp"
        nvcc = ["nvcc", "-std=c++20", "-fmad=false", "-arch=sm_90", "-cubin", f"-I{root}/include"]
        only = f"-DMP_SHAPE_FEATURES={kernel}"
        subprocess.run([*nvcc, only, *flags, "-o", cubin, "-x", "cu", source], check=True)
        listing = subprocess.check_output(["cuobjdump", "-sass", cubin], text=True)
    kernels = [step_loops(function) for function in listing.split("Function : ")[1:]]
    assert kernels and all(kernels), f"no step loop was found in a kernel of {model}"
    return [text for loops in kernels for loop in loops for text in loop if FLOAT64.search(text)]


def main():
    if not (shutil.which("nvcc") and shutil.which("cuobjdump")):
        print("SKIPPED: this needs nvcc and cuobjdump")
        return SKIPPED
    root = Path(sys.argv[1])
    assert float64_in_loops(root, "gbm", FAST, ()), "the search misses float64 where it is"
    failed = False
    for model in MODELS:
        found = [t for k in (PHILOX, FAST) for t in float64_in_loops(root, model, k, SINGLE)]
        print(f"{model}: {len(found)} float64 instructions", *found[:3], sep="\n  ")
        failed |= bool(found)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
