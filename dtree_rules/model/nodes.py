"""The nodes of a tree, and the loops over them. Nothing here recurses, so any depth works."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from operator import eq
from typing import Any, TypeVar

from attrs import frozen

from dtree_rules.model.conditions import Condition
from dtree_rules.model.summaries import Summary

T = TypeVar("T")
Seed = TypeVar("Seed")
When = tuple[Condition, ...]
Header = tuple[Summary, tuple[When, ...]]
"""A node without its children. A tree is its headers in `walk` order."""


@frozen
class Leaf:
    summary: Summary


@frozen
class Case:
    when: When
    then: "Node"


@frozen(eq=False, repr=False, getstate_setstate=False)
class Branch:
    """A row takes the first case whose conditions all hold, or else `otherwise`."""

    summary: Summary
    cases: tuple[Case, ...]
    otherwise: "Node"

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Branch):
            return NotImplemented
        return self is other or all(map(eq, map(header, walk(self)), map(header, walk(other))))

    def __hash__(self) -> int:
        return hash(header(self))

    def __reduce__(self) -> tuple[Any, ...]:
        return from_headers, ([header(node) for node in walk(self)],)

    def __repr__(self) -> str:
        return f"Branch({self.summary!r}, {header(self)[1]!r}, ...)"


Node = Leaf | Branch


def children(node: Node) -> tuple[Node, ...]:
    return () if isinstance(node, Leaf) else (*[case.then for case in node.cases], node.otherwise)


def header(node: Node) -> Header:
    return node.summary, () if isinstance(node, Leaf) else tuple([c.when for c in node.cases])


def assemble(head: Header, below: Sequence[Node]) -> Node:
    """The node with this header and these children."""
    summary, whens = head
    return Branch(summary, tuple(map(Case, whens, below)), below[-1]) if whens else Leaf(summary)


def walk(node: Node) -> Iterator[Node]:
    """Every node, parents first and in the order in which cases are tried."""
    pending = [node]
    while pending:
        node = pending.pop()
        yield node
        pending += children(node)[::-1]


def fold(node: Node, combine: Callable[[Node, Sequence[T]], T]) -> T:
    """Work upwards: `combine` gets each node with the results for its children."""
    return refold(node, lambda each: (each, children(each)), combine)


def refold(
    seed: Seed,
    expand: Callable[[Seed], tuple[Any, Sequence[Seed]]],
    combine: Callable[[Any, Sequence[T]], T],
) -> T:
    """Work down, then up: `expand` turns a seed into a value and the seeds below it."""
    visited, pending = [], [seed]
    while pending:
        value, below = expand(pending.pop())
        visited.append((value, len(below)))
        pending += below[::-1]
    return _climb(reversed(visited), combine)


def from_headers(headers: Sequence[Header]) -> Node:
    arities = ((head, len(head[1]) + bool(head[1])) for head in reversed(headers))
    return _climb(arities, assemble)


def _climb(backwards: Iterable[tuple[Any, int]], combine: Callable[[Any, Sequence[T]], T]) -> T:
    results: list[T] = []
    for value, arity in backwards:
        results.append(combine(value, [results.pop() for _ in range(arity)]))
    (result,) = results
    return result
