"""Finds glass in camera images and turns it into obstacles that a robot can see."""

import os
import sys
from importlib import import_module
from typing import Any

# torch's threads spin while they wait for each other, by default for so long that two busy
# processes make a frame many times slower. OpenMP reads this once, when torch is imported.
SPINS_LONG = False
if os.environ.keys().isdisjoint(("OMP_WAIT_POLICY", "GOMP_SPINCOUNT")):
    os.environ["GOMP_SPINCOUNT"] = "3000"
    SPINS_LONG = "torch" in sys.modules

# Imported on first use, so that `glass-perception --help` loads no heavy library.
_HOMES = {
    "Camera": "camera",
    "CannotSeeError": "errors",
    "Frame": "frame",
    "GlassError": "errors",
    "Pane": "frame",
    "Pipeline": "pipeline",
    "Result": "result",
    "Settings": "settings",
    "read_camera": "sensors.calibration",
    "read_depth": "sensors.files",
    "read_image": "sensors.files",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
