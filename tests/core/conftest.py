import pytest

from shapebench import _native


@pytest.fixture(params=["baseline", "avx2", "avx512"])
def instruction_set(request):
    wanted = ["baseline", "avx2", "avx512"].index(request.param)
    if _native.limit_instruction_set(wanted) != wanted:
        pytest.skip(f"no {request.param} here")
    yield
    _native.limit_instruction_set(2)
