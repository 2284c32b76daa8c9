"""The default network through the whole pipeline."""

from dataclasses import astuple
from itertools import cycle, islice, product

import numpy as np
import pytest
from scipy.spatial import cKDTree
from support.doorway import SPOILED, KnownMask, RealDoor, View, real_view, stood_before, with_body

from glass_perception import Camera, Frame, Pipeline
from glass_perception.sensors.calibration import read_camera
from glass_perception.sensors.files import read_depth, read_image
from glass_perception.sensors.transforms import moved
from glass_perception.simulation.drive import drive
from glass_perception.simulation.scenes import demo_scene

NO_GLASS = ["03", "04", "10", "14", "15", "18", "19", "20"]


@pytest.fixture(scope="module")
def shipped():
    return Pipeline()


def obstacles_of(view, shipped):
    """In the optical frame, after a second before the view: without odometry, and with it."""
    alone = Pipeline(segmenter=shipped.segmenter).process(Frame(*view))
    result = stood_before(view, KnownMask(alone.mask))
    pose = result.frame.odom_from_camera
    return alone.hazards.obstacles, (result.hazards.obstacles - pose[:3, 3]) @ pose[:3, :3]


def test_a_rendered_door_becomes_obstacles(shipped):
    scene, pipeline = demo_scene(), Pipeline(segmenter=shipped.segmenter)
    for moment in islice(drive(scene, size=(320, 240), rate=2, colour=True), 6, 10):
        obstacles = pipeline.process(moment.frame).hazards.obstacles
    seen = moment.frame.camera.rays[moment.mask] * moment.sight.depth[moment.mask, None]
    glass = moved(seen, moment.frame.odom_from_camera)[:, :2]
    assert len(obstacles) > 100
    assert np.quantile(cKDTree(glass).query(obstacles[:, :2])[0], 0.9) < 0.15


@pytest.mark.parametrize(
    ("name", "spoiled"), [("32", "as it is"), *product(["08", "30", "32"], ["dim", "smeared"])]
)
def test_a_real_door_in_a_poor_image_becomes_obstacles(data, shipped, name, spoiled):
    door = RealDoor(data, name)
    view = door.view._replace(image=SPOILED[spoiled](door.view.image))
    for obstacles in obstacles_of(view, shipped):
        assert len(obstacles) > 150
        assert abs(obstacles @ door.normal - door.distance).max() < 0.15


@pytest.mark.parametrize(
    ("name", "spoiled"), [*zip(NO_GLASS, cycle(["dim", "smeared"])), ("37", "as it is")]
)
def test_a_poor_image_without_glass_leaves_no_obstacle(data, shipped, name, spoiled):
    view = real_view(data, name)
    view = view._replace(image=SPOILED[spoiled](view.image))
    assert not any(map(len, obstacles_of(view, shipped)))


@pytest.mark.parametrize("name", ["04", "14", "18", "20"])
def test_the_robots_own_tray_and_posts_are_no_door(data, shipped, name):
    assert not any(map(len, obstacles_of(with_body(real_view(data, name)), shipped)))


def test_a_camera_on_its_side_finds_the_same_door(data, shipped):
    door = RealDoor(data)
    image, depth, (width, height, fx, fy, cx, cy, *_) = *door.view[:2], astuple(door.view.camera)
    view = View(np.rot90(image), np.rot90(depth), Camera(height, width, fy, fx, cy, width - 1 - cx))
    rolled = np.array([[0, 0, 1, 0], [0, 1, 0, 0], [-1, 0, 0, 0.8], [0, 0, 0, 1.0]])
    result = Pipeline(segmenter=shipped.segmenter).process(Frame(*view, base_from_camera=rolled))
    assert np.array_equal(np.rot90(result.mask, -1), shipped.process(Frame(image)).mask)
    assert np.median(result.hazards.obstacles[:, 2]) == pytest.approx(door.distance, abs=0.15)


@pytest.mark.parametrize("name", ["08", "30", "32"])
def test_the_shipped_model_places_real_doors(data, shipped, name):
    door = RealDoor(data, name)
    points = door.view.camera.rays * shipped.process(Frame(*door.view)).depth[..., None]
    assert door.share_found(points.reshape(-1, 3)) >= 0.9


@pytest.mark.parametrize(
    ("folder", "name"), [("realsense", "10"), ("realsense", "18"), ("corridor", "099")]
)
def test_the_shipped_model_leaves_posters_and_holes_alone(data, shipped, folder, name):
    source = data / folder
    depth = read_depth(source / "depth" / f"{name}.png")
    image, camera = (
        read_image(source / "image" / f"{name}.jpg"),
        read_camera(source / "camera.yaml"),
    )
    rectified = shipped.process(Frame(image, depth, camera)).depth
    assert np.mean((rectified < depth - 0.15) | (np.isnan(depth) & ~np.isnan(rectified))) <= 0.005
