"""Users' names, kept as text in each kind of output."""

import re

from .._text import printable

_LATEX = str.maketrans(
    {c: f"\\{c}" for c in "#$%&_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "'": r"\textquotesingle{}",
        "`": r"\textasciigrave{}",
        # After the \\ that ends a row, these would be read as its options.
        "[": "{[}",
        "*": "{*}",
    }
)


def latex(text: str) -> str:
    return re.sub(r"-(?=-)", "-{}", printable(text).translate(_LATEX))


def spreadsheet(text: str) -> str:
    """With a leading apostrophe if a spreadsheet would take it for a formula."""
    text = printable(text)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def figure_label(text: str, *, most: int = 44) -> str:
    """Short enough to leave room for the plot. Legends drop labels that start with an underscore."""
    text = printable(text)
    if len(text) > most:
        text = f"{text[: most // 2]}…{text[-most // 2 + 1 :]}"
    return f" {text}" if text.startswith("_") else text


def slug(text: str) -> str:
    """Safe as part of a file's name anywhere. Two texts may have the same."""
    return re.sub(r"[^a-z0-9]+", "-", text.lower())[:48].strip("-") or "truth"
