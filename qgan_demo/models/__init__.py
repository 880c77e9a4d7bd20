"""The networks. Images are (B, 3, H, W) in [−1, 1], and the input's type sets the precision."""

from .dcgan import Critic, Generator
from .unet import UNet

__all__ = ["Critic", "Generator", "UNet"]
