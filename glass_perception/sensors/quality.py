"""How far an image can be trusted. benchmarks/poor_images.py measures what the limits rest on."""

import cv2
import numpy as np

from glass_perception.arrays import Pixels
from glass_perception.frame import Quality

JUDGED_SIZE = (320, 240)
BLACK_HIGHLIGHTS = 14  # the grey level that a twentieth of the image exceeds
DARK_MEDIAN = 28
DIM_MEDIAN = 86  # a stop under mid-grey; blur in such an image comes of a lack of light
CLIPPED = 250
OVEREXPOSED_SHARE, WHITE_SHARE = 0.7, 0.8
FLAT_CONTRAST = 2.0  # grey levels of standard deviation, once the noise is averaged out
EDGE_SPAN = 6  # pixels
# The share of its height that a strong edge climbs in one pixel: 1 if ideal, 1/6 if smeared.
BLURRED_STEEPNESS = 0.36
FLAT_STEEPNESS = 0.23  # at half the judged size
REMEDIES = {
    Quality.DARK: "add light or raise the exposure",
    Quality.BLURRED: "clean the lens, focus or shorten the exposure",
    Quality.OVEREXPOSED: "lower the exposure",
    Quality.FLAT: "uncover, clean or focus the lens",
    Quality.BLACK: "uncover the lens, add light or raise the exposure",
    Quality.WHITE: "shade the lens or lower the exposure",
}


def assess(image: Pixels) -> Quality:
    grey = _shrunk(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), 1)
    highlights = _quantile(_shrunk(grey, 4), 0.95)
    if highlights < BLACK_HIGHLIGHTS:
        return Quality.BLACK
    clipped = np.count_nonzero(grey >= CLIPPED) / grey.size
    if clipped > WHITE_SHARE:
        return Quality.WHITE
    if _shrunk(grey, 8).std() < FLAT_CONTRAST or max(_steepness(_shrunk(grey, 2))) < FLAT_STEEPNESS:
        # A camera's gain lifts black to a noisy grey, but its exposure would lift a wall further.
        return Quality.BLACK if highlights < DARK_MEDIAN else Quality.FLAT
    blurred = min(_steepness(grey)) < BLURRED_STEEPNESS
    if _quantile(grey, 0.5) < (DIM_MEDIAN if blurred else DARK_MEDIAN):
        return Quality.DARK
    if clipped > OVEREXPOSED_SHARE:
        return Quality.OVEREXPOSED
    return Quality.BLURRED if blurred else Quality.GOOD


def _shrunk(grey: Pixels, factor: int) -> Pixels:
    size = (JUDGED_SIZE[0] // factor, JUDGED_SIZE[1] // factor)
    return cv2.resize(grey, size, interpolation=cv2.INTER_AREA)


def _steepness(grey: Pixels) -> list[float]:
    """Down the columns and along the rows, since motion blurs in one direction only."""
    found = []
    for lines in (grey, cv2.transpose(grey)):
        step, height = (
            _quantile(cv2.absdiff(lines[n:], lines[:-n]), 0.997) for n in (1, EDGE_SPAN)
        )
        found.append(step / height if height else 1.0)
    return found


def _quantile(grey: Pixels, share: float) -> int:
    counts = cv2.calcHist([grey], [0], None, [256], [0, 256]).cumsum()
    return int(np.searchsorted(counts, share * grey.size))
