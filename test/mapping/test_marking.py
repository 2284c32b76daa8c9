"""Which sightings become obstacles, and where their points are."""

from dataclasses import replace

import numpy as np
import pytest
from support.placed_robot import GLASS, PAINT, Robot, doorway, pane
from support.remembered_doors import FRAMELESS, OPEN, RAILED, RATES, knowing

from glass_perception.frame import Pane, RangeSource
from glass_perception.simulation.surfaces import planar_pose, upright


@pytest.mark.parametrize("rate", RATES)
def test_one_frame_is_no_obstacle_but_a_second_of_frames_is(rate):
    robot = Robot(rate)
    robot.look(OPEN, 2.5, 0)
    assert len(robot.look(RAILED, 2.5, 0).obstacles) == 0
    robot.look(RAILED, 2.5, 1)
    assert robot.marks()


@pytest.mark.parametrize("rate", RATES)
def test_rare_false_detections_never_add_up(rate):
    robot = Robot(rate)
    for _ in range(6):
        robot.look(FRAMELESS, 2.5, 0)
        robot.look(OPEN, 2.5, 6 / rate)
    assert not any(len(hazards.obstacles) for _, hazards in robot.history)


def test_glass_that_shows_in_every_other_frame_is_confirmed():
    robot = Robot()
    for number in range(12):
        robot.look(FRAMELESS, 2.5, 0, missed=number % 2 == 1)
    assert robot.marks()


def test_obstacles_are_fine_low_and_nearest_first():
    points = knowing(OPEN + pane(bottom=0.9), robot_height=1.2).hazards.obstacles
    assert np.diff(np.unique(points[:, 1])).max() < 0.03
    assert np.unique(points[:, 2]) == pytest.approx([0.1, 0.3, 1.2])
    assert np.diff(np.hypot(points[:, 0] + 2.5, points[:, 1])).min() > -1e-5


def test_a_window_above_the_robot_is_no_obstacle():
    assert len(Robot(robot_height=0.6).look(OPEN + pane(bottom=0.9), 2.5, 2).obstacles) == 0


def test_heights_count_from_the_floor_when_the_base_frame_is_above_it():
    robot = Robot(floor_offset=0.4)
    frame_on_floor = planar_pose(-2.6, 0, 0)
    base = np.array([[0, 0, 1, 0.1], [-1, 0, 0, 0], [0, -1, 0, 0.2], [0, 0, 0, 1.0]])
    hazards = robot.look(RAILED, 2.5, base_from_camera=base, odom_from_camera=frame_on_floor @ base)
    assert np.unique(hazards.obstacles[:, 2]) == pytest.approx([-0.3, 0.3, 1.1])


def test_an_outline_that_spans_an_open_doorway_marks_only_the_glass():
    def widened(each):
        corners = each.corners.copy()
        corners[:, 0], corners[:, 1] = [-1.2, 1.2, 1.2, -1.2], [0.6, 0.6, -2, -2]
        return replace(each, corners=corners)

    parts = doorway(half=1.2) + [
        upright((0, a), (0, b), 0, 2.1, GLASS) for a, b in ((-1.2, -0.5), (0.5, 1.2))
    ]
    parts += [upright((0, y - 0.04), (0, y + 0.04), 0, 2.1, PAINT) for y in (-0.5, 0.5)]
    robot = Robot()
    assert len(robot.look(parts, 3, 2, panes=widened).obstacles) > 100
    assert robot.is_free()


def test_a_glass_table_is_outlined():
    corners = np.array([[-0.5, 0.2, 2], [0.5, 0.2, 2], [0.5, 0.2, 3], [-0.5, 0.2, 3]])
    table = Pane(np.array([0, 1.0, 0]), 0.2, corners, RangeSource.DEPTH)
    points = Robot().look(FRAMELESS, 2.5, 2, panes=lambda _: table).obstacles
    assert points[:, 0].min() == pytest.approx(-0.5, abs=0.03)
    assert points[:, 0].max() == pytest.approx(0.5, abs=0.03)
    assert points[:, 2].max() == pytest.approx(0.4)


@pytest.mark.parametrize(
    ("start", "end", "trimmed"), [(-1j, 1j, 0), (0.9j, 2 + 0.9j, 0.14), (0.3j, 1 + 0.3j, 0.28)]
)
def test_only_glass_seen_edge_on_is_marked_short_of_its_far_end(start, end, trimmed):
    parts = [upright((start.real, start.imag), (end.real, end.imag), 0, 2.1, GLASS)]
    edges = [(-each.imag, 2 + each.real) for each in (start, end, end, start)]
    corners = np.insert(np.array(edges), 1, [0.6, 0.6, -1, -1], axis=1)
    normal = np.cross(corners[3] - corners[0], corners[1] - corners[0])
    normal *= np.sign(normal @ corners[0]) / np.linalg.norm(normal)
    fit = Pane(normal, normal @ corners[0], corners, RangeSource.DEPTH, 0.02)
    points = Robot().look(parts + pane(4, 3), 2, 1, panes=lambda _: fit).obstacles
    places = points[:, 0] + 1j * points[:, 1]
    assert abs(places - start).min() < 0.03
    assert abs(places - end).min() == pytest.approx(trimmed, abs=0.03)


def test_a_pane_is_reported_as_one_outline():
    (outline,) = knowing(RAILED).hazards.panes
    assert outline.normal == pytest.approx([1, 0, 0], abs=0.05)
    assert outline.corners @ outline.normal == pytest.approx(outline.distance)
    assert np.ptp(outline.corners[:, 1]) == pytest.approx(1, abs=0.15)
