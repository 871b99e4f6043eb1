"""Writes dappr.json: the DAPPr loss from its definition, at 120 digits. Needs mpmath.

A row is given as runs: `counts[i]` classes have logit `logits[i]` and target `targets[i]`. Inputs
are exact in float. Gradients are central differences of the value, and `terms` is the summed size
of the terms of each gradient entry.
"""

import json
import pathlib
import random
import struct

import mpmath as mp

mp.mp.dps = 120


def as_float(x):
    return struct.unpack("f", struct.pack("f", x))[0]


def xlogx(x):
    return x * mp.log(x) if x else mp.mpf(0)


def objective(runs, weight):
    """(value, surrogate) for runs of (count, logit, target)."""
    rows = [(n, mp.log1p(mp.exp(z)), mp.mpf(y)) for n, z, y in runs]

    def total(term):
        return mp.fsum(n * term(e, y) for n, e, y in rows)

    def normaliser(part):
        return xlogx(total(part)) - total(lambda e, y: xlogx(part(e, y)))

    def rest(e, y):
        return e + (1 - y)

    base = normaliser(lambda e, y: e + 1) + weight * total(lambda e, y: ((1 - y) * (e + 1)) ** 2)
    remainder = total(rest)
    return (
        base - normaliser(lambda e, y: y) - normaliser(rest),
        base + total(lambda e, y: (e + 1) * mp.log(rest(e, y) / remainder)),
    )


def case(counts, logits, targets, weight, smoothing=0.0):
    logits, targets = [as_float(z) for z in logits], [as_float(y) for y in targets]
    share = mp.mpf(smoothing)
    smoothed = [(1 - share) * y + share / sum(counts) for y in targets]
    runs = list(zip(counts, map(mp.mpf, logits), smoothed, strict=True))
    alpha = mp.fsum(n * (mp.log1p(mp.exp(z)) + 1) for n, z, _ in runs)
    mass = mp.fsum(n * y for n, _, y in runs)
    step, gradient, terms = mp.mpf(10) ** -30, [], []
    for i, (n, z, y) in enumerate(runs):
        others = [*runs[:i], (n - 1, z, y), *runs[i + 1 :]]
        up, down = (objective([*others, (1, z + h, y)], weight)[0] for h in (step, -step))
        gradient.append((up - down) / (2 * step))
        e = mp.log1p(mp.exp(z))
        size = mp.log(alpha / (alpha - mass)) - mp.log((e + (1 - y)) / (e + 1))
        terms.append((size + 2 * weight * (1 - y) ** 2 * (e + 1)) / (1 + mp.exp(-z)))
    value, surrogate = objective(runs, weight)
    return {
        "counts": counts,
        "logits": logits,
        "targets": targets,
        "lambda": weight,
        "smoothing": smoothing,
        "value": value,
        "surrogate": surrogate,
        "gradient": gradient,
        "terms": terms,
    }


def cases():
    rng = random.Random(1)
    edges = [-1e4, -700, -90, -60, -20, -3, 0, 0.5, 12, 1e4]
    for own in edges:
        for other in (-1e4, -45, 0, 1e4):
            yield case([1, 1], [own, other], [1, 0], 0)
    for classes in (3, 5, 10, 17, 33, 100, 1000, 32000, 100000):
        for spread in (1, 10, 100, 1e4):
            cuts = sorted(rng.sample(range(2, classes), min(3, classes - 2)))
            counts = [b - a for a, b in zip([0, 1, *cuts], [1, *cuts, classes], strict=True)]
            logits = [rng.uniform(-spread, spread) for _ in counts]
            hard = [1] + [0] * (len(counts) - 1)
            masses = [rng.random() ** 4 for _ in counts]
            soft = [m / sum(masses) / n for m, n in zip(masses, counts, strict=True)]
            weight = rng.choice([0, 1e-5, 2e-3])
            yield case(counts, logits, hard, weight)
            yield case(counts, logits, soft, weight)
            yield case(counts, logits, hard, weight, rng.choice([2**-10, 0.125]))


def plain(x):
    return float(mp.chop(x, 1e-70))


if __name__ == "__main__":
    rows = ",\n".join(json.dumps(row, default=plain, separators=(",", ":")) for row in cases())
    pathlib.Path(__file__).with_name("dappr.json").write_text(f"[\n{rows}\n]\n")
