"""Writes small SBML files, whose formulas are given as Python expressions."""

import ast
import random
from pathlib import Path
from xml.sax.saxutils import quoteattr

OPERATORS = {
    **{ast.Add: "plus", ast.Sub: "minus", ast.Mult: "times", ast.Div: "divide", ast.Pow: "power"},
    **{ast.Lt: "lt", ast.LtE: "leq", ast.Gt: "gt", ast.GtE: "geq", ast.Eq: "eq", ast.NotEq: "neq"},
    **{ast.And: "and", ast.Or: "or", ast.Not: "not", ast.USub: "minus"},
}
QUALIFIERS = {"root": "degree", "log": "logbase"}
ORDER = (
    "functionDefinition unitDefinition compartment species parameter initialAssignment rule "
    "constraint reaction event"
)


def tag(kind, /, *children, **attributes):
    shown = {
        key: str(value).lower() if isinstance(value, bool) else str(value)
        for key, value in attributes.items()
        if value is not None
    }
    listed = "".join(f" {key}={quoteattr(value)}" for key, value in shown.items())
    return f"<{kind}{listed}>{''.join(children)}</{kind}>"


def list_of(name, parts):
    return tag("listOf" + name[0].upper() + name[1:], *parts) if parts else ""


def symbol(name):
    return tag("csymbol", name, definitionURL="http://www.sbml.org/sbml/symbols/" + name)


def apply(operator, *arguments):
    return tag("apply", operator, *map(content, arguments))


def content(node):
    """A function whose name starts with f_ is the model's own, and any other is MathML's."""
    match node:
        case ast.Constant(value=bool(value)):
            return tag(str(value).lower())
        case ast.Constant(value=str(id)):
            return tag("ci", id)
        case ast.Constant(value=value):
            return tag("cn", repr(value))
        case ast.Name(id=id):
            return symbol(id) if id in ("time", "avogadro") else tag("ci", id)
        case ast.BinOp() | ast.UnaryOp() | ast.BoolOp() | ast.Compare():
            operator = node.ops[0] if isinstance(node, ast.Compare) else node.op
            operands = [
                child for child in ast.iter_child_nodes(node) if isinstance(child, ast.expr)
            ]
            return apply(tag(OPERATORS[type(operator)]), *operands)
        case ast.IfExp():
            piece = tag("piece", content(node.body), content(node.test))
            return tag("piecewise", piece, tag("otherwise", content(node.orelse)))
        case ast.Lambda():
            variables = [tag("bvar", tag("ci", argument.arg)) for argument in node.args.args]
            return tag("lambda", *variables, content(node.body))
        case ast.Call(func=ast.Name(id=id), args=[first, second]) if id in QUALIFIERS:
            return apply(tag(id) + tag(QUALIFIERS[id], content(first)), second)
        case ast.Call(func=ast.Name(id=id)):
            plain = tag("ci", id) if id.startswith("f_") else tag(id)
            return apply(symbol(id) if id in ("delay", "rateOf") else plain, *node.args)
    raise ValueError(ast.dump(node))


def math(formula):
    tree = ast.parse(str(formula), mode="eval").body
    return tag("math", content(tree), xmlns="http://www.w3.org/1998/Math/MathML")


class Sbml:
    """Level 3 Version 2, with a compartment `cell`. Each method adds a part, and gives self."""

    def __init__(self, size=1, **attributes):
        self.attributes = attributes
        self.parts = {kind: [] for kind in ORDER.split()}
        self.compartment("cell", size)

    def add(self, kind, *children, element=None, **attributes):
        self.parts[kind].append(tag(element or kind, *children, **attributes))
        return self

    def compartment(self, id, size, constant=True):
        return self.add("compartment", id=id, size=size, constant=constant)

    def species(self, id, amount=None, **attributes):
        usual = {
            "compartment": "cell",
            "hasOnlySubstanceUnits": False,
            "boundaryCondition": False,
            "constant": False,
        }
        return self.add("species", id=id, initialAmount=amount, **usual | attributes)

    def parameter(self, id, value=None, constant=True, **attributes):
        return self.add("parameter", id=id, value=value, constant=constant, **attributes)

    def function(self, id, formula):
        return self.add("functionDefinition", math(formula), id=id)

    def initial(self, id, formula):
        return self.add("initialAssignment", math(formula), symbol=id)

    def rule(self, kind, id, formula):
        return self.add("rule", math(formula), element=kind + "Rule", variable=id)

    def assigned(self, id, formula):
        return self.parameter(id, constant=False).rule("assignment", id, formula)

    def flowing(self, id, start, rate):
        return self.parameter(id, start, constant=False).rule("rate", id, rate)

    def reaction(self, id, reactants, products, rate, local=None, reversible=False):
        """The two sides map species to their stoichiometries."""
        sides = [
            list_of(
                name,
                [
                    tag("speciesReference", species=species, stoichiometry=count, constant=True)
                    for species, count in side.items()
                ],
            )
            for name, side in (("Reactants", reactants), ("Products", products))
        ]
        own = [tag("localParameter", id=key, value=value) for key, value in (local or {}).items()]
        law = "" if rate is None else tag("kineticLaw", math(rate), list_of("LocalParameters", own))
        return self.add("reaction", *sides, law, id=id, reversible=reversible)

    def event(self, trigger, changes, *more, starts=True, persists=True, early=True):
        assignments = [tag("eventAssignment", math(x), variable=id) for id, x in changes.items()]
        return self.add(
            "event",
            tag("trigger", math(trigger), initialValue=starts, persistent=persists),
            *more,
            list_of("EventAssignments", assignments),
            id=f"event{len(self.parts['event'])}",
            useValuesFromTriggerTime=early,
        )

    def text(self):
        lists = [list_of(kind.removesuffix("s") + "s", parts) for kind, parts in self.parts.items()]
        space = "http://www.sbml.org/sbml/level3/version2/core"
        model = tag("model", *lists, **self.attributes)
        return '<?xml version="1.0" encoding="UTF-8"?>\n' + tag(
            "sbml", model, xmlns=space, level=3, version=2
        )

    def write(self, name="model.xml"):
        Path(name).write_text(self.text(), encoding="utf-8")
        return name


def random_network(count):
    """Each species is made and decays, and half as many reactions turn two into two others."""
    model, draws = Sbml(), random.Random(count)
    for i in range(count):
        model.species(f"S{i}", 20, hasOnlySubstanceUnits=True)
        model.reaction(f"make{i}", {}, {f"S{i}": 1}, "k", {"k": 20})
        model.reaction(f"lose{i}", {f"S{i}": 1}, {}, f"k * S{i}", {"k": 1})
    for i in range(count // 2):
        a, b, c, d = (f"S{k}" for k in draws.sample(range(count), 4))
        model.reaction(f"swap{i}", {a: 1, b: 1}, {c: 1, d: 1}, f"k * {a} * {b}", {"k": 0.05})
    return model.write(f"network{count}.xml")
