import pytest

from shapebench.assignment import _native as solver
from shapebench.curves import _native as geometry
from shapebench.overlap import _native as overlap


@pytest.fixture(params=["baseline", "avx2", "avx512"])
def instruction_set(request):
    wanted = ["baseline", "avx2", "avx512"].index(request.param)
    if {module.limit_instruction_set(wanted) for module in (solver, geometry, overlap)} != {wanted}:
        pytest.skip(f"no {request.param} here")
    yield
    for module in (solver, geometry, overlap):
        module.limit_instruction_set(2)
