"""Methods as they are written on the command line."""

import ast
import contextlib
import re
import sys
from collections.abc import Sequence
from typing import Any

from .. import methods
from ..benchmark.calling import ORACLE
from ..errors import InputError
from ..study.arguments import MethodLike, method_name

_METHOD = re.compile(r"(?:(?P<label>[^=(]+)=)?(?P<spec>(?P<name>[^=(]+)(?P<options>\(.*\))?)", re.DOTALL)
_COMMAND = re.compile(r"(?:(?P<label>[\w.+-]+)=)?(?P<template>.*)", re.DOTALL)


def parse(specs: Sequence[str], commands: Sequence[str], **command_options: Any) -> dict[str, MethodLike]:
    """The methods by label, from `[LABEL=]NAME[(OPTION=VALUE, ...)]` and `[LABEL=]PROGRAM ARGUMENT...`."""
    with contextlib.redirect_stdout(sys.stderr):  # a module may print as it is imported
        pairs = [*map(_method, specs), *(_command(command, command_options) for command in commands)]
    labels = [label for label, _ in pairs]
    if twice := [label for label in labels if labels.count(label) > 1]:
        raise InputError(f"two methods are called {twice[0]!r}; put LABEL= before one of them")
    return dict(pairs)


def _method(text: str) -> tuple[str, MethodLike]:
    if not (match := _METHOD.fullmatch(text.strip())):
        raise InputError(f"cannot read --method {text!r}; write NAME, or 'LABEL=NAME(OPTION=VALUE, ...)'")
    label, name = (match["label"] or match["spec"]).strip(), match["name"].strip()
    if match["spec"] == ORACLE:
        return label, ORACLE
    return label, methods.get(name, **_options(match["options"] or "()", text))


def _options(text: str, spec: str) -> dict[str, Any]:
    """Values are Python literals, and a bare word stands for itself. Nothing is evaluated."""
    with contextlib.suppress(SyntaxError, TypeError, ValueError):
        call = ast.parse(f"method{text}", mode="eval").body
        if isinstance(call, ast.Call) and isinstance(call.func, ast.Name) and not call.args:
            options = {k.arg: _value(k.value) for k in call.keywords if k.arg}
            if len(options) == len(call.keywords):
                return options
    raise InputError(
        f"cannot read the options of --method {spec!r}; write them as (count=8, flag=True, text='a b'), "
        "each once"
    )


def _value(node: ast.expr) -> Any:
    if isinstance(node, ast.Name):
        return {"true": True, "false": False, "none": None}.get(node.id.lower(), node.id)
    return ast.literal_eval(node)


def _command(text: str, options: dict[str, Any]) -> tuple[str, MethodLike]:
    match = _COMMAND.fullmatch(text.strip())
    assert match
    command = methods.Command(match["template"], timeout=None, **options)  # the study sets the limit
    return match["label"] or method_name(command), command
