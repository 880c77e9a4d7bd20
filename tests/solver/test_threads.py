import threading
import time

import pytest

from qwd.solver.threads import in_stripes


@pytest.mark.parametrize("threads", [1, 4])
def test_each_row_is_worked_on_and_counted_once(threads):
    seen, counted = [], []

    def work(stripe):
        time.sleep(0.001)
        seen.extend(range(stripe.start, stripe.stop))

    in_stripes(work, 1000, 7, threads, counted.append)
    assert sorted(seen) == list(range(1000))
    assert sum(counted) == 1000 and min(counted) >= 0


@pytest.mark.parametrize("on_main_thread", [False, True])
def test_an_error_in_any_thread_is_raised_and_stops_the_rest(on_main_thread):
    started = []

    def work(stripe):
        started.append(stripe)
        if (threading.current_thread() is threading.main_thread()) == on_main_thread:
            raise MemoryError
        time.sleep(0.01)

    with pytest.raises(MemoryError):
        in_stripes(work, 1000, 1, 2)
    assert len(started) < 500
