"""Saves PyTorch's outputs and gradients, in double, for the tests to compare ours with.

With no argument it writes two files here for each small network. With a folder it writes the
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


def smooth():
    spectral_norm = nn.utils.parametrizations.spectral_norm
    return nn.Sequential(
        *(nn.Conv2d(2, 19, 3), nn.GELU(), nn.MaxPool2d(3, 2, 1)),
        *(spectral_norm(nn.Conv2d(19, 3, 2)), nn.BatchNorm2d(3), nn.SiLU(), nn.AvgPool2d(3, 2, 1)),
        *(nn.Flatten(), spectral_norm(nn.Linear(9, 21)), nn.Tanh(), nn.LayerNorm(21)),
        *(nn.LeakyReLU(0.2), nn.Linear(21, 3)),
    )


def tokens():
    return nn.Sequential(nn.Embedding(7, 6), nn.LayerNorm(6), nn.Flatten(), nn.Linear(24, 3))


def as_rows(images):
    return images.movedim(1, -1).reshape(8, -1).detach().double().contiguous()


def input_gradient(outputs, inputs, probe):
    if not inputs.requires_grad:
        return torch.zeros(inputs.shape).double()
    return as_rows(torch.autograd.grad(outputs, inputs, probe, retain_graph=True)[0])


def save(folder, name, model, shape):
    """An input of one dimension holds tokens."""
    model = model.double()
    for module in model.modules():
        if isinstance(module, nn.Dropout):
            module.p = 0
    save_file(model.state_dict(), folder / f"{name}.safetensors")
    inputs = (
        torch.randn(8, *shape).double().requires_grad_()
        if shape[1:]
        else torch.randint(7, (8, *shape))
    )
    trained = model(inputs)
    probe = torch.randn(trained.shape).double()
    case = {"trained_input_gradient": input_gradient(trained, inputs, probe)}
    (trained * probe).sum().backward()
    case |= {f"gradient.{key}": p.grad for key, p in model.named_parameters()}
    # The prediction comes after the training pass has moved the statistics.
    predicted = model.eval()(inputs)
    case |= {
        "inputs": as_rows(inputs),
        "probe": probe,
        "trained": trained.detach(),
        "predicted": predicted.detach(),
        "predicted_input_gradient": input_gradient(predicted, inputs, probe),
    }
    save_file(case, folder / f"{name}.case.safetensors")


if __name__ == "__main__":
    torch.manual_seed(0)
    if len(sys.argv) == 1:
        save(HERE, "small", small(), (2, 15, 8))
        for make, input_shape in ((smooth, (2, 14, 8)), (tokens, (4,))):
            network = make()
            with torch.no_grad():  # Off the 0 and 1 that would hide a fault.
                for parameter in network.parameters():
                    parameter += 0.2 * torch.randn(parameter.shape)
            save(HERE, make.__name__, network, input_shape)
    for network in ("convnet", "vgg16", "resnet18") if len(sys.argv) > 1 else ():
        make, input_shape = NETWORKS[network]
        save(pathlib.Path(sys.argv[1]), network, make(), input_shape)
