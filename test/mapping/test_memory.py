"""Forgetting, resetting and the limits on size."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
from support.remembered_doors import FRAMELESS, RAILED, RATES, knowing

from glass_perception.frame import Glazing, Pane, Quality, RangeSource
from glass_perception.mapping.memory import PaneMemory
from glass_perception.settings.mapping import MappingSettings
from glass_perception.simulation.endurance import ring_drive


def test_glass_is_forgotten_by_distance_driven_and_not_by_jitter():
    robot = knowing(FRAMELESS, forget_after=5)
    for number in range(200):
        robot.look([], 2.5 + 0.04 * (number % 2), 0, yaw=np.pi)
    assert robot.marks()
    for distance in [3, 4, 5, 6, 5, 4, 3]:
        robot.look([], distance, 0, yaw=np.pi)
    assert robot.is_free()


def test_time_that_jumps_back_resets_the_memory_but_frames_out_of_order_do_not():
    robot = knowing(RAILED)
    robot.time -= 0.3
    assert len(robot.look([], 2.5, 0, yaw=np.pi).obstacles)
    robot.time -= 10
    assert not len(robot.look([], 2.5, 0, yaw=np.pi).obstacles)
    assert robot.is_free()


@pytest.mark.parametrize("rate", RATES)
def test_cleared_marks_get_rays_for_two_seconds(rate):
    robot = knowing(RAILED, rate)
    marks = set(map(tuple, robot.hazards.obstacles[:, :2].round(6).tolist()))
    robot.memory.clear()
    robot.history.clear()
    assert len(robot.look([], 2.5, 5, yaw=np.pi).clearing) == 0
    times = [
        time
        for time, hazards in robot.history
        if marks <= set(map(tuple, hazards.clearing[:, :2].round(6).tolist()))
    ]
    assert times[-1] - times[0] >= 2


def test_memory_stops_growing_and_the_clouds_stay_small():
    memory, sizes = PaneMemory(MappingSettings(forget_after=10_000)), []
    for number, view in enumerate(ring_drive(panes=30, frames=600, size=(160, 120)), start=1):
        hazards = memory.update(*view, Quality.GOOD)
        if number % 150 == 0:
            sizes.append(len(pickle.dumps(memory)))
    assert len(hazards.obstacles) > 1400
    assert sizes[-1] < 1.15 * sizes[-2]


def test_a_flood_of_panes_cannot_swell_the_clouds():
    frame, mask, glazing = next(ring_drive(panes=60, frames=1, size=(160, 120)))
    wall = np.array([[-4, 0.6, 0], [4, 0.6, 0], [4, -1, 0], [-4, -1, 0]])
    normal = np.array([0, 0, 1.0])
    panes = [Pane(normal, z, wall + z * normal, RangeSource.DEPTH) for z in np.arange(1, 21, 0.2)]
    flood, memory = Glazing(tuple(panes), glazing.labels), PaneMemory(MappingSettings())
    frame, mask = replace(frame, odom_from_camera=None), np.ones_like(mask)
    assert 200_000 < 12 * len(memory.update(frame, mask, flood, Quality.GOOD).obstacles) < 500_000
    nothing = Glazing((), np.full_like(glazing.labels, -1))
    assert 100_000 < 12 * len(memory.update(frame, ~mask, nothing, Quality.GOOD).clearing) < 500_000


def test_glass_is_known_however_far_off_it_is():
    robot = knowing(RAILED)
    for distance in range(3, 14):
        robot.look([], distance, 0, yaw=np.pi)
    [known] = robot.memory.known_panes()
    assert known.corners[:, 0] == pytest.approx(0, abs=0.1)


def test_places_are_not_carried_into_another_odometry_frame():
    assert not len(knowing(RAILED).look([], 2.5, 0, yaw=np.pi, odom_frame="other").obstacles)
