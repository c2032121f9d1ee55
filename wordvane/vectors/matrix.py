"""A stored matrix that reads as float32, whatever its precision on disk."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, Self, cast

import numpy as np

from wordvane.arrays import Array, Floats, Ints, divided, spans

Precision = Literal["float32", "float16", "int8"]
BLOCK_VALUES = 1 << 20  # values handled at a time, so that temporaries stay in cache
FEW_TARGETS = 3  # a matrix product first repacks the rows, which for so few costs more than reading them again
WIDENING_SCALE = np.float32(2.0 ** (127 - 15))  # the two formats' exponents are biased by these


def _widened(halves: Array) -> Floats:
    """Finite float16 as float32 over WIDENING_SCALE, by moving their bits. NumPy's own cast is four times slower."""
    bits = halves.view(np.int16).astype(np.int32).view(np.uint32)
    bits <<= 13
    bits &= 0x8FFFE000  # the sign, which was extended, is kept in its own bit only
    return bits.view(np.float32)


@dataclass(frozen=True)
class Matrix:
    """Rows of float32, or rows of float16 or int8 with one scale each."""

    values: Array
    scales: Floats | None = None

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: int | slice | Ints) -> Floats:
        if self.scales is None:
            return self.values[rows]
        return self.values[rows] * self.scales[rows][..., None]

    def products(self, targets: Floats, rows: slice | Ints) -> Floats:
        """Each unit target's inner product with each of these rows."""
        values = self.values[rows]
        if values.dtype == np.float16:
            values, targets = _widened(values), targets * WIDENING_SCALE
        values = values.astype(np.float32, copy=False)
        few = len(targets) <= FEW_TARGETS
        products = np.array([values @ target for target in targets]) if few else targets @ values.T
        return products if self.scales is None else products * self.scales[rows]

    @property
    def dim(self) -> int:
        """The length of a row."""
        return self.values.shape[1]

    @property
    def precision(self) -> Precision:
        """The type of the stored values."""
        return cast(Precision, self.values.dtype.name)

    def spans(self, rows: int | None = None) -> Iterator[slice]:
        """Cache-sized runs that cover the first `rows` rows, or all."""
        return spans(len(self) if rows is None else rows, max(1, BLOCK_VALUES // self.dim))

    def arrays(self) -> dict[str, Array]:
        """What to store: the constructor's arguments."""
        return {"values": self.values} | ({} if self.scales is None else {"scales": self.scales})

    def convert(self, precision: Precision, rows: Ints) -> Self:
        """A copy of the chosen rows in another precision."""
        values = np.empty((len(rows), self.dim), precision)
        scales = np.empty(len(rows), np.float32)
        for span in self.spans(len(rows)):
            block = self[rows[span]]
            if precision != "float32":
                scales[span] = np.abs(block).max(axis=1) / (127 if precision == "int8" else 1)
                block = divided(block, scales[span])
            values[span] = block.round() if precision == "int8" else block
        return type(self)(values, None if precision == "float32" else scales)
