"""What it means for a text to contain a word.

A text is cut into runs of letters and digits, and runs of Chinese or Japanese characters. A word
of letters must equal a whole run, whatever its case. A Chinese word may lie anywhere in a run, so
generated code needs no segmenter. The ranges are fixed, so no Unicode version can move them.
"""

import re

LETTERS = (
    r"0-9A-Za-z\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u02af\u0300-\u036f\u037b-\u037d\u0386"
    r"\u0388-\u0481\u048a-\u0556\u0561-\u0587\u05d0-\u05ea\u0620-\u0669\u066e-\u06d3"
    r"\u0900-\u0963\u0966-\u0df3\u1e00-\u1eff\u2c65\u2c66\uac00-\ud7a3"
)
UNSPACED = r"\u3041-\u30fa\u30fc\u3400-\u9fff"
RUNS = f"[{LETTERS}]+|[{UNSPACED}]+"
_runs = re.compile(RUNS).findall
is_unspaced = re.compile(f"[{UNSPACED}]").match


def spaced(text: str) -> str:
    """The text's runs in lower case, with one space on each side of each."""
    return f" {' '.join(_runs(text)).lower()} "


def needle(word: str) -> str:
    """What to look for in a spaced text."""
    return word if is_unspaced(word) else f" {word} "


def is_word(word: object) -> bool:
    return isinstance(word, str) and spaced(word).split() == [word]
