"""Writes regression.json: the regression losses from their definitions, at 80 digits. Needs mpmath.

Inputs are exact in float. Gradients are central differences of the value. The possibilistic loss
is the divergence in its usual form, minimised over the outlier factor t by a numerical search. The
Student-t's CRPS is integrated numerically.
"""

import json
import pathlib
import random

import mpmath as mp
from make_dappr import as_float

mp.mp.dps = 80


def softplus(z):
    return mp.log1p(mp.exp(z))


def evidential(z, y, weight):
    floor = mp.mpf("0.01")
    nu, alpha, beta = softplus(z[1]) + floor, softplus(z[2]) + 1 + floor, softplus(z[3]) + floor
    r, omega = y - z[0], 2 * beta * (1 + nu)
    return (
        mp.log(mp.pi / nu) / 2
        - alpha * mp.log(omega)
        + (alpha + 0.5) * mp.log(nu * r * r + omega)
        + mp.loggamma(alpha)
        - mp.loggamma(alpha + 0.5)
        + weight * abs(r) * (2 * nu + alpha)
    )


def normaliser(alpha, beta):
    return alpha * mp.log(alpha / beta) - alpha


def least(function, low, high):
    """The minimum of a convex function, by ternary search."""
    for _ in range(200):
        a, b = (2 * low + high) / 3, (low + 2 * high) / 3
        low, high = (low, b) if function(a) < function(b) else (a, high)
    return min(function(low), function(high))


def possibilistic(z, y, weight):
    nu, alpha = softplus(z[1]) + mp.mpf("1.001"), softplus(z[2]) + 1
    beta, r = alpha * (softplus(z[3]) + mp.mpf("1e-6")), y - z[0]
    u = nu * r * r / (2 * beta * (nu - 1))

    def cost(log_t):
        rest = beta * (1 - u / mp.exp(log_t))
        return normaliser(alpha - 0.5, rest) + (alpha + 0.5) * log_t if rest > 0 else mp.inf

    first = mp.log(max(u, 1))
    divergence = least(cost, first, first + 2) - normaliser(alpha, beta) + mp.log(2 * mp.pi) / 2
    return divergence + weight * abs(r) * (2 * nu + alpha)


def gaussian(z, y, _weight):
    variance = softplus(z[1]) + mp.mpf("1e-6")
    return mp.log(2 * mp.pi * variance) / 2 + (y - z[0]) ** 2 / (2 * variance)


def case(loss, raw, y, weight):
    raw, y, step = [as_float(z) for z in raw], as_float(y), mp.mpf(10) ** -25

    def moved(i, h):
        return loss([mp.mpf(z) + (h if j == i else 0) for j, z in enumerate(raw)], y, weight)

    gradient = [(moved(i, step) - moved(i, -step)) / (2 * step) for i in range(len(raw))]
    return {"outputs": raw, "y": y, "lambda": weight, "value": moved(0, 0), "gradient": gradient}


def cases(loss, blocks):
    rng = random.Random(1)
    for edge in (-1e4, 1e6):
        for corner in range(2 ** (blocks - 1)):
            raw = [edge] + [1e6 if corner >> b & 1 else -1e4 for b in range(blocks - 1)]
            yield case(loss, raw, 1e6, 0.01 * (corner % 2))
    for i in range(20 * blocks):
        edges = [-1e4, -90, -20, -3, 0, 0.5, 12, 300, 1e4, 1e6]
        raw = [rng.choice(edges) if i % 2 else rng.uniform(-4, 6) for _ in range(blocks)]
        y = raw[0] + rng.choice([-1, 1]) * 10 ** rng.uniform(-2, 3 if i % 2 else 1)
        yield case(loss, raw, y, rng.choice([0, 0.01]))


def student(dof, t):
    with mp.workdps(30):
        dof = mp.mpf(dof)

        def density(x):
            return (1 + x * x / dof) ** (-(dof + 1) / 2) / mp.sqrt(dof) / mp.beta(dof / 2, 0.5)

        def below(x):
            if abs(x) > 12 and dof > 1e3:
                return mp.mpf(x > 0)
            half = mp.betainc(0.5, dof / 2, 0, x * x / (dof + x * x), regularized=True) / 2
            return 0.5 + mp.sign(x) * half

        def twice_pinball(x):
            """CRPS is the integral of this over the quantiles x."""
            return 2 * ((t < x) - below(x)) * (x - t) * density(x)

        crps = mp.quad(twice_pinball, [-mp.inf, *sorted({-8, 0, t, 8}), mp.inf])
        row = {"dof": dof, "t": t, "log_density": mp.log(density(t)), "cdf": below(t)}
        return {**row, "crps": crps}


if __name__ == "__main__":
    groups = {
        "evidential": cases(evidential, 4),
        "possibilistic": cases(possibilistic, 4),
        "gaussian": cases(gaussian, 2),
        "student": (student(dof, t) for dof in (4.5, 31, 2e6) for t in (-2.5, 0.25)),
    }
    text = ",\n".join(
        f'"{name}":[\n'
        + ",\n".join(
            json.dumps(row, default=lambda x: float(mp.chop(x, 1e-30)), separators=(",", ":"))
            for row in rows
        )
        + "\n]"
        for name, rows in groups.items()
    )
    pathlib.Path(__file__).with_name("regression.json").write_text(f"{{\n{text}\n}}\n")
