"""Switches off the telemetry and self-installing that our dependencies do by default."""

import os


def silence_dependencies() -> None:
    """Must run before those libraries are imported. Child processes inherit it."""
    os.environ.update(
        ORT_DISABLE_TELEMETRY="1",
        HF_HUB_DISABLE_TELEMETRY="1",
    )
