"""SBML models against closed forms. Each costs a compile, so each holds many separate systems."""

import json
import math
import re
import subprocess
from pathlib import Path

import manypaths
import numpy as np
import pytest
from sbml_files import Sbml, random_network
from support import (
    BACKEND,
    ROOT,
    assert_keeps_vectors,
    assert_same_bits,
    assert_within_errors,
    codes,
    command,
    examples,
    run_shell,
)


def courses(result, statistic="time_mean"):
    return dict(zip(result["output"], result[statistic][0], strict=True))


def solve(model, **options):
    loaded = manypaths.load(model.write())
    result = loaded.run(kinetics="ode", paths=2, observe_every=1, backend=BACKEND, **options)
    return courses(result), np.round(result["time"], 12)


def assert_solved(found, truths):
    for name, truth in truths.items():
        np.testing.assert_allclose(found[name], truth, rtol=2e-6, atol=1e-9, err_msg=name)


def test_rate_equations_follow_the_specification():
    model = Sbml(size=2).compartment("tank", 1, constant=False).rule("rate", "tank", 1)
    # Local parameters hide global ones, and a rate law gives an amount for each unit of time.
    model.parameter("k", 100).parameter("half", 0.5).function("f_rate", "lambda k, x: k * x")
    model.species("A", initialConcentration=3).species("B", 0, conversionFactor="half")
    model.reaction("decay", {"A": 1}, {"B": 3}, "cell * f_rate(k, A)", {"k": 0.7})
    model.species("source", 4, boundaryCondition=True).species("C", 0, hasOnlySubstanceUnits=True)
    model.reaction("feed", {"source": 1}, {"C": 1}, "source - C", reversible=True)
    # In a growing compartment, an amount stays unless a rule is about the concentration.
    model.species("kept", initialConcentration=5, compartment="tank", constant=True)
    model.species("ruled", 2, compartment="tank").rule("rate", "ruled", 3)
    model.assigned("diluted", "kept").assigned("flux", "later").assigned("later", "decay")
    model.parameter("first", 9).initial("first", "flux + A")
    # This pair is stiff, and the next is far below any usual absolute tolerance.
    model.flowing("slow", 1, "-slow").flowing("fast", 1, "1e9 * (slow - fast)")
    model.species("trace", 1e-21).reaction("loss", {"trace": 1}, {}, "40 * trace")
    found, t = solve(model, horizon=2, steps=4)
    decay = np.exp(-0.7 * t)
    assert_solved(
        found,
        {"A": 6 * decay, "B": 9 * (1 - decay), "source": 4, "C": 2 * (1 - np.exp(-t))}
        | {"tank": 1 + t, "kept": 5, "diluted": 5 / (1 + t), "ruled": (2 + 3 * t) * (1 + t)}
        | {"flux": 4.2 * decay, "first": 7.2, "fast": np.exp(-t)},
    )
    assert found["trace"][1] == pytest.approx(1e-21 * math.exp(-10), rel=1e-5, abs=0)

    model = manypaths.load("model.xml", kinetics="ode")
    assert {"k": 100, "decay_k": 0.7, "cell": 2, "slow": 1}.items() <= model.parameters.items()
    assert "first" not in model.parameters
    result = model.run(paths=2, sweep={"decay_k": [1, 2]}, set={"cell": 5}, output="swept.h5")
    np.testing.assert_allclose(result.mean("A"), 15 * np.exp([-1, -2]), rtol=1e-6)
    assert "is verified" in command("verify", "swept.h5", "--model", "model.xml")


def test_long_steps_miss_no_cycle_of_a_trigger():
    model = Sbml().flowing("x", 0, 1)
    for name in ("days", "turns", "bell"):
        model.parameter(name, 0, constant=False)
    model.event("rem(x, 24) >= 12", {"days": "days + 1"})
    model.event("sin(x) > 0.5", {"turns": "turns + 1"})
    model.event("time / 60 == 0.75", {"bell": "time"})
    found, _ = solve(model, horizon=240, steps=10)
    assert [found[name][-1] for name in ("days", "turns", "bell")] == pytest.approx([10, 39, 45])


def test_a_variable_grows_back_from_far_below_the_absolute_tolerance():
    model = Sbml().parameter("r", -1, constant=False).event("time >= 200", {"r": 1})
    found, _ = solve(model.flowing("v", 1, "r * v * (1 - v / 1000)"), horizon=400)
    assert found["v"][-1] == pytest.approx(1, rel=1e-3)


def test_events_happen_when_and_as_the_specification_says():
    model = Sbml()
    names = "at past equal start never ticks next window wave apex a b early late kept lost chain"
    for name in names.split():
        model.parameter(name, 0, constant=False)
    # The steps end at 0.30000000000000004, and at 0.8999999999999999 or so.
    model.event("time >= 0.3", {"at": 1}).event("0.3 < time", {"past": 1})
    model.event("time == 0.45", {"equal": "time"})
    model.event("time >= 0", {"start": 1}, starts=False).event("time >= 0", {"never": 1})
    model.event("time - next >= 0.03", {"ticks": "ticks + 1", "next": "next + 0.03"})
    # These three are true only for a part of one step.
    model.flowing("x", 0, 1).event("0.512 < x < 0.513", {"window": "time"})
    model.event("sin(200 * time) > 0.99", {"wave": "wave + 1"})
    model.flowing("height", 0, "1.5 - 2 * x").event("height > 0.5624", {"apex": "time"})
    model.flowing("dose", 0, "1000 if 0.61 < time < 0.611 else 0")
    model.flowing("drug", 1, "-5 * drug").event("drug < 0.5", {"drug": 1})
    # These are triggered together.
    model.event("x > 0.25", {"a": "b + 1", "b": "a + 2"}).event("x > 0.25", {"early": "a + 5"})
    model.event("x > 0.25", {"late": "a + 5"}, early=False)
    model.event("x > 0.25 and a == 0", {"kept": 1}).event("late > 1", {"chain": "time"})
    model.event("x > 0.25 and a == 0", {"lost": 1}, persists=False)
    # A new concentration is of the old size, and a new size keeps the amounts.
    model.compartment("bag", 2, constant=False).species("S", 1, compartment="bag")
    model.species("R", 1, compartment="bag").rule("rate", "R", 1)
    model.event("time >= 0.5", {"bag": 8, "S": 3})
    found, t = solve(model, steps=10)
    waves = np.floor((200 * t - math.asin(0.99)) / (2 * math.pi)) + 1
    assert_solved(
        found,
        {"at": t >= 0.3, "past": t > 0.3, "equal": 0.45 * (t > 0.45), "start": 1, "never": 0}
        | {"ticks": np.floor(t / 0.03 + 1e-9), "window": 0.512 * (t > 0.512), "wave": waves}
        | {"apex": 0.74 * (t > 0.74), "dose": t > 0.611}
        | {"drug": np.exp(-5 * (t % (math.log(2) / 5)))}
        | {name: x * (t > 0.25) for name, x in {"a": 1, "b": 2, "early": 5, "late": 6}.items()}
        | {"kept": t > 0.25, "lost": 0, "chain": 0.25 * (t > 0.25)}
        | {"S": np.where(t < 0.5, 1, 6), "R": np.where(t < 0.5, 1 + 2 * t, 2 + 8 * (t - 0.5))},
    )


def test_every_function_of_mathml_has_its_value():
    functions = {"ln": np.log, "exp": np.exp, "abs": abs, "floor": np.floor, "ceiling": np.ceil}
    for name, inverse in {"sin": "csc", "cos": "sec", "tan": "cot"}.items():
        for h in ("", "h"):
            plain, arc = getattr(np, name + h), getattr(np, "arc" + name + h)
            functions |= {name + h: plain, inverse + h: lambda x, f=plain: 1 / f(x)}
            functions |= {f"arc{name}{h}": arc, f"arc{inverse}{h}": lambda x, f=arc: f(1 / x)}
    x = np.array([0.3, 0.5, 0.7])
    truths = {}
    for name, function in functions.items():
        for shift in (-1, 0, 1, -3):
            with np.errstate(all="ignore"):
                if np.isfinite(truth := function(x + shift)).all():
                    truths[f"{name}(x + {shift})"] = truth
                    break
    assert len(truths) == len(functions)
    truths |= {
        "root(3, -x) + root(2, x) + root(x, 2)": -np.cbrt(x) + np.sqrt(x) + 2 ** (1 / x),
        "log(10, x) + log(2, x) + log(3, x)": np.log(x) * sum(1 / np.log([10, 2, 3])),
        "x**3 + x**2.5 + 2**x - -x / (2 / x)": x**3 + x**2.5 + 2**x + x * x / 2,
        "factorial(ceiling(10 * x - 0.5))": [6, 120, 5040],
        "quotient(-10 * x, 2.2) + 10 * rem(-10 * x, 2.2)": [-9, -8, -7],
        "max(x, 0.4, 0.1) - min(0.6, x) + plus() + times()": [1.1, 1, 1.1],
        "xor(x > 0.4, x > 0.6, True) + 2 * implies(x > 0.4, x > 0.6)": [3, 0, 3],
        "(not x) + (x < 0.4 or x > 0.6) + (x != 2) + avogadro / 6.02214179e23": [3, 2, 3],
    }
    model = Sbml().flowing("x", 0.3, 0.4)
    for i, formula in enumerate(truths):
        model.assigned(f"v{i}", formula)
    # The stiff solver takes each of them on dual numbers too.
    model.flowing("total", 1, f"plus({', '.join(f'v{i}' for i in range(len(truths)))})")
    found, _ = solve(model, steps=2)
    for i, (formula, truth) in enumerate(truths.items()):
        np.testing.assert_allclose(found[f"v{i}"], truth, rtol=1e-9, err_msg=formula)


def test_exact_kinetics_has_the_moments_of_the_master_equation():
    model = Sbml(size=0.1).parameter("birth", 20).parameter("refill", 30).parameter("echo", 0)
    # X is Poisson. Its inflow stops between two steps, and an event refills Y, which is binomial.
    model.species("X", 0).reaction("arrive", {}, {"X": 1}, "birth if time < 1.25 else 0")
    model.reaction("leave", {"X": 1}, {}, "cell * X")
    model.species("Y", initialConcentration=70).reaction("fade", {"Y": 1}, {}, "cell * Y")
    model.event("time >= 1", {"Y": "refill / cell"})
    # Z goes round from 0 to 2, and the pair meets once at most.
    model.species("Z", 0, hasOnlySubstanceUnits=True).reaction("count", {}, {"Z": 1}, 2)
    model.event("Z > 2", {"Z": 0})
    model.species("P", 2, hasOnlySubstanceUnits=True)
    model.reaction("meet", {"P": 2}, {}, "P * (P - 1) / 2").assigned("pairs", "P / 2")
    model.parameter("flag", 0, constant=False).parameter("drain", 0)
    model.species("W", 0).reaction("leak", {"W": 1}, {}, "drain")
    model.event("echo > 0 and flag == 0", {"flag": 1}, starts=False).event("flag == 1", {"flag": 0})
    loaded, paths = manypaths.load(model.write()), 20_000
    options = {"horizon": 2, "steps": 4, "observe_every": 1, "backend": BACKEND, "seed": 5}
    result = loaded.run(paths=paths, **options)
    t = result["time"]
    inflow = 20 * (1 - np.exp(-np.minimum(t, 1.25))) * np.exp(-np.maximum(t - 1.25, 0))
    count, left = np.where(t < 1, 7, 30), np.exp(-np.where(t < 1, t, t - 1))
    laps = sum(k % 3 * np.exp(-2 * t) * (2 * t) ** k / math.factorial(k) for k in range(40))
    means, errors = courses(result), courses(result, "time_std_error")
    for name, truth in {"X": inflow, "Y": count * left, "Z": laps, "pairs": np.exp(-t)}.items():
        assert_within_errors(means[name], truth, errors[name], 1e-12)
    variances = courses(result, "time_variance")
    for name, truth in {"X": inflow, "Y": count * left * (1 - left)}.items():
        assert_within_errors(variances[name], truth, np.sqrt((2 * truth**2 + truth) / paths))

    with pytest.raises(manypaths.InputError, match="initial amount of 'Y' is not a whole count"):
        loaded.run(set={"cell": 0.11})
    faults = {"refill=2.5": "'Y' to no whole", "echo=1": "without end", "drain=50": "more of 'W'"}
    for change, reason in faults.items():
        with pytest.warns(manypaths.ManypathsWarning, match=reason):
            loaded.run(paths=4, set=change, **options)


def test_a_result_resumes_and_verifies_from_its_file_or_its_source():
    text = (ROOT / "data/oscillator.xml").read_text()
    Path("clock.xml").write_text(text)
    options = ["--horizon", 0.2, "--steps", 2, "--backend", BACKEND, "--set", "delta_r=0.05"]
    command("run", "clock.xml", *options, "--paths", 1024, "-o", "part.h5")
    Path("clock.xml").rename("moved.xml")
    command("resume", "part.h5", "--model", "moved.xml", "--paths", 2048)
    command("new", "oscillator", "--from", "moved.xml")
    assert "is verified" in command("verify", "part.h5", "--model", "oscillator.cpp", "--all")
    whole = manypaths.load("moved.xml").run(paths=2048, horizon=0.2, steps=2, set="delta_r=0.05")
    assert_same_bits(manypaths.open("part.h5")["final"], whole["final"])

    Path("moved.xml").write_text(text.replace('value="500"', 'value="501"'))
    with pytest.raises(manypaths.InputError, match="has changed"):
        manypaths.resume("part.h5", "moved.xml", paths=4096)
    run_shell(examples("sbml.md", "sh")[0])


def test_the_worked_example_goes_from_a_file_to_a_fan_chart_and_indices():
    pytest.importorskip("matplotlib")
    run_shell(
        examples("sbml.md", "sh")[1].replace(
            "40 --steps 80 --paths 4096", "15 --steps 30 --paths 1024"
        )
    )
    assert Path("clock.png").read_bytes().startswith(b"\x89PNG")
    result = manypaths.open("clock.h5")
    assert (np.diff(result["time_quantile"][0, 0, 20]) > 0).all()
    # The page says that beta_r leads while R rises, and beta_a after the peak.
    assert result["time_sobol_first_mean"][0, 0, [15, 30]].argmax(axis=1).tolist() == [1, 2]


@pytest.mark.parametrize("species", [0, 20])
def test_a_network_keeps_the_vectors(species):
    assert_keeps_vectors(random_network(species) if species else ROOT / "data/oscillator.xml")


def test_ids_and_names_stay_text():
    """Each macro of the compiler is an id here, and a long chain has a sparse list of changes."""
    words = ["g++", "-std=c++20", "-dM", "-E", "-xc++", ROOT / "include/manypaths/model.hpp"]
    macros = subprocess.check_output([*words, "-I", ROOT / "include"], text=True)
    ids = set(re.findall(r"#define (\w+)[ \n]", macros)) | {"new", "new_", "Real", "Parameters"}
    awkward = "a c s p y in int time until now State mp NAN_ _X _x rates visit path step"
    species = [*awkward.split(), *(f"S{i}" for i in range(30))]
    attack = '"); */ \\\n#error é ??/'
    model = Sbml(name=attack)
    for number, id in enumerate(sorted(ids)):
        model.parameter(id, number, name=attack)
    for id, after in zip(species, [*species[1:], "end"], strict=True):
        model.species(id, 1000 if id == "a" else 0)
        model.reaction(f"from_{id}", {id: 1}, {after: 1}, f"k * '{id}'", {"k": 5})
    model.species("end", 0).parameter("sum").initial("sum", "'EOF' + 'new' + 'errno'")
    facts = json.loads(command("describe", model.write(), "--json"))
    assert facts["description"] == attack.replace("\n", "\\x0a")
    defaults = {id: entry["default"] for id, entry in facts["parameters"].items()}
    assert {id: defaults[id] for id in ids} == {id: i for i, id in enumerate(sorted(ids))}

    result = manypaths.load("model.xml").run(paths=64, steps=1, set="EOF=-1", backend=BACKEND)
    assert list(result["output"]) == [*species, "end", "sum"]
    assert result.mean("sum") == defaults["new"] + defaults["errno"] - 1
    shares = np.array([math.exp(-5) * 5**k / math.factorial(k) for k in range(12)])
    assert_within_errors(result["final_mean"][0, :12], 1000 * shares, np.sqrt(1000 * shares / 64))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("kinetics", ["exact", "ode"])
def test_a_trigger_that_is_true_in_the_initial_states_fires_at_once(kinetics):
    model = Sbml().parameter("on", 0).species("A", 0).reaction("decay", {"A": 1}, {}, "A")
    loaded = manypaths.load(model.event("on > 0.5", {"A": 100}).write())
    options = {"kinetics": kinetics, "steps": 1, "backend": BACKEND}
    before = loaded.run(**options, paths=1024, save_state=True)
    after = loaded.run(**options, initial=before, parameters={"on": 1})
    assert_within_errors(after.mean("A"), 100 / math.e, after.std_error("A"), 1e-4)


@pytest.mark.filterwarnings("ignore")
def test_a_parameter_of_0_gets_a_move_of_its_own_scale():
    model = Sbml().parameter("I", 0).parameter("Ki", 1e-9).species("A", 1)
    loaded = manypaths.load(model.reaction("decay", {"A": 1}, {}, "A / (1 + I / Ki)").write())
    result = loaded.run(kinetics="ode", sensitivity="I", backend=BACKEND)
    found, error = result["sensitivity_mean"].item(), result["sensitivity_std_error"].item()
    assert_within_errors(found, 1e9 / math.e, error, 1e-5 * found)
    assert error < 0.02 * found


@pytest.mark.filterwarnings("ignore")
def test_a_time_at_which_some_paths_have_no_value_has_no_statistics():
    model = Sbml().species("A", 0).reaction("birth", {}, {"A": 1}, "1").assigned("share", "1 / A")
    options = {"times": [0.5, 30, 40], "observe_every": 1, "paths": 4096, "backend": BACKEND}
    result = manypaths.load(model.write()).run(**options)
    means = courses(result)
    assert np.isnan(means["share"][:2]).all() and np.isfinite(means["share"][2:]).all()
    assert np.isfinite(means["A"]).all()
    assert "not_finite_in_time" in codes(result)


@pytest.mark.filterwarnings("ignore")
def test_a_count_that_float32_cannot_raise_fails_its_path():
    model = Sbml().species("G", 1).species("A", 0)
    model.reaction("burst", {"G": 1}, {"A": 16777000}, "0.0005 * G")
    model.reaction("birth", {}, {"A": 1}, "1000 * (1 - G)")
    result = manypaths.load(model.write()).run(paths=20000, precision="single", backend=BACKEND)
    assert result["failed"].item() > 0
    assert result["final_max"].max() < 2**24
