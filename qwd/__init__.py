"""The exact, certified quaternion Wasserstein distance between sets of colour images."""

import lazy_loader

# The public names are listed in __init__.pyi; each loads its libraries on first use.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
