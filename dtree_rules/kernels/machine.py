"""What kernels need of the machine, and Python has no word for."""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

signed: Any = np.int64
unsigned: Any = np.uint64
"""An unsigned index spares numba's check for a negative one."""
ZERO = signed(0)
"""Passing a plain 0 would make numba compile the callee a second time, for that one value."""

_DOUBLE = ir.DoubleType()
machine_code: Callable[[Any], Callable[..., Any]] = intrinsic


@machine_code
def load(_: Any, address: Any, kind: Any) -> Any:
    """The number of NumPy type `kind` at an address."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pointer = context.get_value_type(signature.return_type).as_pointer()
        return builder.load(builder.inttoptr(args[0], pointer))

    return kind.instance_type(types.int64, kind), build


@machine_code
def call(_: Any, address: Any, numbers: Any, count: Any) -> Any:
    """Call the C function `double f(double *numbers, int64 count)` at an address."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = context.make_array(signature.args[1])(context, builder, args[1]).data
        function = ir.FunctionType(_DOUBLE, [data.type, args[2].type])
        return builder.call(builder.inttoptr(args[0], function.as_pointer()), [data, args[2]])

    return types.float64(types.int64, numbers, types.int64), build


@machine_code
def choose(_: Any, condition: Any, yes: Any, no: Any) -> Any:
    """`yes if condition else no`, marked so that LLVM does not turn it into a branch."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        chosen = builder.select(*args)
        chosen.set_metadata("unpredictable", builder.module.add_metadata([]))
        return chosen

    return yes(types.boolean, yes, yes), build


@machine_code
def fused_multiply_add(_: Any, a: Any, b: Any, c: Any) -> Any:
    """`a * b + c`, rounded once."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.fma(*args)

    return types.float64(types.float64, types.float64, types.float64), build


@machine_code
def trailing_zeros(_: Any, bits: Any) -> Any:
    """The place of the lowest set bit, or 64 if there is none."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], ir.Constant(ir.IntType(1), 0))

    return types.int64(types.uint64), build
