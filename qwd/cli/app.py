"""The entry point of `qwd`."""

from .common import new_app, run
from .compare import compare
from .demo import demo
from .distance import distance, verify
from .duality import duality

app = new_app("The exact, certified quaternion Wasserstein distance between sets of colour images.")
for command in (compare, distance, verify, duality, demo):
    app.command()(command)


def main() -> None:
    run(app)
