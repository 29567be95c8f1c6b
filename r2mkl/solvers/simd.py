"""Vectors of float32 values and cache hints, for compiled loops.

The compiler vectorises simple loops by itself, but not one that prefetches or keeps a tile in
registers. LLVM maps these vectors to whatever the processor has. A position counts values from the
start of a C-contiguous array, and is not checked.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic, models, register_model

LANES = 16 if "+avx512f" in get_host_cpu_features().split(",") else 8
_LLVM_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_WORD = ir.IntType(32)


class _VectorType(types.Type):
    pass


_vector = _VectorType(f"float32x{LANES}")
register_model(_VectorType)(
    lambda manager, kind: models.PrimitiveModel(manager, kind, _LLVM_VECTOR)
)


def _address(context: Any, builder: Any, signature: Any, arguments: Any, pointee: Any) -> Any:
    array = signature.args[0]
    if array.layout != "C" or (pointee == _LLVM_VECTOR and array.dtype != types.float32):
        raise TypeError(f"expected a C-contiguous array, of float32 for a vector; got {array}")
    data = context.make_array(array)(context, builder, arguments[0]).data
    return builder.bitcast(builder.gep(data, [arguments[1]]), pointee.as_pointer())


@intrinsic
def prefetch(_: Any, array: Any, position: Any) -> Any:
    """Start loading a value of any type into the cache. A position out of range is harmless."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = _address(context, builder, signature, arguments, ir.IntType(8))
        kind = ir.FunctionType(ir.VoidType(), [address.type, _WORD, _WORD, _WORD])
        hint = builder.module.declare_intrinsic("llvm.prefetch", [address.type], kind)
        for_reading, second_level, of_data = _WORD(0), _WORD(2), _WORD(1)
        builder.call(hint, [address, for_reading, second_level, of_data])

    return types.void(array, types.intp), generate


@intrinsic
def load(_: Any, array: Any, position: Any) -> Any:
    """Load float32 values, or uint16 ones as float32."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        if array.dtype == types.uint16:
            narrow = ir.VectorType(ir.IntType(16), LANES)
            address = _address(context, builder, signature, arguments, narrow)
            return builder.uitofp(builder.load(address, align=2, typ=narrow), _LLVM_VECTOR)
        address = _address(context, builder, signature, arguments, _LLVM_VECTOR)
        return builder.load(address, align=4, typ=_LLVM_VECTOR)

    return _vector(array, types.intp), generate


@intrinsic
def store(_: Any, array: Any, position: Any, values: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = _address(context, builder, signature, arguments, _LLVM_VECTOR)
        builder.store(arguments[2], address, align=4)

    return types.void(array, types.intp, _vector), generate


@intrinsic
def splat(_: Any, value: Any) -> Any:
    """Put `value` in every lane."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        lanes = _LLVM_VECTOR(ir.Undefined)
        for lane in range(LANES):
            lanes = builder.insert_element(lanes, arguments[0], _WORD(lane))
        return lanes

    return _vector(types.float32), generate


@intrinsic
def fma(_: Any, a: Any, b: Any, c: Any) -> Any:
    """a * b + c."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        product = builder.fmul(arguments[0], arguments[1], flags=["contract"])
        return builder.fadd(product, arguments[2], flags=["contract"])

    return _vector(_vector, _vector, _vector), generate


@intrinsic
def add_positive_part(_: Any, a: Any, b: Any) -> Any:
    """a + max(b, 0)."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        zero = _LLVM_VECTOR([0.0] * LANES)
        is_positive = builder.fcmp_ordered(">", arguments[1], zero)
        return builder.fadd(arguments[0], builder.select(is_positive, arguments[1], zero))

    return _vector(_vector, _vector), generate


@intrinsic
def total(_: Any, values: Any) -> Any:
    """Add up the lanes."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        lanes, count = arguments[0], LANES
        while count := count // 2:
            pick = ir.VectorType(_WORD, count)
            halves = (pick(list(range(start, start + count))) for start in (0, count))
            lanes = builder.fadd(*(builder.shuffle_vector(lanes, lanes, half) for half in halves))
        return builder.extract_element(lanes, _WORD(0))

    return types.float32(_vector), generate
