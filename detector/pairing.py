"""Pairing the rows and columns of a table, one to one."""

import numpy as np

from detector.arrays import Floats


def best_pairs(likeness: Floats) -> dict[int, int]:
    """From row to column, taking the most alike first. A likeness of 0 is never paired."""
    rows, columns = np.nonzero(likeness)
    order = np.argsort(-likeness[rows, columns], kind="stable")
    pairs: dict[int, int] = {}
    taken: set[int] = set()
    for row, column in zip(rows[order].tolist(), columns[order].tolist(), strict=True):
        if row not in pairs and column not in taken:
            pairs[row] = column
            taken.add(column)
    return pairs
