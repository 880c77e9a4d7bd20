"""Compiling on two cores, for the first comparison of images after installing."""

from functools import cache
from operator import call

import numpy as np

from ..images.parallel import can_fork, forked_map
from ..memory import available
from ..processors import cores
from ..solver import compile_searches, nearest, pairwise_distances, searches_need_compiling
from .clouds import patches
from .codebook import Codebook
from .sketches import thumbnails

_BYTES = 1_500_000_000  # for two compilers, with room to spare


@cache
def compile_side_by_side() -> None:
    """A copy of this process puts the searches in the cache, while this one compiles the rest."""
    if cores() > 1 and can_fork() and searches_need_compiling() and available() > _BYTES:
        list(forked_map(call, [_compile_views, compile_searches], 2))


def _compile_views() -> None:
    images = np.random.default_rng(0).integers(256, size=(4, 8, 8, 3), dtype=np.uint8)
    sketches, cloud = thumbnails(images), patches(images, 1)
    nearest(sketches, sketches, 2)
    codebook = Codebook.learn(cloud)
    codebook.count(cloud)
    pairwise_distances(codebook.centres, codebook.centres)
