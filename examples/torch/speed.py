"""Times the loss and its backward pass through Python, beside eager PyTorch, on one thread."""

import time
from collections.abc import Callable

import paper
import possibility_torch
import torch
import torch.nn.functional as F

Loss = Callable[[torch.Tensor, torch.Tensor], torch.Tensor]
SHAPES = [(64, 10), (4096, 100), (256, 1000), (8, 21, 64, 64)]
ROUNDS = 7
ROUND_SECONDS = 0.04


def eager(logits: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
    one_hot = torch.zeros_like(logits).scatter_(1, labels.unsqueeze(1), 1)
    return paper.surrogate(logits, one_hot, 2e-3).mean()


def unfused(logits: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
    return possibility_torch.dappr_loss(logits, labels, fused=False)


LOSSES: dict[str, Loss] = {
    "dappr_loss": possibility_torch.dappr_loss,
    "fused=False": unfused,
    "F.cross_entropy": F.cross_entropy,
    "eager formula": eager,
}


def microseconds(loss: Loss, logits: torch.Tensor, labels: torch.Tensor) -> float:
    """The mean over a round, in this thread's CPU time, so that waiting for a core is left out."""
    calls, start = 0, time.thread_time()
    while (elapsed := time.thread_time() - start) < ROUND_SECONDS:
        logits.grad = None
        loss(logits, labels).backward()
        calls += 1
    return elapsed / calls * 1e6


def main() -> None:
    torch.set_num_threads(1)
    torch.manual_seed(0)
    print("| logits |", *(f"{name}, µs |" for name in LOSSES), "times the eager formula |")
    print("|---|" + "--:|" * (len(LOSSES) + 1))
    for shape in SHAPES:
        logits = (3 * torch.randn(shape)).requires_grad_()
        labels = torch.randint(shape[1], (shape[0], *shape[2:]))
        rounds = [
            {name: microseconds(loss, logits, labels) for name, loss in LOSSES.items()}
            for _ in range(ROUNDS)
        ]
        best = {name: min(times[name] for times in rounds) for name in LOSSES}
        cells = [" × ".join(map(str, shape)), *(f"{value:,.0f}" for value in best.values())]
        print("|", " | ".join(cells), f"| {best['eager formula'] / best['dappr_loss']:.1f} |")


if __name__ == "__main__":
    main()
