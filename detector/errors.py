"""Mistakes that a user can mend."""

from importlib.util import find_spec


class UserError(Exception):
    """Its message is one line that names the cause and the mend."""


def require_extra(extra: str, purpose: str, *modules: str) -> None:
    """Checks that optional packages are installed, without the cost of importing them."""
    missing = [module for module in modules if find_spec(module) is None]
    if missing:
        raise UserError(
            f'{purpose} needs {", ".join(missing)}. In the lookonce folder, run: pip install ".[{extra}]"'
        )
