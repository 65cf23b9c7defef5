"""Switches off the telemetry that our dependencies do by default."""

import os


def configure_dependencies() -> None:
    """Must run before those libraries are imported. Child processes inherit it."""
    os.environ.update(
        ORT_DISABLE_TELEMETRY="1",
        HF_HUB_DISABLE_TELEMETRY="1",
        DISABLE_SAFETENSORS_CONVERSION="1",  # Transformers would ask the hub to convert a model.
    )
