"""Reactions a second of networks from SBML, and of rebop if it is installed: PROGRAM cpu|cuda.

On the CPU, all rates are of one core, and by its user time.
"""

import json
import os
import random
import time
from pathlib import Path
from xml.etree import ElementTree

from commands import BACKEND, ON_GPU, start
from sbml_files import random_network

OSCILLATOR = Path(__file__).with_name("oscillator.xml")  # the build copies it here


def mass_action(file):
    """Those files' networks as rebop takes them: the initial counts, and the reactions."""
    tree = ElementTree.parse(file)
    values = {part.get("id"): part.get("value") for part in tree.iterfind(".//{*}parameter")}
    reactions = []
    for reaction in tree.iterfind(".//{*}reaction"):
        local = reaction.find(".//{*}localParameter")
        rate = values[reaction.findtext(".//{*}ci")] if local is None else local.get("value")
        sides = [reaction.findall(f"{{*}}listOf{side}/*") for side in ("Reactants", "Products")]
        reactions.append((float(rate), *([part.get("species") for part in s] for s in sides)))
    species = tree.iterfind(".//{*}species")
    return {part.get("id"): int(part.get("initialAmount")) for part in species}, reactions


def reactions_in_a_path(file):
    """By a short simulation of its own, so that both programs are credited with the same count."""
    initial, reactions = mass_action(file)
    draws, fired, paths = random.Random(1), 0, max(1, 2000 // len(reactions))
    for _ in range(paths):
        counts, now = dict(initial), 0
        while now <= 1:
            rates = []
            for rate, reactants, _ in reactions:
                for name in reactants:
                    rate *= counts[name]
                rates.append(rate)
            now += draws.expovariate(sum(rates))
            _, reactants, products = draws.choices(reactions, rates)[0]
            for names, change in ((reactants, -1), (products, 1)):
                for name in names:
                    counts[name] += change
            fired += now <= 1
    return fired / paths


def timed(arguments):
    process = start(arguments + ("" if ON_GPU else " --threads 1"))
    result = json.load(process.stdout)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, arguments
    return result["simulate_seconds"] if ON_GPU else usage.ru_utime


def paths_a_second(file, paths):
    job = f"{file} --observe-every 1 --no-paths -o network.h5 --force --paths"
    first, start_up = timed(f"{job} 1"), timed(f"{job} 1")
    seconds = min(timed(f"{job} {paths}") for _ in range(2)) - (0 if ON_GPU else start_up)
    return paths / seconds, first


def rebop_paths_a_second(file, paths):
    import rebop

    initial, reactions = mass_action(file)
    network = rebop.Gillespie()
    for reaction in reactions:
        network.add_reaction(*reaction)
    # Its compiled part is called directly, which leaves out the making of an xarray for each path.
    network.gillespie.set_init(initial)
    rates = []
    for sparse in (False, True):
        begun = time.process_time()
        for seed in range(paths):
            network.gillespie.run(1, 100, seed=seed, params={}, sparse=sparse)
        rates.append(paths / (time.process_time() - begun))
    return max(rates)


for file, paths in ((OSCILLATOR, 2**15), (random_network(50), 2**12), (random_network(500), 2**6)):
    count = reactions_in_a_path(file)
    rate, first = paths_a_second(file, max(paths * 2**5, 2**15) if ON_GPU else paths)
    line = f"{Path(file).name} on {BACKEND}: {rate:.3g} paths/s, {rate * count:.3g} reactions/s"
    if not ON_GPU:
        line += f"; {first:.0f} s for the first run"
        try:
            line += f"; rebop {rebop_paths_a_second(file, paths // 8) * count:.3g} reactions/s"
        except ImportError:
            line += "; rebop is not installed"
    print(line, flush=True)
