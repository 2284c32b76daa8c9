import subprocess
import sys
from pathlib import Path

import pytest


def test_the_node_works_behind_a_discovery_server():
    """In another process, because Fast DDS never forgets a server that it has been told of."""
    tests = Path(__file__).with_name("behind_discovery_server.py")
    run = subprocess.run([sys.executable, "-m", "pytest", tests], capture_output=True, text=True)
    assert run.returncode == 0, run.stdout
    if "SKIPPED" in run.stdout:
        pytest.skip("needs Fast DDS's fast-discovery-server")
