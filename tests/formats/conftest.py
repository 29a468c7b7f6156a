import numpy as np
import pytest

from shapebench.curves.readers.read import read_shapes
from shapebench.errors import FormatError


@pytest.fixture
def points():
    """Three shapes of five points, of both signs, which two decimals write exactly."""
    return np.round(np.random.default_rng(0).normal(0, 900, (3, 5, 2)), 2)


@pytest.fixture
def read(tmp_path):
    """Read text or bytes as a file of this name."""

    def read(content, name="shapes.csv", **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_shapes(path, **options)

    return read


@pytest.fixture
def refusal(read):
    """The message with which such a file is refused. It always names the file."""

    def refusal(content, name="shapes.csv", **options):
        with pytest.raises(FormatError) as caught:
            read(content, name, **options)
        assert name in str(caught.value)
        return str(caught.value)

    return refusal
