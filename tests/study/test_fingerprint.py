import functools
import os
import site
import subprocess
import sys
import threading

import numpy as np
import pytest

import shapebench as sb
from shapebench.study import sources
from shapebench.study.packing import pack


def fingerprint(method):
    return pack("m", method, isolate=False)[0]


def from_notebook(source):
    namespace = {"__name__": "__main__"}
    exec(compile(source, f"<cell {os.urandom(4).hex()}>", "exec"), namespace)
    return namespace["method"]


# Each is a script that defines `method`, and depends on the value put in place of X.
KINDS = {
    "lambda": "method = lambda c: c * X",
    "global": "K = X\ndef method(c): return c * K",
    "helper": "def helper(): return X\ndef method(c): return [helper() for _ in c]",
    "default": "def method(c, *, k=X): return c",
    "closure": "def make(k):\n def f(c): return c * k\n return f\nmethod = make(X)",
    "recursive": "def method(c): return method(c - X)",
    "partial": "import functools\nmethod = functools.partial(max, key=X)",
    "array": "import numpy as np\nA = np.zeros(5000); A[2500] = X\ndef method(c): return A",
    "set": "S = {'a', 'b', 'c', 'd', X}\ndef method(c): return c in S or c in {'e', 'f', 'g'}",
    "state": "class M:\n def __call__(self, c): return self.k\nmethod = M(); method.k = X",
    "slots": "class M:\n __slots__ = ('k',)\n def __call__(self, c): pass\nmethod = M(); method.k = X",
    "base": "class B:\n @property\n def k(s): return X\nclass M(B):\n def f(s): pass\nmethod = M().f",
    "dataclass": "import dataclasses as d\n@d.dataclass\nclass M:\n k: int\n def f(s): pass\nmethod = M(X).f",
    "annotated": "class M:\n k: int = X\n def f(s, c: list) -> list: pass\nmethod = M().f",
    "enum": "import enum\nclass E(enum.Enum):\n A = X\ndef method(c): return E.A",
    "abstract": "import abc\nclass M(abc.ABC):\n @staticmethod\n def f(): return X\nmethod = lambda: M()",
    "ordered": "import collections as c\nD = c.OrderedDict(a=c.deque([X]))\nmethod = lambda: D",
    "cached": "import functools\n@functools.cache\ndef k(): return X\ndef method(c): return k()",
    "generator": "import numpy as np\nG = np.random.default_rng(X)\ndef method(c): return G.random()",
    "logger": "import logging\nL = logging.getLogger('a')\ndef method(c): L.info(X)",
    "version": "def method(c): pass\nmethod.version = 'X'",
    "numba": "import numba\n@numba.njit\ndef k(): return X\ndef method(c): return k()",
}


@pytest.mark.parametrize("kind", KINDS)
def test_it_follows_a_change_and_nothing_else(kind):
    one, two = (KINDS[kind].replace("X", value) for value in "12")
    first = fingerprint(from_notebook(one))
    assert fingerprint(from_notebook(two)) != first
    assert fingerprint(from_notebook(f"# moved down\n\nunrelated = 3\n{one}")) == first


def test_it_is_the_same_in_another_interpreter_and_after_pickling(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "from shapebench.study.packing import pack\n"
        + "".join(
            f"{source.replace('X', '1')}\nprint(pack('m', method, isolate=True)[0])\n"
            for kind, source in KINDS.items()
            if kind != "numba"
        )
    )
    run = subprocess.run(
        [sys.executable, script], env=os.environ | {"PYTHONHASHSEED": "7"}, capture_output=True, text=True
    )
    kinds = [source for kind, source in KINDS.items() if kind != "numba"]
    assert run.stdout.split() == [fingerprint(from_notebook(s.replace("X", "1"))) for s in kinds], run.stderr


def test_a_scripts_cached_function_reaches_the_methods_process(study):
    source = """import functools
@functools.cache
def power(k): return 2 * power(k - 1) if k else 1
def method(contours, **_): return contours[:, :: power(3)]"""
    assert study(from_notebook(source)).row("method")[0].reason is None


def test_options_count_by_value_and_not_by_order(arc_length):
    def of(**options):
        return fingerprint(functools.partial(arc_length, **options))

    assert of(a=1, b=2) == of(b=2, a=1)
    assert len({of(a=value) for value in (1, 1.0, True, "1", b"1", [1], (1,), np.array([1]))}) == 8


def test_a_version_declared_on_an_importable_function_counts(arc_length, monkeypatch):
    before = fingerprint(arc_length), fingerprint(functools.partial(arc_length, a=1))
    monkeypatch.setattr(arc_length, "version", "2", raising=False)
    assert fingerprint(arc_length) != before[0]
    assert fingerprint(functools.partial(arc_length, a=1)) != before[1]


@pytest.mark.parametrize("changed", ["pack/entry", "pack/__init__", "pack/sub/lazy", "beside"])
def test_every_source_file_that_a_method_imports_counts(module, changed):
    files = {
        "pack/__init__": "",
        "pack/entry": "def method(c, *, closed, n_landmarks):\n    from .sub import lazy\n",
        "pack/sub/lazy": "import beside, numpy\n",
        "pack/unused": "",
        "beside": "",
    }
    for name, source in files.items():
        module(name, source)
    method = sb.methods.get("pack.entry:method")
    before = fingerprint(method)
    module("pack/unused", "K = 2")
    assert fingerprint(method) == before
    module(changed, files[changed] + "K = 2\n")
    assert fingerprint(method) != before


@pytest.mark.parametrize(
    "script",
    ["import mine\nmethod = lambda: mine.K", "def method():\n from mine import K"],
    ids=["top", "lazy"],
)
def test_a_notebook_function_follows_the_modules_that_it_uses(module, script):
    module("mine", "K = 1")
    method = from_notebook(script)
    before = fingerprint(method)
    module("mine", "K = 2")
    assert fingerprint(method) != before


def test_a_built_in_method_counts_the_files_that_it_is_made_of_and_no_others():
    files = sources.collect([sb.methods.get("arc-length").__module__], home="shapebench")
    assert {
        "shapebench.curves.start",
        "shapebench.curves.polylines",
        "shapebench.curves._native",
    } <= files.keys()
    assert not [name for name in files if "cli" in name or "mdl" in name or name.startswith("numpy")]


@pytest.mark.parametrize(
    ("folder", "record", "own"),
    [
        ("other/site-packages", "", False),
        ("target", "reached/__init__.py,,\nlone.py,,\n", False),
        ("project", "editable.pth,,\nreached_too/__init__.py,,\nvendored/lone.py,,\n", True),
    ],
    ids=["another environment", "pip --target", "an editable project"],
)
def test_a_library_is_known_wherever_a_pth_file_points(tmp_path, monkeypatch, folder, record, own):
    files = {"reached/__init__.py": "", "lone.py": "", "a-1.dist-info/RECORD": record}
    for name, text in files.items():
        (path := tmp_path / folder / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    (tmp_path / "link.pth").write_text(folder)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    site.addsitedir(str(tmp_path))
    assert list(sources.collect(["lone", "reached"], home="mine")) == ["lone", "reached"] * own


def test_a_commands_executable_and_script_count(module):
    script, program = module("script", "a = 1"), module("program", "#!/bin/sh")
    program.chmod(0o755)
    command = sb.methods.Command("./program.py script.py {input} {output}")
    seen = [fingerprint(command)]
    for path in (script, program):
        path.write_text(path.read_text() + "\n")
        seen.append(fingerprint(command))
    assert len(set(seen)) == 3
    assert fingerprint(command) == seen[-1]


def test_state_that_cannot_be_read_is_never_trusted_or_sent():
    lock = threading.Lock()

    def method():
        return lock

    assert fingerprint(method) != fingerprint(method)
    with pytest.raises(sb.InputError, match=r"'m' cannot be sent to another process.*lock"):
        pack("m", method, isolate=True)
