"""The innermost step of a matrix product, for compiled loops that use the result at once.

The right matrix is cut into panels of `PANEL` columns. `TILE_ROWS` rows of the left matrix times
one panel make a tile, which fills twelve vector registers. As in `simd`, arrays are C-contiguous
float32, and a position counts values from the start of one and is not checked.
"""

from collections.abc import Callable
from functools import partial
from math import ceil
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, register_model

from r2mkl.core.compiled import compiled
from r2mkl.core.types import Floats
from r2mkl.rows.devices import HOST
from r2mkl.solvers.simd import LANES

PANEL = 2 * LANES
TILE_ROWS = 6
TILE = TILE_ROWS * PANEL

# Decorators for a loop over tiles and for its steps. They allocate nothing, so their arrays need
# no counts of references, which are atomic and would cost a tenth of the time.
tile_loop = partial(compiled, error_model="numpy", _nrt=False)
tile_step = partial(tile_loop, forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True)

_WORD = ir.IntType(32)
_LLVM_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_LLVM_TILE = ir.ArrayType(_LLVM_VECTOR, TILE // LANES)
_Terms: TypeAlias = list[tuple[Any, Any]]  # a number and a vector, for each vector of a tile


def pack_panels(matrix: Floats) -> Floats:
    """Cut the columns of a matrix into panels, of shape (n_panels, n_rows, PANEL), zero-padded."""
    n_rows, n_columns = matrix.shape
    panels = aligned_zeros(ceil(n_columns / PANEL), n_rows, PANEL)
    padded = np.pad(matrix, [(0, 0), (0, -n_columns % PANEL)])
    panels[:] = padded.reshape(n_rows, -1, PANEL).swapaxes(0, 1)
    return panels


def aligned_zeros(*shape: int) -> Floats:
    """Return float32 zeros that start on a cache line, so that no vector straddles two."""
    zeros = HOST.empty(shape)
    zeros.fill(0)
    return zeros


class _TileType(types.Type):
    pass


_tile = _TileType(f"float32x{PANEL}x{TILE_ROWS}")
register_model(_TileType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _LLVM_TILE))


@intrinsic
def zero_tile(_: Any) -> Any:
    return _tile(), lambda *_: _LLVM_TILE(None)


@intrinsic
def add_product(
    _: Any, tile: Any, left: Any, rows: Any, first: Any, panels: Any, position: Any
) -> Any:
    """tile + left[rows[first : first + TILE_ROWS]] @ the panel that starts at `position`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        tile, _, _, first, _, position = arguments
        left, panels = (_floats(context, builder, signature, arguments, at) for at in (1, 4))
        rows = context.make_array(signature.args[2])(context, builder, arguments[2])
        width = builder.extract_value(left.shape, 1)
        starts = []
        for k in range(TILE_ROWS):
            row = builder.load(builder.gep(rows.data, [builder.add(first, first.type(k))]))
            starts.append(builder.gep(left.data, [builder.mul(row, width)]))

        def terms(j: Any) -> _Terms:
            row = builder.add(position, builder.mul(j, j.type(PANEL)))
            right = _load(builder, panels, row, PANEL)
            values = [builder.load(builder.gep(start, [j])) for start in starts]
            return [(value, vector) for value in values for vector in right]

        return _accumulate(builder, tile, width, terms)

    return _tile(_tile, left, types.intp[::1], types.intp, panels, types.intp), generate


@intrinsic
def add_tiles(
    _: Any, tile: Any, weights: Any, row: Any, array: Any, position: Any, step: Any
) -> Any:
    """tile + the sum of weights[row, j] * the tile that is stored at position + j * step."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        tile, _, row, _, position, step = arguments
        weights, array = (_floats(context, builder, signature, arguments, at) for at in (1, 3))
        count = builder.extract_value(weights.shape, 1)
        start = builder.gep(weights.data, [builder.mul(row, count)])

        def terms(j: Any) -> _Terms:
            weight = builder.load(builder.gep(start, [j]))
            vectors = _load(builder, array, builder.add(position, builder.mul(j, step)), TILE)
            return [(weight, vector) for vector in vectors]

        return _accumulate(builder, tile, count, terms)

    return _tile(_tile, weights, types.intp, array, types.intp, types.intp), generate


@intrinsic
def add_multiple(_: Any, tile: Any, factor: Any, array: Any, position: Any) -> Any:
    """tile + factor * the tile that is stored at `position`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        tile, factor, _, position = arguments
        array = _floats(context, builder, signature, arguments, 2)
        vectors = _load(builder, array, position, TILE)
        return _add_terms(builder, tile, [(factor, vector) for vector in vectors])

    return _tile(_tile, types.float32, array, types.intp), generate


@intrinsic
def store_tile(_: Any, array: Any, position: Any, tile: Any) -> Any:
    """Write `TILE` values, row by row."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        _, position, tile = arguments
        array = _floats(context, builder, signature, arguments, 0)
        for k, address in enumerate(_addresses(builder, array, position, TILE)):
            builder.store(builder.extract_value(tile, k), address, align=4)

    return types.void(array, types.intp, _tile), generate


@intrinsic
def largest_magnitude(_: Any, array: Any, position: Any) -> Any:
    """The largest absolute value among the `PANEL` from `position` on."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        # Without their sign bit floats order as integers do, whose maximum has no special cases.
        array = _floats(context, builder, signature, arguments, 0)
        words = ir.VectorType(_WORD, PANEL)
        address = builder.bitcast(builder.gep(array.data, [arguments[1]]), words.as_pointer())
        bits = builder.and_(builder.load(address, align=4, typ=words), words([0x7FFFFFFF] * PANEL))
        name, kind = f"llvm.vector.reduce.smax.v{PANEL}i32", ir.FunctionType(_WORD, [words])
        largest = builder.call(builder.module.declare_intrinsic(name, fnty=kind), [bits])
        return builder.bitcast(largest, ir.FloatType())

    return types.float32(array, types.intp), generate


def _floats(context: Any, builder: Any, signature: Any, arguments: Any, index: int) -> Any:
    kind = signature.args[index]
    if kind.layout != "C" or kind.dtype != types.float32:
        raise TypeError(f"expected a C-contiguous array of float32; got {kind}")
    return context.make_array(kind)(context, builder, arguments[index])


def _addresses(builder: Any, array: Any, position: Any, n_values: int) -> list[Any]:
    starts = (builder.add(position, position.type(at)) for at in range(0, n_values, LANES))
    kind = _LLVM_VECTOR.as_pointer()
    return [builder.bitcast(builder.gep(array.data, [start]), kind) for start in starts]


def _load(builder: Any, array: Any, position: Any, n_values: int) -> list[Any]:
    addresses = _addresses(builder, array, position, n_values)
    return [builder.load(address, align=4, typ=_LLVM_VECTOR) for address in addresses]


def _add_terms(builder: Any, tile: Any, terms: _Terms) -> Any:
    for k, (number, vector) in enumerate(terms):
        lanes = builder.insert_element(_LLVM_VECTOR(ir.Undefined), number, _WORD(0))
        lanes = builder.shuffle_vector(lanes, lanes, ir.VectorType(_WORD, LANES)(None))
        product = builder.fmul(lanes, vector, flags=["contract"])
        total = builder.fadd(builder.extract_value(tile, k), product, flags=["contract"])
        tile = builder.insert_value(tile, total, k)
    return tile


def _accumulate(builder: Any, tile: Any, count: Any, terms: Callable[[Any], _Terms]) -> Any:
    """Add `terms(j)` to a tile for each j below `count`, which is at least 1.

    The loop has one way in and one way out. A test for no turns, or the remainder of an unrolled
    loop, would make the compiler keep a second copy of the tile, for which it lacks registers.
    """
    before, loop, after = builder.block, *map(builder.append_basic_block, ("terms", "summed"))
    builder.branch(loop)
    builder.position_at_end(loop)
    j, so_far = builder.phi(count.type), builder.phi(_LLVM_TILE)
    total, next_j = _add_terms(builder, so_far, terms(j)), builder.add(j, j.type(1))
    for variable, first, following in (j, j.type(0), next_j), (so_far, tile, total):
        variable.add_incoming(first, before)
        variable.add_incoming(following, loop)
    repeat = builder.cbranch(builder.icmp_signed("<", next_j, count), loop, after)
    repeat.set_metadata("llvm.loop", _no_unrolling(builder.module))
    builder.position_at_end(after)
    return total


def _no_unrolling(module: Any) -> Any:
    hint = module.add_metadata(["llvm.loop.unroll.disable"])
    node = ir.MDValue(module, [], name=str(len(module.metadata)))
    node.operands = node, hint  # LLVM wants a loop's node to start with itself
    return node
