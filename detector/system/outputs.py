"""Every output has one owner: a run claims it before the work, and gives it its name when it is whole."""

import errno
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from detector.errors import UserError
from detector.system.files import commit, partial_path, same_file

FOLDER_LOCK = ".lock"
_WINDOWS_FORBIDS = '<>:"|?*'


class OutputError(UserError):
    """The fault lies with where the result goes, and not with the source."""


class BusyError(OutputError):
    """Another run holds the claim."""


@dataclass(frozen=True)
class Output:
    path: Path
    partial: Path
    """Where it is written until `commit`."""
    overwrite: bool = False

    @contextmanager
    def naming_failures(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            mend = "Make room, or choose another folder."
            if isinstance(error, PermissionError):
                mend = "Close any program that has it open, or choose another folder."
            raise OutputError(f"Could not write {self.path}: {error.strerror or error}. {mend}") from None

    def write(self, content: bytes) -> None:
        """Half of a photo or a page is of no use, so a failure leaves nothing."""
        with self.naming_failures():
            try:
                self.partial.write_bytes(content)
            except BaseException:
                self.partial.unlink(missing_ok=True)
                raise

    def commit(self) -> None:
        if not self.overwrite and os.path.lexists(self.path):
            raise OutputError(f"Another program made {self.path} meanwhile. The result is in {self.partial}.")
        try:
            commit(self.partial, self.path)
        except OSError as error:
            raise OutputError(
                f"Could not replace {self.path}: {error.strerror}. The result is in {self.partial}."
            ) from None

    def save(self, content: bytes) -> None:
        self.write(content)
        self.commit()


class Claims(ExitStack):
    """The outputs of one run. They are its own until the block ends, or the process does."""

    def __init__(self, overwrite: bool = False, sources: Iterable[Path | None] = ()) -> None:
        """`sources` are never replaced, whatever `overwrite` says."""
        super().__init__()
        self._overwrite = overwrite
        self._taken = [source for source in sources if source]
        self._claimed: list[Path] = []

    def file(self, path: Path, *, replace: bool = False, partial: Path | None = None) -> Output:
        """`replace` allows for this file what `overwrite` allows for all. A given `partial` is our own."""
        output = Output(path, partial or partial_path(path), self._overwrite or replace)
        for other in self._taken:
            _check_apart(path, other, output.partial)
        if path.is_dir():
            raise OutputError(f"{path} is a folder. Give a file name.")
        self.name(path)
        if os.path.lexists(path):
            if not output.overwrite:
                raise OutputError(f"{path} already exists. Choose another name, or add --overwrite.")
            with output.naming_failures():
                path.open("rb+").close()
                if os.name == "nt":  # This fails if another program holds it, as replacing it would.
                    path.rename(path)
        if partial is None and os.path.lexists(output.partial):
            if not self._overwrite:
                raise OutputError(
                    f"{output.partial} is left from a run that was stopped, and may be its only copy. "
                    "Rename or remove it, choose another name, or add --overwrite."
                )
            with output.naming_failures():
                output.partial.unlink()
        self._taken += [path, output.partial]
        self._claimed.append(path)
        return output

    def protect(self, sources: Iterable[Path]) -> None:
        """For sources that come to light after the claims, such as a data set's files."""
        existing = [path for path in self._claimed if path.exists()]
        for source in sources if existing else ():
            for path in existing:
                _check_apart(path, source)

    def folder(self, path: Path) -> None:
        """Keeps other runs out of a folder, and makes it if need be."""
        self._lock(path, path / FOLDER_LOCK)

    def name(self, path: Path) -> None:
        """Keeps other runs from making anything called `path`."""
        self._lock(path, path.with_name(f".{partial_path(path).name}.lock"))

    def _lock(self, path: Path, lock_file: Path) -> None:
        if os.name == "nt" and (forbidden := sorted(set(path.name) & set(_WINDOWS_FORBIDS))):
            raise OutputError(
                f"Windows allows no {' or '.join(forbidden)} in {path.name}. Choose another name."
            )
        try:
            self._make_folder(lock_file.parent)
            self.enter_context(_locked(lock_file))
        except BlockingIOError:
            raise BusyError(f"Another run is writing {path}. Wait for it, or choose another name.") from None
        except OSError as error:
            raise OutputError(f"Cannot write {path}: {error.strerror}. Choose another place.") from None

    def _make_folder(self, folder: Path) -> None:
        if folder.is_dir():
            return
        if folder.exists() or folder == folder.parent:
            raise NotADirectoryError(errno.ENOTDIR, f"{folder} is not a folder")
        self._make_folder(folder.parent)
        folder.mkdir(exist_ok=True)
        self.callback(_remove_if_empty, folder)


def _check_apart(path: Path, other: Path, partial: Path | None = None) -> None:
    if same_file(path, other) or (partial and same_file(partial, other)):
        raise OutputError(f"Writing {path} would overwrite {other}. Choose another name.")


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()


@contextmanager
def _locked(file: Path) -> Iterator[None]:
    """Raises BlockingIOError if another holds it. The system frees it when its process dies."""
    if sys.platform == "win32":
        # An open file cannot be removed here, so one that can is a dead run's.
        with suppress(PermissionError):
            file.unlink(missing_ok=True)
        try:
            descriptor = os.open(file, os.O_CREAT | os.O_EXCL)
        except FileExistsError:
            raise BlockingIOError from None
        try:
            yield
        finally:
            os.close(descriptor)
            with suppress(OSError):
                file.unlink()
    else:
        import fcntl

        with file.open("ab") as handle:
            try:
                fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except OSError as error:
                if error.errno not in (errno.ENOLCK, errno.ENOTSUP):  # Some network drives have no locks.
                    raise
            # Its last holder may have removed it between our opening and our locking.
            if not (file.exists() and os.path.samestat(file.stat(), os.fstat(handle.fileno()))):
                raise BlockingIOError
            try:
                yield
            finally:
                file.unlink(missing_ok=True)
