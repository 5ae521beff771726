"""A lowered tree as SQL: each block of statements is a CASE, and its last answer the ELSE."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple


class Step(NamedTuple):
    level: int
    text: str
    is_test: bool = False


def case(steps: Iterable[Step], deepest: int) -> str:
    """At most `deepest` CASEs nest inside the first."""
    flat = list(_flattened(_merged(steps), deepest))
    if not flat[0].is_test:
        return flat[0].text
    lines, previous = ["CASE"], 0
    for level, text, is_test in flat:
        indent, opens_block, previous = "  " * level, level > previous, level
        if is_test:
            lines[-1] += " CASE" * opens_block
            lines.append(f"{indent}  WHEN {text} THEN")
        elif opens_block:
            lines[-1] += f" {text}"
        else:
            lines += [f"{indent}  ELSE {text}", f"{indent}END"]
    return "\n".join(lines)


def _merged(steps: Iterable[Step]) -> list[Step]:
    """Without the tests that change nothing. In a forest, most leaves give a class no share."""
    kept: list[Step] = []
    for step in steps:
        same = (step.level + 1, step.text, False)
        while not step.is_test and kept and kept[-1] == same and kept[-2].level == step.level:
            del kept[-2:]
        kept.append(step)
    return kept


def _flattened(steps: Iterable[Step], deepest: int) -> Iterator[Step]:
    """Below the deepest level, each leaf gets a WHEN with all the tests on its way from there."""
    path: list[str] = []
    for step in steps:
        below = step.level - deepest
        if step.is_test and below >= 0:
            path[below:] = [step.text]
        elif below > 0:
            tests = (f"({test})" if below > 1 and " OR " in test else test for test in path[:below])
            yield Step(deepest, " AND ".join(tests), is_test=True)
            yield Step(deepest + 1, step.text)
        else:
            yield step
