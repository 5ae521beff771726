"""A tree in Graphviz's DOT language: which boxes are shown, what they say, and how they look."""

import html
import textwrap
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple
from unicodedata import east_asian_width

from attrs import evolve

from dtree_rules.compiler.lowering import with_stand_ins
from dtree_rules.compiler.text import remark_on_missing
from dtree_rules.compiler.words import evidence, plural, predicate, rounded, spell, verdict
from dtree_rules.errors import require_whole
from dtree_rules.model.conditions import Condition, OneOf
from dtree_rules.model.ensemble import Model, one_tree
from dtree_rules.model.nodes import Branch, Leaf, Node, When, children
from dtree_rules.model.schema import Name, Schema, sorted_labels
from dtree_rules.model.spans import Region, child_regions, is_switch, union
from dtree_rules.model.summaries import ClassCounts, Mean, Summary, pooled
from dtree_rules.model.tree import Tree, depth, fold, is_spare

READABLE_TIPS = 64
TIPS_IN_A_ROW = 12  # more are stacked, and the tree grows to the right
LISTED_VALUES = 6
LISTED_CLASSES = 3
BAR_WIDTH = 84

# Okabe and Ito's colours, which stay apart under the common kinds of colour blindness.
PALETTE = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442")
INK, FAINT_INK, GREY, PALE_GREY = "#1a1a1a", "#30363c", "#8a929a", "#d3d7db"
FONT = "Helvetica,Arial,sans-serif"


def to_dot(model: Model, *, max_depth: int | None = None) -> str:
    """The tree as Graphviz source. Without `max_depth`, as many levels as stay readable."""
    from graphviz import Digraph

    tree = one_tree(model, "to_dot")
    if max_depth is not None:
        require_whole("max_depth", max_depth, least=0)
    covered = with_stand_ins(tree)
    levels = _levels(tree, covered, max_depth)
    boxes = [box for level in levels for box in level]
    parents = {box.parent for box in boxes}
    tips = [box for box in boxes if box.name not in parents]
    colours = _colours(tree.root.summary, tips)

    notes = [remark_on_missing(covered)] if covered else []
    if any(isinstance(tip.node, Branch) for tip in tips):
        shown = f"Shown to depth {len(levels) - 1} of {depth(tree):,}."
        notes.insert(0, f"{shown} A dashed box stands for several rules.")

    direction, leave, enter = ("LR", "e", "w") if len(tips) > TIPS_IN_A_ROW else ("TB", "s", "n")
    graph = Digraph("tree")
    graph.attr(label=_caption(tree.schema, colours, notes), labelloc="t", fontname=FONT)
    graph.attr(rankdir=direction, ordering="out", nodesep="0.2", ranksep="0.3", pad="0.2")
    graph.attr("node", shape="box", style="rounded,filled", margin="0.1,0.07", fontname=FONT)
    graph.attr("edge", color=GREY, arrowhead="none", headport=enter)
    for box in boxes:
        graph.node(box.name, **_looks(box, box.name in parents, tree.schema, colours))
        if box.parent:
            # An edge's own label floats beside it, often nearer to the next. A node sits on it.
            way, label = f"to_{box.name}", f"<{_table(_text(box.condition, 12))}>"
            thickness = f"{1 + 4 * box.node.summary.rows / (tree.root.summary.rows or 1):.1f}"
            graph.node(way, label, style="", penwidth="0", margin="0.03", width="0", height="0")
            graph.edge(box.parent, way, penwidth=thickness)
            graph.edge(way, box.name, penwidth=thickness, tailport=leave, weight="9")
    return str(graph.source)


# Which boxes are shown


class _Box(NamedTuple):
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


def _levels(tree: Tree, covered: Container[Name], max_depth: int | None) -> list[list[_Box]]:
    root = _narrowed(tree.root) if max_depth is None else tree.root
    sizes: dict[int, int] = {}
    rules = fold(root, lambda node, below: sizes.setdefault(id(node), sum(below) or 1))
    levels, tips = [[_Box(root, range(1, rules + 1), {})]], 1
    while len(levels) - 1 != max_depth:
        opened = [list(_below(box, sizes, covered)) for box in levels[-1]]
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


def _below(box: _Box, sizes: Mapping[int, int], covered: Container[Name]) -> Iterator[_Box]:
    if isinstance(branch := box.node, Leaf):
        return
    nodes = children(branch)
    starts = list(accumulate((sizes[id(node)] for node in nodes), initial=box.rules[0]))
    regions = child_regions(box.region, branch)
    # Nothing need be said of missing values that have already gone another way.
    settled = {
        name
        for name in _columns(branch)
        if name in covered or (name in box.region and not box.region[name].missing)
    }
    for place, condition in enumerate(_edge_words(branch, settled)):
        rules = range(starts[place], starts[place + 1])
        yield _Box(nodes[place], rules, regions[place], box.level + 1, box.name, condition)


# What they say


def _columns(branch: Branch) -> set[Name]:
    return {condition.feature for case in branch.cases for condition in case.when}


def _question(branch: Branch) -> str:
    column, *others = _columns(branch)
    if not others:
        return spell(column)
    return "first that holds" if len(branch.cases) > 1 else "all hold?"


def _edge_words(branch: Branch, settled: Container[Name]) -> Iterator[str]:
    is_one_column, is_disjoint = len(_columns(branch)) == 1, is_switch(branch)

    def say(when: When) -> str:
        if is_one_column:
            return " and ".join(_brief_predicate(each, settled) for each in when)
        return "\nand ".join(
            f"{spell(each.feature)} {_brief_predicate(each, settled)}" for each in when
        )

    for place, case in enumerate(branch.cases):
        yield "else if " * (place > 0 and not is_disjoint) + say(case.when)
    if is_spare(branch):
        return
    match [condition for case in branch.cases for condition in case.when]:
        case [only]:
            yield say((~only,))
        case tests if is_disjoint:
            yield say((~union(tests),))
        case _:
            yield "otherwise"


def _brief_predicate(condition: Condition, settled: Container[Name]) -> str:
    values = sorted_labels(condition.test.values) if isinstance(condition.test, OneOf) else ()
    if len(values) <= LISTED_VALUES:
        return predicate(condition, condition.feature in settled)
    listed = values[: LISTED_VALUES - 1]
    text = predicate(evolve(condition, test=OneOf(listed)), condition.feature in settled)
    return f", … {len(values) - len(listed):,} more}}".join(text.rsplit("}", 1))


def _clipped(text: str, most: int = 24) -> str:
    return text if len(text) <= most else f"{text[: most // 2]}…{text[1 - most // 2 :]}"


def _width(text: str) -> int:
    return sum(1 + (east_asian_width(each) in "WF") for each in text)


def _wrapped(line: str, width: int, most: int = 8) -> list[str]:
    characters = width * len(line) // _width(line)
    lines = textwrap.wrap(line, characters, break_on_hyphens=False)
    return lines if len(lines) <= most else [*lines[: most - 3], "…", *lines[-2:]]


# How they look


class _Colours(NamedTuple):
    """For classes, a colour by their place in the schema. For means, the ends of the scale."""

    by_class: Mapping[int, str] = {}
    low: float = 0.0
    high: float = 0.0

    def of_class(self, place: int, tally: ClassCounts) -> str:
        return self.by_class.get(place, GREY if place == tally.winner else PALE_GREY)

    def border(self, summary: Summary) -> str:
        return PALETTE[0] if isinstance(summary, Mean) else self.by_class.get(summary.winner, GREY)

    def fill(self, summary: Summary) -> str:
        if isinstance(summary, Mean):
            return _shade((summary.value - self.low) / (self.high - self.low or 1))
        return _tint(self.border(summary), 0.18)


def _colours(root: Summary, tips: Sequence[_Box]) -> _Colours:
    summaries = [tip.node.summary for tip in tips]
    if isinstance(root, Mean):
        means = [summary.value for summary in summaries if isinstance(summary, Mean)]
        return _Colours(low=min(means), high=max(means))
    # More colours could not be told apart, so they go to the classes given to most rows.
    answered = Counter[int]()
    for summary in summaries:
        if isinstance(summary, ClassCounts):
            answered[summary.winner] += summary.rows
    ranked = sorted(range(len(root.counts)), key=lambda i: (-answered[i], -root.counts[i]))
    return _Colours(dict(zip(sorted(ranked[: len(PALETTE)]), PALETTE, strict=False)))


def _shade(position: float) -> str:
    """From nearly white at 0 to the deepest blue that black can be read on at 1."""
    return _tint(PALETTE[0], 0.08 + 0.52 * position)


def _tint(colour: str, strength: float) -> str:
    return "#" + bytes(round(255 - (255 - x) * strength) for x in bytes.fromhex(colour[1:])).hex()


def _looks(box: _Box, is_open: bool, schema: Schema, colours: _Colours) -> dict[str, str]:
    node, summary = box.node, box.node.summary
    if isinstance(node, Branch) and is_open:
        heading, footing = _question(node), ""
        looks = {"color": GREY, "fillcolor": "white"}
    else:
        heading, footing = verdict(schema, summary), f"rule {box.rules[0]}"
        looks = {"color": colours.border(summary), "fillcolor": colours.fill(summary)}
        if isinstance(node, Branch):
            footing = f"rules {box.rules[0]}–{box.rules[-1]}"
            looks["style"] = "rounded,filled,dashed"
    rows = [_text(heading, 14, width=22, bold=True)]
    if isinstance(summary, Mean) and is_open:
        rows.append(_text(f"mean {verdict(schema, summary)}", 10, FAINT_INK))
    if isinstance(summary, ClassCounts) and summary.rows:
        rows += [_row(_bar(summary, colours)), _row(_counts(summary, schema, colours))]
    support = plural(summary.rows, "row") if is_open else evidence(summary)
    if summary.rows or not is_open:
        rows.append(_text(support, 10, FAINT_INK))
    if footing:
        rows.append(_text(footing, 10, bold=True))
    return {"label": f"<{_table(*rows)}>", **looks}


def _bar(tally: ClassCounts, colours: _Colours) -> str:
    rows = dict.fromkeys([*PALETTE, GREY, PALE_GREY], 0)
    for place, count in enumerate(tally.counts):
        rows[colours.of_class(place, tally)] += count
    ends = [round(BAR_WIDTH * end / tally.rows) for end in accumulate(rows.values(), initial=0)]
    cells = "".join(
        f'<TD BGCOLOR="{colour}" WIDTH="{stop - start}" HEIGHT="8"></TD>'
        for colour, (start, stop) in zip(rows, pairwise(ends), strict=True)
        if stop > start
    )
    return _table(f"<TR>{cells}</TR>", padding=0)


def _counts(tally: ClassCounts, schema: Schema, colours: _Colours) -> str:
    """The rows of each class; if there are more classes than colours, of the commonest by name."""
    texts = {place: f"{count:,}" for place, count in enumerate(tally.counts) if count}
    if len(schema.classes) > len(PALETTE):
        commonest = sorted(texts, key=lambda place: -tally.counts[place])[:LISTED_CLASSES]
        texts = {i: f"{_clipped(spell(schema.classes[i]))}: {texts[i]}" for i in commonest}
    return _key([(colours.of_class(i, tally), text) for i, text in texts.items()], 10, width=32)


def _caption(schema: Schema, colours: _Colours, notes: Iterable[str]) -> str:
    rows = [
        _text(f"Rules for {spell(schema.target)}", 18, width=60, bold=True),
        _row(_key(_legend(schema, colours), 12, width=90)),
        *(_text(note, 10, FAINT_INK, width=110) for note in notes),
        '<TR><TD HEIGHT="10"></TD></TR>',
    ]
    return f"<{_table(*rows, padding=3)}>"


def _legend(schema: Schema, colours: _Colours) -> Iterator[tuple[str, str]]:
    if not schema.classes:
        spread = colours.high - colours.low
        for position in (0, 0.25, 0.5, 0.75, 1) if spread else (0,):
            yield _shade(position), rounded(colours.low + position * spread, 4)
    for place, colour in colours.by_class.items():
        yield colour, _clipped(spell(schema.classes[place]), 40)
    if others := len(schema.classes) - len(colours.by_class):
        yield GREY, plural(others, "other class", "es")


# Graphviz's HTML-like labels


def _table(*rows: str, padding: int = 1) -> str:
    return f'<TABLE BORDER="0" CELLSPACING="0" CELLPADDING="{padding}">{"".join(rows)}</TABLE>'


def _row(cell: str) -> str:
    return f"<TR><TD>{cell}</TD></TR>"


def _text(text: str, size: int, colour: str = INK, width: int = 28, *, bold: bool = False) -> str:
    """A row of a table, wrapped."""
    lines = [_escaped(line) for part in text.split("\n") for line in _wrapped(part, width)]
    markup = "<BR/>".join(lines)
    return _row(_font(f"<B>{markup}</B>" if bold else markup, size, colour))


def _key(entries: Iterable[tuple[str, str]], size: int, *, width: int) -> str:
    """Each text after a square of its colour, wrapped between entries."""
    markup, used = "", 0
    for colour, text in entries:
        used += _width(text) + 3
        if markup and used > width:
            markup, used = f"{markup}<BR/>", _width(text) + 3
        elif markup:
            markup += "&#160;" * 2
        markup += f"{_font('■', size, colour)}&#160;{_escaped(text)}"
    return _font(markup, size, INK)


def _font(markup: str, size: int, colour: str) -> str:
    return f'<FONT POINT-SIZE="{size}" COLOR="{colour}">{markup}</FONT>'


def _escaped(text: str) -> str:
    # Even here Graphviz expands escapes such as \N, and it cannot parse a lone bracket.
    return html.escape(text.replace("\\", "\\\\"), quote=False).replace("]", "&#93;")
