"""Writing a model in the form that a file's ending names."""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from dtree_rules.compiler.python import to_python
from dtree_rules.compiler.text import to_text
from dtree_rules.errors import DtreeError
from dtree_rules.model.storage import to_json
from dtree_rules.model.tree import Tree
from dtree_rules.notices import log, progress
from dtree_rules.writing import replacing

FORMS: dict[str, Callable[[Tree, Mapping[str, Any]], str]] = {
    ".json": lambda model, _: to_json(model),
    ".py": lambda model, given: to_python(
        model, output=given["output"], signature=given["signature"], name=given["name"]
    ),
    ".txt": lambda model, given: to_text(model, style=given["style"]),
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


def write(model: Tree, outputs: Iterable[Path], given: Mapping[str, Any]) -> None:
    progress("Writing")
    contents = {path: FORMS[path.suffix.lower()](model, given) for path in outputs}
    for path, content in contents.items():
        with replacing(path) as file:
            file.write(content)
        log.info("Wrote %s.", path)
