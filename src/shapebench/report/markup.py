"""What the pages share: self-contained HTML, in which users' names stay text."""

import base64
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import jinja2

from .. import _text


def image(svg: bytes) -> str:
    """A figure as the source of an image, in which nothing can run or reach the rest of the page."""
    return f"data:image/svg+xml;base64,{base64.b64encode(svg).decode()}"


def render(template: str, filters: Mapping[str, Callable[..., Any]], /, **values: Any) -> str:
    """Fill in a template, which is named by its path in the package."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parents[1]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"plain": _text.printable, "plural": _text.plural, **filters}
    return environment.get_template(template).render(**values).encode(errors="backslashreplace").decode()
