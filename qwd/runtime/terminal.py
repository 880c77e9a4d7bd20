"""Progress bars and untrusted text on a terminal."""

import sys
import threading
import time
from typing import Any, ClassVar, Self

_QUIET_SECONDS = 0.5


def plain(text: object) -> str:
    r"""Spell out control characters, so that a file name cannot steer the terminal.

    >>> print(plain("caf\u00e9\x1b[31m.png"))
    café\x1b[31m.png
    """
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in str(text))


def on_terminal() -> bool:
    """Whether someone is watching stderr."""
    return sys.stderr is not None and sys.stderr.isatty()


class Progress:
    """A bar on stderr that appears only on a terminal, and only once the work proves long.

    The outermost bar of the main thread is the one shown; bars inside it stay silent.
    """

    _open: ClassVar[list["Progress"]] = []  # the outermost first

    def __init__(self, description: str, total: float | None = None) -> None:
        self.description, self.total, self.done = description, total, 0.0
        self._started = time.monotonic()
        self._bar: Any = None
        self._showing: Progress | None = None

    def __enter__(self) -> Self:
        if on_terminal() and threading.current_thread() is threading.main_thread():
            self._open.append(self)
        return self

    def __exit__(self, *exception: object) -> None:
        if self in self._open:
            self._open.remove(self)
        if self._bar is not None:
            self._bar.stop()

    def advance(self, amount: float = 1) -> None:
        """Count `amount` as done, and show the current description and total."""
        self.done += amount
        if self is next((bar for bar in self._open if not isinstance(bar, Stages)), None):
            self._open[0]._show(self)

    def _show(self, stage: "Progress") -> None:
        if time.monotonic() - self._started < _QUIET_SECONDS:
            return
        self._bar = self._bar or _start_bar()
        if stage is not self._showing:  # a new estimate of the time that remains
            self._bar.reset(self._bar.task_ids[0])
            self._showing = stage
        title = "" if stage is self else self.description
        self._bar.update(
            self._bar.task_ids[0],
            description=plain(title + stage.description),
            total=stage.total,
            completed=stage.done,
        )


class Stages(Progress):
    """One line that shows the bars inside it in turn, however short, after its description."""


def _start_bar() -> Any:
    from rich import progress
    from rich.console import Console

    bar = progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(bar_width=20),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )
    bar.add_task("", total=None)
    bar.start()
    return bar
