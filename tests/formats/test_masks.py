import struct
import zlib

import numpy as np
import pytest
import shapely
from numpy.testing import assert_array_equal as same
from PIL import Image

from formats.samples import FILES, ellipse, image, tiff

MASK = ellipse()


def distance_from_ellipse(outline):
    angles = np.linspace(0, 2 * np.pi, 2000)
    curve = shapely.LineString(np.c_[45 + 25 * np.cos(angles), 25 + 15 * np.sin(angles)])
    return shapely.distance(curve, shapely.points(outline)).max()


def test_the_outline_runs_between_pixels_with_x_along_a_row(read):
    pixels = np.zeros((5, 6), np.uint8)
    pixels[1, 3:5] = 1
    same(read(image(pixels), "a.png"), [[[3, 0.5], [4, 0.5], [4.5, 1], [4, 1.5], [3, 1.5], [2.5, 1]]])


def clear(colour):
    return np.dstack([np.full_like(MASK, colour)] * 3 + [MASK])


@pytest.mark.parametrize(
    ("pixels", "codec"),
    [
        (MASK > 0, "PNG"),
        (MASK // 255, "PNG"),
        (255 - MASK, "BMP"),
        (MASK.astype(np.uint16) * 200, "PNG"),
        (MASK.astype(np.float32) / 255, "TIFF"),
        (np.dstack([MASK, 0 * MASK, 0 * MASK]), "PNG"),
        (clear(0), "PNG"),
        (clear(255), "PNG"),
        (MASK, "GIF"),
        (MASK, "PPM"),
    ],
)
def test_how_a_mask_is_stored_changes_nothing(read, pixels, codec):
    (outline,) = read(image(pixels, codec), "a.img", format="mask")
    same(outline, read(image(MASK), "a.png")[0])
    assert distance_from_ellipse(outline) <= 0.51
    assert shapely.Polygon(outline).is_valid


def test_smooth_edges_are_traced_within_the_pixel(read):
    assert distance_from_ellipse(read(image(ellipse(8)), "a.png")[0]) < 0.15
    assert distance_from_ellipse(read(image(255 - ellipse(8)), "a.png")[0]) < 0.15
    assert distance_from_ellipse(read(image(ellipse(8), "JPEG", quality=75), "a.jpg")[0]) < 0.25


def test_a_stored_rotation_is_applied(read):
    tags = Image.Exif()
    tags[0x0112] = 6
    same(read(image(np.rot90(MASK), exif=tags), "a.png"), read(image(MASK), "a.png"))


@pytest.mark.parametrize(("where", "cause"), [((55, 5), "2 separate regions"), ((25, 45), "1 hole")])
def test_specks_and_holes_need_a_choice(read, refusal, where, cause):
    pixels = MASK.copy()
    pixels[where] ^= 255
    assert cause in refusal(image(pixels), "a.png")
    same(read(image(pixels), "a.png", part="largest"), read(image(MASK), "a.png"))


@pytest.mark.parametrize("values", [(1, 2), (1, 255), (128, 255)])
def test_a_label_image_needs_a_value(read, refusal, values):
    pixels = MASK // 255 * values[1]
    pixels[45:55, 5:15] = values[0]
    assert "foreground= (--foreground)" in refusal(image(pixels), "a.png")
    same(read(image(pixels), "a.png", foreground=str(values[1])), read(image(MASK), "a.png"))


def test_a_palette_is_chosen_by_index(read):
    picture = Image.fromarray(MASK // 255 * 2).convert("P")
    picture.putpalette([0, 0, 0, 9, 9, 9, 0, 128, 0])
    same(read(image(picture), "a.png", foreground="2"), read(image(MASK), "a.png"))


def test_a_shape_in_a_corner_could_be_the_ground(read, refusal):
    quarter = MASK[25:, 45:]
    assert "foreground= (--foreground)" in refusal(image(quarter), "a.png")
    light, dark = (shapely.Polygon(read(image(quarter), "a.png", foreground=f)[0]) for f in ("light", "dark"))
    assert light.area == pytest.approx((quarter > 0).sum(), abs=1)
    assert dark.area == pytest.approx((quarter == 0).sum(), abs=1)


def test_random_blobs_enclose_exactly_their_pixels(read):
    from scipy import ndimage

    rng = np.random.default_rng(0)
    for _ in range(30):
        pixels = rng.random((12, 14)) < 0.45
        labels, _ = ndimage.label(pixels, np.ones((3, 3)))
        expected = ndimage.binary_fill_holes(labels == np.bincount(labels[pixels]).argmax())
        polygon = shapely.Polygon(read(image(pixels), "a.png", foreground="light", part="largest")[0])
        y, x = np.indices(pixels.shape)
        same(shapely.contains_xy(polygon, x, y), expected)


def labels():
    """Two squares that touch, the larger with the lower label, and a strip at the border."""
    pixels = np.zeros((30, 40), np.uint8)
    pixels[5:20, 5:20], pixels[5:15, 20:30], pixels[26:, 2:12] = 1, 7, 9
    return pixels


COLOURS = np.zeros((10, 3), np.uint8)
COLOURS[[1, 7, 9]] = (255, 0, 0), (0, 130, 0), (0, 0, 255)  # the first two are equally bright


@pytest.mark.parametrize(
    "data",
    [
        image(labels()),
        image(labels().astype(np.uint16) * 300),
        image(255 - labels() * (np.arange(30) < 25).astype("u1")[:, None]),
        image(COLOURS[labels()]),
        image(labels().astype(np.int32), "TIFF", compression="tiff_lzw"),
        tiff((labels().astype(np.int64) + (labels() > 0) * 2**40, {})),
    ],
    ids=["8 bits", "16 bits", "white ground", "colours", "LZW", "64 bits"],
)
def test_every_region_of_a_label_image(read, refusal, data):
    assert "'each'" in refusal(data, "a.png")
    areas = [shapely.Polygon(outline).area for outline in read(data, "a.png", part="each")]
    assert sorted(areas)[-2:] == [99.5, 224.5]
    assert shapely.Polygon(read(data, "a.png", part="largest")[0]).area == 224.5


def test_regions_are_named_by_label_and_those_cut_by_the_border_are_incomplete(read):
    assert read(image(labels()), "a.png", part="each").ids == ("1", "7", "9")
    shapes = read(image(labels()), "a.png", part="each", incomplete="omit")
    assert (shapes.ids, shapes.omitted) == (("1", "7"), ("9",))


@pytest.mark.parametrize("foreground", [None, "light"])
def test_the_largest_region_may_bear_the_lowest_label(read, foreground):
    data = (FILES / "three-cells.png").read_bytes()
    assert len(read(data, "a.png", part="each", foreground=foreground)) == 3
    assert shapely.Polygon(read(data, "a.png", part="largest", foreground=foreground)[0]).area == 1236.5


def test_an_enlarged_smooth_edge_is_no_label_and_tiny_labels_are_no_edge(read):
    (outline,) = read(image(np.kron(ellipse(8), np.ones((2, 2), "u1"))), "a.png")
    assert distance_from_ellipse((outline - 0.5) / 2) < 0.5
    tiny = np.kron(np.pad([[1, 2, 0, 3]], 1), np.ones((2, 2))).astype("u1")
    assert read(image(tiny), "a.png", part="each").ids == ("1", "2", "3")


def test_each_region_of_a_smooth_mask_is_traced_as_it_is_alone(read):
    (alone,) = read(image(ellipse(8)), "a.png")
    both = read(image(np.hstack([ellipse(8)] * 2)), "a.png", part="each")
    np.testing.assert_allclose(both, [alone, np.add(alone, (80, 0))])


@pytest.mark.parametrize(
    ("data", "foreground"),
    [
        (b"P1 80 60 " + " ".join(map(str, (MASK // 255).flat)).encode(), "1"),
        (image(MASK > 0, "PPM"), "1"),
        (tiff((MASK > 0, {})), "1"),
        (image(MASK > 0, "TIFF"), "1"),
        (image(MASK > 0), "1"),
        (tiff((MASK // 255 * 3, {"photometric": "miniswhite"})), "3"),
        (image(clear(0)), "dark"),
        (image(clear(0)), "0"),
        (image(clear(255)), "light"),
        (tiff((MASK / 255, {})), None),
        (tiff((MASK.astype(np.int64), {"compression": "zlib"})), None),
        (tiff((MASK, {}), (MASK[::4, ::4], {"subfiletype": 1})), None),
        (tiff((MASK[::4, ::4], {"subfiletype": 1}), (MASK, {})), None),
        (tiff((MASK, {}), (MASK[::4, ::4], {})), None),
    ],
    ids=lambda value: "" if isinstance(value, bytes) else None,
)
def test_the_shape_is_found_however_programs_store_it(read, data, foreground):
    same(read(data, "a.tif", foreground=foreground), read(image(MASK), "a.png"))


def test_the_border_of_the_image_is_never_traced(refusal):
    for foreground in ("dark", "0"):
        assert "is the ground; leave it out" in refusal(image(MASK), "a.png", foreground=foreground)


@pytest.mark.parametrize("codec", ["TIFF", "PNG", "BMP"])
def test_pixels_that_are_not_square(read, codec):
    square = np.asarray(read(image(MASK, codec, dpi=(300, 300)), "a.png"))
    same(square, read(image(MASK), "a.png"))
    np.testing.assert_allclose(read(image(MASK, codec, dpi=(300, 150)), "a.png"), square * (1, 2), rtol=1e-3)


def test_images_that_are_not_masks(refusal):
    assert "one colour" in refusal(image(0 * MASK), "a.png")
    assert "more than two tones" in refusal(image(np.tile(np.arange(200, dtype="u1"), (50, 1))), "a.png")
    stack = image(MASK, "TIFF", save_all=True, append_images=[Image.fromarray(MASK)])
    assert "2D only" in refusal(stack, "a.tif")
    assert "2D only" in refusal(
        tiff((np.stack([MASK] * 3), {"photometric": "rgb", "planarconfig": 2})), "a.tif"
    )
    assert "damaged" in refusal(image(MASK)[:-60], "a.png")
    assert "not recognised" in refusal("%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 9 9\n", "a.png")


@pytest.mark.parametrize("side", [9000, 11_000, 100_000])
def test_an_image_bomb_is_refused_from_its_header(refusal, side):
    data = image(MASK)
    header = b"IHDR" + struct.pack(">II", side, side) + data[24:29]
    assert "limit" in refusal(data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:], "a.png")
