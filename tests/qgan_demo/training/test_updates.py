"""Single steps: averages, schedules, precision and diffusion."""

import copy

import numpy as np
import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode

import qwd
from qgan_demo.baselines.diffusion import _SIGNAL
from qgan_demo.layers import Linear
from qgan_demo.training.batches import from_pixels, to_pixels
from qgan_demo.training.optimizers import Muon

pytestmark = pytest.mark.usefixtures("small_model")

KINDS = [
    *({"method": method} for method in ("wqgan", "wgan", "qgan", "gan", "ddpm")),
    *({"lipschitz": name} for name in ("penalty", "spectral", "pairwise")),
    {"preset": "best", "guide": 0},
    {"method": "stargan", "algebra": "ph3", "domains": ("a", "b"), "batch": 8},
    {"method": "stargan", "preset": "best", "domains": ("a", "b"), "batch": 16},
]


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_every_level_survives_the_way_to_the_network_and_back(dtype):
    levels = torch.arange(256, dtype=torch.uint8).view(1, 16, 16, 1).repeat(1, 1, 1, 3)
    images = from_pixels(levels, dtype)
    assert (images.min(), images.max()) == (-1, 1)
    np.testing.assert_array_equal(to_pixels(images), levels)


@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
@pytest.mark.parametrize("kind", [*KINDS, {"guide": 0.1}, {"size": 64}], ids=str)
def test_steps_move_every_layer(pixels, tiny, kind, precision):
    method = tiny(**kind, precision=precision).build("cpu")
    if "size" in kind:
        pixels = pixels.repeat(2, 1).repeat(2, 2)
    before = copy.deepcopy(method.state_dict())
    method.prepare(*np.split(pixels, 2))
    for step in (1, 2):
        assert all(loss.isfinite() for loss in method.step(step).values())
    for name, weight in method.named_parameters():
        assert name.endswith("bias") or not weight.equal(before[name]), name
        assert weight.grad is None


@pytest.mark.parametrize("kind", KINDS, ids=str)
def test_a_step_never_reads_a_value_back(pixels, tiny, kind):
    method = tiny(**kind).build("cpu")
    method.prepare(*np.split(pixels, 2))
    method.step(1)
    # torch's optimisers count their steps on the host.
    counters = [s.get("step") for o in method.optimizers.values() for s in o.state.values()]

    class Forbid(TorchDispatchMode):
        def __torch_dispatch__(self, function, types, args=(), kwargs=None):
            reads = {torch.Tag.data_dependent_output, torch.Tag.dynamic_output_shape}
            if reads & set(function.tags) and function is not torch.ops.aten.index.Tensor:
                assert any(args[0] is counter for counter in counters), function
            return function(*args, **kwargs or {})

    with Forbid():
        method.step(2)
        with pytest.raises(AssertionError):
            torch.ones(1).item()


def test_the_average_follows_weights_and_buffers_and_is_what_is_sampled(pixels, tiny):
    method = tiny(average=0.999).build("cpu")
    method.prepare(pixels)
    average = method.averages["generator"]
    method.step(1)
    first = copy.deepcopy(method.generator.state_dict())
    torch.testing.assert_close(average.state_dict(), first)
    method.step(2)
    for name, value in method.generator.state_dict().items():
        torch.testing.assert_close(average.state_dict()[name], (first[name] + 10 * value) / 11)
    images = method.sample(2)
    method.generator.project.factors.data.zero_()
    np.testing.assert_array_equal(method.sample(2), images)


def test_rates_fall_over_the_last_share_of_the_run(pixels, tiny):
    method = tiny(steps=8, decay=0.5, learning_rate=4.0).build("cpu")
    method.prepare(pixels)
    rates = []
    for step in range(1, 9):
        method.schedule(step)
        rates.append(method.optimizers["critic"].param_groups[0]["lr"])
    assert rates == [4, 4, 4, 4, 4, 3, 2, 1]


@pytest.mark.parametrize(("steps", "tolerance"), [(1000, 0.03), (100, 0.15)])
def test_the_ideal_denoiser_of_a_gaussian_samples_that_gaussian(tiny, steps, tolerance):
    mean, spread = 0.3, 0.2

    class Ideal(torch.nn.Module):
        def forward(self, x, time):
            signal = _SIGNAL[time[0]].item()
            return (
                (1 - signal) ** 0.5 * (x - signal**0.5 * mean) / (signal * spread**2 + 1 - signal)
            )

    method = tiny("ddpm", sampling_steps=steps, precision="float32").build("cpu")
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


def test_float32_is_not_tf32_in_training_or_in_sampling(pixels, tiny):
    method, seen = tiny(precision="float32", critic_steps=1).build("cpu"), set()
    switches = torch.backends.cudnn.conv, torch.backends.cuda.matmul
    method.generator.register_forward_hook(
        lambda *_: seen.update(s.fp32_precision for s in switches)
    )
    method.prepare(pixels)
    method.step(1)
    method.sample(1)
    assert seen == {"ieee"}


def test_the_last_check_says_if_the_generator_copies_its_training_images(tiny, monkeypatch):
    method, images = tiny().build("cpu"), qwd.house_numbers(128)
    monkeypatch.setattr(method, "sample", lambda count: images[:count])
    record, _ = method.check([images[:64]], [images[64:]], last=True)
    assert record["verdict"] == "copied"
    assert "cop" in record["findings"][0].lower()
