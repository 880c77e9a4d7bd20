"""The settings of a run, and their presets. This module does not need torch."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, Literal, Self, get_args, get_origin

from qwd.errors import InputError

GenerativeName = Literal["wqgan", "wgan", "qgan", "gan", "ddpm"]
MethodName = Literal[GenerativeName, "stargan"]
AlgebraName = Literal["real", "quaternion", "ph3", "ph4"]
Size = Literal[32, 64, 128, 256]
Constraint = Literal["clip", "penalty", "spectral", "pairwise"]
OptimizerName = Literal["rmsprop", "adam", "muon"]
Precision = Literal["auto", "float32", "bfloat16"]
PresetName = Literal["default", "paper", "best"]

INCEPTION = "inception_v3.tv_in1k"
SAMPLE_SIZES = (2, 100_000)
SEEDS = (0, 2**32 - 1)
_RANGES: dict[str, tuple[float, float]] = {
    "steps": (1, 10**9),
    "check_every": (1, 10**9),
    "width": (4, 512),
    "widest": (4, 1024),
    "depth": (0, 5),
    "diversity": (0, math.inf),
    "cycle": (0, math.inf),
    "r1": (0, math.inf),
    "latent": (4, 4096),
    "batch": (2, 4096),
    "critic_steps": (1, 100),
    "sampling_steps": (2, 1000),
    "seed": SEEDS,
    "momentum": (0, 0.999),
    "average": (0, 0.99999),
    "decay": (0, 1),
    "guide": (0, math.inf),
    "clip": (1e-12, math.inf),
    "learning_rate": (1e-12, math.inf),
    "critic_rate": (1e-12, math.inf),
}


@dataclass(frozen=True)
class Config:
    """Everything that decides a run's weights. The defaults are the paper's Algorithm 1.

    >>> Config.of("gan").optimizer, Config.of(preset="paper").steps
    ('adam', 20000)
    """

    method: MethodName = "wqgan"
    steps: int = 1000  # generator updates
    size: Size = 32
    width: int = 32  # real channels next to the image
    latent: int = 128
    batch: int = 64
    lipschitz: Constraint = "clip"
    clip: float = 0.01
    critic_steps: int = 5
    critic_norm: bool = True
    smooth: bool = False  # resampling kernels that leave no checkerboard
    optimizer: OptimizerName = "rmsprop"
    learning_rate: float = 2e-4
    critic_rate: float = 1.0  # the critic's learning rate, as a multiple of the generator's
    momentum: float = 0.5  # of Adam and Muon
    decay: float = 0.0  # the last share of the steps, over which the rates fall to zero
    average: float = 0.0  # decay of the moving average of the weights that are sampled from
    augment: bool = False
    guide: float = 0.0  # weight of the batches' debiased QWD in the generator's loss
    sampling_steps: int = 50  # of the diffusion model's 1,000
    domains: tuple = ()  # of stargan; all that the data has, unless some are named
    algebra: AlgebraName = "quaternion"
    widest: int = 128  # widths double at each level, up to this
    depth: int = 0  # how often the translator halves the image
    hin: bool = True  # hypercomplex instance normalisation, or else the real one
    init: Literal["randinteger", "xavier"] = "randinteger"
    diversity: float = 0.5  # λ_ds at the first step; it falls to 0
    cycle: float = 3.0  # λ_cyc
    r1: float = 0.1  # λ_reg
    precision: Precision = "auto"
    check_every: int = 100
    seed: int = 0

    def __post_init__(self) -> None:
        if isinstance(self.domains, list):
            object.__setattr__(self, "domains", tuple(self.domains))
        for field in fields(self):
            check_setting(
                field.name, getattr(self, field.name), field.type, _RANGES.get(field.name)
            )
        for name in ("width", "latent"):
            if self.quaternion and getattr(self, name) % 4:
                raise InputError(f"{name} must be a multiple of 4, to hold whole quaternions.")
        if self.size > 64 and self.method != "stargan":
            raise InputError(f"size must be 32 or 64 for {self.method}, not {self.size}.")
        if self.method == "stargan" and self.width > self.widest:
            raise InputError(f"width {self.width} exceeds widest {self.widest}. Raise widest too.")
        if self.method == "stargan" and self.size >> self.depth < 2:
            raise InputError(f"depth {self.depth} would leave one pixel of {self.size}. Lower it.")
        if self.wasserstein and self.critic_norm and self.lipschitz == "penalty":
            raise InputError(
                "A gradient penalty needs scores that do not depend on the batch. "
                "Turn critic_norm off, or choose another constraint."
            )

    @property
    def quaternion(self) -> bool:
        return self.method in ("wqgan", "qgan")

    @property
    def wasserstein(self) -> bool:
        return self.method in ("wqgan", "wgan")

    @classmethod
    def of(cls, method: MethodName = "wqgan", preset: PresetName = "default", **given: Any) -> Self:
        """The method's usual settings, then the preset's, then the `given` ones."""
        check_setting("method", method, MethodName)
        if unknown := given.keys() - {field.name for field in fields(cls)}:
            raise InputError(f"There is no setting {', '.join(sorted(unknown))}.")
        if idle := given.keys() & _IDLE[method]:
            raise InputError(f"{method} makes no use of {', '.join(sorted(idle))}: leave it out.")
        if preset == "best" and method not in ("wqgan", "wgan"):
            raise InputError(f"The preset best is a recipe for wqgan and wgan, not for {method}.")
        usual = _METHODS[method] | _CONSTRAINTS.get(given.get("lipschitz", ""), {})
        config = cls(method=method, **usual | preset_settings(preset, method, given) | given)
        if "clip" in given and config.lipschitz != "clip":
            raise InputError(f"clip has no effect with the constraint {config.lipschitz}.")
        if "momentum" in given and config.optimizer == "rmsprop":
            raise InputError(f"momentum has no effect with the optimizer {config.optimizer}.")
        if "init" in given and not config.algebra.startswith("ph"):
            raise InputError(f"init has no effect with the algebra {config.algebra}.")
        return config


def preset_settings(preset: str, method: str, given: Mapping[str, Any]) -> dict[str, Any]:
    """What `preset` sets. The shape of stargan's networks follows the `given` size."""
    check_setting("preset", preset, PresetName)
    if method != "stargan":
        return dict(_PRESETS[preset])
    size = given.get("size", 128 if preset == "paper" else Config.size)
    check_setting("size", size, Size)
    if preset != "paper":
        return {"depth": size.bit_length() - 6}
    return _PAPER_STARGAN | {"size": size, "width": 2**14 // size, "depth": size.bit_length() - 5}


def check_setting(
    name: str, value: Any, kind: Any, limits: tuple[float, float] | None = None
) -> None:
    """Refuse a `value` that is not of `kind`, a type or a Literal, or is outside its `limits`."""
    if get_origin(kind) is Literal:
        valid, expected = value in get_args(kind), f"one of {', '.join(map(str, get_args(kind)))}"
    elif limits is None:
        valid, expected = isinstance(value, kind), f"a {kind.__name__}"
    else:
        low, high = limits
        valid = isinstance(value, int | kind) and low <= value <= high and value != math.inf
        expected = "a whole number" if kind is int else "a number"
        expected += f" of at least {low:g}" if high >= 10**9 else f" from {low:g} to {high:g}"
    if not valid:
        raise InputError(f"{name} must be {expected}, not {value!r}.")


_CROSS_ENTROPY = {"optimizer": "adam", "critic_steps": 1}
_METHODS: dict[str, dict[str, Any]] = {
    "wqgan": {},
    "wgan": {},
    "qgan": _CROSS_ENTROPY,
    "gan": _CROSS_ENTROPY,
    "ddpm": {"optimizer": "adam", "momentum": 0.9, "average": 0.9999},
    "stargan": {
        "learning_rate": 1e-3,
        "decay": 0.5,
        "batch": 8,
        "latent": 16,
        "optimizer": "adam",
        "momentum": 0.0,
        "average": 0.999,
        "augment": True,
    },
}
# Batch norm would undo what these two constrain.
_CONSTRAINTS: dict[str, dict[str, Any]] = {
    "penalty": {"optimizer": "adam", "critic_norm": False},
    "spectral": {"optimizer": "adam", "critic_norm": False},
    "pairwise": {"optimizer": "adam"},
}
_ADVERSARIAL = {
    "latent",
    "critic_steps",
    "critic_norm",
    "critic_rate",
    "augment",
    "guide",
    "smooth",
}
_STARGAN = {"domains", "algebra", "widest", "depth", "hin", "init", "diversity", "cycle", "r1"}
_IDLE = {
    "wqgan": {"sampling_steps", *_STARGAN},
    "wgan": {"sampling_steps", *_STARGAN},
    "qgan": {"sampling_steps", "lipschitz", "clip", *_STARGAN},
    "gan": {"sampling_steps", "lipschitz", "clip", *_STARGAN},
    "ddpm": {"lipschitz", "clip", *_ADVERSARIAL, *_STARGAN},
    "stargan": {
        "sampling_steps",
        "lipschitz",
        "clip",
        "critic_steps",
        "critic_norm",
        "guide",
        "smooth",
    },
}
_PAPER_STARGAN = {
    "steps": 100_000,
    "check_every": 1000,
    "widest": 512,
    "learning_rate": 1e-4,
    "diversity": 1.0,
    "cycle": 1.0,
    "r1": 1.0,
    "decay": 0.0,
}
_PRESETS: dict[str, dict[str, Any]] = {
    "default": {},
    "paper": {"steps": 20_000, "check_every": 500, "width": 64, "sampling_steps": 1000},
    "best": {
        "steps": 4500,
        "check_every": 500,
        "lipschitz": "pairwise",
        "critic_steps": 1,
        "critic_norm": False,
        "batch": 16,
        "latent": 32,
        "smooth": True,
        "optimizer": "muon",
        "learning_rate": 4e-3,
        "momentum": 0.0,
        "decay": 0.5,
        "average": 0.999,
        "guide": 0.5,
    },
}
