"""Spreading stripes of rows over the processor's cores."""

from collections import deque
from collections.abc import Callable

Tally = Callable[[int], object]  # told of each number of rows that is finished


def in_stripes(
    work: Callable[[slice], object], rows: int, height: int, threads: int, done: Tally = int
) -> None:
    """Call `work` on each stripe of `height` rows. Ctrl-C waits only for the running stripes."""
    waiting = deque(slice(start, min(start + height, rows)) for start in range(0, rows, height))
    told = 0

    def drain(tell: bool) -> None:
        nonlocal told
        try:
            while waiting:
                try:
                    stripe = waiting.popleft()
                except IndexError:  # another thread took the last
                    return
                work(stripe)
                if tell:
                    done(stripe.stop - told)
                    told = stripe.stop
        finally:
            waiting.clear()  # after an error, the other threads start no more

    if (helpers := min(threads, len(waiting)) - 1) <= 0:
        drain(True)
        return
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(helpers) as pool:  # a kept pool would not survive a fork
        running = [pool.submit(drain, False) for _ in range(helpers)]
        drain(True)
        for helper in running:
            helper.result()
    done(rows - told)
