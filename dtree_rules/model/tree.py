"""A tree with its schema, and the simplest questions about one."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from importlib import import_module
from reprlib import repr as brief
from typing import Any, TypeVar

from attrs import frozen

from dtree_rules.errors import DtreeError
from dtree_rules.model import nodes
from dtree_rules.model.conditions import Condition
from dtree_rules.model.nodes import Branch, Leaf, Node
from dtree_rules.model.schema import Feature, Schema

T = TypeVar("T")


@frozen(eq=False, repr=False, slots=False, match_args=False)
class Tree:
    """A model: `Tree(schema, root)`.

    A learner passes a function in place of the root, to be called on first use. Building nodes
    can take longer than finding them, and prediction needs none.
    """

    schema: Schema
    _root: Node | Callable[[], Node]
    ordered: bool = False
    """A decision list: the root's cases are the rules, and each is read after those before it."""

    __match_args__ = ("schema", "root")

    @cached_property
    def root(self) -> Node:
        return self._root() if callable(self._root) else self._root

    @property
    def source(self) -> object:
        """What the root was given as."""
        return self._root

    @cached_property
    def used_features(self) -> tuple[Feature, ...]:
        names = {condition.feature for condition in conditions(self)}
        return tuple(feature for feature in self.schema.features if feature.name in names)

    @cached_property
    def is_first_match(self) -> bool:
        """Whether a row may meet several of its rules, so that their order matters."""
        return self.ordered or any(when[1:] for n in walk(self) for when in nodes.header(n)[1])

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Tree):
            return NotImplemented
        return (self.schema, self.ordered, self.root) == (other.schema, other.ordered, other.root)

    def __hash__(self) -> int:
        return hash((self.schema, self.root))

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        """Jupyter's hook. It is the one place where a model calls upon a layer above it."""
        bundle: dict[str, str] = import_module("dtree_rules.compiler.pictures").mime_bundle(self)
        return bundle

    def __repr__(self) -> str:
        if self.ordered:
            return f"<Decision list for {self.schema.target!r}: {leaf_count(self)} rules>"
        return f"<Tree for {self.schema.target!r}: {leaf_count(self)} leaves, depth {depth(self)}>"


def walk(tree: Tree | Node) -> Iterator[Node]:
    """Every node, parents first and in the order in which cases are tried."""
    return nodes.walk(_root(tree))


def fold(tree: Tree | Node, combine: Callable[[Node, Sequence[T]], T]) -> T:
    """Work upwards: `combine(node, results)` gets each node with the results for its children."""
    return nodes.fold(_root(tree), combine)


def conditions(tree: Tree | Node) -> Iterator[Condition]:
    for node in walk(tree):
        if isinstance(node, Branch):
            for case in node.cases:
                yield from case.when


def is_spare(branch: Branch) -> bool:
    """Whether `otherwise` is there only for values that training never saw."""
    return branch.otherwise.summary.rows == 0 < branch.summary.rows


def leaf_count(tree: Tree | Node) -> int:
    """The number of leaves, without those kept only for unseen categories."""
    has_spares = not (isinstance(tree, Tree) and tree.ordered)
    return sum(1 if isinstance(n, Leaf) else -(has_spares and is_spare(n)) for n in walk(tree))


def depth(tree: Tree | Node) -> int:
    """The number of splits on the longest path."""
    return fold(tree, lambda _, depths: 1 + max(depths, default=-1))


def _root(tree: Tree | Node) -> Node:
    if not isinstance(tree, Tree | Node):
        raise DtreeError(f"Expected a single tree or a node, but got {brief(tree)}.")
    return tree.root if isinstance(tree, Tree) else tree
