"""Writes edl.json: EDL, I-EDL and R-EDL as their papers state them, at 50 digits. Needs mpmath."""

import json
import pathlib
import random

import mpmath as mp

mp.mp.dps = 50


def dirichlet_kl(alpha, prior):
    total, count = mp.fsum(alpha), len(alpha)
    log_ratio = mp.loggamma(total) - mp.loggamma(count * prior) + count * mp.loggamma(prior)
    return log_ratio + mp.fsum(
        (a - prior) * (mp.digamma(a) - mp.digamma(total)) - mp.loggamma(a) for a in alpha
    )


def loss(variant, logits, kl_weight, fisher_weight=0.05):
    """The label is class 0."""
    prior = mp.mpf("0.1" if variant == "relaxed" else "1")
    alpha = [mp.log1p(mp.exp(z)) + prior for z in logits]
    total = mp.fsum(alpha)
    value = kl_weight * dirichlet_kl([prior, *alpha[1:]], prior)
    for k, a in enumerate(alpha):
        p = a / total
        term = ((k == 0) - p) ** 2 + (0 if variant == "relaxed" else p * (1 - p) / (total + 1))
        value += term * (mp.psi(1, a) if variant == "fisher" else 1)
    if variant == "fisher":
        information = [mp.psi(1, a) for a in alpha]
        spare = 1 - mp.psi(1, total) * mp.fsum(1 / t for t in information)
        value -= fisher_weight * (mp.fsum(map(mp.log, information)) + mp.log(spare))
    return value


def case(variant, logits, kl_weight):
    def moved(k, step):
        return loss(variant, [z + step * (i == k) for i, z in enumerate(logits)], kl_weight)

    step = mp.mpf(10) ** -15
    return {
        "variant": variant,
        "logits": logits,
        "kl_weight": kl_weight,
        "value": loss(variant, logits, kl_weight),
        "gradient": [(moved(k, step) - moved(k, -step)) / (2 * step) for k in range(len(logits))],
    }


if __name__ == "__main__":
    rng = random.Random(1)
    cases = [
        case(variant, [rng.randint(-64, 64) * spread / 64 for _ in range(classes)], kl_weight)
        for variant in ("original", "fisher", "relaxed")
        for classes in (2, 3, 10, 20)
        for spread, kl_weight in ((2, 0), (2, 1), (32, 0.5), (8192, 1))
    ]
    rows = ",\n".join(json.dumps(row, default=float, separators=(",", ":")) for row in cases)
    pathlib.Path(__file__).with_name("edl.json").write_text(f"[\n{rows}\n]\n")
