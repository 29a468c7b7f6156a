"""A challenge's contours as CSV, MATLAB and NumPy files."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from .._types import Floats
from ..errors import InputError
from ..io.archive import write_archive
from ..io.atomic import atomic_write
from ..io.landmark_file import write_long_csv

FORMAT_VERSION = 1  # of a challenge


def write_contours(
    path: Path,
    contours: Sequence[Floats],
    ids: Sequence[str],
    closed: bool,
    n_landmarks: int,
    overwrite: bool,
) -> None:
    """The suffix of `path` gives the format."""
    if path.suffix == ".csv":
        write_long_csv(path, contours, ids, overwrite=overwrite)
        return
    if len({len(contour) for contour in contours}) > 1:
        raise InputError(
            f"contours with different numbers of points need the format csv, not {path.suffix[1:]}"
        )
    arrays = {"contours": np.asarray(contours), "ids": ids, "closed": closed, "n_landmarks": n_landmarks}
    if path.suffix == ".npz":
        write_archive(path, "challenge", FORMAT_VERSION, arrays, overwrite=overwrite)
        return

    from scipy.io import savemat

    # Numbers are doubles, because MATLAB rounds whatever arithmetic an integer takes part in.
    arrays |= {
        "ids": np.array(ids, object),
        "n_landmarks": float(n_landmarks),
        "format_version": float(FORMAT_VERSION),
    }
    with atomic_write(path, overwrite=overwrite) as file:
        savemat(file, arrays, oned_as="column")
