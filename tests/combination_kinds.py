"""The kinds of run that combinations.py draws, each with random options."""

from dataclasses import dataclass, field
from pathlib import Path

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
    combination = islands(rng, "split", WELL, rng.randrange(100, 200), f"--level={levels}")
    combination.add(rng.choice(["", "--generator fast"]))
    return combination


KINDS = [calendar, tallies, weights, particle_filter, splitting, exercise, multilevel, adjoint]
KINDS += [plain] * 8 + [calendar, tallies, particle_filter, exercise]
