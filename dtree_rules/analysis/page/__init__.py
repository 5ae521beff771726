"""A model as one web page that needs no network."""

import json
from base64 import b64encode
from collections.abc import Callable, Iterator
from functools import partial
from hashlib import sha256
from importlib.resources import files
from typing import TYPE_CHECKING, Any

from jinja2 import Environment, StrictUndefined

from dtree_rules.analysis.evaluation import Evaluation, Scores, wording
from dtree_rules.analysis.page import form, rules
from dtree_rules.analysis.page.importance import importances
from dtree_rules.compiler.c import to_c
from dtree_rules.compiler.javascript import to_javascript
from dtree_rules.compiler.lowering import with_stand_ins
from dtree_rules.compiler.python import to_python
from dtree_rules.compiler.sql import to_sql
from dtree_rules.compiler.text import remark_on_missing
from dtree_rules.compiler.words import plural, spell
from dtree_rules.errors import DtreeError
from dtree_rules.limits import require_at_most
from dtree_rules.model.ensemble import Ensemble, Model, trees_of
from dtree_rules.model.nodes import Leaf
from dtree_rules.model.tree import Tree, walk

if TYPE_CHECKING:
    from dtree_rules.learning.held_out import Estimate

MOST_RULES = 20_000
MOST_ENSEMBLE_LEAVES = 250_000
MOST_LEAVES_WITH_CODE = 5_000
_LANGUAGES: dict[str, Callable[[Model], str]] = {
    "Python": to_python,
    "JavaScript": to_javascript,
    "C": to_c,
    "SQL for PostgreSQL": partial(to_sql, dialect="postgresql"),
    "SQL for SQLite": partial(to_sql, dialect="sqlite"),
    "SQL for DuckDB": partial(to_sql, dialect="duckdb"),
    "SQL for Spark": partial(to_sql, dialect="spark"),
}


def to_html(model: Model, evaluation: "Evaluation | Estimate | None" = None) -> str:
    """A report with the rules, the tree, importances, code, and a form that runs the model.

    Given what `evaluate` returned, it also shows the scores and how each rule did.
    """
    leaves = sum(isinstance(node, Leaf) for tree in trees_of(model) for node in walk(tree))
    limit = MOST_ENSEMBLE_LEAVES if isinstance(model, Ensemble) else MOST_RULES
    require_at_most(limit, leaves, "The model for this page", "leaves")
    full = evaluation if isinstance(evaluation, Evaluation) else None
    scores = _scores(model, evaluation)
    tree, covered = model if isinstance(model, Tree) else None, with_stand_ins(model)
    script = _asset("page.js")
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    return environment.from_string(_asset("page.html")).render(
        target=spell(model.schema.target),
        description=_description(model, leaves),
        has_classes=bool(model.schema.classes),
        evaluation=full,
        wording=wording,
        **scores,
        is_first_match=tree and tree.is_first_match,
        rules=tree and list(rules.table(tree, covered, full)),
        outline=tree and not tree.ordered and leaves > 1 and list(rules.outline(tree, covered)),
        remark=covered and remark_on_missing(covered),
        importances=importances(model),
        listings=list(_listings(model)) if leaves <= MOST_LEAVES_WITH_CODE else [],
        fields=list(form.fields(model)),
        data=json.dumps(form.data(model)).replace("<", r"\u003c"),
        style=_asset("page.css"),
        script=script,
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
    )


def _asset(name: str) -> str:
    return files(__name__).joinpath(name).read_text("utf-8")


def _description(model: Model, leaves: int) -> str:
    if isinstance(model, Ensemble):
        kind = "A boosted model" if model.base else "A forest"
        return f"{kind} of {plural(len(model.trees), 'tree')}, with {leaves:,} leaves in all."
    kind, rows = "An ordered list" if model.ordered else "A decision tree", model.root.summary.rows
    source = f", learned from {plural(rows, 'row')}" if rows else ""
    return f"{kind} of {plural(leaves, 'rule')}{source}."


def _scores(model: Model, found: "Evaluation | Estimate | None") -> dict[str, Any]:
    if found is None:
        return {"figures": []}
    if isinstance(found, Evaluation) and found.model == model:
        source = f"On a table of {plural(found.rows, 'row')}"
        return {"figures": list(wording.figures(found, found.baseline)), "source": source}
    from dtree_rules.learning.held_out import Estimate

    if not isinstance(found, Estimate):
        raise DtreeError("to_html takes a model, and what `evaluate` returned for that model.")
    name = "accuracy" if model.schema.classes else "r2"
    figures = wording.figures(Scores(**{name: found.score}), Scores(**{name: found.baseline}))
    return {"figures": list(figures), "source": f"Held out: {found.method}"}


def _listings(model: Model) -> Iterator[tuple[str, str, str]]:
    """Each language with its code, or with the reason that it cannot express this model."""
    for language, write in _LANGUAGES.items():
        try:
            yield language, write(model), ""
        except DtreeError as error:
            yield language, "", str(error)
