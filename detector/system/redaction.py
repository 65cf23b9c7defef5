"""Keeping the passwords in camera addresses out of everything that is shown or stored."""

import re

MASK = "***"
# A password may hold any character, so all up to the last @ goes.
_LOGIN = re.compile(r"(?<=:/)(/?[^:/\s]*:).*@")
_PARAMETER = re.compile(
    r"((?:pass|passwd|password|pwd|pas|token|key|secret|auth|signature|sig)=)[^&;\s]*", re.IGNORECASE
)


def redact(text: str) -> str:
    if ":/" not in text:
        return text
    return _PARAMETER.sub(rf"\1{MASK}", _LOGIN.sub(rf"\1{MASK}@", text))
