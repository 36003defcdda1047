"""The benchmark's models: how each is run, and the tables that they read."""

import math
import struct
from array import array
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

# The twins are compiled for these sizes.
FRAMES, ROWS, COLUMNS = 16, 256, 256
CURVE_SIZE = 64
FIELD = "--table {0}={{folder}}/{0}.npy:{{folder}}/time.npy,{{folder}}/y.npy,{{folder}}/x.npy"


@dataclass(frozen=True)
class Model:
    """A model is set aside if the GPU's code has never been tuned for it.

    The output is its first. In the options of manypaths, {folder} stands for that of the tables.
    """

    name: str
    steps: int
    output: str
    options: str = ""
    is_set_aside: bool = False
    time_share: float = 1  # shortens the runs of a model whose twin is far ahead

    @property
    def source(self) -> Path:
        return Path(__file__).resolve().with_name(f"{self.name}.cpp")


MODELS = [
    Model("hodgkin_huxley", 2000, "spikes"),
    Model("rotor_ring", 2000, "bond_order"),
    Model("circadian_clock", 100_000, "activators"),
    Model("insurer", 1000, "insolvent"),
    Model("tracer", 500, "final_x", f"{FIELD.format('u')} {FIELD.format('v')}"),
    Model("pendulum_chain", 2000, "squared_speed"),
    Model("epidemic", 400, "final_size"),
    Model("fission_chain", 1_000_000, "leakage", "--bins flux=-1.5:1.5:10", time_share=0.25),
    Model("predator_prey", 500, "final_prey"),
    Model("variance_gamma", 52, "asian_call"),
    Model("rainfall", 730, "total_runoff"),
    Model("decision", 2000, "reaction_time", is_set_aside=True),
    Model("drug_trial", 480, "total_effect", is_set_aside=True),
    Model("reservoir", 730, "generated", "--table release={folder}/release.npy", is_set_aside=True),
    Model("sabr", 500, "call", is_set_aside=True),
    Model("ricker", 200, "total_catch", is_set_aside=True),
    Model("garch", 252, "worst_fall", is_set_aside=True),
    Model("morse_bond", 2000, "work_done", is_set_aside=True),
]


def nodes(count: int) -> list[float]:
    return [i / (count - 1) for i in range(count)]


def current() -> tuple["array[float]", "array[float]"]:
    """The velocities along x and y of two gyres that grow stronger, by time, y and x."""
    sines = [math.sin(2 * math.pi * x) for x in nodes(COLUMNS)]
    cosines = [math.cos(2 * math.pi * x) for x in nodes(COLUMNS)]
    u, v = array("f"), array("f")
    for time in nodes(FRAMES):
        strength = 1 + 0.5 * time
        for y in nodes(ROWS):
            along, across = -strength * math.cos(math.pi * y), 2 * strength * math.sin(math.pi * y)
            u.extend([along * sine for sine in sines])
            v.extend([across * cosine for cosine in cosines])
    return u, v


def rule_curve() -> list[float]:
    """The reservoir's release at each node of its storage."""
    return [4 * storage**2 / (0.25 + storage**2) for storage in nodes(CURVE_SIZE)]


def save(file: Path, kind: str, shape: tuple[int, ...], values: Iterable[float]) -> None:
    """Writes a .npy file. The kind is "f" for float32, or "d" for float64."""
    data = array(kind, values)
    header = str({"descr": f"<f{data.itemsize}", "fortran_order": False, "shape": shape})
    padded = header.ljust(117).encode() + b"\n"
    file.write_bytes(b"\x93NUMPY\1\0" + struct.pack("<H", len(padded)) + padded + data.tobytes())


def write_tables(folder: Path) -> None:
    for name, count in [("time", FRAMES), ("y", ROWS), ("x", COLUMNS)]:
        save(folder / f"{name}.npy", "d", (count,), nodes(count))
    for name, field in zip("uv", current(), strict=True):
        save(folder / f"{name}.npy", "f", (FRAMES, ROWS, COLUMNS), field)
    points = zip(nodes(CURVE_SIZE), rule_curve(), strict=True)
    save(folder / "release.npy", "d", (CURVE_SIZE, 2), (x for point in points for x in point))
