import cv2
import numpy as np
import pytest
from support.doorway import drawn_door

from glass_perception.frame import Quality
from glass_perception.sensors.files import read_image
from glass_perception.sensors.quality import assess
from glass_perception.simulation.spoiling import defocused, dimmed, smeared

DOOR = drawn_door().image


@pytest.mark.parametrize(
    ("level", "quality"),
    [(6, Quality.BLACK), (22, Quality.BLACK), (128, Quality.FLAT), (255, Quality.WHITE)],
)
def test_a_covered_lens_shows_nothing_despite_its_noise(level, quality):
    assert assess(dimmed(np.ones((480, 640, 3), np.uint8), level, noise=3)) is quality


def test_one_lamp_does_not_light_a_black_image():
    assert assess(cv2.circle(dimmed(DOOR, 0.03), (90, 40), 20, (255,) * 3, -1)) is Quality.BLACK


@pytest.mark.parametrize(
    ("name", "quality"),
    [
        ("08", "good"),
        ("21", "good"),
        ("30", "good"),
        ("23", "dark"),
        ("28", "blurred"),
        ("37", "dark"),
    ],
)
def test_real_frames(data, name, quality):
    assert assess(read_image(data / "realsense" / "image" / f"{name}.jpg")) == quality


@pytest.mark.parametrize("scale", [1, 2])
@pytest.mark.parametrize("kernel", [(15, 1), (1, 15)])
def test_motion_in_either_direction_is_blur_at_any_size(data, kernel, scale):
    image = cv2.blur(read_image(data / "realsense" / "image" / "30.jpg"), kernel)
    assert assess(cv2.resize(image, None, fx=scale, fy=scale)) is Quality.BLURRED


@pytest.mark.parametrize("pixels", [9, 31, 61])
def test_no_turn_is_so_brisk_that_a_real_frame_shows_nothing(data, pixels):
    for path in (data / "realsense" / "image").iterdir():
        assert assess(smeared(read_image(path), pixels)) in ("good", "blurred", "dark"), path.name


def test_a_fogged_lens_shows_nothing(data):
    assert (
        assess(defocused(read_image(data / "realsense" / "image" / "30.jpg"), 45)) is Quality.FLAT
    )
