"""Which decimal mark a file uses."""

from collections.abc import Callable, Sequence
from functools import cached_property

from attrs import frozen

from dtree_rules.errors import DtreeError
from dtree_rules.model.numerals import marks_that_fit
from dtree_rules.model.schema import Name


@frozen
class Habit:
    """What a file shows of its decimal mark, to settle a column such as 1,234."""

    given: str | None = None
    delimiter: str | None = None
    """None in a format that writes its own numbers."""
    survey: Callable[[], str] = lambda: ""

    @cached_property
    def shown(self) -> str:
        """The marks of the columns that leave no doubt. Few files need this."""
        return self.survey()

    @property
    def sure(self) -> str | None:
        if self.given or self.delimiter == ",":
            return self.given or "."
        shown = {*self.shown, *"." * (self.delimiter is None)}
        return shown.pop() if len(shown) == 1 else None

    def usual(self, remembered: str | None) -> str | None:
        """The mark to take a cell such as 1.234 by, unless the clues are lacking or at odds."""
        if self.given or (self.sure and remembered in (None, self.sure)):
            return self.sure
        if self.sure or self.shown:
            return None
        return remembered or (None if self.delimiter == ";" else ".")

    def mark(self, name: Name, texts: Sequence[str], remembered: str | None = None) -> str | None:
        """The mark with which the texts are to be read, or None if some are not numbers."""
        marks = marks_that_fit(texts, self.given or ".,")
        if self.given or marks in ("", "."):
            return marks or None
        example = next((text for text in texts if "." in text or "," in text), None)
        if example is None:
            return "."
        if marks == "," and (self.delimiter != "," or remembered == ","):
            return marks  # amid commas, "1,2" may well be a list
        if marks == ".," and "." in example and (usual := self.usual(remembered)):
            return usual
        if marks == ".," and "," in example:
            clues = {*self.shown, *(remembered or "")}
            if len(clues) == 1 or (remembered and len(self.shown) == 2):
                return remembered or self.shown
        raise DtreeError(
            f"Column {name!r}: {example!r} can be read in more than one way. Give the decimal "
            f"mark as decimal='.' or decimal=',', or keep it with categorical=[{name!r}]."
        )
