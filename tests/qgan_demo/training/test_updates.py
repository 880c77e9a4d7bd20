"""Single steps: constraints, averages, augmentation and diffusion."""

import copy

import numpy as np
import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode

import qwd
from qgan_demo.critic_check import Pair
from qgan_demo.layers import Linear
from qgan_demo.training.adversarial import _debiased_distance
from qgan_demo.training.augment import augment
from qgan_demo.training.checkpoint import new_method
from qgan_demo.training.critic import gradient_penalty, pairwise_hinge
from qgan_demo.training.data import Batches, from_pixels, to_pixels
from qgan_demo.training.diffusion import _SIGNAL
from qgan_demo.training.method import seed_for
from qgan_demo.training.optimizers import Muon
from qgan_demo.training.stepper import Stepper

KINDS = [
    *({"method": method} for method in ("wqgan", "wgan", "qgan", "gan", "ddpm")),
    *({"lipschitz": name} for name in ("penalty", "spectral", "pairwise")),
    {"preset": "best", "augment": True, "guide": 0},
    {"method": "stargan", "algebra": "ph3", "domains": ("a", "b"), "batch": 8},
]


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_every_level_survives_the_way_to_the_network_and_back(dtype):
    levels = torch.arange(256, dtype=torch.uint8).view(1, 16, 16, 1).repeat(1, 1, 1, 3)
    images = from_pixels(levels, dtype)
    assert (images.min(), images.max()) == (-1, 1)
    np.testing.assert_array_equal(to_pixels(images), levels)


@pytest.mark.parametrize(("slope", "penalty"), [(1, 0), (3, 4), (0, 1)])
def test_the_gradient_norm_runs_over_all_of_an_images_entries(slope, penalty):
    def critic(x):
        return slope * x.sum((1, 2, 3)) / x[0].numel() ** 0.5

    real, fake = torch.randn(2, 5, 3, 8, 8)
    assert gradient_penalty(critic, real, fake, None).item() == pytest.approx(penalty, abs=1e-4)


@pytest.mark.parametrize("scale", [0.5, 1, 1.5, 50])
def test_no_scores_beat_the_exact_distance_under_the_pairwise_hinge(pixels, scale):
    pair = Pair(pixels[:20], pixels[20:])
    exact = pair.transport
    u, v = torch.tensor(scale * exact.f), torch.tensor(-scale * exact.g)
    value = (u.mean() - v.mean() - pairwise_hinge(u, v, torch.tensor(pair.costs))).item()
    assert value <= exact.distance + 1e-9
    assert (value == pytest.approx(exact.distance)) == (scale == 1)


def test_a_step_is_algorithm_1(pixels, tiny):
    config = tiny(precision="float32", critic_steps=2)
    method = new_method(config, "cpu")
    generator, critic = copy.deepcopy([method.generator, method.critic])
    Stepper(method, pixels)(1)

    rng = torch.Generator().manual_seed(seed_for(config.seed, 1))
    batches = Batches([pixels], torch.device("cpu"), torch.float32)
    for_critic, for_generator = (
        torch.optim.RMSprop(network.parameters(), 2e-4) for network in (critic, generator)
    )
    for fake in generator(torch.randn(8, 8, generator=rng)).detach().split(4):
        for_critic.zero_grad()
        (critic(fake).mean() - critic(batches.draw(4, rng)).mean()).backward()
        for_critic.step()
        for weight in critic.parameters():
            weight.data.clamp_(-0.01, 0.01)
    (-critic(generator(torch.randn(4, 8, generator=rng))).mean()).backward()
    for_generator.step()
    for ours, plain in ((method.critic, critic), (method.generator, generator)):
        torch.testing.assert_close([*ours.parameters()], [*plain.parameters()], atol=1e-4, rtol=0)


@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
@pytest.mark.parametrize("kind", [*KINDS, {"guide": 0.1}, {"size": 64}], ids=str)
def test_steps_move_every_layer(pixels, tiny, kind, precision):
    method = new_method(tiny(**kind, precision=precision), "cpu")
    if "size" in kind:
        pixels = pixels.repeat(2, 1).repeat(2, 2)
    before = copy.deepcopy(method.state_dict())
    stepper = Stepper(method, *np.split(pixels, 2))
    for step in (1, 2):
        assert all(loss.isfinite() for loss in stepper(step).values())
    for name, weight in method.named_parameters():
        assert name.endswith("bias") or not weight.equal(before[name]), name
        assert weight.grad is None


@pytest.mark.parametrize("kind", KINDS, ids=str)
def test_a_step_never_reads_a_value_back(pixels, tiny, kind):
    stepper = Stepper(new_method(tiny(**kind), "cpu"), *np.split(pixels, 2))
    stepper(1)
    # torch's optimisers count their steps on the host.
    counters = [s.get("step") for o in stepper.method.optimizers.values() for s in o.state.values()]

    class Forbid(TorchDispatchMode):
        def __torch_dispatch__(self, function, types, args=(), kwargs=None):
            reads = {torch.Tag.data_dependent_output, torch.Tag.dynamic_output_shape}
            if reads & set(function.tags) and function is not torch.ops.aten.index.Tensor:
                assert any(args[0] is counter for counter in counters), function
            return function(*args, **kwargs or {})

    with Forbid():
        stepper(2)
        with pytest.raises(AssertionError):
            torch.ones(1).item()


def test_the_average_follows_weights_and_buffers_and_is_what_is_sampled(pixels, tiny):
    method = new_method(tiny(average=0.999), "cpu")
    stepper, average = Stepper(method, pixels), method.averages["generator"]
    stepper(1)
    first = copy.deepcopy(method.generator.state_dict())
    torch.testing.assert_close(average.state_dict(), first)
    stepper(2)
    for name, value in method.generator.state_dict().items():
        torch.testing.assert_close(average.state_dict()[name], (first[name] + 10 * value) / 11)
    images = method.sample(2)
    method.generator.project.factors.data.zero_()
    np.testing.assert_array_equal(method.sample(2), images)


def test_rates_fall_over_the_last_share_of_the_run(tiny):
    method = new_method(tiny(steps=8, decay=0.5, learning_rate=1.0, critic_rate=4.0), "cpu")
    method.add_optimizers()
    rates = []
    for step in range(1, 9):
        method.schedule(step)
        rates.append(method.optimizers["critic"].param_groups[0]["lr"])
    assert rates == [4, 4, 4, 4, 4, 3, 2, 1]


def test_augmentation_shifts_each_image_by_up_to_an_eighth():
    dots = torch.zeros(200, 3, 16, 16)
    dots[:, 1, 8, 5] = 1
    shown = augment(dots.requires_grad_(), torch.Generator().manual_seed(0))
    places = {divmod(place, 16) for place in shown[:, 1].flatten(1).argmax(1).tolist()}
    assert places == {(row, column) for row in range(6, 11) for column in range(3, 8)}
    assert shown.requires_grad


@pytest.mark.parametrize(("steps", "tolerance"), [(1000, 0.03), (100, 0.15)])
def test_the_ideal_denoiser_of_a_gaussian_samples_that_gaussian(tiny, steps, tolerance):
    mean, spread = 0.3, 0.2

    class Ideal(torch.nn.Module):
        def forward(self, x, time):
            signal = _SIGNAL[time[0]].item()
            return (
                (1 - signal) ** 0.5 * (x - signal**0.5 * mean) / (signal * spread**2 + 1 - signal)
            )

    method = new_method(tiny("ddpm", sampling_steps=steps, precision="float32"), "cpu")
    method.averages["denoiser"] = Ideal()
    images = method.generate(4, torch.Generator().manual_seed(0))
    assert images.mean().item() == pytest.approx(mean, abs=0.01)
    assert images.std().item() == pytest.approx(spread, rel=tolerance)


def test_muon_moves_a_layer_equally_far_in_strong_and_weak_directions():
    layer = Linear(16, 64, bias=False)
    before = layer.factors.detach().clone()
    layer.factors.grad = torch.randn(4, 16, 4) * torch.tensor([1, 3, 10, 20])
    Muon([layer.factors], 0.1, momentum=0).step()
    moves = torch.linalg.svdvals((layer.factors - before).view(64, 4))
    assert moves.max() < 2 * moves.min()


def test_the_guide_does_not_reward_collapse():
    real, other = torch.randn(2, 64, 50)
    assert qwd.loss(0 * other, real) < qwd.loss(other, real)
    assert _debiased_distance(0 * other, real) > _debiased_distance(other, real)
