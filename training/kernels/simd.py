"""Explicit SIMD for Numba: stacks of float32 vectors that live in registers.

A `Stack` is a few vectors. Arithmetic is elementwise, and the shorter operand starts over when it runs
out. So `repeat(load(two_rows, column), six_rows) * load(six_rows, column)` is all twelve products.
LLVM lowers the vectors to whatever the CPU has.

Kernels see a matrix through `as_rows`, which makes its width part of its type. Each width is then
compiled on its own, with no loop over a row left in it, and `read` can hold a whole row as one Stack.

A pair of such matrices works as one: a negative index counts back from the end of the second. So does a pair of
a table of slots and a matrix, where row i is `matrix[slots[i]]`.
"""

import operator
from collections.abc import Callable
from functools import reduce
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

from wordvane.training.kernels import inlined
from wordvane.training.kernels.layout import LANES, LINE

SCORES = 8  # lanes that hold one number for each row of a group: the rows that are scored together
TOGETHER = LANES // SCORES  # rows scored against a group at once: as many as have their SCORES in one vector

Row = Any  # to the type checker; inside a kernel, a pointer to float32 or a tuple of them
Vectors = Any  # inside a kernel, a Stack
Rows = Any  # a matrix from `as_rows`, or a pair that works as one

_F32, _I32 = ir.FloatType(), ir.IntType(32)
_POINTER = types.CPointer(types.float32)
_FAST = ("contract", "nsz")


class Stack(types.Type):  # type: ignore[misc]
    """`count` vectors of `lanes` float32."""

    def __init__(self, count: int, lanes: int) -> None:
        self.count, self.lanes = count, lanes
        super().__init__(f"Stack({count}, {lanes})")


@register_model(Stack)
class _StackModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, stack: Stack) -> None:
        super().__init__(manager, stack, ir.ArrayType(ir.VectorType(_F32, stack.lanes), stack.count))


def _emit(result: Any, arguments: tuple[Any, ...], body: Callable[..., Any]) -> tuple[Any, Callable[..., Any]]:
    """Make an intrinsic of `body(builder, *values)`, which sees and returns stacks and tuples as lists."""

    def codegen(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        def unpack(kind: Any, value: Any) -> Any:
            if isinstance(kind, types.BaseTuple) and isinstance(kind[0], types.Array):
                return list(map(unpack, kind, cgutils.unpack_tuple(builder, value, len(kind))))
            if isinstance(kind, Stack | types.UniTuple):
                return cgutils.unpack_tuple(builder, value, kind.count)
            if isinstance(kind, types.Array):
                return context.make_array(kind)(context, builder, value)
            if isinstance(kind, types.Number):
                return context.cast(
                    builder, value, kind, types.float32 if isinstance(kind, types.Float) else types.intp
                )
            return [value]

        made = body(builder, *map(unpack, signature.args, values))
        if result is types.void:
            return context.get_dummy_value()
        return cgutils.pack_array(builder, made) if isinstance(made, list) else made

    return result(*arguments), codegen


def _shuffle(builder: Any, a: Any, b: Any, lanes: Any) -> Any:
    picks = list(lanes)
    return builder.shuffle_vector(a, b, ir.Constant(ir.VectorType(_I32, len(picks)), picks))


def _splat(builder: Any, number: Any, lanes: int) -> Any:
    vector = builder.insert_element(ir.VectorType(_F32, lanes)(None), number, _I32(0))
    return _shuffle(builder, vector, vector, [0] * lanes)


def _place(builder: Any, pointer: Any, column: Any, lanes: int) -> Any:
    return builder.bitcast(builder.gep(pointer, [column], inbounds=True), ir.VectorType(_F32, lanes).as_pointer())


def _call(builder: Any, name: str, *vectors: Any) -> Any:
    kind = vectors[0].type
    signature = ir.FunctionType(kind, [kind] * len(vectors))
    function = cgutils.get_or_insert_function(builder.module, signature, f"llvm.{name}.v{kind.count}f32")
    return builder.call(function, vectors)


def _sum(builder: Any, *vectors: Any) -> Any:
    return reduce(lambda a, b: builder.fadd(a, b, flags=_FAST), vectors)


def _row_pointer(builder: Any, matrix: Any, index: Any) -> Any:
    if isinstance(matrix, list) and matrix[0].data.type != matrix[1].data.type:  # slots and rows
        slot = builder.load(builder.gep(matrix[0].data, [index], inbounds=True))
        return _row_pointer(builder, matrix[1], builder.sext(slot, index.type))
    if isinstance(matrix, list):  # a select, where a branch would be mispredicted
        first, second = matrix
        end = builder.gep(second.data, [second.nitems], inbounds=True)
        start = builder.select(builder.icmp_signed("<", index, index.type(0)), end, first.data)
        return builder.bitcast(builder.gep(start, [index], inbounds=True), _F32.as_pointer())
    if matrix.shape.type.count == 1:  # from as_rows
        return builder.bitcast(builder.gep(matrix.data, [index], inbounds=True), _F32.as_pointer())
    return builder.gep(matrix.data, [builder.mul(index, builder.extract_value(matrix.shape, 1))], inbounds=True)


def _width(rows: Any) -> int:
    return _width(rows[1]) if isinstance(rows, types.BaseTuple) else rows.dtype.size // 4


# Memory


@intrinsic
def row(_: Any, matrix: Any, index: Any) -> Any:
    """A pointer to one row of a C-ordered matrix."""
    return _emit(_POINTER, (matrix, index), _row_pointer)


@intrinsic
def pick(_: Any, matrix: Any, indices: Any, which: Any, lanes: Any) -> Any:
    """Pointers to the rows `indices[which, : len(lanes)]`."""

    def body(builder: Any, matrix: Any, indices: Any, which: Any, lanes: Any) -> Any:
        first = _row_pointer(builder, indices, which)
        picked = [builder.sext(builder.load(builder.gep(first, [_I32(n)])), which.type) for n in range(len(lanes))]
        return [_row_pointer(builder, matrix, index) for index in picked]

    return _emit(types.UniTuple(_POINTER, lanes.count), (matrix, indices, which, lanes), body)


@intrinsic
def together(_: Any, matrix: Any, indices: Any, first: Any) -> Any:
    """Pointers to the rows `indices[first : first + TOGETHER]`. A tuple of indices must count up from 0."""
    count = min(TOGETHER, getattr(indices, "count", TOGETHER))

    def body(builder: Any, matrix: Any, indices: Any, first: Any) -> Any:
        places = [builder.add(first, first.type(n)) for n in range(count)]
        if not isinstance(indices, list):
            places = [builder.zext(builder.load(builder.gep(indices.data, [place])), first.type) for place in places]
        return [_row_pointer(builder, matrix, place) for place in places]

    return _emit(types.UniTuple(_POINTER, count), (matrix, indices, first), body)


def _loader(lanes: int) -> Any:
    @intrinsic
    def load(_: Any, rows: Any, column: Any) -> Any:
        return _emit(
            Stack(getattr(rows, "count", 1), lanes),
            (rows, column),
            lambda builder, rows, column: [builder.load(_place(builder, at, column, lanes), align=4) for at in rows],
        )

    return load


load = _loader(LANES)  # one vector from each row, starting at a column
load_signs = _loader(SCORES)


@intrinsic
def width_of(_: Any, rows: Any) -> Any:
    """The length of a row, as a constant."""
    return _emit(types.intp, (rows,), lambda builder, _: cgutils.intp_t(_width(rows)))


@intrinsic
def read(_: Any, rows: Any, index: Any) -> Any:
    """A whole row."""
    columns = range(0, _width(rows), LANES)

    def body(builder: Any, rows: Any, index: Any) -> Any:
        start = _row_pointer(builder, rows, index)
        return [builder.load(_place(builder, start, _I32(column), LANES), align=4) for column in columns]

    return _emit(Stack(len(columns), LANES), (rows, index), body)


@intrinsic
def write(_: Any, rows: Any, index: Any, stack: Any) -> Any:
    """Replace a whole row."""

    def body(builder: Any, rows: Any, index: Any, vectors: Any) -> None:
        start = _row_pointer(builder, rows, index)
        for place, vector in enumerate(vectors):
            builder.store(vector, _place(builder, start, _I32(place * LANES), LANES), align=4)

    return _emit(types.void, (rows, index, stack), body)


@intrinsic
def spread(_: Any, numbers: Any, rows: Any, group: Any) -> Any:
    """A vector for each of the rows with each row of a group, filled with their number in that row's set of SCORES."""
    places = [which * SCORES + lane for which in range(rows.count) for lane in range(group.count)]

    def body(builder: Any, numbers: Any, *_: Any) -> Any:
        return [_splat(builder, builder.load(builder.gep(numbers[0], [_I32(n)])), LANES) for n in places]

    return _emit(Stack(len(places), LANES), (numbers, rows, group), body)


@intrinsic
def zeros_for(_: Any, rows: Any) -> Any:
    """A vector of zeros for each row."""
    count = getattr(rows, "count", 1)
    return _emit(Stack(count, LANES), (rows,), lambda builder, _: [ir.VectorType(_F32, LANES)(None)] * count)


@intrinsic
def store(_: Any, rows: Any, column: Any, stack: Any) -> Any:
    """Replace one vector of each row."""

    def body(builder: Any, rows: Any, column: Any, vectors: Any) -> None:
        for pointer, vector in zip(rows, vectors, strict=True):
            builder.store(vector, _place(builder, pointer, column, stack.lanes), align=4)

    return _emit(types.void, (rows, column, stack), body)


@intrinsic
def add_to(_: Any, rows: Any, column: Any, stack: Any) -> Any:
    """Add one vector to each row. One row follows another, so a row that is listed twice gets both."""

    def body(builder: Any, rows: Any, column: Any, vectors: Any) -> None:
        for pointer, vector in zip(rows, vectors, strict=True):
            place = _place(builder, pointer, column, stack.lanes)
            builder.store(_sum(builder, builder.load(place, align=4), vector), place, align=4)

    return _emit(types.void, (rows, column, stack), body)


@intrinsic
def prefetch(_: Any, rows: Any, column: Any) -> Any:
    """Start fetching the cache line at a column of each row, or so many items into an array.

    Rows are about to be written, so they are claimed from other cores now. Arrays are only read.
    """
    writing = not isinstance(rows, types.Array)

    def body(builder: Any, rows: Any, column: Any) -> None:
        signature = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _I32, _I32, _I32])
        function = cgutils.get_or_insert_function(builder.module, signature, "llvm.prefetch.p0")
        for pointer in rows if isinstance(rows, list) else [rows.data]:
            address = builder.bitcast(builder.gep(pointer, [column]), cgutils.voidptr_t)
            builder.call(function, [address, _I32(int(writing)), _I32(3), _I32(1)])

    return _emit(types.void, (rows, column), body)


@inlined
def prefetch_row(rows: Rows, index: int) -> None:
    """Start fetching a whole row."""
    for column in range(0, width_of(rows), LINE):
        prefetch(row(rows, index), column)


# Arithmetic


def _elementwise(instruction: Callable[..., Any]) -> Any:
    @intrinsic
    def apply(_: Any, a: Any, b: Any) -> Any:
        stacks = [kind for kind in (a, b) if isinstance(kind, Stack)]
        result = max(stacks, key=lambda stack: stack.count)

        def body(builder: Any, *operands: Any) -> Any:
            lists = [x if isinstance(x, list) else [_splat(builder, x, result.lanes)] for x in operands]
            return [instruction(builder, *(x[n % len(x)] for x in lists)) for n in range(result.count)]

        return _emit(result, (a, b), body)

    return apply


def _define_operator(name: str, instruction: str) -> None:
    apply = _elementwise(lambda builder, a, b: getattr(builder, instruction)(a, b, flags=_FAST))
    for function in getattr(operator, name), getattr(operator, f"i{name}"):
        overload(function)(
            lambda a, b: (lambda a, b: apply(a, b)) if isinstance(a, Stack) or isinstance(b, Stack) else None
        )


for _name, _instruction in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    _define_operator(_name, _instruction)

maximum = _elementwise(lambda builder, a, b: builder.select(builder.fcmp_ordered(">", b, a), b, a))  # keeps a's NaN
copysign = _elementwise(lambda builder, a, b: _call(builder, "copysign", a, b))


@intrinsic
def floor(_: Any, stack: Any) -> Any:
    """Round down."""
    return _emit(stack, (stack,), lambda builder, vectors: [_call(builder, "floor", vector) for vector in vectors])


@intrinsic
def power_of_two(_: Any, stack: Any) -> Any:
    """2 to the power of whole numbers from -126 to 127, by writing them into the exponent bits."""
    integers = ir.VectorType(_I32, stack.lanes)

    def convert(builder: Any, vector: Any) -> Any:
        biased = builder.add(builder.fptosi(vector, integers), integers([127] * stack.lanes))
        return builder.bitcast(builder.shl(biased, integers([23] * stack.lanes)), vector.type)

    return _emit(stack, (stack,), lambda builder, vectors: [convert(builder, vector) for vector in vectors])


# Rearranging


@intrinsic
def repeat(_: Any, stack: Any, group: Any) -> Any:
    """Each vector once for each row of a group."""
    result = Stack(stack.count * group.count, stack.lanes)
    return _emit(result, (stack, group), lambda builder, vectors, rows: [vector for vector in vectors for _ in rows])


@intrinsic
def join(_: Any, low: Any, high: Any) -> Any:
    """One vector of two sets of SCORES, or of the first if only one fits."""
    return _emit(Stack(1, LANES), (low, high), lambda builder, a, b: [_shuffle(builder, a[0], b[0], range(LANES))])


# Reductions


@intrinsic
def deal(_: Any, start: Any, stack: Any) -> Any:
    """Each vector of `start` plus its share of a stack that is dealt out in turn."""

    def body(builder: Any, start: Any, vectors: Any) -> Any:
        return [_sum(builder, first, *vectors[n :: len(start)]) for n, first in enumerate(start)]

    return _emit(start, (start, stack), body)


@intrinsic
def fold(_: Any, start: Any, stack: Any) -> Any:
    """Each vector of `start` plus its run of vectors in a stack."""
    run = stack.count // start.count

    def body(builder: Any, start: Any, vectors: Any) -> Any:
        return [_sum(builder, first, *vectors[n * run : (n + 1) * run]) for n, first in enumerate(start)]

    return _emit(start, (start, stack), body)


@intrinsic
def total(_: Any, stack: Any) -> Any:
    """The sum of every lane of every vector."""

    def body(builder: Any, vectors: Any) -> Any:
        vector = _sum(builder, *vectors)
        while (half := vector.type.count // 2) > 0:
            vector = builder.fadd(*(_shuffle(builder, vector, vector, range(at, at + half)) for at in (0, half)))
        return builder.extract_element(vector, _I32(0))

    return _emit(types.float32, (stack,), body)


@intrinsic
def totals(_: Any, stack: Any, group: Any) -> Any:
    """The sum of each vector of a stack, as a set of SCORES for each group of them. It transposes as it adds."""
    size = group.count

    def body(builder: Any, vectors: Any, _: Any) -> Any:
        def add(a: Any, b: Any, picks: list[int], gap: int) -> Any:
            return builder.fadd(_shuffle(builder, a, b, picks), _shuffle(builder, a, b, [n + gap for n in picks]))

        def in_each_set(*picks: int) -> list[int]:
            return [start + pick for start in range(0, LANES, SCORES) for pick in picks]

        if TOGETHER > 1:  # halve each vector, and put the second group's beside the first's
            low_halves = [*range(SCORES), *range(LANES, LANES + SCORES)]
            vectors = [add(a, b, low_halves, SCORES) for a, b in zip(vectors[:size], vectors[-size:], strict=True)]
        evens = in_each_set(0, 2, LANES, LANES + 2, 4, 6, LANES + 4, LANES + 6)
        for _ in range(2):  # within 128-bit parts, where shuffles are cheapest
            vectors += vectors[-1:] * (len(vectors) % 2)
            vectors = [add(a, b, evens, 1) for a, b in zip(vectors[::2], vectors[1::2], strict=True)]
        return [add(vectors[0], vectors[-1], in_each_set(*range(4), *range(LANES, LANES + 4)), 4)]

    return _emit(Stack(1, LANES), (stack, group), body)
