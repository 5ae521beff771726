"""How kernels are compiled and cached."""

from collections.abc import Callable
from contextvars import Context
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any, TypeVar, cast

from numba import njit
from numba.core.caching import FunctionCache

from dtree_rules.notices import log

F = TypeVar("F", bound=Callable[..., Any])

# Kernels never allocate, so they go without reference counts, which cost more than a small node.
_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
_SOURCES = sorted(Path(__file__).parent.rglob("*.py"))
_FINGERPRINT = sha256(b"".join(path.read_bytes() for path in _SOURCES)).hexdigest()


def kernel(function: F) -> F:
    """A function that Python calls. It releases the GIL and is cached on disk."""
    compiled = njit(**_OPTIONS)(function)
    try:
        compiled._cache = _PackageCache(function)
    except RuntimeError:
        _say_once("No cache folder is writable, so every run compiles. Set NUMBA_CACHE_DIR to one.")
    return cast(F, compiled)


def helper(function: F) -> F:
    """A function that only kernels call."""
    return cast(F, njit(**_OPTIONS, no_cpython_wrapper=True)(function))


def inlined(function: F) -> F:
    """A helper for inner loops."""
    return cast(F, njit(**_OPTIONS, no_cpython_wrapper=True, forceinline=True)(function))


class _PackageCache(FunctionCache):  # type: ignore[misc]
    """numba notices changes to a kernel's own file, but not to the helpers that it calls."""

    def _index_key(self, sig: Any, codegen: Any) -> Any:
        return super()._index_key(sig, codegen), _FINGERPRINT

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        # numba would first import all that it needs to compile, which takes half a second.
        found = None
        with self._guard_against_spurious_io_errors():
            found = self._load_overload(sig, target_context)
        if found is None:
            _say_once("Compiling for this machine: up to about 20 seconds, this once.")
        return found


@cache
def _say_once(message: str) -> None:
    Context().run(log.warning, message)  # even amid quiet work
