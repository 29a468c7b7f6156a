"""The native cells against Python's own csv, str and float."""

import csv
import random
import sys

import numpy as np
import pytest

from shapebench.io.formats.cells import Cells, Rows
from shapebench.io.landmark_file import write_long_csv


def twin(text, delimiter):
    lines = text.splitlines(keepends=True)
    if delimiter == " ":
        lines = [line.replace("\t", " ") for line in lines]
    reader, line = csv.reader(lines, delimiter=delimiter, skipinitialspace=True), 1
    for row in reader:
        while row and not row[-1].strip():
            row.pop()
        yield line, row, reader.line_num > line
        line = reader.line_num + 1


@pytest.mark.parametrize("delimiter", ",;\t ")
def test_text_is_split_as_the_csv_module_splits_it(delimiter):
    rng = random.Random(0)
    for _ in range(1500):
        text = "".join(
            rng.choices(["a", "é", "1", " ", "\t", '"', '""', "\n", delimiter], k=rng.randrange(14))
        )
        rows = Rows.split(text, delimiter)
        found = [(line, rows.trimmed(i), i in rows.spanning) for i, line in enumerate(rows.lines)]
        assert found == list(twin(text, delimiter)), text


def test_a_cell_is_blank_if_strip_leaves_nothing():
    texts = [*map(chr, range(0x3100)), "\ud800", chr(sys.maxunicode), "", " \xa0\u2003", "\xa0é", " 1"]
    cells = Cells.of(texts)
    assert list(cells) == texts
    assert cells.store.blank(cells.places).tolist() == [not text.strip() for text in texts]


@pytest.mark.parametrize("mark", ".,")
def test_numbers_are_those_of_float(mark):
    rng = np.random.default_rng(0)
    values = rng.normal(size=500) * 10.0 ** rng.integers(-300, 300, 500)
    texts = [form % value for value in values for form in ("%.17g", "%+.3f ", "%.25E")] + ["5.", ".5", "-0"]
    cells = Cells.of(text.replace(".", mark) for text in texts)
    assert cells.store.numbers(cells.places, mark).tobytes() == np.array([*map(float, texts)]).tobytes()
    others = Cells.of(["", "+", "+-1", "++1", "1 2", "1_0", "0x10", "1e", "1e999", "1.2,3", "1,2.3", "x"])
    assert not np.isfinite(others.store.numbers(others.places, mark)).any()


def test_numbers_are_written_as_repr_writes_them(tmp_path):
    rng = np.random.default_rng(0)
    edges = [0.0, -0.0, 1e-4, 9.999e-5, 1e15, 1e16, 2.0**53 + 2, 1e22, 5e-324, -sys.float_info.max, 3, 0.1]
    values = np.r_[edges, rng.normal(size=4000) * 10.0 ** rng.integers(-7, 19, 4000)].reshape(2, -1, 2)
    write_long_csv(tmp_path / "a.csv", values, ids := ["é", 'b,"c"'], overwrite=False)
    with open(tmp_path / "a.csv", encoding="utf-8", newline="") as file:
        rows = list(csv.reader(file))[1:]
    assert rows == [
        [name, *map(repr, p)] for name, shape in zip(ids, values.tolist(), strict=True) for p in shape
    ]


def test_different_texts_are_numbered_as_they_first_appear():
    texts = [str(number) for number in np.random.default_rng(0).integers(0, 700, 2000).repeat(2)]
    names = list(dict.fromkeys(texts))
    codes, firsts = Cells.of(texts).distinct
    assert [names[code] for code in codes] == texts
    assert firsts.tolist() == [texts.index(name) for name in names]


def test_a_place_outside_the_store_is_refused():
    cells = Cells.of(["1"])
    with pytest.raises(ValueError, match="no such cell"):
        cells.store.numbers(cells.places + 1, ".")


def test_a_missing_cell_is_named_though_an_earlier_row_is_short_too(refusal):
    message = refusal(
        "a,1,2,3,4,5,6,7,8\nb,1,2,3,4,5,6\nc,1,2,3,4,5,6,7,9\nd,1,2,3,4,5\n", layout="rows-xyxy"
    )
    assert "line 4: column 7 of shape 'd' is missing" in message
