import pytest
import safetensors.torch
import torch

from qgan_demo import resume, sample, train, validate
from qgan_demo.training.checkpoint import new_method
from qgan_demo.training.stepper import Stepper

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
each_kind = pytest.mark.parametrize(
    "kind",
    [
        {},
        {"preset": "best", "guide": 0, "optimizer": "adam"},
        {"lipschitz": "penalty"},
        {"method": "ddpm"},
        {"method": "stargan", "domains": ("brick", "enamel")},
    ],
    ids=str,
)


@each_kind
def test_steps_do_not_wait_for_the_device(pixels, tiny, kind):
    stepper = Stepper(new_method(tiny(**kind)), pixels[:24], pixels[24:])
    stepper(1)
    torch.cuda.set_sync_debug_mode("error")
    try:
        losses = stepper(2)
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert all(loss.is_cuda and loss.isfinite() for loss in losses.values())


@each_kind
def test_a_cuda_graph_trains_as_separate_launches_do(pixels, domains, tiny, tmp_path, kind):
    data = domains if "domains" in kind else pixels
    config = tiny(**kind, steps=6, precision="float32")
    with torch.backends.cudnn.flags(enabled=True, deterministic=True, allow_tf32=False):
        runs = [train(data, tmp_path / str(on), config, cuda_graph=on) for on in (False, True)]
    weights = (safetensors.torch.load_file(run.checkpoint) for run in runs)
    torch.testing.assert_close(*weights, atol=2e-3, rtol=2e-2)


def test_a_run_moves_between_devices(images_file, tiny, tmp_path):
    train(images_file, tmp_path, tiny(), device="cuda")
    resume(tmp_path, steps=6, device="cpu")
    assert resume(tmp_path, steps=8, device="cuda").log()[-1]["step"] == 8
    assert sample(tmp_path, 3, device="cuda").shape == (3, 32, 32, 3)


def test_critics_are_fitted_on_the_device():
    result = validate(count=8, steps=5, width=4, device="cuda")
    assert all(b.c_transform_bound <= result.exact + 1e-9 for b in result.critics.values())
