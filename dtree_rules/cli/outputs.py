"""Writing a model in the form that a file's ending names."""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from dtree_rules.compiler.dot import to_dot
from dtree_rules.compiler.pictures import render
from dtree_rules.compiler.python import to_python
from dtree_rules.compiler.text import to_text
from dtree_rules.errors import DtreeError
from dtree_rules.model.ensemble import Model
from dtree_rules.model.storage import to_json
from dtree_rules.notices import log, progress
from dtree_rules.writing import replacing

FORMS: dict[str, Callable[[Model, Mapping[str, Any]], str | bytes]] = {
    ".json": lambda model, _: to_json(model),
    ".py": lambda model, given: to_python(
        model, output=given["output"], signature=given["signature"], name=given["name"]
    ),
    ".txt": lambda model, given: to_text(model, style=given["style"]),
    ".dot": lambda model, given: to_dot(model, max_depth=given["show_depth"]),
    ".svg": lambda model, given: render(model, "svg", max_depth=given["show_depth"]),
    ".png": lambda model, given: render(model, "png", max_depth=given["show_depth"]),
}


def check(outputs: Iterable[Path], inputs: Iterable[Path], endings: Iterable[str] = FORMS) -> None:
    """Refuse before the work, not after it."""
    for path in outputs:
        if path.suffix.lower() not in endings:
            raise DtreeError(f"Cannot write {path}: it must end in one of {' '.join(endings)}")
        if not path.parent.is_dir():
            raise DtreeError(f"Cannot write {path}: there is no folder {path.parent}.")
        if path.exists() and any(each.exists() and path.samefile(each) for each in inputs):
            raise DtreeError(f"Cannot write {path}: it is an input.")


def write(model: Model, outputs: Iterable[Path], given: Mapping[str, Any]) -> None:
    progress("Writing")
    for path in sorted(outputs, key=lambda path: path.suffix.lower() != ".json"):  # the model first
        content = FORMS[path.suffix.lower()](model, given)
        with replacing(path) as file:
            file.buffer.write(content if isinstance(content, bytes) else content.encode())
        log.info("Wrote %s.", path)
