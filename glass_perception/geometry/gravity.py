"""Which way is down, from the robot's transforms or from the floor and walls in the depth."""

import cv2
import numpy as np

from glass_perception.arrays import Floats
from glass_perception.frame import Frame

PATCHES_ACROSS = 32
# How far a surface may be from level or upright and still count, narrowing as the estimate settles.
LEEWAYS = np.sin(np.radians([40, 30, 20, 12, 8]))


def known_down(frame: Frame) -> Floats | None:
    """The direction of gravity in the optical frame, if the transforms give it."""
    pose = frame.odom_from_camera if frame.base_from_camera is None else frame.base_from_camera
    return None if pose is None else -pose[2, :3]


def find_down(frame: Frame) -> Floats:
    """The direction of gravity in the optical frame. With no evidence, the image's own."""
    if (known := known_down(frame)) is not None:
        return known
    down = np.array([0.0, 1.0, 0.0])
    if frame.depth is None or frame.camera is None:
        return down
    normals = _surface_normals(frame.depth, frame.camera.rays)
    for leeway in LEEWAYS:
        cosines = np.abs(normals @ down)
        walls, floors = normals[cosines < leeway], normals[cosines**2 > 1 - leeway**2]
        # The last term settles what the surfaces leave open, such as the roll before a lone wall.
        cost = walls.T @ walls - floors.T @ floors - (1 + len(walls) / 50) * np.outer(down, down)
        best = np.linalg.eigh(cost)[1][:, 0]
        down = best if best @ down > 0 else -best
    return down


def level_axes(down: Floats) -> Floats:
    """Right, down and ahead, as rows in the optical frame."""
    # A camera that looks straight down has no heading but the top of its image.
    right = np.cross(down, [0, -1e-6, 1])
    right /= np.linalg.norm(right)
    return np.array([right, down, np.cross(right, down)])


def _surface_normals(depth: Floats, rays: Floats) -> Floats:
    step = max(1, max(depth.shape) // PATCHES_ACROSS)
    with np.errstate(divide="ignore", invalid="ignore"):
        points = rays[::step, ::step] * depth[::step, ::step, None]
        across = points[1:-1, 2:] - points[1:-1, :-2]
        along = points[2:, 1:-1] - points[:-2, 1:-1]
        normals = np.cross(across, along)
        normals /= np.sqrt(np.einsum("ijk,ijk->ij", normals, normals))[..., None]
        inverse = 1 / points[..., 2]
        # Inverse depth is linear over a plane, so this drops the patches that span an edge.
        flat = np.abs(cv2.Laplacian(inverse, -1)) < 0.1 * inverse
    return np.asarray(normals[flat[1:-1, 1:-1] & np.isfinite(normals[..., 0])], np.float64)
