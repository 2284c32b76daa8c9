"""Real or rendered images as a camera takes them in poor light, on the move or out of focus."""

import cv2
import numpy as np

from glass_perception.arrays import Pixels


def dimmed(image: Pixels, brightness: float, noise: float = 0.0, seed: int = 0) -> Pixels:
    """Scales the grey levels, and adds noise with that standard deviation in grey levels."""
    grain = noise * np.random.default_rng(seed).standard_normal(image.shape, np.float32)
    return np.asarray(
        (np.float32(brightness) * image + grain).round().clip(0, 255).astype(np.uint8)
    )


def smeared(image: Pixels, pixels: int) -> Pixels:
    """Sideways motion blur, as in a turn."""
    return cv2.blur(image, (pixels, 1))


def defocused(image: Pixels, pixels: int) -> Pixels:
    """Blur by a disc of that diameter."""
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (pixels, pixels)).astype(np.float32)
    return cv2.filter2D(image, -1, disc / disc.sum())
