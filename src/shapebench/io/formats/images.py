"""The pixels of an image file, through Pillow and tifffile."""

from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..._extras import require
from .base import Unreadable, library_reading
from .limits import MAX_PIXELS, within

SUFFIXES = ".png .tif .tiff .bmp .gif .jpg .jpeg .pgm .pbm"
_CODECS = ("PNG", "TIFF", "BMP", "GIF", "JPEG", "PPM")
_KIND = "a PNG, TIFF, BMP, GIF, JPEG or PGM image"
_PURPOSE = "Reading an image"
_STACK = (
    "it is a stack of images, and masks are 2D only; save one mask to a file, or for a surface, save the "
    "stack as NIfTI or NRRD"
)
_ORIENTATION = 0x0112  # the EXIF tag; from 5 on, it swaps rows and columns


class Picture(NamedTuple):
    brightness: NDArray[Any]  # as a viewer shows it
    values: NDArray[Any] | None  # as stored: numbers or palette indices. None where programs disagree
    colours: NDArray[Any]  # equal wherever two pixels look the same
    pixel_height: float = 1  # in pixel widths


def _open(file: BinaryIO | Path) -> Any:
    pillow = require("PIL.Image", extra="formats", purpose=_PURPOSE)
    try:
        return pillow.open(file, formats=_CODECS)
    except pillow.DecompressionBombError:
        raise Unreadable(f"its pixels are more than the limit of {MAX_PIXELS:,}") from None
    except pillow.UnidentifiedImageError:
        raise ValueError("its header is not recognised") from None


def image_size(path: Path) -> tuple[int, int]:
    """The width and the height."""
    with library_reading(f"beside {_KIND}"), _open(path) as image:
        return image.width, image.height


def _from_pillow(image: Any, dark_shape: bool) -> Picture:
    within(image.width * image.height, MAX_PIXELS, "pixels")
    is_pbm = image.format == "PPM" and image.mode == "1"
    image = require("PIL.ImageOps", extra="formats", purpose=_PURPOSE).exif_transpose(image)
    if image.mode.startswith(("I", "F")):
        values = np.asarray(image)
        return Picture(values, values, values)
    coloured = image.convert("RGBA")
    grey, alpha = np.moveaxis(np.asarray(coloured.convert("LA")), 2, 0)
    values = np.asarray(image).astype(np.int16) if image.mode in ("1", "P") else grey.astype(np.int16)
    colours = values
    if image.mode not in ("P", "1", "L", "LA"):
        packed = np.asarray(coloured).view(">u4")[..., 0] >> 8  # as 0xRRGGBB
        colours = packed if (packed != (packed & 0xFF) * 0x010101).any() else values  # unless all are grey
    if alpha.min() == alpha.max():
        return Picture(grey, None if is_pbm else values, colours)
    values = np.where(alpha > 0, values, -1)
    if np.ptp(grey[alpha == alpha.max()]) == 0:  # one colour on a clear ground is drawn by its opacity alone
        return Picture(255 - alpha if dark_shape else alpha, values, alpha)
    ground = 255 * dark_shape  # what is clear takes the tone that the shape does not have
    brightness = ground + (grey.astype(np.float32) - ground) * alpha / 255
    return Picture(brightness, values, np.where(alpha > 0, colours.astype(np.int32), -1))


def _main_page(tiff: Any) -> Any:
    """The one page that is not a thumbnail, whether or not those are marked as such."""
    pages = [page for page in tiff.pages[:64] if not page.is_reduced] or [tiff.pages[0]]
    main = max(pages, key=lambda page: page.imagewidth)
    for page in pages:
        share = page.imagewidth / main.imagewidth
        if page is not main and (share > 0.5 or abs(share * main.imagelength - page.imagelength) > 1):
            raise Unreadable(_STACK)
    if main.imagedepth > 1 or (tiff.is_shaped and main.axes == "SYX"):  # 3 or 4 masks, saved as colours
        raise Unreadable(_STACK)
    return main


def _from_tiff(file: BinaryIO, dark_shape: bool) -> tuple[Picture, Any]:
    """Pillow knows more compressions, and tifffile more types of number."""
    with require("tifffile", extra="formats", purpose=_PURPOSE).TiffFile(file) as tiff:
        page = _main_page(tiff)
        within(page.imagewidth * page.imagelength, MAX_PIXELS, "pixels")
        inverted = page.photometric == 0  # 0 is white
        if page.ndim == 2 and page.dtype.str[1:] in ("i1", "f2", "i8", "u8", "f8"):
            within(page.tilewidth * page.tilelength, MAX_PIXELS, "pixels")
            values = page.asarray()
            return Picture(-1.0 * values if inverted else values, values, values), page
        image = _open(file)
        image.seek(page.index)
        picture = _from_pillow(image, dark_shape)
        if inverted and image.mode in ("1", "L"):  # Pillow gives these as they are shown
            values = (1 if image.mode == "1" else 255) - picture.colours
            picture = picture._replace(values=values, colours=values)
        return picture, page


def load(file: BinaryIO, *, dark_shape: bool) -> Picture:
    with library_reading(_KIND):
        is_tiff = file.read(2) in (b"II", b"MM")
        file.seek(0)
        if is_tiff:
            picture, page = _from_tiff(file, dark_shape)
            across, down = page.get_resolution() if "YResolution" in page.tags else (1, 1)
            orientation = page.tags.valueof(_ORIENTATION, 1)
        else:
            image = _open(file)
            if getattr(image, "is_animated", False):
                raise Unreadable(_STACK)
            picture = _from_pillow(image, dark_shape)
            stated = (image.info.get(key) for key in ("dpi", "aspect", "jfif_density"))
            across, down = next(filter(None, stated), (1, 1))
            orientation = image.getexif().get(_ORIENTATION, 1)
        if not picture.brightness.size:
            raise ValueError("it has no pixels")
        if across > 0 and down > 0 and abs(across / down - 1) > 1e-3:  # more than their rounding explains
            return picture._replace(pixel_height=float(down / across if orientation >= 5 else across / down))
        return picture
