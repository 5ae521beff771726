"""Graphviz's HTML-like labels."""

import html
import textwrap
from collections.abc import Iterable
from unicodedata import east_asian_width

from dtree_rules.compiler.dot.colours import INK


def table(*rows: str, padding: int = 1) -> str:
    return f'<TABLE BORDER="0" CELLSPACING="0" CELLPADDING="{padding}">{"".join(rows)}</TABLE>'


def row(cell: str) -> str:
    return f"<TR><TD>{cell}</TD></TR>"


def paragraph(
    text: str, size: int, colour: str = INK, width: int = 28, *, bold: bool = False
) -> str:
    """A row of a table, wrapped."""
    lines = [_escaped(line) for part in text.split("\n") for line in _wrapped(part, width)]
    markup = "<BR/>".join(lines)
    return row(_font(f"<B>{markup}</B>" if bold else markup, size, colour))


def colour_key(entries: Iterable[tuple[str, str]], size: int, *, width: int) -> str:
    """Each text after a square of its colour, wrapped between entries."""
    markup, used = "", 0
    for colour, text in entries:
        used += _width(text) + 3
        if markup and used > width:
            markup, used = f"{markup}<BR/>", _width(text) + 3
        elif markup:
            markup += "&#160;" * 2
        markup += f"{_font('■', size, colour)}&#160;{_escaped(text)}"
    return _font(markup, size, INK)


def _font(markup: str, size: int, colour: str) -> str:
    return f'<FONT POINT-SIZE="{size}" COLOR="{colour}">{markup}</FONT>'


def _escaped(text: str) -> str:
    # Even here Graphviz expands escapes such as \N, and it cannot parse a lone bracket.
    return html.escape(text.replace("\\", "\\\\"), quote=False).replace("]", "&#93;")


def clipped(text: str, most: int = 24) -> str:
    return text if len(text) <= most else f"{text[: most // 2]}…{text[1 - most // 2 :]}"


def _width(text: str) -> int:
    return sum(1 + (east_asian_width(each) in "WF") for each in text)


def _wrapped(line: str, width: int, most: int = 8) -> list[str]:
    characters = width * len(line) // _width(line)
    lines = textwrap.wrap(line, characters, break_on_hyphens=False)
    return lines if len(lines) <= most else [*lines[: most - 3], "…", *lines[-2:]]
