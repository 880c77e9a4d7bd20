"""The Dask cluster that a command's options ask for."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ..errors import InputError, require_extra


@contextmanager
def cluster(scheduler: str | None, workers: int | None) -> Iterator[Any]:
    """The Dask client that the options ask for, or None."""
    if scheduler is None and workers is None:
        yield None
        return
    if scheduler is not None and workers is not None:
        raise InputError("Give --scheduler for a running cluster or --workers for a new one.")
    if workers is not None and workers < 1:
        raise InputError(f"--workers must be at least 1, not {workers}.")
    require_extra("dask", "A cluster", "distributed", "cryptography")
    from ..solver.costs.cluster import connect

    with connect(scheduler, workers) as client:
        yield client
