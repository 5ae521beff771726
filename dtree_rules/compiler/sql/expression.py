"""A tree as a CASE, and an ensemble as sums of them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from math import inf

from dtree_rules.compiler.identifiers import identifiers
from dtree_rules.compiler.lowering import Answer, If, lower
from dtree_rules.compiler.plan import Combination, Finish, Plan
from dtree_rules.compiler.spelling import inert, title
from dtree_rules.compiler.sql.dialect import Dialect
from dtree_rules.compiler.words import spell
from dtree_rules.errors import DtreeError, not_among
from dtree_rules.model.ensemble import trees_of
from dtree_rules.model.schema import Label
from dtree_rules.model.summaries import ClassCounts
from dtree_rules.model.tree import Tree

Step = tuple[int, str | Answer]
"""A level, with a spelled test or a leaf."""
_FENCE = "LIMIT 1 OFFSET 0"
"""Keeps a planner from copying a subquery's expressions to each place that names them."""
LONGEST_SUM = 500
"""SQLite takes a chain of 1,000 additions, and PostgreSQL a few thousand."""


class Sql(Dialect):
    GREATEST = "greatest"
    DEEPEST = 40
    """How many CASEs may nest inside the first."""
    REMARKS: tuple[str, ...] = ()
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

    def source(self) -> str:
        model, combination = self.plan.model, self.plan.combination
        for feature in model.used_features:
            self.require_name(str(feature.name))
        self.require_distinct(model.used_features, self.fold_name)
        remarks = [title(self.schema).replace("rules.", f"rules, for {self.LANGUAGE}.")]
        if self.plan.output == "proba":
            remarks.append(f"Gives the share of {spell(self.schema.classes[self.place])}.")
        if self.plan.output == "rule":
            remarks.append("Gives the number of the rule that applies.")
        remarks += self.REMARKS
        if combination:
            body = self._combined(combination)
        else:
            body = self._case(self._steps(*trees_of(model)), self._result)
        return "".join(f"-- {inert(remark)}\n" for remark in remarks) + body + "\n"

    @cached_property
    def _classes(self) -> list[str]:
        return [self.literal(self.class_type(label)) for label in self.schema.classes]

    def _result(self, leaf: Answer) -> str:
        if self.plan.output == "rule":
            return str(leaf.rule)
        if self.plan.output == "label" and isinstance(leaf.summary, ClassCounts):
            return self._classes[leaf.summary.winner]
        return self.double(float(leaf.summary.outputs[self.place]))

    def _steps(self, tree: Tree) -> list[Step]:
        statements = lower(tree, is_terse=bool(self.plan.combination))
        steps = [(s.level, self.test(s) if isinstance(s, If) else s) for s in statements]
        return list(_flattened(steps, self.DEEPEST))

    def _case(self, steps: Sequence[Step], result: Callable[[Answer], str]) -> str:
        """A block of statements is a CASE, and the answer that ends it is the ELSE."""
        if isinstance(lone := steps[0][1], Answer):
            return result(lone)
        lines, previous = ["CASE"], 0
        for level, step in steps:
            indent, is_first, previous = "  " * level, level > previous, level
            if isinstance(step, str):
                lines[-1] += " CASE" * is_first
                lines.append(f"{indent}  WHEN {step} THEN")
                continue
            answer = result(step) + ("" if self.plan.combination else f"  -- {step.remark}")
            if is_first:
                lines[-1] += f" {answer}"
            else:
                lines += [f"{indent}  ELSE {answer}", f"{indent}END"]
        return "\n".join(lines)

    def _combined(self, combination: Combination) -> str:
        starts, slots, divisor, finish = combination
        trees = list(zip(map(self._steps, trees_of(self.plan.model)), slots, strict=True))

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
        highest = f"{self.GREATEST}({', '.join(scores)})" if scores[1:] else scores[0]
        if finish == "softmax":
            powers = [self.exp(f"{score} - {highest}") for score in scores]
            return f"{powers[self.place]}\n/ ({' + '.join(powers)})"
        whens = (f"  WHEN {s} THEN {c}\n" for s, c in zip(scores, self._classes, strict=True))
        return f"CASE {highest}\n{''.join(whens)}END"


def _flattened(steps: Iterable[Step], deepest: int) -> Iterator[Step]:
    """Below the deepest level, each leaf gets a WHEN with all the tests on its way from there."""
    path: list[str] = []
    for level, step in steps:
        if isinstance(step, str) and level >= deepest:
            path[level - deepest :] = [step]
        elif level > deepest:
            tests = path[: level - deepest]
            yield deepest, " AND ".join(f"({t})" if tests[1:] and " OR " in t else t for t in tests)
            yield deepest + 1, step
        else:
            yield level, step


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
