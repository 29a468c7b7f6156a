"""Reading outlines from a file or a folder."""

from ...io import point_files
from ...io.atomic import PathLike
from ...io.formats import images
from ...io.point_files import Format, PointReader
from ...io.shapes import Shapes
from . import imagej, json_files, masks

_READER = PointReader(
    dimension=2,
    formats={
        **point_files.FORMATS,
        "json": Format(json_files.read_json, ".json .geojson", ("part", "label", "encoding")),
        "roi": Format(imagej.read_rois, ".roi .zip", ("part",)),
        "mask": Format(masks.read_mask, images.SUFFIXES, ("part", "foreground")),
    },
)
FORMATS = tuple(_READER.formats)
BY_SUFFIX = _READER.by_suffix
list_folder = _READER.list_folder


def read_shapes(
    path: PathLike,
    *,
    format: str | None = None,
    layout: str | None = None,
    columns: str | None = None,
    header: str | None = None,
    variable: str | None = None,
    sheet: str | None = None,
    part: str | None = None,
    label: str | None = None,
    scale: bool = False,
    negative: bool = False,
    size: str | None = None,
    foreground: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    incomplete: str | None = None,
    pattern: str | None = None,
) -> Shapes:
    """The 2D shapes in a file, or in a folder of files, with their coordinates as stored.

    A file that can be read in more than one way raises `FormatError`, which names the option that settles
    it. Shapes keep the ids that the file gives them; otherwise a lone shape takes the file's stem, and
    several are numbered from "1". In a folder, each file's stem is its shape's id.

    format: one of `FORMATS`; by default it follows from the suffix.
    layout: how a table or array is arranged: "long", "blocks", "rows-xyxy", "rows-xxyy", "columns-xyxy",
        "columns-xxyy", "column-pairs", or the order of its axes, such as "points,xy,shapes".
    columns: a table's columns, by name or by number from 1: "x,y", "shape,x,y" or "shape,point,x,y". With a
        shape in each row or column, those that hold coordinates, such as "2-9".
    header: "yes" if a table's first row of numbers names its columns, as pandas' 0,1 does; "no" if not.
    variable: the variable of a .mat, .npz or R file, or a pattern such as "*" if each variable is one shape.
    sheet: the name of a workbook's sheet.
    part: of a TPS or StereoMorph record, "landmarks", "curves", one curve or "all"; of an .asf file, a path's
        number or "all"; of a mask or an annotation, the "largest" region or "each"; of a MATLAB cell matrix,
        a column's number.
    label: read only the annotations of this class.
    scale: multiply each TPS record by its SCALE.
    negative: in a TPS file, -1 -1 is a true point, and not tpsDig's mark for a missing one.
    size: the width and height of an .asf file's image, such as "640x480", if that is not beside it.
    foreground: a mask's shape is its "light" pixels, its "dark" ones, or those of a value such as "2".
    decimal: the decimal mark, "point" or "comma".
    encoding: of a text file that is not UTF-8, UTF-16 or Windows-1252.
    incomplete: "omit" leaves out the shapes that lack a point or an outline. They are logged as a warning,
        and listed in the result's `omitted`.
    pattern: which files of a folder to read, such as "*.pts".
    """
    return _READER.read(**locals())
