"""What our dependencies must be told through the environment."""

import os


def configure_dependencies() -> None:
    """Must run before those libraries are imported. Child processes inherit it."""
    os.environ.update(
        ORT_DISABLE_TELEMETRY="1",
        HF_HUB_DISABLE_TELEMETRY="1",
        RAY_USAGE_STATS_ENABLED="0",
        DISABLE_SAFETENSORS_CONVERSION="1",  # Transformers would ask the hub to convert a model.
    )
    # With these transforms, a webcam can take minutes to open on Windows.
    os.environ.setdefault("OPENCV_VIDEOIO_MSMF_ENABLE_HW_TRANSFORMS", "0")
