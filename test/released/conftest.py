"""What b23fedd released must keep working. The files here are as it wrote them: never update one.

model.safetensors is a small `lite`, trained on rendered photos. confidence.png is its answer to
photo.png.
"""

from pathlib import Path

import pytest
import yaml


@pytest.fixture(scope="session")
def released():
    return Path(__file__).parent


@pytest.fixture
def parameters(released):
    return yaml.safe_load((released / "glass.yaml").read_bytes())["/**"]["ros__parameters"]
