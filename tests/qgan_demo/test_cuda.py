import pytest
import torch

from qgan_demo import resume, sample, train, translate, validate

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")


@pytest.mark.parametrize(
    "kind",
    [
        {},
        {"preset": "best", "guide": 0},
        {"lipschitz": "penalty"},
        {"lipschitz": "spectral"},
        {"method": "gan"},
        {"method": "ddpm"},
        {"method": "stargan", "domains": ("brick", "enamel")},
        {"method": "stargan", "preset": "best", "domains": ("brick", "enamel")},
    ],
    ids=str,
)
def test_steps_do_not_wait_for_cuda(pixels, tiny, kind, small_model):
    method = tiny(**kind).build()
    method.prepare(pixels[:24], pixels[24:])
    method.step(1)
    torch.cuda.set_sync_debug_mode("error")
    try:
        losses = method.step(2)
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert all(loss.is_cuda and loss.isfinite() for loss in losses.values())


@pytest.mark.parametrize("kind", [{}, {"preset": "best"}, {"method": "ddpm"}], ids=str)
def test_a_run_moves_between_cuda_and_the_cpu(images_file, tiny, tmp_path, kind, no_plots):
    train(images_file, tmp_path, tiny(**kind), device="cuda")
    resume(tmp_path, steps=8, device="cpu")
    assert resume(tmp_path, steps=10, device="cuda").log()[-1]["step"] == 10
    assert sample(tmp_path, 3, device="cuda").shape == (3, 32, 32, 3)


def test_float32_on_cuda_translates_as_the_cpu_does(domains, tiny, tmp_path, no_plots):
    train(domains, tmp_path, tiny("stargan", steps=6, precision="float32"), device="cuda")
    sets = {"images": domains["brick"], "reference": domains["enamel"][:2]}
    found, expected = (
        translate(tmp_path, to="enamel", device=device, **sets).images for device in ("cuda", "cpu")
    )
    assert (found != expected).mean() < 0.002


def test_critics_are_fitted_on_cuda():
    result = validate(count=8, steps=5, width=4, device="cuda")
    assert all(b.c_transform_bound <= result.exact + 1e-9 for b in result.critics.values())
