"""Print include/manypaths/detail/math/polynomials.hpp: Chebyshev fits behind the math functions.

With the argument "single" or "cheap" it prints single_polynomials.hpp or cheap_polynomials.hpp
instead. Pass the output through clang-format. The coefficients fix the bits that models give.
"""

import sys
from collections.abc import Callable

import mpmath as mp

mp.mp.dps = 60
SINGLE = sys.argv[1:] == ["single"]
Point = tuple[mp.mpf, mp.mpf, mp.mpf]  # an argument, its value, and the weight of an error there


def emit(
    name: str, formula: str, f: Callable[[mp.mpf], mp.mpf], span: tuple[float, float], terms: int
) -> None:
    coefficients, error = mp.chebyfit(f, span, terms, error=True)
    listed = ", ".join(f"{float(c):.9g}" if SINGLE else repr(float(c)) for c in coefficients[::-1])
    print(f"// {formula}\n// for x in [{span[0]}, {span[1]}], to {float(error):.0e}.")
    if SINGLE:
        print(f"MP_FN Single {name}(Single x) {{ return horner(x, {listed}); }}\n")
    else:
        print(f"MP_BANK_POLYNOMIAL({name}, {listed})\n")


def emit_rough_exp() -> None:
    """The remainder is multiplied by x^2, so this cubic is exact at four points far from 0."""
    points = [0.3467 * share for share in (-0.96, -0.635, 0.635, 0.96)]
    powers = mp.matrix([[x**k for k in range(4)] for x in points])
    coefficients = mp.lu_solve(powers, [EXP(x) for x in points])
    listed = ", ".join(f"{float(c):.9g}" for c in coefficients)
    print("// (e^x - 1 - x) / x^2\n// for x in [-0.3467, 0.3467], to 1.3e-07 of e^x / x^2.")
    print(f"MP_FN Single rough_exp_remainder(Single x) {{ return horner(x, {listed}); }}\n")


def series(term: Callable[[int], mp.mpf]) -> Callable[[mp.mpf], mp.mpf]:
    return lambda x: sum(term(k) * x**k for k in range(40))


def scaled_normal_tail(x: mp.mpf) -> mp.mpf:
    a = (3 if SINGLE else 5) * (1 + x) / (1 - x)
    return (1 + a) * mp.exp(a * a / 2) * mp.ncdf(-a)


EXP = series(lambda k: 1 / mp.factorial(k + 2))
ATANH = series(lambda k: mp.mpf(2) / (2 * k + 3))
SIN = series(lambda k: (-1) ** (k + 1) / mp.factorial(2 * k + 3))
COS = series(lambda k: (-1) ** k / mp.factorial(2 * k + 4))
ATAN = series(lambda k: mp.mpf(-1) ** (k + 1) / (2 * k + 3))
SINH = series(lambda k: 1 / mp.factorial(2 * k + 3))
ERF = series(lambda k: 2 * (-1) ** k / (mp.sqrt(mp.pi) * mp.factorial(k) * (2 * k + 1)) - (k == 0))


def log_gamma_ratio(x: mp.mpf) -> mp.mpf:
    return mp.loggamma(2 + x) / x if abs(x) > 1e-30 else 1 - mp.euler


def stirling_remainder(x: mp.mpf) -> mp.mpf:
    a = 1 / mp.sqrt(x)
    return a * (mp.loggamma(a) - (a - 0.5) * mp.log(a) + a - mp.log(2 * mp.pi) / 2)


def emit_for_both() -> None:
    """The functions that are written once for both precisions differ only in these lengths."""
    for name, formula, f, span, terms in (
        ("atan_remainder", "(atan(t) - t) / t^3 with x = t^2", ATAN, (0, 0.172), (11, 5)),
        ("sinh_remainder", "(sinh(t) - t) / t^3 with x = t^2", SINH, (0, 1), (7, 4)),
        ("erf_remainder", "(erf(t) - t) / t with x = t^2", ERF, (0, 1), (13, 7)),
        ("log_gamma_ratio", "lgamma(2 + x) / x", log_gamma_ratio, (-0.5, 0.5), (19, 9)),
        (
            "stirling_remainder",
            "a (lgamma(a) - (a - 1/2) log a + a - log(2 pi) / 2) with x = 1 / a^2",
            stirling_remainder,
            (0, 0.018),
            (6, 2),
        ),
    ):
        emit(name, formula, f, span, terms[SINGLE])


def emit_doubles() -> None:
    print("#include <manypaths/detail/math/constant_bank.hpp>\n\nnamespace mp::detail {\n")
    emit("exp_remainder", "(e^x - 1 - x) / x^2", EXP, (-0.3467, 0.3467), 11)
    emit("log_remainder", "(2 atanh(s) - 2 s) / s^3 with x = s^2", ATANH, (0, 0.0295), 7)
    fine = series(lambda k: mp.mpf(2) / (2 * k + 5))
    formula = "(2 atanh(s) - 2 s - 2 s^3 / 3) / s^5 with x = s^2"
    emit("fine_log_remainder", formula, fine, (0, 0.0295), 8)
    emit("sin_remainder", "(sin(r) - r) / r^3 with x = r^2", SIN, (0, 0.64), 7)
    emit("cos_remainder", "(cos(r) - 1 + r^2 / 2) / r^4 with x = r^2", COS, (0, 0.64), 6)
    formula = "(1 + a) e^(a^2 / 2) Phi(-a) with x = (a - 5) / (a + 5)"
    emit("scaled_normal_tail", formula, scaled_normal_tail, (-1, 0.78), 24)
    emit_for_both()
    print("}  // namespace mp::detail")


def emit_singles() -> None:
    print("#include <manypaths/math/single.hpp>\n\nnamespace mp::detail::single {\n")
    emit("exp_remainder", "(e^x - 1 - x) / x^2", EXP, (-0.3467, 0.3467), 5)
    emit_rough_exp()
    emit("fine_exp_remainder", "(e^x - 1 - x) / x^2", EXP, (-0.3467, 0.3467), 6)
    log = series(lambda k: mp.mpf(-1) ** k / (k + 3))
    emit("log_remainder", "(log(1 + x) - x + x^2 / 2) / x^3", log, (-0.293, 0.4143), 9)
    emit("atanh_remainder", "(2 atanh(s) - 2 s) / s^3 with x = s^2", ATANH, (0, 0.0295), 4)
    emit("sin_remainder", "(sin(r) - r) / r^3 with x = r^2", SIN, (0, 0.64), 4)
    emit("cos_remainder", "(cos(r) - 1 + r^2 / 2) / r^4 with x = r^2", COS, (0, 0.64), 3)
    formula = "(1 + a) e^(a^2 / 2) Phi(-a) with x = (a - 3) / (a + 3)"
    emit("scaled_normal_tail", formula, scaled_normal_tail, (-1, 0.667), 11)
    emit_for_both()
    print("}  // namespace mp::detail::single")


def weighted_fit(points: list[Point], terms: int) -> list[mp.mpf]:
    """Nearly the least weighted error, by a few rounds of Lawson's reweighted least squares."""
    shares = [mp.mpf(1)] * len(points)
    for _ in range(5):
        scaled = [(x, y, w * mp.sqrt(s)) for (x, y, w), s in zip(points, shares, strict=True)]
        rows = mp.matrix([[w * x**k for k in range(terms)] for x, _, w in scaled])
        found = list(mp.lu_solve(rows, [w * y for _, y, w in scaled]))
        errors = [w * abs(mp.polyval(found[::-1], x) - y) for x, y, w in points]
        shares = [s * (0.2 + e / max(errors)) for s, e in zip(shares, errors, strict=True)]
    return found


def emit_cheap(name: str, formula: str, points: list[Point], terms: int, short: int) -> None:
    """The `short` highest coefficients get 21 bits, so that a GPU's instruction can hold them."""
    high: list[mp.mpf] = []
    for count in range(terms, terms - short - 1, -1):
        rest = [(x, y - x**count * mp.polyval(high or [0], x), w) for x, y, w in points]
        low = weighted_fit(rest, count)
        fraction, exponent = mp.frexp(low[-1])
        high.append(mp.ldexp(mp.nint(mp.ldexp(fraction, 21)), exponent - 21))
    coefficients = low + high[-2::-1]
    error = max(w * abs(mp.polyval(coefficients[::-1], x) - y) for x, y, w in points)
    listed = ", ".join(repr(float(c)) for c in coefficients)
    print(f"// {formula}\n// to {float(error):.0e} of the function's value.")
    print(f"MP_BANK_POLYNOMIAL({name}, {listed})\n")


def nodes(low: float, high: float) -> list[mp.mpf]:
    return [(low + high) / 2 + (high - low) / 2 * mp.cospi(mp.mpf(k) / 59) for k in range(60)]


def normal_ratio(w: mp.mpf) -> mp.mpf:
    x = mp.sqrt(-mp.expm1(-w))
    return mp.sqrt(8) * mp.erfinv(x) / x if x > 0 else mp.sqrt(2 * mp.pi)


def emit_cheap_doubles() -> None:
    print("#include <manypaths/detail/math/constant_bank.hpp>\n\nnamespace mp::detail {\n")
    points = [(x, EXP(x), abs(x * x / mp.expm1(x))) for x in nodes(-0.3467, 0.3467)]
    emit_cheap("cheap_exp_remainder", "(e^x - 1 - x) / x^2 for |x| <= 0.3467,", points, 8, 2)
    log = series(lambda k: mp.mpf(-1) ** (k + 1) / (k + 2))
    points = [(x, log(x), abs(x * x / mp.log1p(x))) for x in nodes(-0.293, 0.4143)]
    formula = "(log(1 + x) - x) / x^2 for x in [-0.293, 0.4143],"
    emit_cheap("cheap_log_remainder", formula, points, 15, 7)
    points = [(x, SIN(x), x / mp.sinc(mp.sqrt(x))) for x in nodes(0, 2.5)]
    peak = mp.pi**2 / 4  # the sine must reach 1 there, whatever the rounding
    points.append((peak, SIN(peak) + 2e-16, mp.mpf(1e5)))
    formula = "(sin(r) - r) / r^3 with x = r^2 for x <= 2.5,"
    emit_cheap("cheap_sin_remainder", formula, points, 6, 1)
    formula = "Phi^-1(p) / (p - 1/2) with x = -log(4 p (1 - p)) - 3.125"
    emit("central_normal_ratio", formula, lambda x: normal_ratio(x + 3.125), (-3.125, 3.125), 19)
    formula = "The same with x = sqrt(-log(4 p (1 - p))) - 4.25"
    emit("tail_normal_ratio", formula, lambda x: normal_ratio((x + 4.25) ** 2), (-1.75, 1.7), 22)
    print("}  // namespace mp::detail")


if __name__ == "__main__":
    print("// Generated by app/tools/fit_polynomials.py.\n#pragma once\n")
    {"": emit_doubles, "single": emit_singles, "cheap": emit_cheap_doubles}["".join(sys.argv[1:])]()
