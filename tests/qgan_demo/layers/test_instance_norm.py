import pytest
import torch
from torch.autograd import gradcheck, gradgradcheck
from torch.nn import functional as F

from qgan_demo.layers import QUATERNION, REAL, AdaptiveInstanceNorm, InstanceNorm, parameterised
from qwd import InputError

ALGEBRAS = [REAL, QUATERNION, parameterised(2), parameterised(3), parameterised(6)]
each_algebra = pytest.mark.parametrize("algebra", ALGEBRAS, ids=str)


def uneven(count=3, height=4, width=5):
    """Each channel of each image has its own mean and spread."""
    return (torch.randn(count, 12, height, width) + 1) * (0.2 + 5 * torch.rand(count, 12, 1, 1))


def standardised(x, n):
    """As (B, n, C/n, H, W)."""
    parts = x.unflatten(1, (n, -1))
    centred = parts - parts.mean((3, 4), keepdim=True)
    return centred / (centred.square().mean((1, 3, 4), keepdim=True) + 1e-5).sqrt()


def randomised(layer):
    for weight in layer.parameters():
        weight.data.normal_()
    return layer


@each_algebra
def test_hin_follows_the_formula(algebra):
    norm, x = randomised(InstanceNorm(12, algebra=algebra)), uneven()
    gain, shift = norm.weight[:, None, None], norm.bias.view(algebra.n, -1, 1, 1)
    expected = gain * standardised(x, algebra.n) + shift
    torch.testing.assert_close(norm(x), expected.flatten(1, 2))


def test_with_real_numbers_it_is_torchs_instance_norm():
    norm, x = randomised(InstanceNorm(12, algebra=REAL)), uneven()
    torch.testing.assert_close(norm(x), F.instance_norm(x, weight=norm.weight, bias=norm.bias))


@each_algebra
@pytest.mark.parametrize("joint", [True, False])
def test_hadain_takes_whole_numbers_for_scale_and_for_shift(algebra, joint):
    norm = AdaptiveInstanceNorm(12, 24, algebra=algebra, joint=joint)
    x, style = uneven(), torch.randn(3, 24)
    # Within each component, the first half of the numbers scale and the second half shift.
    gain, shift = norm.affine(style).view(3, algebra.n, -1, 1, 1).chunk(2, dim=2)
    plain = standardised(x, algebra.n if joint else 1).view(3, algebra.n, -1, 4, 5)
    torch.testing.assert_close(norm(x, style), ((1 + gain) * plain + shift).flatten(1, 2))


@each_algebra
def test_an_image_does_not_depend_on_its_batch(algebra):
    plain, adaptive = (
        InstanceNorm(12, algebra=algebra),
        AdaptiveInstanceNorm(12, 12, algebra=algebra),
    )
    x, style = uneven(), torch.randn(3, 12)
    torch.testing.assert_close(plain(x)[1:2], plain(x[1:2]))
    torch.testing.assert_close(adaptive(x, style)[1:2], adaptive(x[1:2], style[1:2]))


def test_first_and_second_derivatives():
    norm = AdaptiveInstanceNorm(12, 4).double()
    inputs = [t.double().requires_grad_() for t in (uneven(2, 2, 3), torch.randn(2, 4))]
    assert gradcheck(norm, inputs, fast_mode=True)
    assert gradgradcheck(norm, inputs, fast_mode=True)


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
def test_half_precision_agrees_with_float32_on_large_values(dtype):
    x, norm = 100 * uneven(2, 64, 64), InstanceNorm(12)
    y = norm(x.to(dtype, memory_format=torch.channels_last))
    assert y.dtype == dtype
    torch.testing.assert_close(y.float(), norm(x), atol=0.03, rtol=0.02)


def test_a_flat_image_gives_the_shift_and_other_shapes_are_refused():
    norm = randomised(InstanceNorm(12))
    torch.testing.assert_close(norm(torch.ones(1, 12, 2, 2))[0, :, 0, 0], norm.bias)
    with pytest.raises(InputError, match=r"\(B, C, H, W\)"):
        norm(torch.ones(12, 2, 2))
