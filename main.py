"""Assembles the commands. With none, lookonce opens its window."""

import typer

from detector.commands.annotate import annotate
from detector.commands.bench import bench
from detector.commands.compare import compare
from detector.commands.evaluate import evaluate
from detector.commands.label import label
from detector.commands.terminal import run_and_exit
from gui.command import view
from training.commands.anchors import anchors
from training.commands.train import train

app = typer.Typer(add_completion=False, context_settings={"help_option_names": ["-h", "--help"]})
for command in (view, annotate, evaluate, compare, train, anchors, label, bench):
    app.command()(command)


@app.callback(invoke_without_command=True)
def lookonce(context: typer.Context) -> None:
    """Real-time object detection: watch, annotate, compare and train. With no command, opens the window."""
    if context.invoked_subcommand is None:
        view()


def main() -> None:
    run_and_exit(app)


if __name__ == "__main__":
    main()
