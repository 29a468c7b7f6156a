"""Files that digitisers and researchers wrote, against counts and first points read off by other means."""

import pytest
from numpy.testing import assert_array_equal as same

import real_data
from shapebench.curves.readers.read import read_shapes
from shapebench.errors import FormatError

BELLS = [101, 102, 101, 109, 185, 120, 102, 107, 125, 101]


@pytest.mark.parametrize(
    ("name", "options", "counts", "first"),
    [
        ("momocs_outlines.tps", {}, [200] * 2, (592, 1494)),
        ("momit_curve_only.TPS", {}, [64] * 3, (271, 730)),
        ("rhinella_curves.TPS", {"part": "landmarks"}, [11] * 18, (125, 275)),
        ("rhinella_curves.TPS", {"part": "1"}, [30] * 18, (25, 165)),
        ("rhinella_curves.TPS", {"part": "curves"}, [90] * 18, (25, 165)),
        ("otolith_landmarks.TPS", {}, [11] * 10, (206, 266)),
        ("wings_mlmorph.tps", {}, [12] * 58, (290, 108)),
        ("RohlfSlice1990Mosq.nts", {}, [18] * 127, (-0.4933, 0.013)),
        ("einstein_ibug.pts", {}, [68], (357.417253, 308.455774)),
        ("bonefinder_example_pointfile.txt", {}, [5], (508.6, 203.6)),
        ("c4480h_s1.asf", {"part": "all", "size": "256x128"}, [66], (0.521322 * 256, 0.399549 * 128)),
        ("c4480h_s1.asf", {"part": "0", "size": "1x1"}, [33], (0.521322, 0.399549)),
        ("hands_matrix_shapes.txt", {"layout": "columns-xxyy"}, [56] * 40, (1.0035, 0.46187)),
        ("cc.00.lpts", {}, [64], (129.771, 134.326)),
        ("LA_01_groomed_local.particles", {"columns": "1,2"}, [128], (15.7417, -31.1175)),
        ("mice.mat", {"variable": "MO"}, [61] * 76, (228, 121)),
        ("hands2D.mat", {}, [56] * 40, (1.0035, 0.46187)),
        ("bell_contours_long.csv", {}, BELLS, (0.16667, 0.50926)),
        ("wings_wide.csv", {}, [12] * 58, (290, 108)),
        ("momit_face1.txt", {}, [13], (206, 148)),
    ],
)
def test_counts_and_first_point(name, options, counts, first):
    path = real_data.path("formats", name)
    shapes = read_shapes(path, **options)
    assert [len(shape) for shape in shapes] == counts
    assert tuple(shapes[0][0]) == first
    for option in options:
        with pytest.raises(FormatError, match=rf"(ambiguous|2D only|fractions).*{option}= \(--{option}\)"):
            read_shapes(path, **{name: value for name, value in options.items() if name != option})


@pytest.mark.parametrize(
    ("name", "options", "n_shapes", "n_points", "first"),
    [
        ("morphoj_mako.txt", {}, 40, 14, (0.26363, 0.23465)),
        ("morphoj_mako.txt", {"layout": "rows-xyxy"}, 40, 14, (0.26363, 0.23465)),
        ("ktch_trilobites.tps", {"part": "landmarks", "incomplete": "omit"}, 285, 16, (3.671741, -0.849694)),
        ("stardist_mask2d.tif", {"part": "each"}, 125, None, None),
        ("coco.json", {"part": "largest"}, 12, 41, (250.8142, 107.336)),
        ("coco.json", {"label": "bus"}, 2, 27, None),
        ("freehand.roi", {}, 1, 230, (146, 26)),
        ("mice.rda", {"variable": "mice$outlines"}, 76, 60, (228, 121)),
        ("stereomorph_mug.txt", {}, 1, 8, (1041, 324)),
    ],
)
def test_what_other_programs_saved(name, options, n_shapes, n_points, first):
    shapes = read_shapes(real_data.path("inputs", "real", name), **options)
    assert len(shapes) == n_shapes
    assert n_points in (None, len(shapes[0]))
    assert first is None or shapes[0][0] == pytest.approx(first, abs=1e-4)


def test_one_set_in_several_formats():
    def read(name, **options):
        return read_shapes(real_data.path("formats", name), **options)

    mice = read_shapes(real_data.path("inputs", "real", "mice.rda"), variable="mice$outlines")
    same(mice[-1], read("mice.mat", variable="MO")[-1][:-1])
    same(read("wings_wide.csv"), read("wings_mlmorph.tps"))
    same(read("hands2D.mat"), read("hands_matrix_shapes.txt", layout="columns-xxyy"))
    same(read("hands2D.mat"), real_data.outlines("hands_stegmann.csv"))


def test_outlines_agree_with_the_csv_module():
    paths = sorted(real_data.path("outlines").glob("*.csv"))
    assert paths
    for path in paths:
        for ours, theirs in zip(read_shapes(path), real_data.outlines(path.name), strict=True):
            same(ours, theirs)
