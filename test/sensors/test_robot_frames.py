"""The odometry frame and the base frame are found in the TF trees of real robots."""

from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
import yaml
from support.sensor_messages import Driver, pose

from glass_perception.sensors.assembler import FrameAssembler
from glass_perception.sensors.topics import Role
from glass_perception.settings.inputs import InputSettings

GRAPHS = Path(__file__).parent / "graphs"
PLAIN = ("odom", "base_link")
REAL = {
    **dict.fromkeys(["nav2_tb4", "nav2_tb4_namespaced", "stretch_2_navigation"], PLAIN),
    **dict.fromkeys(["stretch_3", "turtlebot4", "turtlebot4_gazebo"], PLAIN),
    **dict.fromkeys(["zed_4", "zed_5_1", "zed_5_1_nitros"], ("odom", "")),
    **dict.fromkeys(["gazebo_rgbd", "oak_2", "orbbec_femto_bolt", "realsense_d435i"], ("", "")),
    "turtlebot4_gazebo_namespaced": PLAIN,
    "stretch_2": ("", "base_link"),
    "spot": ("spot/odom", "spot/body"),
}


def captured(static, moving=(), camera="camera", **settings):
    """The frames that were chosen, and the capture. Links are (child, parent), each 1 m long."""
    assembler, driver = FrameAssembler(InputSettings(**settings), {Role.IMAGE: "/image"}), Driver()
    for role, links in ((Role.TF_STATIC, static), (Role.TF, moving)):
        for child, parent in links:
            assembler.add(role, driver.at(100, parent).tf(child, pose(x=1)), 0)
    assembler.add(Role.IMAGE, driver.at(100, camera).colour(np.zeros((2, 2, 3), np.uint8)), 0)
    (capture,) = assembler.ready()
    return (assembler.odom_frame, assembler.base_frame), capture


def links(tree):
    """Of branches that are written from the top down, with commas between them."""
    return [link for branch in tree.split(",") for link in pairwise(reversed(branch.split()))]


@pytest.mark.parametrize(("robot", "expected"), REAL.items())
def test_every_camera_of_a_real_robot_finds_its_frames(robot, expected):
    graph = yaml.safe_load((GRAPHS / f"{robot}.yaml").read_text())
    for camera in set(filter(None, graph["image_frames"].values())):
        found, capture = captured(graph["frames"].items(), graph["moving_frames"].items(), camera)
        assert found == expected
        poses = capture.odom_from_camera, capture.base_from_camera
        assert [each is not None for each in poses] == [bool(name) for name in expected]
        assert ("floor_offset" in capture.notices.get("base_frame", "")) == (robot == "spot")


@pytest.mark.parametrize(
    ("tree", "odom", "base"),
    [
        ("map r1/odom r1/base_footprint r1/base_link camera", "r1/odom", "r1/base_link"),
        ("r1_odom r1_base_link arm_base_link gripper_body camera", "r1_odom", "r1_base_link"),
        ("odom base_footprint chassis camera", "odom", "base_footprint"),
        ("odom_combined base_footprint base_link camera", "odom_combined", "base_link"),
        ("map base_link camera", "", "base_link"),
        ("camera_body camera", "", ""),
        ("s/vision s/body camera, s/body s/odom", "s/odom", "s/body"),
        ("r1/odom zed_link camera, zed_link r1/base_link", "r1/odom", "r1/base_link"),
        # Another robot has the plain names.
        ("map r1/odom r1/base_link camera, map odom base_link", "r1/odom", "r1/base_link"),
        ("map r1/odom chassis camera, map odom base_link", "r1/odom", ""),
        ("odom r1/base_link camera, odom base_link", "odom", "r1/base_link"),
        ("map r1/base_link camera, map r2/odom r2/base_link", "", "r1/base_link"),
        # This robot has them, though not both above the camera.
        ("odom base_footprint camera, base_footprint base_link", *PLAIN),
        ("odom base_footprint camera, odom base_link", *PLAIN),
        ("odom zed_link camera, zed_link base_link", *PLAIN),
        ("odom base_link arm/base_link camera", *PLAIN),
        ("t265_odom_frame base_link camera, base_link odom", *PLAIN),
    ],
)
def test_frames_are_found_under_other_names(tree, odom, base):
    found, capture = captured(links(tree))
    assert found == (odom, base) and capture.decode().odom_frame == odom


def test_where_several_fit_the_notice_lists_them_and_one_can_be_named():
    tree = links("fleet/odom r1/odom r1/base_footprint arm/base_link camera")
    found, capture = captured(tree)
    assert found == ("", "") and capture.odom_from_camera is None
    assert "odom_frame to one of r1/odom, fleet/odom" in capture.notices["odom"]
    assert "base_frame to one of arm/base_link, r1/base_footprint" in capture.notices["base"]
    _, capture = captured(tree, odom_frame="/r1/odom", base_frame="r1/base_footprint")
    assert (capture.odom_from_camera[0, 3], capture.base_from_camera[0, 3]) == (3, 2)
    assert not capture.notices


def test_where_none_fits_the_notice_lists_what_is_above_the_camera():
    _, capture = captured(links("map chassis camera"))
    assert "under chassis, map; publish it, or set base_frame" in capture.notices["base"]


def test_empty_names_switch_the_frames_off_without_a_notice():
    found, capture = captured(links("odom base_link camera"), odom_frame="", base_frame="")
    assert found == ("", "") and capture.base_from_camera is None and not capture.notices
