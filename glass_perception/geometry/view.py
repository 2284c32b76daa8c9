"""A coarse, level panorama of a frame, in which everything upright runs along a column.

A cell's direction is (sin bearing, slope, cos bearing) in level axes: x right, y down, z ahead.
Distances are kept as *nearness*, the inverse of the horizontal range. A plane is the vector whose
product with a direction is the nearness there, so fitting one is linear.
"""

from functools import cached_property

import cv2
import numpy as np

from glass_perception.arrays import Floats, Integers, Mask, Pixels
from glass_perception.camera import Camera
from glass_perception.geometry.gravity import level_axes

COLUMNS = 128
STEEPEST_SLOPE = 2.0


def remapped(image: Pixels | Floats, places: Integers) -> Pixels | Floats:
    """The image's values at int16 (column, row) pairs; zero outside it."""
    return cv2.remap(image, places, np.empty(0), cv2.INTER_NEAREST)


class LevelView:
    def __init__(self, camera: Camera, down: Floats, body: Mask | None = None) -> None:
        """The robot's `body` is out of view, so that its edge is no edge of glass."""
        self.camera, self._body = camera, body
        self.level_from_camera = level_axes(down).astype(np.float32)

        stride = max(1, max(camera.width, camera.height) // 160)
        rays = camera.rays[stride // 2 :: stride, stride // 2 :: stride]
        self._pixel_bearings, self._pixel_slopes, _ = self.polar(rays)
        first, last = self._pixel_bearings.min(), self._pixel_bearings.max()
        top, bottom = np.clip(
            [self._pixel_slopes.min(), self._pixel_slopes.max()], -STEEPEST_SLOPE, STEEPEST_SLOPE
        )
        self.step = float(max(last - first, (bottom - top) / 1.5, 1e-3)) / (COLUMNS - 1)
        self.bearings = np.arange(first, last + self.step / 2, self.step, dtype=np.float32)
        self.slopes = np.arange(top, bottom + self.step / 2, self.step, dtype=np.float32)
        self.headings = np.stack([np.sin(self.bearings), np.cos(self.bearings)])
        self._pixels, self._forward = self.look(self.slopes)
        self.visible: Mask = self._pixels[..., 0] >= 0

    def polar(self, points: Floats) -> tuple[Floats, Floats, Floats]:
        """Bearing, slope and nearness of points in the optical frame."""
        x, y, z = (self.level_from_camera @ points.reshape(-1, 3).T).reshape(3, *points.shape[:-1])
        nearness = 1 / np.sqrt(x * x + z * z + 1e-12)
        return np.arctan2(x, z), y * nearness, nearness

    def look(self, slopes: Floats) -> tuple[Integers, Floats]:
        """For these rows of every column: the pixel (-1 if none), and depth per unit of range."""
        right, down, ahead = self.level_from_camera[..., None, None]
        rays = right * self.headings[0] + ahead * self.headings[1] + down * slopes[:, None]
        pixels = np.rint(self.camera.project(np.moveaxis(rays, 0, -1)))
        pixels = np.fmax(pixels, -1).astype(np.int16)
        if self._body is not None:
            pixels[remapped(self._body.view(np.uint8), pixels) > 0] = -1
        return pixels, rays[2]

    def cells_of(self, mask: Mask) -> Mask:
        return remapped(np.ascontiguousarray(mask).view(np.uint8), self._pixels).view(bool)

    def nearness(self, depth: Floats) -> Floats:
        """A depth image as the nearness of each cell, NaN where unknown."""
        cells = remapped(depth, self._pixels)
        return np.asarray(
            self._forward / np.where((cells > 0) & (cells < np.inf), cells, np.float32(np.nan))
        )

    def column_at(self, bearings: Floats) -> Integers:
        return np.asarray(np.rint((bearings - self.bearings[0]) / self.step).astype(np.int16))

    def row_at(self, slopes: Floats) -> Integers:
        rows = np.rint((slopes - self.slopes[0]) / self.step)
        return np.asarray(np.clip(rows, -1, len(self.slopes)).astype(np.int16))

    def to_image(self, cells: Pixels) -> Pixels:
        """Each pixel's cell; zero for pixels that look too steeply up or down."""
        # A pixel on the border may be nearest to a cell that is just out of view.
        cells = np.where(self.visible, cells, cv2.dilate(cells, np.ones((3, 3), np.uint8)))
        coarse = remapped(cells, self._cells)
        size = (self.camera.width, self.camera.height)
        image = cv2.resize(coarse, size, interpolation=cv2.INTER_NEAREST)
        return image if self._body is None else image * ~self._body

    @cached_property
    def _cells(self) -> Integers:
        return np.dstack([self.column_at(self._pixel_bearings), self.row_at(self._pixel_slopes)])
