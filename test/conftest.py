import os
import resource
from contextlib import contextmanager
from pathlib import Path

import pytest

os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
# Some tests import these libraries before the package can switch their usage statistics off.
os.environ["HF_HUB_DISABLE_TELEMETRY"] = os.environ["ORT_DISABLE_TELEMETRY"] = "1"


@pytest.fixture(scope="session")
def data():
    """The folder of real photos, RGB-D frames and bags."""
    folder = os.environ.get("GLASS_TEST_DATA")
    if not folder:
        pytest.skip("GLASS_TEST_DATA is not set")
    return Path(folder)


@pytest.fixture
def full_disk():
    """Within `full_disk(size)`, a write past that size of any file fails with "File too large"."""

    @contextmanager
    def limited(size):
        before = resource.getrlimit(resource.RLIMIT_FSIZE)
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
        try:
            yield
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, before)

    return limited
