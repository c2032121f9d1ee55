"""Reading bytes and files, and taking turns, inside a kernel, so that threads never queue for Python's lock."""

from typing import Any

from numba import types
from numba.extending import intrinsic

from wordvane.arrays import Array, Ints
from wordvane.training.kernels import inlined

_pread = types.ExternalFunction("pread", types.intp(types.intc, types.uintp, types.intp, types.int64))
_sched_yield = types.ExternalFunction("sched_yield", types.intc())


@inlined
def read_items(file: int, start: int, items: Array) -> bool:
    """Fill `items` from a file of such items, beginning with item `start`. Returns whether that worked."""
    done, size = 0, len(items) * items.itemsize
    while done < size:
        count = _pread(file, items.ctypes.data + types.uintp(done), size - done, start * items.itemsize + done)
        if count <= 0:
            return False
        done += count
    return True


@intrinsic
def eight_bytes(_: Any, data: Any, at: Any) -> Any:
    """`data[at : at + 8]` as one number, with the first byte lowest."""

    def codegen(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        place = builder.gep(context.make_array(data)(context, builder, values[0]).data, [values[1]])
        return builder.load(builder.bitcast(place, context.get_value_type(types.uint64).as_pointer()), align=1)

    return types.uint64(data, types.intp), codegen


@intrinsic
def increment(_: Any, counters: Any, index: Any) -> Any:
    """Add 1 atomically, and return the old value. A thread that sees the new one sees all of our writes before it."""

    def codegen(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        place = builder.gep(context.make_array(counters)(context, builder, values[0]).data, [values[1]])
        return builder.atomic_rmw("add", place, context.get_constant(counters.dtype, 1), "acq_rel")

    return counters.dtype(counters, types.intp), codegen


@intrinsic
def current(_: Any, counters: Any, index: Any) -> Any:
    """A counter as other threads have left it."""

    def codegen(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        place = builder.gep(context.make_array(counters)(context, builder, values[0]).data, [values[1]])
        return builder.load_atomic(place, "acquire", counters.dtype.bitwidth // 8)

    return counters.dtype(counters, types.intp), codegen


@inlined
def wait_for(counters: Ints, index: int, count: int) -> None:
    """Return once other threads have incremented this counter so many times."""
    while current(counters, index) < count:
        _sched_yield()
