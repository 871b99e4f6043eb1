"""Importing this loads the losses as torch.ops.possibility.*; see docs/pytorch.md."""

import pathlib

import torch


def _library() -> pathlib.Path:
    """Beside this file, or where `./run torch` builds it."""
    here = pathlib.Path(__file__).resolve().parent
    folders = [here, here.parent.parent / "build" / "torch"]
    for folder in folders:
        if (path := folder / "libpossibility_torch.so").exists():
            return path
    raise ImportError(
        f"libpossibility_torch.so is in neither {folders[0]} nor {folders[1]}; "
        "build it with ./run torch"
    )


torch.ops.load_library(str(_library()))

dappr_loss = torch.ops.possibility.dappr_loss
possibilistic_loss = torch.ops.possibility.possibilistic_loss
evidential_loss = torch.ops.possibility.evidential_loss
gaussian_loss = torch.ops.possibility.gaussian_loss
squared_error_loss = torch.ops.possibility.squared_error_loss
