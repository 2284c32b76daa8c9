import numpy as np
import pytest
from PIL import Image
from support.doorway import DOOR_DISTANCE, PANE, KnownMask, drawn_door, tray_and_posts, with_body
from support.remembered_doors import FRAMELESS, OPEN, knowing

from glass_perception import Frame, GlassError, Pipeline, Settings
from glass_perception.frame import RangeSamples, RangeSource
from glass_perception.sensors.body import OwnBody

DOOR = drawn_door()
BODY = tray_and_posts(DOOR.depth.shape)


def saved(path, pixels):
    Image.fromarray(pixels).save(path)
    return str(path)


def test_the_body_is_neither_glass_nor_its_frame_and_stays_in_the_depth():
    everything_between_the_posts = np.zeros_like(BODY)
    everything_between_the_posts[:, 50:270] = True
    network = KnownMask(everything_between_the_posts)
    result = Pipeline(segmenter=network).process(Frame(*with_body(drawn_door(glass=False))))
    assert not (result.mask & BODY).any() and not result.confidence[BODY].any()
    assert not len(result.hazards.obstacles)
    assert result.depth[BODY] == pytest.approx(0.3)


def test_a_door_beyond_the_body_is_placed():
    result = Pipeline(segmenter=KnownMask()).process(Frame(*with_body(DOOR)))
    assert result.hazards.obstacles[:, 2] == pytest.approx(DOOR_DISTANCE, abs=0.05)
    assert result.depth[60:180, PANE[1]][:, 10:-10] == pytest.approx(DOOR_DISTANCE, abs=0.05)


def test_what_the_robot_has_just_come_close_to_is_not_its_body():
    body = OwnBody(Settings(), 0)
    body.found_in(Frame(*DOOR, stamp_ns=1))
    found = [body.found_in(Frame(*with_body(DOOR), stamp_ns=n * 10**9)).body for n in range(1, 9)]
    assert found[0] is found[1] is None and found[-1][BODY].all()


def test_neither_a_wall_nor_the_floor_nor_speckle_is_the_body():
    low = np.array([[0, 0, 1, 0], [-1, 0, 0, 0], [0, -1, 0, 0.1], [0, 0, 0, 1.0]])
    speckle = np.random.default_rng(0).random(BODY.shape) < 0.02
    for depth in (DOOR.depth * 0 + 0.3, np.where(speckle, 0.2, DOOR.depth).astype(np.float32)):
        assert OwnBody(Settings(), 0).found_in(Frame(DOOR.image, depth, DOOR.camera)).body is None
    floor = np.minimum(0.1 / np.maximum(DOOR.camera.rays[..., 1], 1e-3), 5)
    frame = Frame(DOOR.image, floor, DOOR.camera, base_from_camera=low)
    assert OwnBody(Settings(), 0).found_in(frame).body is None


@pytest.mark.parametrize(
    "pixels",
    [
        BODY,
        BODY.astype(np.uint8),
        BODY[::2, ::2] * np.uint16(65535),
        np.dstack([BODY, BODY & False, BODY & False, BODY | True]) * np.uint8(255),
    ],
    ids=["one bit", "0 and 1", "16 bits at half size", "red"],
)
def test_a_mask_hides_a_body_that_no_depth_shows(tmp_path, pixels):
    settings = Settings(body_mask=saved(tmp_path / "body.png", pixels))
    image = DOOR.image.copy()
    image[BODY] = (0, 0, 255)
    mask = Pipeline(settings, KnownMask()).process(Frame(image)).mask
    assert mask[60:180, 120:200].all() and mask[BODY].mean() < 0.05


def test_returns_from_the_body_are_left_out():
    scan = RangeSamples(np.array([[0.1, 0.2, 0.3], [0.1, 0.2, 2]]), np.zeros(3), RangeSource.SCAN)
    frame = OwnBody(Settings(), 0).found_in(Frame(DOOR.image, ranges=scan, body=BODY))
    assert frame.ranges.points[:, 2].tolist() == [2]


@pytest.mark.parametrize(
    ("pixels", "cause"),
    [(None, "body_mask: cannot read"), (~BODY, "Paint the robot white"), (BODY.T, "is 240×320")],
)
def test_a_wrong_mask_is_named(tmp_path, pixels, cause):
    path = str(tmp_path / "none.png") if pixels is None else saved(tmp_path / "body.png", pixels)
    with pytest.raises(GlassError, match=cause):
        Pipeline(Settings(body_mask=path), KnownMask()).process(Frame(DOOR.image))


def test_glass_behind_the_body_is_unseen_and_not_gone():
    robot = knowing(FRAMELESS)
    arm = np.zeros((120, 160), bool)
    arm[:, 45:115] = True
    robot.look(OPEN, 2.5, 10, depth=None, body=arm)
    assert robot.marks()
    robot.look(OPEN, 2.5, 10, depth=None)
    assert robot.is_free()
