import pytest
import torch
from torch.autograd import gradcheck, gradgradcheck

from qgan_demo.layers import QUATERNION, REAL, BatchNorm, parameterised


def formula(x, norm):
    parts = x.view(len(x), norm.n, len(norm.weight), -1)
    centred = parts - parts.mean((0, 3), keepdim=True)
    variance = centred.square().mean((0, 1, 3), keepdim=True)
    y = norm.weight[:, None] * centred / (variance + 1e-5).sqrt() + norm.bias.view(norm.n, -1, 1)
    return y.view(x.shape)


def random_norm(algebra=QUATERNION):
    norm = BatchNorm(12, algebra=algebra)
    for weight in norm.parameters():
        weight.data.normal_()
    return norm


def uneven(*shape):
    """Each channel has its own mean and spread."""
    channel = torch.arange(1.0, 13).view(-1, *[1] * (len(shape) - 2))
    return (torch.randn(shape) + 1) * channel


@pytest.mark.parametrize("algebra", [REAL, QUATERNION, parameterised(3)], ids=str)
@pytest.mark.parametrize("shape", [(9, 12), (5, 12, 3, 4)])
def test_values_and_gradients_follow_the_formula(algebra, shape):
    norm, x, outer = random_norm(algebra), uneven(*shape).requires_grad_(), torch.randn(shape)
    inputs = [x, *norm.parameters()]
    results = [(y, *torch.autograd.grad(y, inputs, outer)) for y in (norm(x), formula(x, norm))]
    torch.testing.assert_close(*results, atol=1e-4, rtol=1e-4)


def test_bfloat16_channels_last_agrees_with_float32():
    norm, exact, outer = (
        random_norm(),
        uneven(8, 12, 4, 4).requires_grad_(),
        torch.randn(8, 12, 4, 4),
    )
    y = norm(exact.to(torch.bfloat16, memory_format=torch.channels_last))
    assert y.dtype == torch.bfloat16
    assert y.is_contiguous(memory_format=torch.channels_last)
    results = [
        (z, *torch.autograd.grad(z, exact, outer)) for z in (y.float(), formula(exact, norm))
    ]
    torch.testing.assert_close(*results, atol=0.06, rtol=0.03)


def test_second_derivatives():
    norm, x = random_norm().double(), uneven(3, 12, 2).double().requires_grad_()

    def apply(x, weight, bias):
        return torch.func.functional_call(norm, {"weight": weight, "bias": bias}, x)

    assert gradcheck(apply, (x, norm.weight, norm.bias), fast_mode=True)
    assert gradgradcheck(apply, (x, norm.weight, norm.bias), fast_mode=True)


def test_eval_uses_running_statistics_and_stays_differentiable():
    norm, x = random_norm(), uneven(200, 12, 4, 4)
    for _ in range(100):
        trained = norm(x)
    first = x[:1].requires_grad_()
    alone = norm.eval()(first)
    torch.testing.assert_close(alone, trained[:1], atol=0.02, rtol=0.01)
    assert torch.autograd.grad(alone.sum(), first)[0].all()


def test_one_value_a_channel_is_refused():
    with pytest.raises(ValueError, match="several values"):
        BatchNorm(4)(torch.ones(1, 4))
