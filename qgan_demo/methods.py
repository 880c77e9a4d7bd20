"""The settings of each `--method`, which also build its networks."""

from .baselines.diffusion import DiffusionConfig
from .baselines.gans import GANConfig
from .training.config import Config
from .translation.config import StarGANConfig
from .wqgan import WQGANConfig

CONFIGS: dict[str, type[Config]] = {
    "wqgan": WQGANConfig,
    "wgan": WQGANConfig,  # Algorithm 1 on real layers
    "qgan": GANConfig,
    "gan": GANConfig,
    "ddpm": DiffusionConfig,
    "stargan": StarGANConfig,
}
