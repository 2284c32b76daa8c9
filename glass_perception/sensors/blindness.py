"""When the camera cannot see, so that an empty cloud would be a lie."""

import numpy as np

from glass_perception.arrays import Floats
from glass_perception.errors import CannotSeeError
from glass_perception.frame import Frame, Quality
from glass_perception.sensors.headers import SECOND
from glass_perception.sensors.quality import REMEDIES

CLOSE_WALL = 1.0  # metres, as are the next two
WALL_RELIEF = 0.5
WALL_TRAVEL = 2.0  # a robot that has come this far has left the wall that filled its view
SAMPLES_ACROSS = 32
TOO_POOR = (Quality.FLAT, Quality.BLACK, Quality.WHITE)


class BlindnessWatch:
    """Lets a moment of useless images pass, such as while the exposure settles."""

    def __init__(self) -> None:
        self._seeing_ns: int | None = None
        self._flat_since: Floats | None = None  # where the camera was

    def check(self, frame: Frame, quality: Quality, timeout: float) -> None:
        """Raises CannotSeeError once no image has been of use for `timeout` seconds, unless 0."""
        if self._sees(frame, quality):
            self._seeing_ns = frame.stamp_ns
        elif timeout and not (
            self._seeing_ns is not None and 0 < frame.stamp_ns - self._seeing_ns <= timeout * SECOND
        ):
            raise CannotSeeError(
                f"the image is {quality.value}, too poor to find glass in: {REMEDIES[quality]}"
            )

    def _sees(self, frame: Frame, quality: Quality) -> bool:
        if quality not in TOO_POOR:
            self._flat_since = None
            return True
        # A plain wall gives such images too, and the robot must be able to turn away from it.
        if len(points := _measured(frame)):
            close = np.quantile(points[:, 2], 0.9) < CLOSE_WALL
            return bool(close or (quality is Quality.FLAT and _is_one_surface(points)))
        return quality is Quality.FLAT and self._travelled(frame) < WALL_TRAVEL

    def _travelled(self, frame: Frame) -> float:
        if frame.odom_from_camera is None:
            return 0.0
        place = frame.odom_from_camera[:3, 3]
        if self._flat_since is None:
            self._flat_since = place
        return float(np.linalg.norm(place - self._flat_since))


def _measured(frame: Frame) -> Floats:
    """Points from all over the image; none unless the depth covers a good part of it."""
    if frame.depth is None or frame.camera is None:
        return np.empty((0, 3))
    step = max(1, frame.camera.width // SAMPLES_ACROSS)
    depth = frame.depth[::step, ::step]
    known = np.isfinite(depth)
    if frame.body is not None:
        known &= ~frame.body[::step, ::step]
    known &= known.mean() > 0.25
    return np.asarray(frame.camera.rays[::step, ::step][known] * depth[known, None])


def _is_one_surface(points: Floats) -> bool:
    centred = points - points.mean(axis=0)
    normal = np.linalg.eigh(centred.T @ centred)[1][:, 0]
    return bool(np.ptp(np.quantile(centred @ normal, [0.05, 0.95])) < WALL_RELIEF)
