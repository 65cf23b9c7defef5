"""The grids of a head. It predicts one box in each slot, and each cell has a slot for each anchor."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from detector.arrays import Indices


class Level(NamedTuple):
    stride: int
    rows: int
    columns: int
    anchors: int


@lru_cache(maxsize=32)
def slot_table(levels: tuple[Level, ...], anchors_first: bool = False) -> Indices:
    """Each slot's column, row, level and anchor.

    Slots go by level, row, column and anchor, or with `anchors_first` by level, anchor, row and column.
    """
    tables = []
    for number, level in enumerate(levels):
        if anchors_first:
            anchor, row, column = np.indices((level.anchors, level.rows, level.columns)).reshape(3, -1)
        else:
            row, column, anchor = np.indices((level.rows, level.columns, level.anchors)).reshape(3, -1)
        tables.append(np.column_stack([column, row, np.full_like(row, number), anchor]))
    return np.concatenate(tables)
