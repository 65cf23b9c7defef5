"""The Help menu: the manual, the log, and what a bug report needs."""

from pathlib import Path

from PyQt6.QtCore import Qt, QUrl
from PyQt6.QtGui import QDesktopServices, QGuiApplication, QImage, QTextCursor, QTextDocument
from PyQt6.QtWidgets import QDialog, QTextBrowser, QWidget

from detector import __version__
from detector.system.about import system_report
from detector.system.failures import log_file
from gui.actions import action
from gui.banner import Banner
from gui.dialogs import open_outside
from gui.watch.session import Session
from gui.widgets import STRETCH, button, column, row

_PACKAGED = Path(__file__).parent / "manual"
_PACKAGES = Path(__file__).parent.parent
_ROOT = _PACKAGED if _PACKAGED.is_dir() else _PACKAGES
"""A wheel carries its own copy of the manual, and a checkout has the original."""
_WIDTH, _PICTURE_WIDTH = 900, 820


class Manual(QDialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("The lookonce manual")
        self.page = page = QTextBrowser()
        page.setOpenLinks(False)
        page.anchorClicked.connect(self._follow)
        page.sourceChanged.connect(self._fit_pictures)
        page.setSource(QUrl.fromLocalFile(str(_ROOT / "README.md")))
        buttons = row(button("Back", page.backward), button("Contents", page.home), STRETCH)
        self.setLayout(column(buttons, page, margin=10))
        self.resize(_WIDTH, 640)

    def _follow(self, link: QUrl) -> None:
        address = self.page.source().resolved(link)
        if not address.isLocalFile():
            QDesktopServices.openUrl(address)
            return
        file = Path(address.toLocalFile())
        if not file.exists() and file.is_relative_to(_PACKAGED):  # The code and the model card.
            file = _PACKAGES / file.relative_to(_PACKAGED)
        if file.suffix == ".md":
            self.page.setSource(QUrl.fromLocalFile(str(file)))
        elif file.exists():  # Its folder, since opening a Python file may run it.
            open_outside(file.parent)

    def _fit_pictures(self, source: QUrl) -> None:
        document = self.page.document()
        assert document is not None
        cursor = QTextCursor(document)
        while not (cursor := document.find("\N{OBJECT REPLACEMENT CHARACTER}", cursor)).isNull():
            picture = cursor.charFormat().toImageFormat()
            address = source.resolved(QUrl(picture.name()))
            if picture.name() and address.isLocalFile():
                image = QImage(address.toLocalFile())
                image = image.scaledToWidth(
                    min(image.width(), _PICTURE_WIDTH), Qt.TransformationMode.SmoothTransformation
                )
                document.addResource(QTextDocument.ResourceType.ImageResource.value, address, image)
                picture.setName(address.toString())
                picture.setWidth(image.width())
                picture.setHeight(image.height())
                cursor.setCharFormat(picture)
        document.markContentsDirty(0, document.characterCount())


class Help:
    def __init__(self, parent: QWidget, session: Session, banner: Banner) -> None:
        self._parent, self._session, self._banner = parent, session, banner
        self.manual = action(parent, "Manual", self._show_manual, "F1")
        self.log = action(parent, "Open the Log", self._open_log)
        self.details = action(parent, "Copy Versions and Hardware", self._copy_details)
        self.commands = [self.manual, None, self.log, self.details]

    def _show_manual(self) -> None:
        manual = Manual(self._parent)
        manual.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        manual.show()

    def _open_log(self) -> None:
        if not log_file().exists():
            self._banner.show_news("Nothing has gone wrong, so there is no log yet.")
        elif not open_outside(log_file()):
            self._banner.show_error(f"No program offered to open the log. It is {log_file()}")

    def _copy_details(self) -> None:
        lines = [f"lookonce {__version__}", *system_report(), f"Qt platform {QGuiApplication.platformName()}"]
        lines += [f"{model.info.name} on {model.info.runtime}" for model in self._session.models]
        if clipboard := QGuiApplication.clipboard():
            clipboard.setText("\n".join(lines))
        self._banner.show_news("Copied. Paste it into your bug report, with the end of the log.")
