"""The folder of a run."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Self, TypeVar, cast

from filelock import FileLock, Timeout

from qwd import InputError
from qwd.runtime.files import StrPath, atomic_write, writing

from . import checkpoint
from .config import Config, Settings, config_class
from .formats import read_json, write_json
from .method import Method, Record
from .origin import Origin

Kind = TypeVar("Kind", bound=Method)

_LOCK = ".lock"


@dataclass(frozen=True)
class Run:
    """A folder with the settings, the log, the pictures and the checkpoints of one training.

    Attributes:
        path: the folder.
        config: the settings.
        origin: where the images come from.
        keep: whether the checkpoint of each check is kept.
        dropped: settings that an earlier release trained with, and that no longer exist.
    """

    path: Path
    config: Config
    origin: Origin
    keep: bool = False
    dropped: Settings = field(default_factory=dict)

    @classmethod
    def open(cls, path: StrPath) -> Self:
        """The run in the folder `path`, from this release or any earlier one."""
        path = Path(path)
        if not path.exists():
            raise FileNotFoundError(f"There is no run at {path}.")
        if not (file := path / "config.json").is_file():
            raise InputError(f"{path} is not a run. Give the folder that holds its config.json.")
        stored = read_json(file)
        try:
            settings, origin = stored.pop("config"), Origin(**stored.pop("data"))
            return cls(path, config_class(settings["method"])(**settings), origin, **stored)
        except (KeyError, TypeError, InputError) as error:
            raise InputError(f"{file} does not describe a run: {error}") from None

    @property
    def checkpoint(self) -> Path:
        return self.path / "checkpoint.safetensors"

    @property
    def curves(self) -> Path:
        return self.path / "curves.png"

    def grid(self, step: int) -> Path:
        return self.path / "samples" / f"{step:06d}.png"

    def kept(self, step: int) -> Path:
        return self.path / "checkpoints" / f"{step:06d}.safetensors"

    def checkpoints(self) -> dict[int, Path]:
        """The kept checkpoints and the last one, by their step."""
        if not self.checkpoint.exists():
            raise FileNotFoundError(f"{self.path} has no checkpoint yet. Continue with --resume.")
        kept = self.kept(0).parent.glob("*.safetensors")
        files = {int(file.stem): file for file in kept if file.stem.isdecimal()}
        return dict(
            sorted((files | {checkpoint.step_of(self.checkpoint): self.checkpoint}).items())
        )

    def trained(
        self, kind: Callable[..., Kind], device: str = "auto", step: int | None = None
    ) -> Kind:
        """The networks of the last checkpoint, or of the one kept at `step`."""
        if not isinstance(method := self.config.build(device), cast(type, kind)):
            use = "translate" if self.origin.domains else "sample, or train with --method stargan"
            raise InputError(f"{self.path} is a {self.config.method} run. Use qgan {use}.")
        files = self.checkpoints()
        if step is not None and step not in files:
            raise InputError(
                f"{self.path} has no checkpoint of step {step}, only of "
                f"{', '.join(map(str, files))}. Training with --keep keeps one at each check."
            )
        checkpoint.load(self.checkpoint if step is None else files[step], method)
        return cast(Kind, method.eval())

    def inputs_to(self, output: Path) -> list[StrPath]:
        """What the guard of an `output` made from this run must know of: its data and records."""
        target, home = output.resolve(), self.path.resolve()
        if target in (home / self.curves.name, home / "samples" / target.name):
            raise InputError(f"{output} is part of the run {self.path}. Give another name.")
        return [self.checkpoint, *self.origin.sources]

    def save_config(self) -> None:
        content = {"config": asdict(self.config), "data": asdict(self.origin)}
        write_json(
            self.path / "config.json", content | {"keep": self.keep, "dropped": self.dropped}
        )

    def log(self) -> list[Record]:
        """One record for each check so far. A last line that a kill cut short is left out."""
        file = self.path / "log.jsonl"
        lines = file.read_bytes().split(b"\n")[:-1] if file.exists() else []
        try:
            return [json.loads(line) for line in lines if line.strip()]
        except ValueError as error:
            raise InputError(f"{file} is damaged ({error}). Mend or remove it.") from None

    def append(self, record: Record) -> None:
        with writing(self.path), (self.path / "log.jsonl").open("ab") as file:
            file.write(_line(record))

    def rewind(self, step: int) -> list[Record]:
        """Forget what was logged after the checkpoint at `step`, since it will be repeated."""
        records = [record for record in self.log() if record["step"] <= step]
        with atomic_write(self.path / "log.jsonl") as file:
            file.writelines(map(_line, records))
        return records


def _line(record: Record) -> bytes:
    return json.dumps(record, allow_nan=False).encode() + b"\n"


def check_unused(path: Path, remedy: str) -> None:
    """Refuse anything but a new or an empty folder."""
    if path.exists() and not path.is_dir():
        raise InputError(f"{path} is a file. Give a new folder.")
    # A kill before the first complete file leaves only these behind.
    if path.exists() and any(f.name != _LOCK and f.suffix != ".partial" for f in path.iterdir()):
        raise InputError(f"{path} already exists and is not empty. {remedy}")


@contextmanager
def exclusive(folder: Path) -> Iterator[None]:
    """Make `folder`, and keep other processes out of it. The system frees it after a kill."""
    folder.mkdir(parents=True, exist_ok=True)
    try:
        held = FileLock(folder / _LOCK).acquire(blocking=False)
    except Timeout:
        raise InputError(f"Another process is working in {folder}. Wait, or stop it.") from None
    with held:
        yield
