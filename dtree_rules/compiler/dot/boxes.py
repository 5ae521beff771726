"""Which boxes a picture shows."""

from collections.abc import Container, Iterator, Mapping
from itertools import accumulate
from typing import NamedTuple

from dtree_rules.compiler.dot.wording import columns_tested, edge_words
from dtree_rules.model.nodes import Branch, Leaf, Node, children
from dtree_rules.model.schema import Name, Schema
from dtree_rules.model.spans import Region, child_regions
from dtree_rules.model.summaries import pooled
from dtree_rules.model.tree import Tree, fold, is_spare

READABLE_TIPS = 64


class Box(NamedTuple):
    node: Node
    rules: range
    region: Region
    level: int = 0
    parent: str | None = None
    condition: str = ""

    @property
    def name(self) -> str:
        rule = self.rules[0]
        return f"rule{rule}" if isinstance(self.node, Leaf) else f"split{rule}_{self.level}"


def shown_levels(tree: Tree, covered: Container[Name], max_depth: int | None) -> list[list[Box]]:
    root = _narrowed(tree.root) if max_depth is None else tree.root
    sizes: dict[int, int] = {}
    rules = fold(root, lambda node, below: sizes.setdefault(id(node), sum(below) or 1))
    levels, tips = [[Box(root, range(1, rules + 1), {})]], 1
    while len(levels) - 1 != max_depth:
        opened = [list(_below(tree.schema, box, sizes, covered)) for box in levels[-1]]
        tips += sum(len(boxes) - 1 for boxes in opened if boxes)
        if not any(opened) or (max_depth is None and tips > READABLE_TIPS):
            break
        levels.append([box for boxes in opened for box in boxes])
    return levels


def _narrowed(root: Node) -> Node:
    """The same rules, with the cases that would overfill the first level moved down to the next."""
    if isinstance(root, Leaf) or len(root.cases) + (not is_spare(root)) <= READABLE_TIPS:
        return root
    kept = READABLE_TIPS - 1
    summary = pooled([child.summary for child in children(root)[kept:]])
    rest = Branch(summary, root.cases[kept:], root.otherwise)
    return Branch(root.summary, root.cases[:kept], rest)


def _below(
    schema: Schema, box: Box, sizes: Mapping[int, int], covered: Container[Name]
) -> Iterator[Box]:
    if isinstance(branch := box.node, Leaf):
        return
    nodes = children(branch)
    starts = list(accumulate((sizes[id(node)] for node in nodes), initial=box.rules[0]))
    regions = child_regions(box.region, branch)
    # Nothing need be said of missing values that have already gone another way.
    settled = {
        name
        for name in columns_tested(branch)
        if name in covered or (name in box.region and not box.region[name].missing)
    }
    for place, condition in enumerate(edge_words(schema, branch, settled)):
        rules = range(starts[place], starts[place + 1])
        yield Box(nodes[place], rules, regions[place], box.level + 1, box.name, condition)
