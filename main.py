"""Assembles the commands. With none, lookonce opens its window."""

import sys

import typer

from detector.errors import UserError, describe

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)


@app.callback()
def lookonce() -> None:
    """Real-time object detection: watch, annotate, compare and train."""


def main() -> None:
    try:
        app(prog_name="lookonce")
    except (UserError, OSError) as error:
        sys.exit(f"lookonce: {describe(error)}")


if __name__ == "__main__":
    main()
