"""Score shape-correspondence methods against a known statistical shape model."""

import lazy_loader

# The public names are listed in __init__.pyi. Each is imported on first use, so that programs start quickly.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
