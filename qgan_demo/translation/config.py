"""The settings of translation."""

from dataclasses import dataclass
from typing import Any, ClassVar, Literal, get_type_hints

import torch

import qwd

from ..layers import QUATERNION, REAL, parameterised
from ..layers.algebra import Init
from ..training.config import Config, Settings, check_setting, setting
from .domains import load_domains
from .networks import Design
from .projected import ProjectedStarGAN
from .stargan import StarGAN


@dataclass(frozen=True, kw_only=True)
class StarGANConfig(Config):
    size: Literal[32, 64, 128, 256] = 32  # type: ignore[assignment]
    batch: int = setting(8, 2, 4096)
    learning_rate: float = setting(1e-3, 1e-12)
    momentum: float = setting(0.0, 0, 0.999)
    decay: float = setting(0.5, 0, 1)
    average: float = setting(0.999, 0, 0.99999)
    domains: tuple[str, ...] = ()  # all that the data has, unless some are named
    algebra: Literal["real", "quaternion", "ph3", "ph4"] = "quaternion"
    networks: Literal["paper", "projected"] = "paper"
    latent: int = setting(16, 4, 4096)
    widest: int = setting(128, 4, 1024)  # widths double at each level, up to this
    depth: int = setting(0, 0, 5)  # how often the generator halves the image
    hin: bool = True  # hypercomplex instance normalisation, or else the real one
    init: Init = "randinteger"
    augment: bool = True
    diversity: float = setting(0.5, 0)  # λ_ds at the first step; it falls to 0
    cycle: float = setting(3.0, 0)  # λ_cyc
    r1: float = setting(0.1, 0)  # λ_reg

    presets: ClassVar[dict[str, Settings]] = {
        "default": {},
        "best": {
            "steps": 7000,
            "check_every": 1000,
            "networks": "projected",
            "algebra": "ph4",
            "batch": 16,
            "optimizer": "muon",
            "learning_rate": 3e-3,
            "momentum": 0.5,
        },
        "paper": {
            "steps": 100_000,
            "size": 128,
            "check_every": 1000,
            "widest": 512,
            "learning_rate": 1e-4,
            "diversity": 1.0,
            "cycle": 1.0,
            "r1": 1.0,
            "decay": 0.0,
        },
    }

    def __post_init__(self) -> None:
        if isinstance(self.domains, list):
            object.__setattr__(self, "domains", tuple(self.domains))
        super().__post_init__()
        if self.width > self.widest:
            raise qwd.InputError(
                f"width {self.width} exceeds widest {self.widest}. Raise that too."
            )
        if self.size >> self.depth < 2:
            raise qwd.InputError(f"depth {self.depth} leaves one pixel of {self.size}. Lower it.")

    @classmethod
    def preset(cls, name: str, given: Settings) -> Settings:
        """The shape of the networks follows the size of the images."""
        settings = super().preset(name, given)
        size = ({"size": cls.size} | settings | given)["size"]
        check_setting("size", size, get_type_hints(cls)["size"])
        if name == "paper":
            return settings | {"size": size, "width": 2**14 // size, "depth": size.bit_length() - 5}
        coarsest = 4 if name == "best" else 32
        return settings | {"depth": min(5, (size // coarsest).bit_length() - 1)}

    def without_effect(self) -> dict[str, str]:
        idle = {} if self.algebra.startswith("ph") else {"init": f"the algebra {self.algebra}"}
        if self.networks == "projected":
            idle |= dict.fromkeys(("hin", "diversity", "cycle", "r1"), "the networks projected")
        return super().without_effect() | idle

    def read(self, data: Any, **reading: Any) -> tuple[qwd.ImageSet, dict[str, int]]:
        return load_domains(data, self.size, self.domains, **reading)

    def design(self) -> Design:
        fixed = {"real": REAL, "quaternion": QUATERNION}
        return Design(
            len(self.domains),
            self.size,
            self.width,
            self.widest,
            self.depth,
            self.latent,
            algebra=fixed.get(self.algebra) or parameterised(int(self.algebra[2:]), self.init),
            joint=self.hin,
            rng=torch.Generator().manual_seed(self.seed),
        )

    def build(self, device: str = "auto") -> StarGAN:
        return (ProjectedStarGAN if self.networks == "projected" else StarGAN)(self, device)
