"""Every way of computing costs gives the same certified answer."""

import multiprocessing
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from scipy.spatial.distance import cdist

import qwd
from qwd.solver import backends, candidates, euclidean, nearest, optimise, resources, vnni
from qwd.solver.torch_costs import TorchCosts

needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device")


def on_torch(device):
    return lambda *sets: TorchCosts.upload(
        euclidean.ByteBlasCosts(*sets), torch.device(device), True
    )


BYTE_SOURCES = [
    euclidean.ByteBlasCosts,
    euclidean.DirectCosts,
    pytest.param(
        euclidean.VnniCosts,
        marks=pytest.mark.skipif(not vnni.has_feature("avx512vnni"), reason="no AVX-512 VNNI"),
    ),
    on_torch("cpu"),
    pytest.param(on_torch("cuda"), marks=needs_cuda),
]


@pytest.mark.parametrize("source", BYTE_SOURCES)
@pytest.mark.parametrize("depth", [33, 34, 35, 36, 1025, 4099, 33_030, 66_051, 66_052, 140_001])
def test_byte_products_are_exact(source, depth):
    rng = np.random.default_rng(depth)
    x, y = (rng.integers(0, 256, (n if depth < 5000 else 5, depth), np.uint8) for n in (70, 55))
    x[0], x[1], y[0], y[1] = 0, 255, 0, 255
    rows, columns = np.delete(np.arange(len(x)), 2), np.delete(np.arange(len(y)), 3)
    expected = cdist(x[rows], y[columns], "sqeuclidean")
    costs = source(x, y, 1.0)
    assert np.array_equal(costs.entries(rows, columns, int), expected)
    assert np.array_equal(costs.transposed().entries(columns, rows, int), expected.T)


def test_float_products_do_not_cancel():
    rng = np.random.default_rng(0)
    centres = 1e4 * rng.normal(size=(3, 50))
    x, y = (centres[rng.integers(0, 3, 200)] + 1e-4 * rng.normal(size=(200, 50)) for _ in "xy")
    y[:5] = x[:5] + 1e-11
    everyone = np.arange(200)
    squares = euclidean.FloatBlasCosts(x, y, 1.0).entries(everyone, everyone, int)
    np.testing.assert_allclose(squares, cdist(x, y, "sqeuclidean"), rtol=1e-11)


@pytest.mark.parametrize("count", [1, 7, 300, 1000])
def test_nearest_among_ties(count):
    x, y = np.random.default_rng(0).integers(0, 3, (2, 700, 40), np.uint8)
    indices, distances = nearest(x, y, count)
    assert np.array_equal(distances, np.sort(cdist(x, y), axis=1)[:, :count])
    assert np.array_equal(distances, np.take_along_axis(cdist(x, y), indices, axis=1))
    assert all(len(set(line)) == len(line) for line in indices)


@pytest.mark.parametrize(
    "way", ["dense", "stored", "streamed", "torch", pytest.param("cuda", marks=needs_cuda)]
)
def test_images_agree_on_every_path(image_problem, certified, monkeypatch, way):
    x, y, weights, costs, optimum = image_problem
    if way == "dense":
        monkeypatch.setattr(optimise, "_MOST_DENSE_PAIRS", costs.size)
    if way == "streamed":
        monkeypatch.setattr(resources, "_MOST_STORED_BYTES", 0)
    device = way if way in ("torch", "cuda") else "cpu"
    result = qwd.transport(x, y, weights_x=weights[0], weights_y=weights[1], device=device)
    assert certified(result, costs, *weights) == pytest.approx(optimum, rel=1e-11)


@pytest.mark.parametrize(("depth", "shift"), [(1, 1), (2, 1), (3, 0), (100, 0.1)])
def test_float_vectors(certified, pot, depth, shift):
    rng = np.random.default_rng(depth)
    x, y = rng.normal(size=(1400, depth)), rng.normal(shift, size=(1100, depth)).astype(np.float32)
    costs = cdist(x, y)
    assert certified(qwd.transport(x, y), costs) == pytest.approx(pot(costs), rel=1e-11)


@pytest.mark.parametrize("near_copy", [False, True])
def test_distinct_images_take_one_sweep(monkeypatch, near_copy):
    shapes, sweep = [], candidates.Candidates.sweep
    monkeypatch.setattr(
        candidates.Candidates,
        "sweep",
        lambda pool, g: (shapes.append(pool.costs.shape), sweep(pool, g)),
    )
    x, y = (qwd.house_numbers(3000, size=16, seed=seed) for seed in (0, 1))
    qwd.distance(x, x[::-1] ^ 1 if near_copy else y)
    assert shapes.count((3000, 3000)) == 1


@pytest.mark.parametrize(("slow", "wrong"), [(False, False), (True, False), (False, True)])
def test_torch_is_chosen_only_if_faster_and_right(monkeypatch, slow, wrong):
    x, y = np.random.default_rng(0).integers(0, 256, (2, 100, 64), np.uint8)
    clock = iter([0, 0, 10, 0, 0, 20 if slow else 1])
    monkeypatch.setattr(backends, "perf_counter", lambda: next(clock))
    if wrong:
        product = torch._int_mm
        monkeypatch.setattr(torch, "_int_mm", lambda a, b: product(a, b).clamp(max=32767))
    chosen = backends._faster_product(euclidean.ByteBlasCosts(x, y, 1.0))
    assert isinstance(chosen, TorchCosts) == (not slow and not wrong)


@pytest.mark.skipif(torch.cuda.is_available(), reason="a CUDA device is present")
def test_a_missing_gpu_is_an_error():
    with pytest.raises(qwd.InputError, match="no device"):
        qwd.distance([[0]], [[1]], device="cuda")


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_threads_and_forked_workers():
    x, y = qwd.house_numbers(1200, size=16), qwd.house_numbers(1000, size=16, seed=1)
    expected = qwd.distance(x, y)
    with ThreadPoolExecutor(3) as threads:
        assert list(threads.map(qwd.distance, [x] * 3, [y] * 3)) == [expected] * 3
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(qwd.distance, (x, y)).get(60) == expected
    loader = torch.utils.data.DataLoader(
        [(x, y)], None, num_workers=1, collate_fn=lambda sets: qwd.distance(*sets), timeout=60,
        multiprocessing_context="fork",
    )  # fmt: skip
    assert list(loader) == [expected]


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.skipif(multiprocessing.get_all_start_methods()[0] != "fork", reason="fork not default")
def test_a_forked_worker_does_not_choose_torch(monkeypatch):
    monkeypatch.setattr(backends, "_faster_product", lambda local: "torch")
    points = np.zeros((3, 64), np.uint8)
    local = euclidean.ByteBlasCosts(points, points, 1.0)
    local.nanoseconds = 1e12

    def check():
        assert backends._on_device(local, resources.Resources("cpu")) is local

    worker = multiprocessing.Process(target=check)
    worker.start()
    worker.join()
    assert worker.exitcode == 0
    assert backends._on_device(local, resources.Resources("cpu")) == "torch"
