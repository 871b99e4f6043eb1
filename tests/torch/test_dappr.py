"""dappr_loss against the paper's formulas, with cross-entropy's shapes and options."""

import itertools
import math
from functools import partial

import oracles
import paper
import torch
import torch.nn.functional as F
from possibility_torch import dappr_loss
from support import PATHS, REDUCTIONS, Case, layouts, value_and_gradient

SHAPES = [(1, 2), (37, 5), (3, 130), (19, 4, 3), (2, 3, 5), (3, 6, 5, 7), (2, 3, 2, 3, 4)]


def indices(shape):
    return torch.randint(shape[1], (shape[0], *shape[2:]))


def probabilities(shape):
    return torch.randn(shape, dtype=torch.float64).softmax(1)


def cases(shape):
    """Targets, each with options."""
    weight, hard, soft = torch.rand(shape[1]) + 0.1, indices(shape), probabilities(shape)
    holed = hard.clone()
    holed.view(-1)[1::3] = -100
    yield hard, {}
    yield holed, {"weight": weight, "lambda_": 0.05}
    yield holed, {"label_smoothing": 0.1}
    yield hard, {"ignore_index": (hard.flatten()[0].item() + 1) % shape[1], "lambda_": 0.0}
    yield soft, {}
    yield soft, {"weight": weight, "label_smoothing": 0.2, "lambda_": 0.05}


class Values(Case):
    def check(self, logits, target, fused=True, **options):
        ours = partial(dappr_loss, target=target, fused=fused, **options)
        self.assert_matches(ours, partial(oracles.dappr, target=target, **options), logits)

    def test_every_shape_option_and_type(self):
        for shape, reduction, (dtype, fused) in itertools.product(SHAPES, REDUCTIONS, PATHS):
            for number, (target, options) in enumerate(cases(shape)):
                with self.subTest(case=number, shape=shape, r=reduction, dtype=dtype, fused=fused):
                    logits = (2 * torch.randn(shape)).to(dtype)
                    self.check(logits, target, fused, reduction=reduction, **options)

    def test_every_layout(self):
        for shape in SHAPES:
            logits = torch.randn(shape, dtype=torch.float64)
            for target, options in cases(shape):
                targets = layouts(target).values() if target.dim() > 1 else [target]
                for (name, z), y in itertools.product(layouts(logits).items(), targets):
                    with self.subTest(name, shape=shape, target=y.stride()):
                        self.check(z, y, reduction="none", **options)

    def test_expanded_tensors(self):
        logits, soft = torch.randn(40, 5), probabilities((1, 5))
        self.check(logits[:1].expand(40, 5), indices((40, 5)))
        self.check(logits, soft.expand(40, 5))
        self.check(logits, torch.tensor(3).expand(40), weight=torch.tensor(2.0).expand(5))

    def test_the_gradient_is_that_of_the_papers_surrogate(self):
        logits = torch.randn(9, 4, 3, dtype=torch.float64)
        for (target, options), fused in itertools.product(cases(logits.shape), (True, False)):
            ours = partial(dappr_loss, target=target, fused=fused, **options)
            theirs = partial(oracles.dappr, target=target, formula=paper.surrogate, **options)
            gradients = [value_and_gradient(loss, logits)[1] for loss in (ours, theirs)]
            self.assert_near(*gradients, 1e-13)

    def test_gradcheck(self):
        for shape, reduction, fused in itertools.product(
            [(4, 3), (2, 3, 2, 2)], REDUCTIONS, (True, False)
        ):
            logits = torch.randn(shape, dtype=torch.float64, requires_grad=True)
            for target, options in cases(shape):
                loss = partial(
                    dappr_loss, target=target, reduction=reduction, fused=fused, **options
                )
                self.assertTrue(torch.autograd.gradcheck(loss, logits, atol=1e-8, rtol=1e-6))

    def test_one_sample_without_a_batch(self):
        logits = torch.randn(1, 5, dtype=torch.float64)
        for (target, options), reduction in itertools.product(cases(logits.shape), REDUCTIONS):
            options = {**options, "reduction": reduction}
            self.assert_matches(
                partial(dappr_loss, target=target[0], **options),
                lambda z, y=target, o=options: oracles.dappr(z[None], y, **o).squeeze(),
                logits[0],
            )

    def test_the_mean_divides_as_cross_entropys_does(self):
        logits = torch.randn(6, 4, 5)
        for target, options in itertools.islice(cases(logits.shape), 5):
            options.pop("lambda_", None)
            ours, theirs = (
                loss(logits, target, reduction="sum", **options) / loss(logits, target, **options)
                for loss in (dappr_loss, F.cross_entropy)
            )
            self.assert_near(ours, theirs, 1e-6)

    def test_other_types_of_label(self):
        logits, hard = torch.randn(20, 200), indices((20, 200))
        for dtype in (torch.uint8, torch.int32):
            self.assertEqual(dappr_loss(logits, hard.to(dtype)), dappr_loss(logits, hard))

    def test_soft_labels_from_a_teacher_in_16_bits(self):
        logits = torch.randn(200, 10)
        for teacher, dtype, fused in itertools.product(
            (torch.float16, torch.bfloat16), (None, torch.float32, torch.float64), (True, False)
        ):
            soft = logits.flip(1).to(teacher).log_softmax(1).exp().to(dtype or teacher)
            self.assertGreater((soft.double().sum(1) - 1).abs().max(), 1e-4)
            ours = partial(dappr_loss, target=soft, fused=fused)
            self.assert_matches(ours, partial(oracles.dappr, target=soft.double()), logits)


class Extremes(Case):
    def test_float_keeps_its_digits_where_the_papers_form_loses_them(self):
        for shape, size in [((4, 20000), 3), ((200, 10), 1000)]:
            logits = (size * torch.randn(shape)).clamp_min(-15)
            for target, fused in itertools.product(
                (indices(shape), probabilities(shape)), (True, False)
            ):
                options = {"target": target, "reduction": "none", "lambda_": 0.0}
                ours = partial(dappr_loss, fused=fused, **options)
                self.assert_matches(ours, partial(oracles.dappr, **options), logits)

    def test_no_evidence(self):
        # With alpha = (1, 1), the value is C(alpha) = 2 log 2, plus lambda.
        for (dtype, fused), z in itertools.product(PATHS, (-math.inf, -1e4)):
            for target in (torch.tensor([0]), torch.tensor([[1.0, 0.0]])):
                loss = partial(dappr_loss, target=target, lambda_=0.5, fused=fused)
                value, gradient = value_and_gradient(loss, torch.full((1, 2), z, dtype=dtype))
                self.assertAlmostEqual(value.item(), 2 * math.log(2) + 0.5, 5)
                self.assertEqual(gradient.tolist(), [[0, 0]])

    def test_an_ignored_position_may_hold_anything(self):
        for (dtype, fused), smoothing in itertools.product(PATHS, (0.0, 0.1)):
            logits, target = torch.randn(3, 4).to(dtype), torch.tensor([1, 255, 2])
            options = {"ignore_index": 255, "label_smoothing": smoothing, "fused": fused}
            loss = partial(dappr_loss, target=target, **options)
            clean = value_and_gradient(loss, logits)
            logits[1] = math.nan
            torch.testing.assert_close(value_and_gradient(loss, logits), clean)

    def test_a_batch_with_nothing_that_counts_gives_zero(self):
        for shape, (dtype, fused) in itertools.product([(0, 3), (2, 3, 0), (2, 3)], PATHS):
            loss = partial(dappr_loss, target=indices(shape).fill_(-100), fused=fused)
            value, gradient = value_and_gradient(loss, torch.randn(shape).to(dtype))
            self.assertEqual((value.item(), gradient.count_nonzero().item()), (0, 0))

    def test_an_overflow_shows_in_the_value_and_the_gradient(self):
        for (dtype, fused), z in itertools.product(PATHS, (math.inf, math.nan)):
            logits = torch.tensor([[z, 0], [1, 0]], dtype=dtype)
            for target in (torch.tensor([0, 0]), torch.eye(2)):
                loss = partial(dappr_loss, target=target, fused=fused)
                value, gradient = value_and_gradient(loss, logits)
                self.assertTrue(value.isnan())
                self.assertEqual(gradient.isnan().tolist(), [[True, True], [False, False]])


class Errors(Case):
    def test_arguments(self):
        z, hard, soft = torch.randn(4, 3), indices((4, 3)), probabilities((4, 3))
        for message, arguments, options in [
            (
                r"shape \[5\]; expected integer class indices of shape \[4\]",
                (z, indices((5, 3))),
                {},
            ),
            (r"type Float and shape \[4\].*probabilities of shape \[4, 3\]", (z, hard.float()), {}),
            (r"type Long and shape \[4, 3\]", (z, soft.long()), {}),
            ("type Bool", (z, hard.bool()), {}),
            ("input has type Long", (z.long(), hard), {}),
            ("dimensions of input is 0", (z[0, 0], hard[0]), {}),
            ("the number of classes is 1", (z[:, :1], hard * 0), {}),
            (r"weight has shape \[4\]; expected \[3\]", (z, hard, torch.ones(4)), {}),
            ("target is on meta; expected it on cpu", (z, hard.to("meta")), {}),
            ("target requires a gradient", (z, soft.clone().requires_grad_()), {}),
            ("ignore_index is 1 and target holds prob", (z, soft), {"ignore_index": 1}),
            ("reduction is 'avg'", (z, hard), {"reduction": "avg"}),
            ("lambda is -1", (z, hard), {"lambda_": -1}),
            ("label_smoothing is 2", (z, hard), {"label_smoothing": 2}),
        ]:
            self.assert_refused(message, dappr_loss, *arguments, **options)

    def test_values_on_either_path(self):
        for dtype, fused in PATHS:
            refused = partial(self.assert_refused, fused=fused)
            z = torch.randn(2, 3).to(dtype)
            for label in (3, -1):
                refused("label is .*expected 0 to 2", dappr_loss, z, torch.tensor([0, label]))
            refused("soft labels.* sum", dappr_loss, z, torch.ones(2, 3))
            refused("soft label", dappr_loss, z, torch.tensor([2.0, -1, 0]).expand(2, 3))
            weight = torch.tensor([1.0, -1, 1])
            refused("weight.*>= 0", dappr_loss, z, torch.tensor([0, 0]), weight)

    def test_the_kernels_name_the_pixel(self):
        logits = torch.randn(3, 4, 5, 6)
        labels = indices(logits.shape)
        labels[2, 3, 4] = 7
        message = r"row 22: the label is 7.*\(rows are positions, at sample 2\)"
        self.assert_refused(message, dappr_loss, logits, labels)
