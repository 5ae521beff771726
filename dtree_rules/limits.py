"""Sizes past which a job is refused at once. Each is far above real use."""

from dtree_rules.errors import DtreeError

MOST_COLUMNS = 2_000_000
MOST_CLASSES = 2_000
MOST_CATEGORIES = 1_000_000
MOST_CATEGORIES_TIMES_CLASSES = 50_000_000
MOST_MODEL_BYTES = 2_000_000_000
MOST_RULE_CHARACTERS = 10_000_000
MOST_LEVELS = 100_000
MOST_CATEGORIES_ON_AN_ENGINE = 20_000
MOST_LEAVES_ON_AN_ENGINE = 20_000
MOST_CELLS_IN_A_PASS = 8_000_000


def require_at_most(limit: int, count: int, subject: str, things: str, advice: str = "") -> None:
    if count > limit:
        message = f"{subject} has {count:,} {things}, and the limit is {limit:,}. {advice}"
        raise DtreeError(message.rstrip())
