import logging
import os
import resource
import sys
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

import pytest

# Not in pyproject.toml, because the pytest of ROS 2 Humble has no such setting.
TESTS = Path(__file__).resolve().parent
sys.path[:0] = [str(TESTS.parent), str(TESTS)]

# Tests must never meet the robot that they run on.
os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
if os.environ.get("ROS_DISTRO") == "humble":
    os.environ["ROS_LOCALHOST_ONLY"] = "1"
for name in ("ROS_DISCOVERY_SERVER", "ROS_STATIC_PEERS"):
    os.environ.pop(name, None)
# Some tests import these libraries before the package can switch their usage statistics off.
os.environ["HF_HUB_DISABLE_TELEMETRY"] = os.environ["ORT_DISABLE_TELEMETRY"] = "1"

pytest_plugins = ["environment.system_python"]
# Before pytest 8, a conftest.py that cannot be imported would end the whole run.
collect_ignore = [] if find_spec("rclpy") and find_spec("rosbags") else ["ros"]


@pytest.fixture
def caplog(caplog):
    """Once ROS's launch is imported, new loggers keep their records to themselves."""
    for name in list(logging.root.manager.loggerDict):
        if name.startswith("glass_perception"):
            logging.getLogger(name).propagate = True
    logging.setLoggerClass(logging.Logger)
    return caplog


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
