"""Remembers glass over a drive, and publishes it as obstacle and clearing points."""

from collections import deque
from dataclasses import replace

import numpy as np

from glass_perception.arrays import Floats, Integers, Mask
from glass_perception.frame import Frame, Glazing, Hazards, Pane, Quality
from glass_perception.mapping.clearing import Ledger
from glass_perception.mapping.evidence import Evidence
from glass_perception.mapping.fusion import SAME_PLANE
from glass_perception.mapping.horizon import Horizon
from glass_perception.mapping.lattice import SPACING, snapped
from glass_perception.mapping.store import StripStore
from glass_perception.mapping.strips import (
    NO_STRIPS,
    Strips,
    cut_strips,
    is_bound,
    join,
    outline_panes,
)
from glass_perception.mapping.viewpoint import Places, Viewpoint
from glass_perception.settings.mapping import MappingSettings

MOST_MARKS = 8_000  # strips: 200 m of glass, and 0.3 MB in three rows
LOWEST_ROW = 0.1  # above the floor
MONITOR_ROW = 0.3  # above the base frame; Nav2's collision monitor watches 0.05 to 0.5 m
TIME_JUMP = 0.5  # seconds; a smaller step back is two frames out of order
STEP_LIMITS = (0.01, 1.0)  # seconds that one frame can stand for
MURKY = (Quality.DARK, Quality.FLAT, Quality.BLACK, Quality.WHITE)
BOUND_RANGE = 3.0  # metres
HELD_RANGE = 1.5  # metres; remembered glass this close is published even without odometry


class PaneMemory:
    """Everything that is known about the glass around one camera."""

    def __init__(self, settings: MappingSettings) -> None:
        self.settings = settings
        self._store = StripStore()
        self._ledger = Ledger()
        self._stamp_ns: int | None = None
        self._odom_frame = ""
        self._located: tuple[int, Viewpoint] | None = None  # the last frame with odometry
        # Without odometry: the strips since the last good frame, and the marks of each frame.
        self._glimpse = NO_STRIPS
        self._glimpse_ledger = Ledger()
        self._unlocated: deque[tuple[int, Floats]] = deque(maxlen=60)

    def clear(self) -> None:
        """Forgets all glass. The marks that it left still get their clearing rays."""
        self._store = StripStore()
        self._glimpse = NO_STRIPS

    def update(self, frame: Frame, mask: Mask, glazing: Glazing, quality: Quality) -> Hazards:
        seconds = self._advance(frame.stamp_ns)
        view = Viewpoint.of(frame, self.settings.floor_offset)
        height = self.settings.robot_height
        evidence = Evidence(frame, mask, glazing, view, height, self.settings.max_range)
        seen = cut_strips(glazing.panes, view, height)
        if view.floor_known:
            seen = evidence.sighted(seen)
        good = quality is Quality.GOOD
        if quality in MURKY and not evidence.framed():
            seen = NO_STRIPS  # a network takes murk for a pane that fills the view
        if frame.odom_from_camera is None:
            return self._frame_by_frame(frame, seen, view, good, seconds)

        if frame.odom_frame != self._odom_frame:  # places in one frame mean nothing in another
            self._odom_frame, self._store = frame.odom_frame, StripStore()
        self._locate_marks(frame.stamp_ns, view)
        self._store.travel(view.eye, self.settings.forget_after)
        self._store.observe(seen, evidence, seconds, good)
        strips = self._store.strips
        marked = _nearest_first(strips, np.flatnonzero(_in_the_way(strips, view)), view)
        glass = np.concatenate([strips["place"], seen["place"]])
        rays = self._ledger.settle(marked["place"], glass, _sure(seen, good), view.eye, seconds)
        obstacles, clearing = self._clouds(marked, rays, view)
        outlined = marked.compress(np.abs(marked["place"] - view.eye) < self.settings.max_range)
        return Hazards(True, outline_panes(outlined, view), obstacles, clearing)

    def known_panes(self) -> tuple[Pane, ...] | None:
        """All the marked glass, however far off, in the odometry frame; None without one."""
        if self._located is None:
            return None
        view, strips = self._located[1], self._store.everything
        return outline_panes(strips.compress(_in_the_way(strips, view)), view)

    def _advance(self, stamp_ns: int) -> float:
        elapsed = np.inf if self._stamp_ns is None else (stamp_ns - self._stamp_ns) / 1e9
        self._stamp_ns = stamp_ns
        if elapsed < -TIME_JUMP:
            self.clear()
        return float(np.clip(elapsed, *STEP_LIMITS))

    def _frame_by_frame(
        self, frame: Frame, seen: Strips, view: Viewpoint, good: bool, seconds: float
    ) -> Hazards:
        self._glimpse = seen if good else _added(self._glimpse, seen, view)
        strips = join(self._glimpse, self._held(view))
        marked = _nearest_first(strips, np.arange(len(strips)), view)
        places = marked["place"]
        glass = np.concatenate([places, seen["place"]])
        rays = self._glimpse_ledger.settle(places, glass, _sure(seen, good), view.eye, seconds)
        if self._store.strips["confirmed"].any():
            rays = rays[:0]  # any ray might cross glass whose place is now unknown
        obstacles, clearing = (view.to_camera(each) for each in self._clouds(marked, rays, view))
        self._unlocated.append((frame.stamp_ns, obstacles[1::3]))
        panes = tuple(_seen_from(view, pane) for pane in outline_panes(marked, view))
        return Hazards(False, panes, obstacles, clearing)

    def _held(self, view: Viewpoint) -> Strips:
        """Glass that was close when odometry stopped, as if the robot had not moved since."""
        if self._located is None:
            return NO_STRIPS
        last, strips = self._located[1], self._store.strips
        held = strips.compress(strips["confirmed"] & (abs(strips["place"] - last.eye) < HELD_RANGE))
        turn = np.exp(1j * np.angle(view.heading / last.heading))
        held["place"] = view.eye + (held["place"] - last.eye) * turn
        held["pane_normal"] *= turn
        held["pane"] *= -1  # apart from this frame's own
        for field in ("bottom", "top"):
            held[field] += view.eye_height - last.eye_height
        return held

    def _locate_marks(self, stamp_ns: int, view: Viewpoint) -> None:
        """Owes rays to the marks made without odometry, assuming steady motion through the gap."""
        began, before = self._located or (stamp_ns, view)
        while self._unlocated:
            marked_ns, points = self._unlocated.popleft()
            share = np.clip((marked_ns - began) / max(stamp_ns - began, 1), 0, 1)
            start, end = before.to_plan(points)[0], view.to_plan(points)[0]
            self._ledger.owe(start + share * (end - start))
        self._located = (stamp_ns, view)
        self._glimpse, self._glimpse_ledger = NO_STRIPS, Ledger()

    def _clouds(self, marked: Strips, rays: Places, view: Viewpoint) -> tuple[Floats, Floats]:
        limit = self.settings.robot_height
        top = np.minimum(marked["top"], limit)
        if view.floor_known:
            middle = min(max(self.settings.floor_offset, 0) + MONITOR_ROW, limit)
            rows = np.broadcast_arrays(LOWEST_ROW, middle, np.maximum(top, LOWEST_ROW))
        else:
            middle, rows = (
                0.0,
                np.broadcast_arrays(marked["bottom"], (marked["bottom"] + top) / 2, top),
            )
        obstacles = view.to_world(snapped(marked["place"])[:, None], np.stack(rows, axis=1))
        return obstacles.reshape(-1, 3), view.to_world(rays, middle)


def _in_the_way(strips: Strips, view: Viewpoint) -> Mask:
    """Glass without a distance is marked only once the robot has been close to its bound."""
    closest = np.minimum(np.abs(strips["place"] - view.eye), strips["nearest"])
    return np.asarray(strips["confirmed"] & (~is_bound(strips) | (closest < BOUND_RANGE)))


def _added(old: Strips, seen: Strips, view: Viewpoint) -> Strips:
    """What was seen, and the old strips that it does not stand at or before."""
    offsets = old["place"] - view.eye
    glass = Horizon(seen["place"] - view.eye, half_width=SPACING).towards(offsets)
    kept = old.compress(glass > np.abs(offsets) + SAME_PLANE)
    kept["pane"] += seen["pane"].max(initial=0)
    return join(seen, kept)


def _sure(seen: Strips, good: bool) -> Places:
    """Only a good frame shows that the space around its glass is free."""
    return seen["place"] if good else NO_STRIPS["place"]


def _nearest_first(strips: Strips, chosen: Integers, view: Viewpoint) -> Strips:
    order = np.argsort(np.abs(snapped(strips["place"][chosen]) - view.eye))
    return np.asarray(strips.take(chosen[order[:MOST_MARKS]]))


def _seen_from(view: Viewpoint, pane: Pane) -> Pane:
    normal, corners = pane.normal @ view.pose[:3, :3], view.to_camera(pane.corners)
    return replace(pane, normal=normal, distance=float(normal @ corners[0]), corners=corners)
