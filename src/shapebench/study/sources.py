"""The source files behind a method: finding them, and importing them where they are not on disk."""

import ast
import functools
import importlib.machinery
import importlib.util
import os
import re
import site
import sys
import sysconfig
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from types import CodeType, ModuleType


@dataclass(frozen=True)
class Source:
    """A module's file. A package that has no `__init__.py` has an empty one here."""

    path: str
    content: bytes

    @property
    def is_python(self) -> bool:
        return self.path.endswith(".py")


def collect(modules: Iterable[str], *, home: str) -> dict[str, Source]:
    """The files of `modules` and of all that they import, at the top or inside functions. Nothing is run.

    Installed libraries are left out, except for the package `home`, where the method itself lives.
    """
    sources: dict[str, Source] = {}
    waiting, followed = list(modules), set()
    while waiting:
        name = waiting.pop()
        top = name.partition(".")[0]
        if name in followed or top == "__main__" or not (top == home or is_own(top)):
            continue
        followed.add(name)
        if source := _read(name):
            sources[name] = source
            waiting.extend(_imports(name, source))
            while name := name.rpartition(".")[0]:
                if name not in sources and (package := _read(name)):
                    sources[name] = package
                if top != "shapebench":  # whose __init__ files import everything, and change nothing
                    waiting.append(name)
    return dict(sorted(sources.items()))


def is_own(module: str) -> bool:
    """Whether `module` is the user's own code, which another machine cannot be expected to have."""
    top = module.partition(".")[0]
    if top == "shapebench" or top in sys.stdlib_module_names or (path := _path(top)) is None:
        return False
    file = Path(path).absolute()
    return not _is_installed(file.parent if file.name.startswith("__init__.") else file)


@functools.cache
def _is_installed(top: Path) -> bool:
    """Whether this top-level module or package is a library's, however its folder came to be on `sys.path`.

    An editable install is not: its files lie elsewhere, and its record does not list them.
    """
    folders = [sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()]
    if top.parent.name in ("site-packages", "dist-packages") or any(
        top.resolve().is_relative_to(Path(folder).resolve()) for folder in folders
    ):
        return True
    listed = re.compile(rb"^%s[/,]" % re.escape(os.fsencode(top.name)), re.MULTILINE)
    return any(listed.search(record.read_bytes()) for record in top.parent.glob("*.dist-info/RECORD"))


def _path(name: str) -> str | None:
    """Where the module is, found without importing it or its package."""
    package = name.rpartition(".")[0]
    if name in sys.modules:
        spec = getattr(sys.modules[name], "__spec__", None)
    elif not package:
        spec = importlib.util.find_spec(name)
    elif (parent := _path(package)) and Path(parent).stem == "__init__":
        # Under its last name alone, since the finder would look up a namespace's parent in sys.modules.
        spec = importlib.machinery.PathFinder.find_spec(name.rpartition(".")[2], [os.path.dirname(parent)])
    else:
        return None
    if spec and spec.has_location:
        return str(spec.origin)
    if spec and spec.submodule_search_locations is not None:
        return os.path.join(next(iter(spec.submodule_search_locations), name), "__init__.py")
    return None


def _read(name: str) -> Source | None:
    path = _path(name)
    if path and os.path.isfile(path):
        return Source(path, Path(path).read_bytes())
    return Source(path, b"") if path and Path(path).stem == "__init__" else None


def _imports(name: str, source: Source) -> Iterator[str]:
    try:
        tree = ast.parse(source.content if source.is_python else "")
    except (SyntaxError, ValueError):  # it fails when the method imports it, and is reported then
        return
    package = name.split(".") if Path(source.path).stem == "__init__" else name.split(".")[:-1]
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.level <= len(package):
            start = package[: len(package) - node.level + 1] if node.level else []
            base = ".".join(filter(None, [*start, node.module]))
            for alias in node.names:
                yield f"{base}.{alias.name}" if _path(f"{base}.{alias.name}") else base


class _Loader(importlib.machinery.SourceFileLoader):
    content: bytes

    def get_code(self, fullname: str) -> CodeType:
        return compile(self.content, self.path, "exec", dont_inherit=True)


@dataclass(frozen=True)
class Importer:
    """On `sys.meta_path`, serves these sources whether the files here are missing or have changed since."""

    sources: Mapping[str, Source]

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> importlib.machinery.ModuleSpec | None:
        if name not in self.sources:
            return None
        # A copy on this machine gives the module its place, so that it finds the data files beside it.
        here = importlib.machinery.PathFinder.find_spec(name, path)
        loader = _Loader(name, (here and here.origin) or self.sources[name].path)
        loader.content = self.sources[name].content
        spec = importlib.util.spec_from_file_location(name, loader.path, loader=loader)
        if spec and here and here.submodule_search_locations:
            spec.submodule_search_locations = list(here.submodule_search_locations)
        return spec
