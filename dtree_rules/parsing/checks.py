"""What edited rules must still do: answer every row, each fire, and mean what they seem to."""

from collections.abc import Container, Sequence
from contextlib import suppress

from dtree_rules.compiler.words import numbered, phrase
from dtree_rules.errors import DtreeError
from dtree_rules.model.first_match import FirstMatch, TooHardError, narrowed
from dtree_rules.model.schema import Name, Schema
from dtree_rules.model.spans import Region, conditions_of, within
from dtree_rules.notices import log
from dtree_rules.parsing.drafts import Draft
from dtree_rules.parsing.regrowing import outline

BUDGET, BUDGET_PER_RULE = 200_000, 100
MOST_LINES_NAMED = 4


def refuse_contradiction(rule: Draft) -> None:
    if narrowed({}, rule.when) is None:
        raise DtreeError(
            f"Line {rule.line}: this rule can never fire, as no value of a column meets all its "
            "conditions. Mend it or delete it."
        )


class Review:
    """Of rules that are tried in order. The `edited` places are those that the footer disowns."""

    def __init__(
        self, schema: Schema, rules: Sequence[Draft], covered: Container[Name], edited: set[int]
    ) -> None:
        self.schema, self.rules, self.covered, self.edited = schema, rules, covered, edited
        whens = [rule.when for rule in rules]
        self.search = FirstMatch(schema, whens, BUDGET + BUDGET_PER_RULE * len(rules))

    def refuse_gap(self) -> None:
        last, advice = self.rules[-1], "end with the line: else ANSWER"
        if not last.when:
            return
        whens = outline(self.schema, self.search.whens)
        try:
            gap = FirstMatch(self.schema, whens, self.search.budget).gap()
        except TooHardError:
            message = f"it is too hard to tell whether every row has an answer, so {advice}"
            raise DtreeError(f"Line {last.line}: {message}") from None
        if gap is None:
            return
        is_list = any(rule.lead == "elif" for rule in self.rules)
        suspects = [] if is_list or len(self.edited) == len(self.rules) else sorted(self.edited)
        if not is_list:
            lacks_value = any(not span.has_values for span in gap.values())
            cure = "add (or missing) to a condition" if lacks_value else "widen a rule to take them"
            advice = f"{cure}, or {advice}"
        raise DtreeError(
            f"{self._lines(suspects or [-1]).capitalize()}: no rule answers rows where "
            f"{self._words(gap)}. {advice[0].upper()}{advice[1:]}"
        )

    def overtaken(self) -> set[int]:
        """The rules that share rows with an earlier one."""
        found = set(range(len(self.rules)))
        with suppress(TooHardError):
            for place in sorted(found):
                if next(self.search.overlapping(place), None) is None:
                    found.remove(place)
        return found

    def refuse_dead_rules(self, places: set[int]) -> None:
        for place in sorted(places):
            try:
                if self.search.reaching(place) is not None:
                    continue
            except TooHardError:
                line = self.rules[place].line
                log.warning("From line %d on, it is too hard to tell if each rule can fire.", line)
                return
            self.search.budget += place
            if takers := sorted(self.search.overlapping(place)):
                rule = self.rules[place]
                cure = "Move it up, or delete it" if rule.when else "Delete it"
                raise DtreeError(
                    f"Line {rule.line}: this rule can never fire, as all its rows go to "
                    f"{self._lines(takers)}. {cure}."
                )

    def judge_overlaps(self, overtaken: set[int]) -> None:
        """`if` claims that a rule stands alone. An edit that a rule above undoes is a trap."""
        claimants = [place for place in sorted(overtaken) if self.rules[place].lead == "if"]
        with suppress(TooHardError):
            for place in (place for place in claimants if place in self.edited):
                rule = self.rules[place]
                for other in self.search.overlapping(place):
                    if other not in self.edited and self.rules[other].answer != rule.answer:
                        shared = within({}, (*rule.when, *self.rules[other].when))
                        raise DtreeError(
                            f"Line {rule.line}: {self._lines([other])} comes first, and still "
                            f"takes the rows where {self._words(shared)}. Change that line too, "
                            "or move this one above it, or start this one with elif."
                        )
        if claimants:
            log.warning(
                "The rules overlap, so the first that fits a row answers it. Rules above take rows "
                "from %s.",
                self._lines(claimants),
            )

    def _words(self, region: Region) -> str:
        return phrase(self.schema, conditions_of(region), self.covered)

    def _lines(self, places: Sequence[int]) -> str:
        return numbered("line", [self.rules[place].line for place in places], MOST_LINES_NAMED)
