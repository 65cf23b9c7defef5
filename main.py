"""Assembles the commands. With none, lookonce opens its window."""

from pathlib import Path
from typing import Annotated

import typer

from detector import __version__
from detector.commands.annotate import annotate
from detector.commands.bench import bench
from detector.commands.compare import compare
from detector.commands.evaluate import evaluate
from detector.commands.export import export
from detector.commands.help import Command, Group
from detector.commands.label import label
from detector.commands.terminal import arguments, out, run_and_exit
from gui.command import complain_in_a_box, edit, view
from training.commands.anchors import anchors
from training.commands.train import train

COMMANDS = (view, annotate, edit, train, evaluate, compare, export, label, anchors, bench)

app = typer.Typer(cls=Group, add_completion=False, context_settings={"help_option_names": ["-h", "--help"]})
for command in COMMANDS:
    app.command(cls=Command)(command)


@app.callback(invoke_without_command=True)
def lookonce(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """Real-time object detection: watch, annotate, compare and train.

    With no command, lookonce opens its window. Add --help to a command to see its options.

    lookonce
    lookonce clip.mp4
    lookonce annotate clip.mp4 --track
    """
    if version:
        out.print(f"lookonce {__version__}")
        raise typer.Exit
    if context.invoked_subcommand is None:
        view()


def with_command(words: list[str]) -> list[str]:
    """`lookonce FILE` means `lookonce view FILE`. Any other lone word is a mistyped command."""
    first = words[0] if words else ""
    if not first or first.startswith("-") or first in [command.__name__ for command in COMMANDS]:
        return words
    is_source = not first.isalpha() or first == "sample" or Path(first).exists()
    return ["view", *words] if is_source else words


def main() -> None:
    run_and_exit(app, with_command(arguments()))


def window() -> None:
    """`lookonce-window`, which on Windows has no console."""
    run_and_exit(app, ["view", *arguments()], complain_in_a_box)


if __name__ == "__main__":
    main()
