"""VTK's readers, in a process of their own, since a damaged file can make them crash or print."""

import contextlib
import os
import pickle
import subprocess
import sys
import tempfile
from functools import cached_property
from pathlib import Path

import numpy as np

from ..._extras import require
from ...io.formats.base import Unreadable
from ..mesh import Mesh
from .polygons import triangles, unchecked_mesh

# VTK's numbers for the types of cell: the empty one, vertices and lines; triangles, polygons and quads.
_THIN, _POLYGONS = (0, 1, 2, 3, 4), (5, 7, 9)
_STRIPS = (6, 8)  # a "pixel" lists its four corners as a strip does


class VtkProcess(contextlib.ExitStack):
    """A context in which files share one process. That starts with the first file, if there is any."""

    @cached_property
    def _folder(self) -> Path:
        return Path(self.enter_context(tempfile.TemporaryDirectory(prefix="shapebench-")))

    @cached_property
    def _process(self) -> subprocess.Popen[bytes]:
        require("vtkmodules.vtkCommonCore", extra="surfaces", purpose="Reading this mesh")
        process = subprocess.Popen(
            [sys.executable, "-P", Path(__file__).with_name("vtk_worker.py")],
            cwd=self._folder,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        self.callback(self.enter_context(process).kill)
        return process

    def read(self, data: bytes, suffix: str, n_cells: int = 0) -> Mesh:
        """The mesh in the contents of a file with this suffix, which may declare its number of cells."""
        requests, answers = self._process.stdin, self._process.stdout
        assert requests and answers  # noqa: PT018
        (self._folder / f"mesh{suffix}").write_bytes(data)
        try:
            os.write(requests.fileno(), f"mesh{suffix}\n".encode())
            answer = pickle.load(answers)
        except (EOFError, OSError, pickle.UnpicklingError):
            answer = "VTK's reader stopped on it"
        if isinstance(answer, str):
            raise ValueError(answer)
        if n_cells and (not answer["cells"] or len(answer["cells"][0][1]) != n_cells + 1):
            raise ValueError(f"it does not hold the {n_cells:,} cells that it declares")
        faces = [np.empty((0, 3), np.int64)]
        for corners, offsets, types in answer["cells"]:
            starts, sizes = offsets[:-1].astype(np.int64), np.diff(offsets).astype(np.int64)
            if offsets[0] or offsets[-1] != len(corners) or (sizes < 0).any():
                raise ValueError("its cells do not add up to the size that it declares")
            if not np.isin(types, (*_THIN, *_POLYGONS, *_STRIPS)).all():
                raise Unreadable(
                    "it holds solid or curved cells, such as tetrahedra; save its surface, as ParaView's "
                    "Extract Surface gives it"
                )
            for kinds in (_POLYGONS, _STRIPS):
                own = np.broadcast_to(np.isin(types, kinds), sizes.shape)
                faces.append(triangles(corners, starts[own], sizes[own], strips=kinds is _STRIPS))
        return unchecked_mesh(answer["points"], np.concatenate(faces))
