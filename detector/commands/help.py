"""The layout of `--help`. Typer's own shows Python's types, and has no place for examples."""

import inspect
import shutil
from collections import defaultdict
from pathlib import Path
from typing import Any

from typer.core import TyperCommand, TyperGroup

_WIDEST, _NAME_COLUMN = 100, 30


class Command(TyperCommand):
    def format_help(self, ctx: Any, formatter: Any) -> None:
        arguments = [each for each in self.params if each.param_type_name == "argument"]
        names = [_name_of(each) if each.required else f"[{_name_of(each)}]" for each in arguments]
        _write_help(self, ctx, formatter, " ".join([*names, "[OPTIONS]"]), {})


class Group(TyperGroup):
    def format_help(self, ctx: Any, formatter: Any) -> None:
        summaries = [(name, (each.help or "").partition("\n")[0]) for name, each in self.commands.items()]
        _write_help(self, ctx, formatter, "[COMMAND | FILE] [OPTIONS]", {"Commands": summaries})


def _write_help(
    command: Any, ctx: Any, formatter: Any, usage: str, first: dict[str, list[tuple[str, str]]]
) -> None:
    """The last paragraph of a command's docstring is its examples."""
    *paragraphs, examples = inspect.cleandoc(command.help).split("\n\n")
    formatter.width = min(shutil.get_terminal_size().columns, _WIDEST) - 2
    formatter.write_usage(ctx.command_path, usage)
    for paragraph in paragraphs:
        formatter.write_paragraph()
        formatter.write_text(paragraph)
    with formatter.section("Examples"):
        for line in examples.splitlines():
            formatter.write(f"  {line}\n")

    sections = defaultdict(list, first)
    for parameter in command.get_params(ctx):
        is_argument = parameter.param_type_name == "argument"
        title = parameter.rich_help_panel or ("Arguments" if is_argument else "Options")
        sections[title].append((_name_of(parameter), _description_of(parameter)))
    for title, rows in sections.items():
        with formatter.section(title):
            formatter.write_dl(rows, col_max=_NAME_COLUMN)


def _name_of(parameter: Any) -> str:
    if parameter.param_type_name == "argument":
        return str(parameter.name.upper())
    names = ", ".join([*sorted(parameter.opts, key=len), *parameter.secondary_opts])
    return (
        names
        if parameter.is_flag
        else f"{names} {parameter.metavar or parameter.name.split('_')[-1].upper()}"
    )


def _description_of(parameter: Any) -> str:
    default = parameter.show_default
    if default is True and not getattr(parameter, "is_flag", False):
        default = parameter.default
    is_stated = isinstance(default, str | int | float | Path) and not isinstance(default, bool)
    needed = " Required." if parameter.required and parameter.param_type_name == "option" else ""
    return f"{parameter.help} Default: {default}." if is_stated else f"{parameter.help}{needed}"
