"""The program that `VtkProcess` runs. It is started as a script, and imports nothing from shapebench.

Each line of standard input names a file in the working directory. The answer, on standard output, is a
pickled `dict` of its points and cells, or a `str` that says what is wrong with it.
"""

import faulthandler
import os
import pickle
import re
import sys
from typing import Any

import numpy as np
from vtkmodules import vtkCommonCore, vtkIOLegacy, vtkIOPLY, vtkIOXML
from vtkmodules.util import numpy_support

_SECONDS = 300  # for one file, after which the reader is taken to be stuck
_POLYGON, _STRIP = 7, 6  # VTK's numbers for these types of cell


def _dataset(name: str) -> Any:
    reader: Any
    suffix = os.path.splitext(name)[1]
    if suffix == ".ply":
        reader = vtkIOPLY.vtkPLYReader()
        reader.SetDuplicatePointsForFaceTexture(False)
    elif suffix == ".vtk":
        reader = vtkIOLegacy.vtkDataSetReader()
    else:
        reader = (
            vtkIOXML.vtkXMLPolyDataReader() if suffix == ".vtp" else vtkIOXML.vtkXMLUnstructuredGridReader()
        )
    reader.SetFileName(name)
    reader.Update()
    return reader.GetOutput()


def _arrays(dataset: Any) -> dict[str, Any]:
    """The points, and for each list of cells its corners, offsets and types."""
    vtk_to_numpy: Any = numpy_support.vtk_to_numpy
    lists: list[tuple[Any, Any]]
    if dataset.IsA("vtkPolyData"):
        lists = [(dataset.GetPolys(), _POLYGON), (dataset.GetStrips(), _STRIP)]
    else:
        types = [dataset.GetCellType(cell) for cell in range(dataset.GetNumberOfCells())]
        lists = [(dataset.GetCells(), types)] if types else []
    return {
        "points": vtk_to_numpy(dataset.GetPoints().GetData()),
        "cells": [
            (
                vtk_to_numpy(cells.GetConnectivityArray()),
                vtk_to_numpy(cells.GetOffsetsArray()),
                np.array(types),
            )
            for cells, types in lists
        ],
    }


def _answer(name: str) -> dict[str, Any] | str:
    """VTK's readers do not raise. They write to its output window, and return what they have so far."""
    window = vtkCommonCore.vtkStringOutputWindow()
    vtkCommonCore.vtkOutputWindow.SetInstance(window)
    dataset = _dataset(name)
    if complaints := window.GetOutput():
        text = complaints.decode(errors="replace") if isinstance(complaints, bytes) else complaints
        # The first line is a place in VTK's source, and the second begins with the reader's address.
        return re.sub(r"^vtk\w+ \(\w+\): ", "", text.strip().split("\n")[:2][-1])
    if dataset is None or not dataset.GetNumberOfPoints():
        return "it holds no points"
    return _arrays(dataset)


def main() -> None:
    with os.fdopen(os.dup(1), "wb") as answers:
        os.dup2(2, 1)  # what VTK prints must not get among the answers
        for line in sys.stdin:
            faulthandler.dump_traceback_later(_SECONDS, exit=True)
            pickle.dump(_answer(line.strip()), answers)
            faulthandler.cancel_dump_traceback_later()
            answers.flush()


if __name__ == "__main__":
    main()
