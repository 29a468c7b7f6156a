"""What the validity experiments share: the tests' spoilers, and the models to spoil."""

import os
import sys
from pathlib import Path

import shapebench as sb

sys.path.insert(0, str(Path(__file__).parents[2] / "tests"))
import real_data
from truths import spoilers

__all__ = ["models", "real_data", "spoilers"]


def models():
    """The built-in truths and, if SHAPEBENCH_DATA is set, the models of the real outlines."""
    found = {name: sb.load_model(name) for name in sb.truths.SUITES["standard"]}
    if os.environ.get("SHAPEBENCH_DATA"):
        found |= {f"real {name}": real_data.model(name) for name in real_data.SETS}
    return found
