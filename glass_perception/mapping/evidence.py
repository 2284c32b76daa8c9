"""What one frame shows at the place of each strip."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from glass_perception.arrays import Floats, Integers, Mask
from glass_perception.frame import Frame, Glazing
from glass_perception.mapping.horizon import Horizon
from glass_perception.mapping.strips import Strips
from glass_perception.mapping.viewpoint import Viewpoint, dot

RAIL_HEIGHTS = (0.055, 0.08, 0.11, 0.15, 0.2, 0.25)
BELOW_LINTELS = 1.9
ABOVE_FLOOR = 0.045  # lower points may be the floor, which every pane stands on
OPAQUE_SHARE = 0.6  # a strip with more of its height solid is a post or a wall
SLIP = 0.4  # metres
CLEAR_SHARE = 0.7
FOOT_MARGIN = 0.05  # metres
FOOT_ERROR = 0.025  # of the range: a strip's bottom is the lowest that a ragged mask ever reached
WHOLE_VIEW = 0.95
SIGHT_MARGIN = 1.0  # metres past the range at which panes are placed


class Absence(NamedTuple):
    """For remembered strips that the frame's panes do not account for."""

    unoccluded: Mask
    glassless: Mask  # the network shows no glass at or before the strip
    footless: Mask  # nor any at its foot, so whatever glass shows in line with it is another
    solid: Mask  # something is measured on its plane
    carrying: Mask  # and that is small, as a rail, handle or sticker is
    stripped: Mask  # what it carried has gone


class _Columns(NamedTuple):
    """Strips × heights."""

    shown: Mask
    pixel: Integers  # index into the flattened image
    depth: Floats  # of the strip
    behind: Floats  # how far behind the strip the measured point is; NaN without one
    on_plane: Mask
    on_floor: Mask
    tolerance: Floats


@dataclass(frozen=True, eq=False)
class Evidence:
    frame: Frame
    mask: Mask
    glazing: Glazing
    view: Viewpoint
    robot_height: float
    max_range: float

    @cached_property
    def heights(self) -> Floats:
        upper = np.linspace(0.3, max(BELOW_LINTELS, self.robot_height), 30)
        return np.asarray(np.concatenate([RAIL_HEIGHTS, upper]).astype(np.float32))

    def ahead(self, strips: Strips) -> Mask:
        """Which strips this frame could show."""
        assert self.frame.camera is not None
        rim = self.frame.camera.rays[[0, 0, -1, -1], [0, -1, 0, -1]]
        corners = self.view.to_plan(rim)[0] - self.view.eye
        widest = np.cos(np.abs(np.angle(corners / self.view.heading)).max() + 0.05)
        offsets = strips["place"] - self.view.eye
        ranges = np.abs(offsets)
        in_view = dot(offsets, self.view.heading) > widest * ranges * abs(self.view.heading)
        return np.asarray(in_view & (ranges < self.max_range + SIGHT_MARGIN))

    def sighted(self, strips: Strips) -> Strips:
        """Those of the frame's own strips that have glass in the robot's way, with witnesses."""
        columns = self._columns(strips)
        glass = self.mask.take(columns.pixel) & columns.shown
        # An outline can span an open doorway under a transom, so the mask has the last word.
        low = np.searchsorted(self.heights, self.robot_height) + 1
        in_the_way = glass[:, :low].any(axis=1) | ~columns.shown[:, :low].any(axis=1)
        # Only what spans two heights is sure to be measured again from another place.
        solid = _bits(columns.on_plane) * ~_opaque(columns)
        strips["witness"] = solid & (solid >> np.uint64(1))
        return strips.compress(in_the_way)

    def absence(self, strips: Strips) -> Absence:
        columns = self._columns(strips)
        glazed = columns.shown & (self.heights >= strips["bottom"][:, None])
        needed = CLEAR_SHARE * np.maximum(glazed.sum(axis=1), 1)
        hidden = columns.behind < -columns.tolerance
        beyond = columns.behind > columns.tolerance
        unoccluded = (glazed & ~hidden).sum(axis=1) >= needed
        if self.frame.depth is not None:  # depth cameras give nothing for what is very close
            unoccluded &= beyond.any(axis=1)
        glass = self._glass_in_front(columns) & glazed
        solid = columns.on_plane.any(axis=1)
        carrying = solid & ~_opaque(columns)
        # A rail that is only a little further than remembered is odometry slipping.
        slipped = (beyond & ~columns.on_floor & (columns.behind < SLIP)).any(axis=1)
        stripped = ~solid & ~slipped & (strips["witness"] & _bits(beyond) != 0)
        scanned = self._scanned_behind(strips)
        margin = columns.tolerance[:, 0]
        return Absence(
            unoccluded & (scanned >= -margin),
            (glazed & ~glass).sum(axis=1) >= needed,
            self._footless(strips, columns),
            solid | (np.abs(scanned) < margin),
            carrying,
            stripped,
        )

    def framed(self) -> bool:
        """Whether an edge of the glass is in view, rather than glass from side to side."""
        covered = self.mask[::8, ::8]
        if self.frame.body is not None:
            covered = covered | self.frame.body[::8, ::8]
        return bool(covered.mean() < WHOLE_VIEW)

    def _columns(self, strips: Strips) -> _Columns:
        camera, view, heights = self.frame.camera, self.view, self.heights
        assert camera is not None
        feet = view.to_camera(view.to_world(strips["place"], 0.0)).astype(np.float32)
        up = view.pose[2, :3].astype(np.float32)
        points = np.moveaxis(feet.T[:, :, None] + up[:, None, None] * heights, 0, -1)
        pixels = camera.project(points)
        shown = np.isfinite(pixels[..., 0]) & (heights <= strips["top"][:, None])
        u, v = np.fmax(np.rint(pixels[..., 0]), 0), np.fmax(np.rint(pixels[..., 1]), 0)
        pixel = v.astype(np.int32) * camera.width + u.astype(np.int32)
        if self.frame.body is not None:
            shown &= ~self.frame.body.take(pixel)
        offset = strips["place"] - view.eye
        tolerance = (0.05 + 0.015 * np.abs(offset) + 2 * strips["sigma"])[:, None]
        tolerance, depth = tolerance.astype(np.float32), np.maximum(points[..., 2], 1e-3)
        if self.frame.depth is None:
            ratio = np.full_like(depth, np.nan)
        else:
            ratio = np.where(shown, self.frame.depth.take(pixel) / depth, np.float32(np.nan))
        behind = (ratio - 1) * np.abs(dot(offset, strips["normal"])).astype(np.float32)[:, None]
        eye_height = np.float32(view.eye_height)
        on_floor = eye_height + ratio * (heights - eye_height) < ABOVE_FLOOR
        on_plane = (np.abs(behind) <= tolerance) & ~on_floor
        return _Columns(shown, pixel, depth, behind, on_plane, on_floor, tolerance)

    def _glass_in_front(self, columns: _Columns) -> Mask:
        """Glass that has not been placed well behind the strip, which it may therefore be."""
        assert self.frame.camera is not None
        glass = self.mask.take(columns.pixel) & columns.shown
        pixel = columns.pixel[glass]
        planes = [pane.normal / max(pane.distance, 1e-6) for pane in self.glazing.panes]
        plane = np.array([*planes, (0, 0, 1e6)])[self.glazing.labels.take(pixel)]
        nearness = np.einsum("ij,ij->i", plane, self.frame.camera.rays.reshape(-1, 3)[pixel])
        glass[glass] = nearness * (columns.depth + columns.tolerance)[glass] > 1
        return np.asarray(glass)

    def _footless(self, strips: Strips, columns: _Columns) -> Mask:
        foot = strips["bottom"] + FOOT_MARGIN + FOOT_ERROR * strips["furthest"]
        glazed = columns.shown & (self.heights >= foot[:, None])
        lowest = columns.pixel[np.arange(len(strips)), glazed.argmax(axis=1)]
        return np.asarray(glazed.any(axis=1) & ~self.mask.take(lowest))

    def _scanned_behind(self, strips: Strips) -> Floats:
        """How far behind each strip a scanner's nearest return is; infinite without one."""
        if self.frame.ranges is None:
            return np.full(len(strips), np.inf)
        places, heights = self.view.to_plan(self.frame.ranges.points)
        offset = strips["place"] - self.view.eye
        # Scanners also see parts of the robot, but those cannot hide what the camera sees.
        solid = (heights > 0.1) & (heights < BELOW_LINTELS) & (np.abs(places - self.view.eye) > 0.1)
        returns = Horizon(places[solid] - self.view.eye, half_width=0.01)
        return np.asarray(returns.towards(offset) - np.abs(offset))


def _opaque(columns: _Columns) -> Mask:
    measured = np.isfinite(columns.behind).sum(axis=1)
    return np.asarray(columns.on_plane.sum(axis=1) > OPAQUE_SHARE * measured)


def _bits(rows: Mask) -> Integers:
    padded = np.zeros((len(rows), 64), bool)
    padded[:, : rows.shape[1]] = rows
    return np.packbits(padded, bitorder="little").view("<u8")
