"""A tree in Graphviz's DOT language."""

from dtree_rules.compiler.dot.boxes import shown_levels
from dtree_rules.compiler.dot.colours import GREY, choose_colours
from dtree_rules.compiler.dot.labels import caption, node_attributes
from dtree_rules.compiler.dot.markup import paragraph, table
from dtree_rules.compiler.lowering import with_stand_ins
from dtree_rules.compiler.text import remark_on_missing
from dtree_rules.errors import require_whole
from dtree_rules.model.ensemble import Model, one_tree
from dtree_rules.model.nodes import Branch
from dtree_rules.model.tree import depth

TIPS_IN_A_ROW = 12  # more are stacked, and the tree grows to the right
FONT = "Helvetica,Arial,sans-serif"


def to_dot(model: Model, *, max_depth: int | None = None) -> str:
    """The tree as Graphviz source. Without `max_depth`, as many levels as stay readable."""
    from graphviz import Digraph

    tree = one_tree(model, "to_dot")
    if max_depth is not None:
        require_whole("max_depth", max_depth, least=0)
    covered = with_stand_ins(tree)
    levels = shown_levels(tree, covered, max_depth)
    boxes = [box for level in levels for box in level]
    parents = {box.parent for box in boxes}
    tips = [box for box in boxes if box.name not in parents]
    colours = choose_colours(tree.root.summary, tips)

    notes = [remark_on_missing(covered)] if covered else []
    if any(isinstance(tip.node, Branch) for tip in tips):
        shown = f"Shown to depth {len(levels) - 1} of {depth(tree):,}."
        notes.insert(0, f"{shown} A dashed box stands for several rules.")

    direction, leave, enter = ("LR", "e", "w") if len(tips) > TIPS_IN_A_ROW else ("TB", "s", "n")
    graph = Digraph("tree")
    graph.attr(label=caption(tree.schema, colours, notes), labelloc="t", fontname=FONT)
    graph.attr(rankdir=direction, ordering="out", nodesep="0.2", ranksep="0.3", pad="0.2")
    graph.attr("node", shape="box", style="rounded,filled", margin="0.1,0.07", fontname=FONT)
    graph.attr("edge", color=GREY, arrowhead="none", headport=enter)
    for box in boxes:
        graph.node(box.name, **node_attributes(box, box.name in parents, tree.schema, colours))
        if box.parent:
            # An edge's own label floats beside it, often nearer to the next. A node sits on it.
            way, label = f"to_{box.name}", f"<{table(paragraph(box.condition, 12))}>"
            thickness = f"{1 + 4 * box.node.summary.rows / (tree.root.summary.rows or 1):.1f}"
            graph.node(way, label, style="", penwidth="0", margin="0.03", width="0", height="0")
            graph.edge(box.parent, way, penwidth=thickness)
            graph.edge(way, box.name, penwidth=thickness, tailport=leave, weight="9")
    return str(graph.source)
