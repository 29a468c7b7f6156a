"""Plain text for people to read: names, numbers and tables."""

from collections.abc import Iterable, Sequence

WIDTH = 80


def printable(text: str) -> str:
    """`text` on one line, with control characters spelled out so that a terminal does not obey them."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def number(value: float | None, digits: int = 4) -> str:
    return "-" if value is None else f"{value:z.{digits}f}"


def some(names: Sequence[str], most: int) -> str:
    """The first few names, and how many more there are."""
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def either(words: Iterable[str]) -> str:
    """As in "a, b or c"."""
    *others, last = words
    return f"{', '.join(others)} or {last}" if others else last


def table(header: Sequence[str], rows: Iterable[Sequence[str]], *, text_columns: int = 1) -> list[str]:
    """Lines of aligned columns: the first `text_columns` to the left, the others to the right.

    Nothing is ever cut. A first cell too long for 80 columns gets a line of its own.
    """
    from rich.cells import cell_len

    lines = [[printable(cell) for cell in row] for row in (header, *rows)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    room = WIDTH - sum(width + 2 for width in widths[1:])
    widths[0] = max(cell_len(header[0]), *(n if (n := cell_len(line[0])) <= room else 0 for line in lines))
    made = []
    for line in lines:
        if cell_len(line[0]) > widths[0]:
            made.append(line[0])
            line[0] = ""
        gaps = [" " * (width - cell_len(cell)) for cell, width in zip(line, widths, strict=True)]
        cells = (
            c + g if i < text_columns else g + c for i, (c, g) in enumerate(zip(line, gaps, strict=True))
        )
        made.append("  ".join(cells).rstrip())
    return made
