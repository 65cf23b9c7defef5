"""Opening a file or an address with FFmpeg, alike under PyAV 18 and 19."""

from fractions import Fraction
from pathlib import Path
from typing import Any

import av
from av.container import InputContainer

from detector.errors import UserError

# Before PyAV 19, which needs Python 3.12, a title that is not UTF-8 stops a file from opening.
_LENIENT: dict[str, Any] = {"metadata_errors": "surrogateescape"} if av.__version__ < "19" else {}


def open_container(address: str, options: dict[str, str], timeout: float | None = None) -> InputContainer:
    return av.open(address, "r", options=options, timeout=timeout, **_LENIENT)


def open_file(path: Path) -> InputContainer:
    path.open("rb").close()  # The system's own words for a missing or forbidden file.
    try:
        # The prefix keeps a colon in the name from meaning a protocol.
        # The list keeps a playlist off the network.
        return open_container(f"file:{path.resolve()}", {"protocol_whitelist": "file"})
    except av.FFmpegError:
        raise UserError(
            f"{path} is not a video, or is cut off before its index. Use a complete copy."
        ) from None


def fraction(ratio: Any) -> Fraction | None:
    """PyAV gives a Fraction or None, and from version 19 a type of its own, in which 0 is unknown."""
    return Fraction(ratio.numerator, ratio.denominator) if ratio else None
