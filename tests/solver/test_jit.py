"""When loops are compiled, and what becomes of a cache that cannot be used."""

import importlib
import multiprocessing
import os
import subprocess
import sys
import threading
import time

import numpy as np
import pytest
from numba.core import caching, config
from numba.core.compiler_lock import global_compiler_lock

import qwd
from qwd.processors import cores
from qwd.solver import compiler


def run(script, **environment):
    command = [sys.executable, "-c", f"import sys, numpy, qwd\n{script}"]
    subprocess.run(command, check=True, env={**os.environ, **environment})


@pytest.mark.parametrize("m", [60, 45])
def test_a_first_small_job_loads_no_heavy_library_and_gives_the_same_result(m):
    images = f"numpy.random.default_rng(0).integers(0, 256, (60 + {m}, 4, 4, 3), 'u1')"
    call = f"qwd.transport(*numpy.split({images}, [60])).f.tolist()"
    heavy = "{'numba', 'scipy', 'torch', 'ot', 'rich'} & set(sys.modules)"
    run(f"f = {call}; assert not {heavy}; qwd.solver.expect_many_jobs(); assert f == {call}")


def test_cached_loops_load_without_the_compiler():
    job = "qwd.distance(*numpy.random.default_rng(0).random((2, 50, 2)))"
    exec(job, {"qwd": qwd, "numpy": np})
    run(f"{job}; {job}; assert 'numba' in sys.modules and 'numba.np.linalg' not in sys.modules")


def test_the_first_jobs_after_installing_compile_nothing(tmp_path):
    x, y = qwd.house_numbers(700, size=8), qwd.house_numbers(600, size=8, seed=1)
    sets = "qwd.house_numbers(700, size=8), qwd.house_numbers(600, size=8, seed=1)"
    check = f"assert abs(qwd.distance({sets}) - {qwd.distance(x, y)}) < 1e-12\n"
    run(2 * check, NUMBA_CACHE_DIR=str(tmp_path))
    assert [path.name for path in tmp_path.glob("*/*")] == ["postponed"]


@pytest.fixture
def new_process(tmp_path, monkeypatch):
    """Makes a small kernel as a new process would see it, with its cache in `tmp_path`."""
    (tmp_path / "loop.py").write_text("def double(value):\n    return 2 * value\n")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(config, "CACHE_DIR", str(tmp_path))

    def start():
        monkeypatch.setattr(compiler, "_postponed", 0)
        sys.modules.pop("loop", None)
        return compiler.dispatcher(importlib.import_module("loop").double, [])

    return start


def test_compiling_is_put_off_across_processes_but_not_for_ever(new_process):
    assert [compiler.postpone([new_process()], 2, 5) for _ in range(3)] == [True, True, False]
    assert new_process()(1) == 2
    assert not compiler.postpone([new_process()], 1, 5)


@pytest.mark.parametrize("ending", ["nbi", "nbc"])
def test_a_truncated_cache_is_rebuilt(new_process, tmp_path, ending):
    new_process()(1)
    (file,) = tmp_path.glob(f"*/*.{ending}")
    file.write_bytes(file.read_bytes()[:50])
    assert new_process()(2) == 4
    mended = new_process()
    assert mended(3) == 6 and mended.stats.cache_hits


@pytest.mark.parametrize(
    ("owner", "step"),
    [(caching._CacheLocator, "ensure_cache_path"), (caching.IndexDataCacheFile, "_open_for_write")],
)
def test_a_read_only_or_full_cache_is_done_without(new_process, monkeypatch, owner, step):
    def fail(*_):
        raise OSError("cannot write")

    monkeypatch.setattr(owner, step, fail)
    kernel = new_process()
    assert [compiler.postpone([kernel], 3, 5) for _ in range(2)] == [True, False]
    assert kernel(2) == 4


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_fork_while_another_thread_compiles(new_process):
    kernel, started = new_process(), threading.Event()

    def compile_slowly():
        with global_compiler_lock:
            started.set()
            time.sleep(0.1)

    threading.Thread(target=compile_slowly).start()
    started.wait()
    worker = multiprocessing.get_context("fork").Process(target=kernel, args=(1,), daemon=True)
    worker.start()
    worker.join(60)
    assert worker.exitcode == 0


@pytest.mark.skipif(sys.platform != "linux" or cores() == 1, reason="needs forks and two cores")
def test_a_first_comparison_leaves_the_searches_to_another_process(tmp_path):
    script = """
from qwd.solver import jit, paths
sets = qwd.house_numbers(20, size=8), qwd.house_numbers(20, size=8, seed=1) // 4
assert qwd.compare(*sets).verdict == "different"
statistics = jit._compile(paths.augment.__wrapped__).stats
assert statistics.cache_hits and not statistics.cache_misses
"""
    run(script, NUMBA_CACHE_DIR=str(tmp_path))
