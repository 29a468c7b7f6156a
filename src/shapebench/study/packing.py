"""A method, packed with what another process or machine needs in order to run it."""

import functools
import io
import os
import pickle
import sys
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .._text import some
from ..errors import InputError
from ..methods import Command, Method
from ..methods.protocol import unwrap
from . import sources
from .fingerprint import Fingerprinter, declared_version
from .module_state import Variable, changed_variables

MAX_SHIPPED_FILE = 2**24  # bytes; a larger program or data file has to be on the workers already


@dataclass(frozen=True, eq=False)
class PackedMethod:
    """What `pack` makes.

    Attributes:
        pickled: the method, and its modules' variables that were set at run time. It passes between the
            study's processes, and is never stored.
        modules: the user's own source files, as they were when the study began.
        files: the mode and content of the files that a command names, by their path from `folder`.
        folder, path: the caller's working folder and `sys.path`, for workers that share its disk.
    """

    pickled: bytes
    modules: Mapping[str, sources.Source]
    files: Mapping[str, tuple[int, bytes]]
    folder: str
    path: tuple[str, ...]
    is_command: bool

    def open(self) -> Method:
        """The method. This changes the process's folder and imports: use one that is thrown away."""
        sys.path += [entry for entry in self.path if entry not in sys.path]
        sys.meta_path.insert(0, sources.Importer(self.modules))
        if all(Path(self.folder, name).exists() for name in ("", *self.files)):
            os.chdir(self.folder)
        elif self.files:
            os.chdir(tempfile.mkdtemp())
            for name, (mode, content) in self.files.items():
                Path(name).parent.mkdir(parents=True, exist_ok=True)
                Path(name).write_bytes(content)
                Path(name).chmod(mode)
        contents: tuple[Method, dict[Variable, object]] = pickle.loads(self.pickled)
        method, variables = contents
        for variable, value in variables.items():
            variable.assign(value)
        return method


def pack(
    name: str, method: Method, *, isolate: bool, send_variables: bool = True
) -> tuple[str, PackedMethod | Method]:
    """The method's fingerprint, and the method as a cell takes it: packed, if it is to run isolated."""
    walker = Fingerprinter()
    structure = walker.digest(method)
    home = str(getattr(unwrap(method), "__module__", "")).partition(".")[0]
    code = sources.collect(walker.modules, home=home)
    fingerprint = walker.digest(
        [structure, declared_version(method), {n: s.content for n, s in code.items()}]
    )
    if not isolate:
        return fingerprint, method

    theirs = {n: s for n, s in code.items() if s.is_python and n.partition(".")[0] != "shapebench"}
    variables = changed_variables(theirs) if send_variables else {}
    try:
        pickled = _dumps((method, variables))
    except Exception as error:
        advice = "Define it in a module, create that object inside the method, or pass isolate=False"
        if variables:
            advice = (
                f"It goes with what differs from a fresh import: {some([*map(str, variables)], 5)}. "
                "If a fresh import will do, pass send_variables=False; if not, pass isolate=False"
            )
        raise InputError(f"method {name!r} cannot be sent to another process: {error}. {advice}") from error

    folder = Path.cwd()
    modules = {module: s for module, s in theirs.items() if sources.is_own(module)}
    files = {
        str(path.relative_to(folder)): (path.stat().st_mode, path.read_bytes())
        for path in (Path(os.path.normpath(path)) for path in walker.files)
        if path.is_relative_to(folder) and path.stat().st_size <= MAX_SHIPPED_FILE
    }
    path = tuple(map(os.path.abspath, sys.path))
    return fingerprint, PackedMethod(pickled, modules, files, str(folder), path, isinstance(method, Command))


def _dumps(contents: object) -> bytes:
    import cloudpickle

    class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
        def reducer_override(self, value: Any) -> Any:
            # It would go by name, and the script or notebook that it is from is not in the other process.
            if type(value) is type(functools.cache(len)) and value.__module__ == "__main__":
                return _cached, (value.__wrapped__, value.cache_parameters())
            return super().reducer_override(value)

    file = io.BytesIO()
    Pickler(file).dump(contents)
    return file.getvalue()


def _cached(function: Method, parameters: Mapping[str, Any]) -> Method:
    cached: Method = functools.lru_cache(**parameters)(function)
    return cached
