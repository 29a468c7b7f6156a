"""A set of shapes for `compare_samples`. Masks are kept whole, with all their parts and holes."""

from pathlib import Path
from typing import Any

from ...io.formats.base import reading
from ...io.formats.numpy_files import load_npy
from .masks import load_mask
from .read import BY_SUFFIX, list_folder, read_shapes

_LEAST_MASK_SIDE = 4  # an array with a shorter axis holds coordinates


def read_samples(path: Path, **options: Any) -> Any:
    """The masks in a folder of images or in an (n, height, width) .npy file; otherwise `read_shapes`."""
    if path.is_dir() and options.keys() <= {"pattern", "foreground"}:
        with reading(path):
            files = list_folder(path, None, options.get("pattern"))
        if all(BY_SUFFIX.get(file.suffix.lower()) == "mask" for file in files):
            return [_mask(file, options.get("foreground")) for file in files]
    if path.suffix.lower() == ".npy" and path.is_file() and not options:
        with reading(path), open(path, "rb") as file:
            array = load_npy(file)
        if array.ndim == 3 and min(array.shape) >= _LEAST_MASK_SIDE:
            return array
    return read_shapes(path, **options)


def _mask(path: Path, foreground: str | None) -> Any:
    with reading(path), open(path, "rb") as file:
        return load_mask(file, foreground)
