"""Several trees that answer together."""

from functools import cached_property

from attrs import field, frozen

from dtree_rules.errors import DtreeError
from dtree_rules.model.schema import Feature, Schema, as_tuple
from dtree_rules.model.tree import Tree


@frozen(repr=False, slots=False)
class Ensemble:
    """The mean of its trees' class shares or numbers, added up in the trees' order."""

    trees: tuple[Tree, ...] = field(converter=as_tuple)
    oob_score: float | None = None
    """Accuracy or R² of each training row, as predicted by the trees that did not see it."""

    def __attrs_post_init__(self) -> None:
        are_alike = (isinstance(tree, Tree) and tree.schema == self.schema for tree in self.trees)
        if not (self.trees and all(are_alike)):
            raise DtreeError("An ensemble needs at least one tree, and all must share a schema.")

    @property
    def schema(self) -> Schema:
        return self.trees[0].schema

    @cached_property
    def used_features(self) -> tuple[Feature, ...]:
        names = {feature.name for tree in self.trees for feature in tree.used_features}
        return tuple(feature for feature in self.schema.features if feature.name in names)

    def __repr__(self) -> str:
        return f"<Ensemble for {self.schema.target!r}: {len(self.trees)} trees>"


Model = Tree | Ensemble


def trees_of(model: Model) -> tuple[Tree, ...]:
    if not isinstance(model, Model):
        raise DtreeError(f"Expected a model, but got a {type(model).__name__}.")
    return model.trees if isinstance(model, Ensemble) else (model,)


def one_tree(model: Model, job: str) -> Tree:
    if isinstance(model, Ensemble):
        raise DtreeError(
            f"{job} takes a single tree, and this is an ensemble of {len(model.trees)}."
        )
    return trees_of(model)[0]
