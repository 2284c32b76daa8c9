import runpy

import pytest
from packaging.requirements import Requirement
from support.reference import ROOT


@pytest.fixture
def metadata(monkeypatch):
    given = {}
    monkeypatch.setattr("setuptools.setup", given.update)
    runpy.run_path(str(ROOT / "setup.py"))
    return given


@pytest.mark.parametrize(
    ("python", "name", "version", "accepted"),
    [
        ("3.10", "torch", "2.3.0a0+40ec155e58.nv24.3", True),  # NVIDIA's builds are pre-releases
        ("3.10", "torch", "2.5.0a0+872d972e41.nv24.8", True),
        ("3.10", "transformers", "4.57.6", True),
        ("3.10", "transformers", "5.0.0", False),
        ("3.10", "numpy", "1.26.4", True),
        ("3.12", "torch", "99", True),
        ("3.12", "transformers", "5.0.0", True),
        ("3.12", "numpy", "2.6.0", True),
    ],
)
def test_the_bounds_suit_a_jetson_and_the_newest_torch(metadata, python, name, version, accepted):
    bounds = [
        bound.specifier
        for bound in map(Requirement, metadata["install_requires"])
        if bound.name == name
        and (not bound.marker or bound.marker.evaluate({"python_version": python}))
    ]
    assert bounds
    assert all(bound.contains(version, prereleases=True) for bound in bounds) == accepted


def test_colcon_is_told_to_use_pytest(metadata):
    assert "pytest" in metadata["extras_require"]["test"]


@pytest.mark.parametrize("page", ["README.md", "docs/node.md"])
def test_a_robots_install_upgrades_pip_first(page):
    """With system packages, pip 22.0 builds against Ubuntu 22.04's old `packaging`, and fails."""
    steps = (ROOT / page).read_text("utf-8").partition("--system-site-packages")[2]
    assert steps.index("pip install --upgrade pip") < steps.index("pip install ./src")
