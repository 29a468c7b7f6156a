import h5py
import numpy as np
import pytest
from numpy.testing import assert_allclose as close, assert_array_equal as same

from shapebench.errors import FormatError
from shapebench.surfaces.readers.read import read_surfaces
from shapebench.surfaces.readers.statismo import read_statismo
from surfaces.mesh_samples import TRIANGLES, VERTICES, vtk_binary

BASIS, VARIANCES = np.random.default_rng(0).normal(size=(27, 3)), np.array([0.01, 0.04, 0])
MODEL = {
    "model/mean": (VERTICES + 1).ravel(),
    "model/pcaBasis": BASIS,
    "model/pcaVariance": VARIANCES,
    "representer/points": VERTICES.T,
    "representer/cells": np.transpose(TRIANGLES),
    "version/majorVersion": 0,
    "version/minorVersion": 9,
}
SCALED = {"model/pcaBasis": BASIS * np.sqrt(VARIANCES)}
EARLY = {name: None for name in MODEL if not name.startswith("model")}
EARLY["representer/reference"] = np.frombuffer(vtk_binary(TRIANGLES), np.int8)


def save(folder, changes):
    with h5py.File(folder / "modèle.h5", "w") as file:
        file.update({name: value for name, value in (MODEL | changes).items() if value is not None})
    return folder / "modèle.h5"


@pytest.mark.parametrize("changes", [{}, SCALED | {"version/minorVersion": 8}, SCALED | EARLY])
def test_every_version_gives_the_files_gaussian(tmp_path, changes):
    model = read_statismo(path := save(tmp_path, changes))
    close(model.covariance, BASIS * VARIANCES @ BASIS.T, atol=1e-12)
    assert len(model.modes) == 2
    same(model.mean, VERTICES + 1)
    same(model.faces, TRIANGLES)
    same(read_surfaces(path)[0].vertices, model.mean)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"model/pcaBasis": None}, "lacks 'model/pcaBasis'"),
        ({"model/pcaBasis": BASIS[1:]}, "does not go with"),
        ({"model/pcaVariance": -VARIANCES}, "negative"),
        ({"model/mean": np.ones(9)}, "9 numbers for 9 points"),
        ({"model/mean": np.full(27, np.nan)}, "its mean has a non-finite"),
        ({"representer/cells": np.zeros((4, 2), int)}, "not a model of a triangle mesh"),
    ],
)
def test_a_faulty_model_is_named(tmp_path, changes, cause):
    with pytest.raises(FormatError, match=f"modèle.h5: .*{cause}"):
        read_statismo(save(tmp_path, changes))
