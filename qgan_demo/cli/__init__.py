"""The entry point of `qgan`. Commands load torch only when they run."""

from qwd.cli.common import new_app, run

from .checks import evaluate, validate
from .experiment import experiment
from .sample import sample
from .train import train
from .translate import translate

app = new_app("Train the Wasserstein quaternion GAN, and check its critic against the exact QWD.")
for command in (train, sample, validate, evaluate, experiment, translate):
    app.command()(command)


def main() -> None:
    run(app)
