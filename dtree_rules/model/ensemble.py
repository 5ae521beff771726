"""Several trees that answer together."""

from functools import cached_property

from attrs import evolve, field, frozen

from dtree_rules.errors import DtreeError, not_among
from dtree_rules.model.links import Link
from dtree_rules.model.schema import Feature, Label, Schema, as_tuple
from dtree_rules.model.tree import Tree


@frozen(repr=False, slots=False)
class Ensemble:
    """Trees whose outputs are added up, in their order.

    A forest takes the mean of its trees' class shares or numbers. A boosted model starts from the
    scores in `base`, adds the number of tree `i` to score `i % len(base)`, and applies its link.
    """

    trees: tuple[Tree, ...] = field(converter=as_tuple)
    oob_score: float | None = None
    """Accuracy or R² of each training row, as predicted by the trees that did not see it."""
    base: tuple[float, ...] = field(default=(), converter=as_tuple, kw_only=True)
    link: Link = field(default="mean", kw_only=True)
    classes: tuple[Label, ...] = field(default=(), converter=as_tuple, kw_only=True)
    """The classes of a boosted model. Its trees have none, since they give numbers."""

    def __attrs_post_init__(self) -> None:
        schemas = [tree.schema if isinstance(tree, Tree) else None for tree in self.trees]
        if not (schemas and schemas[0] and schemas.count(schemas[0]) == len(schemas)):
            raise DtreeError("An ensemble needs at least one tree, and all must share a schema.")
        many = max(len(self.base), 2)
        shapes = {"mean": (0, 0), "identity": (1, 0), "exp": (1, 0)}
        shapes |= {"logistic": (1, 2), "softmax": (many, many)}
        if self.link not in shapes:
            raise not_among("link", self.link, shapes)
        if shapes[self.link] != (len(self.base), len(self.classes)):
            scores, classes = shapes[self.link]
            raise DtreeError(f"The link {self.link} takes {scores} scores and {classes} classes.")
        if self.base and schemas[0].classes:
            raise DtreeError("The trees of a boosted model must give numbers.")

    @cached_property
    def schema(self) -> Schema:
        shared = self.trees[0].schema
        return evolve(shared, classes=self.classes) if self.classes else shared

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
