import base64
import csv
import dataclasses
import re
import shutil
import subprocess
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pytest
import shapely

import shapebench as sb
from shapebench import cli, quality
from shapebench._text import printable
from shapebench.curves import splines
from shapebench.report import diagnosis, tables, text
from shapebench.report.writer import write_report
from shapebench.study import summary
from shapebench.study.kept import KeptLandmarks
from shapebench.study.runner import run_study
from shapebench.study.store import load_study

pytest.importorskip("jinja2")
matplotlib = pytest.importorskip("matplotlib")

SMALL = {"n_shapes": 12, "n_samples": 20, "rounds": 3, "rng": 0, "isolate": False, "threads": 1}

TRUTH = "../<i>a</i> $\\x$ 腎"
MARKUP = '"><script>document.title=1</script>'
FORMULA = "=1+1,{{7*7}}"
MATHS = "_$\\bad{$ 5%&#\x07"


def every_eighth(contours, *, closed, n_landmarks):
    return contours[:, ::8]


def bunched(contours, *, closed, n_landmarks):
    return contours[:, :n_landmarks]


def fails(contours, *, closed, n_landmarks):
    raise ValueError("<b>bold</b>")


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A study whose names mean something in every kind of output, with its report."""
    folder = tmp_path_factory.mktemp("study")
    methods = {MARKUP: "arc-length", FORMULA: every_eighth, MATHS: bunched, "[fails]": fails}
    run_study({TRUTH: "hand"}, methods, repeats=3, out=folder, **SMALL)
    with matplotlib.rc_context({"text.usetex": True}):  # a user's own settings change nothing
        write_report(folder, title=MARKUP, formats=["svg", "pdf"], threads=1)
    return folder


@pytest.fixture
def tiny(tmp_path):
    run_study(
        "kidney", "oracle", repeats=1, out=tmp_path, **SMALL | {"n_shapes": 2, "n_samples": 1, "rounds": 1}
    )
    return tmp_path


def table(folder, name):
    with open(folder / "report" / name, encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_the_page_is_self_contained_and_names_stay_text(folder):
    page = Page((folder / "report/index.html").read_text("utf-8"))
    assert not {tag for tag, _ in page.tags} & {"script", "i", "link", "iframe"}
    sources = [attributes["src"] for _, attributes in page.tags if "src" in attributes]
    assert len(sources) == 8
    assert all(source.startswith("data:image/svg+xml;base64,") for source in sources)
    ids = {f"#{attributes['id']}" for _, attributes in page.tags if "id" in attributes}
    assert {attributes["href"] for _, attributes in page.tags if "href" in attributes} == ids
    for name in (TRUTH, MARKUP, FORMULA, printable(MATHS), "<b>bold</b>", "failed in 3 of 3 repeats"):
        assert name in page.text
    figure_2 = ElementTree.fromstring(base64.b64decode(sources[0].partition(",")[2]))
    labels = {label.strip() for label in figure_2.itertext()}
    assert {TRUTH, MARKUP, FORMULA, printable(MATHS), "oracle", "truth against itself"} <= labels


def test_the_page_gives_the_studys_numbers(folder):
    page, study = Page((folder / "report/index.html").read_text("utf-8")), load_study(folder)
    for difference in study.ranking().differences:
        assert "[{:.2f}, {:.2f}]".format(*difference.ratio_interval) in page.text
    assert f"{study.ranking().standings[0].distance:.4f}" in page.text
    assert "every_eighth()" in page.text
    modes = int(re.search(r"Classical, at (\d+) modes", page.text)[1])
    curve = quality.generalisation(study.row(FORMULA)[0].sample.landmarks, max_modes=modes)
    assert f"{curve.values[-1]:.5f}" in page.text
    assert study.plan.truths[TRUTH].hash in page.text


def test_chromium_shows_every_figure_and_runs_nothing(folder, tmp_path):
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium")
    # A copy that reports on itself, with its policy against scripts taken out.
    html = re.sub('<meta http-equiv="Content.*', "", (folder / "report/index.html").read_text("utf-8"))
    probe = """<script>onload = () => document.body.textContent = JSON.stringify([
        [...document.images].filter(image => image.naturalWidth).length, document.title.length,
        document.documentElement.scrollWidth <= innerWidth])</script>"""
    (tmp_path / "page.html").write_text(html + probe, "utf-8")
    flags = ["--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking", "--dump-dom"]
    command = [chromium, *flags, f"--user-data-dir={tmp_path / 'profile'}", (tmp_path / "page.html").as_uri()]
    dom = subprocess.run(command, capture_output=True, text=True, timeout=120).stdout
    assert f"[8,{len(MARKUP)},true]" in dom


def test_csv_holds_the_numbers_in_full_and_no_formula(folder):
    study = load_study(folder)
    rows = {row["method"]: row for row in table(folder, "ranking.csv")}
    assert rows.keys() == {MARKUP, f"'{FORMULA}", printable(MATHS), "[fails]", "oracle"}
    for measure in ("distance", "excess"):
        mean = np.mean([getattr(score, measure) for score in study.scores(MARKUP)])
        assert float(rows[MARKUP][measure]) == pytest.approx(mean, 1e-12)
        assert float(rows[MARKUP][f"{measure}_low"]) < mean < float(rows[MARKUP][f"{measure}_high"])
    assert (rows[printable(MATHS)]["best_rank"], rows["[fails]"]["best_rank"]) == ("3", "")
    cells = table(folder, "cells.csv")
    assert len(cells) == 15
    assert [float(c["delta_b"]) for c in cells if c["method"] == "oracle"] == [
        s.delta_b for s in study.scores("oracle")
    ]
    assert [float(row["low"]) for row in table(folder, "differences.csv")] == [
        d.interval[0] for d in study.ranking().differences
    ]


@pytest.mark.parametrize("name", ["=a", "+a", "-a", "@a", "  =a", "\t=a", "\r=a"])
def test_no_name_starts_a_formula(name):
    assert text.spreadsheet(name)[0] in "'\\"


def test_latex_escapes_names(folder):
    source = (folder / "report/ranking.tex").read_text("utf-8")
    assert r"\_\$\textbackslash{}bad\{\$ 5\%\&\#\textbackslash{}x07 & $" in source
    assert "\n{[}fails] & " in source
    assert text.latex("a--b~^") == r"a-{}-b\textasciitilde{}\textasciicircum{}"


def test_latex_has_methods_by_truths_with_errors_and_the_best_in_bold():
    study = run_study(["kidney", "femur"], {"even": "arc-length", "bunched": bunched}, repeats=2, **SMALL)
    lines = tables.all_tables(study, "distance")["ranking.tex"].splitlines()
    head, even, bad, oracle = (line.removesuffix(r" \\").split(" & ") for line in lines if " & " in line)
    a, b = (1000 * score.distance for score in study.scores("even", "femur"))
    assert head == ["Method", "kidney", "femur"]
    assert even[2] == rf"$\mathbf{{{(a + b) / 2:.1f}}}^{{*}} \pm {abs(a - b) / 2:.1f}$"
    assert "dagger" in bad[1]
    assert "mathbf" not in "".join(bad + oracle)


def test_two_wrong_starts_are_named_and_drawn(tmp_path):
    def two_wrong(contours, *, closed, n_landmarks):
        landmarks = sb.methods.get("arc-length")(contours, closed=closed, n_landmarks=n_landmarks)
        landmarks[[16, 122]] = np.roll(landmarks[[16, 122]], 32, axis=1)
        return landmarks

    run_study("vertebra", two_wrong, repeats=1, out=tmp_path, **SMALL | {"n_shapes": 200, "rounds": 0})
    assert "shape017, shape123" in str(load_study(tmp_path))
    assert "2 shapes: shape017, shape123" in write_report(tmp_path).read_text("utf-8")
    drawn = (tmp_path / "report/figures/1-vertebra-worst-shapes.svg").read_text("utf-8")
    assert set(re.findall(r"(shape\d+): [\d.]+%, turned", drawn)) == {"shape017", "shape123"}
    assert not (tmp_path / "report/figures/figure2.svg").exists()


def test_a_report_can_lead_with_another_measure(folder, tmp_path):
    assert (
        cli.main(["report", str(folder), "--rank-by", "correspondence_error", "-o", str(tmp_path / "report")])
        == 0
    )
    assert "Mean correspondence error (rank)" in (tmp_path / "report/index.html").read_text("utf-8")
    assert {row["ranked_by"] for row in table(tmp_path, "ranking.csv")} == {"correspondence_error"}


def test_figure_files_have_safe_names(folder):
    names = sorted(path.name for path in (folder / "report/figures").iterdir())
    kinds = ["classical", "errors", "landmarks", "modes", "ranking", "worst-pairs", "worst-shapes"]
    stems = [*(f"1-i-a-i-x-{kind}" for kind in kinds), "figure2"]
    assert names == [f"{stem}.{suffix}" for stem in stems for suffix in ("pdf", "svg")]


def test_the_worst_pairs_are_those_of_an_exact_matching(folder):
    from scipy.optimize import linear_sum_assignment

    study = load_study(folder)
    truth = study.plan.truths[TRUTH]
    cell = study.row(MARKUP)[0]
    few = dataclasses.replace(cell.score.protocol, n_samples=diagnosis.SHOWN_PAIRS)
    worst = diagnosis.diagnose(cell.sample, dataclasses.replace(cell.score, protocol=few), truth, 1).pairs

    def region(landmarks):
        return shapely.make_valid(shapely.Polygon(splines.catmull_rom(landmarks, closed=False, steps=16)))

    a, b = np.array(list(map(region, worst.true)))[:, None], np.array(list(map(region, worst.recovered)))
    exact = 1 - shapely.area(shapely.intersection(a, b)) / shapely.area(shapely.union(a, b))
    distances = worst.distances.tolist()
    assert distances == sorted(distances, reverse=True)
    assert distances == pytest.approx(exact.diagonal(), abs=0.01)
    assert exact.trace() == pytest.approx(exact[linear_sum_assignment(exact)].sum(), abs=0.01)


def test_recovered_modes_face_the_true_ones():
    truth, score = sb.load_model("bump"), sb.compare("bump", "bump", n_samples=10, rounds=0, rng=0)
    true_ends = diagnosis.mode_ends(truth, 0)
    for shift in range(4):  # another start gives the eigenvectors other signs
        landmarks = np.roll(truth.sample(60, rng=0), shift, axis=1)
        ends = (
            diagnosis.diagnose(KeptLandmarks(landmarks, landmarks[:2], truth.kind, None), score, truth, 1)
            .modes[0]
            .ends
        )
        assert np.abs(np.roll(ends, -shift, axis=1) - true_ends).max() < 0.3 * np.ptp(true_ends, axis=0).max()


def test_the_verdict_claims_only_what_the_intervals_show(folder):
    study = load_study(folder)

    def verdict(*methods, repeats=3):
        plan = dataclasses.replace(study.plan, methods=dict.fromkeys([*methods, "oracle"]), repeats=repeats)
        return summary.verdict(
            summary.rows(dataclasses.replace(study, plan=plan), plan.conditions[0]), "distance"
        )

    assert verdict(MATHS, MARKUP).startswith(f"{MARKUP} is better than every other")
    assert "lowest mean distance, but is undecided against" in verdict(MARKUP, FORMULA, repeats=2)
    assert re.search(
        r"only ranked method. It is worse than the mean shape alone. Its distance is [\d.]+ times",
        verdict(MATHS),
    )
    assert verdict(MATHS, MARKUP, repeats=1).startswith("No ranking")


def test_sweeps_and_an_unfinished_study(tmp_path, capsys):
    run_study("femur", "oracle", repeats=2, out=tmp_path, noise=[0, 0.02], **SMALL | {"n_shapes": [4, 8]})
    next(tmp_path.glob("cells/*.npz")).unlink()
    assert cli.main(["report", str(tmp_path), "--threads", "1"]) == 0
    out, err = capsys.readouterr()
    assert out.strip() == str(tmp_path / "report/index.html")
    assert "1 cell still to compute" in err
    assert "This study is unfinished" in (tmp_path / "report/index.html").read_text("utf-8")
    assert {"robustness", "sample-efficiency"} < {path.stem for path in tmp_path.glob("report/figures/*.svg")}


def test_a_report_replaces_its_own_files_and_no_others(tiny):
    page = write_report(tiny)
    before = page.read_bytes()
    (notes := page.with_name("notes.txt")).write_text("mine")
    write_report(tiny, formats="png")
    assert page.read_bytes() == before
    assert {path.suffix for path in tiny.glob("report/figures/*")} == {".png"}

    (edited := page.with_name("ranking.tex")).write_text("edited")
    with pytest.raises(FileExistsError, match=r"ranking\.tex"):
        write_report(tiny, title="new")
    assert (edited.read_text(), page.read_bytes()) == ("edited", before)
    write_report(tiny, overwrite=True, formats=[])
    assert "tabular" in edited.read_text("utf-8")
    assert notes.read_text() == "mine"


def test_landmarks_on_one_point_can_be_reported(tmp_path):
    study = run_study("kidney", {"m": lambda c, **_: c[:, [0] * 64]}, repeats=1, **SMALL)
    assert study.scores("m")[0].delta_b > 0.99
    assert "1.0000" in write_report(study, tmp_path).read_text("utf-8")


def test_a_folder_without_a_study_gets_a_short_message(tmp_path, capsys):
    assert cli.main(["report", str(tmp_path)]) == 1
    assert "not a study's folder" in capsys.readouterr().err
    assert not list(tmp_path.iterdir())
