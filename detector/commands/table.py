"""A table in the terminal."""

from collections.abc import Sequence

from rich import box
from rich.table import Column, Table

from detector.commands.terminal import out


def print_table(headings: Sequence[str], rows: Sequence[Sequence[str]], footer: Sequence[str] = ()) -> None:
    """The first column names the row, and the rest are figures."""
    columns = [
        Column(heading, justify="right" if at else "left", no_wrap=at < len(headings) - 1)
        for at, heading in enumerate(headings)
    ]
    table = Table(*columns, box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    for row in (*rows, footer) if footer else rows:
        table.add_row(*row, style="bold" if row is footer else None)
    out.print(table)
