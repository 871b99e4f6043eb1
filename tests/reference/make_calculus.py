"""Writes calculus.json: log f, Dmax and cuts from their textbook formulas at 120 digits.

Needs mpmath. A row has parameters f and g of a family, and a point x. They are exact
in the row's precision. `cut` is the upper end of the cut at 1/8.
Weights run from 1e-12 to 1e12 (double) or 1e-6 to 1e6 (float), means
reach 1e9 or 1e4 spreads, and points lie from a tenth of a spread to ten spreads from the mode.
"""

import json
import pathlib
import random

import mpmath as mp
from make_dappr import as_float, xlogx

mp.mp.dps = 120


def peak(shape, rate):
    """log sup x^shape exp(-rate x)."""
    if shape < 0 or rate <= 0:
        return mp.inf
    return xlogx(shape) - shape * mp.log(rate) - shape


def dirichlet_peak(alpha):
    return mp.inf if min(alpha) < 0 else mp.fsum(map(xlogx, alpha)) - xlogx(mp.fsum(alpha))


def minus(f, g):
    return [a - b for a, b in zip(f, g, strict=True)]


def dirichlet_log(f, p):
    return mp.fsum(a * mp.log(q) for a, q in zip(f, p, strict=True)) - dirichlet_peak(f)


def normal_divergence(f, g):
    return f[1] * g[1] * (f[0] - g[0]) ** 2 / (2 * (f[1] - g[1]))


def student_divergence(f, g):
    """The best of the real roots of the derivative's numerator, a cubic in x - location."""
    (m, c, a), (n, d, b) = f, g
    e = m - n
    cubic = [c * d * (b - a), c * d * e * (b - 2 * a), b * d - a * c - a * c * d * e * e, b * d * e]
    roots = [m + mp.re(u) for u in mp.polyroots(cubic, maxsteps=2000, extraprec=600)]
    return max(LOG["student"](f, [x]) - LOG["student"](g, [x]) for x in roots)


def gamma_divergence(f, g):
    return peak(*minus(f, g)) - peak(*f) + peak(*g)


def dirichlet_divergence(f, g):
    return dirichlet_peak(minus(f, g)) - dirichlet_peak(f) + dirichlet_peak(g)


def nig_divergence(f, g):
    rest = peak(f[2] - g[2], f[3] - g[3] - normal_divergence(f, g))
    return rest - peak(*f[2:]) + peak(*g[2:])


LOG = {
    "normal": lambda f, x: -f[1] * (x[0] - f[0]) ** 2 / 2,
    "student": lambda f, x: -f[2] * mp.log1p(f[1] * (x[0] - f[0]) ** 2),
    "gamma": lambda f, x: f[0] * mp.log(x[0]) - f[1] * x[0] - peak(*f),
    "inverse_gamma": lambda f, x: LOG["gamma"](f, [1 / x[0]]),
    "beta": lambda f, x: dirichlet_log(f, [x[0], 1 - x[0]]),
    "dirichlet": dirichlet_log,
    "nig": lambda f, x: LOG["inverse_gamma"](f[2:], x[1:]) + LOG["normal"](f, x) / x[1],
}
DIVERGENCE = {
    "normal": normal_divergence,
    "student": student_divergence,
    "gamma": gamma_divergence,
    "inverse_gamma": gamma_divergence,
    "beta": dirichlet_divergence,
    "dirichlet": dirichlet_divergence,
    "nig": nig_divergence,
}


def upper_cut(family, f, mode, level):
    """By bisection in the log of the distance from the mode."""
    low, high = mp.mpf(-100), mp.log(1 - mode) if family == "beta" else mp.mpf(100)
    for _ in range(120):
        middle = (low + high) / 2
        inside = LOG[family](f, [mode + mp.exp(middle)]) >= mp.log(level)
        low, high = (middle, high) if inside else (low, middle)
    return mode + mp.exp(low)


def draw(family, weight, far, bits, rng):
    """Parameters f, a weaker g that bounds them, the mode of f, and a point."""
    spread = min(weight**-0.5, 1)

    def jitter():
        return mp.exp(spread * rng.choice([-1, 1]) * 10 ** rng.uniform(-1, 1) / 4)

    def weights(count):
        f = [weight * rng.uniform(1, 3) for _ in range(count)]
        return f, [min(a * 0.3 * jitter(), 0.9 * a) for a in f]

    f, g = weights({"dirichlet": 5}.get(family, 2))
    offset = 4 * mp.log(jitter()) / spread
    if family in ("gamma", "inverse_gamma"):
        mode = f[0] / f[1] if family == "gamma" else f[1] / f[0]
        return f, g, mode, [mode * jitter()]
    if family in ("beta", "dirichlet"):
        p = [a * jitter() for a in f]
        p = [mp.nint(a / sum(p) * 2**bits) / 2**bits for a in p[:-1]]
        return f, g, f[0] / sum(f), p if family == "beta" else [*p, 1 - sum(p)]
    if family == "normal":
        return [far, 1.5], [far + offset, 0.4], far, [far + offset]
    if family == "student":
        return [far, 1 / f[0], f[1]], [far + offset, 0.3 / g[0], g[1]], far, [far + offset]
    point = [far + offset, f[1] / f[0] * jitter()]
    return [far, 1.5, *f], [far + spread * min(weight, 1) ** 0.5 / 4, 0.1, *g], far, point


def rows():
    rng = random.Random(1)
    precisions = (("float", as_float, 24, 1e4, 6), ("double", float, 53, 1e9, 12))
    for precision, rounded, bits, far, decades in precisions:
        for family, log in LOG.items():
            for step in range(-6, 7):
                weight = 10 ** (decades * step / 6)
                f, g, mode, x = draw(family, weight, far * (step % 2 == 0), bits, rng)
                f, g, x = ([mp.mpf(rounded(float(v))) for v in values] for values in (f, g, x))
                results = {"log": log(f, x), "divergence": DIVERGENCE[family](f, g)}
                if family not in ("dirichlet", "nig") and weight >= 1:
                    results["cut"] = upper_cut(family, f, mp.mpf(mode), 0.125)
                row = {"precision": precision, "family": family, "f": f, "g": g, "x": x}
                yield row | {name: mp.nstr(value, 40) for name, value in results.items()}


if __name__ == "__main__":
    lines = ",\n".join(json.dumps(row, default=float, separators=(",", ":")) for row in rows())
    pathlib.Path(__file__).with_name("calculus.json").write_text(f"[\n{lines}\n]\n")
