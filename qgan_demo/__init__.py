"""The Wasserstein quaternion GAN, with a critic that is checked against the exact distance."""

import lazy_loader

# The public names are listed in __init__.pyi; torch loads on their first use.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
