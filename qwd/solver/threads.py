"""Spreading stripes of rows over the processor's cores."""

from collections.abc import Callable, Iterable

Tally = Callable[[int], object]  # told of each number of rows that is finished


def in_stripes(
    work: Callable[[slice], object], rows: int, height: int, threads: int, done: Tally
) -> None:
    """Call `work` on each stripe of `height` rows. Ctrl-C waits only for the running stripes."""
    stripes = [slice(start, min(start + height, rows)) for start in range(0, rows, height)]

    def wait(results: Iterable[object]) -> None:
        for stripe, _ in zip(stripes, results, strict=True):
            done(stripe.stop - stripe.start)

    if threads == 1 or len(stripes) == 1:
        wait(map(work, stripes))
        return
    from concurrent.futures import ThreadPoolExecutor

    pool = ThreadPoolExecutor(threads)  # a new one each time: a kept pool would not survive a fork
    try:
        wait(pool.map(work, stripes))
    finally:
        pool.shutdown(cancel_futures=True)
