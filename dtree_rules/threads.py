"""Running kernels side by side. They release the GIL, so threads are enough."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import Any, Self, TypeVar

import numba

from dtree_rules.errors import require_whole

T = TypeVar("T")


class Team:
    """Up to `threads` threads, started only if there is work to share."""

    def __init__(self, threads: int | None, *, worthwhile: bool = True) -> None:
        threads = numba.config.NUMBA_NUM_THREADS if threads is None else threads
        require_whole("threads", threads, least=1)
        self.size = int(threads) if worthwhile else 1
        self._pool = ThreadPoolExecutor(self.size) if self.size > 1 else None

    def map(self, job: Callable[..., T], *arguments: Iterable[Any]) -> list[T]:
        return list((self._pool.map if self._pool else map)(job, *arguments))

    def shares(self, count: int) -> list[range]:
        """`range(count)`, cut into at most one piece per thread."""
        edges = [count * piece // self.size for piece in range(self.size + 1)]
        return [range(start, stop) for start, stop in pairwise(edges) if start < stop]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._pool:
            self._pool.shutdown(cancel_futures=True)
