"""Light and dark."""

from pathlib import Path
from string import Template

from PyQt6.QtCore import Qt
from PyQt6.QtGui import QColor, QPalette
from PyQt6.QtWidgets import QApplication

THEMES = ("system", "light", "dark")
ACCENT, ALERT = "#2f7df6", "#f0483e"

_FOLDER = Path(__file__).parent
_LIGHT = {
    "window": "#f4f5f8",
    "field": "#ffffff",
    "stage": "#dfe2e8",
    "ink": "#1c2029",
    "faint": "#667080",
    "rule": "#d3d7df",
    "hover": "#e5e8ee",
    "news": "#dbe8fd",
    "error": "#fddcda",
    "waiting": "#fdeccd",
}
_DARK = {
    "window": "#1c1f26",
    "field": "#272b34",
    "stage": "#0e1014",
    "ink": "#e7e9ee",
    "faint": "#959eae",
    "rule": "#373c48",
    "hover": "#313641",
    "news": "#1f3252",
    "error": "#52262a",
    "waiting": "#4d3b1d",
}
_ROLES = {
    "window": ("Window",),
    "field": ("Base", "Button", "ToolTipBase", "AlternateBase"),
    "stage": ("Shadow",),
    "ink": ("WindowText", "Text", "ButtonText", "ToolTipText"),
    "faint": ("PlaceholderText",),
    "rule": ("Mid",),
    "accent": ("Highlight", "Accent", "Link"),
}


def apply_theme(theme: str) -> None:
    app, hints = QApplication.instance(), QApplication.styleHints()
    assert isinstance(app, QApplication)
    dark = theme == "dark" or (
        theme != "light" and hints is not None and hints.colorScheme() == Qt.ColorScheme.Dark
    )
    colours = (_DARK if dark else _LIGHT) | {"accent": ACCENT}
    palette = QPalette(QColor(colours["window"]))
    for name, roles in _ROLES.items():
        for role in roles:
            palette.setColor(QPalette.ColorRole[role], QColor(colours[name]))
            if name == "ink":
                palette.setColor(
                    QPalette.ColorGroup.Disabled, QPalette.ColorRole[role], QColor(colours["faint"])
                )
    app.setStyle("Fusion")
    app.setPalette(palette)
    sheet = Template((_FOLDER / "sheet.qss").read_text(encoding="utf-8"))
    app.setStyleSheet(sheet.substitute(colours, folder=_FOLDER.as_posix()))
