"""One schema in which the conditions of two models can both be stated."""

from attrs import evolve

from dtree_rules.compiler.lowering import with_stand_ins
from dtree_rules.compiler.words import spell
from dtree_rules.errors import DtreeError
from dtree_rules.model.schema import Feature, Label, Name, Schema, sorted_labels
from dtree_rules.model.tree import Tree


def joint_schema(old: Tree, new: Tree) -> Schema:
    """The columns that either model tests."""
    if old.schema.task != new.schema.task:
        raise DtreeError(f"One model is for {old.schema.task}, the other for {new.schema.task}.")
    features = {feature.name: feature for feature in old.used_features}
    for feature in new.used_features:
        features[feature.name] = _joined(features.get(feature.name, feature), feature)
    classes = sorted_labels({*old.schema.classes, *new.schema.classes})
    return Schema(features.values(), new.schema.target, classes)


def shared_stand_ins(old: Tree, new: Tree) -> dict[Name, Feature]:
    """The columns in which a missing value acts as the same ordinary value in both models."""
    found = with_stand_ins(old), with_stand_ins(new)
    shared = found[0] | found[1]
    for model, own in zip((old, new), found, strict=True):
        for name in shared.keys() & {feature.name for feature in model.used_features}:
            if name not in own or own[name].median != shared[name].median:
                del shared[name]
    return shared


def _joined(old: Feature, new: Feature) -> Feature:
    if old.kind == new.kind and (odd := {*old.markers} ^ {*new.markers}):
        raise DtreeError(
            f"In column {new.name!r}, only one model takes {spell(odd.pop())} as missing. Learn "
            "both with the same missing=, or compare their predictions on a table."
        )
    if old == new:
        return new
    takes_text = old.takes_text and new.takes_text
    takes_numbers = old.takes_numbers and new.takes_numbers
    if old.kind != new.kind or not (takes_text or takes_numbers):
        raise DtreeError(
            f"Column {new.name!r} holds {_contents(old)} in one model and {_contents(new)} "
            "in the other. Learn both with it as one kind, or compare their predictions on a table."
        )

    def meaning(label: Label) -> list[Label]:
        return [feature.canonical.get(label, label) for feature in (old, new)]

    # A spelling stays an alias only if neither model can tell it from its category.
    aliases: dict[str, Label] = {}
    for alias, category in (*new.aliases, *old.aliases):
        if takes_text and category not in aliases and meaning(alias) == meaning(category):
            aliases.setdefault(alias, category)
    spellings = dict.fromkeys([*new.spellings(new.codes), *old.spellings(old.codes)])
    categories = [
        label
        for label in spellings
        if label not in aliases and (takes_text if isinstance(label, str) else takes_numbers)
    ]
    optional = old.optional and new.optional
    return evolve(new, categories=categories, aliases=aliases.items(), optional=optional)


def _contents(feature: Feature) -> str:
    if feature.kind == "category":
        return "named categories" if feature.takes_text else "numbered categories"
    return f"{feature.kind}s"
