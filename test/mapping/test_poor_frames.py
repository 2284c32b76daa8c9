"""A poor frame may add glass, and never removes any."""

import numpy as np
import pytest
from scipy.spatial import cKDTree
from support.placed_robot import GLASS, Robot, pane
from support.remembered_doors import FRAMELESS, OPEN, RAILED, bound, knowing, scaled

from glass_perception.frame import Quality
from glass_perception.simulation.surfaces import upright

POOR = [quality for quality in Quality if quality is not Quality.GOOD]
ODOMETRY = pytest.mark.parametrize("odometry", [{}, {"odom_from_camera": None}])


@ODOMETRY
@pytest.mark.parametrize("quality", POOR)
def test_a_poor_frame_adds_glass_and_sweeps_no_space(odometry, quality):
    robot = Robot()
    hazards = robot.look(RAILED, 2.5, 1, quality=quality, **odometry)
    assert robot.marks() and not len(hazards.clearing)


@ODOMETRY
def test_a_long_dim_drive_does_not_pile_up_marks(odometry):
    robot = Robot()
    counts = [
        len(robot.look(RAILED, distance, 0, quality=Quality.DARK, **odometry).obstacles)
        for distance in np.linspace(4, 1.5, 40)
    ]
    assert robot.marks() and max(counts) < 2 * len(knowing(RAILED).hazards.obstacles)


@ODOMETRY
@pytest.mark.parametrize(
    ("quality", "marked"), [("good", True), ("blurred", True), ("dark", False)]
)
def test_murk_that_is_called_glass_as_a_whole_adds_nothing(odometry, quality, marked):
    everywhere = [upright((0, -3), (0, 3), 0, 4, GLASS)]
    hazards = Robot().look(everywhere, 0.6, 3, quality=Quality(quality), **odometry)
    assert bool(len(hazards.obstacles)) == marked


@ODOMETRY
@pytest.mark.parametrize("seed", range(6))
def test_whatever_poor_frames_show_every_mark_stays(odometry, seed):
    rng, robot = np.random.default_rng(seed), Robot()
    first = [None, bound(0.6)][seed % 2]
    before = robot.look([RAILED, FRAMELESS][seed // 3], 2.5, 2, panes=first, **odometry).obstacles
    for _ in range(8):
        after = robot.look(
            [OPEN, RAILED, OPEN + pane(x=1.0, bottom=0.2)][rng.integers(3)],
            2.5,
            4,
            missed=rng.random() < 0.3,
            quality=POOR[rng.integers(len(POOR))],
            panes=[None, scaled(1.3), bound(1.4)][rng.integers(3)],
            **odometry,
        ).obstacles
        assert cKDTree(after).query(before[1::3])[0].max() < 0.3
