"""What the tests of the operators share."""

import unittest

import torch

# Bounds on the error relative to the larger of 1 and the result. A gradient in 16 bits is rounded
# once from float, so its bound is its type's epsilon.
VALUE_BOUND = {torch.float64: 1e-11, torch.float32: 2e-5}
GRADIENT_BOUND = {**VALUE_BOUND, torch.float16: 2**-10, torch.bfloat16: 2**-7}
# Types, each with the `fused` flags that take a path of their own.
PATHS = [
    *((dtype, fused) for dtype in VALUE_BOUND for fused in (True, False)),
    (torch.float16, True),
    (torch.bfloat16, True),
]
REDUCTIONS = ["none", "mean", "sum"]


def value_and_gradient(loss, x, upstream=None):
    x = x.detach().requires_grad_()
    value = loss(x)
    upstream = torch.ones_like(value) if upstream is None else upstream.to(value.dtype)
    return value.detach(), torch.autograd.grad(value, x, upstream)[0]


def layouts(x):
    """The same numbers, laid out in other ways."""
    cropped = x.new_zeros([size + 3 for size in x.shape])[tuple(slice(1, n + 1) for n in x.shape)]
    return {
        "contiguous": x.contiguous(),
        "channels last": x.movedim(1, -1).contiguous().movedim(-1, 1),
        "samples last": x.movedim(0, -1).contiguous().movedim(-1, 0),
        "cropped": cropped.copy_(x),
        "strided": torch.stack([x, x], -1)[..., 0],
    }


class Case(unittest.TestCase):
    def setUp(self):
        torch.manual_seed(0)

    def assert_near(self, actual, expected, bound):
        self.assertEqual(actual.shape, expected.shape)
        error = (actual.double() - expected).abs() / expected.abs().clamp_min(1)
        self.assertLessEqual(error.max().item(), bound)

    def assert_matches(self, loss, oracle, x):
        """The value, and the gradient under an uneven upstream one, against float64."""
        expected = oracle(x.double())
        # A mean's gradient is brought back to a size that the bounds can judge.
        slope = value_and_gradient(oracle, x.double())[1].abs().max().clamp_max(1)
        upstream = ((torch.rand(expected.shape) + 0.5) / slope).float()
        value, gradient = value_and_gradient(loss, x, upstream)
        self.assertEqual(value.dtype, torch.promote_types(x.dtype, torch.float32))
        self.assert_near(value, expected, VALUE_BOUND[value.dtype])
        expected = value_and_gradient(oracle, x.double(), upstream)[1]
        self.assert_near(gradient, expected, GRADIENT_BOUND[x.dtype])

    def assert_refused(self, message, loss, *arguments, **options):
        with self.subTest(message), self.assertRaisesRegex(ValueError, message):
            loss(*arguments, **options)
