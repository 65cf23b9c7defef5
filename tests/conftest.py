import os

import pytest
from hypothesis import settings

import detector  # noqa: F401  Switches telemetry off before any test imports a dependency.

os.environ["QT_QPA_PLATFORM"] = "offscreen"
settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    os.environ["LOOKONCE_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def nano():
    from detector.models.loader import load_model

    return load_model()
