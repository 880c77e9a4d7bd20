"""Squared distances between 8-bit vectors on x86 processors with AVX-512 VNNI.

Unlike a library product, this kernel packs only a stripe of rows and reads the other set where
it lies, so no set is copied, and it needs no torch. docs/architecture.md has the reasons.
"""

import functools
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.extending import intrinsic

from .jit import kernel

_VECTORS = 4  # 4 x 6 sums, 4 operands and a broadcast fill 29 of the 32 registers
_LANES = 16 * _VECTORS
_GROUP = 6
_COLUMNS = 8 * _GROUP  # columns finished at a time, within the L1 cache
_DEPTH = 4096  # bytes of a vector taken at a time, so that a packed stripe stays in L2


@functools.cache
def has_feature(name: str) -> bool:
    """Whether Numba compiles for a processor with this feature, as LLVM spells it."""
    return f"+{name}" in cpu_target.target_context.codegen().magic_tuple()[2].split(",")


@intrinsic
def _multiply(_: Any, panel: Any, addresses: Any, steps: Any, sums: Any) -> Any:
    """sums[c, lane] = Σ panel[step, lane, :4] · (4 bytes at addresses[c] + 4 step)."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        int32 = ir.IntType(32)
        vector = ir.VectorType(int32, 16)
        zero = vector(None)

        def data(position: int) -> Any:
            array = context.make_array(signature.args[position])
            return array(context, builder, arguments[position]).data

        def at(pointer: Any, index: int) -> Any:
            return builder.gep(pointer, [int32(index)])

        dot = cgutils.get_or_insert_function(
            builder.module, ir.FunctionType(vector, [vector] * 3), "llvm.x86.avx512.vpdpbusd.512"
        )
        packed, out = (builder.bitcast(data(p), vector.as_pointer()) for p in (0, 3))
        columns = [
            builder.inttoptr(builder.load(at(data(1), c)), int32.as_pointer())
            for c in range(_GROUP)
        ]
        totals = [cgutils.alloca_once_value(builder, zero) for _ in range(_GROUP * _VECTORS)]
        with cgutils.for_range(builder, arguments[2]) as loop:
            step = builder.gep(packed, [builder.mul(loop.index, loop.index.type(_VECTORS))])
            signed = [builder.load(at(step, v), align=1) for v in range(_VECTORS)]
            for c, column in enumerate(columns):
                word = builder.load(builder.gep(column, [loop.index]), align=1)
                first = builder.insert_element(zero, word, int32(0))
                unsigned = builder.shuffle_vector(first, zero, zero)
                for v in range(_VECTORS):
                    total = totals[c * _VECTORS + v]
                    builder.store(
                        builder.call(dot, [builder.load(total), unsigned, signed[v]]), total
                    )
        for index, total in enumerate(totals):
            builder.store(builder.load(total), at(out, index), align=1)

    return types.void(panel, addresses, steps, sums), generate


@kernel
def column_terms(y: np.ndarray, out: np.ndarray) -> None:
    """out[j] = ‖y[j]‖² - 256 Σ y[j]: the part of a squared distance that is y[j]'s alone."""
    for j in range(len(y)):
        total = 0
        for offset in range(0, y.shape[1], _DEPTH):
            part, subtotal = y[j, offset : offset + _DEPTH], np.int32(0)
            for k in range(len(part)):
                subtotal = np.int32(subtotal + np.int32(part[k]) * (np.int32(part[k]) - 256))
            total += int(subtotal)
        out[j] = total


@kernel
def squared_distances(
    x: np.ndarray,
    rows: np.ndarray,
    y: np.ndarray,
    columns: np.ndarray,
    y_terms: np.ndarray,
    out: np.ndarray,
    first: int,
) -> None:
    """out[r, first + c] = ‖x[rows[r]] - y[columns[c]]‖², given `column_terms(y)`; depth >= 8.

    The instruction multiplies signed by unsigned bytes, so x is packed as x - 128.
    """
    depth = x.shape[1]
    panels, most_steps = -(-len(rows) // _LANES), -(-min(depth, _DEPTH) // 4)
    size = panels * most_steps * _LANES
    storage = np.zeros(size + 16, np.uint32)
    aligned = (64 - np.int64(storage.ctypes.data) % 64) // 4
    packed = storage[aligned : aligned + size]
    words = np.empty(most_steps, np.uint32)
    signed = words.view(np.uint8)
    x_terms, terms = np.empty(len(rows), np.int64), np.empty(_COLUMNS, np.int64)
    sums, addresses = np.empty((_COLUMNS, _LANES), np.int32), np.empty(_GROUP, np.int64)
    offset = 0
    while offset < depth:
        length = min(_DEPTH, depth - offset)
        # Reads are 4 bytes wide. A ragged start reads on into the vector, against zeros in x.
        if offset == 0 and depth % 4:
            length = min(_DEPTH - 4, depth - 4 - depth % 4) + depth % 4
        steps = -(-length // 4)
        for r in range(len(rows)):
            part, norm = x[rows[r], offset : offset + length], np.int32(0)
            words[steps - 1] = 0
            for k in range(length):
                norm = np.int32(norm + np.int32(part[k]) * np.int32(part[k]))
                signed[k] = part[k] ^ 128
            x_terms[r] = norm
            lane = packed[r // _LANES * most_steps * _LANES + r % _LANES :]
            for k in range(steps):
                lane[k * _LANES] = words[k]
        for start in range(0, len(columns), _COLUMNS):
            width = min(_COLUMNS, len(columns) - start)
            for c in range(width):
                terms[c] = y_terms[columns[start + c]]
            for panel in range(panels):
                for group in range(0, width, _GROUP):
                    for c in range(_GROUP):
                        column = columns[start + min(group + c, width - 1)]
                        addresses[c] = np.int64(y.ctypes.data) + column * depth + offset
                    lanes = packed[panel * most_steps * _LANES :]
                    _multiply(lanes, addresses, steps, sums[group])  # type: ignore[call-arg]
                for r in range(panel * _LANES, min(len(rows), (panel + 1) * _LANES)):
                    line, place, term = out[r, first + start :], r % _LANES, x_terms[r]
                    if offset == 0:
                        for c in range(width):
                            line[c] = terms[c] + term - 2 * sums[c, place]
                    else:
                        for c in range(width):
                            line[c] += term - 2 * sums[c, place]
        offset += length
