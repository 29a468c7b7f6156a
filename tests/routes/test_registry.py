import pickle
import sys

import pytest

import shapebench as sb
from shapebench import methods

MODULE = """
def place(contours, *, closed, n_landmarks, step=1, name=None): return step, name
def other(contours, **anything): return anything
def wrong(contours, m): pass
number = 3
"""


@pytest.fixture
def site(tmp_path, monkeypatch):
    """A folder on the path that holds the module lab_methods."""
    (tmp_path / "lab_methods.py").write_text(MODULE)
    monkeypatch.syspath_prepend(tmp_path)
    yield tmp_path
    sys.modules.pop("lab_methods", None)


def install(site, package, *entries):
    info = site / f"{package}-1.0.dist-info"
    info.mkdir()
    (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {package}\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text("\n".join(["[shapebench.methods]", *entries]))


@pytest.mark.parametrize("name", [*methods.built_in_names(), "fdasrsf", "ktch", "pycpd"])
def test_every_own_name_is_listed_and_gives_a_function_that_pickles(name):
    assert name in methods.names()
    assert pickle.loads(pickle.dumps(methods.get(name))) is methods.get(name)


def test_options_are_set(site):
    method = pickle.loads(pickle.dumps(methods.get("lab_methods:place", step=4, name="x")))
    assert method([], closed=True, n_landmarks=3) == (4, "x")
    assert methods.get("lab_methods:other", any=1)([]) == {"any": 1}


def test_entry_points_are_found_without_importing_them_and_replace_nothing(site):
    install(site, "lab", "mine = lab_methods:place", "arc-length = lab_methods:place", "broken = absent:f")
    assert methods.names()[-2:] == ["broken", "mine"]
    assert "lab_methods" not in sys.modules
    assert methods.get("mine", step=2)([], closed=True, n_landmarks=3) == (2, None)
    assert methods.get("arc-length").__module__ == "shapebench.curves.methods.arc_length"
    with pytest.raises(sb.InputError, match="'broken': there is no module named 'absent'"):
        methods.get("broken")


def test_a_name_that_two_packages_claim_is_refused(site):
    install(site, "one", "mine = lab_methods:place")
    install(site, "two", "mine = lab_methods:other")
    with pytest.raises(sb.InputError, match="lab_methods:other or lab_methods:place"):
        methods.get("mine")


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("arclength", {}, "did you mean arc-length"),
        ("oracle", {}, "reads the key"),
        (3, {}, "must be a string"),
        ("lab_methods.py:place", {}, "module:function"),
        ("a/b:place", {}, "module:function"),
        ("lab_methods:", {}, "module:function"),
        ("absent.inner:place", {}, "no module named 'absent'"),
        ("lab_methods:absent", {}, r"lab_methods\.py defines no 'absent'"),
        ("lab_methods:number", {}, "must be a function"),
        ("lab_methods:wrong", {}, "cannot be called as"),
        ("lab_methods:place", {"stp": 1}, "no option 'stp'; its options are step, name"),
        ("arc-length", {"step": 1}, "it has none"),
        ("arc-length", {"closed": True}, "the benchmark sets it"),
    ],
)
def test_bad_names_and_options(site, name, options, message):
    with pytest.raises(sb.InputError, match=message):
        methods.get(name, **options)


@pytest.mark.parametrize("line", ["import absent_library", "1 / 0", "def (", "raise SystemExit(3)"])
def test_a_module_that_fails_to_import_is_named_with_its_line(site, line):
    (site / "lab_broken.py").write_text(f"\n{line}\n")
    with pytest.raises(sb.MethodError, match=r"importing lab_broken failed: .*lab_broken\.py, line 2"):
        methods.get("lab_broken:place")
