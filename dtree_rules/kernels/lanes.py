"""Sixteen entries at a time, on processors that can pack a vector's chosen lanes together."""

from typing import Any

from llvmlite import ir
from numba import config, types
from numba.core import cgutils
from numba.core.codegen import get_host_cpu_features

from dtree_rules.kernels.layout import NEW_VALUE, ROW
from dtree_rules.kernels.machine import machine_code

LANES = 16
_FEATURES = get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
HAS_LANES = "+avx512f" in _FEATURES

_ENTRIES, _FLAGS = ir.VectorType(ir.IntType(32), LANES), ir.VectorType(ir.IntType(1), LANES)


def _at(context: Any, builder: Any, kind: Any, array: Any, place: Any) -> Any:
    data = context.make_array(kind)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [place]), _ENTRIES.as_pointer())


@machine_code
def masks(_: Any, entries: Any, place: Any, middle: Any) -> Any:
    """Of the entries from `place` on, as bits: those with a row below `middle`, and new values."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        block = builder.load(_at(context, builder, entries, *args[:2]), align=4)
        first = builder.insert_element(_ENTRIES(None), args[2], ir.IntType(32)(0))
        middles = builder.shuffle_vector(first, first, _ENTRIES(None))
        stays = builder.icmp_unsigned("<", builder.and_(block, _ENTRIES([ROW] * LANES)), middles)
        is_new = builder.icmp_signed("<", block, _ENTRIES(None))
        bits = (builder.bitcast(flags, ir.IntType(LANES)) for flags in (stays, is_new))
        words = [builder.zext(each, ir.IntType(64)) for each in bits]
        return context.make_tuple(builder, signature.return_type, words)

    return types.UniTuple(types.int64, 2)(entries, types.int64, types.uint32), build


@machine_code
def pack(_: Any, entries: Any, place: Any, chosen: Any, renewed: Any, out: Any, at: Any) -> Any:
    """Write the chosen entries to `out[at:]`, flagging the renewed ones. Returns how many.

    The rest of the sixteen places in `out` are overwritten too.
    """

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        block = builder.load(_at(context, builder, entries, *args[:2]), align=4)
        keep, flag = (
            builder.bitcast(builder.trunc(bits, ir.IntType(LANES)), _FLAGS) for bits in args[2:4]
        )
        block = builder.select(flag, builder.or_(block, _ENTRIES([-NEW_VALUE] * LANES)), block)
        kind = ir.FunctionType(_ENTRIES, [_ENTRIES, _FLAGS, _ENTRIES])
        name = f"llvm.experimental.vector.compress.v{LANES}i32"
        compress = cgutils.get_or_insert_function(builder.module, kind, name)
        packed = builder.call(compress, [block, keep, block])
        builder.store(packed, _at(context, builder, out, *args[4:]), align=4)
        return builder.ctpop(args[2])

    word = types.int64
    return word(entries, word, word, word, out, word), build
