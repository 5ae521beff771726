"""A whole model in standard SQL: one CASE, or sums of them."""

from collections.abc import Callable, Sequence
from functools import cached_property
from math import inf

from dtree_rules.compiler.identifiers import identifiers
from dtree_rules.compiler.lowering import Answer, If, lower
from dtree_rules.compiler.plan import Combination, Finish, Plan
from dtree_rules.compiler.spelling import inert, title
from dtree_rules.compiler.sql.cases import Step, case
from dtree_rules.compiler.sql.dialect import Dialect
from dtree_rules.compiler.words import spell
from dtree_rules.errors import DtreeError, not_among
from dtree_rules.model.ensemble import trees_of
from dtree_rules.model.schema import Label
from dtree_rules.model.summaries import ClassCounts
from dtree_rules.model.tree import Tree, leaf_count

_FENCE = "LIMIT 1 OFFSET 0"
"""Keeps a planner from copying a subquery's expressions to each place that names them."""
LONGEST_SUM = 500
"""SQLite takes a chain of 1,000 additions, and PostgreSQL a few thousand."""
MOST_LEAVES = 5_000_000
"""A forest's label needs each tree once for each class."""


class Sql(Dialect):
    GREATEST = "greatest"
    DEEPEST = 40
    """How many CASEs may nest inside the first."""
    NUMBER_REMARK = ""
    """What the reader must know, if any column holds numbers."""
    WITH_SCORES = f"(SELECT {{result}} FROM (SELECT\n{{scores}}\n{_FENCE}) AS scores)"
    """Gives the scores names, so that each is written only once."""
    SCORE = "s{}"
    """A score in that result, by its number from 1."""
    NAMED = "{score} AS s{number}"

    def __init__(self, plan: Plan, label: Label | None) -> None:
        super().__init__(plan.model.schema)
        self.plan, self.place = plan, _place(plan, label)

    def fold_name(self, name: str) -> object:
        """What two names share if the engine takes them for one."""
        return name.encode(errors="replace").lower()

    def total(self, terms: Sequence[str]) -> str:
        """The terms, added from left to right."""
        first, *rest = terms
        parts = ["\n+ ".join(rest[n : n + LONGEST_SUM]) for n in range(0, len(rest), LONGEST_SUM)]
        if len(parts) == 1:
            return f"{first}\n+ {parts[0]}"
        (total,) = identifiers(["total"], {str(n).lower() for n in self.schema.by_name}).values()
        steps = [f"part0 AS (SELECT {first} AS {total})"] + [
            f"part{n + 1} AS (SELECT {total}\n+ {part} AS {total} FROM part{n} {_FENCE})"
            for n, part in enumerate(parts)
        ]
        return "(WITH " + ",\n".join(steps) + f"\nSELECT {total} FROM part{len(parts)})"

    def exp(self, power: str) -> str:
        return f"exp({power})"

    def checked(self, body: str) -> str:
        """The expression, made to fail on a value that the engine would misread in silence."""
        return body

    def source(self) -> str:
        model, combination = self.plan.model, self.plan.combination
        for feature in model.used_features:
            self.require_name(str(feature.name))
        self.require_distinct(model.used_features, self.fold_name)
        remarks = [f"{title(self.schema).removesuffix('.')}, for {self.LANGUAGE}."]
        if self.plan.output == "proba":
            remarks.append(f"Gives the share of {spell(self.schema.classes[self.place])}.")
        if self.plan.output == "rule":
            remarks.append("Gives the number of the rule that applies.")
        if self.NUMBER_REMARK and any(self.NAN in self.gaps(f) for f in model.used_features):
            remarks.append(self.NUMBER_REMARK)
        if combination:
            body = self._combined(combination)
        else:
            tests = self._tests(*trees_of(model))
            remark = "  -- {0.remark}" * (len(tests) > 1)
            body = self._case(tests, lambda leaf: self._result(leaf) + remark.format(leaf))
        return "".join(f"-- {inert(remark)}\n" for remark in remarks) + self.checked(body) + "\n"

    @cached_property
    def _classes(self) -> list[str]:
        return [self.literal(self.class_type(label)) for label in self.schema.classes]

    def _result(self, leaf: Answer) -> str:
        if self.plan.output == "rule":
            return str(leaf.rule)
        if self.plan.output == "label" and isinstance(leaf.summary, ClassCounts):
            return self._classes[leaf.summary.winner]
        return self.double(float(leaf.summary.outputs[self.place]))

    def _tests(self, tree: Tree) -> list[Step | Answer]:
        statements = lower(tree, is_terse=bool(self.plan.combination))
        return [Step(s.level, self.test(s), True) if isinstance(s, If) else s for s in statements]

    def _case(self, tree: Sequence[Step | Answer], result: Callable[[Answer], str]) -> str:
        steps = (Step(s.level, result(s)) if isinstance(s, Answer) else s for s in tree)
        return case(steps, self.DEEPEST)

    def _combined(self, combination: Combination) -> str:
        starts, slots, divisor, finish = combination
        members = trees_of(self.plan.model)
        copies = len(starts) if self.plan.gives_shares and finish == "winner" else 1
        if (size := copies * sum(map(leaf_count, members))) > MOST_LEAVES:
            reason = f"it would write {size:,} leaves, and the limit is {MOST_LEAVES:,}"
            raise self.refusal("this ensemble", reason)
        trees = list(zip(map(self._tests, members), slots, strict=True))

        def score(place: int) -> str:
            def output(leaf: Answer) -> str:
                return self.double(float(leaf.summary.outputs[place * self.plan.gives_shares]))

            cases = [self._case(steps, output) for steps, slot in trees if slot in (place, None)]
            if not cases:
                return self.double(float(starts[place]))
            total = self.total([self.double(float(starts[place])), *cases])
            return f"({total})" if divisor == 1 else f"(({total}) / {divisor})"

        if finish in ("number", "shares"):
            return score(self.place)
        if finish == "winner" and len(starts) == 2:
            first, second = self._classes
            return f"CASE WHEN {score(0)} >= {score(1)}\nTHEN {first} ELSE {second} END"
        numbers = range(1, len(starts) + 1)
        scores = ",\n".join(self.NAMED.format(score=score(n - 1), number=n) for n in numbers)
        result = self._finished(finish, [self.SCORE.format(n) for n in numbers])
        return self.WITH_SCORES.format(result=result, scores=scores)

    def _finished(self, finish: Finish, scores: Sequence[str]) -> str:
        if finish == "exp":
            power = self.exp(scores[0])
            return f"CASE WHEN {scores[0]} < 709.78 THEN {power} ELSE {self.double(inf)} END"
        highest = scores[0]
        for start in range(1, len(scores), 100):  # SQLite takes 127 arguments
            highest = f"{self.GREATEST}({', '.join([highest, *scores[start : start + 100]])})"
        if finish == "softmax":
            powers = [self.exp(f"{score} - {highest}") for score in scores]
            return f"{powers[self.place]}\n/ ({' + '.join(powers)})"
        whens = (f"  WHEN {s} THEN {c}\n" for s, c in zip(scores, self._classes, strict=True))
        return f"CASE {highest}\n{''.join(whens)}END"


def _place(plan: Plan, label: Label | None) -> int:
    """The position of the class whose share is wanted. The command gives its label as text."""
    classes = plan.model.schema.classes
    if plan.output != "proba":
        if label is not None:
            raise DtreeError('label chooses the class for output="proba", and has no other use.')
        return 0
    if label is None:
        if len(classes) > 2:
            raise DtreeError("SQL gives the share of one class. Choose it with label= or --label.")
        return len(classes) - 1
    spelled: tuple[Label, ...] = tuple(map(str, classes))
    for known in (classes, spelled):
        if label in known:
            return known.index(label)
    raise not_among("class", label, classes)
