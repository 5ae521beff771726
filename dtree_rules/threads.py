"""Running kernels side by side. They release the GIL, so threads are enough."""

from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextvars import ContextVar, copy_context
from itertools import pairwise
from threading import Event
from typing import Any, Self, TypeVar

import numba

from dtree_rules.errors import require_whole

T = TypeVar("T")
_abandoned = ContextVar[Event | None]("abandoned", default=None)


def check_in() -> None:
    """Long jobs call this often. Ctrl-C reaches only the main thread, and must stop the others."""
    if (abandoned := _abandoned.get()) and abandoned.is_set():
        raise CancelledError


class Team:
    """Up to `threads` threads, started only if there is work to share."""

    def __init__(self, threads: int | None, *, worthwhile: bool = True) -> None:
        threads = numba.config.NUMBA_NUM_THREADS if threads is None else threads
        require_whole("threads", threads, least=1)
        self.size = int(threads) if worthwhile else 1
        self._abandoned = Event()
        self._pool = ThreadPoolExecutor(self.size - 1) if self.size > 1 else None

    def map(self, job: Callable[..., T], *arguments: Iterable[Any]) -> list[T]:
        """Like `map`. The calling thread works too, since waking a thread takes a while."""
        calls = list(zip(*arguments, strict=False))
        if not self._pool:
            return [job(*call) for call in calls]
        results: dict[int, T] = {}
        waiting = deque(range(len(calls)))

        def drain() -> None:
            try:
                while (place := _take(waiting)) is not None:
                    results[place] = job(*calls[place])
            finally:
                waiting.clear()  # after an error, the others stop too

        def assist() -> None:
            _abandoned.set(self._abandoned)
            drain()

        helpers = [self._pool.submit(copy_context().run, assist) for _ in calls[1 : self.size]]
        drain()
        for helper in helpers:
            helper.result()
        return [results[place] for place in range(len(calls))]

    def shares(self, count: int) -> list[range]:
        """`range(count)`, cut into at most one piece per thread."""
        edges = [count * piece // self.size for piece in range(self.size + 1)]
        return [range(start, stop) for start, stop in pairwise(edges) if start < stop]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._abandoned.set()
        if self._pool:
            self._pool.shutdown(cancel_futures=True)


def _take(waiting: deque[int]) -> int | None:
    try:
        return waiting.popleft()
    except IndexError:
        return None
