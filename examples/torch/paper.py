"""DAPPr as the paper writes it, in eager PyTorch: what the operator is timed and tested against."""

import torch
import torch.nn.functional as F


def surrogate(logits: torch.Tensor, y: torch.Tensor, lambda_: float) -> torch.Tensor:
    """Eqs. 14 to 17 for each sample, with the classes and their probabilities y in dimension 1."""
    alpha = F.softplus(logits) + 1
    total = alpha.sum(1, keepdim=True)
    peak = ((alpha - y) / (total - 1)).detach()
    penalty = ((1 - y) * alpha).square().sum(1)
    return (alpha * (total * peak / alpha).log()).sum(1) + lambda_ * penalty
