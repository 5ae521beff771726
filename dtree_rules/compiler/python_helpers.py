"""The functions with which a generated module checks its inputs, as `Feature.read` does."""

import re

from dtree_rules.model.texts import RUNS

_RUNS_IN_LINES = "\n".join(f'        r"{part}"' for part in re.findall(r".{1,70}(?=\\|$)", RUNS))

_HELPERS = {
    "_flag": """
def _flag(value, column):
    code = _code(value, column)
    return bool(code) if code in (0, 1) else code
""",
    "_label": """
def _label(value, column):
    return value if isinstance(value, str) else _code(value, column)
""",
    "_code": """
def _code(value, column):
    if isinstance(value, (int, Integral)):
        return int(value)
    number = _number(value, column)
    return None if isnan(number) else number
""",
    "_number": """
def _number(value, column, missing=nan):
    if type(value) is float or type(value) is int:
        return missing if isnan(value) else float(value)
    if _is_missing(value):
        return missing
    if isinstance(value, (Real, Decimal)) or type(value).__name__ in ("bool", "bool_"):
        return float(value)
    raise TypeError(f"{column!r} must be a number, not {value!r}")
""",
    "_date": '''
def _date(value, column, missing=None):
    """A date, a datetime or ISO 8601 text, as a datetime. One with a zone is moved to UTC."""
    if type(value).__name__ == "datetime64":
        value = value.astype("datetime64[s]").item()
    if _is_missing(value):
        return missing
    if isinstance(value, str):
        value = datetime.fromisoformat(value.replace("Z", "+00:00"))
    if isinstance(value, datetime):
        return value.replace(tzinfo=None) - (value.utcoffset() or timedelta())
    if isinstance(value, date):
        return datetime.combine(value, time())
    raise TypeError(f"{column!r} must be a date, not {value!r}")
''',
    "_time": """
def _time(value, column, missing=None):
    if _is_missing(value):
        return missing
    if isinstance(value, str):
        value = time.fromisoformat(value)
    if isinstance(value, time):
        return value.replace(tzinfo=None)
    raise TypeError(f"{column!r} must be a time of day, not {value!r}")
""",
    "_words": f'''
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
    "_text": """
def _text(value, column):
    if isinstance(value, str):
        return value
    if _is_missing(value):
        return None
    raise TypeError(f"{column!r} must be text, not {value!r}")
""",
    "_is_missing": """
def _is_missing(value):
    if value is None or type(value).__name__ in ("NAType", "NaTType"):
        return True
    return isinstance(value, (Real, Decimal)) and isnan(value)
""",
}
_IMPORTS = {
    "datetime": ["date", "datetime", "time", "timedelta"],
    "decimal": ["Decimal"],
    "math": ["exp", "inf", "isnan", "nan"],
    "numbers": ["Integral", "Real"],
    "re": ["findall"],
}
NAMES = frozenset(re.findall(r"[A-Za-z_]+(?=\()", "".join(_HELPERS.values()))).union(
    *_IMPORTS.values(),
    ["float", "int", "str", "len", "max", "zip", "tuple", "TypeError", "YES", "NO"],
)
"""What a generated name must not hide."""


def support(called: set[str]) -> tuple[str, list[str]]:
    """The imports and the definitions that these helpers need."""
    needed, definitions = set(called), []
    for name, source in _HELPERS.items():  # each calls only later ones
        if name in needed:
            definitions.append(source.strip())
            needed.update(re.findall(r"\w+", re.sub(r'".*"', "", source)))
    used = {module: [n for n in names if n in needed] for module, names in _IMPORTS.items()}
    lines = [f"from {module} import {', '.join(names)}" for module, names in used.items() if names]
    return "\n".join(lines), definitions
