"""Each piece of work that we time, in every peer's best form."""

import functools
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import formulas
import jax
import jax.numpy as jnp
import networks
import numpy as np
import torch
from sklearn.metrics import average_precision_score

Array = Any
Peers = dict[str, Callable[[], object]]
SHAPES = [(64, 10), (65536, 2), (65536, 10), (4096, 100), (256, 200), (1024, 1000), (512, 32000)]


@dataclass(frozen=True)
class Workload:
    name: str
    threads: int
    target: float
    program: str  # our benchmark program, and the name of our benchmark in it
    ours: str
    peers: Callable[[], Peers]


def formula_peers(formula: Callable[..., Array], x: Array, y: Array, gradient: bool) -> Peers:
    tx, ty = torch.from_numpy(x).requires_grad_(gradient), torch.from_numpy(y)
    jx, jy = jnp.asarray(x), jnp.asarray(y)
    eager = functools.partial(formula, formulas.TORCH)
    traced = functools.partial(formula, formulas.JAX)
    compiled = torch.compile(eager, dynamic=False)
    jitted = jax.jit(jax.value_and_grad(traced) if gradient else traced)
    peers: Peers = {"JAX": lambda: jax.block_until_ready(jitted(jx, jy))}
    if not gradient:
        return {**peers, "eager": lambda: eager(tx, ty), "compiled": lambda: compiled(tx, ty)}
    # Compiled as one graph, the gradient does not pass through the autograd engine.
    fused = torch.compile(torch.func.grad_and_value(eager), dynamic=False)
    plain = tx.detach()
    return {
        **peers,
        "eager": lambda: torch.autograd.grad(eager(tx, ty), tx),
        "compiled": lambda: torch.autograd.grad(compiled(tx, ty), tx),
        "compiled whole": lambda: fused(plain, ty),
    }


def class_peers(name: str, rows: int, classes: int) -> Peers:
    rng = np.random.default_rng(0)
    logits = 3 * rng.standard_normal((rows, classes), dtype=np.float32)
    labels = rng.integers(classes, size=rows)
    if name == "dappr_soft":
        labels = torch.softmax(torch.from_numpy(logits[::-1].copy()), 1).numpy()
    if name == "dappr_against_cross_entropy":
        return {"eager": formula_peers(formulas.cross_entropy, logits, labels, True)["eager"]}
    return formula_peers(getattr(formulas, name), logits, labels, name != "scores")


def regression_peers(name: str, blocks: int, rows: int, width: int) -> Peers:
    rng = np.random.default_rng(0)
    outputs, y = (rng.standard_normal((rows, n * width), dtype=np.float32) for n in (blocks, 1))
    return formula_peers(getattr(formulas, name), outputs, y, True)


def _batch(name: str, rows: int) -> tuple[Any, torch.Tensor, Array]:
    make, shape = networks.NETWORKS[name]
    model: Any = make()
    x = networks.channels_last(torch.randn(rows, *shape))
    last = x.permute(0, 2, 3, 1) if x.dim() == 4 else x
    return model.to(memory_format=torch.channels_last), x, jnp.asarray(last.numpy())


def step_peers(name: str, rows: int) -> Peers:
    """Forward, loss, backward and Adam. The peers get their cheaper loss, cross-entropy."""
    model, x, jx = _batch(name, rows)
    labels = torch.randint(model[-1].out_features, (rows,))
    optimiser = torch.optim.Adam(model.parameters(), lr=1e-5, fused=True)

    def loss() -> Array:
        return torch.nn.functional.cross_entropy(model(x), labels)

    def step(function: Callable[[], Array]) -> None:
        optimiser.zero_grad()
        function().backward()
        optimiser.step()

    @functools.partial(jax.jit, donate_argnums=0)
    def jax_step(state: Any, x: Array, y: Array) -> Any:
        p, m, v, t = state
        g = jax.grad(lambda p: formulas.JAX.cross_entropy(networks.jax_forward(model, p, x), y))(p)
        m = {k: 0.9 * m[k] + 0.1 * g[k] for k in p}
        v = {k: 0.999 * v[k] + 0.001 * g[k] ** 2 for k in p}
        rate = 1e-5 * jnp.sqrt(1 - 0.999**t) / (1 - 0.9**t)
        return {k: p[k] - rate * m[k] / (jnp.sqrt(v[k]) + 1e-8) for k in p}, m, v, t + 1

    start = networks.jax_parameters(model)
    zeros = [jax.tree.map(jnp.zeros_like, start) for _ in range(2)]
    state, jy = [(start, *zeros, jnp.ones(()))], jnp.asarray(labels.numpy())

    def jax_call() -> None:
        state[0] = jax.block_until_ready(jax_step(state[0], jx, jy))

    compiled = torch.compile(loss, dynamic=False)
    return {"eager": lambda: step(loss), "compiled": lambda: step(compiled), "JAX": jax_call}


def prediction_peers(rows: int) -> Peers:
    model, x, jx = _batch("convnet", rows)
    model.eval()
    compiled = torch.compile(model, dynamic=False, options={"freezing": True})
    parameters = networks.jax_parameters(model)
    jitted = jax.jit(lambda x: networks.jax_forward(model, parameters, x))
    return {
        "eager": torch.inference_mode()(lambda: model(x)),
        "compiled": torch.no_grad()(lambda: compiled(x)),
        "JAX": lambda: jax.block_until_ready(jitted(jx)),
    }


def ranking_peers() -> Peers:
    rng = np.random.default_rng(0)
    scores, positive = rng.standard_normal(10**6, dtype=np.float32), rng.integers(2, size=10**6)
    return {"scikit-learn": lambda: average_precision_score(positive, scores)}


def workloads() -> Iterator[Workload]:
    def make(name: str, threads: int, target: float, program: str, ours: str, *call: Any) -> Any:
        ours = f"{ours}/threads:{threads}"
        return Workload(name, threads, target, program, ours, lambda: call[0](*call[1:]))

    for name, ours, target in (
        ("dappr", "dappr", 15),
        ("dappr_reduced", "dappr", 5),
        ("dappr_against_cross_entropy", "dappr", 2),
        ("dappr_soft", "dappr_soft", 8),
        ("cross_entropy", "cross_entropy", 8),
        ("scores", "scores", 8),
    ):
        for rows, classes in SHAPES:
            label, own = f"{name}/{rows}x{classes}", f"{ours}/{rows}x{classes}"
            yield make(label, 1, target, "classification", own, class_peers, name, rows, classes)
    for name, blocks in (
        ("evidential", 4),
        ("possibilistic", 4),
        ("gaussian", 2),
        ("squared_error", 1),
    ):
        for rows, width in ((32, 1), (65536, 1), (4096, 16)):
            label = f"{name}/{rows}x{width}"
            yield make(
                label, 1, 8, "regression", label, regression_peers, name, blocks, rows, width
            )
    label = "average_precision/1000000"
    yield make(label, 1, 2, "classification", label, ranking_peers)
    for name, threads, rows, ratio in (
        ("small_mlp", 1, 32, 20),
        ("mlp", 2, 64, 2),
        ("convnet", 2, 64, 3),
        ("vgg16", 2, 64, 1.5),
        ("resnet18", 2, 64, 1.5),
    ):
        label = f"step/{name}"
        yield make(label, threads, ratio, "training", label, step_peers, name, rows)
    for threads, rows in ((1, 1), (2, 1), (2, 256)):
        label = f"predict/convnet_{rows}"
        yield make(label, threads, 3, "training", label, prediction_peers, rows)
