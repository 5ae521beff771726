"""Models as JSON: one line for each feature and each node, with no numbering to shift in a diff."""

import json
from os import PathLike
from pathlib import Path
from typing import Any

from attrs import asdict

from dtree_rules.errors import DtreeError
from dtree_rules.limits import MOST_MODEL_BYTES, require_at_most
from dtree_rules.model.conditions import AtMost, Condition, HasWord, OneOf, Present
from dtree_rules.model.decoding import FORMAT, VERSION, decode
from dtree_rules.model.ensemble import Ensemble, Model
from dtree_rules.model.nodes import Node, header
from dtree_rules.model.schema import Feature, sorted_labels
from dtree_rules.model.summaries import Mean
from dtree_rules.model.tree import walk
from dtree_rules.writing import replacing


def save(model: Model, path: str | PathLike[str]) -> None:
    """Write the model as JSON, replacing any file at `path` in one step."""
    text = to_json(model)
    with replacing(path) as file:
        file.write(text)


def load(path: str | PathLike[str]) -> Model:
    """Read a model that `save` wrote. No code in the file is ever run."""
    try:
        require_at_most(MOST_MODEL_BYTES, Path(path).stat().st_size, str(path), "bytes")
        content = Path(path).read_bytes()
    except OSError as error:
        raise DtreeError(f"Cannot read {path}: {error.strerror}.") from None
    try:
        document = json.loads(content)
    except (ValueError, RecursionError) as error:
        hint = " Rules in text are read by from_text." * (Path(path).suffix.lower() == ".txt")
        raise DtreeError(f"{path} is damaged, or is not a model: {error}.{hint}") from None
    try:
        return decode(document)
    except DtreeError as error:
        raise DtreeError(f"Cannot load {path}: {error}") from None


def to_json(model: Model) -> str:
    schema = model.schema
    fields = {
        "format": _line(FORMAT),
        "version": _line(VERSION),
        "target": _line(schema.target),
        "classes": _line(schema.classes),
        "features": _lines([feature_fields(feature) for feature in schema.features]),
    }
    if isinstance(model, Ensemble):
        trees = (_lines(list(map(_node, walk(tree)))) for tree in model.trees)
        fields |= {"link": _line(model.link), "base": _line(model.base)} if model.base else {}
        fields |= {"oob_score": _line(model.oob_score), "trees": f"[{', '.join(trees)}]"}
    else:
        fields |= {"ordered": "true"} if model.ordered else {}
        fields["nodes"] = _lines(list(map(_node, walk(model))))
    text = "{\n" + ",\n".join(f'  "{key}": {value}' for key, value in fields.items()) + "\n}\n"
    require_at_most(MOST_MODEL_BYTES, len(text.encode()), "The model's file", "bytes")
    return text


def _line(value: Any) -> str:
    # A lone surrogate has no UTF-8 form, but its backslash escape is valid JSON.
    return json.dumps(value, ensure_ascii=False).encode(errors="backslashreplace").decode()


def _lines(values: list[Any]) -> str:
    return "[" + ",".join(f"\n    {_line(value)}" for value in values) + "\n  ]"


def feature_fields(feature: Feature) -> dict[str, Any]:
    return asdict(feature, filter=lambda field, value: value != field.default)


def _node(node: Node) -> dict[str, Any]:
    summary, whens = header(node)
    fields: dict[str, Any] = {}
    if whens:
        fields["cases"] = [[_condition(condition) for condition in when] for when in whens]
    if isinstance(summary, Mean):
        return fields | asdict(summary, filter=lambda field, value: value is not field.default)
    weights = {} if summary.weights == summary.counts else {"weights": summary.weights}
    flags = {} if summary.counted else {"counted": False}
    return fields | {"counts": summary.counts} | weights | flags


def _condition(condition: Condition) -> dict[str, Any]:
    fields: dict[str, Any] = {"feature": condition.feature}
    match condition.test:
        case AtMost(bound):
            fields["at_most"] = bound
        case OneOf(values):
            fields["one_of"] = sorted_labels(values)
        case HasWord(word):
            fields["has_word"] = word
        case Present():
            fields["present"] = True
    return fields | {flag: True for flag in ("negated", "if_missing") if getattr(condition, flag)}
