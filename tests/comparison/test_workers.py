import multiprocessing
import sys
from concurrent.futures import ThreadPoolExecutor

import matplotlib
import pytest

import qwd

X, Y = (qwd.house_numbers(20, size=8, seed=seed) for seed in (0, 1))


def judge(_):
    return qwd.compare(X, Y).to_dict()


@pytest.fixture(scope="module")
def alone():
    return judge(0)


def test_several_threads(alone):
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(judge, range(2))) == [alone] * 2


@pytest.mark.skipif(sys.platform != "linux", reason="forks only on Linux")
def test_a_daemonic_forked_worker(alone):
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(judge, [0]).get(300) == alone


def test_reports_from_several_threads_are_equal_and_leave_the_callers_style(tmp_path):
    result = qwd.compare(X[:2], Y[:2])
    paths = [tmp_path / f"{n}.html" for n in range(3)]
    with matplotlib.rc_context({"font.size": 33}), ThreadPoolExecutor(3) as pool:
        list(pool.map(result.save_report, paths))
        assert matplotlib.rcParams["font.size"] == 33
    assert len({path.read_bytes() for path in paths}) == 1
