"""Networks learn glass from upright photos, and robots mount cameras every way up."""

import math
from dataclasses import fields, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from glass_perception.arrays import Floats
from glass_perception.frame import Segmentation

# Of gravity within the image's plane. A camera that looks nearly straight down has no upright.
LEAST_SHARE = 0.4


def quarter_turns(down: Floats | None) -> int:
    """How many anticlockwise turns bring `down`, in the optical frame, nearest the image's foot."""
    if down is None or np.hypot(down[0], down[1]) < LEAST_SHARE:
        return 0
    return round(math.atan2(-down[0], down[1]) / (math.pi / 2)) % 4


def turned(image: NDArray[Any], turns: int) -> NDArray[Any]:
    return np.ascontiguousarray(np.rot90(image, turns))


def turned_back(found: Segmentation, turns: int) -> Segmentation:
    """What was found in a turned image, for the image as the camera took it."""
    if not turns:
        return found
    images = {field.name: getattr(found, field.name) for field in fields(found)}
    back = {name: turned(image, -turns) for name, image in images.items() if image is not None}
    if found.unscaled_points is not None:
        across = back["unscaled_points"] @ np.array([1, 1j, 0]) * 1j**turns
        back["unscaled_points"][..., 0], back["unscaled_points"][..., 1] = across.real, across.imag
    return replace(found, **back)
