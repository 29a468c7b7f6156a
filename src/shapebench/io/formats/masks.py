"""The outline of a binary mask image, with x the column and y the row of a pixel's centre."""

from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from ..._extras import require
from ...geometry.polylines import signed_area
from . import numerals
from .base import MAX_PIXELS, Found, Options, Unreadable, library_reading, option, within

_CODECS = ("PNG", "TIFF", "BMP", "GIF", "JPEG", "PPM")
_PURPOSE = "Reading a mask image"
_EDGE_WIDTH = 9  # pixels within which a smooth edge must go from dark to light
_MOST_LABELS = 32  # more levels than this are noise or shading
_CHOOSE = f"set {option('foreground')} to 'light', 'dark' or the pixel value of the shape"


def _pixels(file: BinaryIO, *, labels: bool) -> NDArray[np.float32]:
    """The image's brightness as a viewer shows it, or its stored values if they are `labels`."""
    pillow = require("PIL.Image", extra="formats", purpose=_PURPOSE)
    operations = require("PIL.ImageOps", extra="formats", purpose=_PURPOSE)
    with library_reading("a PNG, TIFF, BMP, GIF, JPEG or PGM image"):
        try:
            image = pillow.open(file, formats=_CODECS)
        except pillow.DecompressionBombError:
            raise Unreadable(f"its pixels are more than the limit of {MAX_PIXELS:,}") from None
        except pillow.UnidentifiedImageError:
            raise ValueError("its header is not recognised") from None
        within(image.width * image.height, MAX_PIXELS, "pixels")
        if getattr(image, "is_animated", False):
            raise Unreadable("it is a stack of images, and shapebench is 2D only; save one mask to a file")
        image = operations.exif_transpose(image)
        if image.mode.startswith(("I", "F")) or (labels and image.mode in ("1", "P")):
            return np.asarray(image, dtype=np.float32)
        grey, alpha = np.moveaxis(np.asarray(image.convert("RGBA").convert("LA"), dtype=np.float32), 2, 0)
    if labels or alpha.min() == alpha.max():
        return np.asarray(grey)
    # One colour on a clear ground is drawn by its opacity alone.
    return np.asarray(alpha if np.ptp(grey[alpha == alpha.max()]) == 0 else grey * alpha / 255)


def _is_two_toned(level: NDArray[np.float32]) -> bool:
    """Whether values between 0 and 1 occur only as noise, or along the edges between dark and light."""
    from scipy import ndimage

    between = (level > 0) & (level < 1)
    if not between.any():
        return True
    if len(np.unique(level[between])) <= _MOST_LABELS:
        plateau = ndimage.minimum_filter(level, 3) == ndimage.maximum_filter(level, 3)
        if (between & plateau).any():
            return False
    edge = ndimage.maximum_filter(level, _EDGE_WIDTH) - ndimage.minimum_filter(level, _EDGE_WIDTH) > 0.5
    return bool(edge[np.abs(level - 0.5) < 0.25].all())


def _coverage(pixels: NDArray[np.float32], foreground: str | None) -> NDArray[np.float32]:
    if not np.isfinite(pixels).all():
        raise Unreadable("some pixels are not finite (NaN or inf)")
    if foreground not in (None, "light", "dark"):
        chosen: NDArray[np.bool_] = pixels == numerals.whole(foreground)
        if not chosen.any():
            raise Unreadable(f"no pixel has the value {foreground!r}; {_CHOOSE}")
        return chosen.astype(np.float32)
    low, high = pixels.min() / 2, pixels.max() / 2  # halved, so that the range cannot overflow
    if low == high:
        raise Unreadable("the image is all one colour")
    level: NDArray[np.float32] = (pixels / 2 - low) / (high - low)
    if foreground is None:
        if not _is_two_toned(level):
            raise Unreadable(f"it has more than two tones, from {2 * low:g} to {2 * high:g}; {_CHOOSE}")
        light = level > 0.5
        corners = light[[0, 0, -1, -1], [0, -1, 0, -1]]
        border = np.concatenate([light[0], light[-1], light[:, 0], light[:, -1]])
        if (corners != (border.mean() > 0.5)).any():
            raise Unreadable(f"both tones lie along the border, so either may be the shape; {_CHOOSE}")
        foreground = "dark" if corners[0] else "light"
    return level if foreground == "light" else 1 - level


def load_mask(file: BinaryIO, foreground: str | None) -> NDArray[np.float32]:
    """How much of each pixel the shape covers, from 0 to 1."""
    return _coverage(_pixels(file, labels=foreground not in (None, "light", "dark")), foreground)


def read_mask(file: BinaryIO, options: Options) -> Found:
    from scipy import ndimage

    measure: Any = require("skimage.measure", extra="formats", purpose=_PURPOSE)
    if options.part not in (None, "largest"):
        raise Unreadable(f"{option('part')} can only be 'largest' for a mask, not {options.part!r}")
    cover = np.pad(load_mask(file, options.foreground), 1)
    inside = cover > 0.5
    regions, n_regions = ndimage.label(inside, structure=np.ones((3, 3)))
    if not n_regions:
        raise Unreadable("the image is all one colour")
    largest = regions == 1 + np.bincount(regions[inside])[1:].argmax()
    grounds, n_grounds = ndimage.label(~largest)
    if options.part is None and (n_regions > 1 or n_grounds > 1):
        problem = (
            f"{n_regions} separate regions" if n_regions > 1 else f"a region with {n_grounds - 1} hole(s)"
        )
        raise Unreadable(
            f"the mask has {problem}, so its outline is ambiguous; set {option('part')} to 'largest' for the "
            "outer edge of the largest region"
        )
    filled = grounds != grounds[0, 0]
    cover[filled & ~largest] = 1
    cover[inside & ~filled] = 0
    rows, columns = (slice(s.start - 1, s.stop + 1) for s in ndimage.find_objects(filled.view(np.uint8))[0])
    # Just above one half, so that no pixel lies on the level itself.
    traces = measure.find_contours(
        cover[rows, columns].astype(np.float64), 0.5 + 1e-9, fully_connected="high"
    )
    outline = np.round(max(traces, key=len)[:-1, ::-1] + (columns.start - 1, rows.start - 1), 6)
    outline = outline[(outline != np.roll(outline, 1, axis=0)).any(axis=1)]
    if len(outline) < 3:
        raise Unreadable("the region is too faint to trace")
    outline = outline if signed_area(outline) > 0 else outline[::-1]
    return Found([np.roll(outline, -np.lexsort(outline.T)[0], axis=0)])
