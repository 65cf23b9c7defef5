"""Keeping the secrets in camera addresses out of everything that is shown or stored."""

import re
import zlib

MASK = "***"

_SCHEME = r"\b(?:rtsps?|rtmp\w?|https?|s?ftp|srt|udp|tcp)"
# People drop or double the colon and the slashes, and a Path mangles them.
_START = rf"(?:{_SCHEME}(?:[:;]+[/\\]*|[/\\]{{2,}})|\w\w://)"
_SECRET_NAME = (
    r"[\w.-]*?(?:pas|pw|psw|token|key|secret|auth|sig|credential|session|policy|jwt|hmac|hash)[\w-]*"
)
_VALUE = r"(?:[^&;\s]*[^&;\s.,:'\")])?"
"""It stops short of the punctuation of a sentence around it."""


def _patterns(*texts: str) -> list[re.Pattern[str]]:
    """In each, group 1 is kept and the rest of the match is masked."""
    return [re.compile(text, re.IGNORECASE) for text in texts]


_LOGINS = _patterns(
    # A password may hold any character, so all up to the last @ goes.
    rf"({_START}[^:/\\\s]*:).*(?=@)",
    # A login without a password is a token.
    rf"({_START})[^:/\\\s]+(?=@[^@/\\\s]*(?:[/\\\s]|$))",
    # The same two without a scheme. A drive's letter is not a user's name.
    rf"((?<![^\s'\"(=/\\])(?!{_START}|[a-z]:[/\\])[\w.%+@-]+:)(?!\s).*\S(?=@[\w\[])",
    r"((?<![^\s'\"(=]))[\w.%+-]+(?=@[\w.-]+[:/]\w)",
    rf"([?&](?:{_SECRET_NAME}|p)=){_VALUE}",
)
_PATH_PARAMETERS = _patterns(rf"([;/_]{_SECRET_NAME}=){_VALUE}")
_STREAM_KEYS = _patterns(
    # An RTMP address ends in its key.
    r"(^rtmp\w?[:/\\]+[^/\\]+[/\\][^/\\]+[/\\])[^?]*[^?.,:'\")]",
    # Recorders and hosting services hand out access as a long run of letters and digits.
    r"([/\\?=])(?=[a-z-]*\d)(?=[\d-]*[a-z])[a-z\d-]{16,}(?=[/\\?&]|\W*$)",
)
_ADDRESS = re.compile(rf"{_START}\S+", re.IGNORECASE)


def _masked(text: str, patterns: list[re.Pattern[str]]) -> str:
    for pattern in patterns:
        text = pattern.sub(rf"\1{MASK}", text)
    return text


def _without_passwords(text: str) -> str:
    return _ADDRESS.sub(lambda address: _masked(address[0], _PATH_PARAMETERS), _masked(text, _LOGINS))


def redact(text: str) -> str:
    return _ADDRESS.sub(lambda address: _masked(address[0], _STREAM_KEYS), _without_passwords(text))


def address_key(address: str) -> str:
    """`redact(address)`, with two bytes of a checksum where only a masked key tells two streams apart."""
    named, masked = _without_passwords(address), redact(address)
    if masked == named or re.search(r" #[\da-f]{4}$", address):
        return named
    return f"{masked} #{zlib.crc32(named.encode()) & 0xFFFF:04x}"
