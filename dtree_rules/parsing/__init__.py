"""Rules as text, back to a model."""

from collections.abc import Iterable, Sequence
from os import PathLike
from pathlib import Path

from attrs import evolve

from dtree_rules.charsets import encoding_of
from dtree_rules.compiler.footer import fingerprints
from dtree_rules.compiler.words import plural
from dtree_rules.errors import DtreeError
from dtree_rules.limits import MOST_RULE_CHARACTERS, require_at_most
from dtree_rules.model.conditions import Condition, Present
from dtree_rules.model.nodes import Branch, Case, Leaf
from dtree_rules.model.schema import Schema
from dtree_rules.model.summaries import Mean, Summary, answer, pooled, uncounted
from dtree_rules.model.tree import Tree
from dtree_rules.notices import log
from dtree_rules.parsing import counts, drafts
from dtree_rules.parsing.checks import Review, refuse_contradiction
from dtree_rules.parsing.drafts import Draft
from dtree_rules.parsing.regrowing import regrow
from dtree_rules.parsing.syntax import RuleLine, parse


def from_text(text: str) -> Tree:
    """The tree or decision list that numbered rules describe, whether printed, edited or typed.

    A rule keeps its counts only if the footer shows that it still gets the same rows.
    """
    if not isinstance(text, str):
        raise DtreeError(f"Expected the rules as text, but got a {type(text).__name__}.")
    require_at_most(MOST_RULE_CHARACTERS, len(text), "The text", "characters", "Use JSON.")
    document = parse(text)
    schema, rules, covered = drafts.read(document)
    entries = list(counts.entries(document.counts.values(), schema))
    levels = [entry.level for entry in entries if entry.level is not None]
    was_list = bool(entries) and not levels
    kept = _vouched_for(schema, rules, entries, chained=was_list)
    edited = {place for place in range(len(rules)) if place not in kept}
    for place in sorted(edited):
        refuse_contradiction(rules[place])

    def summaries() -> list[Summary]:
        return [kept.get(n) or uncounted(schema, rule.answer) for n, rule in enumerate(rules)]

    root = None
    if not was_list and all(rule.lead in ("if", "always") for rule in rules):
        whens = [rule.when for rule in rules]
        root = regrow(schema, whens, summaries(), levels if len(levels) == len(rules) else ())
    if root is None and (edited or rules[-1].when or not was_list):
        review = Review(schema, rules, covered, edited)
        review.refuse_gap()
        overtaken = review.overtaken()
        if not was_list:
            kept = {place: summary for place, summary in kept.items() if place not in overtaken}
        review.refuse_dead_rules(overtaken - kept.keys())
        review.judge_overlaps(overtaken)
    _tell_of_lost_counts(len(rules) - len(kept), bool(entries), document.rules.values())
    return Tree(schema, root) if root else _as_list(schema, rules, summaries())


def load_text(path: str | PathLike[str]) -> Tree:
    """`from_text` for a file, in whatever encoding an editor saved it."""
    try:
        with Path(path).open("rb") as file:
            content = file.read(4 * MOST_RULE_CHARACTERS + 8)
        if not (encoding := encoding_of(content)):
            raise DtreeError("This is not plain text. Save it as UTF-8.")
        return from_text(content.decode(encoding))
    except OSError as error:
        raise DtreeError(f"Cannot read {path}: {error.strerror}.") from None
    except (DtreeError, UnicodeError) as error:
        raise DtreeError(f"{path}: {error}") from None


def _vouched_for(
    schema: Schema, rules: Sequence[Draft], entries: Sequence[counts.Entry], *, chained: bool
) -> dict[int, Summary]:
    """By their places, the summaries of the rules that are as they were printed."""
    waiting: dict[int, list[Summary]] = {}
    for entry in reversed(entries):
        waiting.setdefault(entry.fingerprint, []).append(entry.summary)
    claims = ((rule.when, rule.answer) for rule in rules)
    kept = {}
    for place, key in enumerate(fingerprints(schema, claims, chained=chained) if entries else ()):
        if waiting.get(key):
            summary, label = waiting[key].pop(), rules[place].answer
            summary = evolve(summary, value=float(label)) if isinstance(summary, Mean) else summary
            if answer(schema, summary) == label:
                kept[place] = summary
    return kept


def _as_list(schema: Schema, rules: Sequence[Draft], summaries: Sequence[Summary]) -> Tree:
    *leaves, otherwise = map(Leaf, summaries)
    # A case needs a condition, even where a printed rule has none.
    always = tuple(Condition(each.name, Present(), if_missing=True) for each in schema.features[:1])
    cases = tuple(Case(rule.when or always, x) for rule, x in zip(rules, leaves, strict=False))
    root = Branch(pooled(summaries), cases, otherwise) if cases else otherwise
    return Tree(schema, root, ordered=True)


def _tell_of_lost_counts(lost: int, has_footer: bool, lines: Iterable[RuleLine]) -> None:
    if lost and has_footer:
        log.info("Edits leave %s not counted.", plural(lost, "rule"))
    elif lost and any("row" in line.remark for line in lines):
        log.info("The counts are dropped, as there is no Counts line to show that they still hold.")
