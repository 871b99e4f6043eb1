"""Trains a classifier with DAPPr, in one process or under torchrun in several."""

import argparse
import os

import possibility_torch
import torch
import torch.distributed as dist

FEATURES, CLASSES, BATCH, STEPS = 8, 5, 120, 200


def draw(centres: torch.Tensor, count: int) -> tuple[torch.Tensor, torch.Tensor]:
    """Points scattered about the centres of their classes."""
    labels = torch.randint(CLASSES, (count,))
    return centres[labels] + torch.randn(count, FEATURES), labels


def train(model: torch.nn.Module, centres: torch.Tensor, rank: int, processes: int) -> None:
    if processes > 1:
        model = torch.nn.parallel.DistributedDataParallel(model)
    optimiser = torch.optim.SGD(model.parameters(), lr=0.1, momentum=0.9)
    for _ in range(STEPS):
        # Every process draws the same batch, and keeps its own share.
        inputs, labels = (part[rank::processes] for part in draw(centres, BATCH))
        loss = possibility_torch.dappr_loss(model(inputs), labels)  # was F.cross_entropy
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()


@torch.inference_mode()
def report(model: torch.nn.Module, centres: torch.Tensor) -> None:
    inputs, labels = draw(centres, 2000)
    alpha = torch.nn.functional.softplus(model(inputs)) + 1
    right, epistemic = alpha.argmax(1) == labels, CLASSES / alpha.sum(1)
    print(f"accuracy {right.float().mean():.3f}")
    print(
        f"epistemic {epistemic[right].mean():.3f} if right, {epistemic[~right].mean():.3f} if not"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--save", help="a file for the trained weights")
    parser.add_argument("--init-method", default="env://", help="where the processes meet")
    arguments = parser.parse_args()
    rank, processes = int(os.environ.get("RANK", 0)), int(os.environ.get("WORLD_SIZE", 1))
    if processes > 1:
        dist.init_process_group("gloo", arguments.init_method, rank=rank, world_size=processes)

    torch.manual_seed(0)
    centres = 1.5 * torch.randn(CLASSES, FEATURES)
    model = torch.nn.Sequential(
        torch.nn.Linear(FEATURES, 32), torch.nn.SiLU(), torch.nn.Linear(32, CLASSES)
    )
    train(model, centres, rank, processes)
    if rank == 0:
        report(model, centres)
        if arguments.save:
            torch.save(model.state_dict(), arguments.save)
    if processes > 1:
        dist.barrier()  # A process that ends while another still sends to it may abort.
        dist.destroy_process_group()


if __name__ == "__main__":
    main()
