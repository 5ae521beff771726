"""What the library tells a person while it works. Everything goes through `logging`."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

log = logging.getLogger("dtree_rules")
_is_quiet = ContextVar("is_quiet", default=False)
log.addFilter(lambda _: not _is_quiet.get())


def progress(stage: str, done: int = 0, total: int | None = None) -> None:
    """Report long work at DEBUG level; the command draws it as a bar."""
    log.debug("%s", stage, extra={"done": done, "total": total})


@contextmanager
def quiet() -> Iterator[None]:
    """For work within work, which would repeat notices and confuse the bar."""
    token = _is_quiet.set(True)
    try:
        yield
    finally:
        _is_quiet.reset(token)
