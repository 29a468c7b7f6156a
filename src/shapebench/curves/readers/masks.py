"""The outlines in a mask or a label image, with x the column and y the row of a pixel's centre."""

from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from ..._extras import require
from ..._types import Floats
from ...io.formats import images, numerals
from ...io.formats.base import NO_POINTS, Found, Options, Unreadable, distinct, option
from ...io.formats.limits import MAX_SHAPES, within
from ..polylines import signed_area
from .annotations import ambiguous_outline, check_part

_EDGE_WIDTH = 9  # pixels within which a smooth edge must go from dark to light
_MOST_TONES = 32  # more levels than this are noise or shading
_TONES = (None, "light", "dark")
_CHOOSE = f"set {option('foreground')} to 'light' or 'dark'"


def _border(pixels: NDArray[Any]) -> NDArray[Any]:
    return np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]])


def _in_patches(colours: NDArray[Any], side: int) -> NDArray[np.bool_]:
    """The pixels that lie in a square of one colour."""
    from scipy import ndimage

    flat = ndimage.minimum_filter(colours, side) == ndimage.maximum_filter(colours, side)
    return np.asarray(ndimage.maximum_filter(flat, side, origin=side % 2 - 1))


def _is_label_image(colours: NDArray[Any], thinnest: int) -> bool:
    """Whether there are more than two tones, which come in flat patches and not as edges or noise."""
    tones, counts = np.unique(colours, return_counts=True)
    if not 2 < len(tones) <= colours.size / 2:
        return False
    codes = np.searchsorted(tones, colours).astype(np.int32)
    n_flat = np.bincount(codes[_in_patches(codes, thinnest)], minlength=len(tones))
    return bool(np.mean((2 * n_flat > counts)[1:-1]) >= 0.5)


def _is_two_toned(level: NDArray[np.float32]) -> bool:
    """Whether values between 0 and 1 occur only as noise, or along the edges between dark and light."""
    from scipy import ndimage

    between = (level > 0) & (level < 1)
    if not between.any():
        return True
    if len(np.unique(level[between])) <= _MOST_TONES and (between & _in_patches(level, 3)).any():
        return False
    edge = ndimage.maximum_filter(level, _EDGE_WIDTH) - ndimage.minimum_filter(level, _EDGE_WIDTH) > 0.5
    return bool(edge[np.abs(level - 0.5) < 0.25].all())


def _two_tones(brightness: NDArray[Any], foreground: str | None) -> NDArray[np.float32]:
    low, high = float(brightness.min()) / 2, float(brightness.max()) / 2  # halved, so that nothing overflows
    if low == high:
        raise Unreadable("the image is all one colour")
    level: NDArray[np.float32] = ((brightness / 2 - low) / (high - low)).astype(np.float32)
    if foreground is None:
        if not _is_two_toned(level):
            raise Unreadable(
                f"it has more than two tones, from {2 * low:g} to {2 * high:g}; {_CHOOSE} to part them "
                "half-way, or to the pixel value of the shape"
            )
        light = level > 0.5
        corners = light[[0, 0, -1, -1], [0, -1, 0, -1]]
        if (corners != (_border(light).mean() > 0.5)).any():
            raise Unreadable(f"both tones lie along the border, so either may be the shape; {_CHOOSE}")
        foreground = "dark" if corners[0] else "light"
    return level if foreground == "light" else 1 - level


def _ground(picture: images.Picture, foreground: str | None) -> Any:
    """The colour of a label image that is no label."""
    if foreground is not None:
        darkest, lightest = picture.brightness.argmin(), picture.brightness.argmax()
        return picture.colours.flat[darkest if foreground == "light" else lightest]
    tones, counts = np.unique(_border(picture.colours), return_counts=True)
    if len(tones) > 1 and tones[counts.argmax()] > 0:
        raise Unreadable(f"the ground of this label image is unclear; {_CHOOSE}, as the regions are")
    return tones[counts.argmax()]


def _coverage(
    picture: images.Picture, foreground: str | None, part: str | None = None
) -> tuple[NDArray[np.float32], bool]:
    """How much of each pixel the foreground covers, from 0 to 1, and whether it bears several labels."""
    if not np.isfinite(picture.brightness).all():
        raise Unreadable("some pixels are not finite (NaN or inf)")
    labelled = False
    if foreground in _TONES:
        # Strips two pixels wide may be an enlarged smooth edge, unless several regions are expected.
        labelled = _is_label_image(picture.colours, 2 if part == "each" else 3)
        cover = (
            picture.colours != _ground(picture, foreground)
            if labelled
            else _two_tones(picture.brightness, foreground)
        )
    elif picture.values is None:  # in a PBM file, 1 is black to some programs and white to others
        cover = _two_tones(picture.brightness, None)
    elif not (cover := picture.values == numerals.whole(foreground or "")).any():
        raise Unreadable(
            f"no pixel has the value {foreground!r}; {_CHOOSE}, or to the pixel value of the shape"
        )
    if (_border(cover) > 0.5).all():
        raise Unreadable(
            f"{option('foreground')} {foreground!r} fills the border, so it is the ground; leave it out"
        )
    return cover.astype(np.float32), labelled


def load_mask(file: BinaryIO, foreground: str | None) -> NDArray[np.bool_]:
    """The pixels of the shape."""
    cover, labelled = _coverage(images.load(file, dark_shape=foreground == "dark"), foreground)
    if labelled and foreground is None:
        raise Unreadable(f"it has several labels; {_CHOOSE} for all of them, or to the pixel value of one")
    return cover > 0.5


def _filled(region: NDArray[np.bool_]) -> tuple[NDArray[np.bool_], int]:
    """A region that has a margin, with its holes filled, and their number."""
    from scipy import ndimage

    grounds, n_grounds = ndimage.label(~region)
    return grounds != grounds[0, 0], n_grounds - 1


def _trace(measure: Any, cover: NDArray[np.float32], region: NDArray[np.bool_]) -> Floats:
    """The outer edge of one region, clockwise on screen from its topmost point."""
    filled, _ = _filled(region)
    alone = np.where(filled & ~region, 1, np.where(filled | (cover <= 0.5), cover, 0)).astype(np.float64)
    # Just above one half, so that no pixel lies on the level itself.
    traces = measure.find_contours(alone, 0.5 + 1e-9, fully_connected="high")
    outline = np.round(max(traces, key=len)[:-1, ::-1], 6)
    outline = outline[(outline != np.roll(outline, 1, axis=0)).any(axis=1)]
    if len(outline) < 3:
        raise Unreadable("a region is too faint to trace")
    outline = outline if signed_area(outline) > 0 else outline[::-1]
    return np.asarray(np.roll(outline, -np.lexsort(outline.T)[0], axis=0))


def read_mask(file: BinaryIO, options: Options) -> Found:
    from scipy import ndimage

    measure = require("skimage.measure", extra="formats", purpose="Reading a mask image")
    check_part(options.part)
    picture = images.load(file, dark_shape=options.foreground == "dark")
    cover, labelled = _coverage(picture, options.foreground, options.part)
    owners: NDArray[Any] = cover > 0.5
    if labelled:
        tones = np.unique(picture.colours)
        owners = owners * (1 + np.searchsorted(tones, picture.colours))
    regions, n_regions = measure.label(np.pad(owners, 1), connectivity=2, return_num=True)
    if not n_regions:
        raise Unreadable("the image is all one colour")
    if options.part is None and (n_regions > 1 or _filled(regions > 0)[1]):
        by_label = f"; or set {option('foreground')} to the pixel value of one label" * labelled
        raise Unreadable(ambiguous_outline("the mask", n_regions, _filled(regions > 0)[1]) + by_label)
    numbers = (
        range(1, n_regions + 1) if options.part == "each" else [1 + np.bincount(regions.ravel())[1:].argmax()]
    )
    within(len(numbers), MAX_SHAPES, "regions")
    cover, boxes = np.pad(cover, 1), ndimage.find_objects(regions)
    outlines, labels = [], []
    for number in numbers:
        rows, columns = window = tuple(slice(s.start - 1, s.stop + 1) for s in boxes[number - 1])
        region = regions[window] == number
        cut_off = (
            0 in (rows.start, columns.start) or rows.stop == len(cover) or columns.stop == cover.shape[1]
        )
        outline = _trace(measure, cover[window], region) + np.array([columns.start - 1, rows.start - 1])
        outline = np.round(outline, 6) * (1, picture.pixel_height)
        outlines.append(NO_POINTS if cut_off and options.incomplete else outline)
        row, column = np.argwhere(region)[0] + (rows.start - 1, columns.start - 1)
        labels.append(picture.colours[row, column])
    if not labelled or options.part != "each":
        return Found(outlines)
    order = np.argsort(labels, kind="stable")
    return Found([outlines[i] for i in order], distinct(f"{labels[i]:.15g}" for i in order))
