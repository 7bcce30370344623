"""The counted reviews as arrays, so that any products and dates are one mask and one count.

Rollups would have to be kept for each product, brand and category at several lengths of time, and
rebuilt whenever a product changed its brand. The arrays are read from the `facts` table at start.
"""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Mask = NDArray[np.bool_]

DAY_SECONDS = 86_400
CELL_TYPE = np.dtype("<i4")


class Fact(NamedTuple):
    """What one review adds to the views."""

    review: int
    product: int
    time: int
    rating: float | None
    certainty: float
    """The confidence of its least certain insight."""
    complaint: bool
    has_text: bool
    is_corrected: bool
    has_request: bool
    cells: bytes
    """The numbers of the cells that it adds one to, as CELL_TYPE."""


class Table:
    """Arrays of one length, which grow by half when they are full."""

    def __init__(self, **types: type) -> None:
        self._arrays: dict[str, Array] = {name: np.empty(0, kind) for name, kind in types.items()}
        self._length = 0

    def __len__(self) -> int:
        return self._length

    def __getitem__(self, name: str) -> Array:
        return self._arrays[name][: self._length]

    def append(self, **values: Array) -> None:
        start = self._length
        end = start + len(next(iter(values.values())))
        for name, array in self._arrays.items():
            if end > len(array):
                self._arrays[name] = np.empty(end * 3 // 2, array.dtype)
                self._arrays[name][:start] = array[:start]
            self._arrays[name][start:end] = values[name]
        self._length = end

    def keep(self, wanted: Mask) -> None:
        self._arrays = {name: self[name][wanted] for name in self._arrays}
        self._length = int(np.count_nonzero(wanted))


class Columns:
    """`rows` has a row for each counted review. `entries` pairs rows with their cells, in a table
    for each level. A replaced row stays, no longer `live`, until such rows are many."""

    def __init__(self, levels: int) -> None:
        self.rows = Table(
            review=np.int32,
            product=np.int32,
            time=np.int64,
            day=np.int32,
            rating=np.float32,
            certainty=np.float32,
            complaint=np.bool_,
            has_text=np.bool_,
            is_corrected=np.bool_,
            has_request=np.bool_,
            live=np.bool_,
        )
        self.entries = [Table(row=np.int32, cell=np.int32) for _ in range(levels)]
        self._replaced = 0

    def __len__(self) -> int:
        return len(self.rows) - self._replaced

    def add(self, facts: Sequence[Fact], level_of_cell: Array) -> None:
        if not facts:
            return
        values = dict(zip(Fact._fields, zip(*facts, strict=True), strict=True))
        packed = values.pop("cells")
        cells = np.frombuffer(b"".join(packed), CELL_TYPE)
        sizes = np.fromiter(map(len, packed), np.intp) // CELL_TYPE.itemsize
        rows = np.repeat(np.arange(len(facts)) + len(self.rows), sizes)
        levels = level_of_cell[cells]
        for level, table in enumerate(self.entries):
            table.append(row=rows[levels == level], cell=cells[levels == level])
        arrays = {name: np.array(value, self.rows[name].dtype) for name, value in values.items()}
        self.rows.append(**arrays, day=arrays["time"] // DAY_SECONDS, live=np.ones(len(facts)))

    def remove(self, reviews: Iterable[int]) -> None:
        if not (numbers := list(reviews)):
            return
        live = self.rows["live"]
        gone = live & np.isin(self.rows["review"], numbers)
        live[gone] = False
        self._replaced += int(np.count_nonzero(gone))
        if self._replaced > len(self.rows) // 4:
            self._compact()

    def _compact(self) -> None:
        live = self.rows["live"]
        moved = np.cumsum(live, dtype=np.int32) - 1
        for table in self.entries:
            table.keep(live[table["row"]])
            table["row"][:] = moved[table["row"]]
        self.rows.keep(live)
        self._replaced = 0
