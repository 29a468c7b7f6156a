import importlib.util
import os
import shutil
from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def _cupy(monkeypatch):
    """The real one if it is installed, and otherwise its stand-in, here and in any new process."""
    folder, found = Path(__file__).with_name("stand_in"), importlib.util.find_spec("cupy")
    if found and Path(found.origin).parent != folder:
        return
    if not shutil.which("c++"):
        pytest.skip("needs CuPy and a GPU, or a C++ compiler")
    monkeypatch.syspath_prepend(folder)
    monkeypatch.setenv("PYTHONPATH", str(folder), prepend=os.pathsep)
