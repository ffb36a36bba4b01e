#!/usr/bin/env python3
"""Writes tests/data/functions.txt, the reference values of the element-wise functions.

Needs mpmath, NumPy and SciPy. Values come from mpmath. Only where mpmath has no answer (signed
zeros, infinities, NaN, poles, outside the domain) do they come from NumPy and SciPy, which follow
C99 there.
"""

import itertools
import math
import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import mpmath as mp
import numpy as np
from scipy import special

HEADER = """\
# Reference values of the element-wise functions. Written by scripts/reference_values.py.
#
# A line "@ Name real" or "@ Name complex" starts a function: its name in `Unary` or `Binary`, and
# the field of its arguments. Each line after it is one case: "arguments = value". A complex number
# is two numbers, the real part first. Lines that start with "#" are comments.
#
# Parse an argument as f32, and widen it for double precision. Parse a value as f64: it is the exact
# result, correctly rounded. For single precision, round it again, perhaps to zero or an infinity.
#
# An error is counted in ulps of the expected value; for a complex value, of its larger finite part.
# NaN and infinities must be matched, part by part, but beside a NaN an infinity may have either
# sign. The sign of a zero counts in a real value only. In an argument it picks the side of a cut.
"""

INF, NAN = math.inf, math.nan
Function = Callable[..., Any]


@dataclass(frozen=True)
class Spec:
    """A function, the range of its ordinary arguments, and arguments that are hard for it."""

    name: str
    exact: Function
    edge: Function
    low: float = -4.0
    high: float = 4.0
    hard: Sequence[float] = ()


def erfc_inv(q: Any) -> Any:
    if not 0 < q < 2:
        return mp.nan
    if q > 1e-3:
        return mp.erfinv(1 - q)
    return mp.findroot(lambda x: mp.log(mp.erfc(x) / q), mp.sqrt(-mp.log(q)))


def cbrt(x: Any) -> Any:
    return mp.sign(x) * mp.cbrt(abs(x))


def round_away(x: float) -> float:
    return math.copysign(np.floor(abs(x) + 0.5), x)


def whole(name: str, function: Function) -> Spec:
    """A function that is exact in floating point, and so its own reference."""
    hard = (0.5, -0.5, 1.5, 2.5, -2.5, 0.49999997, 8388607.5, -3e38)
    return Spec(name, lambda *_: mp.nan, function, hard=hard)


GROWTH = (20, -20, 88.7, 89, -87, -103, 709.75, 710.25, -708, -740, -746, 1e-10)
LOGS = (0.99999994, 1.0000001, 0.70710677, 1.4142135, 8, 1000, 1e-42, 3e38)
ANGLES = (1.5707964, 3.1415927, 4.712389, 252.89821, 52516.434, 999999, 1000001, 1e10, 3e38)
NEAR_ONE = (0.99999994, -0.99999994, 0.9999, 0.5, 0.50000006, 1e-10)
WIDE = (8, 27, 1e-42, 1e-20, 1e20, 3e38)
TAIL = (1e-3, 1e-10, 1e-25, 1e-38, 1e-45, 0.49999997, 0.5, 0.99999994)

# These take complex numbers too.
ANALYTIC = [
    Spec("Recip", lambda x: 1 / x, lambda x: 1 / x, hard=WIDE),
    Spec("Sqrt", mp.sqrt, np.sqrt, 0, 9, WIDE),
    Spec("InvSqrt", lambda x: 1 / mp.sqrt(x), lambda x: 1 / np.sqrt(x), 0, 9, WIDE),
    Spec("Exp", mp.exp, np.exp, hard=GROWTH),
    Spec("Exp2", lambda x: 2**x, np.exp2, hard=(10, 127.9, 128, -149, 1023.9, 1024, -1074)),
    Spec("Exp10", lambda x: 10**x, lambda x: 10.0**x, hard=(2, 38.5, -44, 308.2, 309, -320)),
    Spec("Expm1", mp.expm1, np.expm1, -1, 1, (*GROWTH, 0.3466, -0.3466)),
    Spec("Ln", mp.log, np.log, 0, 4, LOGS),
    Spec("Log2", lambda x: mp.log(x, 2), np.log2, 0, 4, LOGS),
    Spec("Log10", mp.log10, np.log10, 0, 4, LOGS),
    Spec("Ln1p", mp.log1p, np.log1p, -1, 2, (*NEAR_ONE, 6e-8, 1e-16, 3e38)),
    Spec("Sin", mp.sin, np.sin, -8, 8, ANGLES),
    Spec("Cos", mp.cos, np.cos, -8, 8, ANGLES),
    Spec("Tan", mp.tan, np.tan, -8, 8, ANGLES),
    Spec("Asin", mp.asin, np.arcsin, -1, 1, NEAR_ONE),
    Spec("Acos", mp.acos, np.arccos, -1, 1, NEAR_ONE),
    Spec("Atan", mp.atan, np.arctan, hard=WIDE),
    Spec("Sinh", mp.sinh, np.sinh, hard=GROWTH),
    Spec("Cosh", mp.cosh, np.cosh, hard=GROWTH),
    Spec("Tanh", mp.tanh, np.tanh, -2, 2, (9, 19, -20, 400, 3e38, 1e-10)),
    Spec("Asinh", mp.asinh, np.arcsinh, hard=WIDE),
    Spec("Acosh", mp.acosh, np.arccosh, 1, 5, (1.0000001, -3e38, -5000, *WIDE)),
    Spec("Atanh", mp.atanh, np.arctanh, -1, 1, NEAR_ONE),
    Spec("Sign", mp.sign, lambda x: x if x == 0 else np.sign(x)),
    Spec("Abs", abs, np.abs),
    Spec("Arg", mp.arg, np.angle),
]

REAL_ONLY = [
    Spec("Cbrt", cbrt, np.cbrt, hard=WIDE),
    Spec("InvCbrt", lambda x: 1 / cbrt(x), lambda x: 1 / np.cbrt(x), hard=WIDE),
    Spec("Pow2o3", lambda x: cbrt(x) ** 2, lambda x: np.cbrt(x) ** 2, hard=WIDE),
    Spec(
        "Pow3o2",
        lambda x: mp.sqrt(x) ** 3,
        lambda x: np.sqrt(abs(x) if x == 0 else x) ** 3,
        0,
        9,
        WIDE,
    ),
    Spec("Erf", mp.erf, special.erf, -3, 3, (1e-10, 5.9, -30)),
    Spec("Erfc", mp.erfc, special.erfc, -2, 6, (1e-10, 9, 10, 26, 27, 28, -6)),
    Spec("ErfInv", mp.erfinv, lambda y: np.copysign(special.erfinv(y), y), -1, 1, NEAR_ONE),
    Spec("ErfcInv", erfc_inv, lambda q: special.erfcinv(q) + 0.0, 0, 2, (*TAIL, 1.5, 1.9999999)),
    Spec("NormCdf", mp.ncdf, special.ndtr, -6, 4, (-10, -12.9, -14, -25.3, -37.4, -38.4, -39, 9)),
    Spec("NormCdfInv", lambda p: -mp.sqrt(2) * erfc_inv(2 * p), special.ndtri, 0, 1, TAIL),
    Spec(
        "Gamma",
        mp.gamma,
        lambda x: NAN if x < 0 else special.gamma(x),
        -5,
        9,
        (5, 0.5, 35, 171.5, 172, -30.5, -170.5),
    ),
    Spec(
        "LnGamma",
        lambda x: mp.loggamma(x).real,
        lambda x: special.gammaln(abs(x) if np.isinf(x) else x),
        0,
        9,
        (2, 1.0000001, -0.5, -7.5, 1e30),
    ),
    Spec("Sigmoid", lambda x: 1 / (1 + mp.exp(-x)), special.expit, -8, 8, GROWTH),
    whole("Floor", np.floor),
    whole("Ceil", np.ceil),
    whole("Trunc", np.trunc),
    whole("Round", round_away),
    whole("Fract", lambda x: np.modf(x)[0]),
]


def remainder(x: float, y: float) -> float:
    return NAN if math.isinf(x) or y == 0 else math.remainder(x, y)


BINARY = [
    Spec("Pow", mp.power, np.power),
    Spec("Atan2", mp.atan2, np.arctan2),
    Spec("Hypot", mp.hypot, np.hypot),
    whole("Rem", np.fmod),
    whole("Remainder", remainder),
]

# C99 defines the complex edge values of these; the others follow from them or are left open.
ANNEX_G = {"Sqrt", "Exp", "Ln", "Sin", "Cos", "Tan", "Asin", "Acos", "Atan", "Sinh", "Cosh", "Tanh"}
ANNEX_G |= {"Asinh", "Acosh", "Atanh", "Abs", "Arg"}
PERIODIC = {"Exp", "Exp2", "Exp10", "Expm1", "Sin", "Cos", "Tan", "Sinh", "Cosh", "Tanh"}
# The revisions of the C standard disagree on these.
DISPUTED = {
    ("Tanh", "0 inf"),
    ("Tanh", "0 nan"),
    ("Tan", "inf 0"),
    ("Tan", "nan 0"),
    ("Acosh", "0 nan"),
}


def single(x: float) -> float:
    return float(np.float32(x))


def rounded(x: Any) -> float:
    """The nearest f64. mpmath itself would round a subnormal number twice."""
    if abs(x) < mp.ldexp(1, -1022):
        return math.copysign(math.ldexp(int(mp.nint(mp.ldexp(x, 1074))), -1074), mp.sign(x))
    return float(x)


def real_value(spec: Spec, *args: float) -> float:
    if all(math.isfinite(x) and x != 0 for x in args):
        try:
            value = spec.exact(*map(mp.mpf, args))
            if isinstance(value, mp.mpf) and mp.isfinite(value):
                return rounded(value)
        except (ValueError, ZeroDivisionError):
            pass
    return float(spec.edge(*map(np.float64, args)))


def complex_value(spec: Spec, *args: complex) -> list[float]:
    # mpmath has no signed zero, so a number far below any f64 stands in for one.
    def part(x: float) -> Any:
        return mp.mpf(x) if x != 0 else mp.ldexp(math.copysign(1, x), -1300)

    with mp.workprec(3000):
        value = spec.exact(*(mp.mpc(part(z.real), part(z.imag)) for z in args))
        return (
            [rounded(value)]
            if isinstance(value, mp.mpf)
            else [rounded(value.real), rounded(value.imag)]
        )


def text(numbers: Sequence[float], kind: Function) -> str:
    return " ".join(str(kind(x)).removesuffix(".0").replace("e+", "e") for x in numbers)


def case(args: Sequence[float], value: Sequence[float]) -> str:
    return f"{text(args, np.float32)} = {text(value, float)}"


def draw(rng: random.Random, low: float, high: float) -> float:
    return single(round(rng.uniform(low, high), 4))


def real_cases(spec: Spec, rng: random.Random) -> Iterator[str]:
    ordinary = [draw(rng, spec.low, spec.high) for _ in range(20)]
    for x in map(single, [*ordinary, *spec.hard, 1e-40, 1, -1, 2, -2, 0.0, -0.0, INF, -INF, NAN]):
        yield case([x], [real_value(spec, x)])


def binary_cases(spec: Spec, rng: random.Random) -> Iterator[str]:
    ordinary = [(draw(rng, -2, 9), draw(rng, -5, 5)) for _ in range(20)]
    hard = [(-2, 3), (7.5, 3), (1.0000001, 5e8), (2e38, 1e38), (3e-42, 4e-42), (1e30, 7)]
    edges = itertools.product([0.0, -0.0, 1, -1, INF, -INF, NAN], repeat=2)
    for pair in [*ordinary, *hard, *edges]:
        x, y = map(single, pair)
        yield case([x, y], [real_value(spec, x, y)])


def complex_cases(spec: Spec, rng: random.Random) -> Iterator[str]:
    ordinary = [(draw(rng, -3, 3), draw(rng, -3, 3)) for _ in range(10)]
    cuts = [p for x in (2, -2, -0.5) for zero in (0.0, -0.0) for p in ((x, zero), (zero, x))]
    near = [(1e-10, -2e-10), (1e-40, 3e-40), (0.6, 0.8), (1, 1e-20), (-1, 1e-6), (1e-6, 1)]
    if spec.name in PERIODIC:
        far = [(89, 0.8), (0.8, -89), (710, 0.8), (0.8, 710), (-710, 2.4), (30, 100)]
    else:
        far = [(2e38, 2e38), (-3e38, 1), (1, -1e20), (1e8, 3e8), (-2e9, -1e9)]
    for pair in [*ordinary, *cuts, *near, *far]:
        x, y = map(single, pair)
        yield case([x, y], complex_value(spec, complex(x, y)))
    if spec.name in ANNEX_G:
        poles = [(0.0, 0.0), (-0.0, -0.0), (1, 0.0), (0.0, -1)]
        for x, y in [*poles, *itertools.product([0.0, -2, INF, -INF, NAN], [0.0, -2, INF, NAN])]:
            is_edge = (x, y) in poles or not math.isfinite(x + y)
            if is_edge and (spec.name, text([x, y], float)) not in DISPUTED:
                value = spec.edge(np.complex128(complex(x, y)))
                yield case([x, y], [value.real, value.imag] if np.iscomplexobj(value) else [value])


def complex_binary_cases(spec: Spec, rng: random.Random) -> Iterator[str]:
    ordinary = [[draw(rng, -2, 2) for _ in range(4)] for _ in range(16)]
    if spec.name == "Div":
        hard = [
            [3e38, 3e38, 3e38, 2e38],
            [1e-42, 2e-42, 3e-42, 1e-42],
            [1, 1, 1e-30, 1e30],
            [6, 3, 3, 0],
        ]
    else:
        hard = [
            [0, 1, 2, 0],
            [1, 1, -3, 0],
            [-4, 0, 0.5, 0],
            [-4, -0.0, 0.5, 0],
            [0, 1, 0, 1],
            [2, 3, 0, 0],
        ]
    for numbers in [*ordinary, *hard]:
        a, b, c, d = map(single, numbers)
        yield case([a, b, c, d], complex_value(spec, complex(a, b), complex(c, d)))


def main() -> None:
    mp.mp.prec = 250
    np.seterr(all="ignore")
    sections = [
        ("real", real_cases, ANALYTIC + REAL_ONLY),
        ("real", binary_cases, BINARY),
        ("complex", complex_cases, ANALYTIC),
        ("complex", complex_binary_cases, [Spec("Div", mp.fdiv, np.divide), BINARY[0]]),
    ]
    lines = [HEADER.rstrip()]
    for field, cases, specs in sections:
        for spec in specs:
            lines.append(f"@ {spec.name} {field}")
            lines.extend(dict.fromkeys(cases(spec, random.Random(spec.name))))
    path = Path(__file__).parent.parent / "tests" / "data" / "functions.txt"
    path.write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
