"""An external program as a method."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence, Sized
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import IO, Any

from .. import _checks, _processes, _random, _threads, kinds
from .._types import Floats, RngLike
from ..errors import InputError, MethodError
from ..io import challenge_file
from ..io.landmark_file import read_landmarks
from ..io.shapes import numbered_ids

_PLACEHOLDER = re.compile(r"\{(\w+)\}")

# How much of a failed program's output is shown.
_TAIL_BYTES = 4000
_TAIL_LINES = 20


@dataclass(frozen=True)
class Command:
    """A method that runs a program, in the current folder and without a shell.

    The program reads the shapes from `{input}`, which is laid out as by `save_challenge`, and writes its
    landmarks to `{output}`. It may also be told `{n_landmarks}`, `{threads}`, a `{seed}` for its own
    random choices and, for curves, `{closed}` (1 or 0). Other braces are passed on as they are.

    For surfaces, `{input}` is by default the challenge's folder. The program makes `{output}` either a CSV
    file or a folder with a file of particles for each shape.

    Attributes:
        template: the command line. It is split into arguments first and filled in afterwards, so a path
            with spaces stays one argument.
        timeout: seconds after which the program and all that it started are killed; None for no limit.
        format: of both files: "csv", "mat" or "npz"; for surfaces, "swproj" or "npz". By default the first.
        version: your word that the program is unchanged for as long as this is. A study then reuses its
            stored cells without running it to check.
    """

    template: str
    _: KW_ONLY
    timeout: float | None = 3600.0
    format: str | None = None
    version: str | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.template, str):
            raise InputError(f"a command must be a string, got {type(self.template).__name__}")
        if self.timeout is not None:
            _checks.number(self.timeout, "timeout", least=0.001)
        if self.format is not None:
            _checks.choice(self.format, "format", challenge_file.formats())
        words = self.words()
        if missing := [p for p in ("{input}", "{output}") if not any(p in word for word in words)]:
            raise InputError(
                f"the command {self.template!r} lacks {' and '.join(missing)}; "
                "write it like 'prog {input} {output}'"
            )
        # Quoted operators are the program's own business; bare ones were meant for a shell.
        bare = re.sub(r"""\\.|'[^']*'|"(?:\\.|[^"\\])*\"""", "_", self.template).split()
        if operators := [word for word in bare if re.match(r"\d?[<>]|[|&;]", word)]:
            raise InputError(
                f"the command {self.template!r} is run without a shell, so {operators[0]} would have no "
                "effect; put the steps in a script"
            )

    def words(self) -> list[str]:
        """The program and its arguments, with the placeholders still in them."""
        lexer = shlex.shlex(self.template, posix=True)
        lexer.whitespace_split, lexer.commenters = True, ""
        if sys.platform == "win32":
            lexer.escape = ""  # backslashes belong to paths
        try:
            return list(lexer)
        except ValueError as error:
            raise InputError(f"cannot split the command {self.template!r}: {str(error).lower()}") from None

    def executable(self) -> Path:
        """Where the program is."""
        program = self.words()[0]
        if found := shutil.which(program):
            return Path(found).absolute()
        if os.path.isfile(program):
            raise MethodError(
                f"cannot run {program}: give its interpreter first, or make it executable and write "
                f"{os.path.join(os.curdir, os.path.relpath(program))}"
            )
        raise MethodError(f"cannot run {program}: no such program")

    def files(self) -> list[Path]:
        """The executable, then each existing file that an argument names, alone or as `--option=file`."""
        named = [part for word in self.words()[1:] for part in (word, word.partition("=")[2])]
        paths = [self.executable(), *(Path(name).absolute() for name in named if os.path.isfile(name))]
        return list(dict.fromkeys(paths))

    def __call__(
        self,
        shapes: Any,
        *,
        n_landmarks: int,
        rng: RngLike = None,
        threads: int | None = None,
        **keywords: Any,
    ) -> list[Floats]:
        shapes = shapes if isinstance(shapes, Sized) else list(shapes)
        kind, n_landmarks = kinds.of_shapes(shapes)(**keywords), _checks.count(n_landmarks, "n_landmarks")
        ids = numbered_ids(len(shapes))
        format = _checks.choice(self.format or next(iter(kind.files)), "format", kind.files)
        executable = self.executable()
        with tempfile.TemporaryDirectory(prefix="shapebench-", ignore_cleanup_errors=True) as name:
            (folder := Path(name, "challenge")).mkdir()
            source, output = kind.exchange(folder, format)
            challenge_file.write_challenge(
                folder, kind, shapes, ids, n_landmarks=n_landmarks, formats=[format], overwrite=False
            )
            values = {
                "input": source,
                "output": output,
                "n_landmarks": n_landmarks,
                **{key: challenge_file.plain(value) for key, value in kind.keywords.items()},
                "seed": _random.generator(rng).integers(2**31),
                "threads": _threads.resolve(threads),
            }
            program, *arguments = self.words()
            arguments = [
                _PLACEHOLDER.sub(lambda match: str(values.get(match[1], match[0])), word)
                for word in arguments
            ]
            with tempfile.TemporaryFile() as log:
                try:
                    status = _run([str(executable), *arguments], log, self.timeout)
                except subprocess.TimeoutExpired:
                    problem = f"was stopped at its time limit of {self.timeout:g} s"
                except OSError as error:
                    raise MethodError(f"cannot run {program}: {error.strerror}") from None
                else:
                    problem = _processes.describe_ending(status)
                    if status == 0 and not output.exists():
                        problem += " but wrote nothing to {output}"
                    elif status == 0:
                        try:
                            return read_landmarks(output, kind, ids, n_landmarks)
                        except InputError as error:
                            reason = str(error).replace(f"{name}{os.sep}", "")
                            problem += f", but what it wrote cannot be used: {reason}"
                raise MethodError(f"{program} {problem}{_tail(log)}")


def _run(arguments: Sequence[str], log: IO[bytes], timeout: float | None) -> int:
    """The program's exit status. However this ends, nothing that the program started is left running."""
    process = subprocess.Popen(
        arguments, stdin=subprocess.DEVNULL, stdout=log, stderr=subprocess.STDOUT, start_new_session=True
    )
    try:
        return process.wait(timeout)
    finally:
        _processes.kill_tree(process)


def _tail(log: IO[bytes]) -> str:
    log.seek(max(0, log.seek(0, os.SEEK_END) - _TAIL_BYTES))
    lines = log.read().decode(errors="replace").strip().splitlines()[-_TAIL_LINES:]
    return "".join(["\nIts last output:", *(f"\n    {line}" for line in lines)]) if lines else ""
