"""The operators among PyTorch's modes: autograd, autocast, devices, threads and compilation."""

import itertools
import pickle
import unittest
from functools import partial

import possibility_torch as ps
import torch
from support import Case, value_and_gradient
from torch.autograd import forward_ad
from torch.utils.checkpoint import checkpoint


def losses(shape, device="cpu"):
    """Functions of an input of `shape`, which has 8 channels."""
    hard = torch.randint(8, (shape[0], *shape[2:])).to(device)
    soft, weight = torch.randn(shape).softmax(1).to(device), torch.rand(8).to(device)
    y = torch.randn(shape[0], 2, *shape[2:]).to(device)
    return [
        partial(ps.dappr_loss, target=hard),
        partial(ps.dappr_loss, target=hard, weight=weight, label_smoothing=0.1),
        partial(ps.dappr_loss, target=soft, weight=weight),
        partial(ps.possibilistic_loss, target=y),
        partial(ps.evidential_loss, target=y, mask=y > -1),
    ]


class Autograd(Case):
    def setUp(self):
        super().setUp()
        self.x = torch.randn(6, 8, requires_grad=True)
        self.losses = losses(self.x.shape)

    def test_without_a_gradient(self):
        for loss, mode, fused in itertools.product(
            self.losses, (torch.no_grad, torch.inference_mode), (True, False)
        ):
            with mode():
                value = loss(self.x * 1, fused=fused)
            self.assertFalse(value.requires_grad)
            self.assertEqual(value, loss(self.x, fused=fused))

    def test_a_retained_graph_gives_the_same_gradient_again(self):
        for loss in self.losses:
            self.x.grad, value = None, 3 * loss(self.x)
            value.backward(retain_graph=True)
            self.x.grad.mul_(5)
            value.backward()
            torch.testing.assert_close(self.x.grad, 18 * value_and_gradient(loss, self.x)[1])
            with self.assertRaisesRegex(RuntimeError, "second time"):
                value.backward()

    def test_unreduced_losses_may_be_changed_in_place(self):
        for loss in self.losses:
            each = partial(loss, reduction="none")
            doubled = value_and_gradient(lambda x, each=each: each(x).mul_(2), self.x)[1]
            torch.testing.assert_close(doubled, 2 * value_and_gradient(each, self.x)[1])

    def test_checkpointing(self):
        for loss in self.losses:
            again = partial(checkpoint, loss, use_reentrant=False)
            torch.testing.assert_close(*(value_and_gradient(f, self.x) for f in (again, loss)))

    def test_other_derivatives_are_refused(self):
        for loss in self.losses:
            with self.assertRaisesRegex(NotImplementedError, "no double backward"):
                torch.autograd.grad(loss(self.x), self.x, create_graph=True)
            with forward_ad.dual_level(), self.assertRaisesRegex(RuntimeError, "jvp"):
                loss(forward_ad.make_dual(self.x.detach(), torch.ones_like(self.x)))


class Precision(Case):
    def test_autocast_computes_in_float(self):
        layer, inputs = torch.nn.Linear(3, 8), torch.randn(6, 3)
        for loss, dtype in itertools.product(losses((6, 8)), (torch.bfloat16, torch.float16)):
            with torch.autocast("cpu", dtype):
                outputs = layer(inputs)
                value = loss(outputs)
            self.assertEqual(outputs.dtype, dtype)
            expected, slope = value_and_gradient(loss, outputs.float())
            torch.testing.assert_close(value, expected)
            torch.testing.assert_close(torch.autograd.grad(value, outputs)[0], slope.to(dtype))

    def test_a_gradient_scaler_skips_a_step_that_overflows(self):
        layer, scaler = torch.nn.Linear(3, 8), torch.amp.GradScaler("cpu", init_scale=4)
        optimiser, before = torch.optim.SGD(layer.parameters()), layer.weight.detach().clone()
        with torch.autocast("cpu", torch.float16):
            value = losses((6, 8))[0](layer(1e6 * torch.randn(6, 3)).float())
        scaler.scale(value).backward()
        scaler.step(optimiser)
        scaler.update()
        self.assertEqual(scaler.get_scale(), 2)
        self.assertTrue(torch.equal(layer.weight, before))

    def test_a_loss_scale_applies_before_the_gradient_is_rounded_to_half(self):
        logits, scale = torch.tensor([[0.0, -20.0]]), torch.tensor(2.0**20)
        loss = partial(ps.dappr_loss, target=torch.tensor([0]))
        self.assertEqual(value_and_gradient(loss, logits.half())[1][0, 1], 0)
        half, full = (value_and_gradient(loss, z, scale)[1][0, 1] for z in (logits.half(), logits))
        self.assertAlmostEqual((half / full).item(), 1, delta=2**-10)


class Execution(Case):
    def test_the_kernels_read_their_input_where_it_lies(self):
        for shape, dtype in itertools.product(
            [(64, 8), (4, 8, 6, 5)], (torch.float32, torch.float64)
        ):
            x = torch.randn(shape, dtype=dtype)
            for view in (x, x.movedim(1, -1).contiguous().movedim(-1, 1)):
                # The others make a tensor of weights, or convert their soft labels.
                for loss in (losses(shape)[0], losses(shape)[3]):
                    with torch.autograd.profiler.profile(profile_memory=True) as profile:
                        value = loss(view.requires_grad_())
                    events = profile.function_events
                    size = x.numel() * x.element_size()
                    large = [e.name for e in events if e.self_cpu_memory_usage >= size]
                    self.assertEqual(len(large), 1, f"only the gradient may be allocated: {large}")
                    self.assertEqual(torch.autograd.grad(value, view)[0].stride(), view.stride())
                    del value  # Freed in the next profile, it would be a block of unknown size.

    def test_the_bits_do_not_depend_on_the_threads(self):
        self.addCleanup(torch.set_num_threads, torch.get_num_threads())
        for shape in [(5000, 8), (6, 8, 32, 32)]:
            x = torch.randn(shape)
            for loss in losses(shape):
                results = []
                for threads in (1, 2):
                    torch.set_num_threads(threads)
                    results.append(value_and_gradient(partial(loss, reduction="none"), x))
                torch.testing.assert_close(*results, rtol=0, atol=0)
        labels = torch.zeros(6, 32, 32, dtype=torch.long)
        labels[5, 0, 0] = 8
        self.assert_refused("at sample 5", ps.dappr_loss, x, labels)

    def test_a_forked_worker_gives_the_parents_answer(self):
        self.addCleanup(torch.set_num_threads, torch.get_num_threads())
        torch.set_num_threads(2)
        calls = [(loss, torch.randn(s)) for s in [(5000, 8), (6, 8, 32, 32)] for loss in losses(s)]
        expected = [loss(x) for loss, x in calls]
        loader = torch.utils.data.DataLoader(
            range(len(calls)),
            batch_size=None,
            collate_fn=lambda i: calls[i][0](calls[i][1]),
            num_workers=1,
            multiprocessing_context="fork",
            timeout=60,
        )
        torch.testing.assert_close(list(loader), expected)

    def test_a_module_that_holds_a_loss_can_be_pickled(self):
        module, x = torch.nn.Module(), torch.randn(6, 8)
        module.losses = losses(x.shape)
        for before, after in zip(
            module.losses, pickle.loads(pickle.dumps(module)).losses, strict=True
        ):
            self.assertEqual(after(x), before(x))

    def test_the_meta_device(self):
        """It has no numbers, so any reading of them on the host would fail."""
        x = torch.empty(3, 8, 4, 5, device="meta", dtype=torch.float16)
        for loss in losses(x.shape, "meta"):
            value, gradient = value_and_gradient(loss, x)
            self.assertEqual(
                (value.device, value.dtype, value.shape), (x.device, torch.float32, ())
            )
            self.assertEqual((gradient.device, gradient.shape), (x.device, x.shape))

    @unittest.skipUnless(torch.cuda.is_available(), "needs a GPU")
    def test_cuda(self):
        x = torch.randn(3, 8, 4, 5)
        results = []
        for device in ("cpu", "cuda"):
            torch.manual_seed(1)
            results.append([value_and_gradient(f, x.to(device)) for f in losses(x.shape, device)])
        torch.testing.assert_close(*results, check_device=False)

    def test_compiling_gives_one_graph_for_every_batch_size(self):
        def both(x, hard, soft, y, weight):
            return (
                ps.dappr_loss(x, hard, weight)
                + ps.dappr_loss(x, soft, reduction="none").mean()
                + ps.possibilistic_loss(x, y)
                + ps.evidential_loss(x, y, mask=y > -1)
            )

        compiled = torch.compile(both, backend="aot_eager", fullgraph=True, dynamic=True)
        for rows, stance in [(5, "default"), (11, "fail_on_recompile")]:
            x, hard = torch.randn(rows, 8), torch.randint(8, (rows,))
            given = {"soft": x.softmax(1), "y": torch.randn(rows, 2), "weight": torch.rand(8)}
            with torch.compiler.set_stance(stance):
                actual = value_and_gradient(partial(compiled, hard=hard, **given), x)
            expected = value_and_gradient(partial(both, hard=hard, **given), x)
            torch.testing.assert_close(actual, expected)
        with self.assertRaisesRegex(RuntimeError, "a label is not a class"):
            value_and_gradient(partial(compiled, hard=hard + 8, **given), x)
