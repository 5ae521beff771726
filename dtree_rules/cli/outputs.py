"""Writing a model in the form that a file's ending names."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import dtree_rules as dt
from dtree_rules.compiler.c import to_c
from dtree_rules.compiler.dot import to_dot
from dtree_rules.compiler.javascript import to_javascript
from dtree_rules.compiler.pictures import render
from dtree_rules.compiler.python import to_python
from dtree_rules.compiler.sql import DIALECTS, to_sql
from dtree_rules.compiler.text import to_text
from dtree_rules.errors import DtreeError
from dtree_rules.model.ensemble import Model
from dtree_rules.model.storage import to_json
from dtree_rules.notices import log, progress
from dtree_rules.writing import replacing

Form = Callable[[Model, Mapping[str, Any]], str | bytes]


def _code(target: Callable[..., str], *options: str) -> Form:
    return lambda model, given: target(model, **{key: given[key] for key in ("output", *options)})


FORMS: dict[str, Form] = {
    ".json": lambda model, _: to_json(model),
    ".py": _code(to_python, "signature", "name"),
    ".sql": _code(to_sql, "dialect", "label"),
    **dict.fromkeys([".js", ".mjs"], _code(to_javascript, "signature", "name")),
    **dict.fromkeys([".c", ".h"], _code(to_c, "name")),
    ".txt": lambda model, given: to_text(model, style=given["style"]),
    ".html": lambda model, given: dt.to_html(model, given.get("evaluation")),
    ".dot": lambda model, given: to_dot(model, max_depth=given["show_depth"]),
    ".svg": lambda model, given: render(model, "svg", max_depth=given["show_depth"]),
    ".png": lambda model, given: render(model, "png", max_depth=given["show_depth"]),
}


def check(outputs: Iterable[Path], inputs: Iterable[Path], endings: Iterable[str] = FORMS) -> None:
    """Refuse before the work, not after it."""
    inputs = [Path("/dev/stdin") if str(each) == "-" else each.expanduser() for each in inputs]
    for path in outputs:
        if path.suffix.lower() not in endings:
            raise DtreeError(f"Cannot write {path}: it must end in one of {' '.join(endings)}")
        if not path.parent.is_dir():
            raise DtreeError(f"Cannot write {path}: there is no folder {path.parent}.")
        if path.exists() and any(each.exists() and path.samefile(each) for each in inputs):
            raise DtreeError(f"Cannot write {path}: it is an input.")
        if any(each.is_dir() and path.resolve().is_relative_to(each.resolve()) for each in inputs):
            raise DtreeError(f"Cannot write {path}: every file in that folder is an input.")


def require_dialect(outputs: Iterable[Path], dialect: str | None) -> None:
    for path in outputs:
        if path.suffix.lower() == ".sql" and not dialect:
            raise DtreeError(f"Cannot write {path} without a --dialect: {', '.join(DIALECTS)}.")


def stale(model: Model, outputs: Iterable[Path], given: Mapping[str, Any]) -> Iterator[str]:
    """A complaint about each file that `write` would change. Git may have changed line endings."""
    for path in outputs:
        content = _content(model, path, given)
        if not path.is_file():
            yield f"{path} is absent."
        elif content not in (found := path.read_bytes(), found.replace(b"\r\n", b"\n")):
            yield f"{path} is stale."


def _content(model: Model, path: Path, given: Mapping[str, Any]) -> bytes:
    content = FORMS[path.suffix.lower()](model, given)
    return content if isinstance(content, bytes) else content.encode()


def write(model: Model, outputs: Iterable[Path], given: Mapping[str, Any]) -> None:
    progress("Writing")
    for path in sorted(outputs, key=lambda path: path.suffix.lower() != ".json"):  # the model first
        content = _content(model, path, given)
        with replacing(path) as file:
            file.buffer.write(content)
        log.info("Wrote %s.", path)
