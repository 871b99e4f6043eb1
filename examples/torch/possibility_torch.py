"""Importing this loads the losses as torch.ops.possibility.*; see docs/pytorch.md."""

import pathlib
from typing import Any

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


def _operator(name: str) -> Any:
    """PyTorch cannot pickle an operator, so each is told to be stored as a call of this."""
    operator = getattr(torch.ops.possibility, name)
    operator.__reduce_ex__ = lambda _protocol: (_operator, (name,))
    return operator


torch.ops.load_library(str(_library()))

dappr_loss = _operator("dappr_loss")
possibilistic_loss = _operator("possibilistic_loss")
evidential_loss = _operator("evidential_loss")
gaussian_loss = _operator("gaussian_loss")
squared_error_loss = _operator("squared_error_loss")
