"""Runs every python and sh block of the README and the manual, a page at a time, in an empty folder."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]

# The python blocks of a page share a namespace, and the sh blocks run between them.
DRIVER = """
import re, subprocess, sys
if __name__ == "__main__":
    page = open(sys.argv[1], encoding="utf-8").read()
    for kind, code in re.findall(r"^```(python|sh)\\n(.*?)^```", page, re.M | re.S):
        exec(code, globals()) if kind == "python" else subprocess.run(["bash", "-ec", code], check=True)
"""


@pytest.mark.skipif(os.name != "posix", reason="the examples are written for a POSIX shell")
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run(page, tmp_path):
    blocks = "".join(re.findall(r"^```(?:python|sh)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S))
    if "octave" in blocks and not shutil.which("octave"):
        pytest.skip("needs GNU Octave")
    for package in ("fdasrsf", "ktch", "pycpd", "optuna"):
        if package in blocks:
            pytest.importorskip(package)
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    command = [sys.executable, "-c", DRIVER, page]
    done = subprocess.run(
        command, cwd=tmp_path, env=os.environ | {"PATH": path}, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_source_files_that_a_page_names_exist(page):
    paths = re.findall(r"`([\w/]+/\w+\.(?:pyi?|hpp|cpp))`", page.read_text("utf-8"))
    places = ROOT, ROOT / "src" / "shapebench"
    assert [path for path in paths if not any((place / path).exists() for place in places)] == []
