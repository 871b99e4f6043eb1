"""Writes contours.json: valid contours by SciPy's tests, statsmodels and direct sums."""

import json
import pathlib

import numpy as np
import statsmodels.api as sm
from scipy import integrate, optimize, special, stats


def count_case(count, size, x, depth, pmf, counts):
    """The envelope: the most that the p-value reaches at x, or at any tie further out."""

    def p_value(at):
        return pmf(counts, at)[depth(counts, at) >= depth(count, at) * (1 - 1e-10)].sum()

    side = np.sign(x - count / size)
    rivals = counts[(side * (counts - count) > 0) & (depth(counts, x) >= depth(count, x))]
    rivals = rivals[:: int(side)][:20]
    ties = [
        optimize.brentq(
            lambda at, k=k: depth(k, at) - depth(count, at),
            x,
            max(k / size * (1 - 1e-15), 1e-300),
            xtol=1e-300,
        )
        for k in rivals
    ]
    return {"count": count, "size": size, "x": x, "value": max(map(p_value, [x, *ties]))}


def binomial(count, n, x):
    def depth(k, p):
        return special.rel_entr(k, n * p) + special.rel_entr(n - k, n * (1 - p))

    counts = np.arange(min(n, 2_000_000) + 1)
    return count_case(count, n, x, depth, lambda k, p: stats.binom.pmf(k, n, p), counts)


def poisson(count, exposure, x):
    return count_case(
        count,
        exposure,
        x,
        lambda k, rate: special.kl_div(k, rate * exposure),
        lambda k, rate: stats.poisson.pmf(k, rate * exposure),
        np.arange(2 * count + 300),
    )


def gamma_pivot(shape, u):
    """P{U^shape exp(-U) <= its value at u}, by Lambert's function."""
    z = -u / shape * np.exp(-u / shape)
    lower, upper = (-shape * special.lambertw(z, branch).real for branch in (0, -1))
    return stats.gamma.cdf(lower, shape) + stats.gamma.sf(upper, shape)


def mean_and_variance(y, mean, variance):
    """Integrates over the mean's part, where the library integrates over the scatter's."""
    half = len(y) / 2
    u = y.var() * half / variance
    depth = half * (y.mean() - mean) ** 2 / variance + u - half - half * np.log(u / half)

    def scatter_tail(z):
        w = -np.exp(-1 - (depth - z * z / 2) / half)
        lower, upper = (-half * special.lambertw(w, branch).real for branch in (0, -1))
        return stats.gamma.cdf(lower, half - 0.5) + stats.gamma.sf(upper, half - 0.5)

    reach = np.sqrt(2 * depth)
    inner = integrate.quad(lambda z: stats.norm.pdf(z) * scatter_tail(z), 0, reach, epsabs=0)[0]
    return 2 * (inner + stats.norm.sf(reach))


def sample_case(y, mean, variance, rate):
    y = np.array(y)
    return {
        "y": y.tolist(),
        "at": [mean, variance, rate],
        "z": 2 * stats.norm.sf(abs(y.mean() - mean) / np.sqrt(variance / len(y))),
        "t": stats.ttest_1samp(y, mean).pvalue,
        "variance": gamma_pivot((len(y) - 1) / 2, y.var() * len(y) / 2 / variance),
        "joint": mean_and_variance(y, mean, variance),
        "rate": gamma_pivot(len(y), rate * y.sum()),
    }


def regression(rng, rows):
    t = np.linspace(1990, 2020, rows)
    design = np.column_stack([np.ones(rows), t, rng.normal(size=rows) * 1e-3])
    x = np.array([-40, 0.02, 900])
    y = design @ x + rng.normal(size=rows) * 0.3
    contrast = np.array([1, 2025, 0.0])
    fit = sm.OLS(y, design).fit(method="qr")
    return {
        "design": design.tolist(),
        "y": y.tolist(),
        "x": x.tolist(),
        "intervals": fit.conf_int(0.05).tolist(),
        "contrast": contrast.tolist(),
        "contrast_interval": fit.t_test(contrast).conf_int(0.05)[0].tolist(),
        "f": float(fit.f_test((np.eye(3), x)).pvalue),
        "chi_squared": stats.chi2.sf(np.sum((design @ (fit.params - x)) ** 2) / 0.09, 3),
        "variance": gamma_pivot(fit.df_resid / 2, fit.ssr / 2 / 0.09),
    }


def main():
    rng = np.random.default_rng(0)
    cases = {
        "binomial": [
            binomial(*case)
            for case in [
                (8, 10, 0.47),
                (0, 1, 0.9),
                (0, 50, 0.06),
                (3, 100, 0.001),
                (70, 100, 0.2),
                (300_000, 1_000_000, 0.301),
                (300_000, 1_000_000, 0.297),
                (2, 10**12, 7e-12),
            ]
        ],
        "poisson": [
            poisson(*case)
            for case in [(0, 1, 3.0), (1, 2.5, 0.01), (7, 1e-6, 1.6e7), (1_000_000, 10, 99_800.0)]
        ],
        "samples": [
            sample_case([1.0, 3.5], 9.0, 0.4, 0.02),
            sample_case([9.8, 10.3, 9.9], 10.9, 2.0, 0.4),
            sample_case(rng.gamma(9, 1e-7, 40).tolist(), 7e-7, 2e-13, 2e6),
        ],
        "regressions": [regression(rng, rows) for rows in (4, 12)],
    }
    lines = json.dumps(cases).replace("}, ", "},\n")
    pathlib.Path(__file__).with_name("contours.json").write_text(lines + "\n")


if __name__ == "__main__":
    main()
