"""A pytest plugin for `colcon test`, which starts a Python that seldom has torch."""

import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

OUR_MODULES = ("glass_perception", "support")


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config):
    """Starts again in the active virtual environment, as the node does, if that has pytest."""
    venv = os.environ.get("VIRTUAL_ENV")
    if not venv or sys.prefix != sys.base_prefix:
        return
    python = Path(venv, "bin", "python")
    if subprocess.run([python, "-c", "import pytest"], stderr=subprocess.DEVNULL).returncode == 0:
        os.execv(python, [python, "-m", "pytest", *config.invocation_params.args])


@pytest.hookimpl(hookwrapper=True)
def pytest_make_collect_report(collector):
    report = (yield).get_result()
    if report.failed:
        _skip_for_a_missing_library(report, report.call.excinfo.value.__cause__)


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(call):
    report = (yield).get_result()
    if report.failed and call.excinfo:
        _skip_for_a_missing_library(report, call.excinfo.value)


def _skip_for_a_missing_library(report, error):
    library = isinstance(error, ModuleNotFoundError) and (error.name or "").partition(".")[0]
    if library and library not in OUR_MODULES and not find_spec(library):
        report.outcome = "skipped"
        report.longrepr = (report.fspath, 1, f"{library} is not installed")
