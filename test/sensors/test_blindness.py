"""When the pipeline gives an error in place of a result."""

import numpy as np
import pytest
from support.doorway import CAMERA, KnownMask, drawn_door

from glass_perception import CannotSeeError, Frame, Pipeline, Settings
from glass_perception.simulation.spoiling import dimmed, smeared
from glass_perception.simulation.surfaces import planar_pose

DOOR = drawn_door()
BLACK, PLAIN, WHITE = (np.full_like(DOOR.image, level) for level in (0, 150, 255))
MOUNT = np.array([[0, 0, 1, 0], [-1, 0, 0, 0], [0, -1, 0, 1], [0, 0, 0, 1.0]])


class Robot:
    def __init__(self, **settings):
        self.pipeline = Pipeline(Settings(**settings), KnownMask())
        self.stamp_ns, self.x = 10**9, 0.0

    def marks(self, image, frames, depth=DOOR.depth, step=0.0):
        """The number of obstacle points after each frame at 5 Hz, or None for silence."""
        counts = []
        for _ in range(frames):
            self.stamp_ns, self.x = self.stamp_ns + 200_000_000, self.x + step
            pose = planar_pose(self.x, 0, 0) @ MOUNT
            frame = Frame(image, depth, CAMERA, self.stamp_ns, "", None, MOUNT, pose)
            try:
                counts.append(len(self.pipeline.process(frame).hazards.obstacles))
            except CannotSeeError:
                counts.append(None)
        return counts


@pytest.mark.parametrize("image", [BLACK, WHITE, PLAIN, dimmed(DOOR.image, 0.04, noise=2)])
def test_a_second_of_useless_images_means_silence_until_the_light_returns(image):
    robot = Robot()
    known = robot.marks(DOOR.image, 5)[-1]
    assert known and robot.marks(image, 8) == [known] * 5 + [None] * 3
    assert robot.marks(DOOR.image, 1) == [known]


def test_a_camera_that_has_never_seen_gets_no_second():
    assert Robot().marks(BLACK, 2) == [None, None]


def test_each_photo_without_a_stamp_is_judged_alone():
    pipeline = Pipeline(segmenter=KnownMask())
    pipeline.process(Frame(DOOR.image))
    with pytest.raises(CannotSeeError, match=r"almost black.*uncover the lens"):
        pipeline.process(Frame(BLACK))


def test_a_fleet_may_choose_to_drive_in_the_dark():
    robot = Robot(blind_timeout=0)
    known = robot.marks(DOOR.image, 5)[-1]
    assert known and robot.marks(BLACK, 30) == [known] * 30


def test_a_brisk_turn_is_no_blindness():
    assert None not in Robot().marks(smeared(DOOR.image, 61), 10)


@pytest.mark.parametrize(
    ("image", "distance"), [(PLAIN, 0.4), (PLAIN, 3.0), (PLAIN, np.nan), (WHITE, 0.4), (BLACK, 0.4)]
)
def test_a_plain_wall_leaves_the_robot_free_to_turn_away(image, distance):
    robot = Robot()
    robot.pipeline.segmenter.mask = np.zeros(DOOR.depth.shape, bool)
    assert robot.marks(image, 15, np.full_like(DOOR.depth, distance)) == [0] * 15


def test_without_depth_a_wall_that_never_ends_is_a_covered_lens():
    counts = Robot().marks(PLAIN, 30, depth=None, step=0.15)
    assert None not in counts[:14] and counts[-5:] == [None] * 5
