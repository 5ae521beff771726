"""The functions that generated Python calls. The readers do what `Feature.read` does."""

import re
from keyword import kwlist

from dtree_rules.model.texts import RUNS

_RUNS_IN_LINES = "\n".join(f'        r"{part}"' for part in re.findall(r".{1,70}(?=\\|$)", RUNS))

HELPERS = {
    "add": """
def _add(scores, shares):
    for place, share in enumerate(shares):
        scores[place] += share
""",
    "softmax": """
def _softmax(scores):
    highest = max(scores)
    powers = [exp(score - highest) for score in scores]
    total = fsum(powers)
    return tuple(power / total for power in powers)
""",
    "flag": """
def _flag(value, column):
    code = _code(value, column)
    return bool(code) if code in (0, 1) else code
""",
    "label": """
def _label(value, column):
    return value if isinstance(value, str) else _code(value, column)
""",
    "code": """
def _code(value, column):
    if isinstance(value, (int, Integral)):
        return int(value)
    number = _number(value, column)
    return None if isnan(number) else number
""",
    "number": """
def _number(value, column, missing=nan):
    if type(value) is float or type(value) is int:
        return missing if isnan(value) else float(value)
    if _is_missing(value):
        return missing
    if isinstance(value, (Real, Decimal)) or type(value).__name__ in ("bool", "bool_"):
        return float(value)
    raise TypeError(f"{column!r} must be a number, not {value!r}")
""",
    "date": '''
def _date(value, column, missing=None):
    """A date, a datetime or ISO 8601 text, as a datetime. One with a zone is moved to UTC."""
    if type(value).__name__ == "datetime64":
        value = value.astype("datetime64[s]").item()
    if _is_missing(value):
        return missing
    if isinstance(value, str):
        value = _parsed(datetime, value)
    if isinstance(value, datetime):
        return value.replace(tzinfo=None) - (value.utcoffset() or timedelta())
    if isinstance(value, date):
        return datetime.combine(value, time())
    raise TypeError(f"{column!r} must be a date, not {value!r}")
''',
    "time": """
def _time(value, column, missing=None):
    if _is_missing(value):
        return missing
    if isinstance(value, str):
        value = _parsed(time, value)
    if isinstance(value, time):
        return value.replace(tzinfo=None)
    raise TypeError(f"{column!r} must be a time of day, not {value!r}")
""",
    "parsed": r'''
def _parsed(kind, text):
    """The text itself if it is not ISO 8601. Before 3.11, Python reads only the plainest forms."""
    with suppress(ValueError):
        return kind.fromisoformat(text)
    plain = sub(r"(:\d\d:\d\d)[.,]\d+", r"\1", text)
    plain = sub(r"(:\d\d)Z\Z", r"\1+00", plain)
    plain = sub(r"(:\d\d[+-]\d\d)(\d\d)?\Z", lambda zone: f"{zone[1]}:{zone[2] or '00'}", plain)
    with suppress(ValueError):
        return kind.fromisoformat(plain)
    return text
''',
    "words": f'''
def _words(value, column):
    """The text's words in lower case, with a space on each side. Empty if it is missing."""
    if _text(value, column) is None:
        return ""
    words = findall(
{_RUNS_IN_LINES},
        value,
    )
    return " " + " ".join(words).lower() + " "
''',
    "text": """
def _text(value, column):
    if isinstance(value, str):
        return value
    if _is_missing(value):
        return None
    raise TypeError(f"{column!r} must be text, not {value!r}")
""",
    "is_missing": """
def _is_missing(value):
    if value is None or type(value).__name__ in ("NAType", "NaTType"):
        return True
    return isinstance(value, (Real, Decimal)) and isnan(value)
""",
}
_IMPORTS = {
    "contextlib": ["suppress"],
    "datetime": ["date", "datetime", "time", "timedelta"],
    "decimal": ["Decimal"],
    "math": ["exp", "fsum", "inf", "isnan", "nan"],
    "numbers": ["Integral", "Real"],
    "re": ["findall", "sub"],
}
RESERVED = frozenset(re.findall(r"(?<![.\w])[A-Za-z_]+(?=\()", "".join(HELPERS.values()))).union(
    kwlist, *_IMPORTS.values(), ["float", "int", "str", "TypeError", "ValueError", "YES", "NO"]
)
"""What the function must not be called."""
_TAKEN = """
    bool classes findall float int isinstance isnan join l len lower max means nan row share str
    total totals tree trees tuple type zip
"""
TAKEN = frozenset([*kwlist, *_TAKEN.split()])
"""What no variable is called. Callers may pass arguments by name, so this list must not change."""


def imports(named: set[str]) -> str:
    used = {module: [n for n in names if n in named] for module, names in _IMPORTS.items()}
    return "\n".join(f"from {m} import {', '.join(names)}" for m, names in used.items() if names)
