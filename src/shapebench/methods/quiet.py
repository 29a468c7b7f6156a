"""Running a package without its progress lines and warnings, and without silencing the host program.

`sys.stdout` and the warning filters belong to the whole process, so they are not replaced while a package
runs. An adapter gets a copy of the package's module instead, in which `print` and `warnings.warn` do nothing.
"""

import contextlib
import functools
import importlib.util
import threading
import warnings
from collections.abc import Iterator
from types import ModuleType, SimpleNamespace

import numpy as np

from .. import _extras
from .._blas import single_threaded_blas

# Held around code that swaps the warning filters and puts them back, which two threads must not do at once.
FILTERS = threading.Lock()


def package(name: str, method: str) -> ModuleType:
    """A package that `method` needs. Filters that it adds as it is imported are taken away again."""
    with FILTERS, warnings.catch_warnings(action="ignore"):
        importlib.import_module("scipy.optimize")  # which the adapters use; SciPy adds filters too
        return _extras.require(name, extra="adapters", purpose=f"the method {method}")


@functools.cache
def muted(original: type) -> type:
    """The same class, from a private copy of its module that neither prints nor warns."""
    spec = importlib.util.find_spec(original.__module__)
    assert spec is not None
    assert spec.loader is not None
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    vars(module).update(print=_ignore, warnings=SimpleNamespace(warn=_ignore))
    return getattr(module, original.__name__)  # type: ignore[no-any-return]


def _ignore(*_: object, **__: object) -> None:
    pass


@contextlib.contextmanager
def quietly() -> Iterator[None]:
    """Silence NumPy in this thread, and keep a package's rounding the same on any machine size."""
    with np.errstate(all="ignore"), single_threaded_blas():
        yield
