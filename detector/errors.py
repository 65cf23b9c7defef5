"""Mistakes that a user can mend."""

import sys
from importlib.util import find_spec
from pathlib import Path


class UserError(Exception):
    """Its message is one line that names the cause and the mend."""


def require_extra(extra: str, purpose: str, *modules: str) -> None:
    """Checks that optional packages are installed, without the cost of importing them."""
    missing = [module for module in modules if find_spec(module) is None]
    if missing:
        raise UserError(
            f'{purpose} needs {", ".join(missing)}. In the lookonce folder, run: {_installer()} ".[{extra}]"'
        )


def _installer() -> str:
    """The command that reaches this environment. pip would miss one that a tool manages."""
    if Path(sys.prefix, "uv-receipt.toml").exists():
        return "uv tool install --reinstall"
    if Path(sys.prefix, "pipx_metadata.json").exists():
        return "pipx install --force"
    return "pip install"
