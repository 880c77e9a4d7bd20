import multiprocessing
import sys

import huggingface_hub
import numpy as np
import pytest
import safetensors.torch
import timm
import torch

import qwd
from qwd import InputError
from qwd.features import feature_extractor
from qwd.features.pretrained import Pretrained
from qwd.runtime.hub import load_model

SMALL = "test_vit.r160_in1k"


@pytest.fixture(scope="module")
def images():
    return np.asarray(qwd.house_numbers(5))


@pytest.fixture
def hub(monkeypatch, tmp_path):
    """Serves random weights for a model in place of the hub, and returns timm's own network."""

    def publish(name):
        torch.manual_seed(0)
        network = timm.create_model(name).eval()
        for key, value in network.state_dict().items():
            if key.endswith(("running_mean", "running_var")):
                value.uniform_(0.5, 1.5)
        safetensors.torch.save_model(network, tmp_path / "model.safetensors")
        monkeypatch.setattr(
            huggingface_hub, "hf_hub_download", lambda _, f, **__: str(tmp_path / f)
        )
        return network

    return publish


def timms_own(network, images):
    settings = timm.data.resolve_model_data_config(network) | {"crop_pct": 1.0}
    prepare = timm.data.create_transform(**settings)
    with torch.no_grad():
        batch = prepare(torch.tensor(images).movedim(3, 1) / 255)
        maps = network.forward_features(batch)
        return network.forward_head(maps, pre_logits=True), network.forward_head(maps)


@pytest.mark.parametrize("name", [SMALL, "test_byobnet.r160_in1k", "test_resnet.r160_in1k"])
def test_features_and_logits_are_timms_own(hub, images, name):
    features, logits = timms_own(hub(name), images)
    extract = feature_extractor(name, device="cpu", precision="float32")
    ours = extract(images)
    assert (ours.dtype, extract.name) == (np.float32, name)
    np.testing.assert_allclose(ours, features, atol=1e-4, rtol=1e-3)
    np.testing.assert_allclose(extract.logits(ours), logits, atol=1e-4, rtol=1e-3)


def test_the_batch_size_changes_nothing(hub, images):
    hub("test_byobnet")
    extract = feature_extractor("test_byobnet", precision="float32", batch_size=5)
    assert extract.name == "test_byobnet.r160_in1k"
    np.testing.assert_allclose(
        feature_extractor(extract, batch_size=2)(images), extract(images), atol=1e-5
    )


@pytest.mark.skipif(sys.platform != "linux", reason="forks only on Linux")
def test_a_worker_forked_after_torch_used_its_threads(hub, images):
    hub(SMALL)
    threads, fork = torch.get_num_threads(), multiprocessing.get_context("fork")
    torch.set_num_threads(2)
    try:
        expected = feature_extractor(SMALL, device="cpu")(images)

        def check():
            ours = feature_extractor(SMALL, device="cpu")(images)
            np.testing.assert_allclose(ours, expected, atol=1e-4)

        (worker := fork.Process(target=check, daemon=True)).start()
    finally:
        torch.set_num_threads(threads)
    worker.join(300)
    assert worker.exitcode == 0


def test_pretrained_inception_is_close_to_timms_own_at_any_batch_size(images):
    name = "inception_v3.tv_in1k"
    try:
        extract = feature_extractor(name, batch_size=3)
    except InputError as error:
        pytest.skip(str(error))
    file = huggingface_hub.try_to_load_from_cache(f"timm/{name}", "model.safetensors")
    network = timm.create_model(name, pretrained=True, pretrained_cfg_overlay={"file": file})
    expected = timms_own(network.eval(), images[:3])[0].numpy()
    for ours in (extract(images[:3]), feature_extractor(extract, batch_size=1)(images[:3])):
        assert np.linalg.norm(ours - expected) < 0.05 * np.linalg.norm(expected)


def test_dinov2_recognises_an_image_in_other_light(images):
    try:
        extract = feature_extractor("dinov2")
    except InputError as error:
        pytest.skip(str(error))
    first, brighter, other = extract(np.stack([images[0], images[0] // 2 + 99, images[1]]))
    assert (extract.name, first.shape) == ("dinov2", (384,))
    assert np.linalg.norm(first - brighter) < np.linalg.norm(first - other)


def test_a_references_features_are_cached_by_content(hub, monkeypatch):
    hub(SMALL)
    x, y = np.split(qwd.house_numbers(40, size=8), 2)
    seen, forward = [], Pretrained.__call__
    monkeypatch.setattr(Pretrained, "__call__", lambda s, b: seen.extend(b) or forward(s, b))
    first = qwd.Reference(x, features=SMALL).scores(y)
    seen.clear()
    assert qwd.Reference(x.copy(), features=SMALL).scores(y) == first
    assert len(seen) == len(y) + 1  # one image of x vouches for the weights
    x[7, 0, 0] ^= 255
    assert qwd.Reference(x, features=SMALL).scores(y) != first


def test_a_truncated_cache_file_is_replaced(hub, images, tmp_path):
    hub(SMALL)
    extract = feature_extractor(SMALL)
    expected = extract.cached(images)
    (file,) = (tmp_path / "cache").iterdir()
    file.write_bytes(file.read_bytes()[:200])
    np.testing.assert_array_equal(extract.cached(images), expected)
    np.testing.assert_array_equal(np.load(file), expected)


def test_float32_is_neither_tf32_nor_a_callers_autocast(hub, images, monkeypatch):
    network, seen = hub(SMALL), []
    extract = feature_extractor(SMALL, precision="float32")
    expected, forward = extract(images), type(network).forward_features

    def watched(self, x):
        seen.append(torch.backends.cudnn.conv.fp32_precision)
        return forward(self, x)

    monkeypatch.setattr(type(network), "forward_features", watched)
    with torch.autocast("cpu"):
        np.testing.assert_array_equal(extract(images), expected)
    assert seen == ["ieee"]


def test_a_function_gets_batches_that_it_may_change(images):
    def corner(batch):
        values = torch.tensor(batch[:, :2, 0] / 2, requires_grad=True)
        batch[:] = 0
        return values

    extract = feature_extractor(corner, batch_size=2)
    assert extract.name == "corner"
    np.testing.assert_array_equal(extract(images), images[:, :2, 0].reshape(5, 6) / 2)
    assert images.any()
    with pytest.raises(InputError, match="no classes"):
        extract.logits(extract(images))


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda batch: np.zeros((7, 2)), "one row"),
        (lambda batch: None, "one row"),
        (lambda batch: {"features": 1}, "array of numbers"),
        (lambda batch: np.zeros((len(batch), len(batch))), "equally many"),
        (lambda batch: np.full((len(batch), 2), np.nan if len(batch) == 1 else 0), "image 4"),
    ],
)
def test_a_function_that_misbehaves_is_named(images, function, message):
    with pytest.raises(InputError, match=message):
        feature_extractor(function, batch_size=2)(images)


def test_mistakes_are_named(images):
    with pytest.raises(InputError, match="uint8"):
        feature_extractor(np.mean)(images / 255)
    with pytest.raises(InputError, match="Did you mean inception_v3"):
        feature_extractor("inceptoin_v3.tv_in1k")
    with pytest.raises(InputError, match="no model"):
        feature_extractor("inception_v3.no_such_tag")
    with pytest.raises(InputError, match="device must be"):
        feature_extractor(SMALL, device="gpu")


def test_only_safetensors_are_asked_for_and_their_absence_is_explained(monkeypatch):
    asked = set()

    def missing(repository, file, **options):
        asked.add(file)
        raise FileNotFoundError(file)

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", missing)
    with pytest.raises(InputError, match="Cannot get the safetensors weights"):
        feature_extractor(SMALL)
    assert asked == {"model.safetensors"}


def test_a_torchvision_of_another_build_is_named(tmp_path, monkeypatch):
    (tmp_path / "timm.py").write_text(
        "raise RuntimeError('operator torchvision::nms does not exist')"
    )
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "timm", raising=False)
    with pytest.raises(qwd.InputError, match="different builds"):
        qwd.feature_extractor("resnet18.a1_in1k")


def test_a_models_stages_get_its_published_weights(hub):
    whole, x = hub("test_resnet.r160_in1k"), torch.randn(2, 3, 64, 64)
    stages, _ = load_model("test_resnet.r160_in1k", features_only=True, out_indices=(1, 4))
    torch.testing.assert_close(stages(x)[-1], whole.forward_features(x))
