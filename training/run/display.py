"""Training's progress in a terminal."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

from detector.commands.terminal import err, out


@contextmanager
def training_bar(shown: bool) -> Iterator[Callable[[dict[str, Any]], None]]:
    """Yields a function that takes a row of the log. Without a terminal it prints a line at each tenth."""
    columns = (
        BarColumn(20),
        TaskProgressColumn(),
        TimeRemainingColumn(),
        TextColumn("{task.description}", markup=False),
    )
    tenths = 0
    with Progress(
        *columns, console=err, refresh_per_second=2, disable=not (shown and err.is_terminal)
    ) as bar:
        task = bar.add_task("", total=1)

        def report(row: dict[str, Any]) -> None:
            nonlocal tenths
            parts = "  ".join(f"{name} {value:.2f}" for name, value in row["loss"].items())
            text = f"epoch {row['epoch']:.1f}  {parts}"
            bar.update(task, completed=row["progress"], description=text)
            if bar.disable and int(row["progress"] * 10) > tenths:
                tenths = int(row["progress"] * 10)
                out.print(f"{row['progress']:4.0%}  {text}")

        yield report
