"""Small files in every format, written without the readers' help."""

import io
import zipfile
from pathlib import Path

import h5py
import numpy as np
import openpyxl
import rdata
import scipy.io
import tifffile
from PIL import Image

IDS = ("007", "1e3", "left é")
FILES = Path(__file__).with_name("files")  # synthetic, in the form that each program saves


def table(rows, delimiter=","):
    return "".join(delimiter.join(map(str, row)) + "\n" for row in rows)


def long_rows(points, ids=IDS):
    return [[name, x, y] for name, shape in zip(ids, points, strict=True) for x, y in shape.tolist()]


def long_csv(points):
    return table([["shape", "x", "y"], *long_rows(points)])


def wide_csv(points):
    header = ["id", *(f"{axis}{j + 1}" for j in range(points.shape[1]) for axis in "xy")]
    return table([header, *([name, *shape.ravel()] for name, shape in zip(IDS, points, strict=True))])


def tps(points):
    return "".join(
        f"LM={len(shape)}\n{table(shape, ' ')}IMAGE=a.jpg\nID={name}\nSCALE=0.5\n"
        for name, shape in zip(IDS, points, strict=True)
    )


def nts(points):
    n, v, _ = points.shape
    return f'" wings\n1 {n}L {2 * v} 0 DIM=2\na b c\n' + table(points.reshape(-1, 2), " ")


def pts(shape):
    return f"version: 1\nn_points: {len(shape)}\n{{\n{table(shape, ' ')}}}\n"


def asf(paths):
    rows = [[path, 0, x, y, 0, 0, 0] for path, shape in enumerate(paths) for x, y in shape]
    return f"# AAM Shape File\n{len(rows)}\n# points\n{table(rows, ' ')}\n# host image\nheart 1.bmp\n"


def _saved(save):
    file = io.BytesIO()
    save(file)
    return file.getvalue()


def npy(array):
    return _saved(lambda file: np.save(file, array))


def npz(**arrays):
    return _saved(lambda file: np.savez_compressed(file, **arrays))


def cells(items):
    array = np.empty(len(items), object)
    for i, item in enumerate(items):
        array[i] = item
    return array


def mat(compress=True, **variables):
    return _saved(lambda file: scipy.io.savemat(file, variables, do_compression=compress))


def mat73(edit=None, **variables):
    """As MATLAB lays it out: axes reversed, text as UTF-16 codes, cells as references."""

    def put(file, name, value):
        value = np.asarray(value)
        if value.dtype == object:
            links = [put(file, f"#refs#/{name}{i}", item).ref for i, item in enumerate(value)]
            data, kind = np.array([links], dtype=h5py.ref_dtype), "cell"
        elif value.dtype.kind == "U":
            rows = np.atleast_1d(value).tolist()
            codes = [list(map(ord, row.ljust(max(map(len, rows))))) for row in rows]
            data, kind = np.array(codes, np.uint16).T, "char"
        else:
            data, kind = np.ascontiguousarray(np.atleast_2d(value).T), "double"
            if data.dtype.kind == "c":
                data = data.view([("real", "f8"), ("imag", "f8")])
        dataset = file.create_dataset(name, data=data)
        dataset.attrs["MATLAB_class"] = np.bytes_(kind)
        return dataset

    def save(stream):
        with h5py.File(stream, "w", userblock_size=512) as file:
            for name, value in variables.items():
                put(file, name, value)
            if edit:
                edit(file)

    return b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM" + _saved(save)[128:]


def xlsx(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    return _saved(book.save)


def image(pixels, codec="PNG", **options):
    picture = pixels if isinstance(pixels, Image.Image) else Image.fromarray(pixels)
    return _saved(lambda file: picture.save(file, codec, **options))


def tiff(*pages):
    """Each page is its pixels and tifffile's options."""

    def save(file):
        with tifffile.TiffWriter(file) as writer:
            for pixels, options in pages:
                writer.write(pixels, **options)

    return _saved(save)


def zipped(**members):
    def save(file):
        with zipfile.ZipFile(file, "w") as archive:
            for name, content in members.items():
                archive.writestr(name, content)

    return _saved(save)


def r_file(value, kind="rds", array=None):
    """`array` gives the sizes with which R sees a vector as an array, and the names along its last axis."""
    parsed = rdata.conversion.convert_python_to_r_data(value, file_type=kind)
    if array is not None:
        sizes, names = array
        attributes = {"dim": np.array(sizes, np.int32), "dimnames": [None, None, np.array(names)]}
        parsed.object.attributes = rdata.conversion.convert_python_to_r_data(
            attributes, file_type="rda"
        ).object
        parsed.object.info.attributes = True
    return rdata.unparser.unparse_data(parsed, file_type=kind)


def ellipse(oversampling=1):
    """A 60 × 80 image of an ellipse about (x, y) = (45, 25), with half-axes 25 and 15."""
    y, x = (np.mgrid[: 60 * oversampling, : 80 * oversampling] + 0.5) / oversampling - 0.5
    inside = ((x - 45) / 25) ** 2 + ((y - 25) / 15) ** 2 < 1
    return np.round(255 * inside.reshape(60, oversampling, 80, oversampling).mean(axis=(1, 3))).astype("u1")
