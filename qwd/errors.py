"""The exceptions that qwd raises."""

from importlib.util import find_spec


class InputError(ValueError):
    """A mistake in what the caller gave. The message names the cause and the remedy."""


class SolverError(RuntimeError):
    """A result could not be certified, so none is returned."""


def require_extra(extra: str, purpose: str, *modules: str) -> None:
    """Say what to install if one of the `modules` that `purpose` needs is missing."""
    for module in modules:
        if find_spec(module) is None:
            raise InputError(
                f"{purpose} needs {module}, which is not installed. "
                f'In the qwd source folder, run: pip install ".[{extra}]"'
            )
