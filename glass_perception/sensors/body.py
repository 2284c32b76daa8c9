"""The parts of the robot that its own camera sees. A tray with two posts looks like a door."""

from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from glass_perception.arrays import Floats, Mask, Pixels
from glass_perception.errors import GlassError
from glass_perception.frame import Frame, Segmentation
from glass_perception.sensors.files import read_image
from glass_perception.sensors.headers import SECOND
from glass_perception.settings.seeing import SeeingSettings

CELLS = (160, 120)
SETTLING = 5.0  # seconds; what the robot has just driven up to is not part of it
MOST_OF_VIEW = 0.6  # more than this is a wall
ABOVE_FLOOR = 0.04  # metres
PAINTING_SIZE = (80, 60)
_NEIGHBOURS = np.ones((3, 3), np.uint8)


class OwnBody:
    """What a person drew in `body_mask`, and whatever stays within `body_range` of the camera."""

    def __init__(self, settings: SeeingSettings, floor_offset: float) -> None:
        self._range, self._floor = settings.body_range, -floor_offset
        self._drawn = _read_mask(settings.body_mask) if settings.body_mask else None
        self._share_near = np.zeros(CELLS[::-1], np.float32)  # of the time, lately
        self._stamp_ns: int | None = None

    def found_in(self, frame: Frame) -> Frame:
        """The frame with its `body`, and without the range returns that came from it."""
        height, width = frame.image.shape[:2]
        if self._drawn is not None and not np.isclose(
            self._drawn.shape[1] / self._drawn.shape[0], width / height, rtol=0.02
        ):
            raise GlassError(
                f"body_mask is {self._drawn.shape[1]}×{self._drawn.shape[0]}, but the image is "
                f"{width}×{height}: draw it on one of the camera's images"
            )
        parts = [
            part for part in (frame.body, self._drawn, self._staying(frame)) if part is not None
        ]
        if not parts:
            return frame
        body = np.any([_resized(part, (width, height)) for part in parts], axis=0)
        ranges = frame.ranges
        if ranges is not None:
            ranges = replace(ranges, points=ranges.points[ranges.points[:, 2] >= self._range])
        return replace(frame, body=body, ranges=ranges)

    def _staying(self, frame: Frame) -> Mask | None:
        if frame.depth is None or frame.camera is None or not self._range:
            return None
        depth = cv2.resize(frame.depth, CELLS, interpolation=cv2.INTER_NEAREST)
        near = depth < self._range
        if near.any() and frame.base_from_camera is not None:
            near &= _heights(frame, depth) > self._floor + ABOVE_FLOOR
        elapsed = 0 if self._stamp_ns is None else frame.stamp_ns - self._stamp_ns
        self._stamp_ns = frame.stamp_ns
        if elapsed <= 0:  # the first frame, or one of several unrelated photos
            self._share_near = near.astype(np.float32)
        else:
            weight = min(elapsed / SECOND, 1) / SETTLING
            self._share_near += weight * (near - self._share_near) * np.isfinite(depth)
        staying = (self._share_near > 0.5) & (near | np.isnan(depth))
        solid = cv2.erode(staying.view(np.uint8), _NEIGHBOURS)  # without the sensor's speckle
        if not solid.any() or staying.mean() > MOST_OF_VIEW:
            return None
        return cv2.dilate(solid, _NEIGHBOURS, iterations=2).view(bool)


def painted_out(frame: Frame) -> Pixels:
    """The image with the body filled in from its surroundings."""
    if frame.body is None:
        return frame.image
    image, body = (
        cv2.resize(each, PAINTING_SIZE, interpolation=cv2.INTER_AREA)
        for each in (frame.image, frame.body * np.uint8(255))
    )
    filling = cv2.resize(cv2.inpaint(image, body, 2, cv2.INPAINT_NS), frame.body.shape[::-1])
    return cv2.copyTo(filling, frame.body.view(np.uint8), frame.image.copy())


def without_body(found: Segmentation, body: Mask | None) -> Segmentation:
    if body is None:
        return found
    scene = ~body
    return replace(
        found,
        mask=found.mask & scene,
        confidence=found.confidence * scene,
        boundary=found.boundary & scene,
    )


def _read_mask(path: str) -> Mask:
    try:
        grey = read_image(Path(path).expanduser()).max(axis=2)
    except GlassError as error:
        raise GlassError(f"body_mask: {error}") from error
    body: Mask = grey > grey.max() / 2  # some tools save 1 for white
    if not 0 < body.mean() < MOST_OF_VIEW:
        raise GlassError(
            f"body_mask: {path} hides {body.mean():.0%} of the image. Paint the robot white, and "
            f"leave at least {1 - MOST_OF_VIEW:.0%} black"
        )
    return body


def _heights(frame: Frame, depth: Floats) -> Floats:
    assert frame.camera is not None and frame.base_from_camera is not None
    rays = cv2.resize(frame.camera.rays, CELLS, interpolation=cv2.INTER_NEAREST)
    with np.errstate(invalid="ignore"):
        return np.asarray(
            rays @ frame.base_from_camera[2, :3] * depth + frame.base_from_camera[2, 3]
        )


def _resized(mask: Mask, size: tuple[int, int]) -> Mask:
    return cv2.resize(mask.astype(np.uint8), size, interpolation=cv2.INTER_NEAREST).view(bool)
