"""The entry point of `qwd`."""

from .common import new_app, run

app = new_app("The exact, certified quaternion Wasserstein distance between sets of colour images.")


def main() -> None:
    run(app)
