"""A drive seen from above: the path, the panes and, to place them by, the walls."""

from typing import Any

import numpy as np

from glass_perception.arrays import Floats
from glass_perception.frame import Frame
from glass_perception.result import Result

_MOST_PLACES = 2000
_MOST_WALL_CELLS = 20_000
_MOST_PANES = 2000
_PANES_IN_VIEW = 60
_SURVEY_PERIOD = 0.5  # seconds between looks at the walls and panes
_WALL_RANGE = 6.0
_WALL_BAND = 0.1  # above and below the camera
# Without odometry, the plan's x is the camera's right and its y is ahead.
_PLAN_FROM_OPTICAL = np.array([[1.0, 0, 0, 0], [0, 0, 1, 0], [0, -1, 0, 0], [0, 0, 0, 1]])


def nearest_glass(result: Result) -> float | None:
    """The level distance from the camera to the nearest obstacle point."""
    if not len(result.hazards.obstacles):
        return None
    camera, plan_from_hazards = _poses(result)
    point = _in_plan(result.hazards.obstacles[:1], plan_from_hazards)[0]
    return float(np.linalg.norm(point[:2] - camera[:2, 3]))


def plan_of(result: Result) -> dict[str, Any]:
    """The camera's place and heading, and the nearest known panes as lines."""
    camera, plan_from_hazards = _poses(result)
    lines = [
        (_ends(_in_plan(pane.corners, plan_from_hazards)[:, :2]), pane.source.value)
        for pane in result.hazards.panes
    ]
    lines.sort(key=lambda line: float(np.linalg.norm(line[0] - camera[:2, 3], axis=1).min()))
    return {
        "in_odom": result.hazards.in_odom,
        "camera": _rounded(np.array([*camera[:2, 3], np.arctan2(camera[1, 2], camera[0, 2])])),
        "panes": [[*_rounded(ends), source] for ends, source in lines[:_PANES_IN_VIEW]],
    }


class TopView:
    """Grows coarser instead of larger."""

    def __init__(self) -> None:
        self.driven = 0.0
        self._path: list[Floats] = []
        self._place: Floats | None = None
        self._step, self._wall_cell, self._pane_cell = 0.05, 0.05, 0.25
        self._walls: set[tuple[int, ...]] = set()
        self._panes: dict[tuple[int, ...], list[float]] = {}
        self._surveyed = -np.inf

    def add(self, seconds: float, result: Result) -> None:
        pose = result.frame.odom_from_camera
        if pose is None or not result.hazards.in_odom:
            return
        self._follow(pose[:2, 3].copy())
        if seconds >= self._surveyed + _SURVEY_PERIOD:
            self._surveyed = seconds
            self._add_walls(result.frame, pose)
            self._add_panes([pane[:4] for pane in plan_of(result)["panes"]])

    def as_json(self) -> dict[str, Any]:
        return {
            "path": [_rounded(place) for place in self._path],
            "wall_cell": self._wall_cell,
            "walls": sorted(self._walls),
            "panes": list(self._panes.values()),
        }

    def _follow(self, place: Floats) -> None:
        if self._place is not None:
            self.driven += float(np.linalg.norm(place - self._place))
        self._place = place
        if not self._path or np.linalg.norm(place - self._path[-1]) >= self._step:
            self._path.append(place)
        if len(self._path) > _MOST_PLACES:
            self._path, self._step = self._path[::2], 2 * self._step

    def _add_walls(self, frame: Frame, pose: Floats) -> None:
        if frame.ranges:
            points = frame.ranges.points[:: 1 + len(frame.ranges.points) // 5000]
        elif frame.depth is not None and frame.camera:
            step = 1 + frame.camera.width // 100
            points = frame.camera.rays[::step, ::step] * frame.depth[::step, ::step, None]
        else:
            return
        points = _in_plan(points[np.linalg.norm(points, axis=-1) < _WALL_RANGE], pose)
        height = (_in_plan(frame.ranges.origin, pose) if frame.ranges else pose[:3, 3])[2]
        level = points[abs(points[:, 2] - height) < _WALL_BAND, :2]
        self._walls.update(map(tuple, np.floor(level / self._wall_cell).astype(int).tolist()))
        if len(self._walls) > _MOST_WALL_CELLS:
            self._walls = {(x // 2, y // 2) for x, y in self._walls}
            self._wall_cell *= 2

    def _add_panes(self, lines: list[list[float]]) -> None:
        self._panes.update(
            (tuple(round(value / self._pane_cell) for value in line), line) for line in lines
        )
        if len(self._panes) > _MOST_PANES:
            kept, self._panes = list(self._panes.values()), {}
            self._pane_cell *= 2
            self._add_panes(kept)


def _poses(result: Result) -> tuple[Floats, Floats]:
    """The camera's pose in the plan, and the transform that takes the hazards there."""
    pose = result.frame.odom_from_camera
    if result.hazards.in_odom and pose is not None:
        return pose, np.eye(4)
    return _PLAN_FROM_OPTICAL, _PLAN_FROM_OPTICAL


def _in_plan(points: Floats, transform: Floats) -> Floats:
    """In double precision, since the plan's origin may be thousands of km away."""
    return np.asarray(points @ transform[:3, :3].T + transform[:3, 3], np.float64)


def _ends(corners: Floats) -> Floats:
    along = corners[:, np.ptp(corners, axis=0).argmax()]
    return corners[[along.argmin(), along.argmax()]]


def _rounded(values: Floats) -> list[float]:
    rounded: list[float] = values.astype(float).round(2).ravel().tolist()
    return rounded
