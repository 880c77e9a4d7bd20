import numpy as np
import pytest
import quaternion
import torch
from torch.autograd import gradcheck, gradgradcheck
from torch.nn import functional as F

from qgan_demo.layers import (
    QUATERNION,
    REAL,
    Algebra,
    Conv2d,
    ConvTranspose2d,
    Linear,
    parameterised,
)
from qgan_demo.layers.init import polar, rand_integer
from qwd import InputError

ALGEBRAS = [REAL, QUATERNION, parameterised(1), parameterised(2), parameterised(3)]
each_algebra = pytest.mark.parametrize("algebra", ALGEBRAS, ids=str)


def as_quaternions(tensor):
    """Components on the first axis."""
    return quaternion.as_quat_array(tensor.detach().double().movedim(0, -1).numpy())


@pytest.mark.parametrize("kind", [Linear, Conv2d, ConvTranspose2d])
def test_each_layer_multiplies_by_the_weight_on_the_left_and_not_its_conjugate(kind):
    kernel = () if kind is Linear else (1,)
    layer = kind(8, 12, *kernel, bias=False)
    x = torch.randn(4, 2)
    y = layer(x.view(1, 8, *kernel, *kernel)).view(4, 3)
    expected = (as_quaternions(layer.factors.view(4, 3, 2)) * as_quaternions(x)).sum(1)
    np.testing.assert_allclose(y.detach().T, quaternion.as_float_array(expected), atol=1e-5)


def test_a_learned_product_of_four_components_takes_rgb_without_idle_constants():
    first, last = (Conv2d(*widths, 1, algebra=parameterised(4)) for widths in ((3, 8), (8, 3)))
    last(first(torch.randn(2, 3, 4, 4))).square().sum().backward()
    assert first.table.grad.all() and last.table.grad.all()


@pytest.mark.parametrize("n", [2, 3, 4])
def test_xavier_on_both_factors_collapses_the_variance_that_rand_integer_keeps(n):
    kept, collapsed = (
        Conv2d(96, 96, 3, algebra=parameterised(n, init)).assemble().var().item() * 96 * 9 / 2
        for init in ("randinteger", "xavier")
    )
    assert kept == pytest.approx(1, rel=0.05)
    assert collapsed < 0.05


def test_three_channels_are_a_pure_quaternion():
    pure, full = Conv2d(3, 8, 3), Conv2d(4, 8, 3)
    full.load_state_dict(pure.state_dict())
    x = torch.randn(2, 3, 5, 5)
    torch.testing.assert_close(pure(x), full(F.pad(x, (0, 0, 0, 0, 1, 0))))

    pure, full = (ConvTranspose2d(8, outputs, 4, 2, 1, bias=False) for outputs in (3, 4))
    full.load_state_dict(pure.state_dict())
    x = torch.randn(2, 8, 5, 5)
    torch.testing.assert_close(pure(x), full(x)[:, 1:])


@pytest.mark.parametrize("n", [1, 2, 3, 4, 5])
def test_a_parameterised_weight_is_a_sum_of_kronecker_products(n):
    layer = Conv2d(2 * n, 3 * n, 3, algebra=parameterised(n), bias=False)
    terms = map(torch.kron, layer.table[..., None, None], layer.factors)
    torch.testing.assert_close(layer.assemble(), sum(terms))
    assert sum(p.numel() for p in layer.parameters()) == n**3 + 2 * n * 3 * n * 9 // n


def test_a_parameterised_layer_with_hamiltons_table_is_the_quaternion_layer():
    fixed, learned = Conv2d(8, 12, 3), Conv2d(8, 12, 3, algebra=parameterised(4))
    learned.load_state_dict(fixed.state_dict() | {"table": QUATERNION.table()})
    x = torch.randn(2, 8, 5, 5)
    torch.testing.assert_close(learned(x), fixed(x))


@pytest.mark.parametrize("shape", [(6, 8), (5, 7)])
@pytest.mark.parametrize("channels", [3, 12])
def test_strided_layers_equal_torchs_in_value_and_gradient(channels, shape):
    down = Conv2d(channels, 12, 4, 2, 1, algebra=REAL)
    up = ConvTranspose2d(12, channels, 4, 2, 1, algebra=REAL)
    weights = [*down.parameters(), *up.parameters()]
    for weight in weights:
        weight.data.normal_(std=0.2)
    x = torch.randn(2, channels, *shape, requires_grad=True)
    ours = up(down(x))
    hidden = F.conv2d(x, down.factors[0], down.bias, 2, 1)
    theirs = F.conv_transpose2d(hidden, up.factors[0].transpose(0, 1), up.bias, 2, 1)
    outer = torch.randn_like(theirs)
    results = [(y, *torch.autograd.grad(y, [x, *weights], outer)) for y in (ours, theirs)]
    torch.testing.assert_close(*results, atol=1e-4, rtol=1e-4)


@each_algebra
@pytest.mark.parametrize("kind", [Conv2d, ConvTranspose2d])
def test_first_and_second_derivatives_reach_every_parameter(kind, algebra):
    layer = kind(algebra.n, algebra.n, 4, 2, 1, algebra=algebra).double()
    names, weights = zip(*layer.named_parameters(), strict=True)

    def apply(x, *values):
        return torch.func.functional_call(layer, dict(zip(names, values, strict=True)), x).tanh()

    x = torch.randn(1, algebra.n, 2, 2, dtype=torch.double, requires_grad=True)
    assert gradcheck(apply, (x, *weights), fast_mode=True)
    assert gradgradcheck(apply, (x, *weights), fast_mode=True)
    assert all(g.any() for g in torch.autograd.grad(layer(x).square().sum(), weights))


@each_algebra
def test_every_algebra_starts_with_the_variance_of_a_real_layer(algebra):
    assert Conv2d(48, 96, 3, algebra=algebra).assemble().var().item() == pytest.approx(
        2 / (48 * 9), rel=0.06
    )
    chosen = Linear(240, 240, algebra=algebra, variance=0.5)
    assert chosen.assemble().var().item() == pytest.approx(0.5, rel=0.06)


@each_algebra
def test_initial_weights_come_from_the_given_generator_alone(algebra):
    state = torch.get_rng_state()
    first, second = (
        Linear(12, 12, algebra=algebra, spectral=True, rng=torch.Generator().manual_seed(5))
        for _ in range(2)
    )
    assert first.assemble().equal(second.assemble())
    assert state.equal(torch.get_rng_state())


def test_polar_weights_put_half_their_variance_in_the_real_part():
    assert polar((200_000,), 1.0).var(1).tolist() == pytest.approx([2, *[2 / 3] * 3], rel=0.03)


def test_rand_integer_leaves_no_component_unused():
    tables = torch.stack([rand_integer(2) for _ in range(200)])
    assert tables.unique().tolist() == [-1, 0, 1]
    assert all(tables.abs().sum(axes).all() for axes in ((1, 2), (1, 3), (2, 3)))


@each_algebra
def test_spectral_norm_follows_the_weights_and_rests_in_eval(algebra):
    layer = Conv2d(12, 24, 3, algebra=algebra, spectral=True)
    layer.factors.data.normal_(std=5)
    for _ in range(200):
        weight = layer.assemble()
    assert torch.linalg.matrix_norm(weight.flatten(1), 2).item() == pytest.approx(1, abs=0.01)

    x = torch.randn(1, 12, 3, 3)
    (layer(x) - layer(-x)).sum().backward()
    layer.factors.data.normal_()
    assert layer.eval()(x).equal(layer(x))


def test_bfloat16_input_and_autocast_keep_float32_weights():
    layer, x = Conv2d(8, 8, 3, spectral=True).eval(), torch.randn(2, 8, 4, 4)
    with torch.autocast("cpu"):
        automatic = layer(x)
    for y in (layer(x.bfloat16()), automatic):
        assert y.dtype == torch.bfloat16
        torch.testing.assert_close(y.float(), layer(x), atol=0.05, rtol=0.05)
    with torch.autocast("cpu"):
        layer.train()(x).sum().backward()
    assert layer.factors.grad.dtype == torch.float32


def test_widths_and_algebras_that_cannot_work_are_refused():
    with pytest.raises(InputError, match="multiple of 4, such as 8"):
        Linear(6, 8)
    with pytest.raises(InputError, match="parameterised"):
        Algebra(3)
    with pytest.raises(InputError, match="n >= 1"):
        parameterised(0)


def test_smooth_kernels_pool_after_or_upsample_before_a_smaller_convolution():
    down, up = (kind(8, 8, 4, 2, 1, smooth=True, bias=False) for kind in (Conv2d, ConvTranspose2d))
    plain, x = Conv2d(8, 8, 3, 1, 1, bias=False), torch.randn(2, 8, 6, 6)
    down.factors.data, up.factors.data = plain.factors.data, plain.factors.data.flip(3, 4)
    torch.testing.assert_close(down(x), 2 * F.avg_pool2d(plain(x), 2))
    torch.testing.assert_close(up(x), plain(F.interpolate(x, scale_factor=2)) / 2)
