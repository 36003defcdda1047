"""Draw random combinations of options, and demand the same bits by every route to the result.

Usage: combinations.py PROGRAM [--count N] [--seed N] [--backend cpu|cuda]

The routes are other threads, batches and back ends; shards with merge; a kill with resume;
extension; and saved states. Combination k depends only on the seed and k. The kinds of run take
turns, so any 20 combinations in a row have them all.
"""

import argparse
import collections
import json
import os
import random
import shlex
import signal
import subprocess
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path

import h5py

# Every dataset is compared but these, which say how a result was reached.
EXCEPTIONS = ("timing", "resume/arguments", "resume/argument")
# A continued run also holds its initial states with their axes, and its totals count fewer steps.
# Its first part ends with a test of the state, which can find a failure some steps sooner.
EXCEPTIONS_WHEN_CONTINUED = (
    "timing",
    "initial/",
    "state_name",
    "path",
    "resume/",
    "first_failures",
)

TABLE = "time,50,100,200\n0,0.4,0.2,0.15\n1,0.3,0.2,0.18\n"
CASES = "time,cases\n1,1\n2,6\n3.5,40\n4,\n5,222\n"


@dataclass
class Model:
    words: str
    outputs: list
    varied: tuple  # a parameter and two values, for sweeps and rows
    sensitivity: str
    steps: int  # enough that 1,024 paths take some milliseconds
    has_normals: bool = True


MODELS = [
    Model("gbm", ["price", "call", "asian_call"], ("strike", 90, 110), "spot", 400),
    Model("basket --set spots=90,110", ["call", "put"], ("strike", 90, 110), "spots[1]", 100),
    Model("barrier --set rebate=1", ["out_call", "hit"], ("barrier", 80, 90), "volatility", 200),
    Model("heston --set xi=1", ["call", "variance"], ("rho", -0.9, 0), "v0", 100),
    Model("local_vol --table volatility=v.csv", ["call", "put"], ("rate", 0, 0.1), "spot", 200),
    Model("merton", ["price", "call"], ("jump_intensity", 1, 5), "spot", 100),
    Model("double_well", ["passage_time", "x"], ("diffusion", 1, 3), "", 500),
    Model("lorenz96", ["x[0]", "x[5]"], ("noise", 0.1, 1), "forcing", 100),
    # With this much noise, some paths overflow and fail.
    Model("lorenz96 --set noise=150", ["x[0]", "x[1]"], ("forcing", 7, 9), "", 100),
    Model("seir", ["infections", "incidence"], ("transmission", 0.04, 0.1), "", 20, False),
    Model("reactions", ["count[0]", "count[1]"], ("rates[0]", 1, 3), "", 100, False),
]
AMERICAN = Model(
    "american --train-paths 3000", ["value", "exercise_time"], ("strike", 90, 110), "spots", 60
)
PHOTONS = Model(
    "photon_slab", ["reflectance", "transmittance"], ("absorption", 5, 10), "", 100, False
)
NOTE = Model(
    "autocallable --event fixing=3M,0.4,1Y", ["value", "life"], ("coupon", 0.02, 0.1), "", 100
)
INFLUENZA = Model("influenza", ["confined", "infectious"], ("beta", 2, 3), "", 0)
WELL = Model("double_well --horizon 2", [], ("diffusion", 0.1, 0.2), "", 100)
GBM, LOCAL_VOL = MODELS[0], MODELS[4]


@dataclass
class Combination:
    model: Model
    paths: int
    steps: int
    unit: int = 1  # the paths come in multiples of this
    options: list = field(default_factory=list)
    command: str = "run"

    def add(self, text):
        self.options.extend(text.split())

    def has(self, *names):
        return any(name in self.options for name in names)

    def words(self, paths=None, steps=None):
        sizes = [] if self.has("--total-error") else ["--paths", str(paths or self.paths)]
        if self.steps and not self.has("--times"):
            sizes += ["--steps", str(steps or self.steps)]
        return [self.command, *self.model.words.split(), *sizes, *self.options]


def draw_scenarios(rng, combination, designs=("plain", "sweep")):
    name, low, high = combination.model.varied
    combination.add(f"--seed {rng.randrange(2**64)}")
    design = rng.choice(designs)
    if design == "sweep":
        combination.add(f"--sweep {name}={low},{high}" + rng.choice(["", " --independent"]))
    return design


def draw_calendar(rng, combination):
    ends = sorted(rng.sample(range(1, 100), rng.choice([1, 5])))
    combination.add("--times " + ",".join(str(end / 100) for end in [*ends, 100]))
    combination.add(f"--max-dt 1/{combination.steps}")
    combination.add(rng.choice(["", f"--observe-at {ends[0] / 100},1"]))


def draw_sampling(rng, combination, takes_rows=True, takes_single=True):
    model, add = combination.model, combination.add
    name, low, high = model.varied
    design = draw_scenarios(rng, combination, ["plain", "sweep"] * 2 + ["rows"] * takes_rows)
    if not combination.has("--times"):
        add(f"--dt {rng.choice([0.01, 1 / 365])}")
    if rng.random() < 0.3:
        add("--antithetic")
        combination.unit = 2
    if design == "rows":
        combination.unit *= rng.choice([1, 3, 50])
        # Rows that keep their values are like a Markov chain's, and get error bars from blocks.
        rows, stays = [rng.uniform(low, high)], rng.choice([0, 0.8])
        while len(rows) <= combination.paths // combination.unit:
            rows.append(rows[-1] if rng.random() < stays else rng.uniform(low, high))
        Path("rows.csv").write_text("\n".join([name, *map(str, rows)]))
        add(f"--path-params rows.csv --replicates {combination.unit}")
    elif model.has_normals and rng.random() < 0.25:
        add("--generator sobol")
    if not combination.has("--generator") and rng.random() < 0.4:
        add("--generator fast")
    if takes_single and rng.random() < 0.15:
        add("--precision single")
    if design != "rows" and rng.random() < 0.3:
        add(f"--first-path {2 * rng.randrange(2**33)}")
    combination.paths -= combination.paths % combination.unit


def draw_results(rng, combination):
    model, add = combination.model, combination.add
    first, second = model.outputs[:2]
    # An adjoint pass is compiled for each count of outputs.
    more = "" if combination.has("--sensitivity") else rng.choice(["", "", ",state"])
    add(f"--outputs {','.join(model.outputs)}{more}")
    for option in ("--no-paths", "--save-state"):
        add(option if rng.random() < 0.3 else "")
    if not combination.has("--observe-at") and rng.random() < 0.35:
        add(f"--observe-every {rng.randrange(combination.steps // 8, combination.steps + 9)}")
        add(rng.choice(["", f"--observe {second}"]))
        add(rng.choice(["", f"--keep-paths {rng.choice([1, 1500, 10**6])}"]))
    if not combination.has("--bins", "--weight", "--sensitivity") and rng.random() < 0.08:
        add("--no-reduce")
        return
    for option in (
        "--quantiles 0.05,0.5",
        "--tail-means 0.9",
        "--histograms",
        "--covariance",
        "--skewness",
    ):
        add(option if option.split()[0] not in combination.options and rng.random() < 0.2 else "")
    if rng.random() < 0.2:
        add(f"--control {first}={second}:" + ("1,2" if combination.has("--sweep") else "1"))
    if model.sensitivity and not combination.has("--sensitivity") and rng.random() < 0.2:
        add(f"--sensitivity {model.sensitivity}" + rng.choice(["", " --differences"]))
    add("--check-step" if rng.random() < 0.15 else "")


def start(rng, model):
    steps = rng.randrange(model.steps, 2 * model.steps)
    return Combination(model, rng.choice([8192, rng.randrange(6000, 9000)]), steps)


def finish(rng, combination, options="", **takes):
    combination.add(options)
    draw_sampling(rng, combination, **takes)
    draw_results(rng, combination)
    return combination


def plain(rng):
    return finish(rng, start(rng, rng.choice(MODELS)))


def calendar(rng):
    combination = start(rng, rng.choice([NOTE, *MODELS[:6]]))
    draw_calendar(rng, combination)
    return finish(rng, combination)


def tallies(rng):
    bins = rng.choice(["absorbed.z=0:0.2:5", "absorbed.r=0,0.01,0.1,inf --bins absorbed.z=0:0.1:3"])
    return finish(rng, start(rng, PHOTONS), f"--bins {bins}")


def weights(rng):
    ratio = rng.choice(["", "--likelihood-ratio --set spot=1"])
    return finish(rng, start(rng, GBM), f"--weight price --quantiles 0.1,0.9 {ratio}")


def exercise(rng):
    return finish(rng, start(rng, AMERICAN), takes_rows=False)


def adjoint(rng):
    combination = start(rng, LOCAL_VOL)
    if rng.random() < 0.4:
        draw_calendar(rng, combination)
    options = "--sensitivity volatility,spot --adjoint"
    return finish(rng, combination, options, takes_rows=False, takes_single=False)


def multilevel(rng):
    combination = Combination(rng.choice([GBM, LOCAL_VOL]), 0, rng.choice([4, 25]))
    draw_scenarios(rng, combination)
    if rng.random() < 0.3:
        draw_calendar(rng, combination)
        combination.options = combination.options[: combination.options.index("--max-dt")]
    combination.add("--total-error call=0.05")
    for option in ("--antithetic", "--generator fast"):
        combination.add(rng.choice(["", option]))
    return combination


def islands(rng, command, model, steps, options):
    combination = Combination(model, rng.randrange(300, 1500), steps, command=command)
    draw_scenarios(rng, combination)
    combination.add(f"--islands {rng.randrange(5, 12)} {options}")
    return combination


def particle_filter(rng):
    combination = islands(rng, "filter", INFLUENZA, 0, "--data cases.csv")
    for option in ("--quantiles 0.1,0.5", "--save-state", "--generator fast", "--dt 0.05"):
        combination.add(rng.choice(["", option]))
    return combination


def splitting(rng):
    levels = rng.choice(["1", "-0.5,0,1"])
    return islands(rng, "split", WELL, rng.randrange(100, 200), f"--level={levels}")


KINDS = [calendar, tallies, weights, particle_filter, splitting, exercise, multilevel, adjoint]
KINDS += [plain] * 8 + [calendar, tallies, particle_filter, exercise]


def datasets(file, exceptions):
    found = {}

    def take(name, item):
        is_left_out = any(name == e or (e.endswith("/") and name.startswith(e)) for e in exceptions)
        if isinstance(item, h5py.Dataset) and not is_left_out:
            values = item[()]
            found[name] = (item.shape, values.tolist() if item.dtype == "O" else values.tobytes())

    with h5py.File(file) as opened:
        opened.visititems(take)
    return found


def paths_done(partial):
    try:
        with h5py.File(partial, locking=False) as opened:
            return int(opened["progress"][0])
    except OSError:
        return 0


def flip_first_value(file):
    """Flip a bit of the first path's first output, in place. False if the file has no paths."""
    with h5py.File(file, locking=False) as opened:
        if "final" not in opened:
            return False
        offset = opened["final"].id.get_offset()
    with open(file, "r+b") as raw:
        raw.seek(offset)
        byte = raw.read(1)[0]
        raw.seek(offset)
        raw.write(bytes([byte ^ 1]))
    return True


class Routes:
    """Each route makes r.h5 and compares it, or returns False if it does not apply."""

    def __init__(self, options, rng, combination):
        self.options, self.rng, self.combination = options, rng, combination
        self.last_command = []

    def command(self, words, resources=None):
        choose = self.rng.choice
        if resources is None:
            resources = f"--backend {choose([self.options.backend, 'cpu'])}"
            resources += f" --threads {choose([1, 2, 3])}"
            resources += " --simd scalar" if self.rng.random() < 0.1 else ""
            resources += choose(["", " --batch 1024", " --batch 4096"])
        self.last_command = [self.options.program, *words, *resources.split(), "--json", "--quiet"]
        return self.last_command

    def run(self, words, resources=None):
        command = self.command(words, resources)
        finished = subprocess.run(command, capture_output=True, text=True, check=False)
        assert finished.returncode in (0, 3), f"{shlex.join(command)}: {finished.stderr}"
        return json.loads(finished.stdout)

    def compare(self, exceptions=EXCEPTIONS):
        found, wanted = datasets("r.h5", exceptions), datasets("straight.h5", exceptions)
        differing = [name for name in found | wanted if found.get(name) != wanted.get(name)]
        assert not differing, f"{differing} differ after {shlex.join(self.last_command)}"
        os.remove("r.h5")
        return True

    def resources(self):
        self.run([*self.combination.words(), "-o", "r.h5"])
        return self.compare()

    def shards(self):
        if self.combination.has("--total-error"):
            return False
        count = self.rng.choice([2, 3])
        names = [f"{k}.h5" for k in range(count)]
        for k, name in enumerate(names):
            self.run([*self.combination.words(), "--shard", f"{k}/{count}", "--force", "-o", name])
        self.run(["merge", *self.rng.sample(names, count), "-o", "r.h5"], "")
        return self.compare()

    def kill(self):
        slowly = "--backend cpu --threads 1 --simd scalar --batch 1024 --checkpoint 0.001"
        command = self.command([*self.combination.words(), "-o", "r.h5"], slowly)
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
            while process.poll() is None and paths_done("r.h5.partial") == 0:
                time.sleep(0.001)
            process.send_signal(self.rng.choice([signal.SIGKILL, signal.SIGTERM, signal.SIGUSR1]))
            process.communicate()
        if os.path.exists("r.h5"):
            self.compare()
            return False
        # A resume that started again would also write over a mark on the first path.
        done = paths_done("r.h5.partial")
        is_marked = flip_first_value("r.h5.partial")
        assert self.run(["resume", "r.h5"])["resumed_path_steps"] >= done > 0, "work was lost"
        assert is_marked == flip_first_value("r.h5")
        return self.compare()

    def extension(self):
        combination = self.combination
        if combination.has("--path-params", "--islands", "--total-error"):
            return False
        fewer = self.rng.randrange(1, combination.paths // combination.unit) * combination.unit
        self.run([*combination.words(paths=fewer), "-o", "r.h5"])
        extended = self.run(["resume", "r.h5", "--paths", str(combination.paths)])
        # Few paths may have had a smaller pilot, and are then run again.
        kept = extended.get("resumed_path_steps", 0)
        assert kept >= fewer or fewer < 2048, "the first paths were run again"
        return self.compare()

    def saved_states(self):
        """Only for what the manual says a continued run shares with one longer run."""
        combination = self.combination
        if combination.model is AMERICAN or combination.has(
            *("--times", "--islands", "--total-error", "--bins"),
            *("sobol", "--sensitivity", "--check-step", "--observe-every"),
            *("--quantiles", "--tail-means", "--histograms", "--covariance", "--skewness"),
        ):
            return False
        # A path whose state is not finite fails at a run's end, or at the next 64th step.
        first = self.rng.randrange(1, combination.steps)
        first = 64 if "noise=150" in combination.model.words else first
        self.run([*combination.words(steps=first), "--save-state", "--force", "-o", "first.h5"])
        rest = combination.words(steps=combination.steps - first)
        self.run([*rest, "--initial", "first.h5", "-o", "r.h5"])
        return self.compare(EXCEPTIONS_WHEN_CONTINUED)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=os.path.abspath)
    parser.add_argument("--count", type=int, default=500)
    parser.add_argument("--first", type=int, default=0, help="the number of the first combination")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--backend", default="cpu")
    options = parser.parse_args()
    names = ("resources", "shards", "kill", "extension", "saved_states")
    taken = collections.Counter()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        Path("v.csv").write_text(TABLE)
        Path("cases.csv").write_text(CASES)
        for number in range(options.first, options.first + options.count):
            rng = random.Random(f"{options.seed} {number}")
            routes = Routes(options, rng, KINDS[number % len(KINDS)](rng))
            straight = [*routes.combination.words(), "--force", "-o", "straight.h5"]
            try:
                routes.run(straight, f"--backend {options.backend}")
                taken.update(name for name in names if getattr(routes, name)())
            except AssertionError:
                print(f"combination {number}: {shlex.join(straight)}")
                raise
    print(f"{options.count} combinations gave the same bits by these routes: {dict(taken)}")
    assert options.count < 20 or all(taken[name] > 0 for name in names), "a route was never taken"


if __name__ == "__main__":
    main()
