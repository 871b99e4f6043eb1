"""Our networks in PyTorch, with the same tensor names, and the same modules run by JAX."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import torch
from torch import nn

Array = Any


class Residual(nn.Module):
    def __init__(self, body: list[nn.Module], shortcut: list[nn.Module]) -> None:
        super().__init__()
        self.body, self.shortcut = nn.Sequential(*body), nn.Sequential(*shortcut)

    def forward(self, x: Array) -> Array:
        return self.body(x) + self.shortcut(x)


def _dense_stack(widths: list[int]) -> list[nn.Module]:
    layers: list[nn.Module] = []
    for inputs, outputs in zip(widths, widths[1:], strict=False):
        layers += [nn.Linear(inputs, outputs), nn.ReLU(inplace=True)]
    return layers[:-1]


def convnet() -> nn.Sequential:
    layers: list[nn.Module] = []
    for inputs in (1, 64, 64):
        layers += [nn.Conv2d(inputs, 64, 5, padding=2), nn.ReLU(inplace=True), nn.MaxPool2d(2)]
    return nn.Sequential(*layers, nn.Flatten(), *_dense_stack([576, 64, 64, 64, 10]))


def vgg16() -> nn.Sequential:
    layers: list[nn.Module] = []
    inputs = 3
    for width, count in ((64, 2), (128, 2), (256, 3), (512, 3), (512, 3)):
        for _ in range(count):
            layers += [nn.Conv2d(inputs, width, 3, padding=1), nn.BatchNorm2d(width)]
            layers += [nn.ReLU(inplace=True)]
            inputs = width
        layers += [nn.MaxPool2d(2)]
    layers += [nn.Flatten()]
    for _ in range(2):
        layers += [nn.Dropout(0.5), nn.Linear(512, 512), nn.ReLU(inplace=True)]
    return nn.Sequential(*layers, nn.Linear(512, 10))


def resnet18() -> nn.Sequential:
    def normed(inputs: int, width: int, kernel: int, stride: int) -> list[nn.Module]:
        conv = nn.Conv2d(inputs, width, kernel, stride, kernel // 2, bias=False)
        return [conv, nn.BatchNorm2d(width)]

    layers = [*normed(3, 64, 3, 1), nn.ReLU(inplace=True)]
    inputs = 64
    for width in (64, 64, 128, 128, 256, 256, 512, 512):
        stride = width // inputs
        body = [*normed(inputs, width, 3, stride), nn.ReLU(inplace=True)]
        body += normed(width, width, 3, 1)
        shortcut = normed(inputs, width, 1, 2) if stride == 2 else []
        layers += [Residual(body, shortcut), nn.ReLU(inplace=True)]
        inputs = width
    return nn.Sequential(*layers, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(512, 10))


# name: (the network, the shape of one input)
NETWORKS: dict[str, tuple[Callable[[], nn.Sequential], tuple[int, ...]]] = {
    "convnet": (convnet, (1, 28, 28)),
    "mlp": (lambda: nn.Sequential(*_dense_stack([784, 256, 256, 10])), (784,)),
    "small_mlp": (lambda: nn.Sequential(*_dense_stack([1, 64, 64, 64, 4])), (1,)),
    "vgg16": (vgg16, (3, 32, 32)),
    "resnet18": (resnet18, (3, 32, 32)),
}


def jax_parameters(model: nn.Module) -> dict[str, Array]:
    """With the outputs last, as JAX prefers."""
    axes = {1: (0,), 2: (1, 0), 4: (2, 3, 1, 0)}
    return {
        name: jnp.array(p.detach().permute(axes[p.dim()]).numpy())
        for name, p in model.named_parameters()
    }


def jax_forward(m: Any, parameters: dict[str, Array], x: Array, prefix: str = "") -> Array:
    """Channels last. Batch norm is in training mode; dropout and its statistics are left out."""
    weight, bias = (parameters.get(prefix + part, 0) for part in ("weight", "bias"))
    if isinstance(m, nn.Sequential):
        for name, child in m.named_children():
            x = jax_forward(child, parameters, x, f"{prefix}{name}.")
    elif isinstance(m, Residual):
        parts = [jax_forward(c, parameters, x, f"{prefix}{n}.") for n, c in m.named_children()]
        x = parts[0] + parts[1]
    elif isinstance(m, nn.Linear):
        x = x @ weight + bias
    elif isinstance(m, nn.Conv2d):
        padding = [(int(p), int(p)) for p in m.padding]
        layout = ("NHWC", "HWIO", "NHWC")
        x = jax.lax.conv_general_dilated(x, weight, m.stride, padding, None, None, layout) + bias
    elif isinstance(m, nn.BatchNorm2d):
        x = (x - x.mean((0, 1, 2))) * jax.lax.rsqrt(x.var((0, 1, 2)) + 1e-5) * weight + bias
    elif isinstance(m, nn.MaxPool2d):
        x = jax.lax.reduce_window(x, -jnp.inf, jax.lax.max, (1, 2, 2, 1), (1, 2, 2, 1), "VALID")
    elif isinstance(m, nn.AdaptiveAvgPool2d):
        x = x.mean((1, 2))
    elif isinstance(m, nn.ReLU):
        x = jax.nn.relu(x)
    elif isinstance(m, nn.Flatten):
        x = x.reshape(x.shape[0], -1)
    return x


def channels_last(x: torch.Tensor) -> torch.Tensor:
    return x.contiguous(memory_format=torch.channels_last) if x.dim() == 4 else x
