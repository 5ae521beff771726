"""What the library tells a person while it works. Everything goes through `logging`."""

import logging

log = logging.getLogger("dtree_rules")


def progress(stage: str, done: int = 0, total: int | None = None) -> None:
    """Report long work at DEBUG level; the command draws it as a bar."""
    log.debug("%s", stage, extra={"done": done, "total": total})
