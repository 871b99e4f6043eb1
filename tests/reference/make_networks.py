"""Saves PyTorch's outputs and gradients, in double, for the tests to compare ours with.

With no argument it writes the small network's two files here. With a folder it writes the
ConvNet, VGG16 and ResNet-18 there; the tests read that folder from POSSIBILITY_PYTORCH_CASES.
"""

import pathlib
import sys

import torch
from safetensors.torch import save_file
from torch import nn

HERE = pathlib.Path(__file__).parent
sys.path.append(str(HERE / "../../bench/peers"))
from networks import NETWORKS, Residual  # noqa: E402


def small():
    return nn.Sequential(
        *(nn.Conv2d(2, 4, 3, padding=1), nn.BatchNorm2d(4), nn.ReLU(), nn.MaxPool2d(2)),
        Residual([nn.Conv2d(4, 5, 3, 2, 1, bias=False)], [nn.Conv2d(4, 5, 1, 2)]),
        *(nn.ReLU(), nn.AvgPool2d(2), nn.Flatten(), nn.Linear(10, 3)),
    )


def save(folder, name, model, shape):
    model = model.double()
    for module in model.modules():
        if isinstance(module, nn.Dropout):
            module.p = 0
    save_file(model.state_dict(), folder / f"{name}.safetensors")
    inputs = torch.randn(8, *shape).double()
    trained = model(inputs)
    probe = torch.randn(trained.shape).double()
    (trained * probe).sum().backward()
    case = {f"gradient.{key}": p.grad for key, p in model.named_parameters()}
    case["inputs"] = inputs.permute(0, 2, 3, 1).reshape(8, -1).contiguous()
    # The prediction comes after the training pass has moved batch norm's statistics.
    case |= {
        "probe": probe,
        "trained": trained.detach(),
        "predicted": model.eval()(inputs).detach(),
    }
    save_file(case, folder / f"{name}.case.safetensors")


if __name__ == "__main__":
    torch.manual_seed(0)
    if len(sys.argv) == 1:
        save(HERE, "small", small(), (2, 15, 8))
    for network in ("convnet", "vgg16", "resnet18") if len(sys.argv) > 1 else ():
        make, input_shape = NETWORKS[network]
        save(pathlib.Path(sys.argv[1]), network, make(), input_shape)
