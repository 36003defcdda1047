"""Kill runs at random moments, resume them in other ways, and compare each with an unbroken run.

Usage: soak.py PROGRAM [--kills N] [--backend cpu|cuda] [--seed N] [--mpirun "COMMAND"]
"""

import argparse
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

# The steps are multiplied by 30 on a GPU.
RUNS = [
    ("basket --paths 150001 --outputs call,price[0] --save-state", 600),
    ("gbm --paths 2000 --quantiles 0.1,0.9 --observe-every 5000 --keep-paths 50", 12000),
    ("double_well --paths 30000 --sweep diffusion=0.2,0.3 --covariance --no-paths", 6000),
    ("heston --paths 1100 --tail-means 0.99 --outputs call", 8000),
    ("lorenz96 --paths 1500 --observe-every 7000", 50000),
    ("gbm --tolerance call=0.04 --outputs call", 1000),
    ("gbm --paths 4096 --generator sobol --antithetic --sensitivity spot --check-step", 4001),
    ("merton --paths 200000 --shard 1/3 --histograms", 500),
]


def contents(file):
    found = {}

    def take(name, item):
        if isinstance(item, h5py.Dataset) and item.dtype.kind != "O" and name != "timing":
            found[name] = item[()].tobytes()

    with h5py.File(file) as opened:
        opened.visititems(take)
    return found


def end_session(leader):
    """SIGKILL for a launcher and its ranks, which have process groups of their own."""
    for entry in Path("/proc").glob("[0-9]*"):
        try:
            if os.getsid(int(entry.name)) == leader:
                os.kill(int(entry.name), signal.SIGKILL)
        except OSError:
            continue


class Soak:
    def __init__(self, options):
        self.options = options
        self.random = random.Random(options.seed)
        self.kills = 0
        self.kept_work = 0
        self.slowest_exit = 0.0

    def command(self, words):
        choose = self.random.choice
        ranks = choose([1, 1, 2, 3]) if self.options.mpirun else 1
        launcher = [*shlex.split(self.options.mpirun), "-n", str(ranks)] if ranks > 1 else []
        resources = f"--backend {self.options.backend} --threads {choose([1, 2, 3])}"
        resources += choose(["", " --batch 1024", " --batch 16384"])
        rest = f"{resources} --checkpoint {choose([0.02, 0.1, 0.3])} --json --quiet"
        return [*launcher, self.options.program, *words, *rest.split()]

    def attempt(self, words, seconds):
        """The JSON, or None if the run was killed first."""
        command = self.command(words)
        with subprocess.Popen(
            command,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
        ) as process:
            try:
                out, err = process.communicate(timeout=seconds)
            except subprocess.TimeoutExpired:
                self.kill(process, alone=command[0] == self.options.program)
                return None
        assert process.returncode == 0, f"{shlex.join(command)}: {err}"
        return json.loads(out)

    def kill(self, process, alone):
        number = self.random.choice([signal.SIGKILL, signal.SIGKILL, signal.SIGINT, signal.SIGTERM])
        start = time.monotonic()
        if number == signal.SIGKILL:
            end_session(process.pid)
        else:
            process.send_signal(number)
        process.communicate()
        if alone:
            self.slowest_exit = max(self.slowest_exit, time.monotonic() - start)
        end_session(process.pid)
        self.kills += 1

    def one_run(self, arguments):
        start = time.monotonic()
        straight = ["run", *arguments, "--force", "-o", "straight.h5"]
        subprocess.run(
            [self.options.program, *straight, "--backend", self.options.backend],
            check=True,
            capture_output=True,
        )
        patience = time.monotonic() - start
        Path("r.h5").write_text("an earlier result")
        result = None
        while result is None:
            untouched = Path("r.h5").read_bytes() == b"an earlier result"
            if untouched and not Path("r.h5.partial").exists():
                words = ["run", *arguments, "--force", "-o", "r.h5"]
            else:
                assert untouched or contents("r.h5") == contents("straight.h5")
                words = ["resume", "r.h5"]
            result = self.attempt(words, self.random.uniform(0, 0.7 * patience))
            patience *= 1.15
        self.kept_work += result.get("resumed_path_steps", 0) > 0
        assert contents("r.h5") == contents("straight.h5"), f"{arguments} ended with other bits"
        assert sorted(os.listdir()) == ["r.h5", "straight.h5"], os.listdir()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=os.path.abspath)
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--backend", default="cpu")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--mpirun", default="", help="with its options; then some tries use ranks")
    soak = Soak(parser.parse_args())
    runs = 0
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        while soak.kills < soak.options.kills:
            arguments, steps = RUNS[runs % len(RUNS)]
            steps *= 30 if soak.options.backend == "cuda" else 1
            soak.one_run([*arguments.split(), "--steps", str(steps), "--seed", str(runs)])
            runs += 1
    print(
        f"{soak.kills} kills in {runs} runs, all ending with the same bits; "
        f"{soak.kept_work} resumed saved work; the slowest exit took {soak.slowest_exit:.2f} s"
    )


if __name__ == "__main__":
    main()
