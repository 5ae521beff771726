"""From parsed JSON to a model. Whatever passes here is safe to predict with and to compile."""

from collections.abc import Callable
from reprlib import repr as brief
from sys import float_info
from typing import Any, TypeVar, get_args

from attrs import asdict, evolve

from dtree_rules.errors import DtreeError
from dtree_rules.limits import MOST_LEVELS, require_at_most
from dtree_rules.model.conditions import AtMost, Condition, HasWord, OneOf, Present, Test
from dtree_rules.model.ensemble import Ensemble, Model
from dtree_rules.model.nodes import Header, from_headers
from dtree_rules.model.notation import Notation
from dtree_rules.model.schema import Feature, Kind, Label, Name, Schema, is_gap
from dtree_rules.model.summaries import ClassCounts, Mean, Summary
from dtree_rules.model.texts import is_word
from dtree_rules.model.times import RANGES
from dtree_rules.model.tree import Tree

FORMAT, VERSION = "dtree-rules", 2
T = TypeVar("T")


def decode(document: Any) -> Model:
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise DtreeError("it is not a dtree-rules model.")
    version = document.get("version")
    if type(version) is int and version > VERSION:
        raise DtreeError(
            f"it has format version {version}, which is newer than {VERSION}. Upgrade dtree-rules."
        )
    _expect(version in (1, 2), "a format version", version)  # 2 only adds fields
    features = _each("feature", document.get("features"), decode_feature)
    schema = Schema(features, _name(document.get("target")), _labels(document.get("classes")))
    _expect(len(schema.by_name) == len(features), "features with different names", features)
    if "trees" not in document:
        ordered = document.get("ordered", False)
        _expect(isinstance(ordered, bool), "true or false", ordered)
        return Tree(schema, _tree(schema, document.get("nodes")).root, ordered)
    base = _each("score", document.get("base", []), lambda score: _number(score, -1e150, 1e150))
    shared, classes = (evolve(schema, classes=()), schema.classes) if base else (schema, ())
    trees = _each("tree", document["trees"], lambda nodes: _tree(shared, nodes))
    score, link = document.get("oob_score"), document.get("link", "mean")
    _expect(isinstance(link, str), "a link", link)
    score = None if score is None else _number(score)
    return Ensemble(trees, score, base=base, link=link, classes=classes)


def _expect(holds: object, what: str, found: Any) -> None:
    if not holds:
        raise _wrong(what, found)


def _wrong(what: str, found: Any) -> DtreeError:
    return DtreeError(f"expected {what}, but found {brief(found)}.")


def _each(what: str, items: Any, read: Callable[[Any], T]) -> list[T]:
    _expect(isinstance(items, list), f"a list of {what}s", items)
    results: list[T] = []
    try:
        for item in items:
            results.append(read(item))
    except DtreeError as error:
        raise DtreeError(f"{what} {len(results) + 1} is damaged: {error}") from None
    return results


def _name(value: Any) -> Name:
    _expect(type(value) in (str, int), "a column name", value)
    name: Name = value
    return name


def _labels(values: Any) -> tuple[Label, ...]:
    _expect(isinstance(values, list), "a list of labels", values)
    for value in values:
        _expect(isinstance(value, Label) and not is_gap(value), "a label", value)
    _expect(len(set(values)) == len(values), "different labels", values)
    return tuple(values)


def _number(value: Any, least: float = -float_info.max, most: float = float_info.max) -> float:
    _expect(type(value) in (int, float) and least <= value <= most, "a number in range", value)
    return float(value)


def _count(value: Any) -> int:
    _expect(type(value) is int and 0 <= value < 2**63, "a number of rows", value)
    return int(value)


def _flags(fields: dict[Any, Any], *names: str) -> list[bool]:
    """The named flags, which must be all that is left of an object."""
    for name, value in fields.items():
        _expect(name in names and isinstance(value, bool), f"only the flags {names}", fields)
    return [fields.get(name, False) for name in names]


def decode_feature(fields: Any) -> Feature:
    match fields:
        case {"name": name, "kind": kind, **rest} if kind in get_args(Kind):
            notation = _notation(rest.pop("notation")) if "notation" in rest else None
            feature = Feature(_name(name), kind, notation=notation)
            if kind == "category":
                categories = _labels(rest.pop("categories", []))
                aliases = _aliases(rest.pop("aliases", []), categories)
                feature = evolve(feature, categories=categories, aliases=aliases)
            if feature.is_quantity and "median" in rest:
                median = _number(rest.pop("median"), *RANGES.get(kind, ()))
                feature = evolve(feature, median=median)
            gaps, optional, ordered, utc = _flags(rest, "gaps", "optional", "ordered", "utc")
            _expect(kind == "category" or not ordered, "categories to order", fields)
            _expect(kind == "date" or not utc, "dates in UTC", fields)
            return evolve(feature, gaps=gaps, optional=optional, ordered=ordered, utc=utc)
    raise _wrong("a feature with a name and a kind", fields)


def _aliases(pairs: Any, categories: tuple[Label, ...]) -> list[tuple[str, Label]]:
    texts = {category for category in categories if isinstance(category, str)}

    def read(pair: Any) -> tuple[str, Label]:
        match pair:
            case [str(alias), str(category)] if category in texts and alias not in texts:
                return alias, category
        raise _wrong("a spelling and its category", pair)

    aliases = _each("spelling", pairs, read)
    _expect(len(dict(aliases)) == len(aliases), "different spellings", pairs)
    return aliases


def _notation(fields: Any) -> Notation:
    match asdict(Notation()) | _object(fields):
        case {
            "decimal": None | "." | ",",
            "unit": None | str(),
            "date_order": None | "dmy" | "mdy" | "ymd",
            "exact": bool(),
            "missing": [*missing],
            **rest,
        } if not rest and all(isinstance(cell, str) for cell in missing):
            return Notation(**fields)
    raise _wrong("a notation", fields)


def _object(fields: Any) -> dict[str, Any]:
    _expect(isinstance(fields, dict), "an object", fields)
    return dict(fields)


def _tree(schema: Schema, nodes: Any) -> Tree:
    headers = _each("node", nodes, lambda fields: _header(schema, fields))
    awaited, deepest = [0], 0  # the level of each node still to come
    for place, (_, whens) in enumerate(headers):
        _expect(awaited, "the tree to end", nodes[place])
        level = awaited.pop()
        awaited += [level + 1] * (len(whens) + bool(whens))
        deepest = max(deepest, level)
    if awaited:
        raise DtreeError(f"the tree lacks at least {len(awaited)} of its nodes.")
    require_at_most(MOST_LEVELS, deepest, "the tree", "levels")
    return Tree(schema, from_headers(headers))


def _header(schema: Schema, fields: Any) -> Header:
    _expect(isinstance(fields, dict), "a node", fields)
    cases = fields.pop("cases", [])
    _expect(isinstance(cases, list), "a list of cases", cases)
    for when in cases:
        _expect(isinstance(when, list) and when, "a list of conditions", when)
    whens = tuple([tuple([_condition(schema, each) for each in when]) for when in cases])
    return decode_summary(len(schema.classes), fields), whens


def decode_summary(classes: int, fields: dict[str, Any]) -> Summary:
    match fields:
        case {"counted": False, **rest} if not (summary := decode_summary(classes, rest)).rows:
            return evolve(summary, counted=False)
        case {"counts": list(listed), **rest} if classes and rest.keys() <= {"weights"}:
            counts, weights = tuple(map(_count, listed)), rest.get("weights", listed)
            _expect(isinstance(weights, list), "a list of weights", weights)
            _expect(len(counts) == len(weights) == classes, f"{classes} classes", fields)
            votes = tuple([_number(weight, 0, 1e290) for weight in weights]) if rest else counts
            _expect(any(votes), "some weight", fields)
            return ClassCounts(counts, votes)
        case {"value": value, "rows": rows, "weight": weight, "variance": variance} if not classes:
            _expect(len(fields) == 4, "only a mean's fields", fields)
            weight, variance = _number(weight, 0, 1e290), _number(variance, 0)
            return Mean(_number(value, -1e150, 1e150), _count(rows), weight, variance)
    raise _wrong("class counts" if classes else "a mean", fields)


def _condition(schema: Schema, fields: Any) -> Condition:
    _expect(isinstance(fields, dict), "a condition", fields)
    name = _name(fields.pop("feature", None))
    _expect(name in schema.by_name, "one of the features", name)
    feature = schema.by_name[name]
    test: Test
    match fields:
        case {"at_most": bound, **rest} if feature.is_quantity:
            test = AtMost(_number(bound))
            if feature.clock:
                first, last = RANGES[feature.clock]
                _expect(first <= bound < last, f"the seconds of a {feature.clock}", bound)
        case {"one_of": values, **rest} if feature.kind == "category":
            test = OneOf(_labels(values))
            _expect(test.values and test.values <= feature.codes.keys(), "its categories", values)
        case {"has_word": word, **rest} if feature.kind == "text" and is_word(word):
            test = HasWord(word)
        case {"present": True, **rest}:
            test = Present()
        case _:
            raise _wrong(f"a test that suits {name!r}", fields)
    return Condition(name, test, *_flags(rest, "negated", "if_missing"))
