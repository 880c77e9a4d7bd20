import os
import signal
import subprocess
import sys
import threading

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from qwd import InputError
from qwd.images import load_images, parallel, pipeline

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="forks only on Linux")


@pytest.fixture(params=["threads", pytest.param("processes", marks=linux_only)])
def workers(request, monkeypatch):
    monkeypatch.setattr(pipeline, "cores", lambda: 3)
    monkeypatch.setattr(parallel, "can_fork", lambda: request.param == "processes")
    monkeypatch.setattr(pipeline, "_BATCH_IMAGES", 4)
    monkeypatch.setattr(pipeline, "_FORK_FROM_IMAGES", 0)
    monkeypatch.setattr(pipeline, "_TINY_PIXELS", 0)


@pytest.mark.parametrize("kind", ["folder", "zip", "tar", "tar.gz"])
def test_workers_keep_the_order_and_report_faults(kind, workers, encode, pack):
    images = np.random.default_rng(0).integers(0, 256, (40, 4, 4, 3), np.uint8)
    files = {f"{n:02}.png": encode(images[n]) for n in np.random.default_rng(0).permutation(40)}
    path = pack({**files, "05a.png": b"broken"}, kind)
    assert_array_equal(load_images(path, skip_unreadable=True), images)
    with pytest.raises(InputError, match=r"05a\.png"):
        load_images(path)
    with pytest.raises(InputError, match=r"05a\.png.* is 4x2"):
        load_images(pack({**files, "05a.png": encode(images[0, :2])}, kind, "other"))


@linux_only
def test_forked_workers_share_the_tasks_and_are_reaped():
    processes = list(parallel.forked_map(lambda _: os.getpid(), range(6), 3))
    assert len(set(processes)) == 3
    for child in processes[1:3]:
        with pytest.raises(ChildProcessError):
            os.waitpid(child, os.WNOHANG)


@linux_only
def test_the_tasks_of_a_dead_worker_are_still_done():
    parent = os.getpid()

    def square(number):
        if number > 4 and os.getpid() != parent:
            os._exit(9)
        return number**2

    assert list(parallel.forked_map(square, range(12), 3)) == [n**2 for n in range(12)]


def test_no_fork_beside_other_threads():
    answers = []
    thread = threading.Thread(target=lambda: answers.append(parallel.can_fork()))
    thread.start()
    thread.join()
    assert answers == [False]


@linux_only
def test_a_script_without_a_main_guard_and_its_daemonic_workers(batch, encode, pack):
    path = pack({f"{n}.png": encode(batch[0]) for n in range(9)}, "zip")
    script = f"""
import multiprocessing, qwd.images
from qwd.images import parallel, pipeline
pipeline.cores, pipeline._FORK_FROM_IMAGES, pipeline._BATCH_IMAGES = lambda: 2, 0, 1
def total(_):
    return int(qwd.images.load_images({str(path)!r}).pixels.sum())
print("once", total(0))
with multiprocessing.get_context("fork").Pool(1) as pool:
    print(*pool.map(total, [0]))
"""
    output = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert output.split() == ["once", *[str(9 * batch[0].sum())] * 2]


@linux_only
@pytest.mark.parametrize("fork", [False, True])
def test_ctrl_c_ends_the_reading_and_the_workers(fork, encode, pack):
    path = pack({"a.png": encode(np.zeros((64, 64), np.uint8))}) / "a.png"
    script = f"""
import os, signal, time, qwd.images
from qwd.images import parallel, pipeline
signal.signal(signal.SIGINT, signal.default_int_handler)
pipeline.cores, parallel.can_fork, decode = lambda: 2, lambda: {fork}, pipeline.decode
def slowly(data):
    os.write(1, b".")
    time.sleep(0.02)
    return decode(data)
pipeline.decode = slowly
qwd.images.load_images([{str(path)!r}] * 2100)
"""
    command = [sys.executable, "-c", script]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        process.stdout.read(4)
        process.send_signal(signal.SIGINT)
        decoded_afterwards = len(process.stdout.read())  # returns once every worker has gone
    assert process.returncode == -signal.SIGINT
    assert decoded_afterwards < 100
