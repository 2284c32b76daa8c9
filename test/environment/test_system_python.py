import os
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from support.reference import ROOT


def outcome(folder, tests, python=sys.executable, **variables):
    for name, text in tests.items():
        (folder / f"test_{name}.py").write_text(text)
    paths = [ROOT / "test", Path(pytest.__file__).parents[1]]
    variables |= {
        "PYTHONPATH": os.pathsep.join(map(str, paths)),
        "PYTEST_ADDOPTS": "-p environment.system_python -ra",
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
    }
    return subprocess.run(
        [python, "-m", "pytest"],
        cwd=folder,
        env=os.environ | variables,
        capture_output=True,
        text=True,
    ).stdout


def test_only_the_tests_that_lack_a_library_are_skipped(tmp_path):
    tests = {
        "early": "import absent.part",
        "late": "def test_it(): import absent",
        "ours": "def test_it(): import support.absent",
        "renamed": "def test_it(): import json.absent",
        "plain": "def test_it(): pass",
    }
    said = outcome(tmp_path, tests)
    assert "2 failed, 1 passed, 2 skipped" in said
    assert "absent is not installed" in said


@pytest.mark.skipif(sys.prefix == sys.base_prefix, reason="needs a virtual environment")
def test_the_systems_python_hands_over_to_the_active_environment(tmp_path):
    tests = {"where": f"import sys\ndef test_it(): assert sys.prefix == {sys.prefix!r}"}
    system = Path(sys.executable).resolve()
    assert "1 passed" in outcome(tmp_path, tests, system, VIRTUAL_ENV=sys.prefix)


@pytest.mark.skipif(not shutil.which("colcon"), reason="needs a ROS 2 install: no colcon")
def test_colcon_runs_the_tests(tmp_path):
    for verb in (["build"], ["test", "--pytest-args", "test/test_settings.py"]):
        command = ["colcon", verb[0], "--paths", ROOT, *verb[1:]]
        subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    report = ElementTree.parse(tmp_path / "build" / "glass_perception" / "pytest.xml")
    counts = report.find("testsuite").attrib
    assert int(counts["tests"]) > 0
    assert counts["errors"] == counts["failures"] == counts["skipped"] == "0"
