"""The losses and scores as array code, written once for PyTorch and JAX."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
import torch

Array = Any
LAMBDA = 2e-3


@dataclass(frozen=True)
class Backend:
    """The array module, and the functions that the two spell differently."""

    xp: Any
    softplus: Callable[[Array], Array]
    detach: Callable[[Array], Array]
    one_hot: Callable[[Array, Array], Array]
    pick: Callable[[Array, Array], Array]
    cross_entropy: Callable[[Array, Array], Array]
    lgamma: Callable[[Array], Array]


def _jax_pick(values: Array, labels: Array) -> Array:
    return jnp.take_along_axis(values, labels[:, None], 1)[:, 0]


TORCH = Backend(
    torch,
    torch.nn.functional.softplus,
    torch.Tensor.detach,
    lambda labels, like: (labels[:, None] == torch.arange(like.shape[1])).to(like.dtype),
    lambda values, labels: values.gather(1, labels[:, None])[:, 0],
    torch.nn.functional.cross_entropy,
    torch.lgamma,
)
JAX = Backend(
    jnp,
    jax.nn.softplus,
    jax.lax.stop_gradient,
    lambda labels, like: jax.nn.one_hot(labels, like.shape[1]),
    _jax_pick,
    lambda logits, labels: -_jax_pick(jax.nn.log_softmax(logits), labels).mean(),
    jax.scipy.special.gammaln,
)


def dappr_soft(b: Backend, logits: Array, y: Array) -> Array:
    """The paper's Eqs. 14 to 17."""
    alpha = b.softplus(logits) + 1
    total = alpha.sum(1)[:, None]
    peak = b.detach((alpha - y) / (total - 1))
    surrogate = (alpha * b.xp.log(total * peak / alpha)).sum(1)
    return (surrogate + LAMBDA * (((1 - y) * alpha) ** 2).sum(1)).mean()


def dappr(b: Backend, logits: Array, labels: Array) -> Array:
    return dappr_soft(b, logits, b.one_hot(labels, logits))


def dappr_reduced(b: Backend, logits: Array, labels: Array) -> Array:
    """Our form for an integer label, which has no logarithm for each class."""

    def phi(a: Array) -> Array:
        return b.xp.log(a) + (a - 1) * b.xp.log1p(1 / (a - 1))

    alpha = b.softplus(logits) + 1
    own = b.softplus(b.pick(logits, labels)) + 1
    return (phi(alpha.sum(1)) - phi(own) + LAMBDA * ((alpha * alpha).sum(1) - own * own)).mean()


def cross_entropy(b: Backend, logits: Array, labels: Array) -> Array:
    return b.cross_entropy(logits, labels)


def scores(b: Backend, logits: Array, _labels: Array) -> Array:
    alpha = b.softplus(logits) + 1
    total = alpha.sum(1)
    p = alpha / total[:, None]
    entropy = -(p * b.xp.log(p)).sum(1)
    return p, logits.argmax(1), 1 - b.xp.amax(p, 1), logits.shape[1] / total, entropy


def _residual_and_heads(b: Backend, outputs: Array, y: Array) -> list[Array]:
    width = y.shape[1]
    blocks = [outputs[:, i : i + width] for i in range(0, outputs.shape[1], width)]
    return [y - blocks[0], *map(b.softplus, blocks[1:])]


def evidential(b: Backend, outputs: Array, y: Array) -> Array:
    r, nu, alpha, beta = _residual_and_heads(b, outputs, y)
    nu, alpha, beta = nu + 0.01, alpha + 1.01, beta + 0.01
    omega, log = 2 * beta * (1 + nu), b.xp.log
    fit = 0.5 * log(math.pi / nu) - alpha * log(omega) + (alpha + 0.5) * log(nu * r * r + omega)
    return (fit + b.lgamma(alpha) - b.lgamma(alpha + 0.5) + 0.01 * abs(r) * (2 * nu + alpha)).mean()


def possibilistic(b: Backend, outputs: Array, y: Array) -> Array:
    r, nu, alpha, v = _residual_and_heads(b, outputs, y)
    nu, alpha, v = nu + 1.001, alpha + 1, v + 1e-6
    m, above, log = nu * r * r / ((nu - 1) * v), alpha + 0.5, b.xp.log
    inlier = (alpha - 0.5) * log((2 * alpha - 1) / (2 * alpha - b.xp.minimum(m, above)))
    misfit = inlier + above * log(b.xp.maximum(m, above) / above)
    penalty = 1e-3 * abs(r) * (2 * nu + alpha)
    return (0.5 * log(2 * math.pi * math.e * v) + misfit + penalty).mean()


def gaussian(b: Backend, outputs: Array, y: Array) -> Array:
    r, v = _residual_and_heads(b, outputs, y)
    return 0.5 * (b.xp.log(2 * math.pi * (v + 1e-6)) + r * r / (v + 1e-6)).mean()


def squared_error(_b: Backend, outputs: Array, y: Array) -> Array:
    return ((y - outputs) ** 2).mean()
