"""The regression losses against torch.distributions and the manual's derivation."""

import itertools
import math
from functools import partial

import oracles
import possibility_torch as ps
import torch
from support import PATHS, REDUCTIONS, Case, layouts, value_and_gradient

# Each loss with its oracle, its number of blocks, and options other than its defaults.
LOSSES = [
    (ps.possibilistic_loss, oracles.possibilistic, 4, {"lambda_": 0.1, "floor": 0.2}),
    (ps.evidential_loss, oracles.evidential, 4, {"lambda_": 0.1, "floor": 0.2}),
    (ps.gaussian_loss, oracles.gaussian, 2, {"floor": 0.2}),
    (ps.squared_error_loss, oracles.squared_error, 1, {}),
]
TARGET_SHAPES = [(1, 1), (37, 1), (20, 3), (2, 21), (3, 2, 4), (2, 3, 5, 4)]


def outputs_for(y, blocks):
    return torch.randn(y.shape[0], blocks * y.shape[1], *y.shape[2:])


def reduced(oracle, y, weights, reduction, **options):
    return lambda x: oracles.reduce(oracle(x, y.double(), **options), weights.double(), reduction)


class Values(Case):
    def test_every_shape_and_type_at_the_defaults(self):
        for (loss, oracle, blocks, _), shape, reduction, (dtype, fused) in itertools.product(
            LOSSES, TARGET_SHAPES, REDUCTIONS, PATHS
        ):
            with self.subTest(loss, shape=shape, reduction=reduction, dtype=dtype, fused=fused):
                y = torch.randn(shape)
                self.assert_matches(
                    partial(loss, target=y, reduction=reduction, fused=fused),
                    reduced(oracle, y, torch.ones(shape), reduction),
                    outputs_for(y, blocks).to(dtype),
                )

    def test_options_weights_and_a_mask_over_nan(self):
        for (loss, oracle, blocks, options), shape, reduction, (dtype, fused) in itertools.product(
            LOSSES, TARGET_SHAPES[1:], REDUCTIONS, PATHS
        ):
            with self.subTest(loss, shape=shape, reduction=reduction, dtype=dtype, fused=fused):
                y, weight, mask = torch.randn(shape), torch.rand(shape[1:]), torch.rand(shape) < 0.7
                holes = torch.where(mask, 0, math.nan).to(dtype)
                given = {"weight": weight, "mask": mask, "reduction": reduction, **options}
                ours = partial(loss, target=y + holes, fused=fused, **given)
                holes = torch.cat([holes] * blocks, 1)
                self.assert_matches(
                    lambda x, ours=ours, holes=holes: ours(x + holes),
                    reduced(oracle, y, weight * mask, reduction, **options),
                    outputs_for(y, blocks).to(dtype),
                )

    def test_every_layout(self):
        for (loss, oracle, blocks, _), shape in itertools.product(LOSSES, TARGET_SHAPES):
            y = torch.randn(shape, dtype=torch.float64)
            outputs = layouts(outputs_for(y, blocks).double())
            for (name, x), target in itertools.product(outputs.items(), layouts(y).values()):
                with self.subTest(name, loss=loss, shape=shape, target=target.stride()):
                    ours = partial(loss, target=target, reduction="none")
                    self.assert_matches(ours, partial(oracle, y=y), x)

    def test_one_target_needs_no_dimension(self):
        for shape in [(5,), (2, 3, 4)]:
            y = torch.randn(shape, dtype=torch.float64)
            mask, x = torch.rand(shape) < 0.7, outputs_for(y[:, None], 4).double()
            value = ps.evidential_loss(x, y, mask=mask, reduction="none")
            self.assert_near(value, oracles.evidential(x, y[:, None])[:, 0] * mask, 1e-11)

    def test_gradcheck(self):
        y = torch.randn(3, 2)
        for (loss, _, blocks, _), reduction in itertools.product(LOSSES, REDUCTIONS):
            x = outputs_for(y, blocks).double().requires_grad_()
            ours = partial(loss, target=y, weight=torch.rand(3, 1), reduction=reduction)
            self.assertTrue(torch.autograd.gradcheck(ours, x, atol=1e-8, rtol=1e-6))
            unfused = partial(ours, fused=False)
            self.assertTrue(torch.autograd.gradcheck(unfused, x, check_forward_ad=True))
            self.assertTrue(torch.autograd.gradgradcheck(unfused, x))
            self.assert_near(
                torch.func.jacrev(ours)(x), torch.autograd.functional.jacobian(ours, x), 1e-11
            )

    def test_float_keeps_its_digits_at_large_and_small_evidence(self):
        raw = torch.tensor([-1e4, -20, 0, 6.9, 7.1, 30, 1e3, 1e6])
        x = torch.cartesian_prod(torch.tensor([0.01, 3.0]), raw, raw, raw)
        y = torch.zeros(len(x), 1)
        for (loss, oracle, _, _), fused in itertools.product(LOSSES[:2], (True, False)):
            with self.subTest(loss, fused=fused):
                ours = partial(loss, target=y, reduction="none", fused=fused)
                self.assert_matches(ours, partial(oracle, y=y.double()), x)

    def test_a_batch_with_nothing_that_counts_gives_zero(self):
        for (rows, mask), fused in itertools.product(
            [(0, None), (3, torch.tensor(False))], (True, False)
        ):
            loss = partial(ps.evidential_loss, target=torch.randn(rows), mask=mask, fused=fused)
            value, gradient = value_and_gradient(loss, torch.randn(rows, 4))
            self.assertEqual((value.item(), gradient.count_nonzero().item()), (0, 0))


class Errors(Case):
    def test_arguments(self):
        x, y = torch.randn(5, 8), torch.randn(5, 2)
        for fused in (True, False):
            for message, arguments, options in [
                (r"input has shape \[5, 7\]; expected 4 outputs for each", (x[:, :7], y), {}),
                (r"target has shape \[5\]; expected \[5, 2\]", (x, y[:, 0]), {}),
                ("dimensions of input is 1", (x[0], y[0]), {}),
                (r"weight has shape \[5\].*broadcasts", (x, y), {"weight": torch.ones(5)}),
                ("weight.*>= 0", (x, y), {"weight": -torch.ones(2)}),
                ("mask has type Float", (x, y), {"mask": torch.ones(2)}),
                ("floor is 0", (x, y), {"floor": 0}),
                ("lambda is -1", (x, y), {"lambda_": -1}),
            ]:
                self.assert_refused(message, ps.evidential_loss, *arguments, fused=fused, **options)
        self.assert_refused("lambda is given", ps.gaussian_loss, x[:, :4], y, lambda_=1)
        self.assert_refused("floor is given", ps.squared_error_loss, y, y, floor=1)

    def test_a_nan_target_shows_in_tensor_operations(self):
        for loss, _, blocks, _ in LOSSES:
            ours = partial(loss, target=torch.tensor([math.nan]))
            value, gradient = value_and_gradient(ours, torch.randn(1, blocks).half())
            self.assertTrue(value.isnan() and gradient.isnan().any())

    def test_an_overflow_shows_in_the_value_and_the_gradient(self):
        for loss, _, blocks, _ in LOSSES:
            ours = partial(loss, target=torch.zeros(1))
            value, gradient = value_and_gradient(ours, torch.full((1, blocks), math.inf))
            self.assertFalse(value.isfinite() or gradient.isfinite().all())

    def test_the_kernels_name_the_entry(self):
        y = torch.randn(5, 2)
        y[3, 1] = math.inf
        message = r"row 3: .* is inf.*\(rows are samples, at target 1\)"
        self.assert_refused(message, ps.possibilistic_loss, torch.randn(5, 8), y)
