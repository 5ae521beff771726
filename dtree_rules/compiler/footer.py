"""The last lines of a rule text: what `from_text` needs, and the rules do not say."""

import json
from collections.abc import Container, Iterable, Iterator, Sequence
from functools import cache
from hashlib import blake2s
from itertools import groupby

from attrs import evolve

from dtree_rules.compiler.words import phrase, spell, spell_column
from dtree_rules.model.conditions import Condition, OneOf
from dtree_rules.model.nodes import Leaf, Node, When, children
from dtree_rules.model.rules import Rule
from dtree_rules.model.schema import Feature, Label, Name, Schema
from dtree_rules.model.storage import feature_fields
from dtree_rules.model.summaries import Mean, Summary
from dtree_rules.model.tree import Tree

LINE_WIDTH = 116
MOST_UNUSED_COLUMNS = 40
MOST_UNUSED_CATEGORIES = 20
FROM_FILE = "file"
_FOR_READING = ("notation", "optional", "utc")
"""All that is said of an unused column. Its labels may be people's names."""


def footer_lines(tree: Tree, rules: Sequence[Rule], covered: Container[Name]) -> Iterator[str]:
    schema = tree.schema
    if schema.features:
        yield f"Columns: {', '.join(_columns(schema, rules, covered))}"
    yield f"Answers: {_braced(schema.classes) if schema.classes else 'numbers'}"
    claims = ((rule.conditions, rule.prediction) for rule in rules)
    keys = fingerprints(schema, claims, chained=tree.is_first_match)
    levels = [""] * len(rules) if tree.is_first_match else [f".{n}" for n in _levels(tree.root)]
    tallies = (_tally(rule.summary) for rule in rules)
    entries = (
        f"{key ^ seal(tally, schema.classes):08x}{level} {tally}"
        for key, level, tally in zip(keys, levels, tallies, strict=True)
    )
    line = f"Counts: {next(entries)}"
    for entry in entries:
        if len(line) + len(entry) > LINE_WIDTH:
            yield line
            line = f"Counts: {entry}"
        else:
            line += f", {entry}"
    yield line


def fingerprints(
    schema: Schema, rules: Iterable[tuple[When, Label]], *, chained: bool
) -> Iterator[int]:
    """For each rule, a hash of its answer and of all that decides which rows it gets.

    If the rules are `chained`, that includes the conditions of those before it.
    """

    @cache
    def meaning(condition: Condition) -> str:
        named = condition.test.values if isinstance(condition.test, OneOf) else ()
        aliases = [pair for pair in schema.by_name[condition.feature].aliases if pair[1] in named]
        return f"{phrase(schema, [condition])} {sorted(aliases)!a}"

    earlier = 0
    for when, label in rules:
        rows = _hash(str(earlier), *sorted(map(meaning, when)))
        yield _hash(str(rows), spell(label))
        earlier = rows * chained


def seal(tally: str, classes: Sequence[Label]) -> int:
    """A rule's mark is its fingerprint xor this, so that it vouches for the counts too."""
    counted = classes[: len(tally.partition("/")[2].split() or tally.split())]
    return _hash(tally, *map(spell, counted))  # classes may be added after these


def _hash(*parts: str) -> int:
    return int.from_bytes(blake2s("\n".join(parts).encode(), digest_size=4).digest())


def _tally(summary: Summary) -> str:
    """The rows of each class and any weights after a slash; or the rows, variance and weight."""
    counts: Sequence[float]
    if isinstance(summary, Mean):
        counts, weights = (summary.rows, summary.variance), [summary.weight]
        is_weighted = summary.weight != summary.rows
    else:
        counts, weights = summary.counts, list(summary.weights)
        is_weighted = summary.weights != summary.counts
    rows = " ".join(map(spell, counts)) if summary.counted else "?"
    return f"{rows} / {' '.join(map(spell, weights))}" if is_weighted else rows


def _levels(root: Node) -> Iterator[int]:
    """For each leaf, the depth of the split that parts it from the leaf before."""
    pending = [(root, 0, 0)]
    while pending:
        node, depth, level = pending.pop()
        if isinstance(node, Leaf):
            yield level
        below = enumerate(children(node))
        pending += [(child, depth + 1, depth if n else level) for n, child in below][::-1]


def _columns(schema: Schema, rules: Iterable[Rule], covered: Container[Name]) -> Iterator[str]:
    named: dict[Name, set[Label]] = {}
    for condition in (condition for rule in rules for condition in rule.conditions):
        values = condition.test.values if isinstance(condition.test, OneOf) else ()
        named.setdefault(condition.feature, set()).update(values)
    is_wide = len(schema.features) - len(named) > MOST_UNUSED_COLUMNS
    for is_shown, group in groupby(schema.features, lambda f: f.name in named or not is_wide):
        if not is_shown:  # an array's columns match by position
            yield f"({len(list(group))} unused)"
            continue
        for feature in group:
            median = None if feature.name in covered else feature.median
            yield _column(evolve(feature, median=median), named.get(feature.name))


def _column(feature: Feature, named: set[Label] | None) -> str:
    fields = feature_fields(feature if named is None else _abridged(feature, named))
    if named is None:
        fields = {key: fields[key] for key in _FOR_READING if key in fields}
    categories, notation = fields.pop("categories", ()), fields.pop("notation", None)
    # That a column came from a file matters, in itself, only to how categories are matched.
    fields |= notation or ({FROM_FILE: True} if notation == {} and categories else {})
    settings = [feature.kind] * (feature.kind not in ("number", "category")) + [
        key if value is True else f"{key}={json.dumps(value)}"
        for key, value in fields.items()
        if key not in ("name", "kind")
    ]
    listed = f" {_braced(categories)}" * (feature.kind == "category")
    return spell_column(feature.name) + listed + f" ({'; '.join(settings)})" * bool(settings)


def _abridged(feature: Feature, named: set[Label]) -> Feature:
    """A category that no rule names acts as an unseen one, so a long list can spare most."""
    if len(feature.categories) - len(named) <= MOST_UNUSED_CATEGORIES:
        return feature
    one_of_each_type = {type(label): label for label in (*feature.categories, *named)}
    kept = named | set(one_of_each_type.values())
    categories = [label for label in feature.categories if label in kept]
    aliases = [pair for pair in feature.aliases if pair[1] in kept]
    return evolve(feature, categories=categories, aliases=aliases)


def _braced(labels: Iterable[Label]) -> str:
    return f"{{{', '.join(map(spell, labels))}}}"
