"""Scenes for tests of the plumbing: a drawn glass door, and a real one."""

import json
from typing import NamedTuple

import cv2
import numpy as np

from glass_perception.camera import Camera
from glass_perception.frame import Frame, Segmentation
from glass_perception.geometry.gravity import find_down, level_axes
from glass_perception.pipeline import Pipeline
from glass_perception.sensors.calibration import read_camera
from glass_perception.sensors.files import read_depth, read_image
from glass_perception.simulation.spoiling import dimmed, smeared

CAMERA = Camera(320, 240, 200.0, 200.0, 159.5, 119.5)
CAMERA_HEIGHT = 1.0
DOOR_DISTANCE = 2.0
PANE = np.s_[40:200, 110:210]
SPOILED = {
    "as it is": lambda image: image,
    "dim": lambda image: dimmed(image, 0.2),
    "smeared": lambda image: smeared(image, 9),
    "dim and smeared": lambda image: dimmed(smeared(image, 9), 0.2),
}


class View(NamedTuple):
    image: np.ndarray
    depth: np.ndarray
    camera: Camera


def drawn_door(glass=True):
    """A wall with a blue pane, through which the depth sees 3 m further."""
    checks = (
        np.random.default_rng(0).integers(70, 180, (30, 40), np.uint8).repeat(8, 0).repeat(8, 1)
    )
    image = np.dstack([checks] * 3)
    surface = np.full(checks.shape, DOOR_DISTANCE, np.float32)
    if glass:
        image[PANE][..., 2] = 255
        surface[PANE] += 3
    down = CAMERA.rays[..., 1]
    floor = np.where(down > 0, CAMERA_HEIGHT / np.maximum(down, 1e-6), np.inf)
    return View(image, np.minimum(surface, floor).astype(np.float32), CAMERA)


def tray_and_posts(shape):
    rows, columns = np.indices(shape) / np.reshape(shape, (2, 1, 1))
    return (rows > 0.8) | (abs(abs(columns - 0.5) - 0.335) < 0.025)


def with_body(view):
    """As the camera of a robot with a tray and two posts 0.3 m ahead would see it."""
    body, image, depth = tray_and_posts(view.depth.shape), view.image.copy(), view.depth.copy()
    image[body], depth[body] = 35, 0.3
    return View(image, depth, view.camera)


class KnownMask:
    """A segmenter that gives a fixed mask, or else calls blue pixels glass."""

    description = "known masks on cpu"

    def __init__(self, mask=None):
        self.mask = mask

    def __call__(self, image, threshold):
        mask = image[..., 2] > 240 if self.mask is None else self.mask
        confidence = mask * np.uint8(204)
        mask = confidence > 255 * threshold
        edge = cv2.morphologyEx(mask.view(np.uint8), cv2.MORPH_GRADIENT, np.ones((3, 3))) > 0
        return Segmentation(mask, confidence, edge)


def level_mount(view):
    """The camera on a base whose z is up, as the view's floor and walls show it."""
    mount, (right, down, ahead) = np.eye(4), level_axes(find_down(Frame(*view)))
    mount[:3, :3], mount[2, 3] = (ahead, -right, -down), CAMERA_HEIGHT
    return mount


def stood_before(view, segmenter, odom_from_base=None):
    """The result after a second of one view, on a robot with odometry."""
    mount, pipeline = level_mount(view), Pipeline(segmenter=segmenter)
    pose = mount if odom_from_base is None else odom_from_base @ mount
    for number in range(1, 6):
        result = pipeline.process(Frame(*view, number * 200_000_000, "optical", None, mount, pose))
    return result


def real_view(data, name):
    folder = data / "realsense"
    return View(
        read_image(folder / "image" / f"{name}.jpg"),
        read_depth(folder / "depth" / f"{name}.png"),
        read_camera(folder / "camera.yaml"),
    )


class RealDoor:
    """A RealSense frame of a glass door, with its labelled mask and plane."""

    def __init__(self, data, name="30"):
        folder = data / "realsense"
        self.view = real_view(data, name)
        self.mask = read_image(folder / "mask" / f"{name}.png")[..., 0] > 127
        plane = json.loads((folder / "labels.json").read_text())["planes"][name]
        self.normal, self.distance = np.array(plane["normal"]), plane["distance_m"]

    def share_found(self, points):
        """The share of the labelled pane's pixels at which a cloud has a point on its plane."""
        on_plane = points[abs(points @ self.normal - self.distance) < 0.1]
        pixels = self.view.camera.project(on_plane)
        columns, rows = pixels[np.isfinite(pixels[:, 0])].round().astype(int).T
        return self.mask[rows, columns].sum() / self.mask.sum()
