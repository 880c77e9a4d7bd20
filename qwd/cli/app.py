"""The entry point of `qwd`."""

from ..runtime.commands import App, run
from .compare import compare
from .copies import copies
from .demo import demo
from .distance import distance, verify
from .duality import duality

app = App(
    "Compare sets of colour images by the exact quaternion Wasserstein distance (QWD).\n\n"
    "Start with `qwd demo`. `qwd COMMAND --help` explains a command.",
    [compare, copies, distance, verify, duality, demo],
)


def main() -> None:
    run(app)
