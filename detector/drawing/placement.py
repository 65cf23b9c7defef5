"""Finding a place for a label at which it hides no other."""

from collections.abc import Iterator, Sequence

from detector.arrays import Size


def free_place(
    size: Size, beside: Sequence[int], canvas: Size, taken: Sequence[Sequence[int]], below: bool = False
) -> Sequence[int] | None:
    """A rectangle inside the canvas that touches `beside`, or None if all are taken."""
    width, height = size
    for x, y in _corners(size, beside, below):
        left, top = max(0, min(x, canvas[0] - width)), max(0, min(y, canvas[1] - height))
        right, bottom = left + width, top + height
        for x1, y1, x2, y2 in taken:
            if left < x2 and x1 < right and top < y2 and y1 < bottom:
                break
        else:
            return left, top, right, bottom
    return None


def _corners(size: Size, beside: Sequence[int], below: bool) -> Iterator[Size]:
    """Above the box, then inside its top, at its foot, and at last down its side."""
    (width, height), (left, top, right, bottom) = size, beside
    at_top, at_foot = [top - height, top], [bottom, bottom - height]
    for y in [
        *(at_foot + at_top if below else at_top + at_foot),
        *range(top + height, bottom - height, height),
    ]:
        yield left, y
        yield right - width, y
