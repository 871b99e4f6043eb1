"""Writes resnets.json: the names and shapes in torchvision's ResNets, and their outputs.

The weights would take 150 MB, so they are a formula, which tests/nn/resnets.cpp repeats.
"""

import json
import math
import pathlib

import numpy as np
import torch
import torchvision


def uniform(seed, count):
    """From -1 to 1, by SplitMix64."""
    z = np.uint64(seed) + np.arange(1, count + 1, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return torch.from_numpy(((z ^ (z >> np.uint64(31))) >> np.uint64(40)) / 2.0**23 - 1)


def describe(model):
    """Each tensor is its centre plus its spread times uniform numbers, seeded by its place."""
    tensors = []
    for name, tensor in model.double().eval().state_dict().items():
        if name.endswith("num_batches_tracked"):
            continue
        centre = int(tensor.dim() == 1 and name.endswith(("weight", "var")))
        spread = 0.25 if tensor.dim() == 1 else 2.0 ** round(-math.log2(tensor[0].numel() / 3) / 2)
        tensors.append([name, list(tensor.shape), centre, spread])
        tensor.copy_(centre + spread * uniform(len(tensors), tensor.numel()).view(tensor.shape))
    images = uniform(0, 2 * 70 * 61 * 3).view(2, 70, 61, 3).movedim(-1, 1)
    return {"tensors": tensors, "outputs": model(images).tolist()}


models = {
    depth: getattr(torchvision.models, f"resnet{depth}")(num_classes=10) for depth in (18, 50)
}
text = json.dumps(
    {depth: describe(model) for depth, model in models.items()}, separators=(",", ":")
)
pathlib.Path(__file__).with_name("resnets.json").write_text(text + "\n")
