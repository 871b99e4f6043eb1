"""The losses as their sources write them, in float64, with none of the library's rearranging."""

import math

import torch
import torch.nn.functional as F


def softplus(z):
    return torch.logaddexp(z, torch.zeros_like(z))


def divergence(logits, y, lambda_):
    """C(alpha) - C(y) - C(alpha - y) + lambda R, of docs/dappr.md."""

    def c(a):
        return a.sum(1) * a.sum(1).log() - torch.xlogy(a, a).sum(1)

    alpha = softplus(logits) + 1
    return c(alpha) - c(y) - c(alpha - y) + lambda_ * ((1 - y) * alpha).square().sum(1)


def reduce(losses, weights, reduction):
    weighted = losses * weights
    if reduction == "none":
        return weighted
    return weighted.sum() / (weights.sum() if reduction == "mean" else 1)


def dappr(
    logits,
    target,
    weight=None,
    ignore_index=-100,
    reduction="mean",
    label_smoothing=0.0,
    lambda_=2e-3,
    formula=divergence,
):
    classes = logits.shape[1]
    if target.is_floating_point():
        y, counted = target.double(), 1
    else:
        counted = target != ignore_index
        y = F.one_hot(target * counted, classes).movedim(-1, 1).double()
    weights = torch.ones_like(y[:, 0]) if weight is None else y.movedim(1, -1) @ weight.double()
    weights = weights * counted
    y = (1 - label_smoothing) * y + label_smoothing / classes
    return reduce(formula(logits, y, lambda_), weights, reduction)


def evidential(outputs, y, lambda_=0.01, floor=0.01):
    gamma, *raw = outputs.chunk(4, 1)
    nu, alpha, beta = (softplus(z) + least + floor for z, least in zip(raw, (0, 1, 0), strict=True))
    student = torch.distributions.StudentT(2 * alpha, gamma, (beta * (1 + nu) / nu / alpha).sqrt())
    return -student.log_prob(y) + lambda_ * (y - gamma).abs() * (2 * nu + alpha)


def possibilistic(outputs, y, lambda_=1e-3, floor=1e-6):
    """D(r / sqrt(t)) + (alpha + 1/2) log t at the best t, of docs/regression.md."""

    def a(shape, scale):
        return shape * (shape / scale).log() - shape

    gamma, *raw = outputs.chunk(4, 1)
    nu, alpha = softplus(raw[0]) + 1.001, softplus(raw[1]) + 1
    beta = alpha * (softplus(raw[2]) + floor)
    u = nu * (y - gamma).square() / (2 * beta * (nu - 1))
    t = (u * 2 * alpha / (alpha + 0.5)).clamp_min(1)
    misfit = a(alpha - 0.5, beta * (1 - u / t)) - a(alpha, beta) + math.log(2 * math.pi) / 2
    return misfit + (alpha + 0.5) * t.log() + lambda_ * (y - gamma).abs() * (2 * nu + alpha)


def gaussian(outputs, y, floor=1e-6):
    mean, raw = outputs.chunk(2, 1)
    return -torch.distributions.Normal(mean, (softplus(raw) + floor).sqrt()).log_prob(y)


def squared_error(outputs, y):
    return F.mse_loss(outputs, y, reduction="none")
