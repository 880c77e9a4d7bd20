"""Every public function and command on inputs off the main path, each beside a peer."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

Job = Callable[[], object]


class Case(NamedTuple):
    """A row of the table. `prepare(scale)` makes the input, and returns our job and the peers'."""

    job: str  # with its usual size
    peer: str
    prepare: Callable[[int], Sequence[Job]]
    growth: float | None = 10  # of the job's own work at ten times the size; None if it has none
