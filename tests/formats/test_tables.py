import io
import re

import numpy as np
import pytest
from numpy.testing import assert_array_equal as same

from formats import samples
from formats.samples import IDS, long_csv, long_rows, table, wide_csv

DIALECTS = {
    "plain": lambda t: t,
    "tabs": lambda t: t.replace(",", "\t"),
    "semicolons": lambda t: t.replace(",", ";"),
    "bars": lambda t: t.replace(",", " | "),
    "padding": lambda t: t.replace(",", " , "),
    "decimal commas": lambda t: t.replace(",", ";").replace(".", ","),
    "decimal commas and tabs": lambda t: t.replace(",", "\t").replace(".", ","),
    "quoted decimal commas": lambda t: re.sub(r"(-?\d+)\.(\d+)", r'"\1,\2"', t),
    "thousands": lambda t: re.sub(r"(-?\d)(\d{3}\.\d+)", r'"\1,\2"', t),
    "all quoted": lambda t: re.sub(r"[^,\n]+", r'"\g<0>"', t),
    "byte-order mark": lambda t: "\ufeff" + t,
    "CRLF": lambda t: t.replace("\n", "\r\n"),
    "CR": lambda t: t.replace("\n", "\r"),
    "no last newline": lambda t: t.rstrip(),
    "header case": lambda t: t.replace("x", "X").replace("y", "Y").replace("shape", "SHAPE"),
    "blank rows": lambda t: "\n" + t.replace("\n", "\n\n,,\n \n"),
    "title": lambda t: "Kidney outlines, x and y; traced 5 May 2024\n" + t,
    "padded title": lambda t: "Outlines,,,\n,,,\n" + t,
    "comments": lambda t: "# 3 shapes, 5 points\n" + t + "% the end\n",
    "trailing delimiter": lambda t: t.replace("\n", ",\n"),
    "empty first column": lambda t: "," + t.replace("\n", "\n,"),
    "minus sign": lambda t: t.replace("-", "−"),
}


@pytest.mark.parametrize("dialect", DIALECTS)
def test_a_dialect_changes_nothing(read, points, dialect):
    spell = DIALECTS[dialect]
    for text in (long_csv(points), wide_csv(points), table(long_rows(points, "abc"))):
        shapes = read(spell(text))
        same(shapes, points)
        assert shapes.ids in (IDS, ("a", "b", "c"))
    for header in ("", "x,y\n"):
        same(read(spell(header + table(points[0]))), points[:1])


@pytest.mark.parametrize(
    "top",
    ["", "An outline\n", "Left image\n", "Specimen 12\n", "Outline 3 of 2024\n", "5\n", "# x y\n", "X Y\n"],
)
@pytest.mark.parametrize("mark", ".,")
def test_bare_points_between_spaces(read, points, top, mark):
    shapes = read(top + table(points[0], "  \t ").replace(".", mark), "cc.07.txt")
    same(shapes, points[:1])
    assert shapes.ids == ("cc.07",)


def test_every_digit_is_kept(read):
    values = np.random.default_rng(1).normal(size=(3, 400, 2)) * 10.0 ** np.arange(-200, 200)[:, None]
    same(read(long_csv(values)), values)


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ('"","shape","x","y"', '"{n1}","s{i}",{x},{y}'),  # R's write.csv
        ('"";"shape";"x";"y"', '"{n1}";"s{i}";{x};{y}'),
        ('"shape" "x" "y"', '"{n1}" "s{i}" {x} {y}'),  # R's write.table
        ('"","X","shape","x","y"', '"{n1}",{n1},"s{i}",{x},{y}'),  # written, read and written again
        ('"","V1","V2","V3"', '"{n1}","s{i}",{x},{y}'),
        (",shape,x,y", "{n},s{i},{x},{y}"),  # pandas
        (",shape,x,y", "{j},s{i},{x},{y}"),
        (",0,1,2", "{n},s{i},{x},{y}"),
        ("0,1,2", "s{i},{x},{y}"),
        ("Unnamed: 0,shape,x,y", "{n},s{i},{x},{y}"),
        ("Survey,2020,2021\nshape,x,y", "s{i},{x},{y}"),
        ("# shape,x,y", "s{i},{x},{y}"),  # numpy.savetxt
        ("y,x,Specimen ID", "{y},{x},s{i}"),
        ("id,shape,x,y", "{n},s{i},{x},{y}"),
        ("id,specimen,x,y,z", "{n},s{i},{x},{y},{i}"),
        ("species,specimen,landmark,X (mm),Y (mm),note", "toad,s{i},{j},{x},{y},"),
        ("shape,x,y,x_error,y_error", "s{i},{x},{y},0.1,0.2"),
        ("Form,posX,posY", "s{i},{x},{y}"),
        ("Form,xpos,ypos,notes", "s{i},{x},{y},"),
        ("shape,0,1", "s{i},{x},{y}"),
        ("shape,x,y\n,mm,mm", "s{i},{x},{y}"),
        ("", "s{i},{j},{x},{y}"),
    ],
)
def test_long_tables_as_programs_write_them(read, points, header, row):
    rows = [
        row.format(i=i, j=j, n=5 * i + j, n1=5 * i + j + 1, x=x, y=y)
        for i, shape in enumerate(points)
        for j, (x, y) in enumerate(shape)
    ]
    shapes = read("\n".join([header, *rows]))
    same(shapes, points)
    assert shapes.ids == ("s0", "s1", "s2")


@pytest.mark.parametrize("header", ["", "shape x y"])
def test_ids_that_went_through_floating_point(read, points, header):
    file = io.StringIO()
    np.savetxt(file, long_rows(points, [1, 2, 10]), header=header)
    shapes = read(file.getvalue())
    same(shapes, points)
    assert shapes.ids == ("1", "2", "10")


@pytest.mark.parametrize("ids", [("1.1", "1.10", "1"), ("1.0", "1.00", "2.0"), ("NA", "nan", "#1"), "xyz"])
def test_ids_stay_text(read, points, ids):
    assert read(table([["shape", "x", "y"], *long_rows(points, ids)])).ids == tuple(ids)


def test_point_numbers_put_shuffled_rows_in_order(read, points):
    rows = [[f"s{i}", 5 * j, *points[i, j]] for i in range(3) for j in range(5)]
    shapes = read(table([["shape", "point", "x", "y"], *np.random.default_rng(0).permutation(rows)]))
    same([shapes[shapes.ids.index(f"s{i}")] for i in range(3)], points)


def test_shapes_that_take_turns(read, points):
    rows = [[i + 1, *points[i, j]] for j in range(5) for i in range(3)]
    same(read(table([["shape", "x", "y"], *rows])), points)


def test_an_id_on_its_first_row_alone(read, points):
    rows = [[name * (n % 5 == 0), x, y] for n, (name, x, y) in enumerate(long_rows(points))]
    same(read(table([["shape", "x", "y"], *rows])), points)


@pytest.mark.parametrize("header", ["id,x,y", ",x,y", "landmark,x,y", ",0,1", '"","V1","V2"'])
def test_a_column_that_numbers_the_points_is_no_id(read, points, header):
    same(read(header + "\n" + table([j, *point] for j, point in enumerate(points[0]))), points[:1])


def test_blank_rows_part_shapes_only_on_request(read, refusal, points):
    single = "\n".join(table(shape, " ") for shape in points)
    for text in (single, single.replace("\n", "\r\r\n"), "x,y\n" + single.replace(" ", ",")):
        assert re.search("'blocks' if so.*'points,xy' if not", refusal(text))
        same(read(text, layout="points,xy"), points.reshape(1, -1, 2))
        same(read(text, layout="blocks"), points)
    same(read(table(points[0]).replace("\n", "\n\n", 1)), points[:1])  # one point is no shape


@pytest.mark.parametrize("name", ["shape.txt", "shape.particles"])
def test_a_third_coordinate_must_be_constant(read, refusal, points, name):
    same(read(table([[*p, 4] for p in points[0]], " "), name), points[:1])
    solid = table([[*p, z] for z, p in enumerate(points[0])], " ")
    assert re.search("3D.*2D only.*columns=", refusal(solid, name))
    same(read(solid, name, columns="1,2"), points[:1])


@pytest.mark.parametrize("name", ["{a}{j}", "{a}.{j}", "{j}.{a}", "X{j}.{a}", "lm{j}_{a}", "{a}_{j} [px]"])
def test_wide_columns_are_matched_by_name(read, name):
    values = np.arange(48.0).reshape(2, 12, 2)
    columns = sorted((name.format(a="XY"[a], j=j + 1), j, a) for j in range(12) for a in range(2))
    rows = [[f"s{i}", "toad", *(values[i, j, a] for _, j, a in columns)] for i in range(2)]
    shapes = read(table([["", "species", *(c[0] for c in columns)], *rows]))
    same(shapes, values)
    assert shapes.ids == ("s0", "s1")


def test_a_wide_row_may_end_in_empty_cells(read):
    shapes = read("id,x1,y1,x2,y2,x3,y3\na,1,2,3,4,,\nb,1,2,3,4,5,6\n")
    assert [shape.tolist() for shape in shapes] == [[[1, 2], [3, 4]], [[1, 2], [3, 4], [5, 6]]]


@pytest.mark.parametrize(
    ("layout", "arrange"),
    [
        ("rows-xyxy", lambda p: p.reshape(3, 10)),
        ("rows-xyxy", lambda p: [[f"s{i}", *shape.ravel()] for i, shape in enumerate(p)]),
        ("rows-xyxy", lambda p: [[i + 1, *shape.ravel()] for i, shape in enumerate(p)]),
        ("rows-xxyy", lambda p: np.hstack([p[..., 0], p[..., 1]])),
        ("columns-xyxy", lambda p: p.reshape(3, 10).T),
        ("columns-xxyy", lambda p: np.hstack([p[..., 0], p[..., 1]]).T),
        ("column-pairs", np.hstack),
    ],
)
def test_a_bare_matrix_needs_its_layout(read, refusal, points, layout, arrange):
    text = table(arrange(list(points) if layout == "column-pairs" else points))
    assert "(--" in refusal(text)
    same(read(text, layout=layout), points)


@pytest.mark.parametrize(
    ("text", "cause", "options", "first"),
    [
        ("x;y\n987;1,234\n5;6\n", "line 2.*decimal=", {"decimal": "point"}, [987, 1234]),
        ("x;y\n987;1,234\n5;6\n", "line 2.*decimal=", {"decimal": "comma"}, [987, 1.234]),
        ("x;y\n987;1.234\n5;6\n", "line 2.*decimal=", {"decimal": "comma"}, [987, 1234]),
        ("0,1\n2.5,3.5\n4.5,5.5\n", "line 1.*pandas.*header=", {"header": "no"}, [0, 1]),
        ("0,1,2\n0,5,6\n0,7,9\n0,4,4\n", "line 1.*pandas.*header=", {"header": "yes"}, [5, 6]),
        ("0 1\n5 6\n7 9\n", "line 1.*pandas.*header=", {"header": "yes"}, [5, 6]),
        ("# row col\n1 2\n3 4\n", "columns=", {"columns": "col,row"}, [2, 1]),
        ("row\tcol\n1\t5\t6\n2\t7\t9\n", "columns=", {"columns": "col,row"}, [6, 5]),
        ("down,across\n1,2\n3,4\n", "columns=", {"columns": "across,down"}, [2, 1]),
        ("1,2,3,4\n5,6,7,8\n1,2,3,4,5,6\n", "line 3.*'rows-xyxy'", {"layout": "rows-xyxy"}, [1, 2]),
        (
            "centre_x,centre_y,x1,y1,x2,y2\n9,9,1,2,3,4\n",
            "columns=.*layout=",
            {"layout": "rows-xyxy", "columns": "3-6"},
            [1, 2],
        ),
        ("0,1\n2.5,3.5\n4.5,5.5\n", "line 1.*pandas", {"columns": "0,1"}, [2.5, 3.5]),
        ("row,col\n1,2\n3,4\n", "columns=", {"columns": "col,row"}, [2, 1]),
        ("1 5 6\n2 7 9\n3 4 4\n", "columns=", {"columns": "2,3"}, [5, 6]),
        ("# a\n1 2\n3 4\n# b\n5 6\n7 8\n", "line 4.*layout=", {"layout": "blocks"}, [1, 2]),
        ("name,x,y\na,1,2\nb,3,4\na,5,6\nb,7,8\n", "line 4.*layout=", {"layout": "long"}, [1, 2]),
        ("shape,index,x,y\na,2,5,6\na,0,1,2\na,1,3,4\n", "'index'.*columns=", {"columns": "1,2,3,4"}, [1, 2]),
        ("x,y,seen\n1,2,1\n3,4,0\n5,6,1\n", "'seen'.*columns=", {"columns": "X,Y"}, [1, 2]),
        ("x,y,x,y\n1,2,3,4\n5,6,7,8\n", "layout=", {"layout": "column-pairs"}, [1, 2]),
        (
            "specimen,curve,x,y\n" + "a,1,1,2\n" * 3 + "a,2,3,4\n" * 3,
            "'curve'.*columns=",
            {"columns": "curve,x,y"},
            [1, 2],
        ),
    ],
)
def test_an_ambiguity_names_the_option_that_settles_it(read, refusal, text, cause, options, first):
    assert re.search(cause, refusal(text))
    assert read(text, **options)[0][0].tolist() == first


@pytest.mark.parametrize("bad", ["NaN", "NA", "-inf", "1e999", "", "abc", "1_0", "#DIV/0!", "#N/A", "1.2.3"])
@pytest.mark.parametrize("line", [1, 2, 4])
def test_a_bad_number_is_never_skipped(refusal, bad, line):
    rows = [[1.5, 2.5] for _ in range(4)]
    rows[line - 1][0] = bad
    assert f"line {line}: x " in refusal(table(rows))
    assert f"line {line + 1}: x of shape 'a' " in refusal("shape,x,y\n" + table(["a", *row] for row in rows))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        (" \n\n", "empty"),
        ("hello\nworld\n", "line 2"),
        ("shape,x,y\n", "line 1"),
        (",0,1\n# nothing\n", "no points"),
        ("shape,x,y\na,1,2\na,3,4\nb,1,2\nb,3,4\na,5,6\n", "line 6: shape 'a' appears again"),
        ("shape,point,x,y\na,1,1,2\na,2,3,4\na,1,5,6\n", "line 4: point '1' of shape 'a' appears twice"),
        ("shape,x,y\na,1,2\na,3,4\n,5,6\n", "line 4: the shape's id"),
        ("shape,x,y\n,1,2\n,3,4\n", "line 2: the shape's id"),
        ("shape,x,y\na,1,2\na,3,4\na,5,6\nTotal,9,12\n", "line 5: shape 'Total' has a single point"),
        ("shape,x,y\na,1,2\na,3,4\na,5", "line 4: y of shape 'a' is missing"),
        ("shape,x,y\na,1,5,2,5\na,3,5,4,5\n", "line 2.*decimal commas"),
        ('shape,x,y\na,1,2\n"a,3,4\na,5,6\n"a",7,8\n', "line 3.*quotation"),
        ("shape,point,x\na,1,5\na,2,6\na,3,7\n", "not x and y"),
        (",x,y\n0,1,2\n1,3,4\n2,3,4\n0,5,6\n1,7,8\n2,3,4\n", "more shapes"),
        ("x y\n9 2 7\n3 4 7\n5 1 7\n", "line 2: this row has 3 cells"),
        ("x;y\n1,5;2,5\n3.5;4,5\n", "line 3.*one mark"),
        ("x,y\n1,2\nx,y\n3,4\n", "line 3"),
        ("4\n1 2\n3 4\n5 6\n", "line 1: 4 points are announced, but 3"),
        ("id,x1,y1,x2,y2,x3,y3\na,1,2,3,4,5,6\nb,1,2,3,4", "line 3.*'x3' of shape 'b' is missing"),
        ("id,x1,y1,x2,y2,x3,y3\na,1,2,,,5,6\n", "line 2.*'x2' of shape 'a' is missing"),
        ("id,x1,y1,x2,y2,x3,y3,x4\na,1,2,3,4,5,6,7\n", "'x4' lacks"),
        ("id,x1,y1,x2,y2,x3,y3\na,1,2,3,4,5,6\na,1,2,3,4,5,6\n", "line 3: the id 'a' appears twice"),
        ("id,x1,y1,x2,y2,x3,y3\na,1,2,3,4,5,6\nTotal,1,2,3,4,5,6\n", "line 3.*not a shape"),
        ("x1,y1,z1,x2,y2,z2,x3,y3,z3\n1,2,3,4,5,6,7,8,9\n", "2D only"),
    ],
)
def test_a_faulty_table_is_refused_with_its_line(refusal, text, cause):
    assert re.search(cause, refusal(text))


@pytest.mark.parametrize(
    ("text", "layout", "columns"),
    [
        ("1188 700 900 798 647 700 33\n1178 700 900 807 657 700 31\n", "rows-xyxy", "1-6"),
        ("1 1188 700 900 798 33\n2 1178 700 900 807 31\n3 1183 700 900 805 35\n", "rows-xyxy", "2-5"),
        ("17 1188 700 9.5 7.5 3.5\n42 1.5 2.5 3.5 4.5 3.1\n50 1.5 2.5 3.5 4.5 3.1\n", "rows-xyxy", "2-5"),
        ("id,size,mass,a,b,c,d\ns1,3.5,2.5,1188,700,9,7\n", "rows-xyxy", "4-7"),
        ("PC1,PC2,C1,C2,C3,C4\n3.5,2.5,1188,700,9,7\n", "rows-xyxy", "3-6"),
        ("1 1188 1178\n2 700 700\n3 900 900\n4 798 807\n", "columns-xyxy", "2,3"),
    ],
)
def test_a_matrix_column_that_may_not_be_coordinates_needs_a_choice(read, refusal, text, layout, columns):
    assert "columns= (--columns)" in refusal(text, layout=layout)
    same(read(text, layout=layout, columns=columns)[0][0], (1188, 700))


@pytest.mark.parametrize(
    "header", ["id,0,1,2,3,4,5,6,7,8,9", "name,1,2,3,4,5,6,7,8,9,10", ",0,1,2,3,4,5,6,7,8,9"]
)
def test_numbered_headings_are_no_shape(read, points, header):
    rows = [[f"s{i}", *shape.ravel()] for i, shape in enumerate(points)]
    same(read(header + "\n" + table(rows), layout="rows-xyxy"), points)


def test_a_short_row_is_a_shorter_shape_unless_the_file_breaks_off(read, refusal):
    text = "1,2,3,4,5,6\n7,8,9,1,2,3\n4,5,6,7"
    assert "line 3" in refusal(text, layout="rows-xyxy")
    assert [len(shape) for shape in read(text + "\n", layout="rows-xyxy")] == [3, 3, 2]


def test_the_parts_of_a_specimen_are_never_joined_unasked(read, refusal, points):
    rows = [["a", x, y, i] for i, shape in enumerate(points) for x, y in shape]
    text = table([["specimen", "x", "y", "slice"], *rows])
    assert "'1+4,x,y'" in refusal(text)
    shapes = read(text, columns="1+4,x,y")
    same(shapes, points)
    assert shapes.ids == ("a/0", "a/1", "a/2")


def test_a_layout_cannot_contradict_the_header(refusal, points):
    assert "takes a y column for an x" in refusal(wide_csv(points), layout="rows-xxyy")


def test_numbered_names_put_points_in_order(read):
    rows = sorted(["a", f"LM{j}", j, 0] for j in range(1, 13))
    same(read(table([["shape", "landmark", "x", "y"], *rows]))[0][:, 0], range(1, 13))


def test_a_series_of_headings_is_found_above_units_and_put_in_order(read):
    text = "Id,Size,Log Size,ProcCoord3,ProcCoord4,ProcCoord1,ProcCoord2\n,mm,,,,,\na,411.5,6.1,3,4,1,2\n"
    same(read(text), [[[1, 2], [3, 4]]])


def test_morphoj_coordinates_that_may_be_3d(read, refusal):
    text = "Id\t" + table([[f"RawCoord{j + 1}" for j in range(6)], ["a", 5, 6, 7, 8, 9, 1]], "\t")
    assert re.search("3D.*'rows-xyxy'", refusal(text))
    same(read(text, layout="rows-xyxy"), [[[5, 6], [7, 8], [9, 1]]])


WESTERN = ["Bléone", "Müller", "São João", "Ærø", "µm", "1°", "l’aile", "é", "ÄÖÜ", "Cœur", "€", "cm²"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-32", "cp1252"])
def test_text_is_decoded_without_an_option(read, encoding):
    for name in WESTERN + ["Łódź", "葉", "лист", "−1", "a"] * (encoding != "cp1252"):
        for text in (f"LM=1\n1 2\nID={name}\n", f"shape;x;y\r\n{name};1,5;2\r\n{name};3;4\r\n"):
            assert read(text.encode(encoding), "a.txt").ids == (name,)
    late = "shape,x,y\n" + "a,1.5,2.5\n" * 30_000 + "é,1,2\n" * 3
    assert read(late.encode(encoding)).ids == ("a", "é")


def test_another_encoding_can_be_named(read):
    assert read("shape,x,y\nлист,1,2\nлист,3,4\n".encode("cp1251"), encoding="cp1251").ids == ("лист",)


def test_a_files_text_cannot_steer_the_terminal(refusal):
    message = refusal("x,y\n1,2\n3,\x1b[2J" + "z" * 5000)
    assert "\x1b" not in message
    assert len(message) < 400


def test_a_workbook(read, refusal, points):
    rows = [["Outlines"], [], [None, "shape", "x", "y"], *([None, *row] for row in long_rows(points))]
    shapes = read(samples.xlsx(notes=[["traced in", 2024]], data=rows), "a.xlsx")
    same(shapes, points)
    assert shapes.ids == IDS
    both = samples.xlsx(first=rows, second=points[1].tolist())
    assert "sheet= (--sheet) to one of 'first', 'second'" in refusal(both, "a.xlsx")
    same(read(both, "a.xlsx", sheet="second"), points[1:2])
    assert "as .xlsx" in refusal(b"\xd0\xcf\x11\xe0" + bytes(600), "a.xls")
    assert "no sheet 'third'" in refusal(both, "a.xlsx", sheet="third")
    assert "line 3: y is missing" in refusal(samples.xlsx(a=[[1, 2], [3, 4], [5, "=1+1"]]), "a.xlsx")
