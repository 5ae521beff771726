"""What is drawn in each box and in the caption."""

from collections.abc import Iterable, Iterator
from itertools import accumulate, pairwise

from dtree_rules.compiler.dot.boxes import Box
from dtree_rules.compiler.dot.colours import FAINT_INK, GREY, PALE_GREY, PALETTE, Colours, shade
from dtree_rules.compiler.dot.markup import clipped, colour_key, paragraph, row, table
from dtree_rules.compiler.dot.wording import question
from dtree_rules.compiler.words import evidence, plural, rounded, spell, verdict
from dtree_rules.model.nodes import Branch
from dtree_rules.model.schema import Schema
from dtree_rules.model.summaries import ClassCounts, Mean

LISTED_CLASSES = 3
BAR_WIDTH = 84


def node_attributes(box: Box, is_open: bool, schema: Schema, colours: Colours) -> dict[str, str]:
    node, summary = box.node, box.node.summary
    if isinstance(node, Branch) and is_open:
        heading, footing = question(node), ""
        looks = {"color": GREY, "fillcolor": "white"}
    else:
        heading, footing = verdict(schema, summary), f"rule {box.rules[0]}"
        looks = {"color": colours.border(summary), "fillcolor": colours.fill(summary)}
        if isinstance(node, Branch):
            footing = f"rules {box.rules[0]}–{box.rules[-1]}"
            looks["style"] = "rounded,filled,dashed"
    rows = [paragraph(heading, 14, width=22, bold=True)]
    if isinstance(summary, Mean) and is_open:
        rows.append(paragraph(f"mean {verdict(schema, summary)}", 10, FAINT_INK))
    if isinstance(summary, ClassCounts) and summary.rows:
        rows += [row(_bar(summary, colours)), row(_counts(summary, schema, colours))]
    support = plural(summary.rows, "row") if is_open else evidence(summary)
    if summary.rows or not is_open:
        rows.append(paragraph(support, 10, FAINT_INK))
    if footing:
        rows.append(paragraph(footing, 10, bold=True))
    return {"label": f"<{table(*rows)}>", **looks}


def _bar(tally: ClassCounts, colours: Colours) -> str:
    rows = dict.fromkeys([*PALETTE, GREY, PALE_GREY], 0)
    for place, count in enumerate(tally.counts):
        rows[colours.of_class(place, tally)] += count
    ends = [round(BAR_WIDTH * end / tally.rows) for end in accumulate(rows.values(), initial=0)]
    cells = "".join(
        f'<TD BGCOLOR="{colour}" WIDTH="{stop - start}" HEIGHT="8"></TD>'
        for colour, (start, stop) in zip(rows, pairwise(ends), strict=True)
        if stop > start
    )
    return table(f"<TR>{cells}</TR>", padding=0)


def _counts(tally: ClassCounts, schema: Schema, colours: Colours) -> str:
    """The rows of each class; if there are more classes than colours, of the commonest by name."""
    texts = {place: f"{count:,}" for place, count in enumerate(tally.counts) if count}
    if len(schema.classes) > len(PALETTE):
        commonest = sorted(texts, key=lambda place: -tally.counts[place])[:LISTED_CLASSES]
        texts = {i: f"{clipped(spell(schema.classes[i]))}: {texts[i]}" for i in commonest}
    return colour_key(
        [(colours.of_class(i, tally), text) for i, text in texts.items()], 10, width=32
    )


def caption(schema: Schema, colours: Colours, notes: Iterable[str]) -> str:
    rows = [
        paragraph(f"Rules for {spell(schema.target)}", 18, width=60, bold=True),
        row(colour_key(_legend(schema, colours), 12, width=90)),
        *(paragraph(note, 10, FAINT_INK, width=110) for note in notes),
        '<TR><TD HEIGHT="10"></TD></TR>',
    ]
    return f"<{table(*rows, padding=3)}>"


def _legend(schema: Schema, colours: Colours) -> Iterator[tuple[str, str]]:
    if not schema.classes:
        spread = colours.high - colours.low
        for position in (0, 0.25, 0.5, 0.75, 1) if spread else (0,):
            yield shade(position), rounded(colours.low + position * spread, 4)
    for place, colour in colours.by_class.items():
        yield colour, clipped(spell(schema.classes[place]), 40)
    if others := len(schema.classes) - len(colours.by_class):
        yield GREY, plural(others, "other class", "es")
