"""What the reader of SBML cannot do, it refuses by name. None of this compiles anything."""

import subprocess
from pathlib import Path

import manypaths
import pytest
from sbml_files import Sbml, math, tag
from support import PROGRAM


def decay(rate="A", start=10, count=1, **options):
    model = Sbml().species("A", start).species("B", 0)
    return model.reaction("r", {"A": count}, {"B": 1}, rate, **options)


def doubling_functions():
    model = decay("f_40(A)").function("f_0", "lambda x: x + x")
    for i in range(40):
        model.function(f"f_{i + 1}", f"lambda x: f_{i}(x) * f_{i}(x)")
    return model


def many_species():
    model = Sbml()
    for i in range(2001):
        model.species(f"S{i}", 0)
    return model


LEVEL_2 = """<?xml version="1.0" encoding="UTF-8"?>
<sbml xmlns="http://www.sbml.org/sbml/level2/version4" level="2" version="4"><model>
<listOfCompartments><compartment id="cell" size="1"/></listOfCompartments>
<listOfSpecies><species id="A" compartment="cell" initialAmount="4"/></listOfSpecies>
<listOfReactions><reaction id="r" {}>
<listOfReactants><speciesReference species="A">{}</speciesReference></listOfReactants>
<kineticLaw>{}</kineticLaw></reaction></listOfReactions></model></sbml>"""
MATH = '<math xmlns="http://www.w3.org/1998/Math/MathML">{}</math>'
COMP = 'xmlns:comp="http://www.sbml.org/sbml/level3/version1/comp/version1" comp:required="true"'

NEVER = {
    "event 'event0' has a delay": decay().event("time > 1", {"A": 1}, tag("delay", math(1))),
    "event 'event0' has a priority": decay().event("time > 1", {"A": 1}, tag("priority", math(1))),
    "algebraicRule on line 2 is not supported": decay().rule("algebraic", None, "A - B"),
    "constraint on line 2 is not supported": decay().add("constraint", math("A > 0")),
    "reaction 'r', the function delay is not": decay("delay(A, 1)"),
    "reaction 'r', the function rateOf is not": decay("rateOf(B)"),
    "reaction 'r' is marked fast": LEVEL_2.format('fast="true"', "", math("A")),
    "package 'comp'": decay().text().replace("<sbml ", f"<sbml {COMP} "),
    "reaction 'r' has no rate law": decay(None),
    "'k' is not defined": decay("k * A"),
    "parameter 'k' has no value": decay("k * A").parameter("k"),
    "parameter 'k' is inf": decay("k * A").parameter("k", "INF"),
    "species 'A' has no initial amount": decay(start=None),
    "compartment 'cell' has no size": Sbml(None).species("A", initialConcentration=1),
    "'u' is defined in terms of itself": decay("u").assigned("u", "v").assigned("v", "u"),
    "a function calls itself": decay("f_a(A)").function("f_a", "lambda x: f_a(x)"),
    "'f_a' takes 1 argument, but is given 2": decay("f_a(A, A)").function("f_a", "lambda x: x"),
    "'k', which is declared constant": decay().parameter("k", 1).rule("rate", "k", 1),
    "changes 'A', which is constant or has a rule": decay().rule("rate", "A", 1),
    "id 'A' is used twice": decay().parameter("A", 1),
    "not valid SBML: line 2": decay().parameter("x; exit(0)", 1),
    "not valid SBML": decay().text()[:-30],
    "line 7: '2,5' is not a number": LEVEL_2.format("", "", MATH.format("<cn>2,5</cn>")),
    "'2.5' is not a whole": LEVEL_2.format("", "", MATH.format('<cn type="integer">2.5</cn>')),
    "other than 10": LEVEL_2.format("", "", MATH.format('<cn type="integer" base="2">101</cn>')),
    "logbase must come first": LEVEL_2.format(
        "", "", MATH.format("<apply><log/><ci>A</ci><logbase><cn>2</cn></logbase></apply>")
    ),
    "XML entities": decay().text().replace("<sbml ", '<!DOCTYPE a [<!ENTITY b "c">]><sbml '),
    "more than 50,000 terms": doubling_functions(),
    "2,001 species, and the limit is 2,000": many_species(),
}
NOT_EXACT = {
    "'r' is reversible, with a net rate": decay("A - 2 * B", reversible=True),
    "is reversible, with a net rate": decay("cell * (A - B) / (1 + A)"),
    "with a net rate, and": decay("2 * (A - B) + 3 * (A - B)"),
    "with a net rate, and not": decay("A - B if time > 1 else 0"),
    "amount of 'A' is 2.5": decay(start=2.5),
    "amount of 'A' is -1": decay(start=-1),
    "stoichiometry of 'A' in the reaction 'r' comes to -0.5": decay(count=0.5),
    "depends on a parameter or a variable": LEVEL_2.format(
        "", tag("stoichiometryMath", math("A")), math("A")
    ),
    "'x' has a rate rule": decay().flowing("x", 0, 1),
    "'r' has a rate that changes continuously": decay("A * u").assigned("u", "sin(time)"),
    "trigger of the event 'event0' uses the time": decay().event("sin(time) > 0", {"A": 1}),
    "event 'event0' sets 'A' to 0.5": Sbml()
    .species("A", 1, hasOnlySubstanceUnits=True)
    .reaction("r", {"A": 1}, {}, "A")
    .event("time > 1", {"A": 0.5}),
}


def write(model):
    Path("model.xml").write_text(model if isinstance(model, str) else model.text())
    return "model.xml"


def outcome(*words):
    done = subprocess.run([PROGRAM, *words], capture_output=True, text=True, check=False)
    return done.returncode, done.stderr


@pytest.mark.parametrize("reason", NEVER)
def test_a_model_that_cannot_be_run_is_refused(reason):
    with pytest.raises(manypaths.InputError, match=reason):
        manypaths.load(write(NEVER[reason]))


@pytest.mark.parametrize("reason", NOT_EXACT)
def test_exact_kinetics_refuses_what_it_cannot_mean(reason):
    status, message = outcome("new", "own", "--from", write(NOT_EXACT[reason]))
    assert (status, reason in message, "--kinetics ode" in message) == (2, True, True), message
    assert not Path("own.cpp").exists()
    assert outcome("new", "own", "--from", "model.xml", "--kinetics", "ode")[0] == 0


@pytest.mark.parametrize("trigger", ["rem(time, 24) == 0", "A == 5"])
def test_an_equality_that_holds_for_an_instant_is_refused(trigger):
    model = write(decay().event(trigger, {"B": 1}))
    status, message = outcome("new", "own", "--from", model, "--kinetics", "ode")
    assert (status, "tests a continuous quantity for equality" in message) == (2, True), message


def test_a_dimerisation_of_level_2_is_no_net_rate():
    write(LEVEL_2.format("", "", math("A * (A - 1) / 2")))
    assert outcome("new", "own", "--from", "model.xml")[0] == 0


def test_kinetics_are_for_sbml_alone():
    for words in (("run", "walk.cpp"), ("new", "own")):
        status, message = outcome(*words, "--kinetics", "ode")
        assert (status, "applies to an SBML file" in message) == (2, True)
    status, message = outcome("run", "absent.xml")
    assert (status, "absent.xml: cannot read it" in message) == (2, True)
