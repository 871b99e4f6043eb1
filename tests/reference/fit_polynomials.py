"""Prints the coefficients in simd/, with the relative error of each fit.

Each polynomial interpolates its function at Chebyshev nodes, which is within a small factor of
the minimax error. Needs mpmath.
"""

from collections.abc import Callable

import mpmath as mp

mp.mp.dps = 50


def show(name: str, function: Callable, low: float, high: float, terms: int) -> None:
    highest_first = mp.chebyfit(function, [low, high], terms)
    points = mp.linspace(low, high, 1000)
    error = max(abs(mp.polyval(highest_first, x) / function(x) - 1) for x in points)
    digits = 9 if "float" in name else 17
    print(f"{name}: error {mp.nstr(error, 2)}")
    print("  " + ", ".join(f"{float(c):.{digits}g}" for c in reversed(highest_first)))


def expm1_ratio(r):
    return mp.expm1(r) / r if r else mp.mpf(1)


def log1p_ratio(t):
    return mp.log1p(t) / t if t else mp.mpf(1)


def atanh_tail(w):
    """(2 atanh(s) - 2s) / s^3 as a function of w = s^2."""
    return 2 * (mp.atanh(mp.sqrt(w)) / mp.sqrt(w) - 1) / w if w else mp.mpf(2) / 3


def half_gamma_slope(x):
    """d/dx of lgamma(a) - lgamma(a + 1/2) + log(a)/2, where a = 1/x."""
    return (mp.digamma(1 / x + 0.5) - mp.digamma(1 / x) - x / 2) / x**2 if x else mp.mpf(1) / 8


if __name__ == "__main__":
    half_ln2 = mp.log(2) / 2
    widest_square = ((mp.sqrt(2) - 1) / (mp.sqrt(2) + 1)) ** 2
    for scalar, counts in (("float", (5, 8, 3, 6)), ("double", (11, 19, 8, 18))):
        show(f"expm1(r)/r, {scalar}", expm1_ratio, -half_ln2, half_ln2, counts[0])
        show(f"log1p(t)/t, {scalar}", log1p_ratio, 0, 1, counts[1])
        show(f"atanh tail, {scalar}", atanh_tail, 0, widest_square, counts[2])
        show(f"half gamma slope, {scalar}", half_gamma_slope, 0, 1, counts[3])
