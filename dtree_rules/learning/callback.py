"""A user's impurity function, as a C function that the kernels can call."""

import ctypes
from collections.abc import Callable
from contextlib import suppress
from math import nan
from typing import Any

import numba
import numpy as np

from dtree_rules.errors import DtreeError

_SIGNATURE = ctypes.CFUNCTYPE(ctypes.c_double, ctypes.POINTER(ctypes.c_double), ctypes.c_int64)


class Callback:
    """Compiled if that pays and numba understands the function; otherwise run by Python."""

    def __init__(self, impurity: Callable[[Any], float], *, compile_it: bool) -> None:
        self._impurity = impurity
        self._error: BaseException | None = None
        self._function: Any = _SIGNATURE(self._interpret)
        self.address = ctypes.cast(self._function, ctypes.c_void_p).value
        if compile_it:
            with suppress(
                numba.errors.NumbaError, numba.errors.UnsupportedBytecodeError, TypeError
            ):
                self._function = _compiled(impurity)
                self.address = self._function.address

    def _interpret(self, weights: Any, classes: int) -> float:
        if self._error is None:
            try:
                shares = np.array(weights[:classes])
                return float(self._impurity(shares / shares.sum()))
            except BaseException as error:  # noqa: BLE001 - it cannot pass through the kernel
                self._error = error
        return nan

    def failure(self) -> BaseException:
        """Why the kernel, on getting no finite number, gave up."""
        return self._error or DtreeError(
            "The criterion failed or gave no finite number. Note that a class's share can be 0."
        )


def _compiled(impurity: Callable[[Any], float]) -> Any:
    function = numba.njit(boundscheck=True)(getattr(impurity, "py_func", impurity))

    def from_weights(pointer: Any, classes: int) -> float:
        weights = numba.carray(pointer, classes)
        try:
            return float(function(weights / weights.sum()))
        except Exception:  # noqa: BLE001 - the only kind that numba can catch
            return nan

    return numba.cfunc("float64(CPointer(float64), int64)")(from_weights)
