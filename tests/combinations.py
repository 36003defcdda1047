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
from pathlib import Path

import h5py
from combination_kinds import AMERICAN, CASES, KINDS, TABLE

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
